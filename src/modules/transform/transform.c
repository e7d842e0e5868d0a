// Installs the transform module, and runs its plan over the hierarchy in each step.
#include "plan.h"

#include <weft/jobs.h>

/// Groups in one range of a parallel stage: about two microseconds of work.
enum { RANGE_GROUPS = 64 };

static const char flat_name[] = "transform flat", tree_name[] = "transform tree";

typedef struct tree {
    tree_plan plan;
    void (*compute)(tree_plan *plan, uint32_t begin, uint32_t end);
    uint32_t stage_first;
    bool any_touched;
} tree;

static void touch_chunk(weft_batch *batch) {
    tree *t = batch->user;
    t->plan.chunks[batch->ordinal].touched = t->any_touched = true;
}

static void compute_range(uint32_t begin, uint32_t end, void *user) {
    tree *t = user;
    t->compute(&t->plan, t->stage_first + begin, t->stage_first + end);
}

static void run_stages(tree *t, weft_pool *pool) {
    for (uint32_t i = 0; i < t->plan.stage_count; i++) {
        tree_stage stage = t->plan.stages[i];
        t->stage_first = stage.first;
        if (stage.parallel) {
            weft_parallel_for(pool, stage.count, RANGE_GROUPS, compute_range, t);
        } else {
            compute_range(0, stage.count, t);
        }
    }
}

static void propagate(weft_batch *batch) {
    tree *t = batch->user;
    tree_plan *plan = &t->plan;
    weft_each_desc changed = {touch_chunk, .serial = true, .unfiltered = plan->behind};
    t->any_touched = false;
    plan->behind = !wm_tree_plan_update(plan, batch) || weft_batch_each(batch, &changed) != WEFT_OK;
    if (plan->behind) {
        weft_batch_fail(batch, WEFT_ERROR_MEMORY,
                        "out of memory ordering the hierarchy: its matrices wait for a later step");
        return;
    }
    if (!t->any_touched && !(plan->has_orphans && plan->layout_changed)) return;
    run_stages(t, batch->pool);
    // A written term would mark every chunk. This marks just those in which a matrix differs.
    for (uint32_t i = 0; i < plan->chunk_count; i++) {
        tree_chunk *chunk = &plan->chunks[i];
        if (chunk->moved)
            weft_lookup_edit(batch, TERM_EDIT, chunk->entities[0], sizeof(weft_matrix));
        chunk->touched = false;
        atomic_init(&chunk->moved, false);
    }
}

static void release_tree(void *user) {
    tree *t = user;
    weft_allocator allocator = t->plan.allocator;
    wm_tree_plan_release(&t->plan);
    allocator.release(t, sizeof *t, _Alignof(tree), allocator.user);
}

static weft_component add_transform(weft_world *world) {
    return weft_component_add(
        world, &(weft_component_desc){
                   .name = "Transform",
                   .size = sizeof(weft_transform),
                   .kind = WEFT_KIND_SPLIT,
                   .fields = {WEFT_FIELD(weft_transform, position, WEFT_F32),
                              WEFT_FIELD(weft_transform, rotation, WEFT_F32),
                              WEFT_FIELD(weft_transform, scale, WEFT_F32)},
                   .defaults = &(weft_transform){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}}});
}

static weft_component add_matrix(weft_world *world) {
    return weft_component_add(
        world, &(weft_component_desc){.name = "WorldMatrix",
                                      .size = sizeof(weft_matrix),
                                      .align = sizeof(weft_matrix),
                                      .fields = {WEFT_FIELD(weft_matrix, m, WEFT_F32)},
                                      .defaults = &wm_identity});
}

// Both systems take in disabled entities and prefabs, so that switching a parent off does not move
// its children. Both watch the matrix too, to undo what others write there.

static weft_system add_flat(weft_world *world, weft_transform_desc desc, weft_transform_module m) {
    return weft_system_add(
        world, &(weft_system_desc){.name = flat_name,
                                   .terms = {WEFT_CHANGED(WEFT_READ(m.transform)),
                                             WEFT_CHANGED(WEFT_WRITE(m.matrix)),
                                             WEFT_WITHOUT(WEFT_PARENT), WEFT_WITHOUT(WEFT_CHILDREN),
                                             WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED)),
                                             WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB))},
                                   .each = WEFT_KERNEL_PICK(wm_transform_flat, desc.isa),
                                   .phase = desc.phase,
                                   .vectorised = true});
}

static weft_system add_tree(weft_world *world, weft_transform_desc desc, weft_transform_module m,
                            tree *t) {
    return weft_system_add(
        world,
        &(weft_system_desc){
            .name = tree_name,
            .terms = {WEFT_CHANGED(WEFT_READ(m.transform)), WEFT_CHANGED(WEFT_READ(m.matrix)),
                      WEFT_CHANGED(WEFT_ANY(WEFT_READ(WEFT_PARENT))),
                      WEFT_ANY(WEFT_READ(WEFT_CHILDREN)), WEFT_WRITE_LOOKUP(m.matrix),
                      WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED)),
                      WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB))},
            .once = propagate,
            .user = t,
            .phase = desc.phase,
            .release = release_tree});
}

static bool add_systems(weft_world *world, weft_transform_desc desc, weft_transform_module *m) {
    weft_world_info info = weft_world_inspect(world);
    tree *t = info.allocator.allocate(sizeof *t, _Alignof(tree), info.allocator.user);
    if (!t) {
        module_fail(&info.logger, WEFT_ERROR_MEMORY,
                    "out of memory installing the transform module");
        return false;
    }
    *t = (tree){.plan.allocator = info.allocator,
                .compute = WEFT_KERNEL_PICK(wm_transform_groups, desc.isa)};
    m->flat = add_flat(world, desc, *m);
    m->tree = m->flat.id ? add_tree(world, desc, *m, t) : (weft_system){0};
    if (m->tree.id) return true;
    release_tree(t);
    if (m->flat.id) weft_system_remove(world, m->flat);
    return false;
}

weft_transform_module weft_transform_install(weft_world *world, const weft_transform_desc *desc) {
    weft_transform_desc chosen = desc ? *desc : (weft_transform_desc){0};
    if (!chosen.phase.id) chosen.phase = WEFT_PHASE_LATE;
    weft_transform_module module = {.transform = add_transform(world)};
    if (module.transform.id) module.matrix = add_matrix(world);
    if (!module.matrix.id) return (weft_transform_module){0};
    module.flat = weft_system_find(world, flat_name);
    module.tree = weft_system_find(world, tree_name);
    bool installed = (module.flat.id && module.tree.id) || add_systems(world, chosen, &module);
    return installed ? module : (weft_transform_module){0};
}
