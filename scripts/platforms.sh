# shellcheck shell=bash disable=SC2154
# The stages that are run by hand: Windows under wine, WebAssembly under node, and musl.

platforms=(musl windows wasm)

travelling_samples=(arena boids epidemic pathfind wave wolves)

# on PLATFORM PROGRAM [ARGUMENT...]: runs a program of that platform, named without its suffix.
on() {
    case $1 in
    windows) wine "$2.exe" "${@:3}" | tr -d '\r' ;;
    wasm) node "$2.js" "${@:3}" ;;
    *) "${@:2}" ;;
    esac </dev/null
}

# Wine gets a Windows folder of its own, with no .NET or browser, and no process stays behind.
start_wine() {
    export WINEPREFIX=$root/build-wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    export LC_ALL=C.UTF-8 # Wine reads file names by the locale.
    mkdir -p "$WINEPREFIX"
    trap 'wineserver --kill || true' EXIT
    wineserver --persistent >/dev/null 2>&1 </dev/null || true
    wineboot --init >/dev/null 2>&1 </dev/null
}

# Each DLL needs only Windows's own and Weft's, and its kernels move no register with an instruction
# that needs an aligned stack.
check_dlls() {
    local objdump=x86_64-w64-mingw32-objdump dll code
    for dll in "$build"/prefix/bin/*.dll; do
        if $objdump -p "$dll" | grep 'DLL Name' | grep -viE ' (kernel32|advapi32|msvcrt|libweft.*)\.dll'; then
            say "$dll needs a DLL that Windows lacks"
            return 1
        fi
    done
    code=$($objdump -d --no-show-raw-insn "$build"/prefix/bin/libweft-[0-9]*.dll)
    grep -qE 'vmulps.*%ymm' <<<"$code"
    if grep -m 3 -E 'vmov(aps|apd|dqa[0-9]*) .*(%[yz]mm.*\(|\).*%[yz]mm)' <<<"$code"; then
        say "a kernel would crash on a stack that is aligned to 16 bytes"
        return 1
    fi
}

check_wasm_vectors() {
    local code
    code=$(llvm-objdump-14 -d --mattr=+simd128 "$build/src/libweft.a.p/modules_transform_kernel.c.o")
    grep -q 'f32x4\.mul' <<<"$code" || {
        say "the kernels do not use WebAssembly's vectors"
        return 1
    }
}

# check_installation PLATFORM: a user's project links the installed libraries in each way.
check_installation() {
    local user=$build/user kind
    rm -rf "$build/prefix" "$user"
    quietly meson install -C "$build" --no-rebuild
    mkdir "$user"
    printf "[binaries]\npkgconfig = 'pkg-config'\n[properties]\npkg_config_libdir = '%s'\n" \
        "$build/prefix/lib/pkgconfig" >"$user/search.ini"
    quietly meson setup "$user/build" "$root/tests/package" -Dwerror=true \
        --cross-file "$root/scripts/$1.ini" --cross-file "$user/search.ini"
    quietly ninja -C "$user/build"
    for kind in first jobs_only; do
        WINEPATH=$build/prefix/bin LD_LIBRARY_PATH=$build/prefix/lib on "$1" "$user/build/$kind"
    done
}

# check_platform PLATFORM: builds everything with warnings as errors, and runs the tests.
check_platform() {
    local -n packages=$1_packages
    need "${library_packages[@]}" "${packages[@]}"
    [[ $1 != windows ]] || start_wine
    configure "$1"
    compile
    run_tests --suite golden --suite stress --suite fuzz --suite platform --timeout-multiplier 2
    check_installation "$1"
    case $1 in
    windows) check_dlls ;;
    wasm) check_wasm_vectors ;;
    esac
}

# sample_outcome PLATFORM SAMPLE [OPTION...]: the hash that a run ends with.
sample_outcome() {
    on "$1" "$root/build-$1/samples/$2/weft-$2" --headless --json "${@:3}" | grep -oE '"hash": "\w+"'
}

# travel FROM TO: what one writes goes on in the other, to the hash of a run that never stopped.
# The samples' files have names that are in no code page but UTF-8.
travel() {
    local sample expected found
    on "$1" "$root/build-$1/tests/golden-travel" write "$1"
    on "$2" "$root/build-$2/tests/golden-travel" read "$1"
    for sample in "${travelling_samples[@]}"; do
        local begin=("$sample" --count 1500 --threads 2) file=$1-$sample-亀
        if [[ ! -f $file.weft ]]; then
            sample_outcome "$1" "${begin[@]}" --frames 30 --save "$file.weft" >/dev/null
            sample_outcome "$1" "${begin[@]}" --frames 60 --record "$file.journal" >"$file.hash"
        fi
        expected=$(<"$file.hash")
        for found in "$(sample_outcome "$2" "$sample" --threads 3 --load "$file.weft" --frames 30)" \
            "$(sample_outcome "$2" "$sample" --threads 3 --replay "$file.journal")"; do
            [[ $found == "$expected" ]] || {
                say "$sample ends with $expected in build-$1, but goes on to $found in build-$2"
                return 1
            }
        done
    done
    say "saves and journals from build-$1 go on in build-$2"
}

# check_platforms PLATFORM...: each by itself, and then every pair of them and this machine's build.
check_platforms() {
    local platform from to sample targets=(tests/golden-travel)
    for platform in "$@"; do check_platform "$platform"; done
    configure release
    for sample in "${travelling_samples[@]}"; do targets+=("samples/$sample/weft-$sample"); done
    compile "${targets[@]}"
    rm -rf "$root/build-travel"
    mkdir "$root/build-travel"
    cd "$root/build-travel" || return
    for from in release "$@"; do
        for to in release "$@"; do
            [[ $from == "$to" ]] || travel "$from" "$to"
        done
    done
}

stage_platforms() { check_platforms "${platforms[@]}"; }
stage_musl() { check_platforms musl; }
stage_windows() { check_platforms windows; }
stage_wasm() { check_platforms wasm; }
