// The calls on lattices that take a batch or open cells, and the shuffled pass.
#include "misuse/scene.h"

#include <weft/lattice.h>

static void no_cells(uint32_t first, uint32_t end, void *user) {
    (void)first, (void)end, (void)user;
    CHECK(false);
}

SCENE_TEST(lattice, a_null_batch_or_unopened_cells_are_reported_on_stderr) {
    ON_STDERR(weft_batch_cells(NULL, 0, 4, true).count == 0, "the batch is NULL");
    ON_STDERR(weft_batch_occupants(NULL, 0).cells == 0, "the batch is NULL");
    ON_STDERR(weft_batch_each_cell(NULL, 0, no_cells, NULL), "the batch is NULL");
    ON_STDERR(!weft_cells_mark_(NULL, 0, 1), "is not open");
    ON_STDERR(!weft_cells_edit(&(weft_cells){0}, 0, 1), "is not open");
    CHECK(weft_cells_around(NULL, 0, 1, NULL, 0) == 0);
}

static void make_mistake(weft_batch *batch) {
    switch (*(const int *)batch->user) {
    case 0: CHECK(weft_batch_cells(batch, 0, sizeof(Health), true).values); break;
    case 1: CHECK(weft_batch_cells(batch, 9, sizeof(Health), false).values); break;
    case 2: CHECK(weft_batch_occupants(batch, 1).cells == 0); break;
    case 3: CHECK(weft_batch_each_cell(batch, 0, no_cells, NULL) == WEFT_ERROR_ACCESS); break;
    case 4: CHECK(weft_batch_each_cell(batch, 1, no_cells, NULL) == WEFT_ERROR_MISSING); break;
    case 5: CHECK(weft_batch_each_cell(batch, 1, NULL, NULL) == WEFT_ERROR_ARGUMENT); break;
    case 6: CHECK(weft_batch_each(batch, NULL) == WEFT_ERROR_ARGUMENT); break;
    default:
        CHECK(weft_batch_each(batch, &(weft_each_desc){.shuffle = true}) == WEFT_ERROR_ARGUMENT);
    }
}

SCENE_TEST(lattice, a_wrong_term_or_a_missing_callback_fails_the_step) {
    static const struct {
        weft_status status;
        const char *text;
    } expected[] = {
        {WEFT_ERROR_ACCESS, "declared as a column"},  {WEFT_ERROR_ACCESS, "asks for term 9"},
        {WEFT_ERROR_ACCESS, "declared as a lattice"}, {WEFT_ERROR_ACCESS, "declared as a column"},
        {WEFT_ERROR_MISSING, "has no lattice"},       {WEFT_ERROR_ARGUMENT, "needs a callback"},
        {WEFT_ERROR_ARGUMENT, "needs a callback"},    {WEFT_ERROR_ARGUMENT, "needs a callback"}};
    int mistake;
    SYSTEM(.terms = {WEFT_WRITE(health), WEFT_READ_LATTICE(health)}, .once = make_mistake,
           .user = &mistake);
    for (mistake = 0; mistake < (int)COUNT_OF(expected); mistake++)
        FAILS(weft_step(world, 0), expected[mistake].status, expected[mistake].text);
}

SCENE_TEST(lattice, cells_past_the_end_are_refused_between_steps) {
    weft_cells cells;
    OK(weft_lattice_set(world, health, &(weft_lattice_desc){{10}}));
    OK(weft_lattice_open(world, health, 0, true, &cells));
    HARMLESS(memset(weft_cells_edit(&cells, 8, 3), 1, 3 * sizeof(Health)), WEFT_ERROR_ARGUMENT,
             "3 cells from 8 on");
}
