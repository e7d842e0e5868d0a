// Keeps the lists of a sweep, by point number.
//
// Their total length is known only afterwards. So batches take their room from one array, sized by
// the sweep before, and a batch that does not fit *spills* into a block of its own.
#include "sweep.h"

#include <weft/jobs.h>

enum { CLEARED_LISTS = 16384 }; ///< In one job.

typedef struct grid_spill {
    struct grid_spill *next;
    size_t bytes;
    uint32_t numbers[];
} grid_spill;

static void *allocate(const weft_grid *grid, uint64_t bytes) {
    return module_allocate(&grid->desc.allocator, bytes);
}

static void release(const weft_grid *grid, void *block, size_t bytes) {
    module_layout_release(&grid->desc.allocator, (module_layout){block, bytes});
}

static void release_numbers(weft_grid *grid) {
    grid_kept_lists *kept = &grid->kept;
    for (grid_spill *spill = kept->spills, *next; spill; spill = next) {
        next = spill->next;
        release(grid, spill, spill->bytes);
    }
    release(grid, kept->numbers, kept->capacity * sizeof *kept->numbers);
    kept->spills = NULL;
    kept->numbers = NULL;
    kept->capacity = 0;
}

void wm_grid_release_lists(weft_grid *grid) {
    release_numbers(grid);
    release(grid, grid->kept.lists, grid->kept.list_capacity * sizeof *grid->kept.lists);
}

/// False if memory ran out.
static bool make_room(weft_grid *grid) {
    grid_kept_lists *kept = &grid->kept;
    size_t wanted = atomic_exchange(&kept->wanted, 0);
    if (wanted > kept->capacity) {
        release_numbers(grid);
        size_t capacity = wanted + wanted / 4;
        // If this fails, every batch spills, and this sweep may need less than the last.
        kept->numbers = allocate(grid, (uint64_t)capacity * sizeof *kept->numbers);
        if (kept->numbers) kept->capacity = capacity;
    }
    if (kept->lists && grid->count <= kept->list_capacity) return true;
    uint32_t capacity = grid->capacity > 0 ? grid->capacity : 1;
    weft_grid_list *lists = allocate(grid, (uint64_t)capacity * sizeof *lists);
    if (!lists) return false;
    release(grid, kept->lists, kept->list_capacity * sizeof *lists);
    kept->lists = lists;
    kept->list_capacity = capacity;
    return true;
}

/// NULL if memory ran out.
static uint32_t *take_numbers(weft_grid *grid, size_t count) {
    grid_kept_lists *kept = &grid->kept;
    size_t first = atomic_fetch_add(&kept->wanted, count);
    if (first + count <= kept->capacity) return kept->numbers + first;
    size_t bytes = sizeof(grid_spill) + count * sizeof(uint32_t);
    grid_spill *spill = allocate(grid, bytes);
    if (!spill) return NULL;
    spill->bytes = bytes;
    spill->next = atomic_exchange(&kept->spills, spill);
    return spill->numbers;
}

typedef struct listing {
    weft_grid *grid;
    sweep sweep;
} listing;

/// The lists of a batch that is not sorted for vectors lie end to end.
static void keep_batch(const weft_grid_batch *batch, void *user) {
    listing *l = user;
    const weft_grid_point *points = batch->points;
    const uint32_t *neighbours = batch->neighbours;
    weft_grid_list *lists = l->grid->kept.lists;
    size_t total = batch->starts[batch->count - 1] + batch->counts[batch->count - 1];
    uint32_t *numbers = take_numbers(l->grid, total + 1); // one more, so that it is never empty
    if (!numbers) {
        l->sweep.out_of_memory = true;
        return;
    }
    for (uint32_t i = 0; i < batch->count; i++)
        lists[points[batch->centres[i]].number] =
            (weft_grid_list){numbers + batch->starts[i], batch->counts[i]};
#pragma GCC unroll 4
    for (size_t k = 0; k < total; k++) numbers[k] = points[neighbours[k]].number;
}

static void clear_lists(uint32_t begin, uint32_t end, void *lists) {
    memset((weft_grid_list *)lists + begin, 0, (end - begin) * sizeof(weft_grid_list));
}

weft_status weft_grid_list_neighbours(weft_grid *grid, weft_pool *pool,
                                      const weft_grid_neighbours_desc *desc,
                                      const weft_grid_list **lists) {
    if (lists) *lists = NULL;
    weft_status status = wm_grid_check_sweep(grid, lists ? desc : NULL, __func__);
    if (status != WEFT_OK || !lists) return status;
    if (!make_room(grid))
        return module_fail(&grid->desc.logger, WEFT_ERROR_MEMORY,
                           "out of memory for the neighbour lists of %u points", grid->count);
    if (desc->between_layers || desc->looks || grid->info.point_count < grid->count) {
        if (pool)
            weft_parallel_for(pool, grid->count, CLEARED_LISTS, clear_lists, grid->kept.lists);
        else
            clear_lists(0, grid->count, grid->kept.lists);
    }
    listing l = {grid, {grid, pool, *desc, keep_batch, &l}};
    status = wm_grid_sweep(&l.sweep, __func__);
    if (status == WEFT_OK) *lists = grid->kept.lists;
    return status;
}
