// The ECS benchmark: joins the families' cases into one table, and their trials into subjects.
#include "family.h"
#include "family_list.h"

#include <stdlib.h>
#include <string.h>

#define CASES(family) extern const family_cases family##_cases;
#define TRIALS(family, subject) extern const bench_subject family##_##subject;
EACH_CASES EACH_TRIALS
#undef CASES
#undef TRIALS

#define CASES(family) &family##_cases,
#define TRIALS(family, subject) &family##_##subject,
    static const family_cases *const all_cases[] = {EACH_CASES NULL};
static const bench_subject *const all_trials[] = {EACH_TRIALS NULL};

// Returns `list`, which has `*count` items, with `more` items at its end.
static void *append(const void *list, size_t *count, const void *items, size_t more, size_t size) {
    char *grown = realloc((void *)list, (*count + more) * size);
    if (!grown) abort();
    memcpy(grown + *count * size, items, more * size);
    *count += more;
    return grown;
}

int main(int argc, char **argv) {
    bench_subject subjects[] = {{"weft"}, {"arrays"}, {"flecs"}, {"entt"}, {"gaia"}};
    bench_suite suite = {.subjects = subjects, .subject_count = sizeof subjects / sizeof *subjects};
    for (const family_cases *const *family = all_cases; *family; family++)
        suite.cases = append(suite.cases, &suite.case_count, (*family)->cases, (*family)->count,
                             sizeof(bench_case));
    for (bench_subject *subject = subjects; subject < subjects + suite.subject_count; subject++)
        for (const bench_subject *const *part = all_trials; *part; part++)
            if ((*part)->trials && strcmp((*part)->name, subject->name) == 0)
                subject->trials = append(subject->trials, &subject->trial_count, (*part)->trials,
                                         (*part)->trial_count, sizeof(bench_trial));
    int status = bench_main(&suite, argc, argv);
    for (size_t s = 0; s < suite.subject_count; s++) free((void *)subjects[s].trials);
    free((void *)suite.cases);
    return status;
}
