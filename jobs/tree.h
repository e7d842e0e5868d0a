// A set of small numbers, or a count, that many threads change at once. It is a tree of words, each
// on a cache line of its own, so at most WJ_BRANCHES threads change one word directly and any
// operation touches one word for each level.
//
//   root      [0 1 0 . . . . .]            as a set: a bit says that the word below is not zero
//                │
//   level 0   [0 0 0 1 0 0 1 0]  ...       holds 11 and 14
//
// As a count, a word at level 0 counts its own numbers, and any other counts the words below it
// that are not zero. Up to WJ_BRANCHES numbers need the root alone. One tree is used in one way.
// Every access is sequentially consistent.
#ifndef WJ_TREE_H
#define WJ_TREE_H

#include "deque.h"

#include <weft/jobs.h>

#define WJ_NONE UINT32_MAX

enum { WJ_BRANCHES = 8, WJ_TREE_LEVELS = 3 }; // Below the root: room for 4,096 numbers.

typedef struct wj_tree_word {
    alignas(WJ_LINE) _Atomic uint32_t value;
} wj_tree_word;

typedef struct wj_tree {
    _Atomic uint32_t root;
    uint16_t height, size;
    wj_tree_word *levels[WJ_TREE_LEVELS];
} wj_tree;

/// Makes a zeroed tree hold the numbers below `size`. False if memory is short.
bool wj_tree_init(wj_tree *tree, uint32_t size, weft_pool *pool);
void wj_tree_free(wj_tree *tree, weft_pool *pool);

static inline _Atomic uint32_t *wj_tree_at(wj_tree *tree, uint32_t level, uint32_t index) {
    return level == tree->height ? &tree->root : &tree->levels[level][index].value;
}

/// Writes nothing if the number is in the set already.
void wj_tree_add(wj_tree *tree, uint32_t number);

typedef struct wj_removal {
    bool removed; // This call took the number out.
    /// It hid numbers that were being added, for a moment. The caller must do whatever other
    /// threads may have left undone because they did not find them.
    bool hid_others;
} wj_removal;

wj_removal wj_tree_remove(wj_tree *tree, uint32_t number);

/// The first number in the set from `from` on, or WJ_NONE.
uint32_t wj_tree_next(wj_tree *tree, uint32_t from);

/// Counts one more for `number`.
static inline void wj_tree_increase(wj_tree *tree, uint32_t number) {
    assert(number < tree->size);
    for (uint32_t level = 0; level <= tree->height; level++) {
        number /= WJ_BRANCHES;
        if (atomic_fetch_add(wj_tree_at(tree, level, number), 1) != 0) return;
    }
}

/// Undoes a wj_tree_increase that has returned. True if that brought the root to zero.
static inline bool wj_tree_decrease(wj_tree *tree, uint32_t number) {
    for (uint32_t level = 0; level <= tree->height; level++) {
        number /= WJ_BRANCHES;
        uint32_t before = atomic_fetch_sub(wj_tree_at(tree, level, number), 1);
        assert(before > 0);
        if (before != 1) return false;
    }
    return true;
}

#endif
