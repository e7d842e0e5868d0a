// Asks the processor which instruction sets it runs.
#include <weft/isa.h>

/// The compiler's test also asks whether the operating system saves the wide registers.
static weft_isa widest(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2")) return WEFT_ISA_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return avx512 ? WEFT_ISA_AVX512 : WEFT_ISA_AVX2;
#else
    return WEFT_ISA_BASELINE;
#endif
}

weft_isa weft_isa_resolve(weft_isa wanted) {
    // Programs built with release 1.0's WEFT_KERNEL_PICK take any answer but AVX2 for the baseline.
    if (wanted == WEFT_ISA_AUTO) wanted = WEFT_ISA_AVX2;
    if (wanted != WEFT_ISA_AVX2 && wanted != WEFT_ISA_AVX512) return WEFT_ISA_BASELINE;
    weft_isa most = widest();
    return wanted < most ? wanted : most;
}
