// Status names and the default hooks.
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdio.h>
#include <string.h>
#include <weft/base.h>

TestSuite(hooks, .timeout = 60);

Test(hooks, every_status_has_a_name_of_its_own) {
    cr_assert_str_eq(weft_status_name(WEFT_OK), "WEFT_OK");
    cr_assert_str_eq(weft_status_name(WEFT_ERROR_DIVERGED), "WEFT_ERROR_DIVERGED");
    cr_assert_str_eq(weft_status_name((weft_status)999), "unknown status");
    for (weft_status a = WEFT_ERROR_MEMORY; a <= WEFT_ERROR_DIVERGED; a++)
        for (weft_status b = WEFT_OK; b < a; b++)
            cr_assert_str_neq(weft_status_name(a), weft_status_name(b));
}

Test(hooks, the_default_allocator_aligns_even_when_size_equals_alignment) {
    enum { BLOCKS = 40 };
    weft_allocator allocator = weft_allocator_default();
    for (size_t align = 1; align <= 65536; align *= 2) {
        void *blocks[BLOCKS];
        for (size_t i = 0; i < BLOCKS; i++) {
            blocks[i] = allocator.allocate(align + i % 2, align, allocator.user);
            cr_assert(blocks[i] && (uintptr_t)blocks[i] % align == 0, "alignment %zu", align);
            memset(blocks[i], 1, align + i % 2);
        }
        for (size_t i = 0; i < BLOCKS; i++)
            allocator.release(blocks[i], align + i % 2, align, allocator.user);
    }
}

Test(hooks, the_default_allocator_returns_null_for_an_impossible_size) {
    weft_allocator allocator = weft_allocator_default();
    cr_assert_null(allocator.allocate(SIZE_MAX - 8, 64, allocator.user));
}

Test(hooks, the_default_logger_writes_one_line_to_stderr, .init = cr_redirect_stderr) {
    weft_logger logger = weft_logger_default();
    logger.write(WEFT_ERROR_LIMIT, "100%s too many", logger.user);
    fflush(stderr);
    cr_assert_stderr_eq_str("weft: 100%s too many (WEFT_ERROR_LIMIT)\n");
}
