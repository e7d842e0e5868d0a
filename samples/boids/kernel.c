// The schools' inner loops, eight fish at a time, compiled once for each instruction set.
#include "model.h"

#include <math.h>
#include <weft/simd.h>

static inline weft_v8 load(lanes from, uint32_t row) {
    return weft_v8_load(from.x + row, from.y + row, from.z + row);
}

static inline void store(lanes to, uint32_t row, weft_v8 value) {
    weft_v8_store(to.x + row, to.y + row, to.z + row, value);
}

/// `weight * N(direction)`. The floor under the length leaves a zero vector zero.
static inline weft_v8 weighted(weft_v8 direction, float weight) {
    weft_f8 squared = weft_f8_max(weft_v8_dot(direction, direction), weft_f8_splat(1e-30f));
    return weft_v8_scale(direction, weft_f8_div(weft_f8_splat(weight), weft_f8_sqrt(squared)));
}

/// Gives the grid each fish's position, in cells, its heading, and a one whose sum counts the fish.
void WEFT_KERNEL(schools_put)(weft_batch *b) {
    const boids *sim = b->user;
    const School *school = WEFT_SHARED(b, School, TERM_SCHOOL);
    const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
    weft_f8 per_unit = weft_f8_splat(1 / school->cell_edge);
    float x[WEFT_CHUNK_ROWS], y[WEFT_CHUNK_ROWS], z[WEFT_CHUNK_ROWS], one[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < b->count; i += WEFT_LANES) {
        weft_f8_store(one + i, weft_f8_splat(1));
        weft_v8_store(x + i, y + i, z + i,
                      weft_v8_scale(weft_v8_load(p.x + i, p.y + i, p.z + i), per_unit));
    }
    weft_grid_put(sim->grid, &(weft_grid_input){.first = b->first,
                                                .count = b->count,
                                                .x = x,
                                                .y = y,
                                                .z = z,
                                                .values = {f.x, f.y, f.z, one},
                                                .layer = school->number});
}

/// The way to the nearest spot, and the square of its length, which is infinite if there is none.
typedef struct way {
    weft_v8 offset;
    weft_f8 squared;
} way;

static inline way nearest(const Spots *spots, weft_v8 p) {
    way best = {weft_v8_splat(0, 0, 0), weft_f8_splat(INFINITY)};
    for (uint32_t i = 0; i < spots->count && i < BOIDS_MAX_SPOTS; i++) {
        const float *at = spots->at[i];
        weft_v8 offset = weft_v8_sub(weft_v8_splat(at[0], at[1], at[2]), p);
        weft_f8 squared = weft_v8_dot(offset, offset);
        best.offset = weft_v8_select(weft_f8_lt(squared, best.squared), offset, best.offset);
        best.squared = weft_f8_min(squared, best.squared);
    }
    return best;
}

enum { RUN_VECTORS = 8, RUN_ROWS = RUN_VECTORS * WEFT_LANES };

/// Up to 64 fish on their way through the formulas. Each stage is a short loop of its own, so that
/// the processor overlaps the square roots of many fish; one long loop would wait for each.
typedef struct run {
    uint32_t vectors;
    weft_v8 p[RUN_VECTORS], f[RUN_VECTORS];
    weft_v8 along[RUN_VECTORS], apart[RUN_VECTORS], goal[RUN_VECTORS];
} run;

/// Only directions matter, so H - n f stands for H / n - f, and n p - P stays in cells.
static void compare_with_cells(run *r, const weft_grid_info *grid, uint32_t first, uint32_t count,
                               float cell_edge) {
    // Any cell will do for padding, and for a fish that is in none because it is not a number.
    static const weft_grid_cell nowhere = {0};
    const weft_grid_cell *cells = grid->cell_count > 0 ? grid->cells : &nowhere;
    const uint32_t *cell_of = grid->cell_of + first;
    uint32_t index[RUN_ROWS];
    for (size_t i = 0; i < count; i++) index[i] = cell_of[i] == WEFT_GRID_NONE ? 0 : cell_of[i];
    for (size_t i = count; i < RUN_ROWS; i++) index[i] = 0;

    weft_f8 per_unit = weft_f8_splat(1 / cell_edge);
    for (size_t v = 0; v < r->vectors; v++) {
        weft_f8 h[4], p[4];
        weft_f8_gather_records(cells->value_sums, sizeof *cells, index + v * WEFT_LANES, h);
        weft_f8_gather_records(cells->position_sum, sizeof *cells, index + v * WEFT_LANES, p);
        weft_f8 n = h[3];
        r->along[v] = weft_v8_sub((weft_v8){h[0], h[1], h[2]}, weft_v8_scale(r->f[v], n));
        r->apart[v] = weft_v8_sub(weft_v8_scale(weft_v8_scale(r->p[v], per_unit), n),
                                  (weft_v8){p[0], p[1], p[2]});
    }
}

static void seek(run *r, const School *school, const Spots *targets) {
    for (uint32_t v = 0; v < r->vectors; v++) r->goal[v] = nearest(targets, r->p[v]).offset;
    for (uint32_t v = 0; v < r->vectors; v++)
        r->goal[v] = weft_v8_add(weft_v8_add(weighted(r->along[v], school->alignment),
                                             weighted(r->apart[v], school->separation)),
                                 weighted(r->goal[v], school->target));
}

/// Each case of the goal takes one normalisation, so a fish's case is picked first and they share
/// it.
static void flee(run *r, float aversion, const Spots *obstacles) {
    for (uint32_t v = 0; v < r->vectors; v++) {
        way danger = nearest(obstacles, r->p[v]);
        weft_m8 scared = weft_f8_lt(danger.squared, weft_f8_splat(aversion * aversion));
        weft_v8 unit = weighted(weft_v8_select(scared, danger.offset, r->goal[v]), 1);
        weft_v8 escape = weft_v8_sub(danger.offset, weft_v8_scale(unit, weft_f8_splat(aversion)));
        r->goal[v] = weft_v8_select(scared, escape, unit);
    }
}

void WEFT_KERNEL(schools_steer)(weft_batch *b) {
    lanes positions = write_lanes(b, TERM_POSITION), headings = write_lanes(b, TERM_HEADING);
    const School *school = WEFT_SHARED(b, School, TERM_SCHOOL);
    const Spots *targets = WEFT_CONST_SINGLETON(b, Spots, TERM_TARGETS);
    const Spots *obstacles = WEFT_CONST_SINGLETON(b, Spots, TERM_OBSTACLES);
    const weft_grid_info grid = weft_grid_inspect(((const boids *)b->user)->grid);
    const weft_f8 dt = weft_f8_splat(b->dt), stride = weft_f8_splat(school->speed * b->dt);

    for (uint32_t first = 0; first < b->count; first += RUN_ROWS) {
        uint32_t count = b->count - first < RUN_ROWS ? b->count - first : RUN_ROWS;
        run r;
        r.vectors = (count + WEFT_LANES - 1) / WEFT_LANES;
        for (uint32_t v = 0, row = first; v < r.vectors; v++, row += WEFT_LANES) {
            r.p[v] = load(positions, row);
            r.f[v] = load(headings, row);
        }
        compare_with_cells(&r, &grid, b->first + first, count, school->cell_edge);
        seek(&r, school, targets);
        flee(&r, school->aversion, obstacles);
        for (uint32_t v = 0, row = first; v < r.vectors; v++, row += WEFT_LANES) {
            weft_v8 turn = weft_v8_scale(weft_v8_sub(r.goal[v], r.f[v]), dt);
            weft_v8 f = weighted(weft_v8_add(r.f[v], turn), 1);
            store(headings, row, f);
            store(positions, row, weft_v8_add(r.p[v], weft_v8_scale(f, stride)));
        }
    }
}
