# shellcheck shell=bash disable=SC2034,SC2154
# The stages of ./dev check. Each build serves several ends, so that all fit a short CI run.

check_stages=(format shell python page gcc browser tidy asan tsan cross package wheel release)
named_stages=(platforms musl windows wasm) # These run only when named.

# project_files FIND-TEST...: the matching files, outside build folders.
project_files() {
    (cd "$root" && find . \( -path './build*' -o -name .git -o -name .cache \) -prune -o \
        -type f \( "$@" \) -print | sed 's|^\./||' | sort)
}

code_files() {
    project_files -name '*.[ch]' -o -name '*.[ch]pp'
}

stage_format() {
    need clang-format
    code_files | xargs clang-format --dry-run --Werror
}

stage_shell() {
    need shellcheck
    project_files -name '*.sh' | xargs shellcheck -x dev .ci/run
}

# The inspector's page: format, lint and types. Its tools come from npm, into a build folder.
stage_page() {
    local tools=$root/build-page
    command -v npm >/dev/null || need npm
    mkdir -p "$tools"
    cd src/addons/inspect || return
    cp package.json "$tools"
    quietly npm install --prefix "$tools" --ignore-scripts --no-audit --no-fund
    "$tools/node_modules/.bin/biome" check --error-on-warnings
    "$tools/node_modules/.bin/tsc" --project .
}

# The inspector's page in Chromium. Debian's selenium is for Debian's own Python.
stage_browser() {
    need "${test_packages[@]}" "${browser_packages[@]}"
    want "${graphics_packages[@]}" "${window_test_packages[@]}"
    configure gcc
    compile tests/addons/inspect/inspect-host samples/boids/weft-boids
    WEFT_BUILD=$build /usr/bin/python3 -B tests/addons/inspect/test_page.py
}

# Everything in release with gcc, warnings as errors. `WEFT_WERROR=1 ./dev test` shares the folder.
stage_gcc() {
    need "${test_packages[@]}"
    want "${graphics_packages[@]}" "${window_test_packages[@]}"
    configure gcc
    compile
}

# Every file that the build compiles, and through them the headers. Files of peers that are not
# installed cannot be parsed.
stage_tidy() {
    need "${test_packages[@]}" "${clang_packages[@]}" clang-tidy python3-dev
    want "${graphics_packages[@]}" "${window_test_packages[@]}"
    configure asan
    sed -n 's|^ *"file": "\.\./\(.*\)",$|\1|p' "$build/compile_commands.json" | sort -u |
        xargs -n 4 -P "$(nproc)" clang-tidy --quiet -p "$build" 2>&1 |
        sed '/^[0-9]* warnings\{0,1\} generated\.$/d'
    # Projects of their own, and what the samples fall back on without graphics and libedit.
    clang-tidy --quiet tests/package/*.c tests/package/*.cpp samples/common/{no_display,lines}.c \
        -- -Iinclude -D_GNU_SOURCE
    clang-tidy --quiet src/addons/python/*.c -- -Iinclude \
        -isystem "$(pkg-config --variable includedir python3)/python$(pkg-config --modversion python3)"
    clang-tidy --quiet tests/cpp/{types,layer,loops,macros,game}.cpp -- -Iinclude -std=c++17
}

# Everything with clang and assertions, warnings as errors, under ASan and UBSan.
stage_asan() {
    need "${test_packages[@]}" "${clang_packages[@]}"
    want "${graphics_packages[@]}" "${window_test_packages[@]}"
    configure asan
    compile
    run_sanitized --no-suite build
}

stage_tsan() {
    need "${library_packages[@]}" "${clang_packages[@]}"
    configure tsan
    run_sanitized --suite stress --suite golden
}

# The sanitizers of clang 14 crash at random on kernels that randomise 32 bits of an address.
run_sanitized() {
    local launcher=()
    if setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
    run_tests "$@"
}

stage_cross() {
    need "${library_packages[@]}" "${cross_packages[@]}"
    configure cross
    run_tests --suite golden
}

stage_package() {
    need "${test_packages[@]}" cmake git xz-utils libunistring-dev
    "$root/tests/package/run.sh"
}

command_check() {
    local stages=("$@") stage started status failed=()
    (($#)) || stages=("${check_stages[@]}")
    for stage in "${stages[@]}"; do
        [[ " ${check_stages[*]} ${named_stages[*]} " == *" $stage "* ]] ||
            misuse "unknown stage \"$stage\"; choose from: ${check_stages[*]} ${named_stages[*]}"
    done
    cd "$root" || exit
    for stage in "${stages[@]}"; do
        say "checking $stage"
        started=$SECONDS
        # Not `stage || ...`, which would switch off `set -e` inside the stage.
        set +e
        (
            set -e
            "stage_$stage"
        ) >&2
        status=$?
        set -e
        if ((status == 0)); then
            echo "$stage: ok in $((SECONDS - started)) s"
        else
            echo "$stage: FAILED after $((SECONDS - started)) s"
            failed+=("$stage")
        fi
    done
    ((${#failed[@]} == 0)) || {
        echo "failed: ${failed[*]}"
        exit 1
    }
}
