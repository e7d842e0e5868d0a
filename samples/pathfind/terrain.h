// Which cells of a map can be walked on, as bits.
#ifndef SAMPLES_PATHFIND_TERRAIN_H
#define SAMPLES_PATHFIND_TERRAIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TERRAIN_MAX_SIDE = 32768 };

/// (0, 0) is the top left.
typedef struct Cell {
    int32_t x, y;
} Cell;

/// Lines of bits, set where the cell is free. A blocked line lies before the first and after the
/// last, and a blocked word at each end of every line, so that no scan needs a bounds check.
typedef struct terrain_plane {
    uint64_t *words;
    int32_t stride;
} terrain_plane;

/// Each cell is stored twice, so that a search can pass 64 at a time along either axis.
typedef struct terrain {
    int32_t width, height;
    terrain_plane rows, columns;
} terrain;

/// All cells start blocked. False, with `*t` empty, if memory ran out.
bool terrain_init(terrain *t, int32_t width, int32_t height);
void terrain_release(terrain *t);

/// Frees or blocks the cells of row `y` from `begin` up to `end`, as far as they are on the map.
void terrain_fill(terrain *t, int32_t y, int32_t begin, int32_t end, bool free);

/// Copies a range of columns from the rows. Do this to all of them after filling.
void terrain_transpose(terrain *t, int32_t begin, int32_t end);

static inline uint64_t *terrain_line(const terrain_plane *plane, int32_t line) {
    return plane->words + (ptrdiff_t)(line + 1) * plane->stride + 1;
}

static inline bool terrain_contains(const terrain *t, Cell cell) {
    return cell.x >= 0 && cell.x < t->width && cell.y >= 0 && cell.y < t->height;
}

static inline bool terrain_free(const terrain *t, Cell cell) {
    return terrain_contains(t, cell) &&
           (terrain_line(&t->rows, cell.y)[cell.x / 64] >> (cell.x % 64) & 1);
}

/// One of the eight moves, or none, that leads from `from` toward `to`.
static inline Cell cell_toward(Cell from, Cell to) {
    return (Cell){(to.x > from.x) - (to.x < from.x), (to.y > from.y) - (to.y < from.y)};
}

static inline Cell cell_add(Cell a, Cell b) {
    return (Cell){a.x + b.x, a.y + b.y};
}

static inline bool cell_equal(Cell a, Cell b) {
    return a.x == b.x && a.y == b.y;
}

/// Whether `move` can be made from the free cell `from`. A diagonal needs both cells beside it.
static inline bool terrain_allows(const terrain *t, Cell from, Cell move) {
    Cell to = cell_add(from, move);
    return terrain_free(t, to) && terrain_free(t, (Cell){to.x, from.y}) &&
           terrain_free(t, (Cell){from.x, to.y});
}

#endif
