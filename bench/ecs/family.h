// How a family of cases joins the ECS benchmark.
//
// A family is a folder, and a line in meson.build that lists its files. cases.c ends with
// FAMILY_CASES. Each file that is named after a subject (weft.c, arrays.c, flecs.c, entt.cpp,
// gaia.cpp) ends with FAMILY_TRIALS. A subject that has no trial for a case takes no part in it.
#ifndef BENCH_ECS_FAMILY_H
#define BENCH_ECS_FAMILY_H

#include "harness/harness.h"

typedef struct family_cases {
    const bench_case *cases;
    size_t count;
} family_cases;

#ifdef __cplusplus
#define FAMILY_EXTERN extern "C"
#else
#define FAMILY_EXTERN extern
#endif

/// `array` is a static array of bench_case.
#define FAMILY_CASES(family, array)                                                                \
    FAMILY_EXTERN const family_cases family##_cases;                                               \
    const family_cases family##_cases = {array, sizeof(array) / sizeof *(array)}

/// `array` is a static array of bench_trial.
#define FAMILY_TRIALS(family, subject, array)                                                      \
    FAMILY_EXTERN const bench_subject family##_##subject;                                          \
    const bench_subject family##_##subject = {#subject, array, sizeof(array) / sizeof *(array)}

/// In place of FAMILY_TRIALS, where BENCH_RELEASED leaves none.
#define FAMILY_NO_TRIALS(family, subject)                                                          \
    FAMILY_EXTERN const bench_subject family##_##subject;                                          \
    const bench_subject family##_##subject = {#subject, NULL, 0}

#endif
