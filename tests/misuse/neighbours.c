// Mistakes in the calls that find a grid's neighbours.
#include "misuse/scene.h"

#include <math.h>
#include <weft/neighbours.h>

static void count_centres(const weft_grid_batch *batch, void *count) {
    *(uint32_t *)count += batch->count;
}

static void check_refusals(weft_grid *grid, const char *text) {
    weft_grid_neighbours_desc desc = {1};
    const weft_grid_list *lists;
    weft_grid_hit hit;
    FAILS(weft_grid_visit_neighbours(grid, NULL, &desc, count_centres, NULL), WEFT_ERROR_STATE,
          text);
    FAILS(weft_grid_list_neighbours(grid, NULL, &desc, &lists), WEFT_ERROR_STATE, text);
    HARMLESS(!weft_grid_nearest(grid, &(weft_grid_nearest_desc){0}, &hit, 1), WEFT_ERROR_STATE,
             text);
    weft_grid_destroy(grid);
}

SCENE_TEST(values, neighbours_need_a_built_grid_that_keeps_its_points) {
    weft_grid_desc desc = {1, .logger = test_log_logger(&messages)};
    weft_grid *grid = weft_grid_create(&desc);
    OK(weft_grid_begin(grid, 3));
    check_refusals(grid, "weft_grid_build");
    desc.sums_only = true;
    check_refusals(weft_grid_create(&desc), "sums_only");
}

SCENE_TEST(values, a_bad_search_for_neighbours_is_reported_and_an_empty_grid_has_none) {
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){1, .logger = test_log_logger(&messages)});
    weft_grid_neighbours_desc desc = {1};
    weft_grid_nearest_desc around = {.radius = INFINITY};
    const weft_grid_list *lists;
    weft_grid_hit hit;
    uint32_t count = 0;
    OK(weft_grid_visit_neighbours(grid, NULL, &desc, count_centres, &count));
    OK(weft_grid_list_neighbours(grid, NULL, &desc, &lists));
    CHECK(count == 0 && lists && weft_grid_nearest(grid, &around, &hit, 1) == 0);
    OK(weft_grid_begin(grid, 1));
    OK(weft_grid_put(grid, &(weft_grid_input){0, 1}));
    OK(weft_grid_build(grid, NULL));

    const weft_grid_neighbours_desc bad[] = {{-1}, {NAN}, {.nearest = 3}, {1, .to_layer = 2}};
    const char *texts[] = {"radius of -1", "radius of", "INFINITY", "between_layers"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        FAILS(weft_grid_visit_neighbours(grid, NULL, &bad[i], count_centres, &count),
              WEFT_ERROR_ARGUMENT, texts[i]);
        FAILS(weft_grid_list_neighbours(grid, NULL, &bad[i], &lists), WEFT_ERROR_ARGUMENT,
              texts[i]);
        CHECK(count == 0 && !lists);
    }
    FAILS(weft_grid_visit_neighbours(grid, NULL, NULL, count_centres, &count), WEFT_ERROR_ARGUMENT,
          "null");
    FAILS(weft_grid_visit_neighbours(grid, NULL, &desc, NULL, NULL), WEFT_ERROR_ARGUMENT, "null");
    FAILS(weft_grid_list_neighbours(grid, NULL, NULL, &lists), WEFT_ERROR_ARGUMENT, "null");
    FAILS(weft_grid_list_neighbours(grid, NULL, &desc, NULL), WEFT_ERROR_ARGUMENT, "null");
    HARMLESS(!weft_grid_nearest(grid, NULL, &hit, 1), WEFT_ERROR_ARGUMENT, "null");
    HARMLESS(!weft_grid_nearest(grid, &around, NULL, 1), WEFT_ERROR_ARGUMENT, "null");
    CHECK(weft_grid_nearest(grid, &around, NULL, 0) == 0);
    CHECK(weft_grid_nearest(grid, &around, &hit, 1) == 1);
    CHECK(weft_grid_nearest(grid, &(weft_grid_nearest_desc){{NAN}, 1}, &hit, 1) == 0);
    CHECK(weft_grid_nearest(grid, &(weft_grid_nearest_desc){.radius = NAN}, &hit, 1) == 0);
    weft_grid_destroy(grid);
    ON_STDERR(weft_grid_visit_neighbours(NULL, NULL, &desc, count_centres, NULL) ==
                  WEFT_ERROR_ARGUMENT,
              "null");
    ON_STDERR(weft_grid_list_neighbours(NULL, NULL, &desc, &lists) == WEFT_ERROR_ARGUMENT, "null");
    ON_STDERR(!weft_grid_nearest(NULL, &around, &hit, 1), "null");
}
