// A grid's lifetime and memory, and the copying in of its points.
#include "grid_internal.h"

#include <math.h>

/// Beyond this, a float position is too coarse to tell the cells at the far end apart.
enum { MAX_WRAPPED_CELLS = 1 << 20 };

static weft_status check_desc(const weft_grid_desc *desc) {
    if (!desc)
        return wf_module_fail(NULL, WEFT_ERROR_ARGUMENT,
                              "weft_grid_create got no descriptor: give one with a cell_size");
    if (!(desc->cell_size > 0) || isinf(desc->cell_size))
        return wf_module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                              "a grid's cell_size is %g: make it finite and above zero",
                              desc->cell_size);
    for (int axis = 0; axis < 3; axis++)
        if (desc->wrap[axis] != 0 && !(desc->wrap[axis] > 0 && isnormal(desc->wrap[axis])))
            return wf_module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                                  "a grid's wrap[%d] is %g: give a finite length, or zero for none",
                                  axis, desc->wrap[axis]);
    if (!desc->allocator.allocate != !desc->allocator.release)
        return wf_module_fail(&desc->logger, WEFT_ERROR_ARGUMENT,
                              "a grid's allocator has one function: give both, or neither");
    return WEFT_OK;
}

static void measure_axes(weft_grid *grid) {
    float edge[4] = {[3] = 1}, top[4] = {0};
    for (int axis = 0; axis < 3; axis++) {
        float wrap = grid->desc.wrap[axis];
        float cells = fminf(fmaxf(floorf(wrap / grid->desc.cell_size), 1), MAX_WRAPPED_CELLS);
        edge[axis] = wrap > 0 ? wrap / cells : grid->desc.cell_size;
        top[axis] = wrap > 0 ? cells - 1 : WF_GRID_LIMIT;
        grid->wraps |= wrap > 0;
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
        wf_module_fail(&desc->logger, WEFT_ERROR_MEMORY, "out of memory creating a grid");
        return NULL;
    }
    *grid = (weft_grid){.desc = *desc};
    grid->desc.allocator = allocator;
    measure_axes(grid);
    return grid;
}

void weft_grid_destroy(weft_grid *grid) {
    if (!grid) return;
    weft_allocator allocator = grid->desc.allocator;
    wf_layout_release(&allocator, grid->memory);
    allocator.release(grid, sizeof *grid, _Alignof(weft_grid), allocator.user);
}

static wf_grid_arrays lay_out(wf_layout *layout, uint32_t capacity, bool sums_only) {
    size_t kept = sums_only ? 0 : capacity;
    size_t blocks = wf_grid_block_count(capacity), shards = wf_grid_shard_count(capacity);
    wf_grid_arrays at;
    at.staged = wf_layout_take(layout, capacity, sizeof *at.staged);
    at.entities = wf_layout_take(layout, kept, sizeof *at.entities);
    at.present = wf_layout_take(layout, capacity, sizeof *at.present);
    at.cell_of = wf_layout_take(layout, capacity, sizeof *at.cell_of);
    at.tallies = wf_layout_take(layout, capacity, sizeof *at.tallies);
    at.by_shard = wf_layout_take(layout, capacity, sizeof *at.by_shard);
    at.links = wf_layout_take(layout, capacity, sizeof *at.links);
    at.segments = wf_layout_take(layout, blocks * (shards + 1), sizeof *at.segments);
    at.merged = wf_layout_take(layout, capacity, sizeof *at.merged);
    at.starts = wf_layout_take(layout, kept, sizeof *at.starts);
    at.slots = wf_layout_take(layout, capacity, WF_GRID_SLOTS_PER_TALLY * sizeof *at.slots);
    at.shards = wf_layout_take(layout, shards, sizeof *at.shards);
    at.cells = wf_layout_take(layout, capacity, sizeof *at.cells);
    at.points = wf_layout_take(layout, kept, sizeof *at.points);
    return at;
}

static weft_status grow(weft_grid *grid, uint32_t count) {
    uint32_t capacity = grid->capacity + grid->capacity / 2;
    if (capacity < count || capacity > WF_GRID_LIMIT) capacity = count;
    const weft_allocator *allocator = &grid->desc.allocator;
    wf_layout needed = {0};
    lay_out(&needed, capacity, grid->desc.sums_only);
    wf_layout memory = {allocator->allocate(needed.size, WF_MODULE_ALIGN, allocator->user)};
    if (!memory.base)
        return wf_module_fail(&grid->desc.logger, WEFT_ERROR_MEMORY,
                              "out of memory: a grid of %u points needs %zu bytes", count,
                              needed.size);
    wf_layout_release(allocator, grid->memory);
    grid->at = lay_out(&memory, capacity, grid->desc.sums_only);
    grid->memory = memory;
    grid->capacity = capacity;
    memset(grid->at.present, 0, capacity);
    return WEFT_OK;
}

weft_status weft_grid_begin(weft_grid *grid, uint32_t count) {
    if (!grid) return wf_module_fail(NULL, WEFT_ERROR_ARGUMENT, "weft_grid_begin got no grid");
    if (count > WF_GRID_LIMIT)
        return wf_module_fail(&grid->desc.logger, WEFT_ERROR_LIMIT,
                              "a grid holds at most %d points, not %u", WF_GRID_LIMIT, count);
    if (count > grid->capacity) {
        weft_status status = grow(grid, count);
        if (status != WEFT_OK) return status;
    } else if (grid->filling && grid->count > 0) {
        memset(grid->at.present, 0, grid->count);
    }
    grid->count = count;
    grid->filling = true;
    grid->info = (weft_grid_info){0};
    return WEFT_OK;
}

void wf_grid_wrap(const weft_grid *grid, float position[3]) {
    for (int axis = 0; axis < 3; axis++) {
        float wrap = grid->desc.wrap[axis], at = position[axis];
        if (wrap == 0 || (at >= 0 && at < wrap)) continue;
        at = fmodf(at, wrap);
        if (at < 0) at += wrap;
        position[axis] = at == wrap ? 0 : at;
    }
}

static inline float element(const float *array, size_t stride, size_t index) {
    return array ? *(const float *)((const char *)array + index * stride) : 0;
}

static inline simde__m128 four_elements(const float *array, size_t stride, size_t index) {
    if (!array) return simde_mm_setzero_ps();
    if (stride == sizeof(float)) return simde_mm_loadu_ps(array + index);
    return simde_mm_setr_ps(element(array, stride, index), element(array, stride, index + 1),
                            element(array, stride, index + 2), element(array, stride, index + 3));
}

/// Turns four rows of four lanes into one half of each of four staged points.
static inline void store_halves(float *first, simde__m128 a, simde__m128 b, simde__m128 c,
                                simde__m128 d) {
    enum { FLOATS = sizeof(wf_grid_staged) / sizeof(float) };
    SIMDE_MM_TRANSPOSE4_PS(a, b, c, d);
    simde_mm_store_ps(first, a);
    simde_mm_store_ps(first + FLOATS, b);
    simde_mm_store_ps(first + 2 * FLOATS, c);
    simde_mm_store_ps(first + 3 * FLOATS, d);
}

/// `in` is a copy, so that the compiler knows that the stores leave it alone.
static void stage(wf_grid_staged *to, weft_grid_input in) {
    size_t stride = in.stride ? in.stride : sizeof(float);
    size_t value_stride = in.value_stride ? in.value_stride : sizeof(float);
    size_t i = 0;
    for (; i + 4 <= in.count; i += 4) {
        simde__m128i layers = in.layers ? simde_mm_loadu_si128((const void *)(in.layers + i))
                                        : simde_mm_set1_epi32((int32_t)in.layer);
        store_halves((float *)&to[i], four_elements(in.x, stride, i),
                     four_elements(in.y, stride, i), four_elements(in.z, stride, i),
                     simde_mm_castsi128_ps(layers));
        store_halves((float *)&to[i] + 4, four_elements(in.values[0], value_stride, i),
                     four_elements(in.values[1], value_stride, i),
                     four_elements(in.values[2], value_stride, i),
                     four_elements(in.values[3], value_stride, i));
    }
    for (; i < in.count; i++) {
        to[i] = (wf_grid_staged){
            {element(in.x, stride, i), element(in.y, stride, i), element(in.z, stride, i)},
            in.layers ? in.layers[i] : in.layer};
        for (int v = 0; v < WEFT_GRID_VALUES; v++)
            to[i].values[v] = element(in.values[v], value_stride, i);
    }
}

static weft_status check_input(const weft_grid *grid, const weft_grid_input *input) {
    const weft_logger *logger = grid ? &grid->desc.logger : NULL;
    if (!grid || !input)
        return wf_module_fail(logger, WEFT_ERROR_ARGUMENT, "weft_grid_put got no %s",
                              grid ? "input" : "grid");
    if (!grid->filling)
        return wf_module_fail(
            logger, WEFT_ERROR_STATE,
            "weft_grid_put got a grid that is closed: call weft_grid_begin first");
    if ((uint64_t)input->first + input->count > grid->count)
        return wf_module_fail(logger, WEFT_ERROR_ARGUMENT,
                              "weft_grid_put got %u points from number %u, but the grid was begun "
                              "for %u: give weft_grid_begin a larger count",
                              input->count, input->first, grid->count);
    if (input->stride % sizeof(float) != 0 || input->value_stride % sizeof(float) != 0)
        return wf_module_fail(logger, WEFT_ERROR_ARGUMENT,
                              "weft_grid_put got strides of %zu and %zu: give them in bytes, as "
                              "multiples of 4",
                              input->stride, input->value_stride);
    return WEFT_OK;
}

weft_status weft_grid_put(weft_grid *grid, const weft_grid_input *input) {
    weft_status status = check_input(grid, input);
    if (status != WEFT_OK || input->count == 0) return status;
    wf_grid_staged *staged = grid->at.staged + input->first;
    stage(staged, *input);
    if (grid->wraps)
        for (uint32_t i = 0; i < input->count; i++) wf_grid_wrap(grid, staged[i].position);
    memset(grid->at.present + input->first, 1, input->count);
    if (grid->desc.sums_only) return WEFT_OK;
    weft_entity *entities = grid->at.entities + input->first;
    if (input->entities) {
        memcpy(entities, input->entities, input->count * sizeof *entities);
    } else {
        memset(entities, 0, input->count * sizeof *entities);
    }
    return WEFT_OK;
}
