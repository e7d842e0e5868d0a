// The run-time choice of instruction set.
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

Test(isa, avx2_is_chosen_exactly_where_the_kernel_reports_it) {
    FILE *info = fopen("/proc/cpuinfo", "r");
    if (!info) cr_skip_test("this system has no /proc/cpuinfo");
    weft_isa expected = WEFT_ISA_BASELINE;
    for (char word[64]; fscanf(info, "%63s", word) == 1;)
        if (strcmp(word, "avx2") == 0) expected = WEFT_ISA_AVX2;
    fclose(info);
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_AUTO), expected);
    cr_assert_eq(weft_isa_resolve(WEFT_ISA_AVX2), expected);
}
