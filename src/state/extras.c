// The parts of a snapshot that are not entities: singletons, channels, systems and outside state.
#include "schedule/schedule.h"
#include "state/snapshot.h"

typedef enum direction { TAKING, RESTORING } direction;

// What a snapshot has for a singleton, and for a channel, that is younger than it.
static const wf_singleton unset;
static const wf_kept_channel unused;

static const wf_singleton *kept_singleton(const wf_snapshot *snapshot, uint32_t index) {
    return index < snapshot->singletons.count ? &snapshot->singletons.items[index] : &unset;
}

static bool singleton_differs(const wf_snapshot *snapshot, const wf_component *component) {
    const wf_singleton *kept = kept_singleton(snapshot, component->index);
    return !component->transient && (kept->set != component->singleton.set ||
                                     (kept->set && kept->stamp != component->singleton.stamp));
}

// The value that has to be copied, or NULL.
static const void *singleton_source(const wf_snapshot *snapshot, const wf_component *component,
                                    direction way) {
    const wf_singleton *from =
        way == TAKING ? &component->singleton : kept_singleton(snapshot, component->index);
    return from->set && singleton_differs(snapshot, component) ? from->data : NULL;
}

static void unstage_singletons(const weft_world *world, const wf_snapshot *snapshot, direction way,
                               uint32_t end) {
    for (uint32_t i = 1; i < end; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        if (singleton_source(snapshot, component, way))
            wf_cells_destroy(world, component, component->spare_cell, 1);
    }
}

// Each copy waits in its component's spare cell.
static weft_status stage_singletons(const weft_world *world, const wf_snapshot *snapshot,
                                    direction way) {
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        const void *from = singleton_source(snapshot, component, way);
        weft_status status =
            from ? wf_cell_clone(world, component, component->spare_cell, from) : WEFT_OK;
        if (status == WEFT_OK) continue;
        unstage_singletons(world, snapshot, way, i);
        return wf_cell_failed(world, component, status);
    }
    return WEFT_OK;
}

static void commit_singleton(const weft_world *world, const wf_component *component,
                             wf_singleton *to, const wf_singleton *from) {
    if (to->set) wf_cells_destroy(world, component, to->data, 1);
    if (from->set) memcpy(to->data, component->spare_cell, component->type.size);
    *to = (wf_singleton){to->data, from->set, from->change, from->stamp};
}

static bool queue_room(const weft_world *world, const wf_channel *channel, wf_queue *to,
                       const wf_queue *from, bool with_steps) {
    uint32_t count = from->targets.count;
    return count == 0 ||
           wf_queue_reserve(world, channel, to, WF_MAX(count, to->targets.count), with_steps);
}

static void queue_copy(const wf_channel *channel, wf_queue *to, const wf_queue *from,
                       bool with_steps) {
    size_t count = to->targets.count = from->targets.count;
    to->steps.count = from->steps.count;
    wf_copy(to->payloads.data, from->payloads.data, count * channel->type.size);
    wf_copy(to->targets.items, from->targets.items, count * sizeof(weft_entity));
    if (with_steps) wf_copy(to->steps.items, from->steps.items, count * sizeof(uint64_t));
}

static wf_system *system_at(const weft_world *world, uint32_t index) {
    return world->schedule->systems.items[index].object;
}

static bool reserve_singletons(const weft_world *world, wf_snapshot *snapshot) {
    if (!WF_VEC_RESERVE(&world->allocator, &snapshot->singletons,
                        wf_store_of(world)->components.count))
        return false;
    snapshot->singletons.count = wf_store_of(world)->components.count;
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        wf_singleton *kept = &snapshot->singletons.items[i];
        if (kept->data || !singleton_source(snapshot, component, TAKING)) continue;
        kept->data =
            wf_alloc_aligned(&world->allocator, component->type.size, component->type.align);
        if (!kept->data) return false;
    }
    return true;
}

static bool reserve_channels(const weft_world *world, wf_snapshot *snapshot) {
    if (!WF_VEC_RESERVE(&world->allocator, &snapshot->channels, world->bus->channels.count))
        return false;
    snapshot->channels.count = world->bus->channels.count;
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        const wf_channel *channel = world->bus->channels.items[i];
        wf_kept_channel *kept = &snapshot->channels.items[i];
        if (!channel->transient &&
            (!queue_room(world, channel, &kept->log, &channel->log, false) ||
             !queue_room(world, channel, &kept->waiting, &channel->waiting, true)))
            return false;
    }
    return true;
}

static bool reserve_systems(const weft_world *world, wf_snapshot *snapshot) {
    size_t cursors = 0;
    for (uint32_t i = 0; i < world->schedule->systems.count; i++)
        cursors += (size_t)__builtin_popcountll(system_at(world, i)->readers);
    return WF_VEC_RESERVE(&world->allocator, &snapshot->systems, world->schedule->systems.count) &&
           WF_VEC_RESERVE(&world->allocator, &snapshot->cursors, cursors);
}

// A callback's bytes go to scratch first, since it may fail half way.
static weft_status reserve_outsides(weft_world *world, wf_snapshot *snapshot) {
    if (!WF_VEC_RESERVE(&world->allocator, &snapshot->outsides, wf_outside_count(world)))
        return wf_no_memory(world, "taking a snapshot");
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        if (outside->desc.save) WF_TRY(wf_outside_save(world, outside, &outside->scratch));
        size_t size = outside->desc.save ? outside->scratch.size : outside->desc.size;
        wf_blob *kept = &snapshot->outsides.items[i].blob;
        if (!wf_bytes_reserve(&world->allocator, &kept->bytes, size, 1, kept->size))
            return wf_no_memory(world, "taking a snapshot");
    }
    return WEFT_OK;
}

weft_status wf_extras_take_reserve(weft_world *world, wf_snapshot *snapshot) {
    if (!reserve_singletons(world, snapshot) || !reserve_channels(world, snapshot) ||
        !reserve_systems(world, snapshot))
        return wf_no_memory(world, "taking a snapshot");
    WF_TRY(reserve_outsides(world, snapshot));
    return stage_singletons(world, snapshot, TAKING);
}

static void take_systems(const weft_world *world, wf_snapshot *snapshot) {
    snapshot->systems.count = snapshot->cursors.count = 0;
    for (uint32_t i = 0; i < world->schedule->systems.count; i++) {
        const wf_system *system = system_at(world, i);
        WF_VEC_PUSH(&snapshot->systems, (wf_kept_system){system->id, system->last_run,
                                                         snapshot->cursors.count, system->enabled});
        WF_EACH_TERM(term, system->readers) {
            WF_VEC_PUSH(&snapshot->cursors, system->query.terms[term].reader.cursor);
        }
    }
}

void wf_extras_take_commit(weft_world *world, wf_snapshot *snapshot) {
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        if (singleton_differs(snapshot, component))
            commit_singleton(world, component, &snapshot->singletons.items[i],
                             &component->singleton);
    }
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        const wf_channel *channel = world->bus->channels.items[i];
        wf_kept_channel *kept = &snapshot->channels.items[i];
        if (channel->transient) continue;
        queue_copy(channel, &kept->log, &channel->log, false);
        queue_copy(channel, &kept->waiting, &channel->waiting, true);
        kept->delivered = channel->delivered;
        kept->dropped = channel->dropped;
        kept->spent = channel->spent;
    }
    take_systems(world, snapshot);
    snapshot->outsides.count = wf_outside_count(world);
    for (uint32_t i = 0; i < wf_outside_count(world); i++) {
        const wf_outside *outside = wf_outside_at(world, i);
        const weft_outside_desc *desc = &outside->desc;
        wf_kept_outside *kept = &snapshot->outsides.items[i];
        memcpy(kept->name, desc->name, strlen(desc->name) + 1);
        kept->blob.size = desc->save ? outside->scratch.size : desc->size;
        memcpy(kept->blob.bytes.data, desc->save ? outside->scratch.bytes.data : desc->data,
               kept->blob.size);
    }
}

static const wf_kept_channel *kept_channel(const wf_snapshot *snapshot, uint32_t index) {
    return index < snapshot->channels.count ? &snapshot->channels.items[index] : &unused;
}

static bool reserve_world(weft_world *world, const wf_snapshot *snapshot) {
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        const wf_kept_channel *kept = kept_channel(snapshot, i);
        if (!queue_room(world, channel, &channel->log, &kept->log, false) ||
            !queue_room(world, channel, &channel->waiting, &kept->waiting, true))
            return false;
    }
    return WF_VEC_RESERVE(&world->allocator, &world->state->switched,
                          world->schedule->systems.count);
}

weft_status wf_extras_restore_reserve(weft_world *world, const wf_snapshot *snapshot) {
    if (!reserve_world(world, snapshot)) return wf_no_memory(world, "restoring a snapshot");
    WF_TRY(stage_singletons(world, snapshot, RESTORING));
    for (uint32_t i = 0; i < snapshot->outsides.count; i++) {
        const wf_kept_outside *kept = &snapshot->outsides.items[i];
        wf_outside *outside = wf_outside_find(world, kept->name);
        if (!outside) continue;
        outside->loading = true;
        outside->incoming = kept->blob.bytes.data;
        outside->incoming_size = kept->blob.size;
    }
    weft_status status = wf_outside_load(world);
    if (status != WEFT_OK)
        unstage_singletons(world, snapshot, RESTORING, wf_store_of(world)->components.count);
    return status;
}

// A system that the snapshot or the save lacks starts afresh, as if it were added right now.
static void restart_system(wf_system *system) {
    system->last_run = 0;
    for (uint32_t i = 0; i < system->query.term_count; i++) {
        wf_term *term = &system->query.terms[i];
        if (wf_term_reads_channel(term) && !term->channel->transient)
            term->reader.cursor = term->channel->delivered;
    }
}

// Each had a value when the system was added, so it has its memory and this cannot fail.
static void supply_singletons(weft_world *world, const wf_system *system) {
    for (uint32_t i = 0; i < system->query.term_count; i++)
        if (wf_term_lacks_singleton(&system->query.terms[i]))
            (void)wf_singleton_set(world, system->query.terms[i].component, NULL);
}

// NULL if the snapshot lacks the system. Both lists are by id, and `*at` starts at zero.
static const wf_kept_system *kept_system(const wf_snapshot *snapshot, const wf_system *system,
                                         uint32_t *at) {
    while (*at < snapshot->systems.count && snapshot->systems.items[*at].id < system->id) ++*at;
    bool found = *at < snapshot->systems.count && snapshot->systems.items[*at].id == system->id;
    return found ? &snapshot->systems.items[*at] : NULL;
}

// Switching a system trims the channels that it reads, so it comes before they are restored.
static void switch_systems(weft_world *world, const wf_snapshot *snapshot) {
    world->state->switched.count = 0;
    for (uint32_t i = 0, at = 0; i < world->schedule->systems.count; i++) {
        wf_system *system = system_at(world, i);
        const wf_kept_system *kept = kept_system(snapshot, system, &at);
        if (!kept || system->enabled == kept->enabled) continue;
        wf_system_switch(system, kept->enabled);
        WF_VEC_PUSH(&world->state->switched, system);
    }
}

static void rewind_systems(weft_world *world, const wf_snapshot *snapshot) {
    for (uint32_t i = 0, at = 0; i < world->schedule->systems.count; i++) {
        wf_system *system = system_at(world, i);
        const wf_kept_system *kept = kept_system(snapshot, system, &at);
        supply_singletons(world, system);
        if (!kept) {
            restart_system(system);
            continue;
        }
        system->last_run = kept->last_run;
        uint32_t next = kept->first_cursor;
        WF_EACH_TERM(index, system->readers) {
            wf_term *term = &system->query.terms[index];
            uint64_t cursor = snapshot->cursors.items[next++];
            if (!term->channel->transient) term->reader.cursor = cursor;
        }
    }
}

static void notify_systems(weft_world *world) {
    const wf_state *state = world->state;
    for (uint32_t i = state->switched.count; i-- > 0;)
        if (!state->switched.items[i]->enabled)
            wf_system_notify(world, state->switched.items[i], WF_READ_ONLY);
    for (uint32_t i = 0; i < state->switched.count; i++)
        if (state->switched.items[i]->enabled)
            wf_system_notify(world, state->switched.items[i], WF_READ_ONLY);
}

void wf_extras_restore_commit(weft_world *world, const wf_snapshot *snapshot) {
    switch_systems(world, snapshot);
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        wf_component *component = wf_store_of(world)->components.items[i];
        if (singleton_differs(snapshot, component))
            commit_singleton(world, component, &component->singleton, kept_singleton(snapshot, i));
        // A transient one keeps its value, but no tick may be ahead of the clock.
        component->singleton.change = WF_MIN(component->singleton.change, world->clock.change);
    }
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        const wf_kept_channel *kept = kept_channel(snapshot, i);
        if (channel->transient) continue;
        queue_copy(channel, &channel->log, &kept->log, false);
        queue_copy(channel, &channel->waiting, &kept->waiting, true);
        channel->delivered = kept->delivered;
        channel->dropped = kept->dropped;
        channel->spent = kept->spent;
        channel->next_due = 0;
    }
    rewind_systems(world, snapshot);
    notify_systems(world);
}

void wf_extras_free(weft_world *world, wf_snapshot *snapshot) {
    const weft_allocator *allocator = &world->allocator;
    for (uint32_t i = 1; i < snapshot->singletons.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        const wf_singleton *kept = &snapshot->singletons.items[i];
        if (kept->set) wf_cells_destroy(world, component, kept->data, 1);
        wf_free_aligned(allocator, kept->data, component->type.size, component->type.align);
    }
    for (uint32_t i = 0; i < snapshot->channels.count; i++) {
        wf_queue_free(world, &snapshot->channels.items[i].log);
        wf_queue_free(world, &snapshot->channels.items[i].waiting);
    }
    for (uint32_t i = 0; i < snapshot->outsides.capacity; i++)
        wf_bytes_free(allocator, &snapshot->outsides.items[i].blob.bytes);
    WF_VEC_FREE(allocator, &snapshot->singletons);
    WF_VEC_FREE(allocator, &snapshot->channels);
    WF_VEC_FREE(allocator, &snapshot->systems);
    WF_VEC_FREE(allocator, &snapshot->cursors);
    WF_VEC_FREE(allocator, &snapshot->outsides);
}
