// The memory behind a tree, and its use as a set. tests/stress/tree.pml models the set.
#include "pool.h"

static uint32_t words_above(uint32_t count) {
    return (count + WJ_BRANCHES - 1) / WJ_BRANCHES;
}

static size_t tree_bytes(uint32_t size) {
    size_t words = 0;
    for (uint32_t count = words_above(size); count > 1; count = words_above(count)) words += count;
    return words * sizeof(wj_tree_word);
}

bool wj_tree_init(wj_tree *tree, uint32_t size, weft_pool *pool) {
    tree->size = (uint16_t)size;
    if (size <= WJ_BRANCHES) return true;
    wj_tree_word *words = wj_allocate_zeroed(pool, tree_bytes(size));
    if (!words) return false;
    for (uint32_t count = words_above(size); count > 1; count = words_above(count)) {
        assert(tree->height < WJ_TREE_LEVELS);
        tree->levels[tree->height++] = words;
        words += count;
    }
    return true;
}

void wj_tree_free(wj_tree *tree, weft_pool *pool) {
    wj_release(pool, tree->levels[0], tree_bytes(tree->size));
}

// Goes on past a bit that is set, since whoever set it may not have reached the root yet.
static void set_upwards(wj_tree *tree, uint32_t level, uint32_t index) {
    for (; level <= tree->height; level++, index /= WJ_BRANCHES) {
        _Atomic uint32_t *word = wj_tree_at(tree, level, index / WJ_BRANCHES);
        uint32_t bit = 1u << index % WJ_BRANCHES;
        if (!(atomic_load(word) & bit)) atomic_fetch_or(word, bit);
    }
}

void wj_tree_add(wj_tree *tree, uint32_t number) {
    assert(number < tree->size);
    set_upwards(tree, 0, number);
}

static bool clear_bit(wj_tree *tree, uint32_t level, uint32_t index) {
    _Atomic uint32_t *word = wj_tree_at(tree, level, index / WJ_BRANCHES);
    uint32_t bit = 1u << index % WJ_BRANCHES;
    return (atomic_load(word) & bit) && (atomic_fetch_and(word, ~bit) & bit);
}

// An adder sets a word and then reads the bit above it. This clears that bit and then reads the
// word again, so one of the two sees the other.
wj_removal wj_tree_remove(wj_tree *tree, uint32_t number) {
    assert(number < tree->size);
    bool removed = clear_bit(tree, 0, number);
    for (uint32_t level = 0; level < tree->height; level++) {
        number /= WJ_BRANCHES;
        _Atomic uint32_t *word = wj_tree_at(tree, level, number);
        if (atomic_load(word)) break;
        clear_bit(tree, level + 1, number);
        if (!atomic_load(word)) continue;
        set_upwards(tree, level + 1, number);
        return (wj_removal){removed, true};
    }
    return (wj_removal){removed, false};
}

// Goes up while a word has nothing from `index` on, and down where it has. A bit may be set over a
// word that is zero, which only costs the way back up.
uint32_t wj_tree_next(wj_tree *tree, uint32_t from) {
    uint32_t level = 0, index = from, numbers_below = 1;
    while (level <= tree->height && index * numbers_below < tree->size) {
        uint32_t word = atomic_load(wj_tree_at(tree, level, index / WJ_BRANCHES));
        uint32_t later = word >> index % WJ_BRANCHES;
        if (!later) {
            index = index / WJ_BRANCHES + 1;
            numbers_below *= WJ_BRANCHES;
            level++;
            continue;
        }
        index += (uint32_t)__builtin_ctz(later);
        if (level == 0) return index;
        index *= WJ_BRANCHES;
        numbers_below /= WJ_BRANCHES;
        level--;
    }
    return WJ_NONE;
}
