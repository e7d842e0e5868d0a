// Families of hashes, snapshots, saves and journals.
#include "growth.h"

#include <weft/journal.h>

enum { K = 1000, STILL_ENTITIES = 10 * K, SHORT_BUFFERS = K, LONG_BUFFER = 250 * K };

static void hash(growth_scene *s) {
    s->sum += weft_world_hash(s->world);
}

static void take(growth_scene *s) {
    s->snapshot = weft_snapshot_create(s->world);
    weft_snapshot_take(s->world, s->snapshot);
}

static void take_and_destroy(growth_scene *s) {
    growth_populate(s);
    take(s);
    weft_bulk_destroy(s->world, s->placed);
}

static void restore(growth_scene *s) {
    weft_snapshot_restore(s->world, s->snapshot);
}

static void populate_still(growth_scene *s) {
    weft_spawn(s->world, &(weft_spawn_desc){STILL_ENTITIES, .with = {{s->position}}}, NULL);
}

static void take_ring(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) {
        weft_step(s->world, 1.0F / 60);
        take(s);
    }
}

static void make_buffers(growth_scene *s) {
    s->other = WEFT_COMPONENT(s->world, uint32_t, .kind = WEFT_KIND_BUFFER);
    weft_spawn(s->world, &(weft_spawn_desc){s->n, .with = {{s->other}}}, s->entities);
    weft_spawn(s->world, &(weft_spawn_desc){SHORT_BUFFERS - s->n, .with = {{s->other}}}, NULL);
    weft_buffer last = weft_buffer_edit(s->world, WEFT_CREATE(s->world, {s->other}), s->other, 0);
    weft_buffer_resize(&last, LONG_BUFFER);
    take(s);
}

// The long buffer is the last row, so each destroy moves it to another.
static void destroy_and_restore(growth_scene *s) {
    for (uint32_t i = 0; i < s->n; i++) {
        weft_destroy(s->world, s->entities[i]);
        restore(s);
    }
}

static void save(growth_scene *s) {
    weft_save(s->world, &(weft_save_desc){.blob = &s->blob});
}

static void populate_and_save(growth_scene *s) {
    growth_populate(s);
    save(s);
}

static void fragment_and_save(growth_scene *s) {
    growth_fragment(s);
    save(s);
}

static weft_load_desc saved(const growth_scene *s) {
    return (weft_load_desc){.data = s->blob.data, .size = s->blob.size};
}

static void load(growth_scene *s) {
    weft_load_desc from = saved(s);
    weft_load(s->world, &from);
}

static void export_and_import(growth_scene *s) {
    weft_export(s->world, s->placed, &(weft_save_desc){.blob = &s->blob});
    weft_import(s->world, &(weft_import_desc){saved(s)}, NULL);
}

static void record(growth_scene *s) {
    weft_record_start(s->world, &(weft_record_desc){{.blob = &s->blob}});
    for (uint32_t i = 0; i < s->n; i++) {
        weft_post(s->world, &(weft_message){s->channel, &i});
        weft_step(s->world, 1.0F / 60);
    }
    weft_record_stop(s->world);
}

static void replay(growth_scene *s) {
    weft_load_desc from = saved(s);
    weft_replay_start(s->world, &from, NULL);
    weft_replay_step(s->world, UINT64_MAX, NULL);
}

#define LINEAR GROWTH_LINEAR
#define CONSTANT GROWTH_CONSTANT

const growth_family growth_state[] = {
    {"hash", "entities", 100 * K, growth_populate, hash, LINEAR, LINEAR},
    {"hash_groups", "groups", 2 * K, growth_fragment, hash, LINEAR, LINEAR},
    {"snapshot", "entities", 100 * K, growth_populate, take, LINEAR, LINEAR},
    {"snapshot_groups", "groups", 2 * K, growth_fragment, take, LINEAR, LINEAR},
    {"snapshot_ring", "snapshots", 60, populate_still, take_ring, LINEAR, CONSTANT},
    {"restore", "entities", 100 * K, take_and_destroy, restore, LINEAR, LINEAR},
    {"restore_buffers", "restores", 20, make_buffers, destroy_and_restore, LINEAR, CONSTANT},
    {"save", "entities", 100 * K, populate_and_save, save, LINEAR, LINEAR},
    {"load", "entities", 100 * K, populate_and_save, load, LINEAR, LINEAR},
    {"load_groups", "groups", 2 * K, fragment_and_save, load, LINEAR, LINEAR},
    {"import", "entities", 100 * K, growth_populate, export_and_import, LINEAR, LINEAR},
    {"record", "steps", 5 * K, NULL, record, LINEAR, LINEAR},
    {"replay", "steps", 5 * K, record, replay, LINEAR, LINEAR},
    {0},
};
