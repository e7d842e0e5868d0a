// Reads a built grid: its arrays, one cell, or the points within a radius.
#include "search.h"

enum { FOUND_CELLS = 32 }; ///< That a query looks up before it reads any of their points.

weft_grid_info weft_grid_inspect(const weft_grid *grid) {
    return grid ? grid->info : (weft_grid_info){0};
}

static inline weft_status check_built(const weft_grid *grid, const void *argument,
                                      const char *call) {
    if (!grid || !argument) {
        module_fail(grid ? &grid->desc.logger : NULL, WEFT_ERROR_ARGUMENT, "%s got a null pointer",
                    call);
        return WEFT_ERROR_ARGUMENT;
    }
    if (!grid->filling) return WEFT_OK;
    return module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                       "%s got a grid that is still being filled: call weft_grid_build first",
                       call);
}

weft_status wm_grid_check_search(const weft_grid *grid, const void *desc, const char *call) {
    if (grid && grid->desc.sums_only)
        return module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                           "%s got a grid that keeps no points: create it without sums_only", call);
    return check_built(grid, desc, call);
}

const weft_grid_cell *weft_grid_find(const weft_grid *grid, const float position[3],
                                     uint32_t layer) {
    simde__m128 at;
    if (check_built(grid, position, "weft_grid_find") != WEFT_OK || grid->info.cell_count == 0 ||
        !grid_wrap_position(grid, position, &at))
        return NULL;
    return grid_find_key(grid, simde_mm_or_si128(grid_locate(grid, at),
                                                 simde_mm_setr_epi32(0, 0, 0, (int32_t)layer)));
}

/// The cells to look at on one axis: `count` from `first`, going on at zero after `last`.
typedef struct span {
    int32_t first, last;
    int64_t count;
} span;

/// True if the radius reaches round the end of an axis that wraps.
MODULE_INLINE bool find_spans(const weft_grid *grid, simde__m128 centre, float radius,
                              span spans[3]) {
    grid_cover cover = grid_cover_of(grid, centre, centre, radius);
    bool crosses = false;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        int64_t first = cover.first[axis], last = cover.last[axis], cells = grid->period[axis];
        if (cells == 0) {
            spans[axis] = (span){(int32_t)first, INT32_MAX, last < first ? 0 : last - first + 1};
            continue;
        }
        crosses |= first < 0 || last >= cells;
        bool all = last - first + 1 >= cells;
        if (first < 0) first += cells, last += cells;
        spans[axis] =
            (span){all ? 0 : (int32_t)first, (int32_t)cells - 1, all ? cells : last - first + 1};
    }
    return crosses;
}

static double volume_of(const span spans[3]) {
    return (double)spans[0].count * (double)spans[1].count * (double)spans[2].count;
}

double wm_grid_search_volume(const weft_grid *grid, simde__m128 centre, float radius) {
    span spans[3];
    find_spans(grid, centre, radius, spans);
    return volume_of(spans);
}

static int32_t next_cell(span along, int32_t at) {
    return at == along.last ? 0 : at + 1;
}

static void visit_candidates(const weft_grid *grid, grid_search *s) {
    grid_candidates *candidates = &s->candidates;
    if (candidates->count == 0) return;
    memset(candidates->points + candidates->count, 0, GRID_PADDING * sizeof *candidates->points);
    for (uint64_t left = grid->measure(grid, candidates); left && !s->ended; left &= left - 1) {
        int i = __builtin_ctzll(left);
        if (candidates->squared[i] > candidates->radius_squared) continue;
        weft_grid_hit hit = {
            &grid->at.points[candidates->points[i]],
            {candidates->offsets[0][i], candidates->offsets[1][i], candidates->offsets[2][i]},
            candidates->squared[i]};
        s->visited++;
        s->ended = s->desc->visit && !s->desc->visit(&hit, s->desc->user);
    }
    candidates->count = 0;
}

static void add_candidates(const weft_grid *grid, grid_search *s, const grid_run *ranges,
                           size_t count) {
    uint32_t filled = s->candidates.count;
    for (size_t k = 0; k < count; k++) {
        uint32_t next = ranges[k].first, end = next + ranges[k].count;
        do {
            uint32_t taken = end - next < GRID_PADDING ? end - next : GRID_PADDING;
            if (filled + taken > GRID_CANDIDATES) {
                s->candidates.count = filled;
                visit_candidates(grid, s);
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
static void search_spans(const weft_grid *grid, grid_search *s, const span spans[3]) {
    grid_run found[FOUND_CELLS];
    size_t count = 0;
    int32_t z = spans[2].first, layer = (int32_t)s->desc->layer;
    for (int64_t k = 0; k < spans[2].count; k++, z = next_cell(spans[2], z)) {
        int32_t y = spans[1].first;
        for (int64_t j = 0; j < spans[1].count; j++, y = next_cell(spans[1], y)) {
            int32_t x = spans[0].first;
            for (int64_t i = 0; i < spans[0].count; i++, x = next_cell(spans[0], x)) {
                found[count++] =
                    grid_points_of(grid, grid_find_key(grid, simde_mm_setr_epi32(x, y, z, layer)));
                if (count < FOUND_CELLS) continue;
                add_candidates(grid, s, found, count);
                if (s->ended) return;
                count = 0;
            }
        }
    }
    add_candidates(grid, s, found, count);
}

static void search_layer(const weft_grid *grid, grid_search *s) {
    for (uint32_t c = 0; c < grid->info.cell_count && !s->ended; c++) {
        grid_run points = grid_points_of(grid, &grid->at.cells[c]);
        if (grid->at.cells[c].layer == s->desc->layer) add_candidates(grid, s, &points, 1);
    }
}

void wm_grid_search(const weft_grid *grid, const weft_grid_query_desc *desc, simde__m128 centre,
                    grid_search *s) {
    span spans[3];
    s->desc = desc;
    simde_mm_storeu_ps(s->candidates.centre, centre);
    s->candidates.radius_squared = desc->radius * desc->radius;
    s->candidates.crosses = find_spans(grid, centre, desc->radius, spans);
    s->visited = s->candidates.count = 0;
    s->ended = false;
    double volume = volume_of(spans);
    if (volume == 0) return;
    if (volume <= grid->info.cell_count) {
        search_spans(grid, s, spans);
    } else {
        search_layer(grid, s);
    }
    visit_candidates(grid, s);
}

uint32_t weft_grid_query(const weft_grid *grid, const weft_grid_query_desc *desc) {
    simde__m128 centre;
    if (wm_grid_check_search(grid, desc, "weft_grid_query") != WEFT_OK ||
        grid->info.cell_count == 0 || !(desc->radius >= 0) ||
        !grid_wrap_position(grid, desc->centre, &centre))
        return 0;
    grid_search search;
    wm_grid_search(grid, desc, centre, &search);
    return search.visited;
}
