// Groups: the entities that have one archetype and the same shared values, packed into chunks.
//
// Row r of a group is row r % WEFT_CHUNK_ROWS of chunk r / WEFT_CHUNK_ROWS. Rows past the count are
// invisible, so a change can reserve them, build values there, and still back out.
//
//   chunks   [ full ][ full ][ rows ..... ][ spare ]
//                                 ^ rows            ^ room
//
// A group lasts while it has rows, pins, holders or reserved room. One with shared values is then
// recycled. Any other stays with its archetype until a shrink.
#ifndef WF_STORE_GROUP_H
#define WF_STORE_GROUP_H

#include "store/chunk.h"

/// One distinct value of a shared component, in canonical form.
typedef struct wf_shared {
    char *data;
    const wf_component *component;
    uint64_t hash;
    uint64_t mark; // for listing each value once
    uint32_t groups;
} wf_shared;

struct wf_group {
    wf_archetype *archetype;
    WF_VEC(wf_chunk *) chunks; // those with rows, then spares; all but the last are full-sized
    wf_chunk *last;            // the one that has the last row; NULL while there are no rows
    uint32_t rows;
    uint32_t room;         // rows that the chunks can hold
    uint32_t reserved;     // rows to keep room for, from weft_world_reserve
    uint32_t incoming;     // rows that the change being prepared will add
    uint32_t pins;         // while above zero, neither the group nor its spare chunks are freed
    uint32_t holders;      // while above zero, the group is not freed; for snapshots
    uint32_t mark;         // its place in a list that one call makes; any number outside that call
    uint32_t promised_ids; // reserved rows that were unfilled when they were last counted
    bool watched;          // some query has read `rows` since they last changed
    uint64_t serial;       // rises along the iteration order; zero while there are no rows
    wf_group *previous, *next;
    wf_shared **shared; // in slot order, and followed by a wf_shared_lists
};

/// A live entity's row, until the next structural change.
typedef struct wf_row {
    wf_chunk *chunk; // NULL if the entity is dead
    uint32_t row;
} wf_row;

WF_INLINE uint32_t wf_group_chunk_count(const wf_group *group) {
    return (group->rows + WEFT_CHUNK_ROWS - 1) / WEFT_CHUNK_ROWS;
}

WF_INLINE wf_chunk *wf_group_chunk(const wf_group *group, uint32_t row) {
    assert(row / WEFT_CHUNK_ROWS < group->chunks.count);
    return group->chunks.items[row / WEFT_CHUNK_ROWS];
}

WF_INLINE wf_row wf_group_row(const wf_group *group, uint32_t row) {
    assert(row < group->room);
    return (wf_row){wf_group_chunk(group, row), row % WEFT_CHUNK_ROWS};
}

/// The chunk that has the last row, if it has room for another.
WF_INLINE wf_chunk *wf_group_open_chunk(const wf_group *group) {
    wf_chunk *last = group->last;
    return WF_LIKELY(last && last->count < last->capacity) ? last : NULL;
}

/// How many of the rows from `row` up to `end` lie in the chunk of `row`.
WF_INLINE uint32_t wf_run_length(uint32_t row, uint32_t end) {
    assert(row <= end);
    return WF_MIN(end - row, WEFT_CHUNK_ROWS - row % WEFT_CHUNK_ROWS);
}

/// Asks that the group's next change be logged. Queries on several threads may call this at once,
/// while nothing changes the group, so it needs no order.
WF_INLINE void wf_group_watch(wf_group *group) {
    if (!__atomic_load_n(&group->watched, __ATOMIC_RELAXED))
        __atomic_store_n(&group->watched, true, __ATOMIC_RELAXED);
}

/// Call this whenever a group's count of rows, first chunk or serial changes.
WF_INLINE void wf_group_changed(weft_world *world, wf_group *group) {
    if (WF_LIKELY(!group->watched)) return;
    wf_group_log *log = &wf_store_of(world)->group_log;
    log->serials[log->count++ & log->mask] = group->serial;
    group->watched = false;
}

/// True if the log still has everything from this count on.
WF_INLINE bool wf_group_log_has(const wf_group_log *log, uint64_t from) {
    return from >= log->first && log->count - from <= log->mask + 1;
}

/// Makes the log the shortest, which takes no memory.
void wf_group_log_reset(weft_world *world);
/// Lengthens it in step with the number of groups. False if memory ran out.
bool wf_group_log_fit(weft_world *world);

/// Finds or makes a group, and pins it. `values` is by slot, read only at the shared ones, where
/// NULL means the default.
weft_status wf_group_pin(weft_world *world, wf_archetype *archetype, const void *const *values,
                         wf_group **out);

/// Pins the group of `archetype` whose shared values are those of `like`, but for `value`. Either
/// may be NULL.
weft_status wf_group_pin_like(weft_world *world, wf_archetype *archetype, const wf_group *like,
                              const wf_value *value, wf_group **out);

/// The groups that those two would pin, or NULL if they have yet to be made or a shared value is
/// over WEFT_PADDED_SIZE. They change nothing, so any number of threads may call them.
wf_group *wf_group_find(const weft_world *world, const wf_archetype *archetype,
                        const void *const *values);
wf_group *wf_group_find_like(const weft_world *world, const wf_archetype *archetype,
                             const wf_group *like, const wf_value *value);

/// The key in wf_store.shared_groups of the archetype's group that has these shared values.
WF_INLINE uint64_t wf_group_key(const wf_archetype *archetype, wf_shared *const *shared) {
    uint64_t key = (uintptr_t)archetype;
    for (uint32_t i = 0; i < archetype->shared_count; i++)
        key = key * 0x9E3779B97F4A7C15ULL + (uintptr_t)shared[i];
    return key;
}

/// That group, or NULL. Any number of threads may call it.
WF_INLINE wf_group *wf_group_with(const weft_world *world, const wf_archetype *archetype,
                                  wf_shared *const *shared) {
    uint64_t key = wf_group_key(archetype, shared);
    for (uint32_t cursor = 0;;) {
        wf_group *group = wf_map_next(&wf_store_of(world)->shared_groups, key, &cursor);
        if (!group) return NULL;
        if (group->archetype != archetype) continue;
        uint32_t same = 0;
        while (same < archetype->shared_count && group->shared[same] == shared[same]) same++;
        if (same == archetype->shared_count) return group;
    }
}

/// Frees an unused group, except for its struct: see wf_store.unused_groups.
void wf_group_recycle(weft_world *world, wf_group *group);

/// Frees spare chunks past the first, and the group itself if it is shared, empty and not held.
/// It does nothing to a pinned group.
void wf_group_trim(weft_world *world, wf_group *group);

WF_INLINE void wf_group_unpin(weft_world *world, wf_group *group) {
    assert(group->pins > 0);
    group->pins--;
    wf_group_trim(world, group);
}

/// Unpins the destination of a change that has been made or given up. NULL is ignored.
WF_INLINE void wf_group_release(weft_world *world, wf_group *group) {
    if (!group) return;
    group->incoming = 0;
    wf_group_unpin(world, group);
}

/// Makes room for `rows` in all. A chunk that grows moves its columns.
bool wf_group_grow(weft_world *world, wf_group *group, uint32_t rows);

/// Makes room for `more` rows past the count.
WF_INLINE bool wf_group_reserve(weft_world *world, wf_group *group, uint32_t more) {
    return WF_LIKELY(more <= group->room - group->rows) ||
           wf_group_grow(world, group, group->rows + more);
}

/// Puts a group last in the iteration order, or takes it out.
void wf_order_append(weft_world *world, wf_group *group);
void wf_order_remove(weft_world *world, wf_group *group);

/// Frees the chunks past the first `keep`, which must have no rows.
void wf_group_drop_chunks(weft_world *world, wf_group *group, uint32_t keep);

/// Calls `visit`, which may free it, for every group, with rows or without.
void wf_groups_visit(weft_world *world, void (*visit)(weft_world *, wf_group *, void *),
                     void *user);

/// Frees the groups that queries might still point at, and makes the queries start again.
void wf_groups_reset(weft_world *world);

/// Frees every group. They must have no rows.
void wf_groups_free(weft_world *world);

#endif
