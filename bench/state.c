// Snapshots, hashes, saves and loads of a million entities, beside a memcpy of as many bytes.
// Saves and loads are timed by the byte, and the others by the entity.
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

typedef struct {
    float x, y, z;
} Position, Velocity;

enum {
    ENTITIES = 1000000,
    // Both components, the id in the chunk and the record in the entity table.
    ENTITY_BYTES = sizeof(Position) + sizeof(Velocity) + 2 * sizeof(weft_entity),
    // A save has no entity table. Its headers, half a percent more, are not counted.
    SAVED_BYTES = ENTITY_BYTES - sizeof(weft_entity),
    ONE_PERCENT = 100 * WEFT_CHUNK_ROWS, // rows from one written chunk to the next
};

typedef struct scene {
    weft_world *world;
    weft_component position, velocity;
    weft_query all;
    weft_snapshot snapshot;
    weft_blob saved;
    weft_entity *entities;
    uint32_t count;
    bool failed;
} scene;

static void spawn_all(scene *s) {
    weft_spawn_desc desc = {s->count, .with = {{s->position}, {s->velocity, &(Velocity){1, 2, 3}}}};
    s->failed |= weft_spawn(s->world, &desc, s->entities) != WEFT_OK;
}

static void take(void *state) {
    scene *s = state;
    s->failed |= weft_snapshot_take(s->world, s->snapshot) != WEFT_OK;
}

static void restore(void *state) {
    scene *s = state;
    s->failed |= weft_snapshot_restore(s->world, s->snapshot) != WEFT_OK;
}

static void hash(void *state) {
    scene *s = state;
    s->failed |= weft_world_hash(s->world) == 0;
}

static void save(void *state) {
    scene *s = state;
    s->failed |= weft_save(s->world, &(weft_save_desc){.blob = &s->saved}) != WEFT_OK;
}

static void load(void *state) {
    scene *s = state;
    weft_load_desc desc = {.data = s->saved.data, .size = s->saved.size};
    s->failed |= weft_load(s->world, &desc) != WEFT_OK;
}

static void close_scene(void *state) {
    scene *s = state;
    weft_blob_free(&s->saved);
    weft_world_destroy(s->world);
    free(s->entities);
    free(s);
}

static void *open_scene(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->entities = calloc(s->count, sizeof *s->entities);
    s->world = weft_world_create(&(weft_world_desc){.threads = spec->threads});
#define XYZ                                                                                        \
    {WEFT_FIELD(Position, x, WEFT_F32), WEFT_FIELD(Position, y, WEFT_F32),                         \
     WEFT_FIELD(Position, z, WEFT_F32)}
    s->position = WEFT_COMPONENT(s->world, Position, .fields = XYZ);
    s->velocity = WEFT_COMPONENT(s->world, Velocity, .fields = XYZ);
    s->all = weft_query_create(s->world, &(weft_query_desc){{WEFT_WITH(s->position)}});
    s->snapshot = weft_snapshot_create(s->world);
    spawn_all(s);
    take(s);
    save(s);
    if (s->entities && !s->failed) return s;
    close_scene(s);
    return NULL;
}

// Replaces every entity, so that every column, id and record is dirty.
static void write_all(void *state) {
    scene *s = state;
    s->failed |= weft_bulk_destroy(s->world, s->all) != WEFT_OK;
    spawn_all(s);
    s->failed |= weft_step(s->world, 0) != WEFT_OK;
}

static void write_every(scene *s, uint32_t stride) {
    for (uint32_t i = 0; i < s->count; i += stride) {
        s->failed |=
            WEFT_SET(s->world, s->entities[i], s->position, &(Position){4, 5, 6}) != WEFT_OK;
        s->failed |=
            WEFT_SET(s->world, s->entities[i], s->velocity, &(Velocity){1, 2, 3}) != WEFT_OK;
    }
    s->failed |= weft_step(s->world, 0) != WEFT_OK;
}

static void write_some(void *state) {
    write_every(state, ONE_PERCENT);
}

// One entity in a hundred, and so some of every chunk.
static void write_scattered(void *state) {
    write_every(state, 100);
}

// How many entities have their values after these were overwritten and brought back.
static uint64_t count_intact(scene *s, void (*bring_back)(void *)) {
    s->failed |= weft_bulk_set(s->world, s->all, s->velocity, NULL, 0) != WEFT_OK;
    bring_back(s);
    weft_query query = weft_query_create(s->world, &(weft_query_desc){{WEFT_READ(s->velocity)}});
    uint64_t intact = 0;
    for (weft_iter it = weft_query_iter(s->world, query); weft_iter_next(&it);) {
        const Velocity *velocity = WEFT_CONST_COLUMN(&it.batch, Velocity, 0);
        for (uint32_t i = 0; i < it.batch.count; i++) intact += velocity[i].z == 3;
    }
    return s->failed ? 0 : intact;
}

static uint64_t count_restored(void *state) {
    return count_intact(state, restore);
}

static uint64_t count_loaded(void *state) {
    return count_intact(state, load);
}

typedef struct arrays {
    size_t size, entity_bytes;
    char bytes[]; // the source, then the copy
} arrays;

static arrays *make_arrays(size_t count, size_t entity_bytes) {
    size_t size = count * entity_bytes;
    arrays *a = malloc(sizeof *a + 2 * size);
    if (a) *a = (arrays){size, entity_bytes};
    return a;
}

static void *open_arrays(const bench_case *spec) {
    return make_arrays(spec->n, ENTITY_BYTES);
}

static void *open_saved_arrays(const bench_case *spec) {
    return make_arrays(spec->n, SAVED_BYTES);
}

static void write_arrays(void *state) {
    arrays *a = state;
    memset(a->bytes, 3, a->size);
}

static void copy_arrays(void *state) {
    arrays *a = state;
    memcpy(a->bytes + a->size, a->bytes, a->size);
}

static uint64_t count_copied(void *state) {
    const arrays *a = state;
    uint64_t copied = 0;
    for (size_t at = 0; at < a->size; at += a->entity_bytes) copied += a->bytes[a->size + at] == 3;
    return copied;
}

static const bench_case cases[] = {
    {"snapshot", ENTITIES, .targets = {{"arrays", .at_most = 1.3}}},
    {"snapshot_1pct", ENTITIES, .targets = {{BENCH_PREVIOUS, .at_most = 0.05}}},
    {"snapshot_scattered", ENTITIES},
    {"snapshot", ENTITIES, 2},
    {"restore", ENTITIES, .targets = {{"arrays", .at_most = 1.3}}},
    {"restore_1pct", ENTITIES, .targets = {{BENCH_PREVIOUS, .at_most = 0.05}}},
    {"restore_scattered", ENTITIES},
    {"restore", ENTITIES, 2},
    {"hash", ENTITIES},
    {"hash_1pct", ENTITIES, .targets = {{BENCH_PREVIOUS, .at_most = 0.05}}},
    {"hash_scattered", ENTITIES},
    {"hash", ENTITIES, 2},
    {"save", ENTITIES, .units = (double)ENTITIES * SAVED_BYTES,
     .targets = {{.at_least = 1}, {"arrays", .at_least = 0.5}}, .either_target = true},
    {"load", ENTITIES, .units = (double)ENTITIES * SAVED_BYTES,
     .targets = {{.at_least = 1}, {"arrays", .at_least = 0.5}}, .either_target = true},
};

static const bench_trial weft_trials[] = {
    {"snapshot", open_scene, write_all, take, count_restored, close_scene},
    {"snapshot_1pct", open_scene, write_some, take, count_restored, close_scene},
    {"snapshot_scattered", open_scene, write_scattered, take, count_restored, close_scene},
    {"restore", open_scene, write_all, restore, count_restored, close_scene},
    {"restore_1pct", open_scene, write_some, restore, count_restored, close_scene},
    {"restore_scattered", open_scene, write_scattered, restore, count_restored, close_scene},
    {"hash", open_scene, write_all, hash, count_restored, close_scene},
    {"hash_1pct", open_scene, write_some, hash, count_restored, close_scene},
    {"hash_scattered", open_scene, write_scattered, hash, count_restored, close_scene},
    {"save", open_scene, write_all, save, count_loaded, close_scene},
    {"load", open_scene, write_all, load, count_loaded, close_scene},
};

static const bench_trial array_trials[] = {
    {"snapshot", open_arrays, write_arrays, copy_arrays, count_copied, free},
    {"restore", open_arrays, write_arrays, copy_arrays, count_copied, free},
    {"hash", open_arrays, write_arrays, copy_arrays, count_copied, free},
    {"save", open_saved_arrays, write_arrays, copy_arrays, count_copied, free},
    {"load", open_saved_arrays, write_arrays, copy_arrays, count_copied, free},
};

#define LIST(array) array, sizeof(array) / sizeof((array)[0])

int main(int argc, char **argv) {
    static const bench_subject subjects[] = {{"weft", LIST(weft_trials)},
                                             {"arrays", LIST(array_trials)}};
    return bench_main(&(bench_suite){LIST(cases), LIST(subjects)}, argc, argv);
}
