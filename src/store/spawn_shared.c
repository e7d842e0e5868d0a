// Pointing the shared values of a prefab's copies at their own copy.
//
// Each copy then has a value of its own, and so a group of its own, which must be found before the
// spawn commits. So the ids are forecast. The rows are built with the other copies, and then moved.
#include "store/rows_replace.h"
#include "store/spawning.h"

static size_t entity_count(const wf_spawning *job) {
    return (size_t)job->node_count * job->spawn->count;
}

// Rewrites the fields that point into the subtree, or with no `out` only says whether any does.
static bool remap_value(const wf_spawning *job, const wf_shared *shared, uint32_t copy, char *out) {
    const wf_type *type = &shared->component->type;
    bool any = false;
    if (out) memcpy(out, shared->data, type->size);
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        uint32_t offset = type->entity_offsets.items[i];
        weft_entity entity;
        memcpy(&entity, shared->data + offset, sizeof entity);
        const wf_spawn_node *target = wf_spawn_node_of(job, entity);
        any |= target != NULL;
        if (!target || !out) continue;
        entity = job->regrouped[(size_t)(target - job->nodes) * job->spawn->count + copy].entity;
        memcpy(out + offset, &entity, sizeof entity);
    }
    return any;
}

static bool needs_remap(const wf_spawning *job, const wf_spawn_node *node,
                        const wf_shared *shared) {
    uint32_t slot = wf_slot_of(node->group->archetype, shared->component->index);
    return !(node == job->nodes && job->given[slot]) && remap_value(job, shared, 0, NULL);
}

// The bytes of the node's shared values that need rewriting.
static size_t bytes_to_remap(const wf_spawning *job, const wf_spawn_node *node) {
    size_t size = 0;
    for (uint32_t i = 0; i < node->group->archetype->shared_count; i++)
        if (needs_remap(job, node, node->group->shared[i]))
            size += node->group->shared[i]->component->type.size;
    return size;
}

static weft_status reserve_copy(const wf_spawning *job, const wf_spawn_node *node, uint32_t copy,
                                char *bytes, wf_group **out) {
    wf_archetype *archetype = node->group->archetype;
    const void *values[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t i = 0; i < archetype->shared_count; i++) {
        const wf_shared *shared = node->group->shared[i];
        const void **value = &values[wf_slot_of(archetype, shared->component->index)];
        *value = shared->data;
        if (!needs_remap(job, node, shared)) continue;
        remap_value(job, shared, copy, bytes);
        *value = bytes;
        bytes += shared->component->type.size;
    }
    WF_TRY(wf_group_pin(job->world, archetype, values, out));
    if (wf_group_reserve(job->world, *out, ++(*out)->incoming)) return WEFT_OK;
    return wf_no_room(job->world, "making room for entities");
}

weft_status wf_regroup_reserve(wf_spawning *job) {
    const weft_allocator *allocator = &job->world->allocator;
    size_t most = 0;
    for (uint32_t n = 0; n < job->node_count; n++) {
        size_t size = bytes_to_remap(job, &job->nodes[n]);
        most = WF_MAX(most, size);
    }
    if (most == 0) return WEFT_OK;
    job->regrouped = wf_alloc(allocator, (uint64_t)entity_count(job) * sizeof *job->regrouped);
    char *bytes = job->regrouped ? wf_alloc(allocator, most) : NULL;
    if (!bytes) return wf_no_memory(job->world, "spawning entities");
    wf_id_forecast ids = wf_id_forecast_begin(job->world);
    for (size_t i = 0; i < entity_count(job); i++)
        job->regrouped[i].entity = wf_id_forecast_next(job->world, &ids);
    weft_status status = WEFT_OK;
    for (uint32_t n = 0, count = job->spawn->count; n < job->node_count; n++) {
        if (bytes_to_remap(job, &job->nodes[n]) == 0) continue;
        for (uint32_t copy = 0; status == WEFT_OK && copy < count; copy++)
            status = reserve_copy(job, &job->nodes[n], copy, bytes,
                                  &job->regrouped[(size_t)n * count + copy].group);
    }
    wf_free(allocator, bytes, most);
    return status;
}

void wf_regroup_commit(const wf_spawning *job) {
    for (size_t i = 0; i < entity_count(job); i++) {
        const wf_regrouped *copy = &job->regrouped[i];
        assert(wf_record_of(job->world, copy->entity));
        wf_row at = wf_row_of_live(job->world, copy->entity);
        if (copy->group && copy->group != at.chunk->group)
            wf_row_move(job->world, at, copy->group, copy->group->archetype->plan);
    }
}

void wf_regroup_release(const wf_spawning *job) {
    for (size_t i = 0; i < entity_count(job); i++)
        wf_group_release(job->world, job->regrouped[i].group);
    wf_free(&job->world->allocator, job->regrouped, entity_count(job) * sizeof *job->regrouped);
}
