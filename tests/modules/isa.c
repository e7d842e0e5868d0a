// The run-time choice of instruction set.
#include "wide_kernel.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <weft/isa.h>

TestSuite(isa, .timeout = 120);

Test(isa, the_baseline_is_always_granted) {
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_BASELINE), WEFT_ISA_BASELINE);
}

Test(isa, an_unknown_value_gets_the_baseline) {
    cr_assert_eq(weft_isa_resolve((weft_isa)99), WEFT_ISA_BASELINE);
}

static bool processor_has(const char *flag) {
    FILE *info = fopen("/proc/cpuinfo", "r");
    if (!info) cr_skip_test("this system has no /proc/cpuinfo");
    bool found = false;
    for (char word[64]; !found && fscanf(info, "%63s", word) == 1;) found = strcmp(word, flag) == 0;
    fclose(info);
    return found;
}

Test(isa, avx2_is_chosen_exactly_where_the_kernel_reports_it) {
    weft_isa expected = processor_has("avx2") ? WEFT_ISA_AVX2 : WEFT_ISA_BASELINE;
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_AUTO), expected);
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_AVX2), expected);
    cr_assert_eq(weft_isa_resolve_wide(WEFT_ISA_AVX2), expected);
}

Test(isa, a_wide_kernel_gets_avx512_exactly_where_the_kernel_reports_it) {
    bool has = processor_has("avx512f") && processor_has("avx512dq") && processor_has("avx512bw") &&
               processor_has("avx512vl");
    weft_isa expected = has ? WEFT_ISA_AVX512 : weft_isa_resolve(WEFT_ISA_AVX2);
    cr_assert_eq(weft_isa_resolve_wide(WEFT_ISA_AUTO), expected);
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_AVX512), expected);
}

Test(isa, each_copy_of_a_kernel_has_the_width_of_its_registers) {
    const uint32_t lanes[] = {[WEFT_ISA_BASELINE] = 4, 8, 16};
    FOR_EACH_ISA(isa) cr_assert_geq(WEFT_KERNEL_PICK_WIDE(wide_lanes, isa)(), lanes[isa]);
}

Test(isa, a_kernel_with_two_copies_keeps_avx2_on_a_wider_processor) {
    if (!test_runs_isa(WEFT_ISA_AVX2)) cr_skip_test("this processor has no AVX2");
    cr_assert(WEFT_KERNEL_PICK(wide_lanes, WEFT_ISA_AUTO) == wide_lanes_avx2);
    cr_assert(WEFT_KERNEL_PICK(wide_lanes, WEFT_ISA_AVX512) == wide_lanes_avx2);
}
