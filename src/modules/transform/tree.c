// The tree system's memory, and its parallel loops.
#include "tree.h"

#include <string.h>

const weft_matrix wm_identity = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};

#define RELEASE(tree, array)                                                                       \
    module_layout_release(                                                                         \
        &(tree)->allocator,                                                                        \
        (module_layout){(char *)(array).items, (array).capacity * sizeof *(array).items})

bool wm_tree_reserve(const transform_tree *tree, void *items, size_t *capacity, size_t count,
                     size_t size) {
    if (count <= *capacity) return true;
    count += count / 4;
    char *old, *grown = module_allocate(&tree->allocator, (uint64_t)count * size);
    if (!grown) return false;
    memcpy((void *)&old, items, sizeof old);
    size_t kept = *capacity * size;
    if (old) memcpy(grown, old, kept);
    memset(grown + kept, 0, count * size - kept);
    module_layout_release(&tree->allocator, (module_layout){old, kept});
    memcpy(items, (void *)&grown, sizeof grown);
    *capacity = count;
    return true;
}

void wm_tree_loop(transform_tree *tree, uint32_t count, size_t nodes, weft_range_fn *run) {
    if (count == 0) return;
    if (tree->mode == WEFT_MODE_EAGER || (tree->mode == WEFT_MODE_AUTO && nodes >= PARALLEL_NODES))
        weft_parallel_for(tree->batch->pool, count, 0, run, tree);
    else
        run(0, count, tree);
}

void wm_tree_clear(transform_tree *tree) {
    for (uint32_t slot = 0; slot < tree->slot_count; slot++)
        module_layout_release(&tree->allocator, tree->inner.items[slot].memory);
    RELEASE(tree, tree->chunks);
    RELEASE(tree, tree->list);
    RELEASE(tree, tree->inner);
    RELEASE(tree, tree->places);
    RELEASE(tree, tree->spans);
    RELEASE(tree, tree->rounds);
    RELEASE(tree, tree->level_starts);
    RELEASE(tree, tree->composed);
    RELEASE(tree, tree->tasks);
    *tree = (transform_tree){tree->allocator, tree->compute_leaves, tree->compute_span,
                             tree->compute_group, tree->compose};
}
