// Visits the instruction sets that this processor runs, and says which it has to skip.
#ifndef TESTS_SUPPORT_ISA_H
#define TESTS_SUPPORT_ISA_H

#include <stdio.h>
#include <weft/isa.h>

/// Says once in each file that it is false. For one thread.
static inline bool test_runs_isa(weft_isa isa) {
    static bool said;
    if (weft_isa_resolve(isa) == isa) return true;
    if (!said)
        fprintf(stderr, "skipped %s: this processor lacks it\n",
                isa == WEFT_ISA_AVX2 ? "AVX2 and AVX-512" : "AVX-512");
    said = true;
    return false;
}

#define FOR_EACH_ISA(isa)                                                                          \
    for (weft_isa isa = WEFT_ISA_BASELINE; (isa) <= WEFT_ISA_AVX512 && test_runs_isa(isa); (isa)++)

#endif
