// Lists of the groups that have shared values, so that a question about one archetype or one
// component never visits the groups of others.
//
//   archetype->shared_groups ─▶ group ─▶ group ─▶ group     all of its groups, in no order
//                                 │                 │
//   component->first_use ──────▶ use ────────────▶ use      those with rows, in iteration order
#ifndef WF_STORE_SHARED_LISTS_H
#define WF_STORE_SHARED_LISTS_H

#include "store/group.h"

/// One group's value of one shared component.
struct wf_shared_use {
    wf_shared_use *previous, *next;
    wf_shared *value;
};

typedef struct wf_shared_lists {
    wf_group *previous, *next; // among the archetype's
    wf_shared_use uses[];      // in slot order; they mean nothing while the group has no rows
} wf_shared_lists;

/// The size of what `group->shared` points at.
WF_INLINE size_t wf_shared_block_size(const wf_archetype *archetype) {
    return sizeof(wf_shared_lists) +
           archetype->shared_count * (sizeof(wf_shared *) + sizeof(wf_shared_use));
}

WF_INLINE wf_shared_lists *wf_lists_of(const wf_group *group) {
    assert(group->shared);
    return (wf_shared_lists *)(group->shared + group->archetype->shared_count);
}

void wf_lists_join_archetype(wf_group *group);
void wf_lists_leave_archetype(const wf_group *group);

/// For when the group goes last in the iteration order, and when it is taken out.
void wf_lists_join_components(const wf_store *store, const wf_group *group);
void wf_lists_leave_components(const wf_store *store, const wf_group *group);

#endif
