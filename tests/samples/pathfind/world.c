// The pathfinding world: when grids and routes are adopted, and that timing cannot show.
#include "pathfind/pathfind.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <weft/save.h>

TestSuite(pathfind, .timeout = 120);

typedef struct run {
    pathfind sim;
    weft_world *world;
} run;

static const pathfind_desc crowd = {.agents = 150, .side = 130, .seed = 4};
static const pathfind_desc meadow = {.side = 32, .empty = true};

/// With no `desc`, it is ready for a load.
static void start(run *r, weft_world_desc world, const pathfind_desc *desc) {
    *r = (run){.world = weft_world_create(&world)};
    cr_assert(r->world && pathfind_setup(&r->sim, r->world));
    cr_assert(!desc || pathfind_populate(&r->sim, r->world, desc));
}

static void step_to(const run *r, uint64_t step) {
    while (weft_world_inspect(r->world).step < step)
        if (weft_step(r->world, 1.0f / 60) != WEFT_OK) cr_assert_fail("a step failed");
}

static uint64_t finish(const run *r, uint64_t step) {
    step_to(r, step);
    uint64_t hash = weft_world_hash(r->world);
    cr_assert_neq(hash, 0);
    weft_world_destroy(r->world);
    return hash;
}

static uint64_t straight_hash(uint64_t step) {
    run r;
    start(&r, (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, &crowd);
    return finish(&r, step);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define SINGLETON(r, type, member)                                                                 \
    (*(type *)read_singleton(r, (r)->sim.member, &(type){0}, sizeof(type)))
// NOLINTEND(bugprone-macro-parentheses)

static void *read_singleton(const run *r, weft_component component, void *out, size_t size) {
    cr_assert_eq(weft_singleton_get(r->world, component, out, size), WEFT_OK);
    return out;
}

static bool agents_see_free(const run *r, int32_t x, int32_t y) {
    return terrain_free(workshop_terrain(&r->sim.workshop), (Cell){x, y});
}

static weft_entity add_box(const run *r, Box box) {
    return WEFT_CREATE(r->world, {r->sim.box, &box});
}

Test(pathfind, agents_keep_the_old_grid_until_a_fixed_step_and_rebuilds_never_overlap) {
    run r;
    start(&r, (weft_world_desc){.threads = 2}, &meadow);
    add_box(&r, (Box){3, 3, 2, 1});
    step_to(&r, 6);
    cr_assert_eq(SINGLETON(&r, Rebuild, rebuild).due, 18);
    while (workshop_rebuilding(&r.sim.workshop)) sched_yield();
    add_box(&r, (Box){9, 9, 1, 1});
    step_to(&r, 17);
    cr_assert_eq(SINGLETON(&r, Rebuild, rebuild).due, 18);
    cr_assert(agents_see_free(&r, 3, 3));
    step_to(&r, 18);
    cr_assert(!agents_see_free(&r, 3, 3) && !agents_see_free(&r, 4, 3) &&
              agents_see_free(&r, 5, 3));
    step_to(&r, 29);
    cr_assert(agents_see_free(&r, 9, 9));
    step_to(&r, 30);
    cr_assert_not(agents_see_free(&r, 9, 9));
    step_to(&r, 200);
    cr_assert_eq(SINGLETON(&r, Rebuild, rebuild).count, 2,
                 "nothing changed, so nothing is rebuilt");
    weft_world_destroy(r.world);
}

Test(pathfind, the_grid_follows_an_obstacle_that_moves_resizes_and_vanishes) {
    run r;
    start(&r, (weft_world_desc){.threads = 1}, &(pathfind_desc){.side = 150, .empty = true});
    const Box shapes[] = {
        {60, 60, 10, 70}, {61, 59, 10, 70}, {61, 59, 3, 1}, {-5, 140, 500, 500}, {0}};
    weft_entity box = add_box(&r, shapes[0]);
    for (int i = 0; i < 5; i++) {
        Box b = shapes[i];
        cr_assert_eq(b.width ? WEFT_SET(r.world, box, r.sim.box, &b) : weft_destroy(r.world, box),
                     WEFT_OK);
        step_to(&r, 18 * (uint64_t)(i + 1));
        int wrong = 0;
        for (int y = 0; y < 150; y++)
            for (int x = 0; x < 150; x++)
                wrong += agents_see_free(&r, x, y) ==
                         (x >= b.x && x < b.x + b.width && y >= b.y && y < b.y + b.height);
        cr_assert_eq(wrong, 0, "shape %d", i);
    }
    weft_world_destroy(r.world);
}

Test(pathfind, an_agent_that_finds_its_path_blocked_replans_and_arrives) {
    run r;
    start(&r, (weft_world_desc){.threads = 1}, &meadow);
    weft_entity walker = WEFT_CREATE(
        r.world, {r.sim.agent, &(Agent){.at = {0, 0}, .goal = {31, 0}, .speed = 30}}, {r.sim.path});
    step_to(&r, 11);
    cr_assert_eq(weft_buffer_peek(r.world, walker, r.sim.path, sizeof(Cell)).count, 0);
    step_to(&r, 12);
    weft_span path = weft_buffer_peek(r.world, walker, r.sim.path, sizeof(Cell));
    cr_assert(path.count == 1 && cell_equal(*(const Cell *)path.data, (Cell){31, 0}));

    add_box(&r, (Box){20, 0, 1, 30});
    for (uint64_t step = 13; SINGLETON(&r, Journeys, journeys).arrivals == 0; step++) {
        cr_assert_lt(step, 300);
        step_to(&r, step);
        Cell at = ((const Agent *)weft_peek(r.world, walker, r.sim.agent))->at;
        cr_assert(at.x != 20 || at.y >= 30, "it walked through the wall");
    }
    cr_assert_eq(SINGLETON(&r, Journeys, journeys).replans, 1);
    cr_assert_eq(((const Agent *)weft_peek(r.world, walker, r.sim.agent))->at.x, 31);
    weft_world_destroy(r.world);
}

Test(pathfind, jobs_that_finish_early_give_the_hash_of_those_that_are_waited_for) {
    run r;
    start(&r, (weft_world_desc){.threads = 3, .mode = WEFT_MODE_EAGER}, &crowd);
    for (uint64_t step = 1; step <= 100; step++) {
        step_to(&r, step);
        while (workshop_rebuilding(&r.sim.workshop) || workshop_searching(&r.sim.workshop))
            sched_yield();
    }
    cr_assert_gt(SINGLETON(&r, Journeys, journeys).replans, 0);
    cr_assert_eq(finish(&r, 100), straight_hash(100));
}

static bool in_mid_work(const run *r) {
    weft_entity desk = SINGLETON(r, Land, land).desk;
    return SINGLETON(r, Rebuild, rebuild).due &&
           weft_buffer_peek(r->world, desk, r->sim.searches, sizeof(Search)).count;
}

Test(pathfind, a_rewind_in_mid_search_changes_nothing) {
    uint64_t expected = straight_hash(100);
    run r;
    start(&r, (weft_world_desc){.threads = 2}, &crowd);
    weft_snapshot snapshot = weft_snapshot_create(r.world);
    int in_mid = 0;
    for (uint64_t step = 0; step < 60; step++) {
        step_to(&r, step);
        in_mid += in_mid_work(&r);
        cr_assert_eq(weft_snapshot_take(r.world, snapshot), WEFT_OK);
        // The abandoned future has other obstacles, so none of its work may be used.
        add_box(&r, (Box){0, 60, 120, 4});
        step_to(&r, step + 1 + step * 7 % 26);
        cr_assert_eq(weft_snapshot_restore(r.world, snapshot), WEFT_OK);
    }
    cr_assert_gt(in_mid, 10);
    cr_assert_eq(finish(&r, 100), expected);
}

Test(pathfind, a_save_in_mid_search_goes_on_the_same_in_a_new_world_and_in_a_busy_one) {
    uint64_t expected = straight_hash(100);
    for (uint64_t step = 6; step < 18; step += 5) {
        run r;
        weft_blob save = {0};
        start(&r, (weft_world_desc){.threads = 1}, &crowd);
        step_to(&r, step);
        cr_assert(in_mid_work(&r));
        cr_assert_eq(weft_save(r.world, &(weft_save_desc){.blob = &save}), WEFT_OK);
        weft_world_destroy(r.world);

        for (int busy = 0; busy < 2; busy++) {
            start(&r, (weft_world_desc){.threads = 2}, busy ? &(pathfind_desc){99, 200, 9} : NULL);
            step_to(&r, busy ? 24 : 0);
            cr_assert_eq(
                weft_load(r.world, &(weft_load_desc){.data = save.data, .size = save.size}),
                WEFT_OK);
            cr_assert_eq(finish(&r, 100), expected);
        }
        weft_blob_free(&save);
    }
}
