// Copies points into a grid, from arrays of any stride.
#include "key.h"

enum { LAYER_LANE = 3, FIRST_VALUE_LANE };

typedef struct packed {
    float positions[3][GRID_PUT_RUN], values[WEFT_GRID_VALUES][GRID_PUT_RUN];
    uint32_t layers[GRID_PUT_RUN];
} packed;

static const float zeroes[GRID_PUT_RUN];

/// `count` floats from element `first` on, side by side and readable up to a whole vector: in
/// place if they are so already, and otherwise in `spare`, padded with copies, which widen no
/// bounds.
static const float *pack(const float *from, size_t stride, size_t first, size_t count, float wrap,
                         float spare[GRID_PUT_RUN]) {
    if (!from) return zeroes;
    size_t step = stride ? stride / sizeof *from : 1;
    from += first * step;
    if (step == 1 && wrap == 0 && count % GRID_PADDING == 0) return from;
    for (size_t i = 0; i < count; i++) memcpy(&spare[i], &from[i * step], sizeof *spare);
    for (size_t i = 0; wrap > 0 && i < count; i++) spare[i] = grid_wrap(spare[i], wrap);
    for (size_t i = count; i < GRID_PADDING; i++) spare[i] = spare[0];
    return spare;
}

static const uint32_t *pack_layers(const weft_grid_input *in, size_t first, size_t count,
                                   uint32_t spare[GRID_PUT_RUN]) {
    if (in->layers && count % GRID_PADDING == 0) return in->layers + first;
    uint32_t layer = in->layers ? in->layers[first] : in->layer;
    for (size_t i = 0; i < count; i += GRID_PADDING)
        for (size_t lane = 0; lane < GRID_PADDING; lane++) spare[i + lane] = layer;
    if (in->layers) memcpy(spare, in->layers + first, count * sizeof *spare);
    return spare;
}

/// Stores less than a vector. The numbers that follow may be another thread's.
static bool store_few(const weft_grid *grid, const grid_lanes *lanes, uint32_t count,
                      grid_destination to, grid_bounds *bounds) {
    grid_unsorted points[GRID_PADDING];
    grid_short_key short_keys[GRID_PADDING];
    int8_t bands[GRID_PADDING];
    bool exact = grid->store(grid, lanes, GRID_PADDING,
                             &(grid_destination){points, short_keys, bands}, bounds);
    for (uint32_t i = 0; i < count; i++) {
        to.points[i] = points[i];
        to.short_keys[i] = short_keys[i];
        to.band_of[i] = bands[i];
    }
    return exact;
}

/// `count` is whole vectors, or less than one. False if a short key is not exact.
static bool put_run(const weft_grid *grid, const weft_grid_input *in, uint32_t first,
                    uint32_t count, grid_bounds *bounds) {
    assert(count <= GRID_PUT_RUN && (count % GRID_PADDING == 0 || count < GRID_PADDING));
    const float *axes[3] = {in->x, in->y, in->z};
    packed spare;
    grid_lanes lanes;
    for (int axis = 0; axis < 3; axis++)
        lanes.of[axis] = pack(axes[axis], in->stride, first, count, grid->desc.wrap[axis],
                              spare.positions[axis]);
    lanes.of[LAYER_LANE] = pack_layers(in, first, count, spare.layers);
    for (int v = 0; v < WEFT_GRID_VALUES; v++)
        lanes.of[FIRST_VALUE_LANE + v] =
            pack(in->values[v], in->value_stride, first, count, 0, spare.values[v]);

    size_t number = (size_t)in->first + first;
    grid_destination to = {grid->at.unsorted + number, grid->at.short_keys + number,
                           grid->at.band_of + number};
    return count >= GRID_PADDING ? grid->store(grid, &lanes, count, &to, bounds)
                                 : store_few(grid, &lanes, count, to, bounds);
}

/// Reads first, so that the threads do not take the flag's cache line from each other.
static void raise_flag(atomic_bool *flag) {
    if (!*flag) *flag = true;
}

/// Both loops read first too, and as a rule write nothing.
static void widen_block(grid_shared_bounds *block, grid_bounds by) {
    grid_bounds seen = {block->low, block->high};
    for (grid_short_key low; (low = grid_join_bounds(seen, by).low) != seen.low;)
        if (atomic_compare_exchange_weak(&block->low, &seen.low, low)) break;
    for (grid_short_key high; (high = grid_join_bounds(seen, by).high) != seen.high;)
        if (atomic_compare_exchange_weak(&block->high, &seen.high, high)) break;
}

static void put_points(weft_grid *grid, const weft_grid_input *in) {
    if (!grid_usual_arithmetic()) raise_flag(&grid->unusual_arithmetic);
    for (uint32_t done = 0, count; done < in->count; done += count) {
        count = in->count - done < GRID_PUT_RUN ? in->count - done : GRID_PUT_RUN;
        if (count > GRID_PADDING) count -= count % GRID_PADDING;
        grid_bounds bounds;
        if (!put_run(grid, in, done, count, &bounds)) raise_flag(&grid->far_points);
        uint32_t first = in->first + done, block_points = grid->cut.block_points;
        for (uint32_t block = first / block_points; block * block_points < first + count; block++)
            widen_block(&grid->at.bounds[block], bounds);
    }
    if (grid->desc.sums_only) return;
    weft_entity *entities = grid->at.entities + in->first;
    if (in->entities)
        memcpy(entities, in->entities, in->count * sizeof *entities);
    else
        memset(entities, 0, in->count * sizeof *entities);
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
    if (status == WEFT_OK && input->count > 0) put_points(grid, input);
    return status;
}
