// Systems as a part of the state: which are enabled, when each last ran, and how far it has read.
//
// None of this is hashed, so that a peer may have systems of its own for its view.
#include "schedule/schedule.h"
#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/parts/channels.h"
#include "state/parts/part.h"

#include <math.h>

typedef struct kept_system {
    uint64_t id, last_run;
    uint32_t first_cursor;
    bool enabled;
    double ran_at; // infinite if the file lacks it
    bool switched; // by the restore under way
} kept_system;

typedef struct systems_copy {
    WF_VEC(kept_system) systems; // by id
    WF_VEC(uint64_t) cursors;    // of their readers, in the order of the terms
    bool from_file;              // so its cursors may lie anywhere
} systems_copy;

static uint32_t system_count(const weft_world *world) {
    return world->schedule->systems.count;
}

static wf_system *system_at(const weft_world *world, uint32_t index) {
    return world->schedule->systems.items[index].object;
}

// Snapshots

static void free_copy(weft_world *world, void *opaque) {
    systems_copy *copy = opaque;
    WF_VEC_FREE(&world->allocator, &copy->systems);
    WF_VEC_FREE(&world->allocator, &copy->cursors);
}

static weft_status take_reserve(weft_world *world, void *opaque) {
    systems_copy *copy = opaque;
    size_t cursors = 0;
    for (uint32_t i = 0; i < system_count(world); i++)
        cursors += (size_t)__builtin_popcountll(system_at(world, i)->readers);
    bool reserved = WF_VEC_RESERVE(&world->allocator, &copy->systems, system_count(world)) &&
                    WF_VEC_RESERVE(&world->allocator, &copy->cursors, cursors);
    return reserved ? WEFT_OK : wf_no_memory(world, "taking a snapshot");
}

static void take(weft_world *world, void *opaque) {
    systems_copy *copy = opaque;
    copy->systems.count = copy->cursors.count = 0;
    for (uint32_t i = 0; i < system_count(world); i++) {
        const wf_system *system = system_at(world, i);
        WF_VEC_PUSH(&copy->systems, (kept_system){system->id, system->last_run, copy->cursors.count,
                                                  system->enabled, system->ran_at});
        WF_EACH_TERM(term, system->readers) {
            WF_VEC_PUSH(&copy->cursors, system->query.terms[term].reader.cursor);
        }
    }
}

// NULL if the copy lacks the system. Both lists are by id, and `*at` starts at zero.
static kept_system *find_kept(const systems_copy *copy, const wf_system *system, uint32_t *at) {
    while (*at < copy->systems.count && copy->systems.items[*at].id < system->id) ++*at;
    bool found = *at < copy->systems.count && copy->systems.items[*at].id == system->id;
    return found ? &copy->systems.items[*at] : NULL;
}

// Switching a system trims the channels that it reads, so it comes before they are restored.
static void switch_systems(weft_world *world, void *copy) {
    for (uint32_t i = 0, at = 0; i < system_count(world); i++) {
        wf_system *system = system_at(world, i);
        kept_system *kept = find_kept(copy, system, &at);
        if (!kept || system->enabled == kept->enabled) continue;
        wf_system_switch(world, system, kept->enabled);
        kept->switched = true;
    }
}

// Each had a value when the system was added, so it has its memory and this cannot fail.
static void supply_singletons(weft_world *world, const wf_system *system) {
    for (uint32_t i = 0; i < system->query.term_count; i++)
        if (wf_term_lacks_singleton(&system->query.terms[i]))
            (void)wf_singleton_set(world, system->query.terms[i].component, NULL);
}

// A system that the copy lacks starts afresh, as if it had just been added.
static void restore(weft_world *world, void *opaque) {
    _Static_assert(wf_singletons_part_index < wf_systems_part_index &&
                       wf_channels_part_index < wf_systems_part_index,
                   "this reads what those two have restored");
    const systems_copy *copy = opaque;
    for (uint32_t i = 0, at = 0; i < system_count(world); i++) {
        wf_system *system = system_at(world, i);
        const kept_system *kept = find_kept(copy, system, &at);
        supply_singletons(world, system);
        system->last_run = kept ? kept->last_run : 0;
        system->ran_at = fmin(kept ? kept->ran_at : INFINITY, wf_system_clock(world, system));
        uint32_t next = kept ? kept->first_cursor : 0;
        WF_EACH_TERM(index, system->readers) {
            wf_term *term = &system->query.terms[index];
            uint64_t cursor = kept ? copy->cursors.items[next++] : UINT64_MAX;
            if (!kept || copy->from_file) cursor = wf_channel_clamp_cursor(term->channel, cursor);
            if (!term->channel->transient) term->reader.cursor = cursor;
        }
    }
}

static void notify(weft_world *world, kept_system *kept) {
    kept->switched = false;
    wf_system_notify(world, wf_registry_find(&world->schedule->systems, kept->id), WF_READ_ONLY);
}

// Stops come first, in the reverse of the order of starts.
static void notify_switched(weft_world *world, void *opaque) {
    const systems_copy *copy = opaque;
    kept_system *kept = copy->systems.items;
    for (uint32_t i = copy->systems.count; i-- > 0;)
        if (kept[i].switched && !kept[i].enabled) notify(world, &kept[i]);
    for (uint32_t i = 0; i < copy->systems.count; i++)
        if (kept[i].switched) notify(world, &kept[i]);
}

// Files

static void put_system(wf_output *out, const wf_system *system) {
    uint64_t readers = 0;
    WF_EACH_TERM(term, system->enabled ? system->readers : 0) {
        readers |= (uint64_t)!system->query.terms[term].channel->transient << term;
    }
    wf_block_begin(out, WF_BLOCK_SYSTEM);
    wf_put_text(out, system->name);
    wf_put_u32(out, system->enabled);
    wf_put_u64(out, system->last_run);
    wf_put_u32(out, (uint32_t)__builtin_popcountll(readers));
    WF_EACH_TERM(term, readers) {
        wf_put_text(out, system->query.terms[term].channel->type.name);
        wf_put_u64(out, system->query.terms[term].reader.cursor);
    }
    if (system->dt_since_last_run) wf_put_bytes(out, &system->ran_at, sizeof system->ran_at);
    wf_block_end(out);
}

static void save(wf_encoder *encoder) {
    const weft_world *world = encoder->out.world;
    for (uint32_t i = 0; i < system_count(world); i++)
        put_system(&encoder->out, system_at(world, i));
}

// Puts the system at its place among the world's. A reader that the file lacks starts after the
// messages that are held.
static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    systems_copy *copy = opaque;
    wf_schema *schema = &decoder->schema;
    const weft_world *world = schema->world;
    wf_name name;
    wf_get_name(payload, &name);
    bool enabled = wf_get_u32(payload) != 0;
    uint64_t last_run = wf_get_u64(payload);
    uint32_t reader_count = wf_get_u32(payload);
    WF_TRY(wf_whole(schema->in, payload));
    if (last_run >= decoder->clock.change || reader_count > WEFT_MAX_TERMS)
        return wf_corrupt(schema->in, "a system's counts are impossible");
    const wf_system *system = wf_schema_find(schema, name.text, wf_system_named);
    if (!system) return WEFT_OK; // it is code, so no data is lost
    uint32_t first = copy->cursors.count;
    if (!WF_VEC_RESERVE(&world->allocator, &copy->systems, system_count(world)) ||
        !WF_VEC_RESERVE(&world->allocator, &copy->cursors, (size_t)first + WEFT_MAX_TERMS))
        return wf_no_memory(world, "loading a save");
    copy->systems.count = system_count(world);
    kept_system *kept =
        &copy->systems.items[wf_registry_place(&world->schedule->systems, system->id)];
    *kept = (kept_system){system->id, last_run, first, enabled, INFINITY};
    for (int left = __builtin_popcountll(system->readers); left > 0; left--)
        WF_VEC_PUSH(&copy->cursors, UINT64_MAX);
    for (uint32_t i = 0; i < reader_count; i++) {
        wf_get_name(payload, &name);
        uint64_t saved = wf_get_u64(payload), *cursor = copy->cursors.items + first;
        WF_TRY(wf_whole(schema->in, payload));
        const wf_channel *channel = wf_schema_find(schema, name.text, wf_channel_named);
        WF_EACH_TERM(term, system->readers) {
            if (system->query.terms[term].channel == channel) *cursor = saved;
            cursor++;
        }
    }
    if (!system->dt_since_last_run || payload->left < sizeof kept->ran_at) return WEFT_OK;
    wf_get_into(payload, &kept->ran_at, sizeof kept->ran_at);
    return kept->ran_at >= 0 ? WEFT_OK : wf_corrupt(schema->in, "a system's time is impossible");
}

// Closes the gaps that are left where the file lacks a system.
static void after_load(weft_world *world, void *opaque) {
    (void)world;
    systems_copy *copy = opaque;
    uint32_t places = copy->systems.count;
    copy->systems.count = 0;
    for (uint32_t i = 0; i < places; i++) {
        kept_system kept = copy->systems.items[i];
        if (kept.id != 0) WF_VEC_PUSH(&copy->systems, kept);
    }
    copy->from_file = true;
}

const wf_part wf_systems_part = {
    .copy_size = sizeof(systems_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take = take,
    .before_restore = switch_systems,
    .restore = restore,
    .after_restore = notify_switched,
    .block_tag = WF_BLOCK_SYSTEM,
    .save = save,
    .load = load,
    .after_load = after_load,
};
