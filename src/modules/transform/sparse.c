// Computes a few changed nodes, and follows the links down for as long as matrices change.
//
// It may give up at any point. It flags each node that it moves, so dense.c can take over.
#include "tree.h"

/// False, having given up, if the step has followed too many links.
static bool spend_link(transform_tree *tree) {
    tree->dense |= tree->links_left == 0;
    tree->links_left -= !tree->dense;
    return !tree->dense;
}

static void push_task(transform_tree *tree, tree_task task) {
    tree_task *heap = tree->tasks.items;
    size_t at = tree->task_count++;
    assert(at < tree->tasks.capacity);
    for (; at > 0 && task.level < heap[(at - 1) / 2].level; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = task;
}

static weft_entity pop_task(transform_tree *tree) {
    tree_task *heap = tree->tasks.items, first = heap[0], last = heap[--tree->task_count];
    size_t at = 0, count = tree->task_count;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].level < heap[child].level;
        if (heap[child].level >= last.level) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first.entity;
}

/// An entity that takes no part goes before every node.
void wm_tree_queue(transform_tree *tree, weft_entity entity) {
    if (!spend_link(tree)) return;
    tree_place place = place_of(tree, entity_index(entity));
    push_task(
        tree,
        (tree_task){entity, place ? level_at(place_chunk(tree, place), place_row(place)) + 1 : 0});
}

/// Does nothing if the entity takes no part.
static void add_to_group(const transform_tree *tree, tree_group *group, weft_entity entity,
                         tree_place parent) {
    const weft_matrix *matrix = WEFT_CONST_LOOKUP(tree->batch, weft_matrix, LOOKUP_MATRIX, entity);
    float local[TRANSFORM_LANES];
    if (!matrix || !weft_lookup_get(tree->batch, LOOKUP_TRANSFORM, entity, local, sizeof local))
        return;
    uint32_t at = group->count++;
    assert(at < GROUP_NODES);
    for (size_t i = 0; i < TRANSFORM_LANES; i++) group->lanes[i][at] = local[i];
    group->parents[at] = &place_chunk(tree, parent)->matrices[place_row(parent)];
    group->matrices[at] = (weft_matrix *)matrix; // compute_group marks it if it changes
    group->entities[at] = entity;
}

/// Returns a bit for each node whose matrix changed.
static uint32_t compute_group(const transform_tree *tree, const tree_group *group) {
    uint32_t moved = group->count > 0 ? tree->compute_group(group) : 0;
    for (uint32_t i = 0; i < group->count; i++)
        if (moved >> i & 1)
            weft_lookup_edit(tree->batch, LOOKUP_MATRIX, group->entities[i], sizeof(weft_matrix));
    return moved;
}

/// Queues the inner children, and adds the leaves to their group: their parent's matrix is final.
static void visit_children(transform_tree *tree, weft_entity parent, tree_group *leaves) {
    tree_place place = place_of(tree, entity_index(parent));
    for (weft_entity child = first_child(tree, parent); child.id && !tree->dense;
         child = link_of(tree, child)->next) {
        if (place_of(tree, entity_index(child)))
            wm_tree_queue(tree, child);
        else if (spend_link(tree))
            add_to_group(tree, leaves, child, place);
        if (leaves->count < GROUP_NODES) continue;
        compute_group(tree, leaves);
        leaves->count = 0;
    }
}

/// Computes some nodes of the lowest level that has any.
static void compute_lowest(transform_tree *tree, tree_group *nodes, tree_group *leaves) {
    nodes->count = 0;
    for (uint32_t level = tree->tasks.items[0].level; nodes->count < GROUP_NODES &&
                                                      tree->task_count > 0 &&
                                                      tree->tasks.items[0].level == level;) {
        weft_entity entity = pop_task(tree);
        tree_place place = place_of(tree, entity_index(entity));
        if (place)
            add_to_group(tree, nodes, entity,
                         place_of(tree, place_chunk(tree, place)->parents[place_row(place)]));
        else
            visit_children(tree, entity, leaves);
    }
    uint32_t moved = compute_group(tree, nodes);
    for (uint32_t i = 0; i < nodes->count; i++) {
        tree_place place = place_of(tree, entity_index(nodes->entities[i]));
        inner_chunk *inner = place_chunk(tree, place);
        uint32_t row = place_row(place);
        if (moved >> i & 1) flag_node(inner, row, NODE_DIRTY);
        if ((inner->flags[row] & (NODE_DIRTY | NODE_QUEUED)) != NODE_DIRTY) continue;
        flag_node(inner, row, NODE_QUEUED);
        visit_children(tree, nodes->entities[i], leaves);
    }
}

void wm_tree_compute_sparse(transform_tree *tree) {
    const tree_chunk *chunks = tree->chunks.items;
    const tree_chunk *end = chunks ? chunks + tree->chunk_count : NULL;
    size_t touched_inner = 0, touched_leaves = 0;
    for (const tree_chunk *chunk = chunks; chunk < end; chunk++)
        if (chunk->touched) *(chunk->leaves ? &touched_leaves : &touched_inner) += chunk->count;
    // Where most nodes are computed anyway, a look at the others costs less than following links.
    tree->dense |= touched_inner > tree->links_left ||
                   (touched_inner > 0 && touched_leaves > tree->node_count - tree->node_count / 4);
    for (const tree_chunk *chunk = chunks; chunk < end && !tree->dense; chunk++)
        for (uint32_t row = 0; chunk->touched && !chunk->leaves && row < chunk->count; row++)
            wm_tree_queue(tree, chunk->entities[row]);
    tree_group nodes = {0}, leaves = {0};
    while (tree->task_count > 0 && !tree->dense) compute_lowest(tree, &nodes, &leaves);
    compute_group(tree, &leaves);
}
