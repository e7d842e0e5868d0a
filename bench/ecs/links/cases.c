// The cases about links, their targets, and the pairs that are built in bulk.
#include "links.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { PAIRS = 10000000 };

static const bench_case cases[] = {
    {"link_retarget", LINKS_SOURCES, .targets = {{"flecs", .at_least = 2}}},
    {"link_destroy_target", LINKS_SOURCES, .units = LINKS_TARGETS,
     .targets = {{"flecs", .at_least = 2}}},
    {"link_sources", LINKS_SOURCES, .units = 1.0 * LINKS_SOURCES * LINKS_VISITS,
     .targets = {{"flecs", .at_least = 1}}},
    {"link_iterate", LINKS_SOURCES, .units = 1.0 * LINKS_SOURCES * WORK_FRAMES,
     .targets = {{"arrays", .at_most = 1.2}}},
    // As link_iterate, but the query asks for rows that have a link.
    {"link_filter", LINKS_SOURCES, .units = 1.0 * LINKS_SOURCES * WORK_FRAMES},
    // The arrays sort the pairs by target alone. Weft sorts them both ways, and drops repeats.
    {"link_build", PAIRS, .rounds = 5, .targets = {{"arrays", .at_most = 3}}},
    {"link_build", PAIRS, .memory = true, .targets = {{.at_most = 24}}},
    {"link_build_shuffled", PAIRS, .rounds = 5},
};

FAMILY_CASES(links, cases);

links_pairs links_pairs_make(const bench_case *spec) {
    size_t count = spec->n;
    uint64_t *ids = mmap(NULL, 2 * count * sizeof *ids, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ids == MAP_FAILED) abort();
    const uint64_t first_generation = 1ULL << 32;
    for (size_t i = 0; i < count; i++) {
        ids[i] = first_generation + i * LINKS_SOURCES / count;
        ids[count + i] = first_generation + LINKS_SOURCES + links_target((uint32_t)i, 0);
    }
    for (size_t half = 0; work_is(spec, "link_build_shuffled") && half < 2; half++)
        work_shuffle(ids + half * count, (uint32_t)count, sizeof *ids);
    return (links_pairs){ids, ids + count, count};
}

void links_pairs_free(links_pairs *pairs) {
    if (pairs->sources) (void)munmap(pairs->sources, 2 * pairs->count * sizeof *pairs->sources);
    pairs->sources = pairs->targets = NULL;
}
