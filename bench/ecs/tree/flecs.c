// The cases of tree.h in flecs, with its Parent storage and a cached query grouped by depth.
#include "tree.h"

#include <flecs.h>
#include <stdlib.h>

typedef struct scene {
    tree_shape shape;
    ecs_world_t *world;
    ecs_entity_t local, matrix, *nodes;
    ecs_query_t *children;
    uint32_t *depths, deepest;
} scene;

static void create_node(scene *s, uint32_t node) {
    uint32_t parent = s->shape.parents[node];
    work_local local = work_node(node);
    s->nodes[node] = node ? ecs_new_w_parent(s->world, s->nodes[parent], NULL) : ecs_new(s->world);
    ecs_set_id(s->world, s->nodes[node], s->local, sizeof local, &local);
    ecs_add_id(s->world, s->nodes[node], s->matrix);
    s->depths[node] = node ? s->depths[parent] + 1 : 0;
    if (s->depths[node] > s->deepest) s->deepest = s->depths[node];
}

static void *setup(const bench_case *spec) {
    scene *s = malloc(sizeof *s);
    if (!s) return NULL;
    *s = (scene){tree_shape_make(spec), ecs_mini(), .nodes = calloc(spec->n, sizeof *s->nodes),
                 .depths = calloc(spec->n, sizeof *s->depths)};
    if (!s->nodes || !s->depths) abort();
    s->local = ecs_component(s->world, {.type = {.size = sizeof(work_local), .alignment = 4}});
    s->matrix = ecs_component(s->world, {.type = {.size = sizeof(work_matrix), .alignment = 4}});
    for (uint32_t i = 0; i < s->shape.count; i++) create_node(s, i);
    s->children = ecs_query(s->world, {.terms = {{s->matrix, .src.id = EcsSelf},
                                                 {s->local, .src.id = EcsSelf},
                                                 {ecs_id(EcsParent), .inout = EcsIn}},
                                       .group_by = EcsParentDepth,
                                       .cache_kind = EcsQueryCacheAuto});
    return s;
}

static inline void update(work_matrix *matrix, const work_matrix *parent, work_local *local) {
    local->position[1] = tree_move(local->position[1]);
    work_compose(matrix, parent, local);
}

static void update_depth(const scene *s, uint64_t depth) {
    ecs_iter_t it = ecs_query_iter(s->world, s->children);
    for (ecs_iter_set_group(&it, depth); ecs_query_next(&it);) {
        work_matrix *matrices = ecs_field(&it, work_matrix, 0);
        work_local *locals = ecs_field(&it, work_local, 1);
        const EcsParent *parents = ecs_field(&it, EcsParent, 2);
        for (int32_t i = 0; i < it.count; i++)
            update(&matrices[i], ecs_get_id(s->world, parents[i].value, s->matrix), &locals[i]);
    }
}

static void run(void *state) {
    scene *s = state;
    for (int frame = 0; frame < TREE_FRAMES; frame++) {
        uint32_t leaf = tree_shape_edit(&s->shape);
        ecs_delete(s->world, s->nodes[leaf]);
        create_node(s, leaf);
        update(ecs_get_mut_id(s->world, s->nodes[0], s->matrix), NULL,
               ecs_get_mut_id(s->world, s->nodes[0], s->local));
        for (uint64_t depth = 1; depth <= s->deepest; depth++) update_depth(s, depth);
    }
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < s->shape.count; i++)
        sum += work_matrix_sum(ecs_get_id(s->world, s->nodes[i], s->matrix));
    return sum;
}

static void teardown(void *state) {
    scene *s = state;
    ecs_fini(s->world);
    tree_shape_free(&s->shape);
    free(s->nodes);
    free(s->depths);
    free(s);
}

static const bench_trial trials[] = {
    {"hierarchy_edit", setup, NULL, run, checksum, teardown},
    {"hierarchy_edit_random", setup, NULL, run, checksum, teardown},
};

FAMILY_TRIALS(tree, flecs, trials);
