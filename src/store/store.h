// The store's own state: the entity table, the archetypes, and the groups and chunks of rows.
//
//   table.pages   record of an index {generation, chunk id, row}          table.h
//                                                    |
//   chunks        by id -----------------------------+--> chunk           chunk.h
//                                                           ^
//   archetypes    archetype --> its groups --> their chunks-+             archetype.h, group.h
//                                   ^
//   first_group   those with rows --+  in iteration order
#ifndef WF_STORE_STORE_H
#define WF_STORE_STORE_H

#include "base/map.h"
#include "base/recycle.h"
#include "base/registry.h"
#include "core/permit.h"

typedef struct wf_component wf_component;
typedef struct wf_archetype wf_archetype;
typedef struct wf_edge wf_edge;
typedef struct wf_copy_plan wf_copy_plan;
typedef struct wf_group wf_group;
typedef struct wf_chunk wf_chunk;
typedef struct wf_recipe wf_recipe;
typedef struct wf_shared_use wf_shared_use;
typedef struct wf_link wf_link;

/// One index of the entity table.
typedef struct wf_record {
    uint32_t generation; // odd while alive; zero once retired
    uint32_t location;   // alive: chunk id and row; free: the next free index
} wf_record;

typedef struct wf_page {
    wf_record *records;
    uint64_t stamp;
} wf_page;

/// Ids are taken from the free list, newest first, and then from the end of the table.
typedef struct wf_table {
    WF_VEC(wf_page) pages; // may reach past `used`
    uint32_t used;         // records that have ever been handed out
    uint32_t alive;
    uint32_t free_head, free_count; // the head means nothing while the count is zero
    wf_slabs slabs;
} wf_table;

/// A small chunk's former block. A value that the caller passed in may lie there, so it is kept
/// until the public call ends.
typedef struct wf_outgrown {
    void *block;
    size_t size;
} wf_outgrown;

/// A value with entity fields that an observer or a listener may have written in place.
typedef struct wf_edit {
    weft_entity entity; // null for a singleton
    const wf_component *component;
} wf_edit;

enum { WF_TEMPLATE_ANSWERS = 64 };

typedef struct wf_template_answer {
    weft_entity entity;
    bool is_template;
} wf_template_answer;

/// Recent answers of wf_is_template, by the low bits of an index.
typedef struct wf_template_cache {
    uint64_t epoch; // they hold in this one alone, since a restore or a load may change any
    wf_template_answer answers[WF_TEMPLATE_ANSWERS];
} wf_template_cache;

enum { WF_SHORTEST_GROUP_LOG = 16 };

/// A ring of the serials of watched groups whose rows have changed, which queries read.
typedef struct wf_group_log {
    uint64_t *serials; // `mask` + 1 of them
    uint64_t mask;
    uint64_t count, first; // ever logged, and before the ring was last replaced
    uint64_t shortest[WF_SHORTEST_GROUP_LOG];
} wf_group_log;

// Room for 128 lists of five components, or 204 of two.
enum { WF_RECIPE_WORDS = 2048, WF_RECIPE_PLACE_BITS = 9 };

/// See recipe.h. It is part of the store, so that remembering a recipe needs no memory.
typedef struct wf_recipes {
    wf_recipe *last; // that was followed, or NULL
    uint32_t used;   // words
    /// A hash table: one more than the word at which a recipe starts, or zero.
    uint16_t places[1 << WF_RECIPE_PLACE_BITS];
    uint64_t words[WF_RECIPE_WORDS];
} wf_recipes;

typedef struct wf_store {
    wf_table table;
    WF_VEC(wf_component *) components; // by index; item 0 is NULL
    WF_VEC(wf_chunk *) chunks;         // the live ones by id; NULL at free ids
    WF_VEC(uint32_t) free_chunk_ids;   // this and `chunks` have room for `chunks_allocated`
    uint32_t chunks_allocated;
    uint32_t shortcut_ids; // complete shortcuts have room for this many; see shortcut.h
    /// For `on_remove` and `on_add`: wf_component_bit of every component that has had it set.
    uint64_t observed[2];
    uint32_t observers;      // components whose `on_add` or `on_remove` is set, and observed links
    uint32_t death_watchers; // those, and every kind of link
    WF_VEC(wf_edit) edits;   // since the last change was complete
    bool edits_incomplete;   // memory ran out for one

    /// The groups that have rows, in iteration order: that in which they last became non-empty.
    wf_group *first_group, *last_group;
    uint64_t order_serial; // of the group that came last
    uint64_t order_resets; // rises when queries must forget the groups they know
    wf_group_log group_log;

    WF_VEC(wf_archetype *) archetypes;
    wf_map component_names, archetype_map, shared_groups, shared_values;
    wf_group *unused_groups; // queries may still point at these, so only a reset frees them
    wf_bins bins;            // chunk headers, small chunks and shared values
    wf_slabs id_slabs;       // the entity ids of full-sized chunks
    WF_VEC(wf_outgrown) outgrown;
    wf_map spawn_map;     // for the length of one spawn
    uint64_t shared_mark; // see wf_shared.mark

    WF_VEC(wf_group *) reserving; // the groups that have reserved rows; see reserve.c
    uint32_t next_recounted;
    uint64_t promised_ids; // the sum of theirs

    wf_registry observer_handles; // each names the component that has the observer
    uint32_t skipping_observers;  // those that skip prefabs
    wf_template_cache templates;

    WF_VEC(wf_link *) links; // the kinds; see links/link.h
    uint64_t link_stamps;    // the last that a page of them was given
    wf_component *names;     // NULL until names are first used; see name.h
    wf_recipes recipes;
} wf_store;

/// A world and its store are one block, so reaching an entity costs no load of a pointer.
WF_INLINE wf_store *wf_store_of(const weft_world *world) {
    return (wf_store *)(world + 1);
}

WF_INLINE bool wf_callbacks_edited(const weft_world *world) {
    return wf_store_of(world)->edits.count > 0 || wf_store_of(world)->edits_incomplete;
}

WF_INLINE void wf_edits_clear(weft_world *world) {
    wf_store_of(world)->edits.count = 0;
    wf_store_of(world)->edits_incomplete = false;
}

#endif
