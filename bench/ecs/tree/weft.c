// The cases of tree.h with the transform module, and a system that moves the nodes.
#include "tree.h"

#include <stdlib.h>
#include <weft/transform.h>
#include <weft/weft.h>

typedef struct scene {
    tree_shape shape;
    weft_world *world;
    weft_transform_module module;
    weft_entity *nodes;
} scene;

static void move(weft_batch *batch) {
    float *heights = WEFT_LANE(batch, weft_transform, position[1], 0);
    for (uint32_t i = 0, count = batch->count; i < count; i++) heights[i] = tree_move(heights[i]);
}

static void create_node(scene *s, uint32_t node) {
    work_local local = work_node(node);
    s->nodes[node] =
        WEFT_CREATE(s->world, WEFT_VALUE(s->module.transform, &local), {s->module.matrix});
    if (node > 0) weft_set_parent(s->world, s->nodes[node], s->nodes[s->shape.parents[node]]);
}

static void *setup(const bench_case *spec) {
    scene *s = malloc(sizeof *s);
    if (!s) return NULL;
    *s = (scene){tree_shape_make(spec),
                 weft_world_create(&(weft_world_desc){.threads = spec->threads}),
                 .nodes = calloc(spec->n, sizeof *s->nodes)};
    if (!s->world || !s->nodes) abort();
    s->module = weft_transform_install(s->world, NULL);
    weft_system_add(s->world, &(weft_system_desc){.name = "move",
                                                  .terms = {WEFT_WRITE(s->module.transform)},
                                                  .each = move});
    for (uint32_t i = 0; i < s->shape.count; i++) create_node(s, i);
    return s;
}

static void run(void *state) {
    scene *s = state;
    for (int frame = 0; frame < TREE_FRAMES; frame++) {
        uint32_t leaf = tree_shape_edit(&s->shape);
        weft_destroy(s->world, s->nodes[leaf]);
        create_node(s, leaf);
        weft_step(s->world, WORK_DT);
    }
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->shape.count; i++)
        sum += work_matrix_sum(weft_peek(s->world, s->nodes[i], s->module.matrix));
    return sum;
}

static void teardown(void *state) {
    scene *s = state;
    weft_world_destroy(s->world);
    tree_shape_free(&s->shape);
    free(s->nodes);
    free(s);
}

static const bench_trial trials[] = {
    {"hierarchy_edit", setup, NULL, run, checksum, teardown},
    {"hierarchy_edit_random", setup, NULL, run, checksum, teardown},
};

FAMILY_TRIALS(tree, weft, trials);
