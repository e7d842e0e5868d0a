// Brings the copies of the inner chunks, and the places of their nodes, up to the world's layout.
//
// A copy is never edited. A chunk that differs gets a new one, whose nodes take their levels from
// the old copies, and a node that is left behind in an old copy has stopped taking part.
#include "tree.h"

#include <string.h>

enum { MOST_SLOTS = 1 << (32 - ROW_BITS) };

static bool is_copy_of(const inner_chunk *inner, const tree_chunk *chunk) {
    if (inner->count != chunk->count ||
        memcmp(inner->entities, chunk->entities, chunk->count * sizeof *chunk->entities) != 0)
        return false;
    uint32_t difference = 0;
    for (size_t row = 0; row < chunk->count; row++)
        difference |= inner->parents[row] ^ chunk_parent(chunk, row);
    return difference == 0;
}

static void compare_listed(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t i = begin; i < end; i++) {
        tree_chunk *chunk = &tree->chunks.items[tree->list.items[i]];
        if (chunk->slot && is_copy_of(&tree->inner.items[chunk->slot], chunk)) continue;
        uint32_t highest = 0;
        for (size_t row = 0; row < chunk->count; row++)
            if (entity_index(chunk->entities[row]) > highest)
                highest = entity_index(chunk->entities[row]);
        chunk->slot = 0;
        chunk->index_limit = highest + 1;
    }
}

/// Gives each inner chunk the slot of its copy, if it has a true one.
static void find_copies(transform_tree *tree, bool restored) {
    uint32_t listed = 0;
    size_t nodes = 0;
    for (uint32_t c = 0; c < tree->chunk_count; c++) {
        tree_chunk *chunk = &tree->chunks.items[c];
        if (chunk->leaves) continue;
        chunk->slot = place_of(tree, entity_index(chunk->entities[0])) >> ROW_BITS;
        if (chunk->slot && !chunk->touched && !restored) {
            assert(is_copy_of(&tree->inner.items[chunk->slot], chunk));
            continue;
        }
        tree->list.items[listed++] = c;
        nodes += chunk->count;
    }
    // Comparing a node costs an eighth of computing it.
    wm_tree_loop(tree, listed, nodes / 8, compare_listed);
}

static void lay_out(inner_chunk *inner, module_layout *layout) {
    inner->flags = module_layout_take(layout, inner->count, sizeof *inner->flags);
    inner->entities = module_layout_take(layout, inner->count, sizeof *inner->entities);
    inner->parents = module_layout_take(layout, inner->count, sizeof *inner->parents);
    inner->levels = module_layout_take(layout, inner->count, sizeof *inner->levels);
    inner->order = module_layout_take(layout, inner->count, sizeof *inner->order);
    inner->level_ends = module_layout_take(layout, inner->count, sizeof *inner->level_ends);
}

/// Gives a chunk a slot, and room for a copy.
static bool add_copy(transform_tree *tree, tree_chunk *chunk) {
    if (!TREE_RESERVE(tree, &tree->places, chunk->index_limit)) return false;
    if (!tree->free_slot) {
        if (tree->slot_count == MOST_SLOTS ||
            !TREE_RESERVE(tree, &tree->inner, tree->slot_count + 1))
            return false;
        tree->free_slot = tree->slot_count++;
    }
    inner_chunk *inner = &tree->inner.items[tree->free_slot];
    assert(!inner->memory.base);
    module_layout needed = {0};
    inner->count = chunk->count;
    inner->sorted = false;
    lay_out(inner, &needed);
    inner->memory.base = module_allocate(&tree->allocator, needed.size);
    if (!inner->memory.base) return false;
    lay_out(inner, &inner->memory);
    chunk->slot = tree->free_slot;
    tree->free_slot = inner->chunk;
    return true;
}

static bool is_old(const inner_chunk *inner) {
    return inner->memory.base && !inner->current;
}

/// Fills in the new copies, and moves their nodes' places there.
static void fill_listed(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t i = begin; i < end; i++) {
        const tree_chunk *chunk = &tree->chunks.items[tree->list.items[i]];
        inner_chunk *inner = &tree->inner.items[chunk->slot];
        for (uint32_t row = 0; row < chunk->count; row++) {
            weft_entity entity = inner->entities[row] = chunk->entities[row];
            uint32_t parent = inner->parents[row] = chunk_parent(chunk, row);
            tree_place *place = &tree->places.items[entity_index(entity)];
            const inner_chunk *old = place_chunk(tree, *place);
            uint32_t old_row = place_row(*place);
            assert(!*place || is_old(old));
            bool known = *place && old->entities[old_row].id == entity.id;
            atomic_init(&inner->levels[row], known ? level_at(old, old_row) : 0);
            // A node that joins may keep its matrix, while its children were roots until now.
            inner->flags[row] = !known                            ? NODE_DIRTY | NODE_RELINKED
                                : old->parents[old_row] != parent ? NODE_RELINKED
                                                                  : 0;
            *place = chunk->slot << ROW_BITS | row;
        }
        inner->flagged = true;
    }
}

/// Takes the places from the nodes that only old copies have, and leaves only those in the old
/// copies.
static void find_leavers(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t slot = begin; slot < end; slot++) {
        const inner_chunk *old = &tree->inner.items[slot];
        for (uint32_t row = 0; is_old(old) && row < old->count; row++) {
            tree_place *place = &tree->places.items[entity_index(old->entities[row])];
            if (*place == (slot << ROW_BITS | row))
                *place = 0;
            else
                old->entities[row] = WEFT_NO_ENTITY;
        }
    }
}

static void drop_old_copies(transform_tree *tree) {
    for (uint32_t slot = 1; slot < tree->slot_count; slot++) {
        inner_chunk *old = &tree->inner.items[slot];
        if (!is_old(old)) continue;
        // A dead node's children are dead too, or have another parent.
        for (uint32_t row = 0; row < old->count && !tree->dense; row++)
            if (old->entities[row].id && weft_alive(tree->batch->world, old->entities[row])) {
                tree->orphan_flags = NODE_DIRTY;
                wm_tree_queue(tree, old->entities[row]);
            }
        if (tree->dense) tree->orphan_flags = NODE_DIRTY;
        module_layout_release(&tree->allocator, old->memory);
        *old = (inner_chunk){.chunk = tree->free_slot};
        tree->free_slot = slot;
    }
}

bool wm_tree_update(transform_tree *tree, bool restored) {
    if (tree->slot_count == 0) {
        if (!TREE_RESERVE(tree, &tree->inner, 1)) return false;
        tree->inner.items[tree->slot_count++] = (inner_chunk){&wm_identity, &tree->orphan_flags};
    }
    find_copies(tree, restored);
    for (uint32_t slot = 1; slot < tree->slot_count; slot++)
        tree->inner.items[slot].current = false;
    uint32_t listed = 0;
    size_t new_nodes = 0, old_nodes = 0, inner_nodes = 0;
    for (uint32_t c = 0; c < tree->chunk_count; c++) {
        tree_chunk *chunk = &tree->chunks.items[c];
        if (chunk->leaves) continue;
        if (!chunk->slot) {
            if (!add_copy(tree, chunk)) return false;
            tree->list.items[listed++] = c;
            new_nodes += chunk->count;
        }
        inner_chunk *inner = &tree->inner.items[chunk->slot];
        assert(!inner->current);
        inner->current = true;
        inner->matrices = chunk->matrices;
        inner->chunk = c;
        inner_nodes += chunk->count;
    }
    for (uint32_t slot = 1; slot < tree->slot_count; slot++)
        if (is_old(&tree->inner.items[slot])) old_nodes += tree->inner.items[slot].count;
    if (new_nodes + old_nodes == 0) return true;

    tree->ordered = false;
    wm_tree_loop(tree, listed, new_nodes, fill_listed);
    wm_tree_loop(tree, tree->slot_count, old_nodes, find_leavers);
    bool rebuild = new_nodes >= PARALLEL_NODES * 2 && new_nodes > inner_nodes / 2;
    tree->dense |= rebuild;
    drop_old_copies(tree);
    if (rebuild || !wm_tree_repair_levels(tree, listed)) wm_tree_find_levels(tree);
    return true;
}
