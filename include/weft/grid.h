// A uniform spatial grid with no bounds: what is in this cell, and what is near this point.
// weft/neighbours.h has more searches.
//
// It is rebuilt from scratch, in parallel: weft_grid_begin, weft_grid_put from any number of
// threads, weft_grid_build. Cells, sums and hits come in an order that depends on the points alone,
// never on the threads. A grid is not part of a world's state, so build it in each step before
// reading it, and declare it with WEFT_WRITE_MEMORY(grid) and WEFT_READ_MEMORY(grid).
#ifndef WEFT_GRID_H
#define WEFT_GRID_H

#include <weft/isa.h>
#include <weft/types.h>

WEFT_BEGIN_C

typedef struct weft_grid weft_grid;

enum { WEFT_GRID_VALUES = 4 };    ///< Floats that a point can carry besides its position.
#define WEFT_GRID_NONE UINT32_MAX ///< The cell of a point that is left out.

typedef struct weft_grid_desc {
    /// The edge of a cell. A point is in cell floor(position / cell_size), clamped to 2^30 either
    /// way. Queries are fastest when it is one to two times their radius.
    float cell_size;
    /// An axis with a length here wraps around, from 0 to that length. Its cells are stretched so
    /// that a whole number of them fit. Zero: the axis has no bounds.
    float wrap[3];
    /// Keeps only the cells' counts and sums, which is faster. There are no points to query.
    bool sums_only;
    weft_isa isa;
    weft_allocator allocator;
    weft_logger logger;
} weft_grid_desc;

/// An empty grid. NULL on failure.
WEFT_API weft_grid *weft_grid_create(const weft_grid_desc *desc);

/// NULL is ignored.
WEFT_API void weft_grid_destroy(weft_grid *grid);

/// Empties the grid and makes room for points numbered below `count`, such as a batch's
/// `total_rows`. It is the only call of a build that allocates, and does so only when `count` is
/// greater than ever before. If it fails, the grid keeps what it held.
WEFT_API weft_status weft_grid_begin(weft_grid *grid, uint32_t count);

/// A run of points with consecutive numbers. Any array may be NULL, which gives zeroes.
typedef struct weft_grid_input {
    uint32_t first, count; ///< In a system: the batch's fields of the same names.
    const float *x, *y, *z;
    size_t stride; ///< Bytes from one x, y or z to the next. Zero: packed, as lanes are.
    const float *values[WEFT_GRID_VALUES];
    size_t value_stride;
    const weft_entity *entities;
    uint32_t layer;         ///< Points of different layers never share a cell.
    const uint32_t *layers; ///< One for each point, in place of `layer`.
} weft_grid_input;

/// Copies points in. Threads may call it at the same time for different numbers. A number that is
/// never put is left out, and so is a point whose position is not finite.
WEFT_API weft_status weft_grid_put(weft_grid *grid, const weft_grid_input *input);

/// Sorts the points into cells, on `pool`, or on this thread if that is NULL. From then until the
/// next weft_grid_begin, any number of threads may use the calls below.
WEFT_API weft_status weft_grid_build(weft_grid *grid, weft_pool *pool);

typedef struct weft_grid_point {
    float position[3]; ///< Wrapped into the box, on axes that wrap.
    uint32_t number;
    float values[WEFT_GRID_VALUES];
    weft_entity entity;
} weft_grid_point;

typedef struct weft_grid_cell {
    int32_t coordinates[3];
    uint32_t layer;
    float position_sum[3];
    uint32_t count; ///< Never zero.
    float value_sums[WEFT_GRID_VALUES];
    const weft_grid_point *points; ///< In rising order of number. NULL with `sums_only`.
} weft_grid_cell;

typedef struct weft_grid_info {
    const weft_grid_cell *cells; ///< Those that hold a point.
    uint32_t cell_count;
    /// Each cell's points are together, and tend to follow those of a neighbouring cell, so that
    /// queries made in this order stay in cache. It is not the order of `cells`. NULL with
    /// `sums_only`.
    const weft_grid_point *points;
    uint32_t point_count;    ///< Not counting those left out.
    const uint32_t *cell_of; ///< By point number: a position in `cells`, or WEFT_GRID_NONE.
} weft_grid_info;

/// The whole grid, until the next weft_grid_begin. Zeroed unless the grid is built.
WEFT_API weft_grid_info weft_grid_inspect(const weft_grid *grid);

/// The cell of `layer` in which `position` lies. NULL if it holds no point.
WEFT_API const weft_grid_cell *weft_grid_find(const weft_grid *grid, const float position[3],
                                              uint32_t layer);

typedef struct weft_grid_hit {
    const weft_grid_point *point;
    float offset[3]; ///< From the centre to the point, the shorter way on axes that wrap.
    float distance_squared;
} weft_grid_hit;

/// `hit` lasts for the call, and its point until the next weft_grid_begin. False ends the query.
typedef bool weft_grid_visit_fn(const weft_grid_hit *hit, void *user);

typedef struct weft_grid_query_desc {
    float centre[3];
    float radius; ///< Inclusive. It may be infinite.
    uint32_t layer;
    weft_grid_visit_fn *visit; ///< NULL only counts.
    void *user;
} weft_grid_query_desc;

/// Visits each point of the layer that is within the radius, once, and returns how many it visited.
/// A centre that is not finite, or a radius that is negative or NaN, finds nothing.
WEFT_API uint32_t weft_grid_query(const weft_grid *grid, const weft_grid_query_desc *desc);

WEFT_END_C

#endif
