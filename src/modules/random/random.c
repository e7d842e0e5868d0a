// The draws of floats, weighted choices and shuffles.
#include "draws.h"

#include <math.h>
#include <string.h>
#include <weft/simd.h>

/// The logarithm has the bits of weft_log, and leaves out the cases that cannot come here.
MODULE_INLINE float exponential(uint64_t bits) {
    int64_t above_zero = (int64_t)(bits % (UINT64_C(1) << DRAW_TAIL_BITS)) + 1;
    return fabsf(wfv_log_normal(wfv_splat((float)above_zero * 0x1p-40f))[0]);
}

float weft_random_shape_float_(uint64_t bits, weft_random_kind kind) {
    float tail = exponential(bits);
    if (kind != WEFT_RANDOM_NORMAL) return tail;
    // The Box-Muller transform.
    return sqrtf(2 * tail) * wfv_cos_near(wfv_splat(DRAW_TURN * weft_random_to_float_(bits)))[0];
}

// The brackets keep each name from being taken for its macro.
uint64_t(weft_random_bits)(weft_random_key key) {
    return weft_random_bits(key);
}

float(weft_random_uniform)(weft_random_key key) {
    return weft_random_uniform(key);
}

uint32_t(weft_random_below)(weft_random_key key, uint32_t bound) {
    return weft_random_below(key, bound);
}

float(weft_random_normal)(weft_random_key key) {
    return weft_random_normal(key);
}

float(weft_random_exponential)(weft_random_key key) {
    return weft_random_exponential(key);
}

uint32_t weft_random_choice_(uint64_t bits, const double *weights, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; weights && i < count; i++) {
        if (weights[i] < 0) return WEFT_RANDOM_NONE;
        total += weights[i];
    }
    if (!(total > 0 && total < INFINITY)) return WEFT_RANDOM_NONE;
    // Counting the sums up to the point has no branch to mispredict. The last sum is beyond it.
    double point = weft_random_point_(bits, total), sum = 0;
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += weights[i];
        chosen += sum <= point;
    }
    return chosen;
}

MODULE_INLINE void swap(char *a, char *b, size_t size) {
    char first[32], second[32];
    for (size_t at = 0; at < size; at += sizeof first) {
        size_t piece = size - at < sizeof first ? size - at : sizeof first;
        memcpy(first, a + at, piece);
        memcpy(second, b + at, piece);
        memcpy(a + at, second, piece);
        memcpy(b + at, first, piece);
    }
}

/// Fisher and Yates's method.
MODULE_INLINE void shuffle(draw_sequence sequence, char *items, uint32_t count, size_t size) {
    for (uint32_t left = count; left > 1; left--) {
        uint64_t scaled;
        do scaled = (draw_next(&sequence) >> 32) * left;
        while (!weft_random_is_fair_(scaled, left));
        swap(items + (left - 1) * size, items + (scaled >> 32) * size, size);
    }
}

bool weft_random_shuffle_(uint64_t bits, void *items, uint32_t count, size_t size) {
    if (!items) return count == 0;
    draw_sequence sequence = {bits};
    // Indices and entities are swapped without a call.
    switch (size) {
    case 4: shuffle(sequence, items, count, 4); break;
    case 8: shuffle(sequence, items, count, 8); break;
    default: shuffle(sequence, items, count, size);
    }
    return true;
}
