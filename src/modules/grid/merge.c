// The merge pass of a build: adds one shard's tallies into cells, in block order.
#include "key.h"

enum {
    RANKED_CELLS = 64, ///< A shard with fewer is not worth sorting.
    RANKED_CUBES = 8,
    RANKS = RANKED_CUBES * GRID_CUBE * GRID_CUBE * GRID_CUBE,
};

/// Finds, or adds, the cell of each tally in a segment. Returns how many cells there are then.
static uint32_t link_tallies(grid_table table, weft_grid_cell *cells, uint32_t cell_count,
                             const grid_block *block, grid_range segment) {
    const simde__m128i *keys = block->keys;
    const uint16_t *order = block->by_shard + segment.first;
    grid_link *links = block->links + segment.first;
    for (size_t i = 0; i < segment.count; i++) {
        simde__m128i key = keys[order[i]];
        uint32_t *slot = grid_probe(table, cells, key);
        if (*slot == WEFT_GRID_NONE) {
            *slot = cell_count++;
            cells[*slot] = (weft_grid_cell){0};
            memcpy(&cells[*slot], &key, sizeof key);
        }
        links[i].cell = *slot;
    }
    return cell_count;
}

static void add_tallies(weft_grid_cell *cells, const grid_block *block, grid_range segment) {
    const grid_tally *tallies = block->tallies;
    const uint16_t *order = block->by_shard + segment.first;
    grid_link *links = block->links + segment.first;
    for (uint32_t i = 0; i < segment.count; i++) {
        const float *tally = tallies[order[i]].sums;
        weft_grid_cell *cell = &cells[links[i].cell];
        uint32_t count = cell->count;
        links[i].offset = count;
        // The count is the position sum's fourth lane. It is kept out of the addition, as its bits
        // are a subnormal float, and stored after it.
        float *sum = (float *)((char *)cell + offsetof(weft_grid_cell, position_sum));
        simde__m128 first_three = simde_mm_castsi128_ps(simde_mm_setr_epi32(-1, -1, -1, 0));
        simde__m128 position = simde_mm_and_ps(simde_mm_loadu_ps(sum), first_three);
        simde_mm_storeu_ps(sum, simde_mm_add_ps(position, simde_mm_loadu_ps(tally)));
        simde_mm_storeu_ps(cell->value_sums, simde_mm_add_ps(simde_mm_loadu_ps(cell->value_sums),
                                                             simde_mm_loadu_ps(tally + 4)));
        cell->count = count + (uint32_t)tally[3];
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
    memset(grid_table_of(grid, shard).slots, (uint8_t)WEFT_GRID_NONE,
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
        *grid_probe(grid_table_of(grid, shard), cells, grid_key_of(&cells[c])) = c;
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

/// The tallies lie scattered in other cores' caches, so they are asked for a block ahead.
/// Always inlined, or gcc takes it for a function with no effect and drops the call.
MODULE_INLINE void prefetch_tallies(const weft_grid *grid, uint32_t block_index, uint32_t shard) {
    grid_block block = grid_block_at(grid, block_index);
    grid_range segment = block.segments[shard];
    for (uint32_t i = 0; i < segment.count; i++) {
        size_t tally = block.by_shard[segment.first + i];
        __builtin_prefetch(&block.tallies[tally]);
        __builtin_prefetch(&block.keys[tally]);
    }
}

static void merge_shard(const weft_grid *grid, uint32_t index) {
    grid_shard shard = {.low = {INT32_MAX, INT32_MAX, INT32_MAX},
                        .high = {INT32_MIN, INT32_MIN, INT32_MIN}};
    uint32_t tally_count = 0, block_count = grid->cut.block_count;
    for (uint32_t i = 0; i < block_count; i++) {
        grid_range segment = grid_block_at(grid, i).segments[index];
        shard.base += segment.first;
        tally_count += segment.count;
    }
    assert(shard.base + tally_count <= grid->count);
    if (tally_count > 0) clear_slots(grid, &shard, grid_bits_for(tally_count) + 1);
    weft_grid_cell *cells = grid->at.merged + shard.base;
    for (uint32_t i = 0; i < block_count; i++) {
        if (i + 1 < block_count) prefetch_tallies(grid, i + 1, index);
        grid_block block = grid_block_at(grid, i);
        grid_range segment = block.segments[index];
        shard.cell_count =
            link_tallies(grid_table_of(grid, &shard), cells, shard.cell_count, &block, segment);
        add_tallies(cells, &block, segment);
    }
    for (uint32_t c = 0; c < shard.cell_count; c++) shard.point_count += cells[c].count;
    if (!grid->desc.sums_only) {
        for (uint32_t c = 0; c < shard.cell_count; c++)
            widen(shard.low, shard.high, cells[c].coordinates, cells[c].coordinates);
        shrink_slots(grid, &shard);
        place_points(grid, &shard);
    }
    grid->at.shards[index] = shard;
}

void wm_grid_merge(uint32_t begin, uint32_t end, void *grid) {
    for (uint32_t index = begin; index < end; index++) merge_shard(grid, index);
}

void wm_grid_place_shards(weft_grid *grid) {
    weft_grid_info info = {.cells = grid->at.cells,
                           .points = grid->desc.sums_only ? NULL : grid->at.points,
                           .cell_of = grid->at.cell_of};
    memcpy(grid->low, grid->at.shards[0].low, sizeof grid->low);
    memcpy(grid->high, grid->at.shards[0].high, sizeof grid->high);
    for (uint32_t s = 0; s < grid->cut.shard_count; s++) {
        grid_shard *shard = &grid->at.shards[s];
        shard->first_cell = info.cell_count;
        shard->first_point = info.point_count;
        info.cell_count += shard->cell_count;
        info.point_count += shard->point_count;
        widen(grid->low, grid->high, shard->low, shard->high);
    }
    grid->info = info;
}
