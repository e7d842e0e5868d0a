// What the searches share: the cells that a radius covers, a search round one centre, and the order
// of its results.
#ifndef WEFT_MODULES_GRID_SEARCH_H
#define WEFT_MODULES_GRID_SEARCH_H

#include "key.h"

/// Widens a search by more than rounding can move a distance. In radii, or in lengths of a wrapping
/// axis.
#define GRID_SLACK 1e-6f
/// Distances below this may square to zero, which is within every radius.
#define GRID_LEAST_DISTANCE 1e-18f
/// Above this, squares may overflow, and then no longer tell near from far.
#define GRID_MOST_DISTANCE 1e18f

static inline const weft_grid_cell *grid_find_key(const weft_grid *grid, simde__m128i key) {
    const grid_shard *shard = &grid->at.shards[grid_shard_of(grid, key)];
    if (shard->cell_count == 0) return NULL;
    const weft_grid_cell *cells = grid->at.cells + shard->first_cell;
    uint32_t found = *grid_probe(grid_table_of(grid, shard), cells, key);
    return found == WEFT_GRID_NONE ? NULL : &cells[found];
}

/// Consecutive positions in the grid's `points`.
typedef struct grid_run {
    uint32_t first, count;
} grid_run;

static inline grid_run grid_points_of(const weft_grid *grid, const weft_grid_cell *cell) {
    return cell ? (grid_run){(uint32_t)(cell->points - grid->at.points), cell->count}
                : (grid_run){0};
}

/// With zero in the fourth lane.
static inline simde__m128 grid_position_of(const weft_grid_point *point) {
    return simde_mm_and_ps(simde_mm_loadu_ps((const float *)point),
                           simde_mm_castsi128_ps(simde_mm_setr_epi32(-1, -1, -1, 0)));
}

/// Wraps a position into `out`. False if it is not finite.
static inline bool grid_wrap_position(const weft_grid *grid, const float position[3],
                                      simde__m128 *out) {
    const float *wrap = grid->desc.wrap;
    float x = grid_wrap(position[0], wrap[0]), y = grid_wrap(position[1], wrap[1]);
    float z = grid_wrap(position[2], wrap[2]);
    *out = simde_mm_setr_ps(x, y, z, 0);
    return isfinite(x) && isfinite(y) && isfinite(z);
}

/// Cells from `first` to `last` on each axis. On one that wraps they may run past either end.
typedef struct grid_cover {
    int64_t first[3], last[3];
} grid_cover;

/// The cells within `radius` of the box from `low` to `high`. A larger box never covers less.
MODULE_INLINE grid_cover grid_cover_of(const weft_grid *grid, simde__m128 low, simde__m128 high,
                                       float radius) {
    const float *wraps = grid->desc.wrap;
    simde__m128 wrap = simde_mm_setr_ps(wraps[0], wraps[1], wraps[2], 0);
    simde__m128 reach =
        simde_mm_add_ps(simde_mm_set1_ps(radius + radius * GRID_SLACK + GRID_LEAST_DISTANCE),
                        simde_mm_mul_ps(wrap, simde_mm_set1_ps(GRID_SLACK)));
    // On an axis that wraps, `from` goes below zero and `to` is folded back, so that neither meets
    // the clamp at the top.
    simde__m128 from = simde_mm_sub_ps(low, reach), to = simde_mm_add_ps(high, reach);
    simde__m128 beyond = simde_mm_cmpge_ps(to, wrap);
    to = simde_mm_sub_ps(to, simde_mm_and_ps(beyond, wrap));
    int folded = simde_mm_movemask_ps(beyond);
    int32_t first[4], last[4];
    simde_mm_storeu_si128((void *)first, grid_locate(grid, from));
    simde_mm_storeu_si128((void *)last, grid_locate(grid, to));
    grid_cover cover;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        if (grid->period[axis] == 0) {
            cover.first[axis] = first[axis] < grid->low[axis] ? grid->low[axis] : first[axis];
            cover.last[axis] = last[axis] > grid->high[axis] ? grid->high[axis] : last[axis];
        } else {
            cover.first[axis] = first[axis];
            cover.last[axis] = last[axis] + (folded >> axis & 1 ? grid->period[axis] : 0);
        }
    }
    return cover;
}

/// Reports a null pointer, an unbuilt grid or a grid of sums.
weft_status wm_grid_check_search(const weft_grid *grid, const void *desc, const char *call);

typedef struct grid_search {
    const weft_grid_query_desc *desc;
    uint32_t visited;
    bool ended;
    grid_candidates candidates; ///< A visitor may lower `radius_squared`, to be shown fewer.
} grid_search;

/// How many cells a search covers, empty ones included.
double wm_grid_search_volume(const weft_grid *grid, simde__m128 centre, float radius);

/// A query of a grid that is not empty, round a centre that is wrapped. It sets up all of `search`.
void wm_grid_search(const weft_grid *grid, const weft_grid_query_desc *desc, simde__m128 centre,
                    grid_search *search);

/// Keeps the first `capacity` of the hits that it is offered, in a heap with the last on top.
typedef struct grid_ranking {
    const weft_grid *grid;
    const uint64_t *keys;
    bool by_distance;
    weft_grid_hit *hits;
    uint32_t count, capacity;
} grid_ranking;

void wm_grid_ranking_offer(grid_ranking *ranking, const weft_grid_hit *hit);
/// Turns the heap into a list, first to last.
void wm_grid_ranking_sort(grid_ranking *ranking);

#endif
