// Makes the points of a neighbour benchmark.
#include "cloud.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/random.h>

/// Coordinates are multiples of 1/STEPS, and no distance is the radius. So short distances are
/// exact however a subject rounds, and all find the same pairs.
enum { STEPS = 64 };
static const float radius = 4 + 1.0f / 256;

/// The axis with the highest bit that differs decides.
static int compare_z_order(const void *left, const void *right) {
    const float *a = left, *b = right;
    int deciding = 0;
    uint32_t most = 0;
    for (int axis = 3; axis-- > 0;) {
        uint32_t bits = (uint32_t)(a[axis] * STEPS) ^ (uint32_t)(b[axis] * STEPS);
        if (most < bits && most < (most ^ bits)) most = bits, deciding = axis;
    }
    return (a[deciding] > b[deciding]) - (a[deciding] < b[deciding]);
}

cloud cloud_make(const bench_case *spec) {
    cloud c = {(uint32_t)spec->n, radius, calloc(spec->n, 3 * sizeof(float))};
    if (!c.xyz) return c;
    uint32_t axes = strstr(spec->name, "flat") ? 2 : 3;
    double neighbours = strstr(spec->name, "33") ? 33 : 11, ball = axes == 2 ? M_PI : 4 * M_PI / 3;
    uint32_t side = (uint32_t)(STEPS * radius * pow(c.count * ball / neighbours, 1.0 / axes));
    for (uint32_t i = 0; i < c.count; i++)
        for (uint32_t axis = 0; axis < axes; axis++)
            c.xyz[3 * (size_t)i + axis] =
                (float)weft_random_below((weft_random_key){1, 0, i, axis}, side) / STEPS;
    if (!strstr(spec->name, "shuffled")) qsort(c.xyz, c.count, 3 * sizeof(float), compare_z_order);
    return c;
}
