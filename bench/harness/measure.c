// Times the trials of a group of cases in turn, or weighs them, and compares their checksums.
#include "internal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/// One trial on one case.
typedef struct entrant {
    bench_result *result;
    size_t subject;
    const bench_trial *trial;
    void *state;
    double samples[BENCH_MAX_ROUNDS];
    struct outcome {
        double total; ///< Nanoseconds or bytes for a whole run.
        uint64_t checksum;
        bool finished;
    } outcome;
} entrant;

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t bench_clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static uint64_t cpu_clock_ns(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/// Counts the entrants, and lists them if `list` is not NULL.
static size_t enlist(const bench_suite *suite, bench_result *results, size_t cases, entrant *list) {
    size_t count = 0;
    for (bench_result *result = results; result < results + cases; result++) {
        for (size_t s = 0; s < suite->subject_count; s++) {
            for (size_t t = 0; t < suite->subjects[s].trial_count; t++) {
                const bench_trial *trial = &suite->subjects[s].trials[t];
                if (strcmp(trial->name, result->spec.name) != 0) continue;
                if (list) list[count] = (entrant){.result = result, .subject = s, .trial = trial};
                count++;
            }
        }
    }
    return count;
}

static double time_run(const bench_suite *suite, const entrant *e) {
    if (e->result->spec.pause_ms) usleep(e->result->spec.pause_ms * 1000);
    if (e->trial->prepare) e->trial->prepare(e->state);
    uint64_t (*clock_ns)(void) = e->result->spec.cpu_time ? cpu_clock_ns : suite->clock_ns;
    uint64_t start = clock_ns();
    e->trial->run(e->state);
    return (double)(clock_ns() - start);
}

static void time_all(const bench_suite *suite, entrant *list, size_t count) {
    uint32_t rounds = list[0].result->spec.rounds;
    for (entrant *e = list; e < list + count; e++) e->state = e->trial->setup(&e->result->spec);
    for (uint32_t round = 0; round <= rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            // The order rotates, so that no subject always goes first.
            entrant *e = &list[(turn + round) % count];
            if (!e->state) continue;
            double ns = time_run(suite, e);
            if (round > 0) e->samples[round - 1] = ns;
        }
    }
    for (entrant *e = list; e < list + count; e++) {
        if (!e->state) continue;
        e->outcome =
            (struct outcome){bench_median(e->samples, rounds), e->trial->checksum(e->state), true};
        e->trial->teardown(e->state);
    }
}

/// Leaves out pages of files, so that code touched for the first time does not count. NaN if
/// unknown.
static double resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) return NAN;
    static const char key[] = "RssAnon:";
    double bytes = NAN;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0) bytes = strtod(line + strlen(key), NULL) * 1024;
    fclose(status);
    return bytes;
}

static struct outcome weigh_here(const entrant *e) {
    double before = resident_bytes();
    void *state = e->trial->setup(&e->result->spec);
    if (!state) return (struct outcome){0};
    if (e->trial->prepare) e->trial->prepare(state);
    e->trial->run(state);
    double growth = resident_bytes() - before;
    return (struct outcome){growth, e->trial->checksum(state), !isnan(growth)};
}

/// In a child process, so that no subject reuses memory that another has freed.
static void weigh(entrant *e) {
    int ends[2];
    if (pipe(ends) != 0) return;
    pid_t child = fork();
    if (child == 0) {
        struct outcome outcome = weigh_here(e);
        _exit(write(ends[1], &outcome, sizeof outcome) != sizeof outcome);
    }
    close(ends[1]);
    if (read(ends[0], &e->outcome, sizeof e->outcome) != sizeof e->outcome)
        e->outcome.finished = false;
    close(ends[0]);
    if (child > 0) waitpid(child, NULL, 0);
}

static bool record(const bench_suite *suite, const entrant *list, size_t count) {
    bool sound = true;
    const entrant *first = NULL;
    for (const entrant *e = list; e < list + count; e++) {
        const char *name = suite->subjects[e->subject].name;
        if (!e->outcome.finished) {
            fprintf(stderr, "%s: %s failed\n", e->result->spec.name, name);
            sound = false;
            continue;
        }
        if (!first || first->result != e->result) first = e;
        if (e->outcome.checksum != first->outcome.checksum) {
            fprintf(stderr, "%s: %s has checksum %016" PRIx64 ", but %s has %016" PRIx64 "\n",
                    e->result->spec.name, name, e->outcome.checksum,
                    suite->subjects[first->subject].name, first->outcome.checksum);
            sound = false;
        }
        e->result->checksum = e->outcome.checksum;
        double *cost = &e->result->cost[e->subject];
        *cost = fmin(*cost, e->outcome.total / e->result->spec.units);
    }
    return sound;
}

bool bench_measure(const bench_suite *suite, bench_result *results, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t s = 0; s < BENCH_MAX_SUBJECTS; s++) results[i].cost[s] = NAN;
    size_t entrants = enlist(suite, results, count, NULL);
    if (entrants == 0) return true;
    entrant *list = calloc(entrants, sizeof *list);
    if (!list) {
        fprintf(stderr, "%s: out of memory\n", results->spec.name);
        return false;
    }
    entrants = enlist(suite, results, count, list);
    if (results->spec.memory) {
        for (size_t i = 0; i < entrants; i++) weigh(&list[i]);
    } else if (entrants > 0) {
        time_all(suite, list, entrants);
    }
    bool sound = record(suite, list, entrants);
    free(list);
    return sound;
}
