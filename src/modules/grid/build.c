// Sorts a grid's points into cells, in three parallel passes with no atomics and no locks.
//
// 1. Each block tallies its own points by cell.
// 2. Each shard merges the tallies of its cells, in block order.
// 3. Each shard publishes its cells, and each block moves its points to theirs.
//
// The only serial work is a sum over the shards, before the third.
#include "arrays.h"

#include <weft/jobs.h>

enum {
    /// Small blocks feed more cores. But a grid of sums has well-filled cells, which each block
    /// meets again and leaves to be merged, so its blocks are as large as they can be.
    SMALL_BLOCK_POINTS = 2048,
    MANY_BLOCKS = 64,
    SHARD_POINTS = 2048,
    /// At most, in a grid of sums. With more, a block has too few tallies for each to hide the
    /// cache misses of the visit.
    SUM_SHARDS = 64,
    RANKED_CELLS = 64, ///< A shard with fewer is not worth sorting.
    RANKED_CUBES = 8,
    RANKS = RANKED_CUBES * GRID_CUBE * GRID_CUBE * GRID_CUBE,
};

static uint32_t divide_up(uint32_t count, uint32_t by) {
    return (count + by - 1) / by;
}

uint32_t wm_grid_block_count(uint32_t count, bool sums_only) {
    uint32_t points = sums_only ? GRID_BLOCK_POINTS : SMALL_BLOCK_POINTS;
    // A power of two divides evenly among the usual numbers of cores.
    uint32_t small = 1U << grid_bits_for(divide_up(count, points));
    if (small <= MANY_BLOCKS) return small;
    return divide_up(count, GRID_BLOCK_POINTS * MANY_BLOCKS) * MANY_BLOCKS;
}

uint32_t wm_grid_shard_count(uint32_t count, bool sums_only) {
    uint32_t shards = 1U << grid_bits_for(divide_up(count, SHARD_POINTS));
    uint32_t most = sums_only ? SUM_SHARDS : GRID_SHARDS;
    return shards < most ? shards : most;
}

/// One block's parts of the arrays.
typedef struct block {
    uint32_t first, count;
    grid_tally *tallies;
    uint16_t *by_shard, *segments;
    grid_link *links;
} block;

static block block_at(const weft_grid *grid, uint32_t index) {
    uint32_t first = index * grid->block_points;
    if (first > grid->count) first = grid->count;
    uint32_t left = grid->count - first;
    return (block){.first = first,
                   .count = left < grid->block_points ? left : grid->block_points,
                   .tallies = grid->at.tallies + first,
                   .by_shard = grid->at.by_shard + first,
                   .segments = grid->at.segments + (size_t)index * (grid->shard_count + 1),
                   .links = grid->at.links + first};
}

/// A stable counting sort.
static void sort_by_shard(const weft_grid *grid, block b, uint32_t tally_count) {
    uint16_t shard_of[GRID_BLOCK_POINTS];
    uint16_t cursors[GRID_SHARDS];
    memset(cursors, 0, grid->shard_count * sizeof *cursors);
    for (uint32_t t = 0; t < tally_count; t++) {
        shard_of[t] = (uint16_t)grid_shard_of(grid, b.tallies[t].key);
        cursors[shard_of[t]]++;
    }
    uint16_t start = 0;
    for (uint32_t s = 0; s < grid->shard_count; s++) {
        b.segments[s] = start;
        start += cursors[s];
        cursors[s] = b.segments[s];
    }
    b.segments[grid->shard_count] = start;
    for (uint32_t t = 0; t < tally_count; t++) b.by_shard[cursors[shard_of[t]]++] = (uint16_t)t;
}

static void tally_block(const weft_grid *grid, uint32_t index) {
    block b = block_at(grid, index);
    sort_by_shard(grid, b, grid->tally_points(grid, b.first, b.count));
    if (grid->desc.sums_only) grid_unstage(grid, b.first, b.count);
}

/// Finds, or adds, the cell of each tally that a block has for the shard.
static void link_tallies(const weft_grid *grid, grid_shard *shard, block b, uint32_t index) {
    weft_grid_cell *cells = grid->at.merged + shard->base;
    for (uint32_t at = b.segments[index], end = b.segments[index + 1]; at < end; at++) {
        simde__m128i key = b.tallies[b.by_shard[at]].key;
        uint32_t *slot = grid_probe(grid, shard, cells, key);
        if (*slot == WEFT_GRID_NONE) {
            *slot = shard->cell_count++;
            cells[*slot] = (weft_grid_cell){0};
            memcpy(&cells[*slot], &key, sizeof key);
        }
        b.links[at].cell = *slot;
    }
}

static void add_tallies(weft_grid_cell *cells, block b, uint32_t index) {
    for (uint32_t at = b.segments[index], end = b.segments[index + 1]; at < end; at++) {
        const grid_tally *tally = &b.tallies[b.by_shard[at]];
        weft_grid_cell *cell = &cells[b.links[at].cell];
        uint32_t count = cell->count;
        b.links[at].offset = count;
        // The count is the position sum's fourth lane. It is kept out of the addition, as its bits
        // are a subnormal float, and stored after it.
        float *sum = (float *)((char *)cell + offsetof(weft_grid_cell, position_sum));
        simde__m128 first_three = simde_mm_castsi128_ps(simde_mm_setr_epi32(-1, -1, -1, 0));
        simde__m128 position = simde_mm_and_ps(simde_mm_loadu_ps(sum), first_three);
        simde_mm_storeu_ps(sum, simde_mm_add_ps(position, simde_mm_loadu_ps(tally->sums)));
        simde_mm_storeu_ps(cell->value_sums, simde_mm_add_ps(simde_mm_loadu_ps(cell->value_sums),
                                                             simde_mm_loadu_ps(tally->sums + 4)));
        cell->count = count + (uint32_t)tally->sums[3];
    }
}

static void widen(int32_t low[3], int32_t high[3], const int32_t from[3], const int32_t to[3]) {
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = from[axis] < low[axis] ? from[axis] : low[axis];
        high[axis] = to[axis] > high[axis] ? to[axis] : high[axis];
    }
}

static void clear_slots(const weft_grid *grid, grid_shard *shard, uint32_t bits) {
    shard->slot_bits = bits;
    memset(grid->at.slots + (size_t)shard->base * GRID_SLOTS_PER_TALLY, (uint8_t)WEFT_GRID_NONE,
           sizeof *grid->at.slots << bits);
}

/// The table was sized for the tallies. Where points come in no order, cells are far fewer, and a
/// table that fits them stays in cache for the queries.
static void shrink_slots(const weft_grid *grid, grid_shard *shard) {
    uint32_t bits = grid_bits_for(shard->cell_count) + 1;
    if (shard->slot_bits < 2 || bits > shard->slot_bits - 2) return;
    clear_slots(grid, shard, bits);
    const weft_grid_cell *cells = grid->at.merged + shard->base;
    for (uint32_t c = 0; c < shard->cell_count; c++)
        *grid_probe(grid, shard, cells, grid_key_of(&cells[c])) = c;
}

/// A cell's rank in a walk through its cube, row by row, below a few bits that tell cubes apart.
static uint32_t rank_of(const weft_grid_cell *cell) {
    uint32_t rank = (uint32_t)(grid_hash(grid_cube_of(grid_key_of(cell))) >> 32) /
                    (UINT32_MAX / RANKED_CUBES + 1);
    for (int axis = 3; axis-- > 0;)
        rank = rank * GRID_CUBE + (uint32_t)cell->coordinates[axis] % GRID_CUBE;
    return rank;
}

/// Decides where each cell's points start. A counting sort by rank puts neighbours side by side, so
/// that queries made in the points' order find most of their cells in the nearest cache.
static void place_points(const weft_grid *grid, const grid_shard *shard) {
    const weft_grid_cell *cells = grid->at.merged + shard->base;
    uint32_t *starts = grid->at.starts + shard->base;
    bool ranked = shard->cell_count >= RANKED_CELLS;
    uint32_t cursors[RANKS], ranks = ranked ? RANKS : 1;
    memset(cursors, 0, ranks * sizeof *cursors);
    for (uint32_t c = 0; c < shard->cell_count; c++) {
        starts[c] = ranked ? rank_of(&cells[c]) : 0;
        cursors[starts[c]] += cells[c].count;
    }
    for (uint32_t rank = 0, start = 0; rank < ranks; rank++) {
        uint32_t count = cursors[rank];
        cursors[rank] = start;
        start += count;
    }
    for (uint32_t c = 0; c < shard->cell_count; c++) {
        uint32_t *cursor = &cursors[starts[c]];
        starts[c] = *cursor;
        *cursor += cells[c].count;
    }
}

static void merge_shard(const weft_grid *grid, uint32_t index) {
    grid_shard shard = {.low = {INT32_MAX, INT32_MAX, INT32_MAX},
                        .high = {INT32_MIN, INT32_MIN, INT32_MIN}};
    uint32_t tally_count = 0;
    for (uint32_t i = 0; i < grid->block_count; i++) {
        const uint16_t *segment = block_at(grid, i).segments + index;
        shard.base += segment[0];
        tally_count += segment[1] - segment[0];
    }
    if (tally_count > 0) clear_slots(grid, &shard, grid_bits_for(tally_count) + 1);
    for (uint32_t i = 0; i < grid->block_count; i++) {
        // The tallies lie scattered in other cores' caches, so ask for them a block ahead.
        block b = block_at(grid, i), ahead = block_at(grid, i + 1 < grid->block_count ? i + 1 : i);
        for (uint32_t at = ahead.segments[index]; at < ahead.segments[index + 1]; at++) {
            const grid_tally *tally = &ahead.tallies[ahead.by_shard[at]];
            __builtin_prefetch(tally);
            __builtin_prefetch(&tally->sums[7]);
        }
        link_tallies(grid, &shard, b, index);
        add_tallies(grid->at.merged + shard.base, b, index);
    }
    for (uint32_t c = shard.base; c < shard.base + shard.cell_count; c++) {
        const weft_grid_cell *cell = &grid->at.merged[c];
        shard.point_count += cell->count;
        widen(shard.low, shard.high, cell->coordinates, cell->coordinates);
    }
    if (!grid->desc.sums_only) {
        shrink_slots(grid, &shard);
        place_points(grid, &shard);
    }
    grid->at.shards[index] = shard;
}

static void place_shards(weft_grid *grid) {
    weft_grid_info info = {.cells = grid->at.cells,
                           .points = grid->desc.sums_only ? NULL : grid->at.points,
                           .cell_of = grid->at.cell_of};
    memcpy(grid->low, grid->at.shards[0].low, sizeof grid->low);
    memcpy(grid->high, grid->at.shards[0].high, sizeof grid->high);
    for (uint32_t s = 0; s < grid->shard_count; s++) {
        grid_shard *shard = &grid->at.shards[s];
        shard->first_cell = info.cell_count;
        shard->first_point = info.point_count;
        info.cell_count += shard->cell_count;
        info.point_count += shard->point_count;
        widen(grid->low, grid->high, shard->low, shard->high);
    }
    grid->info = info;
}

static void publish_shard(const weft_grid *grid, const grid_shard *shard) {
    weft_grid_cell *cells = grid->at.cells + shard->first_cell;
    memcpy(cells, grid->at.merged + shard->base, shard->cell_count * sizeof *cells);
    if (grid->desc.sums_only) return;
    for (uint32_t c = 0; c < shard->cell_count; c++)
        cells[c].points = grid->at.points + shard->first_point + grid->at.starts[shard->base + c];
}

static void move_points(const weft_grid *grid, block b) {
    uint32_t cursors[GRID_BLOCK_POINTS];
    for (uint32_t s = 0; s < grid->shard_count; s++) {
        const grid_shard *shard = &grid->at.shards[s];
        for (uint32_t at = b.segments[s]; at < b.segments[s + 1]; at++)
            cursors[b.by_shard[at]] = shard->first_point +
                                      grid->at.starts[shard->base + b.links[at].cell] +
                                      b.links[at].offset;
    }
    const grid_staged in = grid->at.staged;
    for (uint32_t n = b.first; n < b.first + b.count; n++) {
        uint32_t tally = grid->at.cell_of[n];
        if (tally == WEFT_GRID_NONE) continue;
        grid->at.points[cursors[tally]++] =
            (weft_grid_point){{in.position[0][n], in.position[1][n], in.position[2][n]},
                              n,
                              {in.values[0][n], in.values[1][n], in.values[2][n], in.values[3][n]},
                              in.entities[n]};
    }
    grid_unstage(grid, b.first, b.count);
}

/// Turns the tallies in `cell_of` into cells.
static void number_cells(const weft_grid *grid, block b) {
    // Shifted up by one, so that WEFT_GRID_NONE wraps round to the first entry.
    uint32_t cells[1 + GRID_BLOCK_POINTS];
    cells[0] = WEFT_GRID_NONE;
    for (uint32_t s = 0; s < grid->shard_count; s++)
        for (uint32_t at = b.segments[s]; at < b.segments[s + 1]; at++)
            cells[b.by_shard[at] + 1] = grid->at.shards[s].first_cell + b.links[at].cell;
    uint32_t *cell_of = grid->at.cell_of + b.first;
    for (uint32_t i = 0; i < b.count; i++) cell_of[i] = cells[cell_of[i] + 1];
}

/// Each block takes a share of the shards too, which saves a pass.
static void finish_block(const weft_grid *grid, uint32_t index) {
    for (uint32_t s = index; s < grid->shard_count; s += grid->block_count)
        publish_shard(grid, &grid->at.shards[s]);
    block b = block_at(grid, index);
    if (!grid->desc.sums_only) move_points(grid, b);
    number_cells(grid, b);
}

typedef struct pass {
    const weft_grid *grid;
    void (*run)(const weft_grid *grid, uint32_t index);
} pass;

static void run_range(uint32_t begin, uint32_t end, void *user) {
    const pass *p = user;
    for (uint32_t index = begin; index < end; index++) p->run(p->grid, index);
}

static void run_pass(weft_pool *pool, uint32_t count, pass p) {
    if (pool) {
        weft_parallel_for(pool, count, 1, run_range, &p);
    } else {
        run_range(0, count, &p);
    }
}

weft_status weft_grid_build(weft_grid *grid, weft_pool *pool) {
    if (!grid) return module_fail(NULL, WEFT_ERROR_ARGUMENT, "weft_grid_build got no grid");
    if (!grid->filling)
        return module_fail(&grid->desc.logger, WEFT_ERROR_STATE,
                           "weft_grid_build got a grid that is closed: call weft_grid_begin "
                           "first");
    grid->filling = false;
    if (grid->count == 0) return WEFT_OK;
    grid->block_count = wm_grid_block_count(grid->count, grid->desc.sums_only);
    grid->block_points = divide_up(grid->count, grid->block_count * GRID_PADDING) * GRID_PADDING;
    grid->shard_count = wm_grid_shard_count(grid->count, grid->desc.sums_only);
    run_pass(pool, grid->block_count, (pass){grid, tally_block});
    run_pass(pool, grid->shard_count, (pass){grid, merge_shard});
    place_shards(grid);
    run_pass(pool, grid->block_count, (pass){grid, finish_block});
    return WEFT_OK;
}
