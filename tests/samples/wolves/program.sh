#!/usr/bin/env bash
# What is weft-wolves's own: its curves and its dump. usage: program.sh PROGRAM
program=("$(realpath "$1")" --headless --json --count 1500 --frames 20)
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../common/script.sh"

the_files_agree_with_the_report() {
    exits 0 "${program[@]}" --series series.csv --dump last.csv
    has out '"ns_per_agent": [0-9]'
    same "$(head -2 series.csv | cut -d, -f1-3 | xargs)" "step,sheep,wolves 0,1000,500"
    same "$(tail -1 series.csv | cut -d, -f1-3)" "20,$(key sheep),$(key wolves)"
    same "$(grep -c ,sheep, last.csv) $(grep -c ,wolf, last.csv)" "$(key sheep) $(key wolves)"
    same "$(awk -F, 'NR > 1 && ($3 > 99 || $4 > 99 || $5 < 0)' last.csv | wc -l)" 0
}

odd_input_does_no_harm() {
    exits 0 "${program[@]}" --count 0
    exits 0 "${program[@]}" --count 1
    echo "set 5 Place x=60000 y=60000" >odd.txt
    exits 0 "${program[@]}" --script odd.txt
}

the_files_agree_with_the_report
odd_input_does_no_harm
