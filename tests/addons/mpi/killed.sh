#!/usr/bin/env bash
# A rank is killed while it writes its part of a checkpoint. usage: killed.sh MPIEXEC TEST-PROGRAM
mpiexec=$1 program=$(realpath "$2")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../../samples/common/script.sh"
export WEFT_TEST_FOLDER=$PWD

main() {
    if "$mpiexec" -n 2 "$program" a_rank_is_killed >out 2>err; then fail "no rank was killed"; fi
    same "$(stat -c %s killed/weft-part-2-1)" 1000
    exits 0 "$mpiexec" -n 1 "$program" before_the_kill
    same "$(echo killed/*)" "killed/weft-manifest killed/weft-part-3-0"
}

main
