// Eight floats and masks over them: arithmetic, comparison, memory. Include weft/simd.h, not this.
// Names that start with wfv_ or WFV_ are private.
#ifndef WEFT_SIMD_CORE_H
#define WEFT_SIMD_CORE_H

#include <weft/base.h>

// Rounding here adds a large number and takes it away again, which reassociation would cancel.
#ifdef __FAST_MATH__
#error "weft/simd.h needs exact IEEE arithmetic: compile this file without -ffast-math or -Ofast"
#elif defined(__ASSOCIATIVE_MATH__)
#error                                                                                             \
    "weft/simd.h needs exact IEEE arithmetic: compile this file without -funsafe-math-optimizations, -fassociative-math or -ffast-math"
#elif !defined(WEFT_NO_FLOAT_WARNINGS) &&                                                          \
    (defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__) ||                               \
     (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__))
#pragma message("weft: with -freciprocal-math, -fno-signed-zeros or -ffinite-math-only, "          \
                "weft/simd.h may give other bits than other builds")
#endif

// Clang has no macro for most of those options, so these headers ask it for exact arithmetic.
// Where it cannot save the user's settings, reassociation stays off for the rest of the file.
// clang-format off
#if defined(__clang__) && (__clang_major__ >= 16 || (__clang_major__ >= 11 && defined(__x86_64__)))
#define WFV_BEGIN_EXACT _Pragma("float_control(precise, on, push)") _Pragma("clang fp contract(off)")
#define WFV_END_EXACT _Pragma("float_control(pop)")
#elif defined(__clang__) && __clang_major__ >= 11
#define WFV_BEGIN_EXACT _Pragma("clang fp reassociate(off)")
#define WFV_END_EXACT
#else
#define WFV_BEGIN_EXACT
#define WFV_END_EXACT
#endif
// clang-format on

WFV_BEGIN_EXACT

// Eight lanes are one register with AVX2 and two elsewhere. The halves are spelled out because
// compilers keep a vector wider than the machine's on the stack, and compare it lane by lane.
#ifdef __AVX2__
#include <simde/x86/avx.h>
#define WFV_PARTS 1
#define WFV_WIDTH 8
#define WFV_SIMDE(operation) simde_mm256_##operation
#else
#include <simde/x86/sse2.h>
#define WFV_PARTS 2
#define WFV_WIDTH 4
#define WFV_SIMDE(operation) simde_mm_##operation
#endif

#define WEFT_LANES 8
#define WFV_INLINE static inline __attribute__((always_inline, unused))

#include <weft/detail/register.h>

/// Eight floats. Keep it to local variables and static functions: the two builds of a kernel
/// align it and pass it differently.
typedef struct weft_f8 {
    wfv_floats part[WFV_PARTS];
} weft_f8;

/// Eight truth values.
typedef struct weft_m8 {
    wfv_ints part[WFV_PARTS];
} weft_m8;

// clang-format off
/// Returns a `type` made of `value`, which is evaluated for each part `p`.
#define WFV_RETURN(type, value)                                                                     \
    type out;                                                                                      \
    { const size_t p = 0; out.part[p] = (value); }                                                 \
    if (WFV_PARTS == 2) { const size_t p = WFV_PARTS - 1; out.part[p] = (value); }                   \
    return out
// clang-format on

/// `x` in every lane.
WFV_INLINE weft_f8 weft_f8_splat(float x) {
    WFV_RETURN(weft_f8, wfv_splat(x));
}

/// Eight floats in a row, at any alignment.
WFV_INLINE weft_f8 weft_f8_load(const float *from) {
    WFV_RETURN(weft_f8, WFV_SIMDE(loadu_ps)(from + p * WFV_WIDTH));
}

WFV_INLINE void weft_f8_store(float *to, weft_f8 x) {
    for (size_t p = 0; p < WFV_PARTS; p++) WFV_SIMDE(storeu_ps)(to + p * WFV_WIDTH, x.part[p]);
}

/// Lane i is `table[index[i]]`.
WFV_INLINE weft_f8 weft_f8_gather(const float *table, const uint32_t index[WEFT_LANES]) {
    WFV_RETURN(weft_f8, wfv_gather(table, index + p * WFV_WIDTH));
}

/// Lane i of `out[k]` is float k of record `index[i]`, where records start at `table` and are
/// `stride` bytes apart. It costs little more than one weft_f8_gather.
WFV_INLINE void weft_f8_gather_records(const float *table, size_t stride,
                                       const uint32_t index[WEFT_LANES], weft_f8 out[4]) {
    for (size_t p = 0; p < WFV_PARTS; p++) {
        wfv_floats columns[4];
        wfv_gather_records(table, stride, index + p * WFV_WIDTH, columns);
        for (size_t k = 0; k < 4; k++) out[k].part[p] = columns[k];
    }
}

/// Stores each lane rounded towards zero and clamped to the range of int32_t. NaN gives 0.
WFV_INLINE void weft_f8_store_ints(int32_t *to, weft_f8 x) {
    for (size_t p = 0; p < WFV_PARTS; p++) wfv_store_ints(to + p * WFV_WIDTH, x.part[p]);
}

WFV_INLINE weft_f8 weft_f8_add(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, a.part[p] + b.part[p]);
}

WFV_INLINE weft_f8 weft_f8_sub(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, a.part[p] - b.part[p]);
}

WFV_INLINE weft_f8 weft_f8_mul(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, a.part[p] * b.part[p]);
}

WFV_INLINE weft_f8 weft_f8_div(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, a.part[p] / b.part[p]);
}

/// `a < b ? a : b`, so `b` if either is NaN.
WFV_INLINE weft_f8 weft_f8_min(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, wfv_min(a.part[p], b.part[p]));
}

/// `a > b ? a : b`, so `b` if either is NaN.
WFV_INLINE weft_f8 weft_f8_max(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_f8, wfv_max(a.part[p], b.part[p]));
}

/// The bits of fabsf, sqrtf and floorf, which IEEE 754 fixes on every platform.
WFV_INLINE weft_f8 weft_f8_abs(weft_f8 x) {
    WFV_RETURN(weft_f8, wfv_abs(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_sqrt(weft_f8 x) {
    WFV_RETURN(weft_f8, WFV_SIMDE(sqrt_ps)(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_floor(weft_f8 x) {
    WFV_RETURN(weft_f8, wfv_floor(x.part[p]));
}

/// `a < b`, `a <= b` and `a == b`. Each is false if either is NaN.
WFV_INLINE weft_m8 weft_f8_lt(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_m8, a.part[p] < b.part[p]);
}

WFV_INLINE weft_m8 weft_f8_le(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_m8, a.part[p] <= b.part[p]);
}

WFV_INLINE weft_m8 weft_f8_eq(weft_f8 a, weft_f8 b) {
    WFV_RETURN(weft_m8, a.part[p] == b.part[p]);
}

/// `mask ? yes : no`.
WFV_INLINE weft_f8 weft_f8_select(weft_m8 mask, weft_f8 yes, weft_f8 no) {
    WFV_RETURN(weft_f8, wfv_select(mask.part[p], yes.part[p], no.part[p]));
}

/// Zero where the mask is false, which keeps padding and disabled rows out of a sum. All eight
/// floats must be readable.
WFV_INLINE weft_f8 weft_f8_load_masked(const float *from, weft_m8 mask) {
    weft_f8 all = weft_f8_load(from);
    WFV_RETURN(weft_f8, (wfv_floats)((wfv_ints)all.part[p] & mask.part[p]));
}

/// Where the mask is false the old bits are written back, so all eight floats must be the caller's.
WFV_INLINE void weft_f8_store_masked(float *to, weft_f8 x, weft_m8 mask) {
    weft_f8_store(to, weft_f8_select(mask, x, weft_f8_load(to)));
}

/// The lanes added as ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)).
WFV_INLINE float weft_f8_sum(weft_f8 x) {
    float lane[WEFT_LANES];
    weft_f8_store(lane, x);
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) +
           ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

/// The least lane, and the first of equals. NaN lanes are skipped; if all are, infinity.
WFV_INLINE float weft_f8_least(weft_f8 x) {
    float lane[WEFT_LANES], least = __builtin_inff();
    weft_f8_store(lane, x);
    for (size_t i = 0; i < WEFT_LANES; i++) least = lane[i] < least ? lane[i] : least;
    return least;
}

/// The greatest lane, in the same way.
WFV_INLINE float weft_f8_greatest(weft_f8 x) {
    return -weft_f8_least(weft_f8_mul(x, weft_f8_splat(-1)));
}

WFV_INLINE weft_m8 weft_m8_and(weft_m8 a, weft_m8 b) {
    WFV_RETURN(weft_m8, a.part[p] & b.part[p]);
}

WFV_INLINE weft_m8 weft_m8_or(weft_m8 a, weft_m8 b) {
    WFV_RETURN(weft_m8, a.part[p] | b.part[p]);
}

WFV_INLINE weft_m8 weft_m8_not(weft_m8 mask) {
    WFV_RETURN(weft_m8, ~mask.part[p]);
}

/// Bit i is lane i: 0 if none is true, 255 if all are.
WFV_INLINE uint32_t weft_m8_bits(weft_m8 mask) {
    uint32_t bits = 0;
    for (size_t p = 0; p < WFV_PARTS; p++) bits |= wfv_mask_bits(mask.part[p]) << (p * WFV_WIDTH);
    return bits;
}

WFV_INLINE uint32_t wfv_row_bits(const uint64_t *enabled, uint32_t count, uint32_t row,
                                 uint32_t size) {
    uint32_t left = row < count ? count - row : 0;
    uint32_t bits = left < size ? (1u << left) - 1 : (1u << size) - 1;
    if (enabled && left) bits &= (uint32_t)(enabled[row / 64] >> (row % 64));
    return bits;
}

/// Which of the eight rows from `row` on are below `count` and switched on. `enabled` is a batch's
/// mask, with bit i for row i; with NULL this is a tail mask. `row` is a multiple of 8.
WFV_INLINE weft_m8 weft_m8_rows(const uint64_t *enabled, uint32_t count, uint32_t row) {
    uint32_t bits = wfv_row_bits(enabled, count, row, WEFT_LANES);
    WFV_RETURN(weft_m8, wfv_bits_mask(bits, p * WFV_WIDTH));
}

WFV_END_EXACT

#endif
