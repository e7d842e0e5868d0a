// A grid's lifetime and memory, and the copying in of its points.
#include "arrays.h"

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
                        .tally_points = WEFT_KERNEL_PICK(wm_grid_tally_points, desc->isa),
                        .sift = WEFT_KERNEL_PICK(wm_grid_sift, desc->isa)};
    grid->desc.allocator = allocator;
    measure_axes(grid);
    return grid;
}

void weft_grid_destroy(weft_grid *grid) {
    if (!grid) return;
    weft_allocator allocator = grid->desc.allocator;
    module_layout_release(&allocator, grid->memory);
    allocator.release(grid, sizeof *grid, _Alignof(weft_grid), allocator.user);
}

static grid_arrays lay_out(module_layout *layout, uint32_t capacity, bool sums_only) {
    size_t kept = sums_only ? 0 : capacity, lane = (size_t)capacity + GRID_PADDING;
    size_t blocks = wm_grid_block_count(capacity, sums_only),
           shards = wm_grid_shard_count(capacity, sums_only);
    grid_arrays at;
    for (int axis = 0; axis < 3; axis++)
        at.staged.position[axis] = module_layout_take(layout, lane, sizeof(float));
    for (int v = 0; v < WEFT_GRID_VALUES; v++)
        at.staged.values[v] = module_layout_take(layout, lane, sizeof(float));
    at.staged.layers = module_layout_take(layout, lane, sizeof *at.staged.layers);
    at.staged.entities = module_layout_take(layout, kept, sizeof *at.staged.entities);
    at.cell_of = module_layout_take(layout, capacity, sizeof *at.cell_of);
    at.tallies = module_layout_take(layout, capacity, sizeof *at.tallies);
    at.by_shard = module_layout_take(layout, capacity, sizeof *at.by_shard);
    at.links = module_layout_take(layout, capacity, sizeof *at.links);
    at.segments = module_layout_take(layout, blocks * (shards + 1), sizeof *at.segments);
    at.merged = module_layout_take(layout, capacity, sizeof *at.merged);
    at.starts = module_layout_take(layout, kept, sizeof *at.starts);
    at.slots = module_layout_take(layout, capacity, GRID_SLOTS_PER_TALLY * sizeof *at.slots);
    at.shards = module_layout_take(layout, shards, sizeof *at.shards);
    at.cells = module_layout_take(layout, capacity, sizeof *at.cells);
    at.points = module_layout_take(layout, kept, sizeof *at.points);
    return at;
}

static weft_status grow(weft_grid *grid, uint32_t count) {
    uint32_t capacity = grid->capacity + grid->capacity / 2;
    if (capacity < count || capacity > GRID_LIMIT) capacity = count;
    const weft_allocator *allocator = &grid->desc.allocator;
    module_layout needed = {0};
    lay_out(&needed, capacity, grid->desc.sums_only);
    module_layout memory = {allocator->allocate(needed.size, MODULE_ALIGN, allocator->user)};
    if (!memory.base)
        return module_fail(&grid->desc.logger, WEFT_ERROR_MEMORY,
                           "out of memory: a grid of %u points needs %zu bytes", count,
                           needed.size);
    module_layout_release(allocator, grid->memory);
    grid->at = lay_out(&memory, capacity, grid->desc.sums_only);
    grid->memory = memory;
    grid->capacity = capacity;
    grid_unstage(grid, 0, capacity);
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
        grid_unstage(grid, 0, grid->count);
    }
    grid->count = count;
    grid->filling = true;
    grid->info = (weft_grid_info){0};
    return WEFT_OK;
}

/// Packs `count` elements of `size` bytes. Always inlined, so that `size` is a constant.
__attribute__((always_inline)) static inline void pack(void *to, const void *from, size_t size,
                                                       size_t stride, size_t count) {
    if (!from) {
        memset(to, 0, count * size);
    } else if (stride == 0 || stride == size) {
        memcpy(to, from, count * size);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy((char *)to + i * size, (const char *)from + i * stride, size);
    }
}

static void stage(const weft_grid *grid, const weft_grid_input *in) {
    const grid_staged *to = &grid->at.staged;
    const float *axes[3] = {in->x, in->y, in->z};
    size_t count = in->count;
    for (int axis = 0; axis < 3; axis++) {
        float *lane = to->position[axis] + in->first, wrap = grid->desc.wrap[axis];
        pack(lane, axes[axis], sizeof(float), in->stride, count);
        for (size_t i = 0; wrap > 0 && i < count; i++) lane[i] = grid_wrap(lane[i], wrap);
    }
    for (int v = 0; v < WEFT_GRID_VALUES; v++)
        pack(to->values[v] + in->first, in->values[v], sizeof(float), in->value_stride, count);
    uint32_t *layers = to->layers + in->first, layer = in->layer;
    if (in->layers) {
        memcpy(layers, in->layers, count * sizeof *layers);
    } else {
        for (size_t i = 0; i < count; i++) layers[i] = layer;
    }
    if (!grid->desc.sums_only)
        pack(to->entities + in->first, in->entities, sizeof(weft_entity), 0, count);
}

static weft_status check_input(const weft_grid *grid, const weft_grid_input *input) {
    const weft_logger *logger = grid ? &grid->desc.logger : NULL;
    if (!grid || !input)
        return module_fail(logger, WEFT_ERROR_ARGUMENT, "weft_grid_put got no %s",
                           grid ? "input" : "grid");
    if (!grid->filling)
        return module_fail(logger, WEFT_ERROR_STATE,
                           "weft_grid_put got a grid that is closed: call weft_grid_begin first");
    if ((uint64_t)input->first + input->count > grid->count)
        return module_fail(logger, WEFT_ERROR_ARGUMENT,
                           "weft_grid_put got %u points from number %u, but the grid was begun "
                           "for %u: give weft_grid_begin a larger count",
                           input->count, input->first, grid->count);
    if (input->stride % sizeof(float) != 0 || input->value_stride % sizeof(float) != 0)
        return module_fail(logger, WEFT_ERROR_ARGUMENT,
                           "weft_grid_put got strides of %zu and %zu: give them in bytes, as "
                           "multiples of 4",
                           input->stride, input->value_stride);
    return WEFT_OK;
}

weft_status weft_grid_put(weft_grid *grid, const weft_grid_input *input) {
    weft_status status = check_input(grid, input);
    if (status == WEFT_OK && input->count > 0) stage(grid, input);
    return status;
}
