// Parents and children. They are two ordinary components, so there is no archetype per parent.
//
// Read them as any other: weft_peek, a term or a lookup. Only the calls here, weft_spawn and
// weft_destroy change them. Children stay in the order in which they were attached.
#ifndef WEFT_HIERARCHY_H
#define WEFT_HIERARCHY_H

#include <weft/types.h>

WEFT_BEGIN_C

/// On every entity that has a parent.
typedef struct weft_parent {
    weft_entity entity;
    weft_entity previous, next; ///< Siblings, null at the ends.
} weft_parent;

/// On every entity that has, or once had, children.
typedef struct weft_children {
    weft_entity first, last;
    uint64_t count;
} weft_children;

// clang-format off
#define WEFT_PARENT (WEFT_LITERAL_(weft_component){3})   ///< A weft_parent.
#define WEFT_CHILDREN (WEFT_LITERAL_(weft_component){4}) ///< A weft_children.
// clang-format on

/// Makes `child` the last child of `parent`, taking it from its present one. A null parent detaches
/// it. Attaching to the present parent does nothing. WEFT_ERROR_CYCLE if `parent` is in `child`'s
/// subtree.
WEFT_API weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent);

/// As weft_set_parent, but the child stays where it is in the world: each of its components that
/// has a `reparent` callback, as the transform module's Transform does, gets the value that the
/// callback gives. WEFT_ERROR_CALLBACK, and no change, if a callback returns false, as under a
/// parent with a scale of zero.
WEFT_API weft_status weft_set_parent_in_place(weft_world *world, weft_entity child,
                                              weft_entity parent);

/// Removes WEFT_DISABLED from `root` and all its descendants, or adds it: all, or on failure none.
/// It does not remember which were disabled before, and does not affect children attached later.
WEFT_API weft_status weft_enable_subtree(weft_world *world, weft_entity root, bool enabled);

/// Stores up to `capacity` children in order, and returns how many there are. Any system may call
/// this.
WEFT_API uint32_t weft_list_children(const weft_world *world, weft_entity parent, weft_entity *out,
                                     uint32_t capacity);

WEFT_END_C

#endif
