// Links between entities: owned by, aims at, member of, knows.
//
// A link goes from a source to a target, and is of a registered kind. Links are stored apart from
// the rows, so they make no archetype and move no row. They change only while no system runs.
//
// Every list of targets or sources is in canonical order: by the index of the entity, which is the
// low half of its id, and then by generation. It does not depend on how the links came about.
#ifndef WEFT_LINK_H
#define WEFT_LINK_H

#include <weft/batch.h>
#include <weft/component.h>
#include <weft/term.h>

WEFT_BEGIN_C

enum {
    WEFT_MAX_LINK_KINDS = 1024, ///< In one world.
    WEFT_MAX_LINK_SIZE = 256,   ///< Bytes in a link's value.
    WEFT_MAX_LINK_ALIGN = 16,
};

/// What becomes of a link when its target dies. A link always ends with its source.
typedef enum weft_link_rule {
    WEFT_LINK_DROP,
    WEFT_LINK_DESTROY_SOURCE, ///< Not for symmetric kinds.
    WEFT_LINK_KEEP,           ///< The source goes on naming the dead target, as history.
} weft_link_rule;

typedef enum weft_direction {
    WEFT_TO_TARGETS, ///< Up: from a source to what it links to.
    WEFT_TO_SOURCES, ///< Down: from a target to what links to it.
} weft_direction;

/// Told that a link has been made, or has ended. A dying entity is still alive. `value` lasts for
/// the call, and is NULL for a kind without one. It may do what a weft_observer_fn may.
typedef void weft_link_fn(weft_world *world, weft_entity source, weft_entity target,
                          const void *value, void *user);

typedef struct weft_link_desc {
    const char *name; ///< Unique among the world's kinds of link. Saves match by it.
    bool many;        ///< A source may have many targets. Otherwise a new one replaces the old.
    bool symmetric;   ///< A link from a to b is also one from b to a, with the same value.
    weft_link_rule on_target_death;
    size_t size; ///< Of each link's value, which is plain bytes. Zero: none.
    size_t align;
    weft_field fields[WEFT_INLINE]; ///< These four are as in weft_component_desc.
    const weft_field *field_list;
    uint32_t field_count;
    const void *defaults;
    weft_link_fn *on_link; ///< Not called when a link only gets another value.
    weft_link_fn *on_unlink;
    void *user;
} weft_link_desc;

/// Registers a kind of link; everything in `desc` is copied. Null on failure. Registering the same
/// name, shape and layout again returns the same handle and replaces the observers.
WEFT_API weft_link weft_link_add(weft_world *world, const weft_link_desc *desc);

/// Null, with no message, if no kind has that name. Any system may call this.
WEFT_API weft_link weft_link_find(const weft_world *world, const char *name);

typedef struct weft_link_info {
    weft_link link;
    weft_link_desc desc; ///< With its fields in `field_list`. Pointers last as long as the world.
    uint64_t count;      ///< Links. A symmetric one counts once for each live end.
    size_t bytes;        ///< Of both directions, without what snapshots hold.
} weft_link_info;

/// Reports on the kind that was registered as number `index`, from 0. False, with no message, if
/// there are not so many. Any system may call this.
WEFT_API bool weft_link_at(const weft_world *world, uint32_t index, weft_link_info *out);

/// Links `source` to `target`, or gives that link a new value. NULL `data` is the default, and
/// `size` is checked unless zero. Both must be alive, except the target of a WEFT_LINK_KEEP kind.
WEFT_API weft_status weft_set_link(weft_world *world, weft_entity source, weft_link link,
                                   weft_entity target, const void *data, size_t size);

/// Ends the link, if there is one. A null target ends all of the source's. It needs no memory.
WEFT_API weft_status weft_remove_link(weft_world *world, weft_entity source, weft_link link,
                                      weft_entity target);

/// The same two as commands: see command.h. Either end may be a provisional handle. A link whose
/// target has died by its turn is skipped and counted, unless its kind is WEFT_LINK_KEEP.
WEFT_API weft_status weft_defer_set_link(weft_commands *commands, weft_entity source,
                                         weft_link link, weft_entity target, const void *data,
                                         size_t size);
WEFT_API weft_status weft_defer_remove_link(weft_commands *commands, weft_entity source,
                                            weft_link link, weft_entity target);

typedef struct weft_bulk_link_desc {
    uint32_t count;
    const weft_entity *sources, *targets; ///< `count` of each, in any order.
    const void *values;                   ///< NULL, or `count` values end to end.
    size_t size;                          ///< Of one value; checked unless zero.
    bool remove;                          ///< Ends the links instead of making them.
} weft_bulk_link_desc;

/// weft_set_link or weft_remove_link for each pair in turn: all, or on failure none. An observer's
/// call may be delayed until later pairs have changed too. The arrays may be lists that
/// weft_link_peek gave.
WEFT_API weft_status weft_bulk_link(weft_world *world, weft_link link,
                                    const weft_bulk_link_desc *desc);

/// One entity's targets or sources, in canonical order. The world owns them.
typedef struct weft_links {
    const weft_entity *entities;
    /// A value for each target, end to end. NULL for the sources of a kind that is not symmetric:
    /// values are stored with the source.
    const void *values;
    uint32_t count;
} weft_links;

/// An entity's links, until any link changes or any entity is destroyed. Empty, with no message,
/// for a dead entity. Not for systems: they use a term.
WEFT_API weft_links weft_link_peek(const weft_world *world, weft_entity entity, weft_link link,
                                   weft_direction direction);

/// Stores up to `capacity` of all the links of a kind, in canonical order of source and then of
/// target, and returns how many there are. Any of the arrays may be NULL. `size` is that of one
/// value, and is checked unless zero. Any system may call this.
WEFT_API uint64_t weft_link_list(const weft_world *world, weft_link link, weft_entity *sources,
                                 weft_entity *targets, void *values, size_t size,
                                 uint64_t capacity);

typedef struct weft_walk_desc {
    weft_entity from; ///< Alive. It is not visited.
    weft_direction direction;
    uint32_t max_depth; ///< Zero: no limit.
    /// Gets each entity, the one from which it was reached, and its distance in links. It may read
    /// what its caller may. False ends the walk.
    bool (*visit)(weft_entity entity, weft_entity previous, uint32_t depth, void *user);
    void *user;
} weft_walk_desc;

/// Visits each live entity that links lead to, once, nearest first and then in canonical order of
/// each list. Cycles are safe. WEFT_ERROR_MEMORY ends it part way. Any system may call this.
WEFT_API weft_status weft_link_walk(const weft_world *world, weft_link link,
                                    const weft_walk_desc *desc);

// Terms, for queries and systems. The filters choose rows one by one, as enable bits do.

static inline weft_term weft_link_term_(weft_term_kind kind, weft_link link, weft_entity entity,
                                        weft_component component) {
    weft_term term = WEFT_ON_COMPONENT_(kind, 0, component);
    term.link = link;
    term.entity = entity;
    return term;
}

// clang-format off
#define WEFT_ON_LINK_(kind, link, entity)                                                          \
    weft_link_term_(kind, link, entity, WEFT_LITERAL_(weft_component){0})
// clang-format on

/// The batch reads any entity's targets, or its sources. These two filter nothing.
#define WEFT_TARGETS(link) WEFT_ON_LINK_(WEFT_TERM_TARGETS, link, WEFT_NO_ENTITY)
#define WEFT_SOURCES(link) WEFT_ON_LINK_(WEFT_TERM_SOURCES, link, WEFT_NO_ENTITY)
/// Rows that have any target, or this one. The batch may read targets.
#define WEFT_HAS_TARGET(link) WEFT_ON_LINK_(WEFT_TERM_HAS_TARGET, link, WEFT_NO_ENTITY)
#define WEFT_LINKED_TO(link, target) WEFT_ON_LINK_(WEFT_TERM_LINKED_TO, link, target)
/// Rows that are the target of any link. The batch may read sources.
#define WEFT_HAS_SOURCE(link) WEFT_ON_LINK_(WEFT_TERM_HAS_SOURCE, link, WEFT_NO_ENTITY)
/// Rows with a target that has the component, switched on or not. The batch may read targets, and
/// the component as through a lookup. With WEFT_OPTIONAL it filters nothing.
#define WEFT_READ_TARGET(link, component)                                                          \
    weft_link_term_(WEFT_TERM_READ_TARGET, link, WEFT_NO_ENTITY, component)
/// The rows that one of the four filters above would leave out.
#define WEFT_NOT(term) weft_term_flagged_(term, WEFT_TERM_NEGATED)
/// For WEFT_LINKED_TO and WEFT_READ_TARGET on a kind with one target: also tries the target's
/// target, and so on, until one matches.
#define WEFT_UP(term) weft_term_flagged_(term, WEFT_TERM_UP)

/// Fills `out` with the links, in the term's direction, of `count` entities: `batch->entities`, or
/// any others. Those of a dead entity, or of a refused access, are empty. Returns their total. Jobs
/// that the callback waits for may call this too.
WEFT_API uint64_t weft_batch_gather_links(weft_batch *batch, uint32_t term,
                                          const weft_entity *entities, uint32_t count,
                                          weft_links *out);

/// The same for one entity.
WEFT_INLINE_API weft_links weft_batch_links(weft_batch *batch, uint32_t term, weft_entity entity) {
    weft_links links;
    (void)weft_batch_gather_links(batch, term, &entity, 1, &links);
    return links;
}

/// Fills `out` with an item of `size` bytes for each of the batch's rows. For WEFT_READ_TARGET that
/// is the component of the first target that has it, or else the default. For the other terms it is
/// the first entity of the row's list, or null. Returns how many rows had one.
WEFT_API uint32_t weft_batch_follow(weft_batch *batch, uint32_t term, void *out, size_t size);

/// The entity's position in a list, or `links.count` if it is not there.
WEFT_INLINE_API uint32_t weft_links_position(weft_links links, weft_entity entity) {
    uint64_t key = entity.id << 32 | entity.id >> 32;
    uint32_t low = 0, high = links.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t id = links.entities[middle].id;
        if (id == entity.id) return middle;
        if ((id << 32 | id >> 32) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return links.count;
}

WEFT_END_C

#endif
