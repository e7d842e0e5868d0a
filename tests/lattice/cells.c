// A lattice's geometry, and reaching its cells from systems.
#include "lattice/fixture.h"

#include <stdlib.h>

WORLD_TEST(cells, start_as_the_default_and_are_numbered_with_x_fastest) {
    SOIL_LATTICE({50, 7, 9}, {true, false, true});
    weft_cells cells = open_soil(false);
    CHECK(cells.count == 3150 && water_at(0) == FIRST_WATER && water_at(3149) == FIRST_WATER);
    CHECK(weft_cell_at(&cells, 3, 2, 1) == 3 + 2 * 50 + 350);
    weft_cell_point at = weft_cell_position(&cells, 453);
    CHECK(at.x == 3 && at.y == 2 && at.z == 1);
    CHECK(weft_cell_at(&cells, -1, 0, 9) == 49 && weft_cell_at(&cells, 151, 0, -10) == 1 + 8 * 350);
    CHECK(weft_cell_at(&cells, INT32_MIN, 0, 0) == 2);
    CHECK(weft_cell_at(&cells, 0, -1, 0) == WEFT_NO_CELL);
    CHECK(weft_cell_at(&cells, 0, 7, 0) == WEFT_NO_CELL);
}

static bool is_near(const weft_cells *cells, uint32_t a, uint32_t b, uint32_t radius) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t size = cells->shape.size[axis], apart = (uint32_t)abs((int)(a % size - b % size));
        if (cells->shape.wraps[axis] && size - apart < apart) apart = size - apart;
        if (apart > radius) return false;
        a /= size;
        b /= size;
    }
    return true;
}

static void check_around(const weft_cells *cells, uint32_t cell, uint32_t radius) {
    uint32_t listed[60], times[60] = {0};
    uint32_t count = weft_cells_around(cells, cell, radius, listed, COUNT_OF(listed));
    CHECK(count == weft_cells_around(cells, cell, radius, NULL, 0));
    for (uint32_t i = 0; i < count; i++) times[listed[i]]++;
    for (uint32_t other = 0; other < cells->count; other++)
        CHECK(times[other] == (other != cell && is_near(cells, cell, other, radius)));
}

WORLD_TEST(cells, around_one_are_those_within_the_radius_and_each_once) {
    static const uint32_t radii[] = {0, 1, 2, 3, UINT32_MAX};
    for (uint32_t bits = 0; bits < 16; bits++) {
        SOIL_LATTICE({5, 4, bits & 8 ? 3 : 0}, {bits & 1, bits & 2, bits & 4});
        weft_cells cells = open_soil(false);
        for (uint32_t cell = 0; cell < cells.count; cell++)
            for (uint32_t r = 0; r < COUNT_OF(radii); r++) check_around(&cells, cell, radii[r]);
    }
    SOIL_LATTICE({5, 4}, {true, true});
    weft_cells cells = open_soil(false);
    uint32_t few[5] = {0};
    CHECK(weft_cells_around(&cells, 0, 1, few, 4) == 8);
    CHECK(memcmp(few, (uint32_t[]){19, 15, 16, 4, 0}, sizeof few) == 0);
    CHECK(weft_cells_around(&cells, 20, 1, few, 4) == 0);
}

static void water_own_cell(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    weft_cells cells = WEFT_CELLS(batch, Soil, 1);
    for (uint32_t i = 0; i < batch->count; i++)
        WEFT_CELL(&cells, Soil, (uint32_t)p[i].x * 7 % cells.count)->water += (uint32_t)p[i].x;
}

static void read_mirrored_cell(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    weft_cells cells = WEFT_CONST_CELLS(batch, Soil, 1);
    const Soil *values = cells.values;
    for (uint32_t i = 0; i < batch->count; i++)
        p[i].y = (float)values[(cells.count - 1 - (uint32_t)p[i].x) * 7 % cells.count].water;
}

MODE_TEST(cells, written_by_parallel_batches_are_all_seen_by_the_next_system) {
    enum { COUNT = 6000 };
    static weft_entity all[COUNT];
    SOIL_LATTICE({100, 60});
    spawn_numbered(all, COUNT, (weft_value){0});
    SYSTEM("write", {WEFT_READ(position), WEFT_WRITE_LATTICE(soil)}, .each = water_own_cell);
    SYSTEM("read", {WEFT_WRITE(position), WEFT_READ_LATTICE(soil)}, .each = read_mirrored_cell);
    STEP();
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK(((const Position *)weft_peek(world, all[i], position))->y ==
              (float)(FIRST_WATER + COUNT - 1 - i));
}

static void add_cell_numbers(uint32_t first, uint32_t end, void *cells) {
    Soil *values = weft_cells_edit(cells, first, end - first);
    for (uint32_t cell = first; cell < end; cell++) values[cell - first].water += cell;
}

static void pass_over_cells(weft_batch *batch) {
    weft_cells cells = WEFT_CELLS(batch, Soil, 0);
    OK(weft_batch_each_cell(batch, 0, add_cell_numbers, &cells));
}

MODE_TEST(cells, a_pass_visits_each_once) {
    SOIL_LATTICE({33, 31, 29});
    SYSTEM("once", {WEFT_WRITE_LATTICE(soil)}, .once = pass_over_cells);
    SYSTEM("exclusive", {WEFT_WRITE_LATTICE(soil)}, .exclusive = pass_over_cells);
    STEP();
    for (uint32_t cell = 0; cell < 33 * 31 * 29; cell++)
        CHECK(water_at(cell) == FIRST_WATER + 2 * cell);
}

static void settle_newborn(weft_batch *batch) {
    const Position *p = WEFT_CONST_COLUMN(batch, Position, 0);
    weft_cells cells = WEFT_CELLS(batch, Target, 1);
    for (uint32_t i = 0; i < batch->count; i += 3) {
        weft_spawn_desc child = {1, .with = {WEFT_VALUE(health, &(Health){(int32_t)p[i].x})}};
        OK(weft_defer_spawn(batch->commands, &child,
                            &WEFT_CELL(&cells, Target, (uint32_t)p[i].x)->entity));
    }
}

MODE_TEST(cells, a_provisional_handle_in_one_becomes_the_real_entity) {
    enum { COUNT = 3000 };
    static weft_entity all[COUNT];
    OK(weft_lattice_set(world, target, &(weft_lattice_desc){{COUNT}}));
    spawn_numbered(all, COUNT, (weft_value){0});
    CHECK(weft_world_hash(world));
    SYSTEM("settle", {WEFT_READ(position), WEFT_WRITE_LATTICE(target)}, .each = settle_newborn);
    STEP();
    weft_cells cells;
    OK(weft_lattice_open(world, target, sizeof(Target), true, &cells));
    const Target *values = cells.values;
    for (uint32_t i = 0; i < COUNT; i++) {
        const Health *found = values[i].entity.id ? weft_peek(world, values[i].entity, health) : 0;
        CHECK(i % WEFT_CHUNK_ROWS % 3 ? !values[i].entity.id : found && found->points == (int)i);
    }
    OK(weft_defer_spawn(weft_world_commands(world), &(weft_spawn_desc){1, .with = {{frozen}}},
                        &WEFT_CELL(&cells, Target, 1)->entity));
    OK(weft_flush(world));
    CHECK(weft_has(world, values[1].entity, frozen));
}

static void misuse_cells(weft_batch *batch) {
    weft_cells cells;
    switch (*(const int *)batch->user) {
    case 0: cells = WEFT_CELLS(batch, Soil, 0); break;
    case 1: cells = WEFT_CONST_CELLS(batch, Soil, 1); break;
    case 2: cells = WEFT_CELLS(batch, Soil, 2); break;
    case 3: cells = WEFT_CELLS(batch, Position, 1); break;
    default:
        cells = WEFT_CELLS(batch, Soil, 1);
        WEFT_CELL(&cells, Soil, WEFT_NO_CELL)->water = 0;
        return;
    }
    CHECK(cells.count == 2000 && ((const Soil *)cells.values)[1999].kind <= 1);
    WEFT_CELL(&cells, Soil, 1999)->water = 0;
}

WORLD_TEST(cells, a_refused_access_is_an_error_and_reaches_none) {
    static const struct {
        weft_status status;
        const char *text;
    } expected[] = {{WEFT_ERROR_ACCESS, "declare it with WEFT_WRITE_LATTICE"},
                    {WEFT_ERROR_ACCESS, "open for reading"},
                    {WEFT_ERROR_MISSING, "Target has no lattice"},
                    {WEFT_ERROR_TYPE, "Soil is 8 bytes"},
                    {WEFT_ERROR_ARGUMENT, "check for WEFT_NO_CELL"}};
    int mistake;
    SOIL_LATTICE({2000});
    SYSTEM("careless",
           {WEFT_READ_LATTICE(soil), WEFT_WRITE_LATTICE(soil), WEFT_WRITE_LATTICE(target)},
           .once = misuse_cells, .user = &mistake);
    for (mistake = 0; mistake < (int)COUNT_OF(expected); mistake++) {
        FAILS(weft_step(world, 0), expected[mistake].status, expected[mistake].text);
        CHECK(water_at(1999) == FIRST_WATER);
    }
}

WORLD_TEST(cells, a_shape_or_a_component_that_does_not_suit_is_refused) {
    SOIL_LATTICE({10});
    const weft_lattice_desc huge = {{UINT32_MAX, UINT32_MAX, UINT32_MAX}}, small = {{2}};
    FAILS(weft_lattice_set(world, soil, &huge), WEFT_ERROR_LIMIT, "more than the limit");
    CHECK(open_soil(false).count == 10);
    FAILS(weft_lattice_set(world, label, &small), WEFT_ERROR_TYPE, "has hooks");
    FAILS(weft_lattice_set(world, velocity, &small), WEFT_ERROR_TYPE, "needs a plain component");
    FAILS(weft_lattice_set(world, frozen, &small), WEFT_ERROR_TYPE, "needs a plain component");
    CHECK(!TRY_SYSTEM("split", {WEFT_READ_LATTICE(velocity)}, .once = misuse_cells).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "needs a plain component");
    CHECK(!TRY_SYSTEM("no place", {WEFT_OCCUPANTS(soil)}, .once = misuse_cells).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "starts with a uint32_t");
    OK(weft_lattice_set(world, soil, NULL));
    FAILS(weft_lattice_open(world, soil, 0, false, &(weft_cells){0}), WEFT_ERROR_MISSING,
          "no lattice");
}
