// Run-time choice between the builds of a kernel. docs/vector.md has the whole recipe.
#ifndef WEFT_ISA_H
#define WEFT_ISA_H

#include <weft/base.h>

WEFT_BEGIN_C

/// An instruction set that kernels are compiled for. All of them give the same bits.
typedef enum weft_isa {
    WEFT_ISA_AUTO = 0, ///< The widest that the kernel is built for and this processor runs.
    WEFT_ISA_BASELINE, ///< What every processor of the family has: SSE2 or NEON.
    WEFT_ISA_AVX2,
    WEFT_ISA_AVX512, ///< Its F, DQ, BW and VL parts.
} weft_isa;

/// The most floats in a register of any build. Pad an array that wide kernels read to a multiple of
/// this, as columns are.
#define WEFT_WIDE_LANES_MAX 16

/// The widest instruction set that this processor runs, up to `wanted`. WEFT_ISA_AUTO stands for
/// AVX2 here, and an unknown value for the baseline. Never WEFT_ISA_AUTO. Any thread may call it.
WEFT_API weft_isa weft_isa_resolve(weft_isa wanted);

/// The same for a kernel that is built for AVX-512 too, which WEFT_ISA_AUTO then stands for.
WEFT_INLINE_API weft_isa weft_isa_resolve_wide(weft_isa wanted) {
    return weft_isa_resolve(wanted == WEFT_ISA_AUTO ? WEFT_ISA_AVX512 : wanted);
}

WEFT_END_C

/// Names a function in a kernel file. The file is compiled as usual, giving `name_baseline`; with
/// `-mavx2 -DWEFT_KERNEL_AVX2`, giving `name_avx2`; and, if you like, with `-march=x86-64-v4
/// -DWEFT_KERNEL_AVX512`, giving `name_avx512`. All else in the file must be static.
#if defined(WEFT_KERNEL_AVX512)
#define WEFT_KERNEL(name) name##_avx512
#elif defined(WEFT_KERNEL_AVX2)
#define WEFT_KERNEL(name) name##_avx2
#else
#define WEFT_KERNEL(name) name##_baseline
#endif

/// Declares every copy: `WEFT_KERNEL_DECLARE(void, wave, (weft_batch *batch));`
#define WEFT_KERNEL_DECLARE(result, name, parameters)                                              \
    result name##_baseline parameters;                                                             \
    result name##_avx2 parameters;                                                                 \
    result name##_avx512 parameters

/// The copy to call for `isa`: never one that this processor cannot run. WEFT_KERNEL_PICK is for a
/// kernel that has no AVX-512 copy, and WEFT_KERNEL_PICK_WIDE, which may evaluate `isa` twice, for
/// one that has. Outside x86-64 both give the baseline, and the other copies need not exist.
#ifdef __x86_64__
#define WEFT_KERNEL_PICK(name, isa)                                                                \
    (weft_isa_resolve(isa) >= WEFT_ISA_AVX2 ? name##_avx2 : name##_baseline)
#define WEFT_KERNEL_PICK_WIDE(name, isa)                                                           \
    (weft_isa_resolve_wide(isa) == WEFT_ISA_AVX512 ? name##_avx512 : WEFT_KERNEL_PICK(name, isa))
#else
#define WEFT_KERNEL_PICK(name, isa) ((void)(isa), name##_baseline)
#define WEFT_KERNEL_PICK_WIDE(name, isa) WEFT_KERNEL_PICK(name, isa)
#endif

#endif
