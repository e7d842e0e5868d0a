// Private: operations on one register of WFV_WIDTH floats. There is no include guard, because
// weft/wide.h reads this file a second time for sixteen lanes, and lists every name in it.

typedef float wfv_floats __attribute__((vector_size(4 * WFV_WIDTH)));
typedef int32_t wfv_ints __attribute__((vector_size(4 * WFV_WIDTH)));
typedef uint32_t wfv_bits __attribute__((vector_size(4 * WFV_WIDTH)));

WFV_INLINE wfv_floats wfv_splat(float x) {
    return WFV_SIMDE(set1_ps)(x);
}

WFV_INLINE wfv_floats wfv_select(wfv_ints mask, wfv_floats yes, wfv_floats no) {
#if WFV_WIDTH == 16
    // One instruction, where gcc makes two of the bitwise form.
    return (wfv_floats)_mm512_ternarylogic_epi32((__m512i)mask, (__m512i)yes, (__m512i)no, 0xca);
#elif WFV_WIDTH == 8
    return simde_mm256_blendv_ps(no, yes, (wfv_floats)mask);
#else
    return (wfv_floats)((mask & (wfv_ints)yes) | (~mask & (wfv_ints)no));
#endif
}

WFV_INLINE wfv_floats wfv_min(wfv_floats a, wfv_floats b) {
    return WFV_SIMDE(min_ps)(a, b);
}

WFV_INLINE wfv_floats wfv_max(wfv_floats a, wfv_floats b) {
    return WFV_SIMDE(max_ps)(a, b);
}

WFV_INLINE wfv_floats wfv_abs(wfv_floats x) {
    return (wfv_floats)((wfv_bits)x & 0x7fffffffu);
}

WFV_INLINE wfv_bits wfv_sign(wfv_floats x) {
    return (wfv_bits)x & 0x80000000u;
}

WFV_INLINE wfv_floats wfv_flip(wfv_floats x, wfv_bits sign) {
    return (wfv_floats)((wfv_bits)x ^ sign);
}

WFV_INLINE wfv_ints wfv_is_nan(wfv_floats x) {
    return x != x; // NOLINT(misc-redundant-expression)
}

WFV_INLINE wfv_floats wfv_floor(wfv_floats x) {
#if WFV_WIDTH > 4
    return WFV_SIMDE(floor_ps)(x);
#else
    // Adding 2^23 rounds a smaller number to a whole one; a larger one is whole already.
    wfv_floats size = wfv_abs(x);
    wfv_floats shift = wfv_select(size < 0x1p23f, wfv_splat(0x1p23f), wfv_splat(0));
    wfv_floats nearest = wfv_flip(size + shift - shift, wfv_sign(x));
    return nearest - wfv_select(nearest > x, wfv_splat(1), wfv_splat(0));
#endif
}

WFV_INLINE wfv_floats wfv_gather(const float *table, const uint32_t *at) {
#if WFV_WIDTH == 16
    return _mm512_setr_ps(table[at[0]], table[at[1]], table[at[2]], table[at[3]], table[at[4]],
                          table[at[5]], table[at[6]], table[at[7]], table[at[8]], table[at[9]],
                          table[at[10]], table[at[11]], table[at[12]], table[at[13]], table[at[14]],
                          table[at[15]]);
#elif WFV_WIDTH == 8
    return simde_mm256_setr_ps(table[at[0]], table[at[1]], table[at[2]], table[at[3]], table[at[4]],
                               table[at[5]], table[at[6]], table[at[7]]);
#else
    return simde_mm_setr_ps(table[at[0]], table[at[1]], table[at[2]], table[at[3]]);
#endif
}

/// Transposes four rows of four floats: in a wide register, one such square in each 128 bits.
WFV_INLINE void wfv_transpose(wfv_floats a, wfv_floats b, wfv_floats c, wfv_floats d,
                              wfv_floats out[4]) {
    wfv_floats ab_low = WFV_SIMDE(unpacklo_ps)(a, b), ab_high = WFV_SIMDE(unpackhi_ps)(a, b);
    wfv_floats cd_low = WFV_SIMDE(unpacklo_ps)(c, d), cd_high = WFV_SIMDE(unpackhi_ps)(c, d);
    out[0] = WFV_SIMDE(shuffle_ps)(ab_low, cd_low, 0x44);
    out[1] = WFV_SIMDE(shuffle_ps)(ab_low, cd_low, 0xee);
    out[2] = WFV_SIMDE(shuffle_ps)(ab_high, cd_high, 0x44);
    out[3] = WFV_SIMDE(shuffle_ps)(ab_high, cd_high, 0xee);
}

/// Records `at[0]`, `at[4]` and so on, one in each 128 bits.
WFV_INLINE wfv_floats wfv_record(const float *table, size_t stride, const uint32_t *at) {
#define WFV_RECORD(i) simde_mm_loadu_ps((const float *)((const char *)table + stride * at[i]))
#if WFV_WIDTH == 16
    wfv_floats low = _mm512_insertf32x4(_mm512_castps128_ps512(WFV_RECORD(0)), WFV_RECORD(4), 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(low, WFV_RECORD(8), 2), WFV_RECORD(12), 3);
#elif WFV_WIDTH == 8
    return simde_mm256_set_m128(WFV_RECORD(4), WFV_RECORD(0));
#else
    return WFV_RECORD(0);
#endif
#undef WFV_RECORD
}

WFV_INLINE void wfv_gather_records(const float *table, size_t stride, const uint32_t *at,
                                   wfv_floats out[4]) {
    wfv_transpose(wfv_record(table, stride, at), wfv_record(table, stride, at + 1),
                  wfv_record(table, stride, at + 2), wfv_record(table, stride, at + 3), out);
}

WFV_INLINE void wfv_store_ints(int32_t *to, wfv_floats x) {
    wfv_ints high = x >= 0x1p31f;
    wfv_floats safe = wfv_select(high | wfv_is_nan(x), wfv_splat(0), x);
    wfv_ints whole = __builtin_convertvector(wfv_max(safe, wfv_splat(-0x1p31f)), wfv_ints);
    whole |= high & INT32_MAX;
    __builtin_memcpy(to, &whole, sizeof whole);
}

/// Bit i is lane i.
WFV_INLINE uint32_t wfv_mask_bits(wfv_ints mask) {
#if WFV_WIDTH == 16
    return _mm512_movepi32_mask((__m512i)mask);
#else
    return (uint32_t)WFV_SIMDE(movemask_ps)((wfv_floats)mask);
#endif
}

/// Lane i is bit `at + i`.
WFV_INLINE wfv_ints wfv_bits_mask(uint32_t bits, size_t at) {
    static const uint32_t table[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                     256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    wfv_bits lane;
    __builtin_memcpy(&lane, table + at, sizeof lane);
    return (lane & bits) == lane;
}
