// The transform module, against matrices worked out in double precision.
#include "support/hooks.h"
#include "support/isa.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/random.h>
#include <weft/transform.h>
#include <weft/weft.h>

TestSuite(transform, .timeout = 120);

typedef struct scene {
    weft_world *world;
    weft_transform_module module;
    weft_component zone;  ///< Shared, so that each value has chunks of its own.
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
    s->zone = WEFT_COMPONENT(s->world, uint32_t, .kind = WEFT_KIND_SHARED);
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

enum { NODES = 4500, ROUNDS = 40, MANY_ZONES = 150 };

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
static void make_changes(const scene *s, weft_entity *nodes, uint64_t round) {
    for (uint32_t change = 0, count = draw(round, 0, 0, 6); change < count; change++) {
        uint32_t number = 1 + draw(round, change, 1, round % 2 ? 300 : NODES - 1);
        weft_entity node = nodes[number], other = nodes[draw(round, change, 2, number)];
        if (!weft_alive(s->world, other)) continue;
        if (!weft_alive(s->world, node)) node = nodes[number] = add_node(s, other, shifted(1));
        // So that some parents come back after they have stopped taking part.
        uint32_t low = 3 + draw(round, change, 8, 12);
        if (round % 3 == 0 && weft_alive(s->world, nodes[low])) {
            if (weft_has(s->world, nodes[low], s->module.matrix) && change % 2)
                weft_remove(s->world, nodes[low], s->module.matrix);
            else
                weft_add(s->world, nodes[low], s->module.matrix);
        }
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

/// With many zones the chunks are small, so a change is followed along the links. With one, it
/// touches enough for a pass over all nodes.
static void grow_forest(const scene *s, weft_entity nodes[NODES], uint32_t zones) {
    for (uint32_t i = 0; i < NODES; i++) {
        bool root = i < 3 || draw(0, i, 4, 50) == 0;
        nodes[i] =
            add_node(s, root ? WEFT_NO_ENTITY : nodes[draw(0, i, 5, i)], random_transform(0, i));
        WEFT_SET(s->world, nodes[i], s->zone, &(uint32_t){draw(0, i, 6, zones)});
    }
}

static uint32_t count_wrong(const scene *s, const weft_entity nodes[NODES]) {
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < NODES; i++) wrong += !is_right(s, nodes[i]);
    return wrong;
}

static void change_at_random(uint32_t zones) {
    static weft_entity nodes[NODES];
    scene s;
    open_scene(&s, (weft_world_desc){.threads = 3}, WEFT_ISA_AUTO);
    grow_forest(&s, nodes, zones);
    for (uint64_t round = 1; round <= 2 * ROUNDS; round++) {
        make_changes(&s, nodes, round);
        if (round % 16 == 0) weft_world_shrink(s.world);
        step(&s);
        cr_assert_eq(count_wrong(&s, nodes), 0, "in round %d", (int)round);
    }
    weft_world_destroy(s.world);
}

Test(transform, matrices_stay_right_through_random_changes_in_full_chunks) {
    change_at_random(1);
}

Test(transform, matrices_stay_right_through_random_changes_in_small_chunks) {
    change_at_random(MANY_ZONES);
}

static void drift(weft_batch *batch) {
    float *x = WEFT_LANE(batch, weft_transform, position[0], 0);
    for (uint32_t i = 0; i < batch->count; i++) x[i] += 0.03f;
}

static uint64_t hash_moving_forest(weft_world_desc desc, weft_isa isa, uint32_t zones) {
    static weft_entity nodes[NODES];
    scene s;
    open_scene(&s, desc, isa);
    weft_system_add(s.world, &(weft_system_desc){.name = "drift",
                                                 .terms = {WEFT_WRITE(s.module.transform)},
                                                 .each = drift});
    grow_forest(&s, nodes, zones);
    for (uint64_t round = 1; round <= 8; round++) {
        make_changes(&s, nodes, round);
        step(&s);
    }
    cr_assert_eq(count_wrong(&s, nodes), 0);
    uint64_t hash = weft_world_hash(s.world);
    weft_world_destroy(s.world);
    return hash;
}

Test(transform, a_forest_that_all_moves_has_the_same_bits_at_every_width) {
    for (uint32_t zones = 1; zones <= MANY_ZONES; zones *= MANY_ZONES) {
        uint64_t serial = hash_moving_forest((weft_world_desc){.mode = WEFT_MODE_SERIAL},
                                             WEFT_ISA_BASELINE, zones);
        FOR_EACH_ISA(isa)
            cr_assert_eq(hash_moving_forest(
                             (weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER}, isa, zones),
                         serial, "isa %d", isa);
    }
}

static void roll_back_at_random(uint32_t zones) {
    static weft_entity nodes[NODES], others[NODES];
    scene straight, rolled;
    open_scene(&straight, (weft_world_desc){.mode = WEFT_MODE_SERIAL}, WEFT_ISA_BASELINE);
    open_scene(&rolled, (weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER}, WEFT_ISA_AUTO);
    grow_forest(&straight, nodes, zones);
    grow_forest(&rolled, others, zones);
    weft_snapshot snapshot = weft_snapshot_create(rolled.world);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        make_changes(&rolled, others, round);
        make_changes(&straight, nodes, round);
        cr_assert_eq(weft_snapshot_take(rolled.world, snapshot), WEFT_OK);
        make_changes(&rolled, others, 1000 + round);
        step(&rolled);
        cr_assert_eq(weft_snapshot_restore(rolled.world, snapshot), WEFT_OK);
        memcpy(others, nodes, sizeof nodes);
        cr_assert_eq(step(&rolled), step(&straight), "in round %d", (int)round);
        cr_assert_eq(weft_world_hash(rolled.world), weft_world_hash(straight.world));
    }
    weft_world_destroy(straight.world);
    weft_world_destroy(rolled.world);
}

Test(transform, rolling_back_changes_neither_the_matrices_nor_the_marks) {
    roll_back_at_random(1);
    roll_back_at_random(MANY_ZONES);
}

static bool write_to_file(const void *data, size_t size, void *file) {
    return fwrite(data, 1, size, file) == size;
}

Test(transform, a_load_of_another_tree_at_the_same_step_and_an_import_are_followed) {
    static weft_entity nodes[NODES], others[NODES];
    scene s, other;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    open_scene(&other, (weft_world_desc){0}, WEFT_ISA_AUTO);
    grow_forest(&s, others, 1);
    grow_forest(&other, nodes, 1);
    for (uint64_t round = 1; round <= ROUNDS; round++) make_changes(&other, nodes, round);
    step(&s);
    step(&other);
    char *data = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&data, &size);
    cr_assert_eq(weft_save(other.world, &(weft_save_desc){.writer = {write_to_file, file}}),
                 WEFT_OK);
    fclose(file);
    cr_assert_eq(weft_load(s.world, &(weft_load_desc){.data = data, .size = size}), WEFT_OK);
    cr_assert_eq(weft_world_inspect(s.world).restores, 1);
    for (int i = 0; i < 3; i++) move_to(&s, nodes[i], shifted(9));
    step(&s);
    cr_assert_eq(count_wrong(&s, nodes), 0);

    cr_assert_eq(
        weft_import(s.world, &(weft_import_desc){.from = {.data = data, .size = size}}, NULL),
        WEFT_OK);
    weft_query roots =
        weft_query_create(s.world, &(weft_query_desc){.terms = {WEFT_WITHOUT(WEFT_PARENT)}});
    weft_transform moved = shifted(-4);
    weft_bulk_set(s.world, roots, s.module.transform, &moved, sizeof moved);
    step(&s);
    uint32_t wrong = 0;
    weft_query all =
        weft_query_create(s.world, &(weft_query_desc){.terms = {WEFT_WITH(s.module.matrix)}});
    for (weft_iter it = weft_query_iter(s.world, all); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) wrong += !is_right(&s, it.batch.entities[i]);
    cr_assert_eq(wrong, 0);
    free(data);
    weft_world_destroy(s.world);
    weft_world_destroy(other.world);
}

Test(transform, each_failed_allocation_is_made_up_in_the_next_step) {
    for (uint64_t call = 1, failed = 1; failed; call++) {
        test_heap heap = {0};
        test_log log = {0};
        scene s;
        open_scene(&s,
                   (weft_world_desc){.threads = 1,
                                     .allocator = test_heap_allocator(&heap),
                                     .logger = test_log_logger(&log)},
                   WEFT_ISA_AUTO);
        weft_entity root = add_node(&s, WEFT_NO_ENTITY, shifted(1)),
                    tip = add_node(&s, root, shifted(1));
        step(&s);
        for (int i = 0; i < 40; i++) tip = add_node(&s, tip, shifted(1));
        heap.fail_call = heap.calls + call;
        weft_step(s.world, 1);
        failed = heap.failures;
        heap.fail_call = 0;
        step(&s);
        cr_assert_eq(matrix_of(&s, tip)[12], 42);
        weft_world_destroy(s.world);
        cr_assert_eq(heap.live_blocks, 0);
    }
}

static float distance_between(const float a[16], const float b[16]) {
    float sum = 0;
    for (int i = 0; i < 16; i++) sum += fabsf(a[i] - b[i]);
    return sum;
}

/// Turned and moved at random, and scaled alike on all axes but for a mirror.
static weft_transform unsheared(uint64_t round, uint32_t change) {
    weft_transform t = random_transform(round, change);
    t.scale[1] = t.scale[2] = t.scale[0] *= 1.5f;
    if (draw(round, change, 7, 3) == 0) t.scale[1] *= -1;
    return t;
}

Test(transform, reparenting_in_place_keeps_the_matrices_of_the_child_and_its_subtree) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    for (uint64_t round = 0; round < 60; round++) {
        weft_entity from =
            add_node(&s, add_node(&s, WEFT_NO_ENTITY, unsheared(round, 0)), unsheared(round, 1));
        weft_entity child =
            add_node(&s, round % 5 ? from : WEFT_NO_ENTITY, random_transform(round, 2));
        weft_entity below = add_node(&s, child, random_transform(round, 3));
        step(&s);
        weft_matrix before[2];
        weft_gather(s.world, (weft_entity[]){child, below}, 2, s.module.matrix, before, 0);
        // These have no matrices yet.
        weft_entity to =
            add_node(&s, add_node(&s, WEFT_NO_ENTITY, unsheared(round, 4)), unsheared(round, 5));
        if (round % 7 == 0) weft_remove(s.world, to, s.module.matrix);
        cr_assert_eq(weft_set_parent_in_place(s.world, child, round % 4 ? to : WEFT_NO_ENTITY),
                     WEFT_OK);
        cr_assert_eq(weft_list_children(s.world, to, NULL, 0), round % 4 != 0);
        step(&s);
        cr_assert_lt(distance_between(matrix_of(&s, child), before[0].m), 1e-4);
        cr_assert_lt(distance_between(matrix_of(&s, below), before[1].m), 1e-4);
    }
    weft_world_destroy(s.world);
}

typedef struct handover {
    weft_component transform, matrix;
    weft_entity child;
} handover;

static void hand_over(weft_batch *batch) {
    const handover *h = batch->user;
    weft_entity parent = WEFT_DEFER_CREATE(batch->commands, {h->transform}, {h->matrix});
    WEFT_DEFER_SET(batch->commands, parent, h->transform,
                   &(weft_transform){{10}, {0, 0, 0, 1}, {2, 2, 2}});
    weft_defer_set_parent_in_place(batch->commands, h->child, parent);
}

Test(transform, a_system_reparents_in_place_by_the_transforms_at_playback) {
    scene s;
    open_scene(&s, (weft_world_desc){0}, WEFT_ISA_AUTO);
    handover h = {s.module.transform, s.module.matrix, add_node(&s, WEFT_NO_ENTITY, shifted(4))};
    weft_system_add(s.world, &(weft_system_desc){.once = hand_over, .user = &h});
    step(&s);
    weft_transform local;
    weft_get(s.world, h.child, s.module.transform, &local, sizeof local);
    cr_assert(local.position[0] == -3 && local.scale[1] == 0.5f && local.rotation[3] == 1);
    cr_assert(matrix_of(&s, h.child)[12] == 4 && matrix_of(&s, h.child)[0] == 1);
    weft_world_destroy(s.world);
}

Test(transform, a_refused_move_in_place_changes_nothing) {
    test_log log = {0};
    scene s;
    open_scene(&s, (weft_world_desc){.logger = test_log_logger(&log)}, WEFT_ISA_AUTO);
    weft_entity child = add_node(&s, WEFT_NO_ENTITY, shifted(4)),
                below = add_node(&s, child, shifted(1));
    weft_entity squashed = add_node(&s, WEFT_NO_ENTITY, (weft_transform){.scale = {1, 0, 1}});
    uint64_t hash = weft_world_hash(s.world);
    cr_assert_eq(weft_set_parent_in_place(s.world, child, squashed), WEFT_ERROR_CALLBACK);
    cr_assert(test_log_take(&log, WEFT_ERROR_CALLBACK, "no value of Transform"));
    cr_assert_eq(weft_set_parent_in_place(s.world, child, below), WEFT_ERROR_CYCLE);
    cr_assert_eq(weft_world_hash(s.world), hash);
    weft_world_destroy(s.world);
}
