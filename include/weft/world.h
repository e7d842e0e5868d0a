// Creating a world, choosing where it runs, and controlling its memory.
#ifndef WEFT_WORLD_H
#define WEFT_WORLD_H

#include <weft/types.h>

WEFT_BEGIN_C

/// How a step uses threads. Every mode gives the same bits.
typedef enum weft_mode {
    WEFT_MODE_AUTO,   ///< Use other threads for work that costs more than waking them.
    WEFT_MODE_SERIAL, ///< The reference: one system after another, on the stepping thread.
    WEFT_MODE_EAGER,  ///< Use all threads for all work, however cheap. For finding undeclared
                      ///< access.
} weft_mode;

typedef struct weft_world_desc {
    /// A pool to share, which must outlive the world. With NULL the world makes its own.
    weft_pool *pool;
    /// Threads of the world's own pool, the caller included. Zero: every core it may use.
    uint32_t threads;
    weft_mode mode;
    float fixed_dt;     ///< Seconds in one tick of the fixed phases. Zero: 1/60.
    uint32_t max_ticks; ///< Most ticks in one step; time beyond them is dropped. Zero: 8.
    weft_allocator allocator;
    weft_logger logger;
    /// weft_step takes a dt that is this close to a whole number of ticks, or to a half, a third or
    /// a quarter of one, as exactly that. A display's jitter then runs no uneven ticks. Zero: off.
    float snap_seconds;
} weft_world_desc;

/// `desc` may be NULL. Returns NULL on failure.
WEFT_API weft_world *weft_world_create(const weft_world_desc *desc);

/// Stops the systems, fires on-remove for every component, children before parents, and frees
/// everything that the world's handles name. NULL is ignored. Refused from a system, a callback or
/// a job of its own pool.
WEFT_API void weft_world_destroy(weft_world *world);

/// Moves the world to another pool, or back to the one it started with if `pool` is NULL.
/// Between steps only.
WEFT_API weft_status weft_world_set_pool(weft_world *world, weft_pool *pool);

/// Between steps only.
WEFT_API weft_status weft_world_set_mode(weft_world *world, weft_mode mode);

typedef struct weft_world_info {
    uint32_t entities;   ///< Alive, prefabs and disabled ones included.
    uint32_t archetypes; ///< Empty ones included, until weft_world_shrink.
    uint64_t step;       ///< The running step, or the last one. The first is 1.
    uint64_t tick;       ///< The same for ticks of the fixed phases.
    double time;         ///< The sum of every step's dt, in seconds.
    float fixed_dt;
    float alpha; ///< The fraction of a tick, from 0 to 1, that time is ahead of the last tick.
    uint64_t dropped_ticks;    ///< Ticks given up to `max_ticks`.
    uint64_t skipped_commands; ///< Commands whose entity had died before their turn.
    bool resimulating;         ///< This step has run before and was rolled back.
    /// Changes whenever rows move, appear or vanish, a parent changes, or state is restored, and
    /// never returns to an earlier value. Use it to tell when cached pointers have expired, and
    /// never let it affect the simulation.
    uint64_t layout_version;
    weft_mode mode;
    weft_pool *pool;
    weft_allocator allocator;
    weft_logger logger;
    /// How many restores and loads have replaced the state. Change filters do not show what those
    /// changed, so a cache that follows a filter must look at everything again when this rises.
    uint64_t restores;
} weft_world_info;

/// Any system may call this. Zeroed for a NULL world.
WEFT_API weft_world_info weft_world_inspect(const weft_world *world);

/// Makes room for `count` more entities with exactly these components (and shared values), so that
/// spawning them allocates nothing. Nothing observable changes, but column pointers expire.
WEFT_API weft_status weft_world_reserve(weft_world *world, const weft_value *values,
                                        uint32_t value_count, uint32_t count);

/// Gives back spare and reserved memory, moving columns together where that frees more, and frees
/// the archetypes that neither entities nor snapshots use. Ids, order, hashes and snapshots are
/// unaffected, but column pointers expire. It never fails for lack of memory. Between steps only.
WEFT_API weft_status weft_world_shrink(weft_world *world);

typedef struct weft_archetype_info {
    uint32_t entities;
    uint32_t chunks;
    float fill;   ///< Entities over allocated rows.
    size_t bytes; ///< Columns and bookkeeping. Heap parts of buffers are not counted.
    uint32_t component_count;
    weft_component components[WEFT_MAX_ENTITY_COMPONENTS];
} weft_archetype_info;

/// Reports on one archetype. `index` is below weft_world_info.archetypes, and its order means
/// nothing.
WEFT_API weft_status weft_archetype_inspect(const weft_world *world, uint32_t index,
                                            weft_archetype_info *out);

WEFT_END_C

#endif
