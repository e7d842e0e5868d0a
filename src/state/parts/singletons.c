// Singletons as a part of the state. Transient ones are left out of everything here.
#include "state/parts/singletons.h"
#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/piece.h"
#include "state/state.h"

typedef struct kept_singleton {
    wf_piece *value; // NULL if it is not set
    uint64_t change, stamp;
    wf_piece *next; // reserved by the take under way
} kept_singleton;

typedef WF_VEC(kept_singleton) singletons_copy; // by component index

static uint32_t component_count(const weft_world *world) {
    return wf_store_of(world)->components.count;
}

static wf_component *component_at(const weft_world *world, uint32_t index) {
    return wf_store_of(world)->components.items[index];
}

static bool is_state(const wf_component *component) {
    return component->singleton.set && !component->transient;
}

// Snapshots

// A singleton that is younger than the copy is not set. `copy` may be NULL.
static const kept_singleton *kept_at(const singletons_copy *copy, uint32_t index) {
    static const kept_singleton unset;
    return copy && index < copy->count ? &copy->items[index] : &unset;
}

const void *wf_kept_singleton(const wf_copies *copies, const wf_component *component) {
    const wf_piece *value = kept_at(copies->of[wf_singletons_part_index], component->index)->value;
    return value ? value->data : NULL;
}

static bool differs(const singletons_copy *copy, const wf_component *component) {
    const kept_singleton *kept = kept_at(copy, component->index);
    if (!kept->value) return is_state(component);
    return !component->singleton.set || kept->stamp != component->singleton.stamp;
}

static void release_value(weft_world *world, const wf_component *component, wf_piece *value) {
    if (value && value->holders == 1 && value->has_values) {
        wf_cells_destroy(world, component, value->data, 1);
        value->has_values = false;
    }
    wf_piece_release(world, value);
}

static bool cover_components(const weft_world *world, singletons_copy *copy) {
    if (!WF_VEC_RESERVE(&world->allocator, copy, component_count(world))) return false;
    copy->count = component_count(world);
    return true;
}

static void free_copy(weft_world *world, void *opaque) {
    singletons_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++)
        release_value(world, component_at(world, i), copy->items[i].value);
    WF_VEC_FREE(&world->allocator, copy);
}

static void take_cancel(weft_world *world, void *opaque) {
    singletons_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        release_value(world, component_at(world, i), copy->items[i].next);
        copy->items[i].next = NULL;
    }
}

static weft_status reserve_value(weft_world *world, const wf_component *component,
                                 kept_singleton *kept) {
    const singletons_copy *latest = wf_latest_copy(world, wf_singletons_part_index);
    if (!differs(latest, component)) {
        kept->next = wf_piece_hold(kept_at(latest, component->index)->value);
        return WEFT_OK;
    }
    kept->next = wf_piece_create(world, component->type.size, component->type.align);
    if (!kept->next) return wf_no_memory(world, "taking a snapshot");
    weft_status status =
        wf_cell_clone(world, component, kept->next->data, component->singleton.data);
    kept->next->has_values = status == WEFT_OK;
    return status == WEFT_OK ? WEFT_OK : wf_cell_failed(world, component, status);
}

static weft_status take_reserve(weft_world *world, void *opaque) {
    singletons_copy *copy = opaque;
    if (!cover_components(world, copy)) return wf_no_memory(world, "taking a snapshot");
    weft_status status = WEFT_OK;
    for (uint32_t i = 1; status == WEFT_OK && i < copy->count; i++) {
        const wf_component *component = component_at(world, i);
        if (is_state(component) && differs(copy, component))
            status = reserve_value(world, component, &copy->items[i]);
    }
    if (status != WEFT_OK) take_cancel(world, copy);
    return status;
}

static void take(weft_world *world, void *opaque) {
    singletons_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        const wf_component *component = component_at(world, i);
        const wf_singleton *singleton = &component->singleton;
        kept_singleton *kept = &copy->items[i];
        if (!differs(copy, component)) continue;
        assert(!kept->next == !singleton->set);
        release_value(world, component, kept->value);
        *kept = (kept_singleton){kept->next, singleton->change, singleton->stamp};
    }
}

// A copy hook can fail, so a restore first copies each value into its component's spare cell.
static const wf_piece *value_to_restore(const singletons_copy *copy,
                                        const wf_component *component) {
    return differs(copy, component) ? kept_at(copy, component->index)->value : NULL;
}

static void discard_values(const weft_world *world, const singletons_copy *copy, uint32_t end) {
    for (uint32_t i = 1; i < end; i++) {
        const wf_component *component = component_at(world, i);
        if (value_to_restore(copy, component))
            wf_cells_destroy(world, component, component->spare_cell, 1);
    }
}

static weft_status restore_reserve(weft_world *world, void *copy) {
    for (uint32_t i = 1; i < component_count(world); i++) {
        const wf_component *component = component_at(world, i);
        const wf_piece *value = value_to_restore(copy, component);
        weft_status status =
            value ? wf_cell_clone(world, component, component->spare_cell, value->data) : WEFT_OK;
        if (status == WEFT_OK) continue;
        discard_values(world, copy, i);
        return wf_cell_failed(world, component, status);
    }
    return WEFT_OK;
}

static void restore_cancel(weft_world *world, void *copy) {
    discard_values(world, copy, component_count(world));
}

static void restore(weft_world *world, void *copy) {
    for (uint32_t i = 1; i < component_count(world); i++) {
        wf_component *component = component_at(world, i);
        wf_singleton *singleton = &component->singleton;
        const kept_singleton *kept = kept_at(copy, i);
        if (differs(copy, component)) {
            if (singleton->set) wf_cells_destroy(world, component, singleton->data, 1);
            if (kept->value) memcpy(singleton->data, component->spare_cell, component->type.size);
            *singleton =
                (wf_singleton){singleton->data, kept->value != NULL, kept->change, kept->stamp};
        }
        // A transient one keeps its value, but no change number may be ahead of the clock.
        singleton->change = WF_MIN(singleton->change, world->clock.change);
    }
}

// Hashes and differences

// One that has its default counts as unset, since adding a system that reads it gives it that.
static bool is_hashed(const wf_component *component) {
    if (!is_state(component)) return false;
    // What an init hook makes cannot be known without running it.
    return component->hooks.init || wf_digest_values(component, component->singleton.data, 1) !=
                                        wf_digest_values(component, component->defaults, 1);
}

static uint64_t hash_word(weft_world *world) {
    uint64_t sum = 0;
    for (uint32_t i = 1; i < component_count(world); i++) {
        const wf_component *component = component_at(world, i);
        const wf_singleton *singleton = &component->singleton;
        if (!singleton->set) continue;
        wf_component_digest *known = &world->state->digests.components.items[i];
        if (known->singleton.stamp != singleton->stamp) {
            uint64_t hash = 0;
            if (is_hashed(component))
                hash = wf_digest_add(known->name, wf_digest_values(component, singleton->data, 1));
            known->singleton = wf_digest_of(world, singleton->stamp, hash);
        }
        sum += known->singleton.hash;
    }
    return sum;
}

static weft_status compare(const wf_diff *diff, bool first) {
    const weft_world *world = wf_diff_world(diff, first);
    for (uint32_t i = 1; i < component_count(world); i++) {
        const wf_component *component = component_at(world, i);
        if (!is_hashed(component)) continue;
        const char *name = component->type.name;
        const wf_component *twin = wf_component_named(wf_diff_world(diff, !first), name);
        const wf_component *of_a = first ? component : twin, *of_b = first ? twin : component;
        wf_mismatch where;
        if (twin && twin->singleton.set && !wf_described_alike(component, twin))
            wf_diff_found(diff, WEFT_PART_SINGLETON, name, NULL,
                          "singleton %s has two descriptions", name);
        else if (twin && twin->singleton.set &&
                 wf_values_differ(of_a, of_a->singleton.data, of_b, of_b->singleton.data, &where))
            wf_diff_found(diff, WEFT_PART_SINGLETON, name, where.field, "singleton %s%s", name,
                          where.text);
        else if (!twin || !is_hashed(twin))
            wf_diff_found(diff, WEFT_PART_SINGLETON, name, NULL,
                          "singleton %s is set in the %s world only", name, wf_diff_side(first));
    }
    return WEFT_OK;
}

// Files

static weft_status check_savable(const weft_world *world) {
    for (uint32_t i = 1; i < component_count(world); i++)
        if (is_state(component_at(world, i)))
            WF_TRY(wf_check_savable(world, component_at(world, i)));
    return WEFT_OK;
}

static void save(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    for (uint32_t i = 1; i < component_count(out->world); i++) {
        const wf_component *component = component_at(out->world, i);
        if (!is_state(component)) continue;
        uint32_t number = wf_describe_component(encoder, component);
        wf_block_begin(out, WF_BLOCK_SINGLETON);
        wf_put_u32(out, number);
        wf_put_u64(out, component->singleton.change);
        wf_put_value(out, component, component->singleton.data);
        wf_block_end(out);
    }
}

static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    singletons_copy *copy = opaque;
    wf_schema *schema = &decoder->schema;
    weft_world *world = schema->world;
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(schema, payload, WF_CLASS_COMPONENT, &saved));
    uint64_t change = wf_get_u64(payload);
    wf_column_reader reader;
    WF_TRY(wf_column_open(schema, &reader, saved, *payload, 1));
    if (change > decoder->clock.change) return wf_corrupt(schema->in, "a change is dated ahead");
    WF_TRY(wf_schema_plan(schema, saved));
    wf_component *component = saved->component;
    if (!component || (component->transient && !schema->all_values)) return WEFT_OK;
    if (!wf_kind_of(component->kind)->one_struct)
        return wf_schema_lose(schema, "a singleton %s, which is now %s: change its kind",
                              saved->name, wf_kind_name(component->kind));
    if (!cover_components(world, copy)) return wf_no_memory(world, "loading a save");
    kept_singleton *kept = &copy->items[component->index];
    if (kept->value)
        return wf_schema_lose(schema, "a second singleton %s: check the aliases", saved->name);
    // The epoch rises as the load is committed, so this stamp is new.
    *kept = (kept_singleton){wf_piece_create(world, component->type.size, component->type.align),
                             change, world->epoch + 1};
    if (!kept->value || !wf_singleton_reserve(world, component))
        return wf_no_memory(world, "loading a save");
    WF_TRY(wf_cell_load(schema, &reader, kept->value->data));
    kept->value->has_values = true;
    return WEFT_OK;
}

static weft_status import_reserve(weft_world *world, void *opaque, wf_values_fn *remap,
                                  void *user) {
    const singletons_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++)
        if (copy->items[i].value)
            remap(component_at(world, i), (char *)copy->items[i].value->data, 1, user);
    return WEFT_OK;
}

static void import(weft_world *world, void *opaque) {
    const singletons_copy *copy = opaque;
    for (uint32_t i = 1; i < copy->count; i++) {
        wf_piece *value = copy->items[i].value;
        if (!value) continue;
        wf_component *component = component_at(world, i);
        wf_singleton *singleton = &component->singleton;
        if (singleton->set) wf_cells_destroy(world, component, singleton->data, 1);
        memcpy(singleton->data, value->data, component->type.size);
        value->has_values = false; // what it owns is the world's
        *singleton = (wf_singleton){singleton->data, true, world->clock.change, world->epoch};
    }
}

const wf_part wf_singletons_part = {
    .copy_size = sizeof(singletons_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take_cancel = take_cancel,
    .take = take,
    .restore_reserve = restore_reserve,
    .restore_cancel = restore_cancel,
    .restore = restore,
    .hash_word = hash_word,
    .diff = compare,
    .block_tag = WF_BLOCK_SINGLETON,
    .check_savable = check_savable,
    .save = save,
    .load = load,
    .import_reserve = import_reserve,
    .import = import,
};
