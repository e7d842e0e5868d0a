// Provisional handles: what a recorded spawn gives out, and their replacement by real ids.
//
// A handle says which stream recorded the spawn and which of that stream's entities it is. So it is
// the same at any thread count, and batches need no shared counter.
//
//    63                 38 37     33 32 31 30                        0
//   ┌─────────────────────┬─────────┬──┬──┬───────────────────────────┐
//   │ salt                │ width   │  │ 1│                           │
//   └─────────────────────┴─────────┴─┬┴──┴─────────────┬─────────────┘
//                                     └── 32 bits ──────┤
//                                   ┌───────────────────┴─┬───────────┐
//                                   │ sequence            │ stream    │
//                                   └─────────────────────┴───────────┘
//                                                          `width` bits
//
//   bit 31    is set. No record of the entity table has such an index, so it is never alive.
//   salt      is the low bits of the change number of the system's run, which names the phase and
//             the system. For the world's own streams it is those of `clock.flushes`.
//   width     is how many bits the stream's index needs, or one of two values that name the world's
//             own streams, which have no index.
//   sequence  counts the entities that the stream has spawned since it was last played.
#ifndef WF_COMMAND_HANDLE_H
#define WF_COMMAND_HANDLE_H

#include "command/stream.h"

#include <assert.h>

enum { WF_SALT_BITS = 26, WF_SALT_MASK = (1 << WF_SALT_BITS) - 1 };

/// Who recorded a spawn. The last two are also the values of `width` that say so.
typedef enum wf_spawner { WF_BY_SYSTEM, WF_BY_USER = 30, WF_BY_CALLBACK = 31 } wf_spawner;

typedef struct wf_handle {
    uint32_t salt;
    wf_spawner spawner;
    uint32_t stream; // among the system's; zero for the other spawners
    uint32_t sequence;
} wf_handle;

/// How many bits a stream's index takes from the sequence number.
WF_INLINE uint32_t wf_handle_width(uint32_t stream) {
    return stream ? 32 - (uint32_t)__builtin_clz(stream) : 0;
}

WF_INLINE weft_entity wf_handle_pack(wf_handle handle) {
    uint32_t width = wf_handle_width(handle.stream);
    assert(handle.salt <= WF_SALT_MASK && width < WF_BY_USER);
    assert(handle.spawner == WF_BY_SYSTEM || handle.stream == 0);
    assert((uint64_t)handle.sequence << width <= UINT32_MAX);
    uint64_t shared = handle.sequence << width | handle.stream;
    return (weft_entity){(uint64_t)handle.salt << 38 | (uint64_t)(width | handle.spawner) << 33 |
                         shared >> 31 << 32 | 1U << 31 | (shared & INT32_MAX)};
}

WF_INLINE wf_handle wf_handle_unpack(weft_entity entity) {
    assert(wf_is_provisional(entity));
    uint32_t salt = (uint32_t)(entity.id >> 38), width = (uint32_t)(entity.id >> 33) & 31;
    uint32_t shared = (uint32_t)(entity.id >> 32) << 31 | ((uint32_t)entity.id & INT32_MAX);
    if (width >= WF_BY_USER) return (wf_handle){salt, (wf_spawner)width, 0, shared};
    return (wf_handle){salt, WF_BY_SYSTEM, shared & ((1U << width) - 1), shared >> width};
}

/// Makes sure that a stream can give out `count` more handles, and has room for their real ids.
weft_status wf_handles_reserve(const weft_commands *commands, wf_stream *stream, uint32_t count,
                               const char *call);

/// Gives out reserved handles. `out` may be NULL.
void wf_handles_issue(const weft_commands *commands, wf_stream *stream, uint32_t count,
                      weft_entity *out);

/// The stream's next handle, if it has given out others and needs no more room. Otherwise null.
WF_INLINE weft_entity wf_handle_next(const weft_commands *commands, const wf_stream *stream) {
    uint32_t width = wf_handle_width(commands->source ? commands->index : 0);
    uint64_t sequence = (uint64_t)stream->spawned << width;
    bool ready = stream->spawned > 0 && stream->spawned < stream->real.capacity &&
                 sequence < WEFT_MAX_ENTITIES;
    return (weft_entity){ready ? stream->first_handle.id + sequence : 0};
}

/// A number that rises whenever a system's batch records a command or a post.
uint64_t wf_commands_recorded(const weft_commands *commands);

/// Says that a system has recorded into one of its streams while later ones were in use, so that
/// a command may name a spawn that is played after it. Any thread may call this.
void wf_handles_out_of_order(weft_world *world);

/// Reads an entity field, which may be unaligned.
WF_INLINE weft_entity wf_field_get(const void *field) {
    weft_entity entity;
    memcpy(&entity, field, sizeof entity);
    return entity;
}

/// What `real` holds for a spawn that has been postponed.
#define WF_NOT_YET_SPAWNED ((weft_entity){1U << 31})

// The rest read only the streams' `salt`, `spawned` and `real`, so any number of threads may call
// them while nothing changes those.

/// The stream that gave out a handle. NULL if it is not provisional, or its playback is over.
wf_stream *wf_handle_stream(const weft_world *world, weft_entity entity);

/// The real id of a provisional handle: null if its spawn failed or was skipped. A handle whose
/// spawn has yet to be played, or was played in an earlier playback, comes back as it is.
weft_entity wf_resolve_provisional(const weft_world *world, weft_entity entity);

/// The same for any handle.
WF_INLINE weft_entity wf_resolve(const weft_world *world, weft_entity entity) {
    return wf_is_provisional(entity) ? wf_resolve_provisional(world, entity) : entity;
}

/// True if a described entity field in `size` bytes of whole structs holds a provisional handle.
WF_INLINE bool wf_holds_handle(const wf_type *type, const char *values, size_t size) {
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        for (size_t at = type->entity_offsets.items[i]; at < size; at += type->size)
            if (wf_is_provisional(wf_field_get(values + at))) return true;
    return false;
}

bool wf_resolve_fields(const weft_world *world, const wf_type *type, char *values, size_t size);

/// Resolves the described entity fields in `size` bytes of whole structs. True if one is left whose
/// spawn is still to come.
WF_INLINE bool wf_resolve_values(const weft_world *world, const wf_type *type, char *values,
                                 size_t size) {
    return type->entity_offsets.count > 0 && wf_resolve_fields(world, type, values, size);
}

#endif
