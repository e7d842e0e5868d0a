// Lattices: a value of a component for every cell of a box, and the entities in each cell.
//
// A component can have one lattice, as it can have one singleton. Its shape and its values are
// part of the world's state. Cells are numbered with x fastest, then y, then z.
#ifndef WEFT_LATTICE_H
#define WEFT_LATTICE_H

#include <weft/batch.h>
#include <weft/jobs.h>
#include <weft/term.h>

WEFT_BEGIN_C

enum {
    WEFT_MAX_CELLS = 1 << 30, ///< In one lattice.
    WEFT_PAGE_CELLS = 1024,   ///< Hashes and snapshots track changes in pages of this many cells.
    WEFT_LATTICE_SLACK = 64,  ///< Bytes after the last cell that may be read. They are zero.
};

#define WEFT_NO_CELL UINT32_MAX

typedef struct weft_lattice_desc {
    uint32_t size[3]; ///< Cells along x, y and z. Zero: 1.
    bool wraps[3];    ///< The last cell along that axis is next to the first.
} weft_lattice_desc;

/// Gives a component a lattice, in place of any that it had, with the component's default in every
/// cell. A NULL `desc` removes the lattice. The component must be plain, not transient, and have
/// no hooks. For the time between steps, or an exclusive system. On failure nothing changes.
WEFT_API weft_status weft_lattice_set(weft_world *world, weft_component component,
                                      const weft_lattice_desc *desc);

/// A lattice, opened for reading or writing.
typedef struct weft_cells {
    const void *values; ///< `count` of them. Write them only through weft_cells_edit.
    uint32_t count;
    weft_lattice_desc shape; ///< No size is zero.
    struct {
        uint64_t *stamps, stamp;
        char *writable;
        uint32_t writable_count, size;
        weft_world *world;
        void *run;
        const char *name;
    } internal;
} weft_cells;

/// Opens a lattice between steps, or in an exclusive system. `size` is that of one value, and is
/// checked unless zero. `*out` lasts until the next step, flush, hash, snapshot, restore, load or
/// weft_lattice_set, and is zeroed on failure: WEFT_ERROR_MISSING if there is no lattice.
/// Observers and listeners may only read.
WEFT_API weft_status weft_lattice_open(weft_world *world, weft_component component, size_t size,
                                       bool write, weft_cells *out);

// clang-format off
#define WEFT_READ_LATTICE(component) WEFT_ON_COMPONENT_(WEFT_TERM_LATTICE, 0, component)
/// A cell that one batch writes must not be read or written by another batch of the same pass. A
/// claim can decide which row may write it.
#define WEFT_WRITE_LATTICE(component)                                                              \
    WEFT_ON_COMPONENT_(WEFT_TERM_LATTICE, WEFT_TERM_WRITES, component)
/// The entities in each cell. `place` is a plain component that starts with a uint32_t: the number
/// of the entity's cell, or WEFT_NO_CELL. Prefabs, disabled entities and those whose `place` is
/// switched off are in no cell.
#define WEFT_OCCUPANTS(place) WEFT_ON_COMPONENT_(WEFT_TERM_OCCUPANTS, 0, place)
// clang-format on

/// Opens the lattice of a term, until the callback returns. A refused access records an error, and
/// gives zeroed throwaway cells.
WEFT_API weft_cells weft_batch_cells(weft_batch *batch, uint32_t term, size_t size, bool write);

#define WEFT_CELLS(batch, type, term) weft_batch_cells(batch, term, sizeof(type), true)
#define WEFT_CONST_CELLS(batch, type, term) weft_batch_cells(batch, term, sizeof(type), false)

/// Internal: the slow path of weft_cells_edit, which marks pages or refuses.
WEFT_API void *weft_cells_mark_(const weft_cells *cells, uint32_t first, uint32_t count);

/// Points at `count` cells from `first` on, for writing, and marks them as changed. If the lattice
/// is open only for reading or lacks those cells, it reports an error and gives throwaway memory.
/// Any thread may call this.
WEFT_INLINE_API void *weft_cells_edit(const weft_cells *cells, uint32_t first, uint32_t count) {
    // Threads only ever store the present stamp, so no order is needed.
    if (__builtin_expect(count == 1 && first < cells->internal.writable_count &&
                             __atomic_load_n(&cells->internal.stamps[first / WEFT_PAGE_CELLS],
                                             __ATOMIC_RELAXED) == cells->internal.stamp,
                         1))
        return cells->internal.writable + (size_t)first * cells->internal.size;
    return weft_cells_mark_(cells, first, count);
}

/// One cell, for writing: `WEFT_CELL(&grass, Grass, cell)->height = 0`.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define WEFT_CELL(cells, type, cell) ((type *)weft_cells_edit(cells, cell, 1))

/// The number of the cell at (x, y, z). A coordinate that is outside wraps if its axis does, and
/// otherwise gives WEFT_NO_CELL.
WEFT_INLINE_API uint32_t weft_cell_at(const weft_cells *cells, int32_t x, int32_t y, int32_t z) {
    int32_t at[3] = {x, y, z};
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int32_t size = (int32_t)cells->shape.size[axis];
        if (__builtin_expect((uint32_t)at[axis] >= (uint32_t)size, 0)) {
            if (!cells->shape.wraps[axis]) return WEFT_NO_CELL;
            at[axis] = (at[axis] % size + size) % size;
        }
        cell = cell * (uint32_t)size + (uint32_t)at[axis];
    }
    return cell;
}

typedef struct weft_cell_point {
    int32_t x, y, z;
} weft_cell_point;

/// The reverse of weft_cell_at.
WEFT_INLINE_API weft_cell_point weft_cell_position(const weft_cells *cells, uint32_t cell) {
    uint32_t width = cells->shape.size[0], height = cells->shape.size[1], row = cell / width;
    weft_cell_point point = {(int32_t)(cell % width), (int32_t)(row % height),
                             (int32_t)(row / height)};
    return point;
}

/// Lists the other cells that are at most `radius` from `cell` along every axis, each once, with x
/// fastest and from the lowest offset up. Stores up to `capacity`, and returns how many there are:
/// zero if there is no such cell. Any thread may call this.
WEFT_API uint32_t weft_cells_around(const weft_cells *cells, uint32_t cell, uint32_t radius,
                                    uint32_t *out, uint32_t capacity);

/// For a system that runs once or exclusively: calls `each` in parallel on ranges that cover the
/// lattice of a term once, and returns when all are done. The ranges depend on the shape alone.
/// `each` has no batch: pass it what it needs in `user`.
WEFT_API weft_status weft_batch_each_cell(weft_batch *batch, uint32_t term, weft_range_fn *each,
                                          void *user);

/// The entities that were in each cell when the system began.
typedef struct weft_occupants {
    const weft_entity *entities; ///< By cell, and within a cell by index.
    const uint32_t *starts;      ///< `cells` + 1 offsets into `entities`.
    uint32_t cells;              ///< No later cell has an occupant.
} weft_occupants;

/// The lists of a WEFT_OCCUPANTS, until the callback returns. Empty if the access is refused.
WEFT_API weft_occupants weft_batch_occupants(weft_batch *batch, uint32_t term);

/// The weft_entity values in one cell. WEFT_NO_CELL has none.
WEFT_INLINE_API weft_span weft_occupants_of(const weft_occupants *occupants, uint32_t cell) {
    weft_span span = {occupants->entities, 0};
    if (cell >= occupants->cells) return span;
    span.data = occupants->entities + occupants->starts[cell];
    span.count = occupants->starts[cell + 1] - occupants->starts[cell];
    return span;
}

WEFT_END_C

#endif
