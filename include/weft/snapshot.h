// Hashing, comparing and rolling back a world's state. All are for the time between steps.
#ifndef WEFT_SNAPSHOT_H
#define WEFT_SNAPSHOT_H

#include <weft/types.h>

WEFT_BEGIN_C

/// A hash of the world's state, the same at any thread count and on every platform. Zero on error.
WEFT_API uint64_t weft_world_hash(weft_world *world);

/// An empty snapshot. It lasts until it is destroyed, or the world is. Null on failure.
WEFT_API weft_snapshot weft_snapshot_create(weft_world *world);
WEFT_API weft_status weft_snapshot_destroy(weft_world *world, weft_snapshot snapshot);

/// Makes the snapshot hold the world's present state, copying only what differs from what it holds.
WEFT_API weft_status weft_snapshot_take(weft_world *world, weft_snapshot snapshot);

/// Returns the world to the snapshot's state, copying only what differs. The snapshot stays good.
WEFT_API weft_status weft_snapshot_restore(weft_world *world, weft_snapshot snapshot);

WEFT_END_C

#endif
