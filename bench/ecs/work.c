// The kernels and the data of the ECS benchmark.
#include "work.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

const work_link work_links[WORK_LINKS] = {
    {2, WORK_POSITION, -WORK_DT},
    {WORK_VELOCITY, 2, WORK_DT},
    {WORK_POSITION, WORK_VELOCITY, WORK_DT},
    {3, WORK_POSITION, WORK_DT},
    {2, 3, -WORK_DT},
    {WORK_VELOCITY, 2, WORK_DT},
};

void *work_allocate(size_t size) {
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *block = aligned_alloc(HUGE_PAGE, size);
    if (!block) abort();
#ifdef MADV_HUGEPAGE
    (void)madvise(block, size, MADV_HUGEPAGE);
#endif
    return memset(block, 0, size);
}

work_vec3 *work_start_array(uint32_t count, int vector) {
    work_vec3 *values = malloc(count * sizeof *values);
    for (uint32_t i = 0; values && i < count; i++) values[i] = work_start(i, vector);
    return values;
}

void work_shuffle(void *items, uint32_t count, size_t size) {
    uint64_t state = 1;
    char *bytes = items, swapped[sizeof(uint64_t)];
    for (size_t i = count; i > 1; i--) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        size_t other = (state >> 32) * i >> 32;
        memcpy(swapped, bytes + other * size, size);
        memmove(bytes + other * size, bytes + (i - 1) * size, size);
        memcpy(bytes + (i - 1) * size, swapped, size);
    }
}

void work_add_scaled(work_vec3 *restrict to, const work_vec3 *restrict from, float rate,
                     uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        to[i].x += from[i].x * rate;
        to[i].y += from[i].y * rate;
        to[i].z += from[i].z * rate;
    }
}

void work_count_up(float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) values[i] += 1;
}

uint64_t work_sum(const void *floats, size_t bytes) {
    uint64_t sum = 0;
    for (size_t at = 0; at < bytes; at += sizeof(float)) {
        uint32_t bits;
        memcpy(&bits, (const char *)floats + at, sizeof bits);
        sum += bits;
    }
    return sum;
}

work_local work_node(uint32_t index) {
    float turn = index % 2 ? 0.5F : -0.5F;
    return (work_local){{(float)(index % 7), 1, -2}, {0.5F, turn, 0.5F, 0.5F}, {1, 1, 1}};
}

uint64_t work_matrix_sum(const work_matrix *matrix) {
    uint64_t sum = 0;
    for (int i = 0; i < 16; i++) sum += (uint64_t)((int64_t)matrix->m[i] * (i + 1));
    return sum;
}
