// The cases of tree.h as one loop over arrays, in which parents come before their children.
#include "tree.h"

#include <stdlib.h>

typedef struct scene {
    tree_shape shape;
    work_local *locals;
    work_matrix *matrices;
} scene;

static void *setup(const bench_case *spec) {
    scene *s = malloc(sizeof *s);
    if (!s) return NULL;
    *s = (scene){tree_shape_make(spec), calloc(spec->n, sizeof *s->locals),
                 aligned_alloc(sizeof *s->matrices, spec->n * sizeof *s->matrices)};
    if (!s->locals || !s->matrices) abort();
    for (uint32_t i = 0; i < s->shape.count; i++) s->locals[i] = work_node(i);
    return s;
}

static void run(void *state) {
    scene *s = state;
    for (int frame = 0; frame < TREE_FRAMES; frame++) {
        uint32_t leaf = tree_shape_edit(&s->shape);
        s->locals[leaf] = work_node(leaf);
        for (uint32_t i = 0, count = s->shape.count; i < count; i++) {
            s->locals[i].position[1] = tree_move(s->locals[i].position[1]);
            work_compose(&s->matrices[i], i ? &s->matrices[s->shape.parents[i]] : NULL,
                         &s->locals[i]);
        }
    }
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->shape.count; i++) sum += work_matrix_sum(&s->matrices[i]);
    return sum;
}

static void teardown(void *state) {
    scene *s = state;
    tree_shape_free(&s->shape);
    free(s->locals);
    free(s->matrices);
    free(s);
}

static const bench_trial trials[] = {
    {"hierarchy_edit", setup, NULL, run, checksum, teardown},
    {"hierarchy_edit_random", setup, NULL, run, checksum, teardown},
};

FAMILY_TRIALS(tree, arrays, trials);
