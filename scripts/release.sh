# shellcheck shell=bash disable=SC2154
# Builds of past releases, and the stage that checks that their programs and files still work.

# The commit of every release, oldest first.
releases=(3ece4f0fd9677fd37b7445c9593c35596c4d19c1)

# Ways to run a sample that register other components or systems than its default does.
sample_variants=("wave --local" "boids --model reynolds" "arena --no-zones --no-tweens")

# unpack_release COMMIT: puts its files in $past/source, and configures its build in $past/build.
# Its benchmarks are replaced by today's, so that both sides of a comparison run the same cases.
unpack_release() {
    local commit origin
    commit=$(git -C "$root" rev-parse --quiet --verify "$1^{commit}" 2>/dev/null) || {
        say "commit $1 is not in this checkout's history;" \
            "use a git clone, and if it is shallow, run: git fetch --unshallow"
        return 1
    }
    past=$root/build-${commit:0:7}
    origin="$root $commit $(probed_packages)"
    if [[ ! -f $past/dev-origin || $(<"$past/dev-origin") != "$origin" ]]; then
        say "configuring $past"
        rm -rf "$past"
        mkdir -p "$past/source"
        git -C "$root" archive "$commit" | tar -x -C "$past/source"
        rm -rf "$past/source/bench"
        ln -s "$root/bench" "$past/source/bench"
        quietly meson setup "$past/build" "$past/source" -Dtests=disabled -Dgraphics=disabled \
            -Dc_args=-DBENCH_RELEASED
        echo "$origin" >"$past/dev-origin"
    fi
    quietly ninja -C "$past/build" build.ninja
}

# Builds the release's samples and golden tests against the library in $build.
build_released_programs() {
    local project=$past/programs
    mkdir -p "$project"
    cp -p "$root/scripts/released/meson.build" "$past/source/meson_options.txt" "$project"
    ln -sfn ../source/samples "$project/samples"
    ln -sfn ../source/tests "$project/tests"
    # Ninja does not follow changes to the flags that pkg-config gives.
    rm -rf "$project/build"
    PKG_CONFIG_PATH=$build/meson-uninstalled quietly meson setup "$project/build" "$project"
    quietly ninja -C "$project/build"
}

# The manual's examples print what they printed, but for the profiler's timings and the console's
# answers, which are for people to read.
check_released_examples() {
    local examples=("$root/tests/build/examples.sh" --released)
    rm -rf "$past/printed" && mkdir -p "$past/printed"/{then,today}
    "${examples[@]}" "$past/printed/then" "$past/source" "$past/build" cc
    "${examples[@]}" "$past/printed/today" "$past/source" "$build" cc
    diff -r -x 'profiling-*' -x 'console-*' "$past/printed"/{then,today}
}

# outcome PROGRAM [OPTION...]: runs a sample, and prints what of its report must not change.
outcome() {
    "$@" --headless --json | grep -oE '"(frames|hash|hashes_checked)": [^,}]*' | xargs
}

# check_released_files SAMPLE [OPTION...]: what the release's own build writes is read by today's
# sample, and by the release's sample on today's library.
check_released_files() {
    local program=samples/$1/weft-$1 options=("${@:2}") folder use uses expected found
    local save=$past/files/$1.weft journal=$past/files/$1.journal
    outcome "$past/build/$program" "${options[@]}" --count 1500 --frames 200 --threads 1 \
        --save "$save" --record "$journal" >/dev/null
    for use in load replay; do
        uses=(--replay "$journal")
        [[ $use == replay ]] || uses=(--load "$save" --frames 60)
        expected=$(outcome "$past/build/$program" "${options[@]}" "${uses[@]}" --threads 1)
        [[ $expected == *"hash: "* && ($use == load || $expected == *"hashes_checked: "[1-9]*) ]] || {
            say "$*: the release's own $use checks no hash: $expected"
            return 1
        }
        for folder in "$build" "$past/programs/build"; do
            found=$(outcome "$folder/$program" "${options[@]}" "${uses[@]}" --threads 3) || true
            [[ $found == "$expected" ]] || {
                say "$folder/$program ${options[*]} ${uses[*]} gives \"$found\", not \"$expected\""
                return 1
            }
        done
    done
    say "$*: the save loads, and the journal replays ($expected)"
}

check_release() {
    local program variant words
    unpack_release "$1"
    quietly ninja -C "$past/build"
    build_released_programs
    for program in "$past"/programs/build/golden-{samples,math,format}; do quietly "$program"; done
    say "its golden tests pass on today's library"
    check_released_examples
    mkdir -p "$past/files"
    for program in "$past"/source/samples/*/main.c; do
        check_released_files "$(basename "$(dirname "$program")")"
    done
    for variant in "${sample_variants[@]}"; do
        read -ra words <<<"$variant"
        check_released_files "${words[@]}"
    done
}

stage_release() {
    local release sample
    need "${test_packages[@]}" git
    want "${graphics_packages[@]}" "${window_test_packages[@]}"
    configure gcc
    quietly ninja -C "$build" shared-libraries
    for sample in "$root"/samples/*/main.c; do
        sample=$(basename "$(dirname "$sample")")
        quietly ninja -C "$build" "samples/$sample/weft-$sample"
    done
    for release in "${releases[@]}"; do check_release "$release"; done
}
