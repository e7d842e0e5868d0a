// Vector code that gives the same bits with SSE2, AVX2 and NEON. It needs SIMDe.
// weft_f8 and its masks are in simd_core.h, its sine and the like in simd_math.h, and
// three-vectors of it here. weft/wide.h has vectors as wide as the processor's.
#ifndef WEFT_SIMD_H
#define WEFT_SIMD_H

#include <weft/isa.h>
#include <weft/simd_core.h>
#include <weft/simd_math.h>

WFV_BEGIN_EXACT

/// Eight three-vectors, one a lane.
typedef struct weft_v8 {
    weft_f8 x, y, z;
} weft_v8;

WFV_INLINE weft_v8 wfv_v8(weft_f8 x, weft_f8 y, weft_f8 z) {
    weft_v8 v = {x, y, z};
    return v;
}

/// (x, y, z) in every lane.
WFV_INLINE weft_v8 weft_v8_splat(float x, float y, float z) {
    return wfv_v8(weft_f8_splat(x), weft_f8_splat(y), weft_f8_splat(z));
}

/// Eight rows of a split component's three columns.
WFV_INLINE weft_v8 weft_v8_load(const float *x, const float *y, const float *z) {
    return wfv_v8(weft_f8_load(x), weft_f8_load(y), weft_f8_load(z));
}

WFV_INLINE void weft_v8_store(float *x, float *y, float *z, weft_v8 v) {
    weft_f8_store(x, v.x);
    weft_f8_store(y, v.y);
    weft_f8_store(z, v.z);
}

WFV_INLINE weft_v8 weft_v8_add(weft_v8 a, weft_v8 b) {
    return wfv_v8(weft_f8_add(a.x, b.x), weft_f8_add(a.y, b.y), weft_f8_add(a.z, b.z));
}

WFV_INLINE weft_v8 weft_v8_sub(weft_v8 a, weft_v8 b) {
    return wfv_v8(weft_f8_sub(a.x, b.x), weft_f8_sub(a.y, b.y), weft_f8_sub(a.z, b.z));
}

WFV_INLINE weft_v8 weft_v8_scale(weft_v8 v, weft_f8 factor) {
    return wfv_v8(weft_f8_mul(v.x, factor), weft_f8_mul(v.y, factor), weft_f8_mul(v.z, factor));
}

/// `a.x * b.x + a.y * b.y + a.z * b.z`, from left to right.
WFV_INLINE weft_f8 weft_v8_dot(weft_v8 a, weft_v8 b) {
    return weft_f8_add(weft_f8_add(weft_f8_mul(a.x, b.x), weft_f8_mul(a.y, b.y)),
                       weft_f8_mul(a.z, b.z));
}

WFV_INLINE weft_v8 weft_v8_cross(weft_v8 a, weft_v8 b) {
    return wfv_v8(weft_f8_sub(weft_f8_mul(a.y, b.z), weft_f8_mul(a.z, b.y)),
                  weft_f8_sub(weft_f8_mul(a.z, b.x), weft_f8_mul(a.x, b.z)),
                  weft_f8_sub(weft_f8_mul(a.x, b.y), weft_f8_mul(a.y, b.x)));
}

/// `v * (1 / sqrt(dot(v, v)))`, or zero where that dot product is zero.
WFV_INLINE weft_v8 weft_v8_normalise(weft_v8 v) {
    weft_f8 square = weft_v8_dot(v, v), zero = weft_f8_splat(0);
    weft_f8 inverse = weft_f8_div(weft_f8_splat(1), weft_f8_sqrt(square));
    return weft_v8_scale(v, weft_f8_select(weft_f8_lt(zero, square), inverse, zero));
}

/// `mask ? yes : no`.
WFV_INLINE weft_v8 weft_v8_select(weft_m8 mask, weft_v8 yes, weft_v8 no) {
    return wfv_v8(weft_f8_select(mask, yes.x, no.x), weft_f8_select(mask, yes.y, no.y),
                  weft_f8_select(mask, yes.z, no.z));
}

WFV_END_EXACT

#endif
