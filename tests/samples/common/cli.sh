#!/usr/bin/env bash
# What the common options do, for one sample. usage: cli.sh PROGRAM [OPTION...]
program=("$(realpath "$1")" --count 200 --headless "${@:2}")
# shellcheck source=tests/samples/common/script.sh
source "$(dirname "$0")/script.sh"

hash_of() {
    exits 0 "${program[@]}" --json "$@"
    key hash
}

help_lists_options_and_keys() {
    exits 0 "${program[@]}" --help
    for word in --frames --threads --png --replay --script rewind pause; do has out "$word"; done
    ! grep -E 'default: [0-9]{19}' out || fail "an option with no default shows one"
}

json_is_one_object_alone() {
    exits 0 "${program[@]}" --json --frames 3 --threads 3 --isa baseline --stats --schedule
    local number='[0-9]+(\.[0-9]+)?'
    has out "^\{\"sample\": \"[a-z]+\", \"count\": [0-9]+, \"frames\": 3, \"threads\": 3, \"isa\": \"baseline\", "
    has out "\"frame_ms_median\": $number, \"frame_ms_p99\": $number, \"hash\": \"[0-9a-f]{16}\".*\}$"
    same "$(wc -l <out)" 1
}

a_bad_option_exits_with_2() {
    refuses 2 'unknown option "--frame"' "${program[@]}" --frame 3
    refuses 2 '--threads takes .* not "2\?x"' "${program[@]}" --threads $'2\nx'
}

a_save_goes_on_as_the_run_would_have() {
    exits 0 "${program[@]}" --frames 60 --threads 1 --save half.weft
    same "$(hash_of --frames 60 --threads 3 --load half.weft)" "$straight"
}

a_file_that_cannot_be_loaded_exits_with_1() {
    head -c 300 half.weft >short.weft
    echo "not a save" >text.weft
    for file in short.weft text.weft absent.weft; do
        refuses 1 "$file" "${program[@]}" --load "$file"
        refuses 1 "$file" "${program[@]}" --replay "$file"
    done
}

a_replay_gives_the_recorded_run() {
    same "$(hash_of --frames 120 --threads 2 --record run.journal)" "$straight"
    same "$(hash_of --threads 3 --seed 99 --replay run.journal)" "$straight"
    same "$(key frames)" 120
    (($(key hashes_checked) >= 2)) || fail "too few hashes were checked"
    head -c -1 run.journal >cut.journal
    exits 0 "${program[@]}" --replay cut.journal
    has err "cut off"
}

an_output_that_cannot_be_written_exits_with_1() {
    for option in --dump --save --trace --dot --record; do
        refuses 1 absent/file "${program[@]}" "$option" absent/file
    done
    ln -s /dev/full full
    exits 1 "${program[@]}" --frames 1 --dump full --save kept.weft
    has err "cannot write full: No space"
    [[ -s kept.weft ]] || fail "the save was lost with the dump"
}

profiling_reports_and_changes_nothing() {
    same "$(hash_of --frames 120 --stats --trace trace.json --dot graph.dot)" "$straight"
    has err "[Pp]redict"
    has trace.json traceEvents
    has graph.dot digraph
}

the_console_steps_and_survives_a_typo() {
    same "$(printf 'help\nstpe\nstep 100\nstep 20\nquit\nstep\n' | hash_of --console)" "$straight"
    has err 'stpe.*step'
    same "$(printf 'step 20' | hash_of --console --frames 120)" "$straight"
    same "$(printf 'step 60\r\n\r\nstep 40\rstep 20\n\rstpe\r' | hash_of --console)" "$straight"
    has err 'line 6: no command'
}

a_script_is_checked_first_and_keeps_time() {
    printf '\xef\xbb\xbf# on the way\r\n@61 save timed.weft\r\n@121 quit\r\n' >good.txt
    same "$(hash_of --script good.txt)" "$straight"
    same "$(hash_of --frames 60 --load timed.weft)" "$straight"
    printf 'save early.weft\nstpe\n' >bad.txt
    refuses 1 'bad.txt:2' "${program[@]}" --script bad.txt
    [[ ! -e early.weft ]] || fail "part of a broken script ran"
    refuses 1 absent.txt "${program[@]}" --script absent.txt
}

straight=$(hash_of --frames 120 --threads 1)
[[ $straight != "$(hash_of --frames 119)" ]] || fail "the hash does not follow the steps"
help_lists_options_and_keys
json_is_one_object_alone
a_bad_option_exits_with_2
a_save_goes_on_as_the_run_would_have
a_file_that_cannot_be_loaded_exits_with_1
a_replay_gives_the_recorded_run
an_output_that_cannot_be_written_exits_with_1
profiling_reports_and_changes_nothing
the_console_steps_and_survives_a_typo
a_script_is_checked_first_and_keeps_time
