// Allocates and fills a terrain's two planes.
#include "terrain.h"

#include <stdlib.h>

static terrain_plane make_plane(int32_t lines, int32_t length) {
    int32_t stride = (length + 63) / 64 + 2;
    return (terrain_plane){calloc((size_t)(lines + 2) * stride, sizeof(uint64_t)), stride};
}

bool terrain_init(terrain *t, int32_t width, int32_t height) {
    *t = (terrain){width, height, make_plane(height, width), make_plane(width, height)};
    if (t->rows.words && t->columns.words) return true;
    terrain_release(t);
    return false;
}

void terrain_release(terrain *t) {
    free(t->rows.words);
    free(t->columns.words);
    *t = (terrain){0};
}

void terrain_fill(terrain *t, int32_t y, int32_t begin, int32_t end, bool free) {
    uint64_t *row = terrain_line(&t->rows, y);
    if (end > t->width) end = t->width;
    for (int32_t x = begin < 0 ? 0 : begin; x < end; x = (x | 63) + 1) {
        uint64_t bits = UINT64_MAX << (x % 64);
        if (end / 64 == x / 64) bits &= ~(UINT64_MAX << (end % 64));
        row[x / 64] = free ? row[x / 64] | bits : row[x / 64] & ~bits;
    }
}

void terrain_transpose(terrain *t, int32_t begin, int32_t end) {
    for (int32_t x = begin; x < end; x++) {
        for (int32_t top = 0; top < t->height; top += 64) {
            int32_t count = t->height - top < 64 ? t->height - top : 64;
            const uint64_t *source = terrain_line(&t->rows, top) + x / 64;
            uint64_t word = 0;
            for (int32_t i = 0; i < count; i++)
                word |= (source[(ptrdiff_t)i * t->rows.stride] >> (x % 64) & 1) << i;
            terrain_line(&t->columns, x)[top / 64] = word;
        }
    }
}
