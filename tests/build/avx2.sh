#!/usr/bin/env bash
# Checks that the kernels use 256-bit and 512-bit registers, and that nothing fuses a multiply and an add.
# usage: avx2.sh LIBRARY
set -euo pipefail

code=$(objdump -d --no-show-raw-insn "$1")
grep -qE 'vmulps.*%ymm' <<<"$code" || {
    echo "no kernel multiplies eight floats at once: compile their files again with -mavx2" >&2
    exit 1
}
grep -qE 'vmulps.*%zmm' <<<"$code" || {
    echo "no kernel multiplies sixteen floats at once: compile their files again for AVX-512" >&2
    exit 1
}
if grep -E 'vfn?m(add|sub)' <<<"$code" >&2; then
    echo "these round once where other processors round twice" >&2
    exit 1
fi
