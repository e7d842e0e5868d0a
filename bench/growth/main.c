// weft-bench-growth: every family of operations at a usual size and at ten times it.
#include "growth.h"
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

// A ratio is marked if it passes the expected one by more than caches account for.
enum { FACTOR = 10, TOLERANCE = 3, ROUNDS = 5, EXIT_USAGE = 2 };

// After this long on one family, no further round starts.
static const uint64_t PATIENCE_NS = 1000000000;

static const growth_family *const lists[] = {growth_store, growth_steps, growth_state, NULL};

typedef struct meter {
    size_t bytes;
    bool failed;
} meter;

static void *allocate(size_t size, size_t align, void *user) {
    weft_allocator inner = weft_allocator_default();
    void *block = inner.allocate(size, align, inner.user);
    ((meter *)user)->bytes += block ? size : 0;
    return block;
}

static void release(void *block, size_t size, size_t align, void *user) {
    weft_allocator inner = weft_allocator_default();
    ((meter *)user)->bytes -= size;
    inner.release(block, size, align, inner.user);
}

static void log_first(weft_status status, const char *message, void *user) {
    meter *seen = user;
    if (!seen->failed) fprintf(stderr, "%s (%s)\n", message, weft_status_name(status));
    seen->failed = true;
}

// The thread's own time, which other programs on the machine do not add to.
static double thread_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static bool run_once(const growth_family *family, uint32_t n, double *ns, double *bytes) {
    meter seen = {0};
    growth_scene s = {n, .entities = calloc(n, sizeof(weft_entity))};
    s.world = weft_world_create(&(weft_world_desc){
        .threads = 1, .allocator = {allocate, release, &seen}, .logger = {log_first, &seen}});
    s.position = WEFT_COMPONENT(s.world, growth_vec3);
    s.tag = WEFT_TAG(s.world, Marked);
    s.channel = WEFT_CHANNEL(s.world, uint32_t, .capacity = 2 * n + (1 << 16));
    s.placed = weft_query_create(s.world, &(weft_query_desc){{WEFT_READ(s.position)}});
    seen.failed |= !s.entities;
    if (!seen.failed && family->setup) family->setup(&s);
    double start = thread_ns();
    if (!seen.failed) family->run(&s);
    *ns = thread_ns() - start;
    *bytes = (double)seen.bytes;
    weft_blob_free(&s.blob);
    weft_world_destroy(s.world);
    free(s.entities);
    return !seen.failed;
}

static void print_ratio(const double cost[2], double unit, growth_order expected) {
    double ratio = cost[1] / cost[0];
    printf("  %9.3f %9.3f %6.1f %2d%c", cost[0] / unit, cost[1] / unit, ratio, (int)expected,
           ratio > TOLERANCE * (int)expected ? '!' : ' ');
}

static void print_json(const growth_family *family, uint32_t n, const char *unit, double cost) {
    printf("{\"case\":\"%s\",\"subject\":\"weft\",\"n\":%u,\"threads\":1,\"%s\":%.0f}\n",
           family->name, n, unit, cost);
}

static bool measure(const growth_family *family, bool json) {
    const uint32_t sizes[2] = {family->n, FACTOR * family->n};
    double samples[2][ROUNDS], ns[2], bytes[2];
    uint64_t start = bench_clock_ns();
    size_t rounds = 0;
    do {
        for (size_t i = 0; i < 2; i++) {
            if (run_once(family, sizes[i], &samples[i][rounds], &bytes[i])) continue;
            fprintf(stderr, "%s failed\n", family->name);
            return false;
        }
    } while (++rounds < ROUNDS && bench_clock_ns() - start < PATIENCE_NS);
    for (size_t i = 0; i < 2; i++) ns[i] = bench_median(samples[i], rounds);
    for (size_t i = 0; json && i < 2; i++) {
        print_json(family, sizes[i], "ns", ns[i]);
        print_json(family, sizes[i], "bytes", bytes[i]);
    }
    if (json) return true;
    printf("%-17s %6u %-13s", family->name, family->n, family->counts);
    print_ratio(ns, 1e6, family->time);
    print_ratio(bytes, 1e6, family->memory);
    putchar('\n');
    fflush(stdout);
    return true;
}

static void list_families(FILE *out) {
    for (const growth_family *const *list = lists; *list; list++)
        for (const growth_family *family = *list; family->name; family++)
            fprintf(out, " %s", family->name);
    fputc('\n', out);
}

static const growth_family *find_family(const char *name) {
    for (const growth_family *const *list = lists; *list; list++)
        for (const growth_family *family = *list; family->name; family++)
            if (strcmp(family->name, name) == 0) return family;
    fprintf(stderr, "no case is named \"%s\"; choose one of:", name);
    list_families(stderr);
    return NULL;
}

static void print_heading(void) {
    printf("The time of each run, and the memory that the world holds after it, at n and at 10 n.\n"
           "After each ratio is the one to expect, with ! where it is over %d times that.\n\n"
           "%-17s %6s %-13s  %9s %9s %6s      %9s %9s %6s\n",
           TOLERANCE, "case", "n", "", "ms", "ms", "ratio", "MB", "MB", "ratio");
}

int main(int argc, char **argv) {
    const growth_family *only = NULL;
    bool json = false, sound = true;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--json") == 0) {
            json = true;
        } else if (strcmp(argv[i], "--case") == 0) {
            only = find_family(++i < argc ? argv[i] : "");
            if (!only) return EXIT_USAGE;
        } else if (strcmp(argv[i], "--help") == 0) {
            printf("usage: %s [--case NAME] [--json]\ncases:", argv[0]);
            list_families(stdout);
            return EXIT_SUCCESS;
        } else {
            fprintf(stderr, "unknown option \"%s\"; see --help\n", argv[i]);
            return EXIT_USAGE;
        }
    }
    if (!json) print_heading();
    for (const growth_family *const *list = lists; *list; list++)
        for (const growth_family *family = *list; family->name; family++)
            if (!only || family == only) sound &= measure(family, json);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
