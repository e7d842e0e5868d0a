#!/usr/bin/env bash
# weft-cluster, as its users run it. usage: program.sh PROGRAM
program=$(realpath "$1")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../../samples/common/script.sh"

a_run_resumes_on_other_ranks_and_dumps_the_same_file() {
    local run=("$program" --model "$1" --json) hash
    exits 0 "${run[@]}" --count 500 --frames 6 --seed 3 --dump one.csv --save "$1-whole"
    has out '^\{"sample": "cluster", .*"ranks": 1, .*"compute_ms": .*"exchange_ms": .*"wait_ms": .*\}$'
    hash=$(key hash)
    same "$(($(wc -l <one.csv) - 1))" "$(key agents)"
    exits 0 "${run[@]}" --count 500 --frames 2 --seed 3 --ranks 2 --threads 2 --balance off --save "$1"
    exits 0 "${run[@]}" --frames 4 --ranks 3 --load "$1" --dump three.csv --compare "$1-whole"
    same "$(key hash) $(key ranks) $(wc -l <out)" "$hash 3 1"
    cmp one.csv three.csv
}

a_difference_is_named() {
    exits 1 "$program" --frames 0 --load flock --compare flock-whole
    has err 'agent 1: Heading.x is .* in the first and .* in the second'
}

mistakes_are_said_once() {
    exits 0 "$program" --help
    has out --ranks
    refuses 2 '--model takes flock\|wolves' "$program" --ranks 2 --model fish
    refuses 2 '--ranks takes' "$program" --ranks 0
    refuses 2 '--ranks starts up to 256' "$program" --ranks 1000
    refuses 2 '--count takes up to' "$program" --model wolves --count 4000000000
    refuses 1 'no component "Luck"' "$program" --ranks 2 --load wolves
    exits 1 "$program" --ranks 2 --count 0 --frames 1 --dump absent/file --save kept
    has err 'cannot write absent/file'
    [[ -s kept/weft-manifest ]] || fail "the checkpoint was lost with the dump"
}

a_run_resumes_on_other_ranks_and_dumps_the_same_file flock
a_run_resumes_on_other_ranks_and_dumps_the_same_file wolves
a_difference_is_named
mistakes_are_said_once
