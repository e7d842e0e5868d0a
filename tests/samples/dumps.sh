#!/usr/bin/env bash
# Checks the CSV that the wave and the boids write, as a program that reads it would.
# usage: dumps.sh WAVE BOIDS
set -euo pipefail

wave=$1 boids=$2
file=$(mktemp)
trap 'rm -f "$file"' EXIT

# expect HEADER AWK-PROGRAM COMMAND...: the program sets `bad` for a wrong dump.
expect() {
    "${@:3}" --headless --json --frames 30 --count 101 --dump "$file" >/dev/null
    if [[ $(head -n 1 "$file") != "$1" ]] ||
        ! tail -n +2 "$file" | awk -F, "function off(a, b) { return (a - b) ^ 2 > 1e-8 }
            $2
            END { exit bad }"; then
        echo "dumps.sh: ${*:3} wrote a wrong dump:" >&2
        head "$file" >&2
        exit 1
    fi
}

# shellcheck disable=SC2016 # the dollars are awk's
{
    expect id,x,y,z 'seen[$1]++ || off($3, sin(0.5 + $2 + $4)) { bad = 1 }
        END { bad += NR != 101 }' "$wave"
    expect id,x,y,z '{ x = $2 * cos(0.1) - $4 * sin(0.1); z = $2 * sin(0.1) + $4 * cos(0.1) }
        off($3, sin(0.5 + x + z)) { bad = 1 }
        END { bad += NR != 101 }' "$wave" --local

    header=kind,id,school,x,y,z,hx,hy,hz
    rows='{ count[$1 $3]++ } seen[$2]++ || off($7 ^ 2 + $8 ^ 2 + $9 ^ 2, 1) { bad = 1 }'
    expect $header "$rows"' END { bad += count["boid0"] != 51 || count["boid1"] != 50 ||
        count["target-1"] != 2 || count["obstacle-1"] != 1 || NR != 104 }' "$boids"
    expect $header "$rows"' END { bad += count["boid0"] != 101 || NR != 101 }' \
        "$boids" --model reynolds
}
