#!/usr/bin/env bash
# Searches a model exhaustively with Spin, then checks that each BREAK_ variant in it fails.
# usage: spin.sh MODEL
set -euo pipefail

model=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# search OPTIMISATION [DEFINE]: the models end in assertions, so parked processes are no error (-E).
search() {
    spin "${@:2}" -a "$model" >/dev/null
    cc -w "$1" -DSAFETY -DNOFAIR -o pan pan.c
    ./pan -E -n -m100000 -w22 >result
}

search -O1
if ! grep -q 'errors: 0$' result || grep -qE 'too small|not completed' result; then
    cat result >&2
    exit 1
fi
grep 'states, stored' result

mapfile -t variants < <(grep -oE 'BREAK_[A-Z_]+' "$model" | sort -u)
for variant in "${variants[@]}"; do
    search -O0 "-D$variant"
    if ! grep -q 'assertion violated' result; then
        echo "$variant went unnoticed" >&2
        exit 1
    fi
    echo "$variant is caught"
done
