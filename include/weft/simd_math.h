// The functions of weft/math.h on eight lanes. Include weft/simd.h, not this.
#ifndef WEFT_SIMD_MATH_H
#define WEFT_SIMD_MATH_H

#include <weft/math.h>
#include <weft/simd_core.h>

WFV_BEGIN_EXACT

/// Adding this rounds a number below 2^22 to a whole one, and leaves that in the sum's low bits.
#define WFV_ROUNDER 0x1.8p23f
/// Up to here a count of half turns has 13 bits, so its products with 11 bits of pi are exact.
#define WFV_NEAR_ANGLE 8192.0f
// ln 2 in two pieces. The first has 15 bits, so its product with any exponent is exact.
#define WFV_LN2_HIGH 0x1.62e4p-1f
#define WFV_LN2_LOW 0x1.7f7d1cp-20f
#define WFV_LOG2_E 1.4426950408889634

#include <weft/detail/series.h>

/// Kept out of line, so that a loop which never meets a far angle pays for one branch.
static __attribute__((noinline, cold, unused)) void wfv_each_lane(float (*scalar)(float),
                                                                  float *lane, size_t count) {
    for (size_t i = 0; i < count; i++) lane[i] = scalar(lane[i]);
}

WFV_INLINE weft_f8 wfv_far(float (*scalar)(float), weft_f8 x) {
    float lane[WEFT_LANES];
    weft_f8_store(lane, x);
    wfv_each_lane(scalar, lane, WEFT_LANES);
    return weft_f8_load(lane);
}

/// NaN counts as far.
WFV_INLINE bool wfv_all_near(weft_f8 x) {
    return weft_m8_bits(weft_f8_le(weft_f8_abs(x), weft_f8_splat(WFV_NEAR_ANGLE))) == 0xff;
}

/// Sine and cosine are fastest while all lanes are within 8,192 of zero; other vectors take the
/// scalar form lane by lane.
WFV_INLINE weft_f8 weft_f8_sin(weft_f8 x) {
    if (!wfv_all_near(x)) return wfv_far(weft_sin, x);
    WFV_RETURN(weft_f8, wfv_sin_near(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_cos(weft_f8 x) {
    if (!wfv_all_near(x)) return wfv_far(weft_cos, x);
    WFV_RETURN(weft_f8, wfv_cos_near(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_exp(weft_f8 x) {
    WFV_RETURN(weft_f8, wfv_exp(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_log(weft_f8 x) {
    WFV_RETURN(weft_f8, wfv_log(x.part[p]));
}

WFV_INLINE weft_f8 weft_f8_pow(weft_f8 x, weft_f8 y) {
    WFV_RETURN(weft_f8, wfv_pow(x.part[p], y.part[p]));
}

WFV_INLINE weft_f8 weft_f8_atan2(weft_f8 y, weft_f8 x) {
    WFV_RETURN(weft_f8, wfv_atan2(y.part[p], x.part[p]));
}

WFV_END_EXACT

#endif
