// The cases of mixed.h that flat arrays can do: an array for each kind and component.
#include "mixed.h"

#include <stdlib.h>

typedef struct scene {
    uint32_t count, rows[KIND_COUNT];
    mixed_draw *draws;
    void *columns[KIND_COUNT][PART_COUNT];
} scene;

#define SIZE(part) sizeof(mixed_##part),
static const size_t sizes[PART_COUNT] = {MIXED_PARTS(SIZE)};

#define BIT(part) | 1U << PART_##part
#define BITS(kind) 0 MIXED_##kind(BIT),
static const uint32_t parts_of[KIND_COUNT] = {MIXED_KINDS(BITS)};

static void *setup_empty(const bench_case *spec) {
    scene *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->count = (uint32_t)spec->n;
    s->draws = mixed_draws(spec);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int part = 0; part < PART_COUNT; part++)
            if (parts_of[kind] >> part & 1) s->columns[kind][part] = calloc(s->count, sizes[part]);
    return s;
}

static void teardown(void *state) {
    scene *s = state;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int part = 0; part < PART_COUNT; part++) free(s->columns[kind][part]);
    free(s->draws);
    free(s);
}

static uint64_t checksum(void *state) {
    const scene *s = state;
    uint64_t sum = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int part = 0; part < PART_COUNT; part++)
            if (s->columns[kind][part])
                sum += mixed_sum(part, s->columns[kind][part], s->rows[kind] * sizes[part]);
    return sum;
}

static void create(void *state) {
    scene *s = state;
    memset(s->rows, 0, sizeof s->rows);
    for (const mixed_draw *draw = s->draws; draw < s->draws + s->count; draw++) {
        void **columns = s->columns[draw->kind];
        uint32_t row = s->rows[draw->kind]++;
#define WRITE(part) ((mixed_##part *)columns[PART_##part])[row] = mixed_new_##part(draw->key);
#define CREATE(kind)                                                                               \
    case KIND_##kind: MIXED_##kind(WRITE) break;
        switch (draw->kind) {
            MIXED_KINDS(CREATE)
        default: break;
        }
    }
}

static void *setup(const bench_case *spec) {
    scene *s = setup_empty(spec);
    if (s) create(s);
    return s;
}

static void frames(void *state) {
    const scene *s = state;
    for (int frame = 0; frame < MIXED_FRAMES; frame++)
        for (const mixed_system *of = mixed_systems; of < mixed_systems + MIXED_SYSTEM_COUNT; of++)
            for (int kind = 0; kind < KIND_COUNT; kind++)
                if (s->columns[kind][of->writes] && s->columns[kind][of->reads])
                    of->run(s->columns[kind][of->writes], s->columns[kind][of->reads],
                            s->rows[kind]);
}

static const bench_trial trials[] = {
    {"create_mixed", setup_empty, NULL, create, checksum, teardown},
    {"systems_mixed", setup, NULL, frames, checksum, teardown},
};

FAMILY_TRIALS(mixed, arrays, trials);
