// The schools' inner loops, a vector of fish at a time, compiled once for each instruction set.
#include "model.h"

#include <math.h>
#include <string.h>
#include <weft/wide.h>

static inline weft_vw load(lanes from, uint32_t row) {
    return weft_vw_load(from.x + row, from.y + row, from.z + row);
}

static inline void store(lanes to, uint32_t row, weft_vw value) {
    weft_vw_store(to.x + row, to.y + row, to.z + row, value);
}

/// `weight * N(direction)`. The floor under the length leaves a zero vector zero.
static inline weft_vw weighted(weft_vw direction, float weight) {
    weft_fw squared = weft_fw_max(weft_vw_dot(direction, direction), weft_fw_splat(1e-30f));
    return weft_vw_scale(direction, weight / weft_fw_sqrt(squared));
}

/// Gives the grid each fish's position, in cells, its heading, and a one whose sum counts the fish.
void WEFT_KERNEL(schools_put)(weft_batch *b) {
    const boids *sim = b->user;
    const School *school = WEFT_SHARED(b, School, TERM_SCHOOL);
    const_lanes p = read_lanes(b, TERM_POSITION), f = read_lanes(b, TERM_HEADING);
    weft_fw per_unit = weft_fw_splat(1 / school->cell_edge);
    float x[WEFT_CHUNK_ROWS], y[WEFT_CHUNK_ROWS], z[WEFT_CHUNK_ROWS], one[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < b->count; i += WEFT_WIDE_LANES) {
        weft_fw_store(one + i, weft_fw_splat(1));
        weft_vw_store(x + i, y + i, z + i,
                      weft_vw_scale(weft_vw_load(p.x + i, p.y + i, p.z + i), per_unit));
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
    weft_vw offset;
    weft_fw squared;
} way;

static inline way nearest(const Spots *spots, weft_vw p) {
    way best = {weft_vw_splat(0, 0, 0), weft_fw_splat(INFINITY)};
    for (uint32_t i = 0; i < spots->count && i < BOIDS_MAX_SPOTS; i++) {
        const float *at = spots->at[i];
        weft_vw offset = weft_vw_sub(weft_vw_splat(at[0], at[1], at[2]), p);
        weft_fw squared = weft_vw_dot(offset, offset);
        best.offset = weft_vw_select(squared < best.squared, offset, best.offset);
        best.squared = weft_fw_min(squared, best.squared);
    }
    return best;
}

enum { RUN_VECTORS = 8, RUN_ROWS = RUN_VECTORS * WEFT_WIDE_LANES };

/// Up to eight vectors of fish on their way through the formulas. Each stage is a short loop of its
/// own, so that the processor overlaps the square roots of many fish; one long loop would wait for
/// each.
typedef struct run {
    uint32_t vectors;
    weft_vw p[RUN_VECTORS], f[RUN_VECTORS];
    weft_vw along[RUN_VECTORS], apart[RUN_VECTORS], goal[RUN_VECTORS];
} run;

/// Only directions matter, so H - n f stands for H / n - f, and n p - P stays in cells.
static void compare_with_cells(run *r, const weft_grid_info *grid, uint32_t first, uint32_t count,
                               float cell_edge) {
    // Any cell will do for padding, and for a fish that is in none because it is not a number.
    static const weft_grid_cell nowhere = {0};
    const weft_grid_cell *cells = grid->cell_count > 0 ? grid->cells : &nowhere;
    const uint32_t *cell_of = grid->cell_of + first;
    // Counted in words, an index needs no multiplication to make an address.
    enum { WORD = _Alignof(weft_grid_cell), CELL_WORDS = sizeof *cells / WORD };
    uint32_t index[RUN_ROWS];
    size_t row = 0;
    for (; row + WEFT_WIDE_LANES <= count; row += WEFT_WIDE_LANES) {
        weft_uw some;
        memcpy(&some, cell_of + row, sizeof some);
        some = (some & (weft_uw)(some != WEFT_GRID_NONE)) * CELL_WORDS;
        memcpy(index + row, &some, sizeof some);
    }
    for (; row % WEFT_WIDE_LANES != 0 || row < count; row++)
        index[row] = row < count && cell_of[row] != WEFT_GRID_NONE ? cell_of[row] * CELL_WORDS : 0;

    weft_fw n[RUN_VECTORS], per_unit = weft_fw_splat(1 / cell_edge);
    for (size_t v = 0; v < r->vectors; v++) {
        weft_fw h[4];
        weft_fw_gather_records(cells->value_sums, WORD, index + v * WEFT_WIDE_LANES, h);
        n[v] = h[3];
        r->along[v] = weft_vw_sub((weft_vw){h[0], h[1], h[2]}, weft_vw_scale(r->f[v], n[v]));
    }
    for (size_t v = 0; v < r->vectors; v++) {
        weft_fw p[4];
        weft_fw_gather_records(cells->position_sum, WORD, index + v * WEFT_WIDE_LANES, p);
        r->apart[v] = weft_vw_sub(weft_vw_scale(weft_vw_scale(r->p[v], per_unit), n[v]),
                                  (weft_vw){p[0], p[1], p[2]});
    }
}

static void seek(run *r, const School *school, const Spots *targets) {
    for (uint32_t v = 0; v < r->vectors; v++) r->goal[v] = nearest(targets, r->p[v]).offset;
    for (uint32_t v = 0; v < r->vectors; v++)
        r->goal[v] = weft_vw_add(weft_vw_add(weighted(r->along[v], school->alignment),
                                             weighted(r->apart[v], school->separation)),
                                 weighted(r->goal[v], school->target));
}

/// Each case of the goal takes one normalisation, so a fish's case is picked first and they share
/// it.
static void flee(run *r, float aversion, const Spots *obstacles) {
    for (uint32_t v = 0; v < r->vectors; v++) {
        way danger = nearest(obstacles, r->p[v]);
        weft_mw scared = danger.squared < aversion * aversion;
        weft_vw unit = weighted(weft_vw_select(scared, danger.offset, r->goal[v]), 1);
        weft_vw escape = weft_vw_sub(danger.offset, weft_vw_scale(unit, weft_fw_splat(aversion)));
        r->goal[v] = weft_vw_select(scared, escape, unit);
    }
}

void WEFT_KERNEL(schools_steer)(weft_batch *b) {
    lanes positions = write_lanes(b, TERM_POSITION), headings = write_lanes(b, TERM_HEADING);
    const School *school = WEFT_SHARED(b, School, TERM_SCHOOL);
    const Spots *targets = WEFT_CONST_SINGLETON(b, Spots, TERM_TARGETS);
    const Spots *obstacles = WEFT_CONST_SINGLETON(b, Spots, TERM_OBSTACLES);
    const weft_grid_info grid = weft_grid_inspect(((const boids *)b->user)->grid);
    const weft_fw dt = weft_fw_splat(b->dt), stride = weft_fw_splat(school->speed * b->dt);

    for (uint32_t first = 0; first < b->count; first += RUN_ROWS) {
        uint32_t count = b->count - first < RUN_ROWS ? b->count - first : RUN_ROWS;
        run r;
        r.vectors = (count + WEFT_WIDE_LANES - 1) / WEFT_WIDE_LANES;
        for (uint32_t v = 0, row = first; v < r.vectors; v++, row += WEFT_WIDE_LANES) {
            r.p[v] = load(positions, row);
            r.f[v] = load(headings, row);
        }
        compare_with_cells(&r, &grid, b->first + first, count, school->cell_edge);
        seek(&r, school, targets);
        flee(&r, school->aversion, obstacles);
        for (uint32_t v = 0, row = first; v < r.vectors; v++, row += WEFT_WIDE_LANES) {
            weft_vw turn = weft_vw_scale(weft_vw_sub(r.goal[v], r.f[v]), dt);
            weft_vw f = weighted(weft_vw_add(r.f[v], turn), 1);
            store(headings, row, f);
            store(positions, row, weft_vw_add(r.p[v], weft_vw_scale(f, stride)));
        }
    }
}
