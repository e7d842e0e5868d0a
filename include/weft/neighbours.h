// The neighbours of all the points of a grid at once, and the points nearest to a position.
//
// A point's neighbours, and their order, depend on the points alone: never on the threads or the
// instruction set. Unless a descriptor asks for another order, it is that of weft_grid_query.
// All three calls need a grid that is built and keeps its points.
#ifndef WEFT_NEIGHBOURS_H
#define WEFT_NEIGHBOURS_H

#include <weft/grid.h>

WEFT_BEGIN_C

/// Which points are a point's neighbours. It is never its own.
typedef struct weft_grid_neighbours_desc {
    float radius; ///< Inclusive. It may be infinite.
    /// Keeps at most this many, nearest first, as weft_grid_nearest orders them. Zero keeps all.
    uint32_t nearest;
    /// One for each point, by its number. Neighbours come in rising order of key, or with `nearest`
    /// those at equal distances do. If the keys are distinct, that order does not depend on the
    /// points' numbers or on the cells.
    const uint64_t *keys;
    /// False: every point looks in its own layer. True: only the points of `from_layer` look, and
    /// they look in `to_layer`.
    bool between_layers;
    uint32_t from_layer, to_layer;
    /// One for each point, by its number. A point with false gets no neighbours, but is a neighbour
    /// of others. NULL: all points look.
    const bool *looks;
} weft_grid_neighbours_desc;

/// Some points that lie near each other, the *centres*, each with all its neighbours.
/// weft/neighbours_wide.h reads a batch a vector at a time.
typedef struct weft_grid_batch {
    uint32_t count;                ///< Of centres. Never zero.
    const weft_grid_point *points; ///< All the grid's.
    /// By centre: its position in `points`, how many neighbours it has, and where they start in
    /// `neighbours`. The arrays are padded to a multiple of WEFT_WIDE_LANES_MAX with centres that
    /// have no neighbours.
    const uint32_t *centres, *counts, *starts;
    /// Positions in `points`. It is safe to read past any list's end, up to the length of the
    /// longest.
    const uint32_t *neighbours;
    float radius, wrap[3]; ///< From the descriptors.
} weft_grid_batch;

/// `batch` and its lists last for the call.
typedef void weft_grid_batch_fn(const weft_grid_batch *batch, void *user);

/// Gives `visit` every point that looks, once, with its neighbours, and returns when all are done.
/// It runs on `pool`, many batches at a time, or on this thread if that is NULL. Do not depend on
/// which centres share a batch. Any number of threads may call it at once.
/// If memory runs out it returns WEFT_ERROR_MEMORY, and some points have not been visited.
WEFT_API weft_status weft_grid_visit_neighbours(const weft_grid *grid, weft_pool *pool,
                                                const weft_grid_neighbours_desc *desc,
                                                weft_grid_batch_fn *visit, void *user);

/// One point's neighbours.
typedef struct weft_grid_list {
    const uint32_t *numbers;
    uint32_t count;
} weft_grid_list;

/// Finds the same neighbours and keeps them. `*lists` then has a list for each number below the
/// count of weft_grid_begin, which is empty if that point is left out or does not look. The lists
/// belong to the grid, and last until this call or weft_grid_begin is next made. So this call
/// writes the grid: one thread may make it at a time. On failure `*lists` is NULL.
WEFT_API weft_status weft_grid_list_neighbours(weft_grid *grid, weft_pool *pool,
                                               const weft_grid_neighbours_desc *desc,
                                               const weft_grid_list **lists);

typedef struct weft_grid_nearest_desc {
    float centre[3];
    float radius; ///< Inclusive. INFINITY sets no limit.
    uint32_t layer;
    /// False skips a point; NULL accepts all. It is asked only about points that could be among the
    /// nearest, and may be asked about one twice.
    weft_grid_visit_fn *accept;
    void *user;
    const uint64_t *keys; ///< By point number. Optional: they order points at equal distances.
} weft_grid_nearest_desc;

/// Fills `hits` with up to `capacity` points, nearest first, and returns how many. Points at equal
/// distances are in rising order of key, then of their cells' z, y and x, then of number. The hits'
/// points last until the next weft_grid_begin. A centre that is not finite, or a radius that is
/// negative or NaN, finds nothing. Any number of threads may call it. It allocates nothing.
WEFT_API uint32_t weft_grid_nearest(const weft_grid *grid, const weft_grid_nearest_desc *desc,
                                    weft_grid_hit *hits, uint32_t capacity);

/// Neighbour `k` of the batch's centre `i`, with the bits that weft_grid_query gives.
WEFT_INLINE_API weft_grid_hit weft_grid_batch_hit(const weft_grid_batch *batch, uint32_t i,
                                                  uint32_t k) {
    const float *centre = batch->points[batch->centres[i]].position;
    weft_grid_hit hit = {&batch->points[batch->neighbours[batch->starts[i] + k]], {0, 0, 0}, 0};
    for (int axis = 0; axis < 3; axis++) {
        float offset = hit.point->position[axis] - centre[axis], wrap = batch->wrap[axis];
        if (wrap > 0 && __builtin_fabsf(offset) > wrap / 2) offset += offset > 0 ? -wrap : wrap;
        hit.offset[axis] = offset;
        hit.distance_squared += offset * offset;
    }
    return hit;
}

WEFT_END_C

#endif
