// The changes that can be made to entities. Direct calls and playback both come through here.
//
// Each reserves and then commits: on failure it reports the error and nothing observable has
// changed. The world must be open, rows alive and values checked. Observers run with the world
// deferring, and what they queue is the caller's to play back.
#ifndef WF_STORE_CHANGE_H
#define WF_STORE_CHANGE_H

#include "store/observer.h"
#include "store/rows.h"

#include <weft/buffer.h>
#include <weft/hierarchy.h>

/// What to do if the entity already has the component.
typedef enum wf_put { WF_PUT_KEEP, WF_PUT_REPLACE, WF_PUT_APPEND } wf_put;

weft_status wf_entity_put(weft_world *world, wf_row at, const wf_value *value, wf_put put);
weft_status wf_entity_remove(weft_world *world, wf_row at, const wf_component *component);
weft_status wf_entity_enable(weft_world *world, wf_row at, const wf_component *component,
                             bool enabled);
/// With its descendants, deepest first, and then the sources that the rules of links destroy.
void wf_entity_destroy(weft_world *world, wf_row at);
/// `parent` is alive or null.
weft_status wf_entity_set_parent(weft_world *world, weft_entity child, weft_entity parent);
/// The same, with the values that the child's `reparent` hooks give.
weft_status wf_entity_set_parent_in_place(weft_world *world, weft_entity child, weft_entity parent);
/// Removes WF_DISABLED from `root` and its descendants, or adds it.
weft_status wf_subtree_enable(weft_world *world, weft_entity root, bool enabled);

weft_status wf_lacks(const weft_world *world, wf_row at, const wf_component *component)
    __attribute__((cold));
weft_status wf_check_enableable(const weft_world *world, const wf_component *component);

weft_status wf_wrong_kind(const weft_world *world, const wf_component *component, const char *call)
    __attribute__((cold));

weft_buffer wf_buffer_view(const weft_world *world, const wf_component *component,
                           wf_buffer *buffer);

typedef struct wf_spawn {
    uint32_t count;
    weft_entity prefab, parent; // alive or null
    const wf_value *values;     // of two for one component, the later counts
    uint32_t value_count;
    /// If set, and observers are to be told, it is called first. It may move rows.
    void (*before_observers)(weft_world *world, void *user);
    void *user;
    /// If set, it may write the roots' rows once they are visible, before anything else sees them.
    void (*overwrite)(wf_group *group, uint32_t first_row, void *user);
} wf_spawn;

/// A name is its entity's own, so the copies of a prefab's root do without it.
WF_INLINE bool wf_root_copies(const weft_world *world, const wf_component *component) {
    return component->index != WF_PREFAB && component != wf_store_of(world)->names;
}

/// `out` may be NULL. It is filled before any observer is called.
weft_status wf_entities_spawn(weft_world *world, const wf_spawn *spawn, weft_entity *out);

/// Rows of one group: all of them, or those of the listed entities.
typedef struct wf_selection {
    wf_group *group;
    const weft_entity *entities; // NULL for all
    uint32_t count;
} wf_selection;

/// Each group is selected at most once.
weft_status wf_bulk_put(weft_world *world, const wf_selection *selections, uint32_t count,
                        const wf_value *value, wf_put put);
weft_status wf_bulk_remove(weft_world *world, const wf_selection *selections, uint32_t count,
                           wf_component *component);
/// A selection whose group is in the hierarchy must list its entities, as all must while
/// wf_links_may_cascade.
void wf_bulk_destroy(weft_world *world, const wf_selection *selections, uint32_t count);

// The parts that those are made of.

/// A live entity's WF_PARENT or WF_CHILDREN, or NULL if it has none. Editing needs one, and marks
/// it as changed.
const void *wf_hierarchy_peek(const weft_world *world, weft_entity entity, uint32_t component);
void *wf_hierarchy_edit(weft_world *world, weft_entity entity, uint32_t component);

/// Pins the group to which gaining or losing one takes an entity, and reserves one more incoming
/// row there. If `*out` is set, the caller releases it, on failure too.
weft_status wf_hierarchy_prepare(weft_world *world, weft_entity entity, uint32_t component,
                                 wf_group **out);
/// Moves the entity there, with an empty value if it gains one. The group stays pinned.
void wf_hierarchy_commit(weft_world *world, weft_entity entity, uint32_t component,
                         wf_group *group);

/// wf_entity_set_parent, but wf_observe_new_parent is the caller's to call.
weft_status wf_child_move(weft_world *world, weft_entity child, weft_entity parent);

/// Makes `child` the last child of `parent`. They must have WF_PARENT and WF_CHILDREN.
void wf_child_append(weft_world *world, weft_entity child, weft_entity parent);

/// The entity after `entity` in a walk of `root`'s subtree, parents first. Null at the end.
weft_entity wf_subtree_next(const weft_world *world, weft_entity root, weft_entity entity);

/// Destroys every entity, children before parents.
/// `observe` tells observers first; what they queue is never played.
void wf_store_clear(weft_world *world, bool observe);
weft_status wf_store_init(weft_world *world);
/// Frees what is cached and not in use.
void wf_store_drain(weft_world *world);
void wf_store_shrink(weft_world *world);
void wf_store_free(weft_world *world);

#endif
