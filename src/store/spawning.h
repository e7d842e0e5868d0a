// One call of wf_entities_spawn, as spawn.c and spawn_shared.c see it.
#ifndef WF_STORE_SPAWNING_H
#define WF_STORE_SPAWNING_H

#include "store/change.h"
#include "store/links/link.h"

/// One entity of a prefab's subtree, and the run of rows that its copies get.
typedef struct wf_spawn_node {
    weft_entity source;
    wf_group *group; // pinned
    uint32_t first_row;
} wf_spawn_node;

/// A new entity, and the group to which its rewritten shared values take it, if any.
typedef struct wf_regrouped {
    weft_entity entity;
    wf_group *group; // pinned
} wf_regrouped;

typedef struct wf_spawning {
    weft_world *world;
    const wf_spawn *spawn;
    wf_spawn_node *nodes;
    uint32_t node_count;
    wf_group *parent_group;                            // if the parent has yet to gain WF_CHILDREN
    wf_regrouped *regrouped;                           // by node and copy; NULL if none needs it
    const wf_value *given[WEFT_MAX_ENTITY_COMPONENTS]; // by slot of the root
    wf_map by_source;                                  // nodes, if there are several
    wf_link_drafts links; // that the copies get; set only with a prefab
} wf_spawning;

/// NULL if the entity is not in the prefab's subtree.
WF_INLINE const wf_spawn_node *wf_spawn_node_of(const wf_spawning *job, weft_entity source) {
    return source.id == job->nodes->source.id ? job->nodes : wf_map_get(&job->by_source, source.id);
}

/// Finds the groups of the copies whose shared values point into the subtree, and reserves a row in
/// each. Every node must have its own rows reserved. Release it on failure too.
weft_status wf_regroup_reserve(wf_spawning *job);
/// Moves them there, once they have their ids.
void wf_regroup_commit(const wf_spawning *job);
void wf_regroup_release(const wf_spawning *job);

/// Reserves `links`, which must be zeroed, for the ids that the copies will get.
weft_status wf_spawn_links_reserve(wf_spawning *job);

#endif
