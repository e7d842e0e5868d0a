// The cases of tree.h, their targets, and the shape of their trees.
#include "tree.h"

#include <stdlib.h>
#include <weft/random.h>

static uint32_t draw_below(tree_shape *shape, uint32_t bound) {
    return weft_random_below((weft_random_key){.seed = 1, .step = shape->draws++}, bound);
}

tree_shape tree_shape_make(const bench_case *spec) {
    bool random = work_is(spec, "hierarchy_edit_random");
    uint32_t count = (uint32_t)spec->n;
    tree_shape shape = {count, random ? count : count / WORK_FAN_OUT,
                        calloc(count, sizeof(uint32_t)), calloc(count, sizeof(bool))};
    if (!shape.parents || !shape.inner) abort();
    for (uint32_t i = 1; i < count; i++) {
        shape.parents[i] = random ? draw_below(&shape, i) : (i - 1) / WORK_FAN_OUT;
        shape.inner[shape.parents[i]] = true;
    }
    return shape;
}

void tree_shape_free(tree_shape *shape) {
    free(shape->parents);
    free(shape->inner);
}

uint32_t tree_shape_edit(tree_shape *shape) {
    uint32_t leaf;
    do leaf = draw_below(shape, shape->count);
    while (shape->inner[leaf]);
    shape->parents[leaf] =
        draw_below(shape, leaf < shape->parent_limit ? leaf : shape->parent_limit);
    shape->inner[shape->parents[leaf]] = true;
    return leaf;
}

enum { NODES = 100000 };

static const bench_case cases[] = {
    {"hierarchy_edit", NODES, 1, (double)NODES *TREE_FRAMES, 15,
     .targets = {{BENCH_BEST_PEER, .at_least = 1.5}}},
    {"hierarchy_edit_random", NODES, 1, (double)NODES *TREE_FRAMES, 15,
     .targets = {{BENCH_BEST_PEER, .at_least = 1.5}}},
};

FAMILY_CASES(tree, cases);
