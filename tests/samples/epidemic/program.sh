#!/usr/bin/env bash
# What is weft-epidemic's own: its files and --replicates. usage: program.sh PROGRAM
program=("$(realpath "$1")" --headless --json --count 3000 --frames 40)
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/../common/script.sh"

the_files_agree_with_each_other_and_the_report() {
    exits 0 "${program[@]}" --series series.csv --table table.csv --infections who.csv --dump last.csv
    has out '"ns_per_agent": [0-9]'
    same "$(head -2 series.csv | xargs)" \
        "step,susceptible,latent,infectious,ill,recovered,infections,births,deaths 0,2980,20,0,0,0,0,0,0"
    same "$(tail -1 series.csv | cut -d, -f1,7-)" "40,$(key infections),$(key births),$(key deaths)"
    same "$(wc -l <table.csv)" $((1 + 41 * 400 * 9))
    same "$(awk -F, '$1 == 40 { s += $4; r += $8 } END { print s "," r }' table.csv)" \
        "$(tail -1 series.csv | cut -d, -f2,6)"
    same "$(grep -c ',susceptible,' last.csv)" "$(tail -1 series.csv | cut -d, -f2)"
    same "$(wc -l <who.csv)" $((1 + 20 + $(key infections)))
    # Every infector was infected on an earlier day.
    same "$(awk -F, 'NR > 1 { if ($1 == 0 || ($3 in day && day[$3] < $1)) n++; day[$2] = $1 }
        END { print n }' who.csv)" $((20 + $(key infections)))
}

a_loaded_runs_series_goes_on_from_the_save() {
    exits 0 "${program[@]}" --frames 25 --save half.weft
    exits 0 "${program[@]}" --frames 15 --count 7 --load half.weft --series rest.csv
    same "$(key count)" 3000
    same "$(tail -n +2 rest.csv)" "$(tail -16 series.csv)"
}

each_replicate_is_the_single_run_with_its_seed() {
    exits 0 "${program[@]}" --seed 3 --series single.csv
    local single all
    single=$(key hash)
    exits 0 "${program[@]}" --replicates 5 --threads 3 --dump each.csv --series all.csv
    all=$(key hash)
    same "$(key replicates) $(grep '^3,' each.csv | cut -d, -f11)" "5 $single"
    same "$(grep '^3,' all.csv | cut -d, -f2-)" "$(tail -n +2 single.csv)"
    same "$(awk -F, 'NR > 1 { sum += $10 } END { printf "%.4f", sum / 5 }' each.csv)" \
        "$(key final_size | awk '{ printf "%.4f", $1 }')"
    exits 0 "${program[@]}" --replicates 5 --threads 1
    same "$(key hash)" "$all"
}

odd_input_is_refused_or_does_no_harm() {
    refuses 2 "leave out --replicates" "${program[@]}" --replicates 2 --table table.csv
    for option in --series --table --infections; do
        refuses 1 absent/file "${program[@]}" "$option" absent/file
    done
    exits 1 "${program[@]}" --frames 1 --table /dev/full
    has err "No space"
    exits 0 "${program[@]}" --count 0
    exits 0 "${program[@]}" --count 1 --r0 20 --household 1
    same "$(key final_size)" 1
    for change in "Status district=60000" "Places home=4000000000" "Status stage=200"; do
        echo "set 5 $change" >odd.txt
        exits 1 "${program[@]}" --script odd.txt
        has err "out of range"
    done
}

the_files_agree_with_each_other_and_the_report
a_loaded_runs_series_goes_on_from_the_save
each_replicate_is_the_single_run_with_its_seed
odd_input_is_refused_or_does_no_harm
