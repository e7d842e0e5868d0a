// Hashing, comparing and rolling back a world's state. All are for the time between steps.
#ifndef WEFT_SNAPSHOT_H
#define WEFT_SNAPSHOT_H

#include <weft/types.h>

WEFT_BEGIN_C

/// A hash of the world's state, the same at any thread count and on every platform. Zero on error.
/// It reads only what was written since the last one. Later releases give the same number.
WEFT_API uint64_t weft_world_hash(weft_world *world);

/// The parts of a world's state, in the order in which they are compared.
typedef enum weft_part {
    WEFT_PART_NONE,      ///< The worlds are the same.
    WEFT_PART_ENTITY,    ///< The entity is alive in one world only.
    WEFT_PART_COMPONENT, ///< It has the component in one only, or their descriptions differ.
    WEFT_PART_ENABLED,   ///< Its component is switched on in one only.
    WEFT_PART_VALUE,     ///< Its component's value, or its buffer's length.
    WEFT_PART_ORDER,     ///< It has another place in the iteration order.
    WEFT_PART_IDS,       ///< The ids that future entities will get.
    WEFT_PART_SINGLETON,
    WEFT_PART_CHANNEL, ///< Unread or waiting messages.
    WEFT_PART_OUTSIDE,
    WEFT_PART_CLOCK,   ///< The step, the tick or the time.
    WEFT_PART_LATTICE, ///< Its shape, or a cell. Lattices are compared after singletons.
    WEFT_PART_LINK,    ///< A link of the entity, or its value. Compared before outside state.
} weft_part;

/// The names last as long as both worlds, or until that outside state is removed.
typedef struct weft_difference {
    weft_part part;
    weft_entity entity; ///< Null if the part has none.
    const char *name;   ///< Of the component, channel or outside state, or NULL.
    const char *field;  ///< NULL unless a described field, or a counter of the clock, differs.
    char text[1024];    ///< One line that says all this, with both values.
} weft_difference;

/// Finds the first difference in what weft_world_hash covers. Entities are compared in the
/// iteration order of `a`, and components by name. A difference is not an error.
WEFT_API weft_status weft_world_diff(weft_world *a, weft_world *b, weft_difference *out);

/// An empty snapshot. It lasts until it is destroyed, or the world is. Null on failure.
WEFT_API weft_snapshot weft_snapshot_create(weft_world *world);
WEFT_API weft_status weft_snapshot_destroy(weft_world *world, weft_snapshot snapshot);

/// Makes the snapshot hold the world's present state, sharing what it can with the one last taken
/// or restored. On failure it holds what it held. WEFT_ERROR_STATE while the world's own commands
/// wait.
WEFT_API weft_status weft_snapshot_take(weft_world *world, weft_snapshot snapshot);

/// Returns the world to the snapshot's state, copying only what differs. The snapshot stays valid.
/// It runs hooks, but no observers. Systems and outside state added since the take are kept, and
/// the world's own waiting commands are dropped. On failure the world is as it was.
WEFT_API weft_status weft_snapshot_restore(weft_world *world, weft_snapshot snapshot);

/// State that lives outside the world, but is part of its snapshots, hashes and saves. Give either
/// `data` and `size`, or `load` and one of `save` and `save_into`. Callbacks run on the calling
/// thread, and may only read the world.
typedef struct weft_outside_desc {
    const char *name; ///< Saves match by it. Copied.
    void *data;       ///< Plain bytes with no pointers or padding, which stay at this address.
    size_t size;
    /// Writes the state as bytes with no pointers.
    bool (*save)(const weft_writer *out, void *user);
    /// Replaces the state with what `save` wrote, or returns false and changes nothing. Treat the
    /// bytes as untrusted and unaligned.
    bool (*load)(const void *data, size_t size, void *user);
    uint64_t (*hash)(void *user); ///< NULL hashes the bytes.
    void *user;
    /// As `save`, but straight into the snapshot's memory, which is aligned as malloc's is. Returns
    /// the size of the state, or SIZE_MAX for failure. If that is over `capacity`, what it wrote is
    /// ignored, and it is called again with room.
    size_t (*save_into)(void *to, size_t capacity, void *user);
} weft_outside_desc;

/// Adding a name again replaces its description, as a moved buffer or a reloaded plug-in needs.
WEFT_API weft_status weft_outside_add(weft_world *world, const weft_outside_desc *desc);
WEFT_API weft_status weft_outside_remove(weft_world *world, const char *name);

WEFT_END_C

#endif
