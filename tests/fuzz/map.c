// Fuzzes the readers of maps and scenarios, and searches whatever they accept.
//
// An input is a map, then a form feed, then its scenarios.
#include "fuzz/fuzz.h"
#include "pathfind/astar.h"
#include "pathfind/movingai.h"

#include <string.h>

enum { MOST_SEARCHES = 8 };

/// Of the exact size, so that a read past the end is seen.
static char *copy(const uint8_t *data, size_t size) {
    char *bytes = malloc(size + !size);
    FUZZ_CHECK(bytes);
    return memcpy(bytes, data, size);
}

static void check_refusal(const text *in, size_t size) {
    FUZZ_CHECK(in->line >= 1 && in->line <= size + 1 && in->error[0]);
    for (const char *c = in->error; *c; c++) FUZZ_CHECK(*c >= ' ' && *c <= '~');
}

/// A path is as long in one direction as in the other.
static void search(const terrain *map, const scenario *s) {
    route there, back;
    FUZZ_CHECK(terrain_contains(map, s->start) && terrain_contains(map, s->goal));
    FUZZ_CHECK(astar_search(map, s->start, s->goal, &there));
    FUZZ_CHECK(astar_search(map, s->goal, s->start, &back));
    FUZZ_CHECK(there.length == back.length);
    free(there.corners);
    free(back.corners);
}

static void try_scenarios(const terrain *map, const uint8_t *data, size_t size) {
    char *bytes = copy(data, size);
    text in = text_open(bytes, size);
    scenario_list list;
    if (!movingai_read_scenarios(&in, map, &list)) check_refusal(&in, size);
    for (uint32_t i = 0; i < list.count && i < MOST_SEARCHES; i++) search(map, &list.items[i]);
    free(list.items);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *cut = memchr(data, '\f', size);
    size_t map_size = cut ? (size_t)(cut - data) : size;
    char *bytes = copy(data, map_size);
    text in = text_open(bytes, map_size);
    terrain map;
    if (!movingai_read_map(&in, &map)) {
        check_refusal(&in, map_size);
        FUZZ_CHECK(terrain_init(&map, 8, 4));
    }
    if (cut) try_scenarios(&map, cut + 1, size - map_size - 1);
    terrain_release(&map);
    free(bytes);
    return 0;
}
