// Reads a built grid: its arrays, one cell, or the points within a radius.
#include "key.h"

enum { FOUND_CELLS = 32 }; ///< That a query looks up before it reads any of their points.

/// Widens the range of cells by more than rounding can move a distance. In radii, or in lengths of
/// a wrapping axis.
static const float slack = 1e-6f;
/// Distances below this may square to zero, which is within every radius.
static const float least_distance = 1e-18f;

weft_grid_info weft_grid_inspect(const weft_grid *grid) {
    return grid ? grid->info : (weft_grid_info){0};
}

static inline const weft_grid_cell *find_key(const weft_grid *grid, simde__m128i key) {
    const grid_shard *shard = &grid->at.shards[grid_shard_of(grid, key)];
    if (shard->cell_count == 0) return NULL;
    const weft_grid_cell *cells = grid->at.cells + shard->first_cell;
    uint32_t found = *grid_probe(grid_table_of(grid, shard), cells, key);
    return found == WEFT_GRID_NONE ? NULL : &cells[found];
}

/// Wraps a position into `out`. False if it is not finite.
static inline bool wrap_position(const weft_grid *grid, const float position[3], simde__m128 *out) {
    const float *wrap = grid->desc.wrap;
    float x = grid_wrap(position[0], wrap[0]), y = grid_wrap(position[1], wrap[1]);
    float z = grid_wrap(position[2], wrap[2]);
    *out = simde_mm_setr_ps(x, y, z, 0);
    return isfinite(x) && isfinite(y) && isfinite(z);
}

/// Reports a misuse. False also if the grid is empty.
static bool readable(const weft_grid *grid, const void *argument, const char *call) {
    if (!grid || !argument) {
        module_fail(grid ? &grid->desc.logger : NULL, WEFT_ERROR_ARGUMENT, "%s got a null pointer",
                    call);
        return false;
    }
    if (grid->filling)
        module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                    "%s got a grid that is still being filled: call weft_grid_build first", call);
    return grid->info.cell_count > 0;
}

const weft_grid_cell *weft_grid_find(const weft_grid *grid, const float position[3],
                                     uint32_t layer) {
    simde__m128 at;
    if (!readable(grid, position, "weft_grid_find") || !wrap_position(grid, position, &at))
        return NULL;
    return find_key(grid, simde_mm_or_si128(grid_locate(grid, at),
                                            simde_mm_setr_epi32(0, 0, 0, (int32_t)layer)));
}

/// The cells to look at on one axis: `count` from `first`, going on at zero after `last`.
typedef struct span {
    int32_t first, last;
    int64_t count;
} span;

/// True if the radius reaches round the end of an axis that wraps.
static bool find_spans(const weft_grid *grid, simde__m128 centre, float radius, span spans[3]) {
    const float *wraps = grid->desc.wrap;
    simde__m128 wrap = simde_mm_setr_ps(wraps[0], wraps[1], wraps[2], 0);
    simde__m128 reach = simde_mm_add_ps(simde_mm_set1_ps(radius + radius * slack + least_distance),
                                        simde_mm_mul_ps(wrap, simde_mm_set1_ps(slack)));
    // On an axis that wraps, `from` goes below zero and `to` is folded back, so that neither meets
    // the clamp at the top.
    simde__m128 from = simde_mm_sub_ps(centre, reach), to = simde_mm_add_ps(centre, reach);
    simde__m128 beyond = simde_mm_cmpge_ps(to, wrap);
    to = simde_mm_sub_ps(to, simde_mm_and_ps(beyond, wrap));
    int folded = simde_mm_movemask_ps(beyond);
    bool crosses = false;
    int32_t low[4], high[4];
    float top[4];
    simde_mm_storeu_si128((void *)low, grid_locate(grid, from));
    simde_mm_storeu_si128((void *)high, grid_locate(grid, to));
    simde_mm_storeu_ps(top, grid->top);
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = low[axis], last = high[axis], cells = (int64_t)top[axis] + 1;
        if (wraps[axis] == 0) {
            if (first < grid->low[axis]) first = grid->low[axis];
            if (last > grid->high[axis]) last = grid->high[axis];
            spans[axis] = (span){(int32_t)first, INT32_MAX, last < first ? 0 : last - first + 1};
            continue;
        }
        if (folded >> axis & 1) last += cells;
        crosses |= first < 0 || last >= cells;
        bool all = last - first + 1 >= cells;
        if (first < 0) first += cells, last += cells;
        spans[axis] =
            (span){all ? 0 : (int32_t)first, (int32_t)cells - 1, all ? cells : last - first + 1};
    }
    return crosses;
}

static int32_t next_cell(span along, int32_t at) {
    return at == along.last ? 0 : at + 1;
}

typedef struct search {
    const weft_grid *grid;
    const weft_grid_query_desc *desc;
    uint32_t visited;
    bool ended;
    grid_candidates candidates;
} search;

static void visit_candidates(search *s) {
    grid_candidates *candidates = &s->candidates;
    if (candidates->count == 0) return;
    memset(candidates->points + candidates->count, 0, GRID_PADDING * sizeof *candidates->points);
    for (uint64_t left = s->grid->measure(s->grid, candidates); left && !s->ended;
         left &= left - 1) {
        int i = __builtin_ctzll(left);
        weft_grid_hit hit = {
            &s->grid->at.points[candidates->points[i]],
            {candidates->offsets[0][i], candidates->offsets[1][i], candidates->offsets[2][i]},
            candidates->squared[i]};
        s->visited++;
        s->ended = s->desc->visit && !s->desc->visit(&hit, s->desc->user);
    }
    candidates->count = 0;
}

/// A cell's points, as positions in `points`.
typedef struct point_range {
    uint32_t first, count;
} point_range;

static inline point_range points_of(const weft_grid *grid, const weft_grid_cell *cell) {
    return cell ? (point_range){(uint32_t)(cell->points - grid->at.points), cell->count}
                : (point_range){0};
}

static void add_candidates(search *s, const point_range *ranges, size_t count) {
    uint32_t filled = s->candidates.count;
    for (size_t k = 0; k < count; k++) {
        uint32_t next = ranges[k].first, end = next + ranges[k].count;
        do {
            uint32_t taken = end - next < GRID_PADDING ? end - next : GRID_PADDING;
            if (filled + taken > GRID_CANDIDATES) {
                s->candidates.count = filled;
                visit_candidates(s);
                if (s->ended) return;
                filled = 0;
            }
            // Writing more than the cell has costs less than a loop of unpredictable length.
            uint32_t *to = s->candidates.points + filled;
            for (uint32_t i = 0; i < GRID_PADDING; i++) to[i] = next + i;
            filled += taken;
            next += taken;
        } while (next < end);
    }
    s->candidates.count = filled;
}

/// Finds many cells before it uses any, so that their hashes and cache misses overlap.
static void search_spans(const weft_grid *grid, search *s, const span spans[3]) {
    point_range found[FOUND_CELLS];
    size_t count = 0;
    int32_t z = spans[2].first, layer = (int32_t)s->desc->layer;
    for (int64_t k = 0; k < spans[2].count; k++, z = next_cell(spans[2], z)) {
        int32_t y = spans[1].first;
        for (int64_t j = 0; j < spans[1].count; j++, y = next_cell(spans[1], y)) {
            int32_t x = spans[0].first;
            for (int64_t i = 0; i < spans[0].count; i++, x = next_cell(spans[0], x)) {
                found[count++] =
                    points_of(grid, find_key(grid, simde_mm_setr_epi32(x, y, z, layer)));
                if (count < FOUND_CELLS) continue;
                add_candidates(s, found, count);
                if (s->ended) return;
                count = 0;
            }
        }
    }
    add_candidates(s, found, count);
}

static void search_layer(const weft_grid *grid, search *s) {
    for (uint32_t c = 0; c < grid->info.cell_count && !s->ended; c++) {
        point_range points = points_of(grid, &grid->at.cells[c]);
        if (grid->at.cells[c].layer == s->desc->layer) add_candidates(s, &points, 1);
    }
}

uint32_t weft_grid_query(const weft_grid *grid, const weft_grid_query_desc *desc) {
    if (grid && grid->desc.sums_only) {
        module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                    "weft_grid_query got a grid that keeps no points: create it without "
                    "sums_only");
        return 0;
    }
    simde__m128 centre;
    if (!readable(grid, desc, "weft_grid_query") || !(desc->radius >= 0) ||
        !wrap_position(grid, desc->centre, &centre))
        return 0;
    span spans[3];
    bool crosses = find_spans(grid, centre, desc->radius, spans);
    double volume = (double)spans[0].count * (double)spans[1].count * (double)spans[2].count;
    if (volume == 0) return 0;

    search s;
    s.grid = grid;
    s.desc = desc;
    simde_mm_storeu_ps(s.candidates.centre, centre);
    s.candidates.radius_squared = desc->radius * desc->radius;
    s.candidates.crosses = crosses;
    s.visited = s.candidates.count = 0;
    s.ended = false;
    if (volume <= grid->info.cell_count) {
        search_spans(grid, &s, spans);
    } else {
        search_layer(grid, &s);
    }
    visit_candidates(&s);
    return s.visited;
}
