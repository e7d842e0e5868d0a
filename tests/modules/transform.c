// The transform module, against matrices worked out in double precision.
#include "support/hooks.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/random.h>
#include <weft/transform.h>
#include <weft/weft.h>

TestSuite(transform, .timeout = 120);

typedef struct scene {
    weft_world *world;
    weft_transform_module module;
    uint32_t marked_rows; ///< In chunks whose matrices were marked as changed, in the last step.
} scene;

static void count_marked(weft_batch *batch) {
    ((scene *)batch->user)->marked_rows += batch->count;
}

static void watch(weft_batch *batch) {
    weft_batch_each(batch, &(weft_each_desc){count_marked, .serial = true});
}

static void open_scene(scene *s, weft_world_desc desc, weft_isa isa) {
    s->world = weft_world_create(&desc);
    s->module = weft_transform_install(s->world, &(weft_transform_desc){.isa = isa});
    cr_assert(s->module.tree.id);
    weft_system_add(s->world,
                    &(weft_system_desc){.name = "watch",
                                        .terms = {WEFT_CHANGED(WEFT_READ(s->module.matrix))},
                                        .once = watch,
                                        .user = s,
                                        .phase = WEFT_PHASE_LATE});
}

/// Returns `marked_rows`.
static uint32_t step(scene *s) {
    s->marked_rows = 0;
    cr_assert_eq(weft_step(s->world, 1), WEFT_OK);
    return s->marked_rows;
}

static weft_transform shifted(float x) {
    return (weft_transform){{x}, {0, 0, 0, 1}, {1, 1, 1}};
}

static weft_entity add_node(const scene *s, weft_entity parent, weft_transform local) {
    weft_entity node = {0};
    weft_spawn(s->world,
               &(weft_spawn_desc){1, .parent = parent,
                                  .with = {{s->module.transform, &local}, {s->module.matrix}}},
               &node);
    return node;
}

static const float *matrix_of(const scene *s, weft_entity node) {
    return ((const weft_matrix *)weft_peek(s->world, node, s->module.matrix))->m;
}

static void move_to(const scene *s, weft_entity node, weft_transform local) {
    cr_assert_eq(WEFT_SET(s->world, node, s->module.transform, &local), WEFT_OK);
}

Test(transform, a_matrix_is_column_major_and_scales_then_turns_then_moves) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    const weft_transform quarter_turn = {{1, 2, 3}, {0, 0, 1, 1}, {2, 3, 4}};
    weft_entity alone = add_node(&s, WEFT_NO_ENTITY, quarter_turn);
    weft_entity child = add_node(&s, add_node(&s, WEFT_NO_ENTITY, quarter_turn), shifted(5));
    weft_entity unturned = add_node(&s, WEFT_NO_ENTITY, (weft_transform){.scale = {1, 1, 1}});
    weft_entity plain = WEFT_CREATE(s.world, {s.module.transform}, {s.module.matrix});
    step(&s);
    const float expected[16] = {0, 2, 0, 0, -3, 0, 0, 0, 0, 0, 4, 0, 1, 2, 3, 1};
    for (int i = 0; i < 16; i++) {
        cr_assert_eq(matrix_of(&s, alone)[i], expected[i]);
        cr_assert_eq(matrix_of(&s, child)[i], i == 13 ? 12 : expected[i]);
        cr_assert_eq(matrix_of(&s, unturned)[i], i % 5 == 0);
        cr_assert_eq(matrix_of(&s, plain)[i], i % 5 == 0);
    }
    cr_assert_eq((uintptr_t)matrix_of(&s, child) % 64, 0);
    weft_transform_module again = weft_transform_install(s.world, NULL);
    cr_assert_arr_eq(&again, &s.module, sizeof again);
    weft_world_destroy(s.world);
}

Test(transform, a_chain_100000_deep_works_when_children_are_older_than_parents) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    weft_entity tip = add_node(&s, WEFT_NO_ENTITY, shifted(1)), root = tip;
    for (int i = 1; i < 100000; i++) {
        weft_entity above = add_node(&s, WEFT_NO_ENTITY, shifted(1));
        weft_set_parent(s.world, root, above);
        root = above;
    }
    step(&s);
    cr_assert_eq(matrix_of(&s, tip)[12], 100000);
    move_to(&s, root, shifted(8));
    step(&s);
    cr_assert_eq(matrix_of(&s, tip)[12], 100007);
    weft_world_destroy(s.world);
}

Test(transform, only_chunks_in_which_a_matrix_changes_are_marked) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    weft_entity roots[3], leaf = {0};
    for (int i = 0; i < 3; i++) roots[i] = add_node(&s, WEFT_NO_ENTITY, shifted(0));
    for (int i = 0; i < 3 * WEFT_CHUNK_ROWS; i++)
        leaf = add_node(&s, roots[i / WEFT_CHUNK_ROWS], shifted(1));
    weft_entity alone = add_node(&s, WEFT_NO_ENTITY, shifted(0));
    cr_assert_eq(step(&s), 3 + 3 * WEFT_CHUNK_ROWS + 1);
    cr_assert_eq(step(&s), 0);
    move_to(&s, roots[1], shifted(2));
    cr_assert_eq(step(&s), 3 + WEFT_CHUNK_ROWS);
    move_to(&s, leaf, shifted(2));
    cr_assert_eq(step(&s), WEFT_CHUNK_ROWS);
    move_to(&s, alone, shifted(2));
    cr_assert_eq(step(&s), 1);
    // Neither a change elsewhere nor a plan made afresh marks anything.
    WEFT_CREATE(s.world, {WEFT_TAG(s.world, Other)});
    cr_assert_eq(weft_world_shrink(s.world), WEFT_OK);
    cr_assert_eq(step(&s), 0);
    weft_world_destroy(s.world);
}

Test(transform, children_are_roots_while_their_parent_takes_no_part) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    weft_entity parent = add_node(&s, WEFT_NO_ENTITY, shifted(10));
    weft_entity child = add_node(&s, parent, shifted(1));
    weft_add(s.world, parent, WEFT_DISABLED);
    step(&s);
    cr_assert_eq(matrix_of(&s, child)[12], 11);
    weft_remove(s.world, parent, s.module.transform);
    step(&s);
    cr_assert_eq(matrix_of(&s, child)[12], 1);
    move_to(&s, parent, shifted(10));
    step(&s);
    cr_assert_eq(matrix_of(&s, child)[12], 11);
    weft_world_destroy(s.world);
}

Test(transform, changes_seen_while_memory_is_out_are_made_up_later) {
    test_heap heap = {0};
    test_log log = {0};
    scene s;
    open_scene(
        &s,
        (weft_world_desc){.allocator = test_heap_allocator(&heap), .logger = test_log_logger(&log)},
        WEFT_ISA_AUTO);
    weft_entity root = add_node(&s, WEFT_NO_ENTITY, shifted(1)),
                leaf = add_node(&s, root, shifted(1));
    step(&s);
    for (int i = 0; i < 500; i++) leaf = add_node(&s, root, shifted(5));
    heap.fail_all = true;
    cr_assert_eq(weft_step(s.world, 1), WEFT_ERROR_MEMORY);
    cr_assert(test_log_take(&log, WEFT_ERROR_MEMORY, "transform tree"));
    heap.fail_all = false;
    step(&s);
    cr_assert_eq(matrix_of(&s, leaf)[12], 6);
    weft_world_destroy(s.world);
    cr_assert_eq(heap.live_blocks, 0);
}

enum { NODES = 4500, ROUNDS = 40 };

static uint32_t draw(uint64_t round, uint32_t change, uint32_t stream, uint32_t bound) {
    return weft_random_below((weft_random_key){3, round, change, stream}, bound);
}

static weft_transform random_transform(uint64_t round, uint32_t change) {
    float v[10];
    for (uint32_t i = 0; i < 10; i++) v[i] = (float)draw(round, change, 10 + i, 2001) / 1000 - 1;
    return (weft_transform){
        {v[0], v[1], v[2]}, {v[3], v[4], v[5], v[6]}, {1 + v[7] / 9, 1 + v[8] / 9, 1 + v[9] / 9}};
}

static bool takes_part(const scene *s, weft_entity node) {
    return weft_has(s->world, node, s->module.transform) &&
           weft_has(s->world, node, s->module.matrix);
}

/// Carries a point from a node's space to its parent's, turning it by the quaternion product.
static void carry(const weft_transform *t, double p[3]) {
    const float *q = t->rotation;
    double norm = 0, along = 0, v[3];
    for (int i = 0; i < 4; i++) norm += (double)q[i] * q[i];
    for (int i = 0; i < 3; i++) along += q[i] * (v[i] = p[i] * t->scale[i]);
    for (int i = 0; i < 3; i++) {
        double across = q[(i + 1) % 3] * v[(i + 2) % 3] - q[(i + 2) % 3] * v[(i + 1) % 3];
        double turned = (2.0 * q[3] * q[3] - norm) * v[i] + 2 * along * q[i] + 2 * q[3] * across;
        p[i] = turned / norm + t->position[i];
    }
}

static bool is_right(const scene *s, weft_entity node) {
    if (!takes_part(s, node)) return true;
    const float *m = matrix_of(s, node);
    double p[3] = {1, 2, 3}, error = 0;
    for (weft_entity at = node; takes_part(s, at);) {
        weft_transform local;
        weft_get(s->world, at, s->module.transform, &local, sizeof local);
        carry(&local, p);
        const weft_parent *link = weft_peek(s->world, at, WEFT_PARENT);
        at = link ? link->entity : WEFT_NO_ENTITY;
    }
    for (int i = 0; i < 3; i++)
        error += fabs(m[i] + 2 * m[4 + i] + 3 * m[8 + i] + m[12 + i] - p[i]);
    return error < 1e-3 && m[15] == 1;
}

/// A node's parent always has a lower number, so no link makes a cycle.
static void make_changes(const scene *s, const weft_entity *nodes, uint64_t round) {
    for (uint32_t change = 0, count = draw(round, 0, 0, 4); change < count; change++) {
        uint32_t number = 1 + draw(round, change, 1, round % 2 ? 300 : NODES - 1);
        weft_entity node = nodes[number], other = nodes[draw(round, change, 2, number)];
        if (!weft_alive(s->world, node) || !weft_alive(s->world, other)) continue;
        switch (draw(round, change, 3, 9)) {
        case 0: weft_set_parent(s->world, node, other); break;
        case 1: weft_set_parent(s->world, node, WEFT_NO_ENTITY); break;
        case 2: weft_destroy(s->world, node); break;
        case 3: weft_remove(s->world, node, s->module.transform); break;
        case 4: weft_add(s->world, node, WEFT_DISABLED); break;
        case 5: WEFT_SET(s->world, node, s->module.matrix, &(weft_matrix){{7}}); break;
        default: move_to(s, node, random_transform(round, change));
        }
    }
}

static void grow_forest(const scene *s, weft_entity nodes[NODES]) {
    for (uint32_t i = 0; i < NODES; i++) {
        bool root = i < 3 || draw(0, i, 4, 50) == 0;
        nodes[i] =
            add_node(s, root ? WEFT_NO_ENTITY : nodes[draw(0, i, 5, i)], random_transform(0, i));
    }
}

Test(transform, matrices_stay_right_through_random_changes) {
    static weft_entity nodes[NODES];
    scene s;
    open_scene(&s, (weft_world_desc){.threads = 3}, WEFT_ISA_AUTO);
    grow_forest(&s, nodes);
    for (uint64_t round = 1; round <= 2 * ROUNDS; round++) {
        make_changes(&s, nodes, round);
        step(&s);
        uint32_t wrong = 0;
        for (uint32_t i = 0; i < NODES; i++) wrong += !is_right(&s, nodes[i]);
        cr_assert_eq(wrong, 0, "in round %d", (int)round);
    }
    weft_world_destroy(s.world);
}

Test(transform, rolling_back_changes_neither_the_matrices_nor_the_marks) {
    static weft_entity nodes[NODES];
    scene straight, rolled;
    open_scene(&straight, (weft_world_desc){.mode = WEFT_MODE_SERIAL}, WEFT_ISA_BASELINE);
    open_scene(&rolled, (weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER}, WEFT_ISA_AUTO);
    grow_forest(&straight, nodes);
    grow_forest(&rolled, nodes);
    weft_snapshot snapshot = weft_snapshot_create(rolled.world);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        make_changes(&straight, nodes, round);
        make_changes(&rolled, nodes, round);
        cr_assert_eq(weft_snapshot_take(rolled.world, snapshot), WEFT_OK);
        make_changes(&rolled, nodes, 1000 + round);
        step(&rolled);
        cr_assert_eq(weft_snapshot_restore(rolled.world, snapshot), WEFT_OK);
        cr_assert_eq(step(&rolled), step(&straight), "in round %d", (int)round);
        cr_assert_eq(weft_world_hash(rolled.world), weft_world_hash(straight.world));
    }
    weft_world_destroy(straight.world);
    weft_world_destroy(rolled.world);
}
