# shellcheck shell=bash disable=SC2154
# The build folders that ./dev keeps, and running their tests.

# Changes when a library that Meson probes for is installed or removed.
probed_packages() {
    has_apt || return 0
    missing_packages "${test_packages[@]}" "${graphics_packages[@]}" "${window_test_packages[@]}" \
        libtbb-dev valgrind
}

# configure KIND [OPTION...]: readies the folder build-KIND and names it in $build.
configure() {
    local kind=$1 options=("${@:2}") compilers=() once=()
    local sanitized=(-Dwerror=true -Db_lundef=false -Db_ndebug=false -Ddebug=true)
    build=$root/build-$kind
    case $kind in
    release) ;;
    gcc)
        compilers=(CC=gcc CXX=g++)
        once=(-Dwerror=true -Dtests=enabled "${addon_options[@]}")
        ;;
    asan)
        compilers=(CC=clang CXX=clang++)
        once=("${sanitized[@]}" "-Db_sanitize=address,undefined" -Doptimization=1 -Dtests=enabled)
        once+=("${addon_options[@]}")
        ;;
    tsan)
        compilers=(CC=clang CXX=clang++)
        once=("${sanitized[@]}" -Db_sanitize=thread -Doptimization=2 -Dbench=disabled -Dgraphics=disabled)
        once+=(-Dmpi=disabled)
        ;;
    fuzz)
        compilers=(CC=clang CXX=clang++)
        once=("${sanitized[@]}" "-Db_sanitize=address,undefined" -Doptimization=1)
        once+=(-Dc_args=-fsanitize=fuzzer-no-link -Dbench=disabled -Dgraphics=disabled)
        ;;
    cross)
        once=(--cross-file "$root/scripts/aarch64.ini" -Dwerror=true -Doptimization=2)
        once+=(-Dmimalloc=disabled -Dbench=disabled -Dgraphics=disabled)
        once+=("${addon_options[@]/%enabled/disabled}")
        ;;
    musl | windows | wasm)
        once=(--cross-file "$root/scripts/$kind.ini" -Dwerror=true -Doptimization=2 -Dnet=enabled)
        once+=(--prefix "$build/prefix" --libdir lib -Dbench=disabled -Dmimalloc=disabled)
        ;;
    coverage)
        compilers=(CC=gcc CXX=g++)
        once=(-Db_coverage=true -Doptimization=g -Dc_args=-fprofile-update=atomic -Dtests=enabled)
        ;;
    esac

    # Meson remembers what it did not find, so a change of packages starts the folder afresh.
    local origin
    origin="$root ${once[*]} $(probed_packages)"
    if [[ ! -f $build/dev-origin || $(<"$build/dev-origin") != "$origin" ]]; then
        say "configuring $build"
        rm -rf "$build"
        quietly env "${compilers[@]}" meson setup "$build" "$root" "${once[@]}" "${options[@]}"
        echo "$origin" >"$build/dev-origin"
    elif ((${#options[@]})) && [[ $(<"$build/dev-options") != "${options[*]}" ]]; then
        quietly meson configure "$build" "${options[@]}"
    fi
    if ((${#options[@]})) || [[ ! -f $build/dev-options ]]; then
        echo "${options[*]}" >"$build/dev-options"
    fi
    quietly ninja -C "$build" build.ninja
}

# Runs a command and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        echo "$output" >&2
        return 1
    }
}

compile() {
    ninja -C "$build" "$@" >&2 </dev/null
}

# A command, with its options, that the tests are started through.
launcher=()

# run_tests [MESON-TEST-OPTION...]: ends with the totals, in which each Criterion test counts.
run_tests() {
    local log=$build/meson-logs/testlog.json status=0
    rm -f "$log"
    "${launcher[@]}" meson test -C "$build" --print-errorlogs "$@" >&2 </dev/null || status=$?
    [[ -f $log ]] || {
        say "no test ran"
        return 1
    }
    awk '
        /"result": "SKIP"/ { next }
        {
            good = /"result": "OK"/; passes = good; failures = 0
            if (match($0, /Passing: [0-9]+ \| Failing: [0-9]+/)) {
                split(substr($0, RSTART, RLENGTH), words, " ")
                passes = words[2]; failures = words[5]
            }
            passed += passes
            failed += (good || failures > 0) ? failures : 1
        }
        END { printf "%d passed, %d failed\n", passed, failed }
    ' "$log"
    return $status
}
