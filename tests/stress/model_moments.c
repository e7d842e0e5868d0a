// Snapshots and saves, and the calls that manage memory and must change nothing.
#include "stress/model.h"

#include "stress/model_order.h"

#include <stdlib.h>

typedef LIST(uint64_t) archetypes;

static weft_status take(model *m, moment *kept) {
    count_operation("a take");
    if (kept->snapshot.id && roll(m, 8) == 0) {
        OK(weft_snapshot_destroy(m->world, kept->snapshot));
        kept->snapshot.id = 0;
        kept->taken = false;
    }
    if (!kept->snapshot.id) kept->snapshot = weft_snapshot_create(m->world);
    tempt_fate(m);
    return weft_snapshot_take(m->world, kept->snapshot);
}

static weft_status save(model *m, moment *kept) {
    count_operation("a save");
    kept->taken = false;
    tempt_fate(m);
    return weft_save(m->world, &(weft_save_desc){.blob = &kept->save});
}

// The first moment is a save, and the others are snapshots.
void keep_moment(model *m) {
    if (m->waiting.count > 0) flush(m);
    moment *kept = &m->moments[roll(m, MOMENTS)];
    weft_status status = kept == m->moments ? save(m, kept) : take(m, kept);
    if (was_struck(m, status)) return;
    OK(status);
    naive_free(&kept->state);
    kept->state = naive_copy(&m->state);
    kept->taken = true;
    kept->hash = weft_world_hash(m->world);
}

// Transient values stay with the entities that have them both now and then.
static void go_back(model *m, const naive *then, bool keeps_transients) {
    naive restored = naive_copy(then);
    for (uint32_t i = 0; i < restored.living.count; i++) {
        name who = restored.living.at[i], now;
        const being *it = being_of(m, (weft_entity){restored.handles.at[who]}, &now);
        bool survives = keeps_transients && it && among(it->has, CACHE);
        restored.beings.at[who]->values[CACHE] = survives ? it->values[CACHE] : (item){0};
    }
    restored.skipping = m->state.skipping;
    naive_free(&m->state);
    m->state = restored;
    m->waiting.count = m->provisional.count = m->unborn = 0;
}

void return_to_moment(model *m) {
    const moment *kept = &m->moments[roll(m, MOMENTS)];
    if (!kept->taken) return;
    bool loading = kept == m->moments;
    count_operation(loading ? "a load" : "a restore");
    weft_load_desc from = {.data = kept->save.data, .size = kept->save.size};
    tempt_fate(m);
    weft_status status =
        loading ? weft_load(m->world, &from) : weft_snapshot_restore(m->world, kept->snapshot);
    if (!was_struck(m, status)) {
        OK(status);
        go_back(m, &kept->state, !loading);
        CHECK(weft_world_hash(m->world) == kept->hash);
    }
    check_counts(m);
    check_everything(m);
}

static weft_status reserve(model *m) {
    weft_value values[3];
    uint32_t count = roll(m, 4);
    for (uint32_t i = 0; i < count; i++) {
        given value = pick_value(m, pick_kind(m, UINT32_MAX));
        values[i] = make_value(m, &value, 1);
    }
    tempt_fate(m);
    weft_status status = weft_world_reserve(m->world, values, count, roll(m, m->population));
    for (uint32_t i = 0; i < count; i++) free_value(values[i]);
    return status;
}

static void list_archetypes(const naive *state, archetypes *out) {
    for (uint32_t i = 0; i < state->groups.count; i++) {
        uint64_t key = order_archetype(&state->groups.at[i]);
        uint32_t at = 0;
        while (at < out->count && out->at[at] != key) at++;
        if (at == out->count) PUSH(*out, key);
    }
}

// A shrink leaves the archetypes that the world and its snapshots have entities of, and no others.
static void check_archetypes(const model *m) {
    archetypes used = {0};
    list_archetypes(&m->state, &used);
    for (uint32_t i = 1; i < MOMENTS; i++)
        if (m->moments[i].taken) list_archetypes(&m->moments[i].state, &used);
    CHECK(weft_world_inspect(m->world).archetypes == used.count);
    free(used.at);
}

// Shrinking drops the hashes that are kept by stamp, so this also compares those with fresh ones.
void manage_memory(model *m) {
    uint64_t hash = weft_world_hash(m->world);
    bool shrinking = roll(m, 2);
    count_operation(shrinking ? "shrink" : "reserve");
    if (shrinking) tempt_fate(m);
    weft_status status = shrinking ? weft_world_shrink(m->world) : reserve(m);
    CHECK(was_struck(m, status) || status == WEFT_OK);
    if (shrinking) check_archetypes(m);
    CHECK(hash != 0 && weft_world_hash(m->world) == hash);
    check_order(m);
}
