// Vector code that is written once and compiled for every width, with the same bits in each lane.
//
// A weft_fw is one register of the build: 4 floats with SSE2 or NEON, 8 with AVX2 and 16 with
// AVX-512. Nothing here combines lanes, since that result would depend on the width; weft_f8 has
// eight lanes in every build, and sums. Each function does what its namesake for weft_f8 does.
#ifndef WEFT_WIDE_H
#define WEFT_WIDE_H

#include <weft/simd.h>

WFV_BEGIN_EXACT

// weft_f8 is complete by now. With AVX-512 the code for one register is read again under other
// names, so that from here on wfv_ means sixteen lanes.
#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#include <immintrin.h>
#undef WFV_WIDTH
#undef WFV_SIMDE
#define WFV_WIDTH 16
#define WFV_SIMDE(operation) _mm512_##operation
#define wfv_floats wfv16_floats
#define wfv_ints wfv16_ints
#define wfv_bits wfv16_bits
#define wfv_doubles wfv16_doubles
#define wfv_splat wfv16_splat
#define wfv_select wfv16_select
#define wfv_min wfv16_min
#define wfv_max wfv16_max
#define wfv_abs wfv16_abs
#define wfv_sign wfv16_sign
#define wfv_flip wfv16_flip
#define wfv_is_nan wfv16_is_nan
#define wfv_floor wfv16_floor
#define wfv_gather wfv16_gather
#define wfv_transpose wfv16_transpose
#define wfv_record wfv16_record
#define wfv_gather_records wfv16_gather_records
#define wfv_store_ints wfv16_store_ints
#define wfv_mask_bits wfv16_mask_bits
#define wfv_bits_mask wfv16_bits_mask
#define wfv_nan_where wfv16_nan_where
#define wfv_sin_reduced wfv16_sin_reduced
#define wfv_less_half_turns wfv16_less_half_turns
#define wfv_sin_near wfv16_sin_near
#define wfv_cos_near wfv16_cos_near
#define wfv_power_of_two wfv16_power_of_two
#define wfv_exp wfv16_exp
#define wfv_mantissa wfv16_mantissa
#define wfv_exponent wfv16_exponent
#define wfv_log_split wfv16_log_split
#define wfv_log_normal wfv16_log_normal
#define wfv_log wfv16_log
#define wfv_pow_positive wfv16_pow_positive
#define wfv_pow wfv16_pow
#define wfv_atan2 wfv16_atan2
#endif

// The intrinsics of g++ 12 read a variable that they leave unset on purpose.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#if WFV_WIDTH == 16
#include <weft/detail/register.h>
#include <weft/detail/series.h>
#endif

/// 4, 8 or 16, and never above WEFT_WIDE_LANES_MAX. The preprocessor can test it.
#define WEFT_WIDE_LANES WFV_WIDTH

/// The compiler's own vectors of float, int32_t and uint32_t. C's operators work on each lane, one
/// operand may be a scalar, and `v[i]` is a lane. Keep them to local variables and static
/// functions, since their size depends on the build.
typedef wfv_floats weft_fw;
typedef wfv_ints weft_iw;
typedef wfv_bits weft_uw;

/// What a comparison gives: -1 in a lane where it holds, and 0 elsewhere. Combine with &, | and ~.
typedef wfv_ints weft_mw;

WFV_INLINE weft_fw weft_fw_splat(float x) {
    return wfv_splat(x);
}

WFV_INLINE weft_fw weft_fw_load(const float *from) {
    return WFV_SIMDE(loadu_ps)(from);
}

WFV_INLINE void weft_fw_store(float *to, weft_fw x) {
    WFV_SIMDE(storeu_ps)(to, x);
}

WFV_INLINE weft_fw weft_fw_select(weft_mw mask, weft_fw yes, weft_fw no) {
    return wfv_select(mask, yes, no);
}

WFV_INLINE weft_fw weft_fw_load_masked(const float *from, weft_mw mask) {
    return (weft_fw)((weft_mw)weft_fw_load(from) & mask);
}

WFV_INLINE void weft_fw_store_masked(float *to, weft_fw x, weft_mw mask) {
    weft_fw_store(to, wfv_select(mask, x, weft_fw_load(to)));
}

WFV_INLINE weft_fw weft_fw_gather(const float *table, const uint32_t index[WEFT_WIDE_LANES]) {
    return wfv_gather(table, index);
}

WFV_INLINE void weft_fw_gather_records(const float *table, size_t stride,
                                       const uint32_t index[WEFT_WIDE_LANES], weft_fw out[4]) {
    wfv_gather_records(table, stride, index, out);
}

WFV_INLINE void weft_fw_store_ints(int32_t *to, weft_fw x) {
    wfv_store_ints(to, x);
}

WFV_INLINE uint32_t weft_mw_bits(weft_mw mask) {
    return wfv_mask_bits(mask);
}

/// `row` is a multiple of WEFT_WIDE_LANES.
WFV_INLINE weft_mw weft_mw_rows(const uint64_t *enabled, uint32_t count, uint32_t row) {
    return wfv_bits_mask(wfv_row_bits(enabled, count, row, WEFT_WIDE_LANES), 0);
}

WFV_INLINE weft_fw weft_fw_min(weft_fw a, weft_fw b) {
    return wfv_min(a, b);
}

WFV_INLINE weft_fw weft_fw_max(weft_fw a, weft_fw b) {
    return wfv_max(a, b);
}

WFV_INLINE weft_fw weft_fw_abs(weft_fw x) {
    return wfv_abs(x);
}

WFV_INLINE weft_fw weft_fw_sqrt(weft_fw x) {
    return WFV_SIMDE(sqrt_ps)(x);
}

WFV_INLINE weft_fw weft_fw_floor(weft_fw x) {
    return wfv_floor(x);
}

/// NaN counts as far.
WFV_INLINE bool wfv_wide_is_near(weft_fw x) {
#if WEFT_WIDE_LANES == 16
    return !_mm512_cmp_ps_mask(wfv_abs(x), wfv_splat(WFV_NEAR_ANGLE), _CMP_NLE_UQ);
#else
    return wfv_mask_bits(wfv_abs(x) <= WFV_NEAR_ANGLE) == (1u << WEFT_WIDE_LANES) - 1;
#endif
}

WFV_INLINE weft_fw wfv_wide_far(float (*scalar)(float), weft_fw x) {
    float lane[WEFT_WIDE_LANES];
    weft_fw_store(lane, x);
    wfv_each_lane(scalar, lane, WEFT_WIDE_LANES);
    return weft_fw_load(lane);
}

WFV_INLINE weft_fw weft_fw_sin(weft_fw x) {
    return wfv_wide_is_near(x) ? wfv_sin_near(x) : wfv_wide_far(weft_sin, x);
}

WFV_INLINE weft_fw weft_fw_cos(weft_fw x) {
    return wfv_wide_is_near(x) ? wfv_cos_near(x) : wfv_wide_far(weft_cos, x);
}

WFV_INLINE weft_fw weft_fw_exp(weft_fw x) {
    return wfv_exp(x);
}

WFV_INLINE weft_fw weft_fw_log(weft_fw x) {
    return wfv_log(x);
}

WFV_INLINE weft_fw weft_fw_pow(weft_fw x, weft_fw y) {
    return wfv_pow(x, y);
}

WFV_INLINE weft_fw weft_fw_atan2(weft_fw y, weft_fw x) {
    return wfv_atan2(y, x);
}

/// A three-vector in each lane.
typedef struct weft_vw {
    weft_fw x, y, z;
} weft_vw;

WFV_INLINE weft_vw wfv_vw(weft_fw x, weft_fw y, weft_fw z) {
    weft_vw v = {x, y, z};
    return v;
}

WFV_INLINE weft_vw weft_vw_splat(float x, float y, float z) {
    return wfv_vw(wfv_splat(x), wfv_splat(y), wfv_splat(z));
}

WFV_INLINE weft_vw weft_vw_load(const float *x, const float *y, const float *z) {
    return wfv_vw(weft_fw_load(x), weft_fw_load(y), weft_fw_load(z));
}

WFV_INLINE void weft_vw_store(float *x, float *y, float *z, weft_vw v) {
    weft_fw_store(x, v.x);
    weft_fw_store(y, v.y);
    weft_fw_store(z, v.z);
}

WFV_INLINE weft_vw weft_vw_add(weft_vw a, weft_vw b) {
    return wfv_vw(a.x + b.x, a.y + b.y, a.z + b.z);
}

WFV_INLINE weft_vw weft_vw_sub(weft_vw a, weft_vw b) {
    return wfv_vw(a.x - b.x, a.y - b.y, a.z - b.z);
}

WFV_INLINE weft_vw weft_vw_scale(weft_vw v, weft_fw factor) {
    return wfv_vw(v.x * factor, v.y * factor, v.z * factor);
}

WFV_INLINE weft_fw weft_vw_dot(weft_vw a, weft_vw b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

WFV_INLINE weft_vw weft_vw_cross(weft_vw a, weft_vw b) {
    return wfv_vw(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

WFV_INLINE weft_vw weft_vw_normalise(weft_vw v) {
    weft_fw square = weft_vw_dot(v, v);
    return weft_vw_scale(v, wfv_select(square > 0.0f, 1.0f / weft_fw_sqrt(square), wfv_splat(0)));
}

WFV_INLINE weft_vw weft_vw_select(weft_mw mask, weft_vw yes, weft_vw no) {
    return wfv_vw(wfv_select(mask, yes.x, no.x), wfv_select(mask, yes.y, no.y),
                  wfv_select(mask, yes.z, no.z));
}

#pragma GCC diagnostic pop

WFV_END_EXACT

#endif
