// Installs the transform module, and takes the hierarchy through a step. tree.h has the design.
#include "tree.h"

#include <string.h>

/// Saves match systems by name, so these cannot change.
static const char lone_name[] = "transform flat", tree_name[] = "transform tree";

static void list_chunk(weft_batch *batch) {
    transform_tree *tree = batch->user;
    tree_chunk *chunk = &tree->chunks.items[batch->ordinal];
    *chunk =
        (tree_chunk){.matrices = (weft_matrix *)WEFT_CONST_COLUMN(batch, weft_matrix, TERM_MATRIX),
                     .entities = batch->entities,
                     .parents = WEFT_CONST_COLUMN(batch, weft_parent, TERM_PARENT),
                     .count = batch->count,
                     .leaves = !WEFT_CONST_COLUMN(batch, weft_children, TERM_CHILDREN)};
    transform_lanes(batch, chunk->lanes);
}

static bool list_chunks(transform_tree *tree) {
    weft_batch *batch = tree->batch;
    tree->chunk_count = batch->total_batches;
    tree->node_count = batch->total_rows;
    return TREE_RESERVE(tree, &tree->chunks, tree->chunk_count) &&
           TREE_RESERVE(tree, &tree->list, tree->chunk_count) &&
           TREE_RESERVE(tree, &tree->tasks, tree->node_count / LINK_COST) &&
           weft_batch_each(
               batch, &(weft_each_desc){list_chunk, .serial = true, .unfiltered = true}) == WEFT_OK;
}

static void touch_chunk(weft_batch *batch) {
    transform_tree *tree = batch->user;
    tree->chunks.items[batch->ordinal].touched = tree->any_touched = true;
}

/// Marks the chunks in which a matrix differs, where a written term would mark every chunk.
static void finish_step(transform_tree *tree) {
    for (uint32_t c = 0; c < tree->chunk_count; c++) {
        tree_chunk *chunk = &tree->chunks.items[c];
        if (chunk->moved)
            weft_lookup_edit(tree->batch, LOOKUP_MATRIX, chunk->entities[0], sizeof(weft_matrix));
        chunk->touched = false;
        chunk->composed = NULL;
        atomic_init(&chunk->moved, false);
    }
    for (uint32_t slot = 1; slot < tree->slot_count; slot++) {
        inner_chunk *inner = &tree->inner.items[slot];
        if (inner->flagged) memset(inner->flags, 0, inner->count);
        atomic_init(&inner->flagged, false);
    }
}

/// False if memory ran out.
static bool compute_tree(transform_tree *tree, const weft_world_info *world) {
    bool relaid = world->layout_version != tree->layout_version;
    // A restore puts back what the filter has yet to show, but not which parents had just left.
    bool restored = world->restores != tree->restores || tree->slot_count == 0;
    assert(relaid || !restored);
    tree->mode = world->mode;
    tree->dense = restored;
    tree->orphan_flags = restored ? NODE_DIRTY : 0;
    tree->any_touched = false;
    tree->task_count = 0;
    tree->links_left = tree->batch->total_rows / LINK_COST;
    weft_each_desc changed = {touch_chunk, .serial = true, .unfiltered = tree->behind};
    if ((relaid && !list_chunks(tree)) || weft_batch_each(tree->batch, &changed) != WEFT_OK ||
        (relaid && !wm_tree_update(tree, restored)))
        return false;
    tree->layout_version = world->layout_version;
    tree->restores = world->restores;
    if (!tree->any_touched && !tree->orphan_flags && !tree->dense) return true;
    wm_tree_compute_sparse(tree);
    if (tree->dense && !wm_tree_compute_dense(tree)) return false;
    wm_tree_compute_leaves(tree);
    finish_step(tree);
    return true;
}

static void run_tree(weft_batch *batch) {
    transform_tree *tree = batch->user;
    weft_world_info world = weft_world_inspect(batch->world);
    tree->batch = batch;
    tree->behind = !compute_tree(tree, &world);
    if (!tree->behind) return;
    wm_tree_clear(tree);
    tree->behind = true;
    weft_batch_fail(batch, WEFT_ERROR_MEMORY,
                    "out of memory ordering the hierarchy: its matrices wait for a later step");
}

static void release_tree(void *user) {
    transform_tree *tree = user;
    weft_allocator allocator = tree->allocator;
    wm_tree_clear(tree);
    allocator.release(tree, sizeof *tree, _Alignof(transform_tree), allocator.user);
}

static weft_component add_transform(weft_world *world) {
    return weft_component_add(
        world, &(weft_component_desc){
                   .name = TRANSFORM_NAME,
                   .size = sizeof(weft_transform),
                   .kind = WEFT_KIND_SPLIT,
                   .fields = {WEFT_FIELD(weft_transform, position, WEFT_F32),
                              WEFT_FIELD(weft_transform, rotation, WEFT_F32),
                              WEFT_FIELD(weft_transform, scale, WEFT_F32)},
                   .defaults = &(weft_transform){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}},
                   .reparent = wm_transform_reparent});
}

static weft_component add_matrix(weft_world *world) {
    return weft_component_add(
        world, &(weft_component_desc){.name = MATRIX_NAME,
                                      .size = sizeof(weft_matrix),
                                      .align = sizeof(weft_matrix),
                                      .fields = {WEFT_FIELD(weft_matrix, m, WEFT_F32)},
                                      .defaults = &wm_identity});
}

// Both systems take in disabled entities and prefabs, so that switching a parent off does not move
// its children. Both watch the matrix too, to undo what others write there.

static weft_system add_lone(weft_world *world, weft_transform_desc desc, weft_transform_module m) {
    return weft_system_add(
        world, &(weft_system_desc){.name = lone_name,
                                   .terms = {WEFT_CHANGED(WEFT_READ(m.transform)),
                                             WEFT_CHANGED(WEFT_WRITE(m.matrix)),
                                             WEFT_WITHOUT(WEFT_PARENT), WEFT_WITHOUT(WEFT_CHILDREN),
                                             WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED)),
                                             WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB))},
                                   .each = WEFT_KERNEL_PICK_WIDE(wm_transform_lone, desc.isa),
                                   .phase = desc.phase,
                                   .vectorised = true});
}

static weft_system add_tree(weft_world *world, weft_transform_desc desc, weft_transform_module m,
                            transform_tree *tree) {
    return weft_system_add(
        world,
        &(weft_system_desc){
            .name = tree_name,
            .terms = {WEFT_CHANGED(WEFT_READ(m.transform)), WEFT_CHANGED(WEFT_READ(m.matrix)),
                      WEFT_CHANGED(WEFT_ANY(WEFT_READ(WEFT_PARENT))),
                      WEFT_ANY(WEFT_READ(WEFT_CHILDREN)), WEFT_WRITE_LOOKUP(m.matrix),
                      WEFT_READ_LOOKUP(m.transform), WEFT_READ_LOOKUP(WEFT_PARENT),
                      WEFT_READ_LOOKUP(WEFT_CHILDREN), WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED)),
                      WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB))},
            .once = run_tree,
            .user = tree,
            .phase = desc.phase,
            .release = release_tree});
}

static bool add_systems(weft_world *world, weft_transform_desc desc, weft_transform_module *m) {
    weft_world_info info = weft_world_inspect(world);
    transform_tree *tree =
        info.allocator.allocate(sizeof *tree, _Alignof(transform_tree), info.allocator.user);
    if (!tree) {
        module_fail(&info.logger, WEFT_ERROR_MEMORY,
                    "out of memory installing the transform module");
        return false;
    }
    *tree = (transform_tree){.allocator = info.allocator,
                             .compute_leaves = WEFT_KERNEL_PICK_WIDE(wm_transform_leaves, desc.isa),
                             .compute_span = WEFT_KERNEL_PICK_WIDE(wm_transform_span, desc.isa),
                             .compute_group = WEFT_KERNEL_PICK_WIDE(wm_transform_group, desc.isa),
                             .compose = WEFT_KERNEL_PICK_WIDE(wm_transform_compose, desc.isa)};
    m->flat = add_lone(world, desc, *m);
    m->tree = m->flat.id ? add_tree(world, desc, *m, tree) : (weft_system){0};
    if (m->tree.id) return true;
    release_tree(tree);
    if (m->flat.id) weft_system_remove(world, m->flat);
    return false;
}

weft_transform_module weft_transform_install(weft_world *world, const weft_transform_desc *desc) {
    weft_transform_desc chosen = desc ? *desc : (weft_transform_desc){0};
    if (!chosen.phase.id) chosen.phase = WEFT_PHASE_LATE;
    weft_transform_module module = {.transform = add_transform(world)};
    if (module.transform.id) module.matrix = add_matrix(world);
    if (!module.matrix.id) return (weft_transform_module){0};
    module.flat = weft_system_find(world, lone_name);
    module.tree = weft_system_find(world, tree_name);
    bool installed = (module.flat.id && module.tree.id) || add_systems(world, chosen, &module);
    return installed ? module : (weft_transform_module){0};
}
