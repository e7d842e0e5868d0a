// Reading the parts of a save that are not entities: singletons, channels, systems, outside state.
#include "schedule/schedule.h"
#include "state/load.h"

static weft_status no_memory(const wf_loader *loader) {
    wf_no_memory(loader->world, "loading a save");
    return WEFT_ERROR_MEMORY;
}

weft_status wf_load_extras_begin(wf_loader *loader) {
    const weft_world *world = loader->world;
    wf_snapshot *extras = &loader->extras;
    if (!WF_VEC_RESERVE(&world->allocator, &extras->singletons,
                        wf_store_of(world)->components.count) ||
        !WF_VEC_RESERVE(&world->allocator, &extras->channels, world->bus->channels.count) ||
        !WF_VEC_RESERVE(&world->allocator, &extras->systems, world->schedule->systems.count))
        return no_memory(loader);
    extras->singletons.count = wf_store_of(world)->components.count;
    extras->channels.count = world->bus->channels.count;
    return WEFT_OK;
}

static weft_status read_singleton(wf_loader *loader, wf_cursor *payload) {
    weft_world *world = loader->world;
    wf_schema *schema = &loader->staging.schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_take(schema, payload, WF_CLASS_COMPONENT, &saved));
    uint64_t tick = wf_take_u64(payload);
    wf_column_reader reader;
    WF_TRY(wf_column_open(schema, &reader, saved, *payload, 1));
    if (tick > loader->staging.clock.change)
        return wf_corrupt(schema->in, "a change is dated ahead");
    WF_TRY(wf_schema_plan(schema, saved));
    wf_component *component = saved->component;
    if (!component || component->transient) return WEFT_OK;
    wf_singleton *kept = &loader->extras.singletons.items[component->index];
    if (component->kind == WEFT_KIND_TAG || component->kind == WEFT_KIND_BUFFER)
        return wf_schema_lose(schema, "a singleton %s, which is now %s: change its kind",
                              saved->name, wf_kind_name(component->kind));
    if (kept->set)
        return wf_schema_lose(schema, "a second singleton %s: check the aliases", saved->name);
    kept->data = wf_alloc_aligned(&world->allocator, component->type.size, component->type.align);
    if (!kept->data || !wf_singleton_reserve(world, component)) return no_memory(loader);
    WF_TRY(wf_cell_load(schema, &reader, kept->data));
    // The epoch rises as the load is committed, so this stamp is new.
    *kept = (wf_singleton){kept->data, true, tick, world->epoch + 1};
    return WEFT_OK;
}

typedef struct saved_queue {
    uint32_t count;
    const char *targets, *steps, *payloads;
} saved_queue;

static saved_queue take_queue(wf_cursor *payload, const wf_saved_type *saved, bool with_steps) {
    saved_queue queue = {wf_take_u32(payload)};
    queue.targets = wf_take(payload, (uint64_t)queue.count * sizeof(weft_entity));
    if (with_steps) queue.steps = wf_take(payload, (uint64_t)queue.count * sizeof(uint64_t));
    queue.payloads = wf_take(payload, (uint64_t)queue.count * saved->size);
    return queue;
}

static weft_status load_queue(wf_loader *loader, const wf_saved_type *saved, saved_queue from,
                              wf_queue *to) {
    to->targets.count = to->steps.count = 0;
    if (from.count == 0) return WEFT_OK;
    if (!wf_queue_reserve(loader->world, saved->channel, to, from.count, from.steps != NULL))
        return no_memory(loader);
    to->targets.count = from.count;
    memcpy(to->targets.items, from.targets, from.count * sizeof(weft_entity));
    if (from.steps) {
        to->steps.count = from.count;
        memcpy(to->steps.items, from.steps, from.count * sizeof(uint64_t));
    }
    return wf_values_load(&loader->staging.schema, saved,
                          (wf_view){(char *)from.payloads, saved->size},
                          (wf_view){to->payloads.data, saved->type->size}, from.count);
}

static weft_status read_channel(wf_loader *loader, wf_cursor *payload) {
    wf_schema *schema = &loader->staging.schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_take(schema, payload, WF_CLASS_CHANNEL, &saved));
    uint64_t delivered = wf_take_u64(payload), dropped = wf_take_u64(payload);
    uint32_t spent = wf_take_u32(payload);
    saved_queue log = take_queue(payload, saved, false), waiting = take_queue(payload, saved, true);
    WF_TRY(wf_whole(schema->in, payload));
    if (log.count > delivered || delivered > INT64_MAX)
        return wf_corrupt(schema->in, "a channel's counts are impossible");
    const wf_channel *channel = saved->channel;
    uint64_t held = (uint64_t)log.count + waiting.count;
    if (held > 0 && channel && channel->transient)
        return wf_schema_lose(schema, "messages for %s, which is now transient: undo that",
                              saved->name);
    if (held > 0) WF_TRY(wf_schema_plan(schema, saved));
    if (!channel || channel->transient) return WEFT_OK;
    if (held > channel->capacity) {
        WF_TRY(wf_schema_lose(schema, "%llu messages for %s: raise its capacity",
                              (unsigned long long)held, channel->type.name));
        // As in a running world, the newest are the ones that find no room.
        delivered -= log.count - WF_MIN(log.count, channel->capacity);
        log.count = WF_MIN(log.count, channel->capacity);
        waiting.count = channel->capacity - log.count;
        dropped += held - channel->capacity;
    }
    wf_kept_channel *kept = &loader->extras.channels.items[channel->index];
    if (kept->log.targets.count > 0 || kept->waiting.targets.count > 0)
        return wf_schema_lose(schema, "a second channel %s: check the aliases", channel->type.name);
    kept->delivered = delivered;
    kept->dropped = dropped;
    kept->spent = channel->budget > 0 ? WF_MIN(spent, channel->budget) : spent;
    WF_TRY(load_queue(loader, saved, log, &kept->log));
    return load_queue(loader, saved, waiting, &kept->waiting);
}

// A system is code, so one that the program no longer has is no loss of data.
static weft_status read_system(wf_loader *loader, wf_cursor *payload) {
    const weft_world *world = loader->world;
    wf_schema *schema = &loader->staging.schema;
    wf_snapshot *extras = &loader->extras;
    wf_name name;
    wf_take_name(payload, &name);
    bool enabled = wf_take_u32(payload) != 0;
    uint64_t last_run = wf_take_u64(payload);
    uint32_t reader_count = wf_take_u32(payload);
    WF_TRY(wf_whole(schema->in, payload));
    if (last_run >= loader->staging.clock.change || reader_count > WEFT_MAX_TERMS)
        return wf_corrupt(schema->in, "a system's counts are impossible");
    const wf_system *system = wf_schema_find(schema, name.text, wf_find_system);
    if (!system) return WEFT_OK;
    uint32_t first = extras->cursors.count;
    if (!WF_VEC_RESERVE(&world->allocator, &extras->cursors, (size_t)first + WEFT_MAX_TERMS))
        return no_memory(loader);
    extras->systems.items[wf_registry_place(&world->schedule->systems, system->id)] =
        (wf_kept_system){system->id, last_run, first, enabled};
    for (int left = __builtin_popcountll(system->readers); left > 0; left--)
        WF_VEC_PUSH(&extras->cursors, UINT64_MAX);
    for (uint32_t i = 0; i < reader_count; i++) {
        wf_take_name(payload, &name);
        uint64_t saved = wf_take_u64(payload), *cursor = extras->cursors.items + first;
        WF_TRY(wf_whole(schema->in, payload));
        const wf_channel *channel = wf_schema_find(schema, name.text, wf_find_channel);
        WF_EACH_TERM(term, system->readers) {
            if (system->query.terms[term].channel == channel) *cursor = saved;
            cursor++;
        }
    }
    return WEFT_OK;
}

static void *find_outside(const weft_world *world, const char *name) {
    return wf_outside_find(world, name);
}

static weft_status read_outside(wf_loader *loader, wf_cursor *payload) {
    const weft_allocator *allocator = &loader->world->allocator;
    wf_schema *schema = &loader->staging.schema;
    wf_name name;
    wf_take_name(payload, &name);
    wf_cursor bytes = wf_take_sized(payload);
    WF_TRY(wf_whole(schema->in, payload));
    const wf_outside *outside = wf_schema_find(schema, name.text, find_outside);
    if (!outside)
        return wf_schema_lose(schema,
                              "outside state \"%s\", which this world lacks: add it, give an alias",
                              name.text);
    if (outside->desc.data && outside->desc.size != bytes.left)
        return wf_schema_lose(schema,
                              "outside state \"%s\" as %zu bytes, which are now %zu: give it save "
                              "and load callbacks",
                              name.text, bytes.left, outside->desc.size);
    if (!WF_VEC_ROOM(allocator, &loader->extras.outsides)) return no_memory(loader);
    wf_kept_outside *kept = &loader->extras.outsides.items[loader->extras.outsides.count++];
    if (!wf_bytes_reserve(allocator, &kept->blob.bytes, bytes.left, 1, 0)) return no_memory(loader);
    memcpy(kept->name, outside->desc.name, strlen(outside->desc.name) + 1);
    wf_copy(kept->blob.bytes.data, bytes.at, bytes.left);
    kept->blob.size = bytes.left;
    return WEFT_OK;
}

weft_status wf_load_extra(wf_loader *loader, wf_block *block) {
    switch (block->tag) {
    case WF_BLOCK_SINGLETON: return read_singleton(loader, &block->payload);
    case WF_BLOCK_CHANNEL: return read_channel(loader, &block->payload);
    case WF_BLOCK_SYSTEM: return read_system(loader, &block->payload);
    case WF_BLOCK_OUTSIDE: return read_outside(loader, &block->payload);
    default: return wf_unknown_block(loader->staging.in, block->tag);
    }
}

void wf_load_extras_end(wf_loader *loader) {
    const wf_registry *systems = &loader->world->schedule->systems;
    wf_snapshot *extras = &loader->extras;
    for (uint32_t i = 0; i < systems->count; i++) {
        const wf_system *system = systems->items[i].object;
        wf_kept_system kept = extras->systems.items[i];
        if (kept.id == 0) continue;
        WF_VEC_PUSH(&extras->systems, kept);
        // A cursor stays among the messages that are held. A new reader starts after them.
        uint64_t *cursor = extras->cursors.items + kept.first_cursor;
        WF_EACH_TERM(term, system->readers) {
            const wf_kept_channel *channel =
                &extras->channels.items[system->query.terms[term].channel->index];
            *cursor = WF_MAX(*cursor, channel->delivered - channel->log.targets.count);
            *cursor = WF_MIN(*cursor, channel->delivered);
            cursor++;
        }
    }
}
