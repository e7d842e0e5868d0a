#!/usr/bin/env bash
# On x86-64, no compiler option changes a float result without a word from Weft's headers.
# usage: floats.sh SOURCE-FOLDER BUILD-FOLDER COMPILER
set -euo pipefail

source_dir=$1 compiler=$3
export PKG_CONFIG_PATH=$2/meson-uninstalled LD_LIBRARY_PATH=$2/packaging
read -ra weft_flags <<<"$(pkg-config --cflags weft) -I$source_dir/tests -O3 -Wall -Werror"
read -ra weft_libraries <<<"$(pkg-config --libs weft) -lm"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "$compiler: $1" >&2
    cat said >&2
    exit 1
}

# rotate FLAG...: leaves the assembly in rotate.s, and the compiler's messages in said.
rotate() {
    "$compiler" "${weft_flags[@]}" "$@" -S "$source_dir/tests/build/rotate.c" -o rotate.s 2>said ||
        fail "rotate.c does not compile with $*"
}

fused() {
    grep -qE 'vfn?m(add|sub)' rotate.s
}

fusing_is_announced_and_leaves_the_vectoriser_on() {
    local language
    rotate -mavx2
    if fused || [[ -s said ]]; then fail "a build without FMA is fused, or is not quiet"; fi
    for language in c c++; do
        rotate -march=x86-64-v3 -x "$language"
        grep -q mulps rotate.s || fail "the vectoriser is off in $language"
        if fused; then grep -q 'weft: .*fuse' said || fail "$language is fused in silence"; fi
    done
    rotate -march=x86-64-v3 -fno-tree-vectorize -DWEFT_NO_FLOAT_WARNINGS
    if fused || [[ -s said ]]; then fail "the remedy in the message does not work"; fi
}

wefts_own_code_is_not_fused() {
    local options flags
    for options in -march=x86-64-v3 -mfma; do
        rm -rf own
        CC=$compiler CFLAGS=$options meson setup own "$source_dir" -Dtests=disabled -Dbench=disabled \
            -Dsamples=disabled >said 2>&1 || fail "Weft cannot be configured with $options"
        read -ra flags <<<"$(grep -m1 '"command"' own/compile_commands.json | grep -oE ' -(m|f|DWEFT)[^ ]*' | xargs)"
        rotate "${flags[@]}"
        if fused || [[ -s said ]]; then fail "Weft's own code is fused, or noisy, with ${flags[*]}"; fi
    done
}

# The golden test of every vector operation, with the kernels alone compiled with these options.
unsafe_maths_is_refused_or_exact() {
    local kernel=("$compiler" "${weft_flags[@]}" -O2 "$@" -c "$source_dir/tests/modules/lanes.c")
    if ! "${kernel[@]}" -o baseline.o 2>said; then
        grep -q 'needs exact IEEE arithmetic' said || fail "$* fails without saying why"
        return
    fi
    "${kernel[@]}" -mavx2 -DWEFT_KERNEL_AVX2 -o avx2.o
    "${kernel[@]}" -march=x86-64-v4 -DWEFT_KERNEL_AVX512 -o avx512.o
    "$compiler" "${weft_flags[@]}" -O0 -DXXH_INLINE_ALL baseline.o avx2.o avx512.o -o golden \
        "$source_dir"/tests/{golden/math,modules/lane_inputs}.c "${weft_libraries[@]}"
    ./golden >said || fail "$* gives other bits"
}

lesser_options_are_announced() {
    echo '#include <weft/simd.h>' | "$compiler" "${weft_flags[@]}" -ffinite-math-only -fsyntax-only -x c - 2>said ||
        fail "-ffinite-math-only does not compile"
    grep -q 'may give other bits' said || fail "-ffinite-math-only passes in silence"
}

fusing_is_announced_and_leaves_the_vectoriser_on
wefts_own_code_is_not_fused
unsafe_maths_is_refused_or_exact -funsafe-math-optimizations
unsafe_maths_is_refused_or_exact -ffast-math -fno-finite-math-only -ffp-contract=off
lesser_options_are_announced
