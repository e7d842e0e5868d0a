// The publish pass of a build: copies cells and points to the arrays that users read.
#include "arrays.h"

static void publish_shard(const weft_grid *grid, const grid_shard *shard) {
    weft_grid_cell *cells = grid->at.cells + shard->first_cell;
    memcpy(cells, grid->at.merged + shard->base, shard->cell_count * sizeof *cells);
    if (grid->desc.sums_only) return;
    for (uint32_t c = 0; c < shard->cell_count; c++)
        cells[c].points = grid->at.points + shard->first_point + grid->at.starts[shard->base + c];
}

/// Gives each of the block's tallies the position of its first point in `points`.
static void find_starts(const weft_grid *grid, const grid_block *block, uint32_t *by_tally) {
    for (uint32_t s = 0; s < grid->cut.shard_count; s++) {
        const grid_shard *shard = &grid->at.shards[s];
        grid_range segment = block->segments[s];
        for (uint32_t at = segment.first, end = at + segment.count; at < end; at++)
            by_tally[block->by_shard[at]] = shard->first_point +
                                            grid->at.starts[shard->base + block->links[at].cell] +
                                            block->links[at].offset;
    }
}

/// Gives each of the block's tallies the position of its cell in `cells`.
static void find_cells(const weft_grid *grid, const grid_block *block, uint32_t *by_tally) {
    for (uint32_t s = 0; s < grid->cut.shard_count; s++) {
        uint32_t first_cell = grid->at.shards[s].first_cell;
        grid_range segment = block->segments[s];
        for (uint32_t at = segment.first, end = at + segment.count; at < end; at++)
            by_tally[block->by_shard[at]] = first_cell + block->links[at].cell;
    }
}

static void move_points(const weft_grid *grid, const grid_block *block, uint32_t *cursors) {
    enum { AHEAD = 16 }; // points whose scattered places are on their way to the cache
    assert(grid->cut.band_count == 1);
    const grid_arrays at = grid->at;
    for (uint32_t i = 0, count = block->tiles[0].count; i < count; i++) {
        uint32_t number = block->first + (count == block->count ? i : block->members[i]);
        if (i + AHEAD < count) {
            const weft_grid_point *later = &at.points[cursors[block->tally_of[i + AHEAD]]];
            __builtin_prefetch(later, 1);
            __builtin_prefetch(&later->entity, 1);
        }
        grid_unsorted from = at.unsorted[number];
        weft_grid_point *to = &at.points[cursors[block->tally_of[i]]++];
        _Static_assert(offsetof(weft_grid_point, number) == offsetof(grid_unsorted, layer) &&
                           offsetof(weft_grid_point, entity) == sizeof from,
                       "a point is an unsorted one with its number in place of the layer");
        memcpy(to, &from, sizeof from);
        to->number = number;
        to->entity = at.entities[number];
    }
}

/// How many of a tile's members come before `point`.
static size_t members_below(const uint16_t *members, size_t count, uint32_t point) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (members[middle] < point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/// For the block's points from `begin` to before `end`.
static void fill_cell_of(const weft_grid *grid, const grid_block *block, const uint32_t *cells,
                         uint32_t begin, uint32_t end) {
    uint32_t *cell_of = grid->at.cell_of + block->first;
    grid_range last = block->tiles[grid->cut.band_count - 1];
    if ((uint32_t)last.first + last.count < block->count)
        memset(cell_of + begin, (uint8_t)WEFT_GRID_NONE, (end - begin) * sizeof *cell_of);
    for (uint32_t band = 0; band < grid->cut.band_count; band++) {
        grid_range tile = block->tiles[band];
        const uint32_t *tile_cells = cells + tile.first;
        const uint16_t *members = block->members + tile.first;
        const uint16_t *tally_of = block->tally_of + tile.first;
        if (tile.count == block->count) {
#pragma GCC unroll 4
            for (size_t i = begin; i < end; i++) cell_of[i] = tile_cells[tally_of[i]];
            return;
        }
        size_t from = begin > 0 ? members_below(members, tile.count, begin) : 0;
        size_t to = end < block->count ? members_below(members, tile.count, end) : tile.count;
#pragma GCC unroll 4
        for (size_t i = from; i < to; i++) cell_of[members[i]] = tile_cells[tally_of[i]];
    }
}

void wm_grid_publish(const weft_grid *grid, uint32_t index, grid_range parts) {
    const grid_cut cut = grid->cut;
    // Each part takes a share of the shards too, which saves a pass.
    for (uint32_t part = parts.first; part < parts.first + parts.count; part++)
        for (uint32_t s = part * cut.block_count + index; s < cut.shard_count;
             s += cut.band_count * cut.block_count)
            publish_shard(grid, &grid->at.shards[s]);
    grid_block block = grid_block_at(grid, index);
    uint32_t by_tally[GRID_BLOCK_POINTS];
    if (!grid->desc.sums_only) {
        find_starts(grid, &block, by_tally);
        move_points(grid, &block, by_tally);
    }
    uint32_t begin = block.count * parts.first / cut.band_count;
    uint32_t end = block.count * (parts.first + parts.count) / cut.band_count;
    find_cells(grid, &block, by_tally);
    fill_cell_of(grid, &block, by_tally, begin, end);
    grid_forget_points(grid, block.first + begin, end - begin);
}
