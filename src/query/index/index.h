// Indexes by value. An index is a derived cache, which is brought up to date when it is needed.
//
// Nothing tells an index of each write. It keeps a copy of every chunk's keys and ids, with the
// marks that the column had. An update compares the chunks whose marks differ with their copies,
// and moves only the pairs that changed. A restore brings marks back with the values, so it is one
// more change.
//
//   chunk ── marks differ? ──▶ copy ── pairs that left, pairs that came ──┬─▶ table   each key's
//   first
//                                                                         └─▶ sorted  the other
//                                                                         pairs,
//                                                                                     or all if
//                                                                                     ordered
//
// Two writes get the same marks if they have one epoch and one change number, as all direct writes
// between two steps would. So an update outside systems splits the epoch (wf_epoch_split), and the
// next one sees what was written since. A pointer can still write without new marks, so such a copy
// stays *open*, and is compared once more when the pointers have expired.
#ifndef WF_QUERY_INDEX_INDEX_H
#define WF_QUERY_INDEX_INDEX_H

#include "query/index/sorted.h"
#include "query/index/table.h"
#include "query/matches.h"
#include "store/key.h"

#include <weft/index.h>

typedef struct wf_chunk_copy {
    wf_pair *pairs; // by row
    uint16_t count, capacity;
    bool open;
    uint32_t round; // of the last update that met the chunk
    uint64_t stamp, change;
} wf_chunk_copy;

typedef WF_VEC(wf_pair) wf_pair_list;

typedef struct wf_index {
    wf_key_table table;
    uint64_t version, change; // the world's at the last search outside systems; zero if none
    uint64_t flip;            // these two make a key of a 4- or 8-byte integer; otherwise the size
    size_t integer_size;      // is SIZE_MAX
    wf_component *component;

    wf_member member; // its name is NULL in the index of names, whose keys hash a name and a parent
    bool unique, ordered, prefabs;
    wf_sorted sorted;
    uint32_t count;        // of pairs
    uint32_t told_clashes; // how many there were at the last search outside systems

    wf_matches matches;           // a match's note is the slots of the component and of WF_PARENT
    WF_VEC(wf_chunk_copy) copies; // by chunk id; its count is not used
    WF_VEC(uint32_t) copied;      // the ids that have a copy
    uint32_t round;
    uint64_t open_epoch, now; // of the last update
    wf_pair_list left, came;  // for the length of an update
    uint64_t compared;        // rows, ever; for tests
    wf_mutex mutex;           // for updates while systems run
} wf_index;

/// The place in `world->indexes` of the index of names, which has no handle.
enum { WF_NAME_INDEX = 0 };

/// NULL for a null, stale or foreign handle.
WF_INLINE wf_index *wf_index_of(const weft_world *world, uint64_t id) {
    uint64_t place = id ^ world->tag;
    return WF_LIKELY(place < world->indexes.count && place != WF_NAME_INDEX)
               ? world->indexes.items[place]
               : NULL;
}

/// Makes an empty index at the next place, or at WF_NAME_INDEX. NULL, with the error, on failure.
wf_index *wf_index_create(weft_world *world, wf_component *component, bool for_names);

/// Frees all that the index holds, which the next update makes again.
void wf_index_forget(const weft_world *world, wf_index *index);
void wf_indexes_shrink(const weft_world *world);
void wf_indexes_free(weft_world *world);

/// `now` is the least change number that a later write can have. While systems run, any of them may
/// call this; it leaves alone what others search, unless something has changed. False if memory ran
/// out.
bool wf_index_update(weft_world *world, wf_index *index, uint64_t now);

/// Outside systems, this or `clock.change` changes with anything that could change the index. This
/// never falls, and the other falls only when this rises.
WF_INLINE uint64_t wf_index_version(const weft_world *world, const wf_index *index) {
    return world->layout_version + world->epoch + world->playbacks + index->component->writes;
}

/// The update for a search that no system has declared, if one is needed, with the error.
weft_status wf_index_catch_up(weft_world *world, wf_index *index);

/// The entities that have a key, in order.
typedef struct wf_holders {
    weft_entity entity; // null at the end
    uint64_t key;
    bool placed;
    wf_sorted_place place;
} wf_holders;

WF_INLINE wf_holders wf_holders_of(const wf_index *index, uint64_t key) {
    return (wf_holders){{wf_key_probe(&index->table, key)->value}, key};
}

void wf_holders_advance(const wf_index *index, wf_holders *holders);

/// If a unique index has a clash, describes the first and returns true.
bool wf_index_clash(const weft_world *world, const wf_index *index, char text[WF_MESSAGE_SIZE]);

/// For each component that a file describes: if it is that of names, the world gets it too.
weft_status wf_names_expect(weft_world *world, const char *component);

#endif
