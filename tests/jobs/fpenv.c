// Jobs see the default floating-point environment, and the host keeps its own.
#include "fixture.h"

#include <fenv.h>
#include <float.h>

#ifdef __x86_64__
#include <xmmintrin.h>
enum { FLUSH_SUBNORMALS = 0x8040 };
#endif

TestSuite(fpenv, .timeout = 60, .fini = close_pool);

static bool rounds_up(void) {
    volatile float one = 1, tiny = 1e-20f;
    return one + tiny > 1;
}

static void count_if_default(void *counter) {
    volatile float smallest = FLT_MIN, zero = 0;
    volatile float subnormal = smallest / 4, infinite = 1 / zero;
    if (!rounds_up() && fegetround() == FE_TONEAREST && subnormal * 4 == FLT_MIN &&
        infinite > FLT_MAX)
        add_one(counter);
}

static void count_in_range(uint32_t begin, uint32_t end, void *counter) {
    for (uint32_t i = begin; i < end; i++) count_if_default(counter);
}

static void fold_in_default(void *total, const void *partial, void *counter) {
    (void)total, (void)partial;
    count_if_default(counter);
}

static void map_in_default(uint32_t begin, uint32_t end, void *partial, void *counter) {
    (void)partial;
    count_in_range(begin, end, counter);
}

Test(fpenv, every_callback_runs_in_the_default_whatever_the_host_set) {
    for (uint32_t threads = 1; threads <= 3; threads++) {
        fesetround(FE_UPWARD); // New threads inherit all this.
#ifdef __x86_64__
        feenableexcept(FE_DIVBYZERO);
        _mm_setcsr(_mm_getcsr() | FLUSH_SUBNORMALS);
#endif
        open_pool(threads);
        _Atomic uint32_t in_default = 0;
        for (int i = 0; i < 30; i++)
            SUBMIT(.run = count_if_default, .user = &in_default, .place = i % 3);
        weft_parallel_for(pool, 100, 1, count_in_range, &in_default);
        char result;
        weft_reduce_desc desc = {10, 1, 1, NULL, map_in_default, fold_in_default, &in_default};
        weft_parallel_reduce(pool, &desc, &result);
        close_pool();
        cr_assert_eq(in_default, 150);
        cr_assert(rounds_up() && fegetround() == FE_UPWARD);
#ifdef __x86_64__
        cr_assert((_mm_getcsr() & FLUSH_SUBNORMALS) && fegetexcept() == FE_DIVBYZERO);
#endif
        fesetenv(FE_DFL_ENV);
    }
}

static void spoil(void *unused) {
    (void)unused;
    fesetround(FE_UPWARD);
}

Test(fpenv, a_job_that_changes_it_does_not_affect_the_next) {
    open_pool(2);
    _Atomic uint32_t in_default = 0;
    await_done(weft_job_start(pool, spoil, NULL));
    await_done(weft_job_start(pool, count_if_default, &in_default));
    cr_assert_eq(in_default, 1);
}
