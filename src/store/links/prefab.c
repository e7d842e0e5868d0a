// The links that a prefab's copies get: those of which a node is the source. A target in the
// prefab's subtree, or such an entity in a value, becomes the same copy's.
#include "store/rows_replace.h"
#include "store/spawning.h"

typedef struct copier {
    wf_spawning *job;
    weft_entity *ids; // that the copies will get, by node and copy; NULL until a link needs them
} copier;

static size_t ids_size(const wf_spawning *job) {
    return (size_t)job->node_count * job->spawn->count * sizeof(weft_entity);
}

static bool forecast_ids(copier *self) {
    const weft_world *world = self->job->world;
    if (self->ids) return true;
    self->ids = wf_alloc(&world->allocator, ids_size(self->job));
    wf_id_forecast forecast = wf_id_forecast_begin(world);
    for (size_t i = 0; self->ids && i < ids_size(self->job) / sizeof(weft_entity); i++)
        self->ids[i] = wf_id_forecast_next(world, &forecast);
    return self->ids != NULL;
}

static weft_entity in_copy(const copier *self, weft_entity entity, uint32_t copy) {
    const wf_spawning *job = self->job;
    const wf_spawn_node *node = wf_spawn_node_of(job, entity);
    return node ? self->ids[(size_t)(node - job->nodes) * job->spawn->count + copy] : entity;
}

static bool copy_link(copier *self, const wf_link *link, weft_entity source, weft_links links,
                      uint32_t at) {
    wf_spawning *job = self->job;
    const wf_type *type = &link->value.type;
    weft_entity target = links.entities[at];
    // A partner outside the subtree has room for one link only, and keeps the prefab's.
    if (link->symmetric && !link->many && !wf_spawn_node_of(job, target)) return true;
    uint32_t first;
    wf_link_arrays *arrays = forecast_ids(self) ? wf_drafts_extend(job->world, &job->links, link,
                                                                   job->spawn->count, &first)
                                                : NULL;
    for (uint32_t copy = 0; arrays && copy < job->spawn->count; copy++) {
        arrays->sources.items[first + copy] = in_copy(self, source, copy);
        arrays->targets.items[first + copy] = in_copy(self, target, copy);
        if (!links.values) continue;
        char *value = arrays->values.data + (size_t)(first + copy) * type->size;
        memcpy(value, (const char *)links.values + (size_t)at * type->size, type->size);
        for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
            char *field = value + type->entity_offsets.items[i];
            weft_entity entity;
            memcpy(&entity, field, sizeof entity);
            entity = in_copy(self, entity, copy);
            memcpy(field, &entity, sizeof entity);
        }
    }
    return arrays != NULL;
}

weft_status wf_spawn_links_reserve(wf_spawning *job) {
    const weft_world *world = job->world;
    copier self = {job};
    bool reserved = true;
    WF_EACH_LINK(link, world) {
        for (uint32_t node = 0; link->count > 0 && node < job->node_count; node++) {
            weft_entity source = job->nodes[node].source;
            weft_links links = wf_links_of(link, source, WEFT_TO_TARGETS);
            for (uint32_t i = 0; reserved && i < links.count; i++)
                reserved = copy_link(&self, link, source, links, i);
        }
    }
    wf_free(&world->allocator, self.ids, ids_size(job));
    if (reserved && wf_drafts_reserve(world, &job->links)) return WEFT_OK;
    return wf_no_memory(world, "copying a prefab's links");
}
