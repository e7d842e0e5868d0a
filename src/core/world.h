// The world's struct: what every part of the library shares, and a pointer to each part's own
// state.
#ifndef WF_CORE_WORLD_H
#define WF_CORE_WORLD_H

#include "base/memory.h"
#include "base/os/mutex.h"

#include <weft/world.h>

/// What calls on the world may do at the moment, from most to least. See core/permit.h.
typedef enum wf_lock {
    WF_OPEN,      // between steps, or in an exclusive system
    WF_DEFERRING, // in an observer or a listener: changes to entities are queued
    WF_READ_ONLY,
    WF_PARALLEL, // systems are running, and reach the world through their batches
} wf_lock;

/// Time and the other counters that are part of the world's state.
typedef struct wf_clock {
    uint64_t step, tick;
    double time;
    double banked; // seconds that have passed and are not yet in a tick
    uint64_t dropped_ticks, skipped_commands;
    uint64_t change;  // the change number that a direct write gets; above every system's last run
    uint64_t flushes; // makes the provisional handles of each flush differ from the last's
} wf_clock;

/// The store follows this struct in the same block: see wf_store_of.
struct weft_world {
    uint64_t tag; // the high half of this world's handles
    wf_lock lock;
    bool stepping;
    bool in_callback;  // of a system's start or stop
    bool resimulating; // the running step has run before, and was rolled back
    /// The stamp that a write gets. It rises at the end of every step, snapshot, restore and load,
    /// and of a flush that spawns between steps. It never falls, so two copies of a column or page
    /// with the same earlier stamp are equal. Pointers from weft_edit may still write whatever
    /// carries the present one, or an earlier one from wf_open_epoch on.
    uint64_t epoch;
    uint64_t layout_version; // see weft_world_info
    uint64_t restores;       // likewise
    wf_clock clock;

    weft_mode mode;
    weft_pool *pool, *first_pool;
    bool owns_pool;
    weft_allocator allocator;
    weft_logger logger;
    wf_mutex mutex;   // for rare paths that systems share, such as recording an error
    wf_bytes scratch; // for the length of one call, on the thread that has the world

    // Each of these belongs to the folder that defines it.
    struct wf_bus *bus;
    struct wf_own_commands *commands;
    struct wf_queries *queries;
    struct wf_schedule *schedule;
    struct wf_recorder *recorder; // NULL unless a journal is being recorded
    struct wf_state *state;
    struct wf_probe *probe;            // NULL unless the profiler is measuring
    WF_VEC(struct wf_index *) indexes; // by handle; NULL where there is none

    uint64_t playbacks; // ever begun; it tells indexes that values may have changed
    struct {
        uint64_t first, last;
    } split; // the epochs that wf_epoch_split last made out of one
};

/// The earliest stamp of what pointers may still write. It never falls.
WF_INLINE uint64_t wf_open_epoch(const weft_world *world) {
    return world->epoch == world->split.last ? world->split.first : world->epoch;
}

/// Gives later writes a new stamp, while pointers and views stay good. No system may be running.
WF_INLINE void wf_epoch_split(weft_world *world) {
    world->split.first = wf_open_epoch(world);
    world->split.last = ++world->epoch;
}

#endif
