// Reading a snapshot without restoring it.
//
// Any thread may make these calls, and any system, while no snapshot is being taken or destroyed
// and the world is not being shrunk. Snapshots are no part of the state, so a system that simulates
// from one does not replay. A snapshot that has never been taken is WEFT_ERROR_STATE.
#ifndef WEFT_PAST_H
#define WEFT_PAST_H

#include <weft/link.h>

WEFT_BEGIN_C

typedef struct weft_snapshot_info {
    uint64_t step, tick;
    double time;
    uint32_t entities; ///< That were alive.

    // Of the entity that was asked about.
    bool alive;
    uint32_t component_count;
    weft_component components[WEFT_MAX_ENTITY_COMPONENTS];
    bool enabled[WEFT_MAX_ENTITY_COMPONENTS];
} weft_snapshot_info;

/// Reports on the snapshot, and on one entity in it, which may be null.
WEFT_API weft_status weft_snapshot_inspect(const weft_world *world, weft_snapshot snapshot,
                                           weft_entity entity, weft_snapshot_info *out);

/// As weft_get, or with a null entity, weft_singleton_get. WEFT_ERROR_MISSING, with no message, if
/// the entity was not alive or lacked the value. A transient component is WEFT_ERROR_TYPE. What a
/// value owns stays the snapshot's.
WEFT_API weft_status weft_snapshot_get(const weft_world *world, weft_snapshot snapshot,
                                       weft_entity entity, weft_component component, void *out,
                                       size_t size);

/// The same for the elements of a buffer, which last until the snapshot is taken again or
/// destroyed. `size` is that of one.
WEFT_API weft_status weft_snapshot_buffer(const weft_world *world, weft_snapshot snapshot,
                                          weft_entity entity, weft_component component, size_t size,
                                          weft_span *out);

/// As weft_link_peek. The lists last as a buffer's elements do.
WEFT_API weft_links weft_snapshot_links(const weft_world *world, weft_snapshot snapshot,
                                        weft_entity entity, weft_link link,
                                        weft_direction direction);

/// Counts the entities that had the component switched on, except prefabs and disabled ones, and
/// stores up to `capacity` of them and of their values, in iteration order. Either array may be
/// NULL. `size` is that of one value. Zero on error.
WEFT_API uint32_t weft_snapshot_list(const weft_world *world, weft_snapshot snapshot,
                                     weft_component component, weft_entity *entities, void *values,
                                     size_t size, uint32_t capacity);

WEFT_END_C

#endif
