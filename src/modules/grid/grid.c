// A grid's lifetime and memory.
#include "arrays.h"

#include <math.h>
#include <weft/profile.h>

/// Beyond this, a float position is too coarse to tell the cells at the far end apart.
enum { MAX_WRAPPED_CELLS = 1 << 20 };

static weft_status check_desc(const weft_grid_desc *desc) {
    if (!desc)
        return module_fail(NULL, WEFT_ERROR_ARGUMENT,
                           "weft_grid_create got no descriptor: give one with a cell_size");
    if (!(desc->cell_size > 0) || isinf(desc->cell_size))
        return module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                           "a grid's cell_size is %g: make it finite and above zero",
                           desc->cell_size);
    for (int axis = 0; axis < 3; axis++)
        if (desc->wrap[axis] != 0 && !(desc->wrap[axis] > 0 && isnormal(desc->wrap[axis])))
            return module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                               "a grid's wrap[%d] is %g: give a finite length, or zero for none",
                               axis, desc->wrap[axis]);
    if (!desc->allocator.allocate != !desc->allocator.release)
        return module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                           "a grid's allocator has one function: give both, or neither");
    return WEFT_OK;
}

static void measure_axes(weft_grid *grid) {
    float edge[4] = {[3] = 1}, top[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        float wrap = grid->desc.wrap[axis];
        float cells = fminf(fmaxf(floorf(wrap / grid->desc.cell_size), 1), MAX_WRAPPED_CELLS);
        edge[axis] = wrap > 0 ? wrap / cells : grid->desc.cell_size;
        top[axis] = wrap > 0 ? cells - 1 : GRID_LIMIT;
        grid->period[axis] = wrap > 0 ? (int32_t)cells : 0;
    }
    grid->edge = simde_mm_loadu_ps(edge);
    grid->top = simde_mm_loadu_ps(top);
}

weft_grid *weft_grid_create(const weft_grid_desc *desc) {
    if (check_desc(desc) != WEFT_OK) return NULL;
    weft_allocator allocator =
        desc->allocator.allocate ? desc->allocator : weft_allocator_default();
    weft_grid *grid = allocator.allocate(sizeof *grid, _Alignof(weft_grid), allocator.user);
    if (!grid) {
        module_fail(&desc->logger, WEFT_ERROR_MEMORY, "out of memory creating a grid");
        return NULL;
    }
    *grid = (weft_grid){.desc = *desc,
                        .store = WEFT_KERNEL_PICK_WIDE(wm_grid_store, desc->isa),
                        .tally = WEFT_KERNEL_PICK_WIDE(wm_grid_tally, desc->isa),
                        .measure = WEFT_KERNEL_PICK_WIDE(wm_grid_measure, desc->isa)};
    grid->desc.allocator = allocator;
    measure_axes(grid);
    return grid;
}

void weft_grid_destroy(weft_grid *grid) {
    if (!grid) return;
    weft_allocator allocator = grid->desc.allocator;
    wm_grid_release_lists(grid);
    module_layout_release(&allocator, grid->memory);
    allocator.release(grid, sizeof *grid, _Alignof(weft_grid), allocator.user);
}

static grid_arrays lay_out(module_layout *layout, uint32_t capacity, bool sums_only) {
    grid_cut cut = wm_grid_cut(capacity, sums_only, 0);
    size_t kept = sums_only ? 0 : capacity, blocks = cut.block_count, shards = cut.shard_count;
    grid_arrays at;
    at.unsorted = module_layout_take(layout, capacity, sizeof *at.unsorted);
    at.short_keys = module_layout_take(layout, capacity + GRID_PADDING, sizeof *at.short_keys);
    at.entities = module_layout_take(layout, kept, sizeof *at.entities);
    at.band_of = module_layout_take(layout, capacity + GRID_PADDING, sizeof *at.band_of);
    at.members = module_layout_take(layout, capacity, sizeof *at.members);
    at.tally_of = module_layout_take(layout, capacity, sizeof *at.tally_of);
    at.tallies = module_layout_take(layout, capacity, sizeof *at.tallies);
    at.keys = module_layout_take(layout, capacity, sizeof *at.keys);
    at.by_shard = module_layout_take(layout, capacity, sizeof *at.by_shard);
    at.links = module_layout_take(layout, capacity, sizeof *at.links);
    at.bounds = module_layout_take(layout, blocks, sizeof *at.bounds);
    at.tiles = module_layout_take(layout, blocks * GRID_BANDS, sizeof *at.tiles);
    at.segments = module_layout_take(layout, (uint64_t)blocks * shards, sizeof *at.segments);
    at.merged = module_layout_take(layout, capacity, sizeof *at.merged);
    at.starts = module_layout_take(layout, kept, sizeof *at.starts);
    at.slots = module_layout_take(layout, capacity, GRID_SLOTS_PER_TALLY * sizeof *at.slots);
    at.shards = module_layout_take(layout, shards, sizeof *at.shards);
    at.cells = module_layout_take(layout, capacity, sizeof *at.cells);
    at.points = module_layout_take(layout, kept, sizeof *at.points);
    at.cell_of = module_layout_take(layout, capacity, sizeof *at.cell_of);
    return at;
}

static weft_status grow(weft_grid *grid, uint32_t count) {
    uint32_t capacity = grid->capacity + grid->capacity / 2;
    if (capacity < count || capacity > GRID_LIMIT) capacity = count;
    const weft_allocator *allocator = &grid->desc.allocator;
    module_layout needed = {0};
    lay_out(&needed, capacity, grid->desc.sums_only);
    module_layout memory = {module_allocate(allocator, needed.size)};
    if (!memory.base)
        return module_fail(&grid->desc.logger, WEFT_ERROR_MEMORY,
                           "out of memory: a grid of %u points needs %llu bytes", count,
                           (unsigned long long)needed.size);
    module_layout_release(allocator, grid->memory);
    grid->at = lay_out(&memory, capacity, grid->desc.sums_only);
    grid->memory = memory;
    grid->capacity = capacity;
    grid_forget_points(grid, 0, capacity + GRID_PADDING);
    return WEFT_OK;
}

weft_status weft_grid_begin(weft_grid *grid, uint32_t count) {
    if (!grid) return module_fail(NULL, WEFT_ERROR_ARGUMENT, "weft_grid_begin got no grid");
    if (count > GRID_LIMIT)
        return module_fail(&grid->desc.logger, WEFT_ERROR_LIMIT,
                           "a grid holds at most %d points, not %u", GRID_LIMIT, count);
    if (count > grid->capacity) {
        weft_status status = grow(grid, count);
        if (status != WEFT_OK) return status;
    } else if (grid->filling && grid->count > 0) {
        grid_forget_points(grid, 0, grid->count);
    }
    grid->count = count;
    grid->cut =
        wm_grid_cut(count, grid->desc.sums_only, weft_profile_is_timing() ? 0 : grid->threads);
    for (uint32_t i = 0; count > 0 && i < grid->cut.block_count; i++) {
        atomic_init(&grid->at.bounds[i].low, GRID_NO_BOUNDS.low);
        atomic_init(&grid->at.bounds[i].high, GRID_NO_BOUNDS.high);
    }
    grid->filling = true;
    grid->far_points = grid->unusual_arithmetic = false;
    grid->info = (weft_grid_info){0};
    return WEFT_OK;
}
