// Giving out provisional handles, and finding their real ids.
#include "command/handle.h"

static uint32_t stream_index(const weft_commands *commands) {
    return commands->source ? commands->index : 0;
}

weft_status wf_handles_reserve(const weft_commands *commands, wf_stream *stream, uint32_t count,
                               const char *call) {
    const weft_world *world = commands->world;
    uint32_t width = wf_handle_width(stream_index(commands));
    uint64_t total = (uint64_t)stream->spawned + count;
    uint64_t limit = WF_MIN(1ULL << (32 - width), WEFT_MAX_ENTITIES);
    if (total > limit || width >= WF_BY_USER)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s: this batch may spawn at most %llu entities before playback", call,
                       (unsigned long long)limit);
    if (!WF_VEC_RESERVE(&world->allocator, &stream->real, total))
        return wf_no_memory(world, "recording a command");
    return WEFT_OK;
}

void wf_handles_issue(const weft_commands *commands, wf_stream *stream, uint32_t count,
                      weft_entity *out) {
    const weft_world *world = commands->world;
    const wf_source *source = commands->source;
    assert((uint64_t)stream->spawned + count <= stream->real.capacity);
    if (stream->spawned == 0) {
        stream->salt = (uint32_t)(source ? source->change : world->clock.flushes) & WF_SALT_MASK;
        stream->first_change = source ? source->change : world->clock.change;
    }
    wf_spawner spawner = source                             ? WF_BY_SYSTEM
                         : stream == &world->commands->user ? WF_BY_USER
                                                            : WF_BY_CALLBACK;
    wf_handle handle = {stream->salt, spawner, stream_index(commands), stream->spawned};
    if (stream->spawned == 0) stream->first_handle = wf_handle_pack(handle);
    for (uint32_t i = 0; out && i < count; i++, handle.sequence++) out[i] = wf_handle_pack(handle);
    stream->spawned += count;
}

// NULL if the handle is not one of this playback's.
static const wf_stream *stream_of(const wf_own_commands *own, wf_handle handle) {
    const wf_stream *stream = NULL;
    if (handle.spawner != WF_BY_SYSTEM) {
        stream = handle.spawner == WF_BY_USER ? &own->user : &own->callbacks;
    } else {
        uint32_t system = (handle.salt - (uint32_t)own->phase_change) & WF_SALT_MASK;
        if (system < own->phase_count && handle.stream < own->phase[system]->streams.count)
            stream = own->phase[system]->streams.items[handle.stream];
    }
    return stream && stream->salt == handle.salt ? stream : NULL;
}

weft_entity wf_resolve_provisional(const weft_world *world, weft_entity entity) {
    wf_handle handle = wf_handle_unpack(entity);
    const wf_stream *stream = stream_of(world->commands, handle);
    return stream && handle.sequence < stream->real.count ? stream->real.items[handle.sequence]
                                                          : entity;
}

static void resolve_field(void *field, uint32_t row, void *world) {
    (void)row;
    weft_entity entity;
    memcpy(&entity, field, sizeof entity);
    if (!wf_is_provisional(entity)) return;
    entity = wf_resolve_provisional(world, entity);
    memcpy(field, &entity, sizeof entity);
}

void wf_resolve_fields(const weft_world *world, const wf_type *type, char *values, size_t size) {
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        for (size_t at = 0; at < size; at += type->size)
            resolve_field(values + at + type->entity_offsets.items[i], 0, (void *)world);
}

static bool may_hold_provisional(const wf_slot *slot) {
    return slot->component->type.entity_offsets.count > 0 && !slot->component->managed;
}

// Whatever holds a provisional handle was written after it was given out, so its change number
// tells.
void wf_resolve_written(weft_world *world, uint64_t since) {
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        const wf_archetype *archetype = group->archetype;
        for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
            if (!may_hold_provisional(&archetype->slots[slot])) continue;
            for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
                wf_chunk *chunk = group->chunks.items[i];
                if (wf_column_change(chunk, slot) < since) continue;
                wf_column_refs(chunk, slot, 0, chunk->count, resolve_field, world);
                chunk->columns[slot].stamp = world->epoch;
            }
        }
    }
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        wf_component *component = wf_store_of(world)->components.items[i];
        wf_singleton *singleton = &component->singleton;
        if (!singleton->set || singleton->change < since || !component->type.entity_offsets.count)
            continue;
        wf_resolve_values(world, &component->type, singleton->data, component->type.size);
        singleton->stamp = world->epoch;
    }
}

void wf_resolve_subtree(weft_world *world, weft_entity root) {
    for (weft_entity node = root; node.id; node = wf_subtree_next(world, root, node)) {
        wf_row at = wf_row_of_live(world, node);
        const wf_archetype *archetype = at.chunk->archetype;
        for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
            if (!may_hold_provisional(&archetype->slots[slot])) continue;
            wf_column_refs(at.chunk, slot, at.row, 1, resolve_field, world);
            at.chunk->columns[slot].stamp = world->epoch;
        }
    }
}
