// Run-time choice between two builds of a kernel. docs/vector.md has the whole recipe.
#ifndef WEFT_ISA_H
#define WEFT_ISA_H

#include <weft/base.h>

WEFT_BEGIN_C

/// An instruction set that kernels are compiled for. All of them give the same bits.
typedef enum weft_isa {
    WEFT_ISA_AUTO = 0, ///< The fastest that this processor runs.
    WEFT_ISA_BASELINE, ///< What every processor of the family has: SSE2 or NEON.
    WEFT_ISA_AVX2,
} weft_isa;

/// `wanted` if this processor runs it, its fastest for WEFT_ISA_AUTO, and otherwise the baseline.
/// Never WEFT_ISA_AUTO. Any thread may call it.
WEFT_API weft_isa weft_isa_resolve(weft_isa wanted);

WEFT_END_C

/// Names a function in a kernel file, which is compiled once as usual, giving `name_baseline`, and
/// once with `-mavx2 -DWEFT_KERNEL_AVX2`, giving `name_avx2`. All else in the file must be static.
#ifdef WEFT_KERNEL_AVX2
#define WEFT_KERNEL(name) name##_avx2
#else
#define WEFT_KERNEL(name) name##_baseline
#endif

/// Declares both copies: `WEFT_KERNEL_DECLARE(void, wave, (weft_batch *batch));`
#define WEFT_KERNEL_DECLARE(result, name, parameters)                                              \
    result name##_baseline parameters;                                                             \
    result name##_avx2 parameters

/// The copy to call for `isa`: never one that this processor cannot run. Outside x86-64 it is the
/// baseline, and the other copy need not exist.
#ifdef __x86_64__
#define WEFT_KERNEL_PICK(name, isa)                                                                \
    (weft_isa_resolve(isa) == WEFT_ISA_AVX2 ? name##_avx2 : name##_baseline)
#else
#define WEFT_KERNEL_PICK(name, isa) ((void)(isa), name##_baseline)
#endif

#endif
