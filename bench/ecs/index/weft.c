// The cases of indexes, arrays and sorting on Weft.
#include "keys.h"

#ifndef BENCH_RELEASED
#include <stdlib.h>
#include <weft/weft.h>

typedef struct {
    uint64_t id;
} Key;

typedef struct scene {
    weft_world *world;
    weft_component key, position, velocity;
    weft_query all;
    weft_index_desc indexing;
    weft_index index;
    weft_snapshot snapshot;
    uint64_t *keys, round, sum;
    work_vec3 *vectors;
    uint32_t count;
} scene;

static void must(bool done) {
    if (!done) abort();
}

static void spawn(void *state) {
    scene *s = state;
    weft_array arrays[] = {{s->key, s->keys}, {s->position, s->vectors}, {s->velocity, s->vectors}};
    must(weft_spawn_arrays(s->world, &(weft_spawn_desc){s->count}, arrays, 3, NULL) == WEFT_OK);
}

static void *setup_rows(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
    s->keys = calloc(s->count, sizeof *s->keys);
    s->vectors = calloc(s->count, sizeof *s->vectors);
    must(s->world && s->keys && s->vectors);
    s->key = WEFT_COMPONENT(s->world, Key, .fields = {WEFT_FIELD(Key, id, WEFT_U64)});
    s->position = WEFT_COMPONENT(s->world, work_vec3);
    s->velocity =
        weft_component_add(s->world, &(weft_component_desc){"Velocity", sizeof(work_vec3)});
    s->all = weft_query_create(s->world, &(weft_query_desc){{WEFT_WITH(s->key)}});
    for (uint32_t i = 0; i < s->count; i++) {
        s->keys[i] = index_key(0, i);
        s->vectors[i].x = (float)i;
    }
    spawn(s);
    return s;
}

static void find_one(scene *s) {
    weft_entity found = WEFT_INDEX_FIND(s->world, s->index, &(uint64_t){index_key(0, 0)});
    must(found.id);
    s->sum += found.id;
}

static void rebuild(void *state) {
    scene *s = state;
    s->index = weft_index_add(s->world, &s->indexing);
    find_one(s);
}

static void *setup_index(const bench_case *spec) {
    scene *s = setup_rows(spec);
    if (!s) return NULL;
    s->indexing = (weft_index_desc){s->key, "id", .unique = true, .ordered = *spec->name == 'o'};
    s->snapshot = weft_snapshot_create(s->world);
    must(weft_snapshot_take(s->world, s->snapshot) == WEFT_OK);
    rebuild(s);
    s->sum = 0;
    for (uint32_t i = 0; i < s->count; i++) s->keys[i] = index_wanted(i, s->count);
    return s;
}

static void find(void *state) {
    scene *s = state;
    weft_world *world = s->world;
    weft_index index = s->index;
    const uint64_t *keys = s->keys;
    uint64_t sum = 0;
    for (uint32_t i = 0, count = s->count; i < count; i++)
        sum += WEFT_INDEX_FIND(world, index, &keys[i]).id;
    s->sum += sum;
}

static void gather(void *state) {
    scene *s = state;
    weft_entity found[WEFT_CHUNK_ROWS];
    uint64_t sum = 0;
    for (uint32_t first = 0; first < s->count; first += WEFT_CHUNK_ROWS) {
        uint32_t count = s->count - first < WEFT_CHUNK_ROWS ? s->count - first : WEFT_CHUNK_ROWS;
        weft_index_gather(s->world, s->index, s->keys + first, count, sizeof *s->keys, found);
        for (uint32_t i = 0; i < count; i++) sum += found[i].id;
    }
    s->sum += sum;
}

static void remove_index(void *state) {
    const scene *s = state;
    must(weft_index_remove(s->world, s->index) == WEFT_OK);
}

// The search at the end makes the index follow, so that the restore has it all to undo.
static void write_some_chunks(void *state) {
    scene *s = state;
    s->round++;
    for (uint32_t row = 0; row < s->count; row++) {
        if ((row / WEFT_CHUNK_ROWS + s->round) % 100 != 0) continue;
        Key key = {index_key(s->round, row)};
        must(WEFT_SET(s->world, weft_query_nth(s->world, s->all, row), s->key, &key) == WEFT_OK);
    }
    s->sum += WEFT_INDEX_FIND(s->world, s->index, &(uint64_t){0}).id;
}

static void restore(void *state) {
    scene *s = state;
    must(weft_snapshot_restore(s->world, s->snapshot) == WEFT_OK);
    find_one(s);
}

static void destroy_all(void *state) {
    const scene *s = state;
    must(weft_bulk_destroy(s->world, s->all) == WEFT_OK);
}

// A million cells, as of a grid, in an order that has nothing to do with the last.
static void scatter_keys(void *state) {
    scene *s = state;
    s->round++;
    for (uint32_t i = 0; i < s->count; i++)
        s->keys[i] = work_below(index_key(s->round, i), 1000000);
    must(weft_query_write(s->world, s->all, &(weft_array){s->key, s->keys}, 1, s->count) ==
         WEFT_OK);
}

static void sort(void *state) {
    const scene *s = state;
    must(weft_query_sort(s->world, s->all, &(weft_sort_desc){s->key, "id"}) == WEFT_OK);
}

static uint64_t sum_of_finds(void *state) {
    return ((const scene *)state)->sum;
}

static uint64_t hash(void *state) {
    return weft_world_hash(((const scene *)state)->world);
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    free(s->keys);
    free(s->vectors);
    free(s);
}

static const bench_trial trials[] = {
    {"index_find", setup_index, NULL, find, sum_of_finds, teardown},
    {"index_gathered", setup_index, NULL, gather, sum_of_finds, teardown},
    {"index_rebuild", setup_index, remove_index, rebuild, sum_of_finds, teardown},
    {"index_restore", setup_index, write_some_chunks, restore, sum_of_finds, teardown},
    {"ordered_rebuild", setup_index, remove_index, rebuild, sum_of_finds, teardown},
    {"ordered_restore", setup_index, write_some_chunks, restore, sum_of_finds, teardown},
    {"spawn_arrays", setup_rows, destroy_all, spawn, hash, teardown},
    {"sort_rows", setup_rows, scatter_keys, sort, hash, teardown},
};

FAMILY_TRIALS(index, weft, trials);
#else
FAMILY_NO_TRIALS(index, weft);
#endif
