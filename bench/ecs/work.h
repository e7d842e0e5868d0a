// What the subjects of the ECS benchmark share: the data, the kernels and the checksums.
#ifndef BENCH_ECS_WORK_H
#define BENCH_ECS_WORK_H

#include "family.h"

#include <string.h>

WEFT_BEGIN_C

/// Position and Velocity, and the two more components of `chain`.
typedef struct work_vec3 {
    float x, y, z;
} work_vec3;

typedef struct work_local {
    float position[3], rotation[4], scale[3];
} work_local;

typedef struct work_matrix {
    float m[16];
} work_matrix;

enum {
    WORK_POSITION,
    WORK_VELOCITY,
    WORK_VECTORS = 4,
    WORK_LINKS = 6,          ///< Systems in `chain`.
    WORK_FRAGMENT_TAGS = 10, ///< Entity i of `fragmented` has the tags that are its low bits.
    WORK_SMALL_ROWS = 2000,  ///< Each of the small systems has this many entities, of one float.
    WORK_FRAMES = 100,       ///< Frames in one run of the small cases.
    WORK_FAN_OUT = 4,        ///< Node i of `hierarchy` is a child of node (i - 1) / 4.
    WORK_HEALTH = 100,
};

#define WORK_DT (1.0F / 64)

/// A system of `chain` adds `rate` times one vector to another. Each needs the one before it.
typedef struct work_link {
    int to, from;
    float rate;
} work_link;

extern const work_link work_links[WORK_LINKS];

static inline bool work_is(const bench_case *spec, const char *name) {
    return strcmp(spec->name, name) == 0;
}

/// Passes over the entities in one timed run of `iterate` or `fragmented`.
static inline uint32_t work_passes(const bench_case *spec) {
    return (uint32_t)(spec->units / (double)spec->n);
}

/// What entity `index` starts with.
static inline work_vec3 work_start(uint32_t index, int vector) {
    work_vec3 value = {(float)(index % 1024), (float)vector, 1};
    return value;
}

/// Zeroed, and on huge pages, as Weft's columns are. Free it with free.
void *work_allocate(size_t size);

/// Random bits that depend on nothing but the arguments.
static inline uint64_t work_random(uint64_t step, uint32_t draw) {
    uint64_t bits = (step << 32 | draw) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93ULL;
    return bits ^ bits >> 32;
}

static inline uint32_t work_below(uint64_t bits, uint32_t bound) {
    return (uint32_t)((bits >> 32) * bound >> 32);
}

/// Arrays of the starting values, for bulk creation. Free them with free.
work_vec3 *work_start_array(uint32_t count, int vector);

/// The same shuffle for everyone, of items of 4 or 8 bytes.
void work_shuffle(void *items, uint32_t count, size_t size);

/// The kernels, in a file of their own so that no subject can inline them.
void work_add_scaled(work_vec3 *to, const work_vec3 *from, float rate, uint32_t count);
void work_count_up(float *values, uint32_t count);

/// Order does not matter to this.
uint64_t work_sum(const void *floats, size_t bytes);

/// Local transforms whose products are exact, so that every subject gets the same matrices.
work_local work_node(uint32_t index);
uint64_t work_matrix_sum(const work_matrix *matrix);

/// The arithmetic of Weft's transform module, as plain C. `parent` is NULL for a root.
static inline void work_compose(work_matrix *out, const work_matrix *parent,
                                const work_local *local) {
    const float *q = local->rotation, *s = local->scale, *p = local->position;
    float x = q[0], y = q[1], z = q[2], w = q[3], norm = x * x + y * y + z * z + w * w;
    float k = norm > 0 ? 2 / norm : 0;
    const float own[4][3] = {
        {(1 - k * (y * y + z * z)) * s[0], k * (x * y + w * z) * s[0], k * (x * z - w * y) * s[0]},
        {k * (x * y - w * z) * s[1], (1 - k * (x * x + z * z)) * s[1], k * (y * z + w * x) * s[1]},
        {k * (x * z + w * y) * s[2], k * (y * z - w * x) * s[2], (1 - k * (x * x + y * y)) * s[2]},
        {p[0], p[1], p[2]},
    };
    static const work_matrix identity = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
    const work_matrix above = parent ? *parent : identity;
    for (int column = 0; column < 4; column++)
        for (int row = 0; row < 4; row++) {
            float sum = above.m[row] * own[column][0] + above.m[4 + row] * own[column][1] +
                        above.m[8 + row] * own[column][2];
            out->m[4 * column + row] = column == 3 ? sum + above.m[12 + row] : sum;
        }
}

WEFT_END_C

#endif
