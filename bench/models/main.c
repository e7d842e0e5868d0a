// weft-bench-models: joins the models' cases into one table, and their subjects by name.
#include "models.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CASES = 64, MOST_SUBJECTS = 8 };

typedef struct joined {
    bench_case cases[MOST_CASES];
    bench_subject subjects[MOST_SUBJECTS];
    bench_trial trials[MOST_SUBJECTS][MOST_CASES];
    size_t case_count, subject_count;
} joined;

static bool join_subject(joined *all, const bench_subject *added) {
    size_t s = 0;
    while (s < all->subject_count && strcmp(all->subjects[s].name, added->name) != 0) s++;
    if (s == MOST_SUBJECTS || all->subjects[s].trial_count + added->trial_count > MOST_CASES)
        return false;
    bench_subject *subject = &all->subjects[s];
    if (s == all->subject_count) all->subjects[all->subject_count++].name = added->name;
    if (added->trials) subject->trials = all->trials[s];
    for (size_t i = 0; added->trials && i < added->trial_count; i++)
        all->trials[s][subject->trial_count++] = added->trials[i];
    return true;
}

static bool join(joined *all, const model *added) {
    if (all->case_count + added->case_count > MOST_CASES) return false;
    for (size_t i = 0; i < added->case_count; i++) all->cases[all->case_count++] = added->cases[i];
    for (size_t s = 0; s < MODEL_SUBJECTS && added->subjects[s].name; s++)
        if (!join_subject(all, &added->subjects[s])) return false;
    return true;
}

#define ADDRESS_OF(name) &name##_model,

int main(int argc, char **argv) {
    static const model *const models[] = {MODELS(ADDRESS_OF) NULL};
    static joined all;
    for (size_t i = 0; models[i]; i++) {
        if (join(&all, models[i])) continue;
        fputs("weft-bench-models: too many cases or subjects: raise the limits in main.c\n",
              stderr);
        return EXIT_FAILURE;
    }
    return bench_main(&(bench_suite){all.cases, all.case_count, all.subjects, all.subject_count},
                      argc, argv);
}
