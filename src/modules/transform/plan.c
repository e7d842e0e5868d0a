// Orders a hierarchy's nodes so that parents come first, and cuts them into groups and stages.
#include "plan.h"

#include <string.h>

#define NONE UINT32_MAX

/// A level with fewer nodes takes a few microseconds, which is not worth sharing.
enum { PARALLEL_NODES = 2048 };

const weft_matrix wm_identity = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};

/// Makes `memory` at least `size` bytes. If it has to grow, it comes back zeroed.
static bool reserve(const tree_plan *plan, module_layout *memory, size_t size) {
    if (size <= memory->size) return true;
    size += size / 4;
    char *base = plan->allocator.allocate(size, MODULE_ALIGN, plan->allocator.user);
    if (!base) return false;
    module_layout_release(&plan->allocator, *memory);
    *memory = (module_layout){memset(base, 0, size), size};
    return true;
}

void wm_tree_plan_release(tree_plan *plan) {
    module_layout_release(&plan->allocator, plan->chunk_memory);
    module_layout_release(&plan->allocator, plan->node_memory);
    module_layout_release(&plan->allocator, plan->group_memory);
}

static tree_node node_at(const tree_chunk *chunk, uint32_t row) {
    return (tree_node){chunk->entities[row],
                       chunk->parents ? chunk->parents[row].entity : WEFT_NO_ENTITY};
}

/// Notes where a chunk's columns are, and voids the plan if it was made for others.
static void record_chunk(weft_batch *batch) {
    tree_plan *plan = batch->user;
    tree_chunk *chunk = &plan->chunks[batch->ordinal];
    weft_matrix *matrices = (weft_matrix *)WEFT_CONST_COLUMN(batch, weft_matrix, TERM_MATRIX);
    bool leaves = !WEFT_CONST_COLUMN(batch, weft_children, TERM_CHILDREN);
    if (chunk->matrices != matrices || chunk->count != batch->count || chunk->leaves != leaves)
        plan->valid = false;
    *chunk = (tree_chunk){.matrices = matrices,
                          .entities = batch->entities,
                          .parents = WEFT_CONST_COLUMN(batch, weft_parent, TERM_PARENT),
                          .first = batch->first,
                          .count = batch->count,
                          .leaves = leaves};
    transform_lanes(batch, chunk->lanes);
    uint64_t difference = 0;
    for (uint32_t row = 0; plan->valid && row < chunk->count; row++) {
        tree_node now = node_at(chunk, row), then = plan->nodes[chunk->first + row];
        difference |= (now.entity.id ^ then.entity.id) | (now.parent.id ^ then.parent.id);
    }
    if (difference) plan->valid = false;
}

/// What making a plan works with. The arrays are by node unless they say otherwise.
typedef struct draft {
    uint32_t count, index_limit, level_count;
    tree_node *nodes;
    uint32_t *chunk, *parent, *level, *group;
    tree_stage *stages;   ///< Room for each wide level, and a narrow stage either side.
    uint32_t *order;      ///< The nodes, by level and then by number.
    uint32_t *level_ends; ///< In `order`.
    uint32_t *node_of;    ///< By entity index. Entries left from before may hold anything.
} draft;

static void lay_out_draft(draft *d, module_layout *layout) {
    d->nodes = module_layout_take(layout, d->count, sizeof *d->nodes);
    d->chunk = module_layout_take(layout, d->count, sizeof *d->chunk);
    d->parent = module_layout_take(layout, d->count, sizeof *d->parent);
    d->level = module_layout_take(layout, d->count, sizeof *d->level);
    d->group = module_layout_take(layout, d->count, sizeof *d->group);
    d->stages = module_layout_take(layout, 2 * (d->count / PARALLEL_NODES) + 1, sizeof *d->stages);
    d->order = module_layout_take(layout, d->count, sizeof *d->order);
    d->level_ends = module_layout_take(layout, (size_t)d->count + 1, sizeof *d->level_ends);
    d->node_of = module_layout_take(layout, d->index_limit, sizeof *d->node_of);
}

static bool begin_draft(tree_plan *plan, draft *d) {
    for (uint32_t i = 0; i < plan->chunk_count; i++) {
        const tree_chunk *c = &plan->chunks[i];
        d->count += c->count;
        for (uint32_t row = 0; row < c->count; row++)
            if ((uint32_t)c->entities[row].id >= d->index_limit)
                d->index_limit = (uint32_t)c->entities[row].id + 1;
    }
    module_layout layout = {0};
    lay_out_draft(d, &layout);
    if (!reserve(plan, &plan->node_memory, layout.size)) return false;
    lay_out_draft(d, &(module_layout){plan->node_memory.base});
    plan->nodes = d->nodes;
    plan->stages = d->stages;
    return true;
}

static void find_parents(const tree_plan *plan, const draft *d) {
    for (uint32_t c = 0; c < plan->chunk_count; c++) {
        const tree_chunk *chunk = &plan->chunks[c];
        for (uint32_t row = 0, node = chunk->first; row < chunk->count; row++, node++) {
            d->nodes[node] = node_at(chunk, row);
            d->chunk[node] = c;
            d->node_of[(uint32_t)chunk->entities[row].id] = node;
        }
    }
    for (uint32_t node = 0; node < d->count; node++) {
        uint64_t id = d->nodes[node].parent.id;
        uint32_t found = (uint32_t)id < d->index_limit ? d->node_of[(uint32_t)id] : NONE;
        d->parent[node] = found < d->count && d->nodes[found].entity.id == id ? found : NONE;
    }
}

/// A node's level is its depth, but chunks of leaves all go last, which keeps their rows together.
static void find_levels(const tree_plan *plan, draft *d) {
    memset(d->level, (uint8_t)NONE, d->count * sizeof *d->level);
    uint32_t *stack = d->order, inner_levels = 0;
    for (uint32_t node = 0; node < d->count; node++) {
        if (plan->chunks[d->chunk[node]].leaves) continue;
        uint32_t height = 0, above = node;
        for (; above != NONE && d->level[above] == NONE; above = d->parent[above])
            stack[height++] = above;
        uint32_t level = above == NONE ? 0 : d->level[above] + 1;
        while (height > 0) d->level[stack[--height]] = level++;
        if (level > inner_levels) inner_levels = level;
    }
    for (uint32_t node = 0; node < d->count; node++)
        if (d->level[node] == NONE) d->level[node] = inner_levels;
    d->level_count = inner_levels + 1;
}

static void sort_by_level(const draft *d) {
    memset(d->level_ends, 0, d->level_count * sizeof *d->level_ends);
    for (uint32_t node = 0; node < d->count; node++) d->level_ends[d->level[node]]++;
    for (uint32_t level = 0, start = 0; level < d->level_count; level++) {
        uint32_t count = d->level_ends[level];
        d->level_ends[level] = start;
        start += count;
    }
    for (uint32_t node = 0; node < d->count; node++)
        d->order[d->level_ends[d->level[node]]++] = node;
}

/// Gives each node a group, and returns how many there are. A wide level is a stage of its own, and
/// each run of narrow ones shares one.
static uint32_t assign_groups(tree_plan *plan, const draft *d) {
    uint32_t groups = 0, filled = 0, chunk = NONE;
    tree_stage *stage = NULL;
    plan->stage_count = 0;
    for (uint32_t level = 0, at = 0; level < d->level_count; level++) {
        bool parallel = d->level_ends[level] - at >= PARALLEL_NODES;
        if (!stage || parallel || stage->parallel) {
            stage = &plan->stages[plan->stage_count++];
            *stage = (tree_stage){.first = groups, .parallel = parallel};
            chunk = NONE;
        }
        for (; at < d->level_ends[level]; at++, filled++) {
            uint32_t node = d->order[at];
            if (filled == GROUP_NODES || d->chunk[node] != chunk) {
                groups++;
                filled = 0;
                chunk = d->chunk[node];
            }
            d->group[node] = groups - 1;
        }
        stage->count = groups - stage->first;
    }
    return groups;
}

static void join_group(tree_plan *plan, const draft *d, uint32_t node) {
    tree_group *group = &plan->groups[d->group[node]];
    uint32_t at = group->count++, parent = d->parent[node];
    group->chunk = d->chunk[node];
    group->rows[at] = (uint16_t)(node - plan->chunks[group->chunk].first);
    group->parents[at] = &wm_identity;
    if (parent != NONE) {
        const tree_chunk *chunk = &plan->chunks[d->chunk[parent]];
        group->parents[at] = &chunk->matrices[parent - chunk->first];
        if (d->group[parent] != d->group[node]) group->parent_groups[at] = d->group[parent] + 1;
    } else if (d->nodes[node].parent.id) {
        plan->has_orphans = group->orphans = true;
    }
    if (group->count < GROUP_NODES) return;
    group->consecutive = true;
    for (uint32_t i = 1; i < GROUP_NODES; i++)
        group->consecutive &= group->rows[i] == group->rows[0] + i;
}

static void lay_out_groups(tree_plan *plan, module_layout *layout, uint32_t count) {
    plan->groups = module_layout_take(layout, count, sizeof *plan->groups);
    plan->dirty = module_layout_take(layout, (size_t)count + 1, sizeof *plan->dirty);
}

static bool make_plan(tree_plan *plan) {
    draft d = {0};
    if (!begin_draft(plan, &d)) return false;
    find_parents(plan, &d);
    find_levels(plan, &d);
    sort_by_level(&d);
    uint32_t group_count = assign_groups(plan, &d);
    module_layout layout = {0};
    lay_out_groups(plan, &layout, group_count);
    if (!reserve(plan, &plan->group_memory, layout.size)) return false;
    lay_out_groups(plan, &(module_layout){memset(plan->group_memory.base, 0, layout.size)},
                   group_count);
    plan->has_orphans = false;
    for (uint32_t at = 0; at < d.count; at++) join_group(plan, &d, d.order[at]);
    return true;
}

bool wm_tree_plan_update(tree_plan *plan, weft_batch *batch) {
    uint64_t version = weft_world_inspect(batch->world).layout_version;
    plan->layout_changed = !plan->valid || version != plan->layout_version;
    if (!plan->layout_changed) return true;
    plan->layout_version = version;
    // Most changes of layout are elsewhere in the world, and checking is far cheaper than planning.
    plan->valid &= batch->total_batches == plan->chunk_count;
    plan->chunk_count = 0;
    if (!reserve(plan, &plan->chunk_memory, batch->total_batches * sizeof *plan->chunks))
        return false;
    plan->chunks = (tree_chunk *)plan->chunk_memory.base;
    plan->chunk_count = batch->total_batches;
    weft_each_desc all = {record_chunk, plan, .serial = true, .unfiltered = true};
    if (weft_batch_each(batch, &all) != WEFT_OK) {
        plan->valid = false;
    } else if (!plan->valid) {
        plan->valid = make_plan(plan);
    }
    return plan->valid;
}
