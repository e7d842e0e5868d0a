# shellcheck shell=bash disable=SC2154
# ./dev compare: a benchmark or a sample, today against a release, by time or by instructions.
#
# Each side appends the programs' JSON lines to a file of its own, and compare.awk makes the table.

# What `./dev compare --instructions` counts if no program is named.
counted_programs=(
    samples ecs state jobs
    "arena --count 5000 --frames 150"
    "pathfind --count 500 --size 256 --frames 100"
    "wave --local --count 20000 --frames 20"
)

# Names in $target the program's path in a build folder, and builds it on both sides.
build_both() {
    target=samples/$1/weft-$1
    [[ -f $root/samples/$1/main.c ]] || target=bench/weft-bench-$1
    grep -q "^build $target:" "$build/build.ninja" ||
        misuse "\"$1\" is no benchmark or sample; ./dev bench and ./dev run list them"
    quietly ninja -C "$build" "$target"
    quietly ninja -C "$past/build" "$target" || {
        say "$1 does not build against the release; in bench/, newer calls need #ifndef BENCH_RELEASED"
        exit 1
    }
}

# take_turns OPTION...: the side that goes first alternates.
take_turns() {
    local turn side sides=("$past/build" "$build") files=("$results/past" "$results/today")
    for ((turn = 0; turn < turns; turn++)); do
        for side in $((turn % 2)) $((1 - turn % 2)); do
            "${sides[side]}/$target" "$@" --json >>"${files[side]}"
        done
    done
}

time_program() {
    local name cases own=()
    if [[ $target == samples/* ]]; then
        take_turns --headless "$@"
        return
    fi
    if "$build/$target" --help | grep -q -e --subject; then own=(--subject weft --checksums); fi
    cases=$("$build/$target" --help | sed -n 's/^cases://p')
    if [[ -z $cases || " $* " == *" --case "* ]]; then
        take_turns "${own[@]}" "$@"
        return
    fi
    for name in $cases; do
        say "timing $name"
        take_turns "${own[@]}" --case "$name" "$@"
    done
}

# count_side PROGRAM [OPTION...]: prints its JSON lines, each with the instructions that callgrind
# counted for it. The answer is kept until the program or its options change.
count_side() {
    local kept dumps how=(--instr-atstart=no) options=(--subject weft --checksums --instructions)
    kept=$past/counts/$({ cat "$1" && echo "${@:2}"; } | sha256sum | cut -c1-16)
    if [[ $target == samples/* ]]; then
        how=(--toggle-collect=weft_step)
        options=(--headless --threads 1)
    fi
    if [[ ! -f $kept ]]; then
        dumps=$(mktemp -d -p "$results")
        valgrind --quiet --tool=callgrind "${how[@]}" --combine-dumps=yes \
            --callgrind-out-file="$dumps/counts" "$@" "${options[@]}" --json >"$dumps/lines"
        awk 'NR == FNR { if ($1 == "totals:") count[++dumps] = $2; next }
            { sub(/}$/, ",\"instructions\":" count[FNR] "}"); print }' \
            "$dumps/counts" "$dumps/lines" >"$dumps/joined"
        mkdir -p "$past/counts"
        mv "$dumps/joined" "$kept"
    fi
    cat "$kept"
}

count_program() {
    [[ $target == samples/* ]] || "$build/$target" --help | grep -q -e --instructions ||
        misuse "${target##*-} cannot count instructions"
    say "counting ${target##*-} $*"
    count_side "$past/build/$target" "$@" >>"$results/past" &
    local other=$!
    count_side "$build/$target" "$@" >>"$results/today"
    wait $other
}

command_compare() {
    local release=${releases[-1]} turns=3 measure=time_program program words
    while [[ ${1:-} == -* ]]; do
        case $1 in
        --instructions) measure=count_program ;;
        --with) release=${2:-} && shift ;;
        --turns) turns=${2:-} && shift ;;
        *) misuse "compare takes --instructions, --with COMMIT and --turns N before the name, not $1" ;;
        esac
        shift || misuse "the last option needs a value"
    done
    [[ $turns =~ ^[1-9][0-9]{0,2}$ ]] || misuse "--turns takes a number from 1 to 999"
    (($#)) || [[ $measure == count_program ]] || misuse "compare needs a benchmark's or a sample's name"
    need "${library_packages[@]}" g++ git valgrind
    configure release
    unpack_release "$release"
    results=$past/results
    rm -rf "$results" && mkdir "$results"
    if (($#)); then
        build_both "$1"
        "$measure" "${@:2}"
    else
        for program in "${counted_programs[@]}"; do
            read -ra words <<<"$program"
            build_both "${words[0]}"
            count_program "${words[@]:1}"
        done
    fi
    awk -f "$root/scripts/compare.awk" "$results/past" "$results/today"
}
