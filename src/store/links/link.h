// Kinds of link, and the changes that keep their two directions true.
//
//   kind           sides[WEFT_TO_TARGETS]             sides[WEFT_TO_SOURCES]
//   one target     a cell and a value for each index  lists
//   many targets   lists, with values                 lists
//   symmetric      as above, with each link twice     unused
//
// Only the first side is state. The second is neither hashed nor saved, but snapshots copy it, so
// that a restore costs what has changed. A dead entity has no lists. A target that a source still
// names after its death is *history*, and only that one direction is kept.
#ifndef WF_STORE_LINKS_LINK_H
#define WF_STORE_LINKS_LINK_H

#include "store/links/lists.h"
#include "store/table.h"

/// What observers have yet to be told.
typedef struct wf_link_event {
    weft_entity source, target;
    bool made;
} wf_link_event;

/// Room for one value.
typedef struct wf_link_value {
    _Alignas(WEFT_MAX_LINK_ALIGN) char bytes[WEFT_MAX_LINK_SIZE];
} wf_link_value;

struct wf_link {
    wf_component value; // its name, type, defaults and number among types; first, for files
    uint32_t index;
    bool many, symmetric, observed;
    weft_link_rule rule;
    wf_link_side sides[2];
    uint64_t count;  // of the first side's entities
    uint64_t change; // the change number of its last change; zero if it has had none
    const weft_world *world;
    const wf_table *table; // the world's, or that of a load

    /// A queue of dead targets whose sources are to be destroyed. Each is one more than an index.
    uint32_t first_doomed, last_doomed;

    weft_link_fn *on_link, *on_unlink;
    void *user;
    WF_VEC(wf_link_event) events;
    wf_bytes event_values;
};

/// The numbers of components and channels come before this.
enum { WF_FIRST_LINK_TYPE = WEFT_MAX_COMPONENTS + WEFT_MAX_CHANNELS + 1 };

/// One change ends at most two links, and makes one.
enum { WF_EVENTS_PER_LINK = 3 };

/// Runs the body for each kind, in the order of registering.
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is declared here
#define WF_EACH_LINK(link, world)                                                                  \
    for (uint32_t link##_at = 0; link##_at < wf_store_of(world)->links.count; link##_at++)         \
        for (wf_link *link = wf_store_of(world)->links.items[link##_at]; link; link = NULL)
// NOLINTEND(bugprone-macro-parentheses)

/// Handles set this bit, so that a component's handle is never taken for one.
enum { WF_LINK_HANDLE = 1 << 24 };

WF_INLINE weft_link wf_link_handle(const weft_world *world, const wf_link *link) {
    return (weft_link){world->tag | WF_LINK_HANDLE | link->index};
}

weft_status wf_bad_link(const weft_world *world, weft_link handle, const char *call)
    __attribute__((cold));

WF_INLINE weft_status wf_link_get(const weft_world *world, weft_link handle, const char *call,
                                  wf_link **out) {
    uint64_t index = handle.id ^ world->tag ^ WF_LINK_HANDLE;
    if (WF_UNLIKELY(index >= wf_store_of(world)->links.count)) {
        wf_bad_link(world, handle, call);
        return WEFT_ERROR_HANDLE;
    }
    *out = wf_store_of(world)->links.items[index];
    return WEFT_OK;
}

WF_INLINE weft_status wf_check_direction(const weft_world *world, weft_direction direction,
                                         const char *call) {
    if (WF_LIKELY((uint32_t)direction <= WEFT_TO_SOURCES)) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: the direction is WEFT_TO_TARGETS or WEFT_TO_SOURCES",
            call);
    return WEFT_ERROR_ARGUMENT;
}

/// Makes every list tidy, and gives a stamp to each page that has been written.
void wf_links_stamp(weft_world *world);
/// Names the content of a kind whose pages all have stamps.
uint64_t wf_link_digest(const wf_link *link);

/// weft_link_add for a caller that has entered. A failure leaves `*out` as it was.
weft_status wf_link_add(weft_world *world, const weft_link_desc *desc, wf_link **out);

/// NULL if there is none. It is a wf_find_fn.
void *wf_link_named(const weft_world *world, const char *name);

WF_INLINE const char *wf_link_name(const wf_link *link) {
    return link->value.type.name;
}

WF_INLINE wf_link_side *wf_link_side_of(const wf_link *link, weft_direction direction) {
    return (wf_link_side *)&link->sides[link->symmetric ? WEFT_TO_TARGETS : direction];
}

/// Zero for an index that has never been handed out.
WF_INLINE uint32_t wf_generation_at(const wf_table *table, uint32_t index) {
    if (WF_UNLIKELY(index >= table->used)) return 0;
    return wf_page_record(table->pages.items, (weft_entity){index})->generation;
}

/// The live entity at an index.
WF_INLINE weft_entity wf_entity_at(const wf_table *table, uint32_t index) {
    return (weft_entity){(uint64_t)wf_generation_at(table, index) << 32 | index};
}

WF_INLINE bool wf_lives(const wf_table *table, weft_entity entity) {
    return entity.id >> 32 & 1 && wf_generation_at(table, (uint32_t)entity.id) == entity.id >> 32;
}

/// True if it was once alive, and so can never be again.
WF_INLINE bool wf_has_died(const wf_table *table, weft_entity entity) {
    // A retired record has generation zero, which this makes the highest.
    return entity.id >> 32 & 1 && (uint32_t)entity.id < table->used &&
           wf_generation_at(table, (uint32_t)entity.id) - 1 >= entity.id >> 32;
}

WF_INLINE bool wf_is_history(const wf_link *link, weft_entity target) {
    return link->rule == WEFT_LINK_KEEP && wf_has_died(link->table, target);
}

WF_INLINE bool wf_may_target(const wf_link *link, weft_entity target) {
    return wf_lives(link->table, target) || wf_is_history(link, target);
}

/// A live entity's list, for the thread that has the world, or for any while the kind is tidy.
WF_INLINE weft_links wf_links_of(const wf_link *link, weft_entity entity,
                                 weft_direction direction) {
    const wf_link_side *side = wf_link_side_of(link, direction);
    if (WF_UNLIKELY(side->first_untidy)) wf_list_tidy(side, (uint32_t)entity.id);
    return wf_list_read(side, (uint32_t)entity.id);
}

/// Whether a live entity has a list of any kind on that side. All must be tidy.
WF_INLINE bool wf_has_links(const weft_world *world, weft_entity entity, weft_direction side) {
    WF_EACH_LINK(link, world) {
        if (wf_list_has_any(&link->sides[side], (uint32_t)entity.id)) return true;
    }
    return false;
}

void wf_links_tidy_fully(const weft_world *world);
/// Makes every list of every kind tidy. It must precede WF_PARALLEL.
WF_INLINE void wf_links_tidy(const weft_world *world) {
    if (wf_store_of(world)->links.count > 0) wf_links_tidy_fully(world);
}

void wf_links_shrink(weft_world *world);
void wf_links_free(weft_world *world);

/// A kind like `link` with no links and no observers, in which to build what will replace its own.
wf_link wf_link_blank(const wf_link *link, const wf_table *table);
/// Frees a kind's links.
void wf_link_clear(const weft_world *world, wf_link *link);
/// Gives a kind the links of such a copy, which is left with none.
void wf_link_replace(const weft_world *world, wf_link *link, wf_link *built);

// Changes to one link. The source is alive, and the target is alive or history. They leave events
// for wf_link_tell. Unless the kind is observed, any one thread at a time may make them.

/// False, with nothing changed or reported, if memory ran out. NULL `data` is the default.
bool wf_link_set(const weft_world *world, wf_link *link, weft_entity source, weft_entity target,
                 const void *data);
/// The target may be any handle, and null stands for all. This one tells observers itself.
void wf_link_remove(weft_world *world, wf_link *link, weft_entity source, weft_entity target);

void wf_link_tell_fully(weft_world *world, wf_link *link);
WF_INLINE void wf_link_tell(weft_world *world, wf_link *link) {
    if (WF_UNLIKELY(link->events.count > 0)) wf_link_tell_fully(world, link);
}

/// Makes room for the events of `count` changes.
bool wf_link_reserve_events(const weft_world *world, wf_link *link, size_t count);

/// Links to make together. Their ends may be ids that have yet to be taken.
typedef struct wf_new_links {
    wf_link *link;
    uint32_t count;
    const weft_entity *sources, *targets;
    const char *values; // NULL for the default
    uint64_t *notes;    // what a reserve leaves for its commit, for each link
} wf_new_links;

/// On failure nothing has changed or been reported. On success the kind may not be read or changed
/// until one of the next two calls.
bool wf_new_links_reserve(const weft_world *world, wf_new_links *links);
void wf_new_links_cancel(const weft_world *world, wf_new_links *links);
void wf_new_links_commit(const weft_world *world, wf_new_links *links);

/// Checks the ends, and makes the links: all or none. It reports nothing, and returns
/// WEFT_ERROR_MEMORY, or WEFT_ERROR_HANDLE with the position of a bad pair in `*bad`.
weft_status wf_links_add(const weft_world *world, wf_new_links *links, uint32_t *bad);

/// Stores up to `capacity` links of a tidy kind, as weft_link_list does.
void wf_link_list_all(const wf_link *link, weft_entity *sources, weft_entity *targets, char *values,
                      uint64_t capacity);

// Deaths.

/// Whether destroying the entity could call an observer of links, or destroy a source.
bool wf_links_fence_death(const weft_world *world, weft_entity entity);
/// Whether destroying any entity could destroy a source.
bool wf_links_may_cascade(const weft_world *world);
/// Applies the rules to the links of an entity that is about to die. It needs no memory.
void wf_links_forget(weft_world *world, weft_entity entity);
/// Tells observers that every link ends, as the world does.
void wf_links_tell_end(weft_world *world);

/// How far the sources of the first dead target in a kind's queue have been destroyed.
typedef struct wf_doomed {
    wf_link *link;
    uint32_t done;
} wf_doomed;

/// The next live entity that those rules destroy, or null. Call it until then before any spawn.
/// `place` starts zeroed.
weft_entity wf_links_next_doomed(const weft_world *world, wf_doomed *place);

/// Links that a spawn or an import will make, for each kind. Zeroed is empty.
typedef struct wf_link_arrays {
    WF_VEC(weft_entity) sources;
    WF_VEC(weft_entity) targets;
    wf_bytes values;
    wf_new_links reserved;
} wf_link_arrays;

typedef WF_VEC(wf_link_arrays) wf_link_drafts;

/// Adds `count` links, which the caller fills in from position `*first`. NULL on failure.
wf_link_arrays *wf_drafts_extend(const weft_world *world, wf_link_drafts *drafts,
                                 const wf_link *link, size_t count, uint32_t *first);
/// Copies one link over another.
void wf_draft_move(const wf_link *link, wf_link_arrays *arrays, uint32_t to, uint32_t from);
/// The arrays as they stand.
wf_new_links wf_draft_links(wf_link *link, const wf_link_arrays *arrays);
bool wf_drafts_reserve(const weft_world *world, wf_link_drafts *drafts);
void wf_drafts_commit(const weft_world *world, wf_link_drafts *drafts);
/// Cancels what is reserved and not committed.
void wf_drafts_free(const weft_world *world, wf_link_drafts *drafts);
/// wf_link_tell for every kind.
void wf_links_tell(weft_world *world);

#endif
