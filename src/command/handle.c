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

WF_INLINE wf_stream *stream_of(wf_own_commands *own, wf_handle handle) {
    wf_stream *stream = NULL;
    if (handle.spawner != WF_BY_SYSTEM) {
        stream = handle.spawner == WF_BY_USER ? &own->user : &own->callbacks;
    } else {
        uint32_t system = (handle.salt - (uint32_t)own->phase_change) & WF_SALT_MASK;
        if (system < own->phase_systems && handle.stream < own->phase[system]->streams.count)
            stream = own->phase[system]->streams.items[handle.stream];
    }
    return stream && stream->salt == handle.salt ? stream : NULL;
}

wf_stream *wf_handle_stream(const weft_world *world, weft_entity entity) {
    if (!wf_is_provisional(entity)) return NULL;
    wf_handle handle = wf_handle_unpack(entity);
    wf_stream *stream = stream_of(world->commands, handle);
    return stream && handle.sequence < stream->spawned ? stream : NULL;
}

weft_entity wf_resolve_provisional(const weft_world *world, weft_entity entity) {
    wf_handle handle = wf_handle_unpack(entity);
    const wf_stream *stream = stream_of(world->commands, handle);
    if (!stream || handle.sequence >= stream->real.count) return entity;
    weft_entity real = stream->real.items[handle.sequence];
    return real.id == WF_NOT_YET_SPAWNED.id ? entity : real;
}

bool wf_resolve_fields(const weft_world *world, const wf_type *type, char *values, size_t size) {
    bool left = false;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        for (size_t at = type->entity_offsets.items[i]; at < size; at += type->size) {
            weft_entity entity = wf_field_get(values + at);
            if (!wf_is_provisional(entity)) continue;
            entity = wf_resolve_provisional(world, entity);
            memcpy(values + at, &entity, sizeof entity);
            left |= wf_is_provisional(entity) && wf_handle_stream(world, entity);
        }
    return left;
}

uint64_t wf_commands_recorded(const weft_commands *commands) {
    const wf_stream *stream = commands->source->streams.items[commands->index];
    if (!stream) return 0;
    uint64_t amount = stream->used;
    for (uint32_t i = 0; i < stream->posts.lists.count; i++)
        amount += stream->posts.lists.items[i].before_last +
                  stream->posts.lists.items[i].last->posts.count;
    return amount;
}

void wf_handles_out_of_order(weft_world *world) {
    // Only playback reads this, after the phase's jobs have been joined.
    __atomic_store_n(&world->commands->sites.out_of_order, true, __ATOMIC_RELAXED);
}
