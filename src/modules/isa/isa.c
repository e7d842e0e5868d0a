// Asks the processor which instruction sets it runs.
#include <weft/isa.h>

static bool runs_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

weft_isa weft_isa_resolve(weft_isa wanted) {
    bool allows_avx2 = wanted == WEFT_ISA_AUTO || wanted == WEFT_ISA_AVX2;
    return allows_avx2 && runs_avx2() ? WEFT_ISA_AVX2 : WEFT_ISA_BASELINE;
}
