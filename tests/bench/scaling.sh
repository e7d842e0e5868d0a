#!/usr/bin/env bash
# Runs the scaling benchmark on tiny samples, and with options that it must refuse.
# usage: scaling.sh PROGRAM
set -euo pipefail

program=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
quick=(--count 64 --rounds 1)

fail() {
    echo "scaling.sh: $*" >&2
    cat "$folder/out" "$folder/err" >&2
    exit 1
}

# run STATUS OPTION...
run() {
    local status=0
    "$program" "${@:2}" >"$folder/out" 2>"$folder/err" || status=$?
    ((status == $1)) || fail "${*:2} ended with status $status, not $1"
}

run 0 "${quick[@]}" --threads 3,2,3 --csv --svg "$folder/chart.svg"
for sample in wave boids reynolds arena; do
    [[ $(awk -F, -v name=$sample '$1 == name && $2 == 64 && $4 > 0 && $8 > 0 { print $3 }' \
        "$folder/out" | xargs) == "1 2 3" ]] || fail "$sample lacks a row for 1, 2 or 3 threads"
    grep -q ">$sample</text>" "$folder/chart.svg" || fail "the chart lacks $sample"
done

run 0 "${quick[@]}" --sample wave --threads 1 --json
[[ $(<"$folder/out") == '{"sample":"wave","count":64,"threads":1,'*'}' ]] || fail "wrong JSON"

run 1 "${quick[@]}" --sample wave --svg "$folder/absent/chart.svg"
grep -q "cannot write .*absent/chart.svg" "$folder/err" || fail "the file is not named"
grep -q "^wave .* 1.00 " "$folder/out" || fail "the table was lost with the chart"

for bad in "--threads 0" "--threads 1,,2" "--threads 2," "--threads 2x" "--threads 1025" --threads \
    "--threads $(seq -s, 33)" "--count -1" "--rounds 0" "--sample fish" --svg "--json --csv" --fast; do
    read -ra words <<<"$bad"
    run 2 "${words[@]}"
    [[ ! -s $folder/out && $(wc -l <"$folder/err") == 1 ]] || fail "$bad did not get one line"
done
