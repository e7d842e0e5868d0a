// The lists of who is in each cell, against a search of all the entities.
#include "lattice/fixture.h"
#include "support/stress.h"

enum { COUNT = 5000, CELLS = 90000, CROWDED = 77 };

typedef struct Place {
    uint32_t cell, extra;
} Place;

static weft_component place;
static weft_entity all[COUNT];
static weft_entity seen[COUNT];
static uint32_t seen_cells[COUNT], seen_count;

static void note_occupants(weft_batch *batch) {
    weft_occupants occupants = weft_batch_occupants(batch, 0);
    CHECK(weft_occupants_of(&occupants, WEFT_NO_CELL).count == 0);
    seen_count = 0;
    for (uint32_t cell = 0; cell < CELLS; cell++) {
        weft_span span = weft_occupants_of(&occupants, cell);
        for (uint32_t i = 0; i < span.count; i++, seen_count++) {
            seen[seen_count] = ((const weft_entity *)span.data)[i];
            seen_cells[seen_count] = cell;
        }
    }
}

static uint32_t cell_of(weft_entity entity) {
    bool counts = weft_alive(world, entity) && weft_enabled(world, entity, place) &&
                  !weft_has(world, entity, WEFT_DISABLED) && !weft_has(world, entity, WEFT_PREFAB);
    return counts ? ((const Place *)weft_peek(world, entity, place))->cell : WEFT_NO_CELL;
}

static void step_and_check(void) {
    STEP();
    uint32_t placed = 0;
    for (uint32_t i = 0; i < COUNT; i++) placed += cell_of(all[i]) != WEFT_NO_CELL;
    CHECK(seen_count == placed);
    for (uint32_t i = 0; i < seen_count; i++) {
        CHECK(cell_of(seen[i]) == seen_cells[i]);
        CHECK(i == 0 || seen_cells[i - 1] < seen_cells[i] ||
              (uint32_t)seen[i - 1].id < (uint32_t)seen[i].id);
    }
}

static void wander(weft_batch *batch) {
    Place *p = WEFT_COLUMN(batch, Place, 0);
    for (uint32_t i = 0; i < batch->count; i++)
        if (p[i].cell != WEFT_NO_CELL) p[i].cell = (p[i].cell * 3 + p[i].extra) % CELLS;
}

static void populate(bool enableable) {
    place = WEFT_COMPONENT(world, Place, .enableable = enableable);
    SYSTEM("look", {WEFT_OCCUPANTS(place)}, .once = note_occupants, .phase = WEFT_PHASE_LATE);
    STEP();
    CHECK(seen_count == 0);
    uint64_t random = 1;
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t cell = i % 50 == 0 ? CROWDED : stress_below(&random, i % 2 ? 900 : CELLS);
        all[i] = WEFT_CREATE(world, {place, &(Place){i % 31 ? cell : WEFT_NO_CELL, i % 2}});
    }
    for (uint32_t i = COUNT; i > 3; i -= 3) OK(weft_add(world, all[i - 1], frozen));
}

MODE_TEST(occupants, follow_every_kind_of_change_and_are_in_order_of_index) {
    populate(false);
    step_and_check();
    weft_snapshot before = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, before));
    step_and_check();
    OK(WEFT_SET(world, all[1], place, &(Place){CELLS - 1}));
    step_and_check();
    ((Place *)weft_edit(world, all[2], place))->cell = CROWDED;
    step_and_check();
    OK(weft_destroy(world, all[3]));
    OK(weft_add(world, all[4], WEFT_DISABLED));
    OK(weft_add(world, all[5], WEFT_PREFAB));
    step_and_check();
    OK(weft_snapshot_restore(world, before));
    step_and_check();
    SYSTEM("wander", {WEFT_WRITE(place)}, .each = wander, .every = 2);
    for (int step = 0; step < 4; step++) step_and_check();
    OK(weft_world_shrink(world));
    step_and_check();
}

MODE_TEST(occupants, leave_out_those_whose_place_is_switched_off) {
    populate(true);
    step_and_check();
    OK(weft_enable(world, all[50], place, false));
    step_and_check();
}

WORLD_TEST(occupants, a_system_does_not_run_without_memory_for_them_and_does_in_the_next_step) {
    populate(false);
    for (uint32_t fails = 1;; fails++) {
        OK(weft_world_shrink(world));
        heap.fail_call = heap.calls + fails;
        weft_status status = weft_step(world, 0);
        bool reached = heap.calls >= heap.fail_call;
        heap.fail_call = 0;
        if (status != WEFT_OK) expect_last_logged(WEFT_ERROR_MEMORY, "memory");
        step_and_check();
        if (!reached) break;
    }
}
