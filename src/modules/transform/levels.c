// Gives each inner node a level above its parent's: after an edit by following links, or for all
// nodes at once.
#include "tree.h"

#define NO_LEVEL UINT32_MAX

static uint32_t level_of(const transform_tree *tree, tree_place place) {
    return level_at(place_chunk(tree, place), place_row(place));
}

static tree_place parent_of(const transform_tree *tree, tree_place place) {
    return place_of(tree, place_chunk(tree, place)->parents[place_row(place)]);
}

/// Relaxed: see level_at.
static void store_level(const transform_tree *tree, tree_place place, uint32_t level) {
    atomic_store_explicit(&place_chunk(tree, place)->levels[place_row(place)], level,
                          memory_order_relaxed);
}

/// Puts a node one level above its parent. False if it was so already.
static bool settle_level(const transform_tree *tree, tree_place place) {
    tree_place parent = parent_of(tree, place);
    uint32_t level = parent ? level_of(tree, parent) + 1 : 0;
    if (level == level_of(tree, place)) return false;
    store_level(tree, place, level);
    place_chunk(tree, place)->sorted = false;
    return true;
}

/// Walks below `top` for as long as levels change. The links lead back up, so it needs no stack.
static bool repair_below(const transform_tree *tree, weft_entity top, uint32_t *links_left) {
    for (weft_entity parent = top, next = first_child(tree, top);;) {
        for (; !next.id; parent = link_of(tree, parent)->entity) {
            if (parent.id == top.id) return true;
            next = link_of(tree, parent)->next;
        }
        if ((*links_left)-- == 0) return false;
        tree_place place = place_of(tree, entity_index(next));
        if (place && settle_level(tree, place)) {
            parent = next;
            next = first_child(tree, parent);
        } else {
            next = link_of(tree, next)->next;
        }
    }
}

bool wm_tree_repair_levels(transform_tree *tree, uint32_t listed) {
    // In a bad order, each node of a chain repairs all those below it. The limit bounds that.
    uint32_t links_left = tree->node_count / LINK_COST;
    for (uint32_t i = 0; i < listed; i++) {
        uint32_t slot = tree->chunks.items[tree->list.items[i]].slot;
        const inner_chunk *inner = &tree->inner.items[slot];
        for (uint32_t row = 0; row < inner->count; row++) {
            if (!(inner->flags[row] & NODE_RELINKED)) continue;
            bool changed = settle_level(tree, slot << ROW_BITS | row);
            bool joined = inner->flags[row] & NODE_DIRTY;
            if ((changed || joined) && !repair_below(tree, inner->entities[row], &links_left))
                return false;
        }
    }
    return true;
}

static void forget_levels(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (inner_chunk *inner = tree->inner.items + begin; inner < tree->inner.items + end; inner++) {
        for (uint32_t row = 0; row < inner->count; row++)
            atomic_init(&inner->levels[row], NO_LEVEL);
        inner->sorted = false;
    }
}

/// Walks up to a node whose level is known, and then again to note the levels on the way. Jobs may
/// walk the same nodes at once.
static void find_level(const transform_tree *tree, tree_place start) {
    uint32_t unknown = 0, level = 0;
    for (tree_place at = start; at; at = parent_of(tree, at), unknown++) {
        uint32_t known = level_of(tree, at);
        if (known == NO_LEVEL) continue;
        level = known + 1;
        break;
    }
    for (tree_place at = start; unknown > 0; at = parent_of(tree, at))
        store_level(tree, at, level + --unknown);
}

static void find_levels(uint32_t begin, uint32_t end, void *user) {
    const transform_tree *tree = user;
    for (uint32_t slot = begin; slot < end; slot++)
        for (uint32_t row = 0; row < tree->inner.items[slot].count; row++)
            find_level(tree, slot << ROW_BITS | row);
}

void wm_tree_find_levels(transform_tree *tree) {
    wm_tree_loop(tree, tree->slot_count, tree->node_count / 8, forget_levels);
    wm_tree_loop(tree, tree->slot_count, tree->node_count, find_levels);
    // The levels of what sparse.c has been given no longer hold.
    tree->dense = true;
}
