#!/usr/bin/env bash
# Packages the working tree, and uses the result in every supported way from outside the checkout.
# Its builds are unoptimised, which is quick and also tries the golden hashes in a gcc debug build.
# shellcheck disable=SC2317 # The steps are called by name, from the list at the end.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/package" user
export CC=gcc CXX=g++
shopt -s nullglob
addons=()
for folder in "$root"/src/addons/*/; do
    [[ ! -f $root/include/weft/$(basename "$folder").h ]] || addons+=("$(basename "$folder")")
done
shopt -u nullglob
strict=(-Wall -Wextra -Wno-missing-field-initializers -Werror)

fail() {
    echo "$*" >&2
    exit 1
}

# holds TEXT: succeeds if stdin has TEXT in it. Unlike grep -q it reads all, so no pipe breaks.
holds() {
    grep -F -- "$1" >/dev/null
}

# build COMPILER PACKAGE ARGUMENT...: compiles and links as pkg-config says.
build() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$2")"
    "$1" "${strict[@]}" "${@:3}" "${flags[@]}"
}

release_archive() {
    mkdir repository
    tar -C "$root" -c --exclude='./build*' --exclude=.git --exclude=.cache . | tar -C repository -x
    git -C repository init -q
    git -C repository add -A
    git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
        commit -q --no-verify -m 'Copy the working tree'
    meson setup dist repository -Dtests=disabled -Dsamples=disabled -Dbench=disabled
    meson dist -C dist --no-tests --formats gztar
    mkdir archive
    tar -C archive --strip-components 1 -xf dist/meson-dist/weft-*.tar.gz
}

golden_hashes_in_debug() {
    meson setup debug archive --buildtype debug --prefix "$work/prefix" --libdir lib \
        -Dwerror=true -Dmimalloc=enabled -Dgraphics=disabled
    meson test -C debug --suite golden --print-errorlogs
}

samples_without_graphics() {
    meson test -C debug png --print-errorlogs
}

installation() {
    meson configure debug -Dtests=disabled
    meson install -C debug
    find debug/samples debug/bench -type f -name 'weft-*' -executable -printf '%f\n' | sort >built
    meson configure debug --prefix "$work/plain" -Dmimalloc=disabled -Dsamples=disabled -Dbench=disabled
    meson install -C debug
    rm -rf debug
    for library in weft weft-jobs "${addons[@]/#/weft-}"; do
        [[ -f prefix/lib/lib$library.a ]] || fail "lib$library.a is missing"
        readelf -d "prefix/lib/lib$library.so" | holds "soname: [lib$library.so."
    done
    diff -r archive/include/weft prefix/include/weft
}

public_symbols() {
    archive/packaging/symbols.sh check prefix/lib
}

installed_programs() {
    unset LD_LIBRARY_PATH
    find prefix/bin -type f -printf '%f\n' | sort | diff built - || fail "a program is not installed"
    cd /
    for name in wave boids bench-scaling bench-ecs bench-jobs; do
        [[ -x $work/prefix/bin/weft-$name ]] || fail "weft-$name is not installed"
    done
    for program in "$work"/prefix/bin/*; do
        "$program" --help
        [[ $program == */weft-bench-* ]] || "$program" --headless --frames 2 --count 50
    done
    "$work/prefix/bin/weft-bench-scaling" --sample boids --threads 1,2 --rounds 1 --count 50 --json | holds boids
}

pkg_config_from_c_and_cpp() {
    local avx2=(-DWEFT_KERNEL_AVX2)
    [[ $(uname -m) != x86_64 ]] || avx2+=(-mavx2)
    for package in weft weft-jobs; do pkg-config --cflags "$package" | holds -ffp-contract=off; done
    build gcc weft -std=c11 -c user/drift.c -o drift-avx2.o "${avx2[@]}"
    build gcc weft -std=c11 user/first.c user/drift.c drift-avx2.o -o first
    ./first
    if [[ $(uname -m) == x86_64 ]]; then
        local wide=(-O2 -c user/wide.c -DWEFT_NO_FLOAT_WARNINGS -fno-tree-vectorize)
        build gcc weft "${wide[@]}" -o wide-avx2.o "${avx2[@]}"
        build gcc weft "${wide[@]}" -o wide-avx512.o -march=x86-64-v4 -DWEFT_KERNEL_AVX512
        build gcc weft -std=c11 user/wide.c wide-avx2.o wide-avx512.o -o wide
        ./wide
    fi
    build g++ weft -std=c++17 user/program.cpp -o program
    ./program
}

jobs_alone() {
    build gcc weft-jobs user/jobs_only.c -o jobs_only -Wl,--no-as-needed
    ./jobs_only
    if ldd jobs_only | holds libweft.so; then fail "weft-jobs brings the ECS with it"; fi
}

plugin_reload() {
    build gcc weft -shared -fPIC -DGAIN=1 user/plugin.c -o old.so
    build gcc weft -shared -fPIC -DGAIN=10 user/plugin.c -o new.so
    build gcc weft -D_GNU_SOURCE user/host.c -o host
    local points
    points=$(./host ./old.so ./new.so ./new.so)
    [[ $points == 21 ]] || fail "the plug-ins gave $points points, not 21"
}

hosts_malloc_left_alone() {
    build gcc weft -D_GNU_SOURCE user/whose_malloc.c -o whose_malloc -Wl,--no-as-needed
    ldd whose_malloc | holds libmimalloc
    ./whose_malloc | holds /libc.so
}

cmake_package_after_a_move() {
    unset LD_LIBRARY_PATH
    mv prefix moved
    cmake -S user -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build cmake
    [[ $(grep -c -e -ffp-contract=off cmake/compile_commands.json) == 4 ]] ||
        fail "a CMake target does not pass -ffp-contract=off on"
    for program in malloc malloc_static jobs_only jobs_only_static; do "cmake/$program"; done
    cmake/malloc | holds /libc.so
    if ldd cmake/*_static | holds libweft; then fail "a static target links a shared library"; fi
}

# The two commands of the manual.
static_in_both_ways() {
    local package source flags
    for package in weft-jobs weft "${addons[@]/#/weft-}"; do
        source=${package#weft-}/all.c
        [[ -f $source ]] || source=user/jobs_only.c
        [[ $package != weft ]] || source="user/first.c user/drift.c drift-avx2.o"
        read -ra flags <<<"$source $(pkg-config --static --cflags --libs "$package" |
            sed -E 's/-l(weft[a-z-]*)/-l:lib\1.a/g')"
        gcc -o partly-static "${flags[@]}"
        LD_LIBRARY_PATH='' ./partly-static
        if ldd partly-static | holds libweft; then fail "$package is linked as a shared library"; fi

        [[ $package != weft-inspect && $package != weft-mpi ]] || continue
        read -ra flags <<<"$source $(PKG_CONFIG_PATH=$work/plain/lib/pkgconfig \
            pkg-config --static --cflags --libs "$package")"
        gcc -static -o wholly-static "${flags[@]}"
        ./wholly-static
    done
}

# A program that refers to all of an add-on's functions links in each way.
addons_in_every_way() {
    local addon
    for addon in "${addons[@]}"; do
        mkdir "$addon"
        {
            echo "#include <weft/$addon.h>"
            echo 'void (*volatile all[])(void) = {'
            sed -n "s/^weft-$addon \(.*\)/(void (*)(void))\1,/p" archive/packaging/symbols.txt
            echo '};' 'int main(void) { return !all[0]; }'
        } >"$addon/all.c"
        build gcc "weft-$addon" "$addon/all.c" -o "$addon/all"
        "$addon/all"
        cmake -S user -B "$addon" -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" -DADDON="$addon"
        cmake --build "$addon" --target addon addon_static
        "$addon/addon"
        LD_LIBRARY_PATH='' "$addon/addon_static"
    done
}

subproject_without_mimalloc() {
    unset LD_LIBRARY_PATH PKG_CONFIG_PATH
    mkdir user/subprojects
    printf '[wrap-git]\nurl = file://%s\nrevision = head\n[provide]\ndependency_names = %s\n' \
        "$work/repository" 'weft, weft-jobs' >user/subprojects/weft.wrap
    meson setup parent user --force-fallback-for weft -Dweft:mimalloc=disabled
    ninja -C parent
    parent/first
    parent/jobs_only
    grep '"command".*first\.c' parent/compile_commands.json | holds -ffp-contract=off
    if ldd parent/first parent/jobs_only | holds mimalloc; then fail "mimalloc is linked"; fi
    if grep -E '"file": ".*subprojects/weft/(tests|samples|bench)/' parent/compile_commands.json; then
        fail "the subproject builds more than the libraries"
    fi
}

export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib
failed=0
for step in release_archive golden_hashes_in_debug samples_without_graphics installation \
    public_symbols installed_programs pkg_config_from_c_and_cpp jobs_alone \
    plugin_reload hosts_malloc_left_alone addons_in_every_way static_in_both_ways \
    cmake_package_after_a_move subproject_without_mimalloc; do
    # Not `step || ...`, which would switch off `set -e` inside the step.
    set +e
    (
        set -eE
        trap 'echo "failed: $BASH_COMMAND"' ERR
        $step
    ) >log 2>&1 </dev/null
    status=$?
    set -e
    if ((status == 0)); then
        echo "ok: ${step//_/ }"
    else
        tail -n 40 log
        echo "FAILED: ${step//_/ }"
        failed=1
    fi
done
exit $failed
