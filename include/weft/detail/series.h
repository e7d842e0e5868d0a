// Private: the functions of weft/math.h on one register. Like register.h, it may be read twice.
// The scalar forms run this same code on one lane, which is why no two widths can disagree. Every
// operation here is one that IEEE 754 rounds in one way, and their order is part of the results.

typedef double wfv_doubles __attribute__((vector_size(8 * WFV_WIDTH)));

/// Processors differ in which NaN an operation gives, so results get this one.
WFV_INLINE wfv_floats wfv_nan_where(wfv_ints mask, wfv_floats x) {
    return wfv_select(mask, wfv_splat(__builtin_nanf("")), x);
}

/// sin(r) for |r| up to pi/2: an odd minimax polynomial with a relative error of 6.4e-9.
WFV_INLINE wfv_floats wfv_sin_reduced(wfv_floats r) {
    wfv_floats r2 = r * r;
    wfv_floats low = r2 * 0.00833306834f - 0.166666597f;
    wfv_floats high = r2 * 2.60582556e-06f - 0.00019809675f;
    wfv_floats sine = r + r * r2 * (low + r2 * r2 * high);
    // Rounding can carry the crest past 1, which would make sqrt(1 - s * s) NaN.
    return wfv_max(wfv_min(sine, wfv_splat(1)), wfv_splat(-1));
}

/// x - k * pi, with pi in four pieces so that the result keeps its precision near zero.
WFV_INLINE wfv_floats wfv_less_half_turns(wfv_floats x, wfv_floats k) {
    return x - k * 0x1.92p+1f - k * 0x1.fb4p-11f - k * 0x1.444p-23f - k * 0x1.68c234p-38f;
}

WFV_INLINE wfv_floats wfv_sin_near(wfv_floats x) {
    wfv_floats size = wfv_abs(x);
    wfv_floats turns = size * 0.318309886f + WFV_ROUNDER;
    wfv_floats sine = wfv_sin_reduced(wfv_less_half_turns(size, turns - WFV_ROUNDER));
    return wfv_flip(sine, (wfv_bits)turns << 31 ^ wfv_sign(x));
}

WFV_INLINE wfv_floats wfv_cos_near(wfv_floats x) {
    wfv_floats size = wfv_abs(x);
    wfv_floats turns = size * 0.318309886f + 0.5f + WFV_ROUNDER;
    wfv_floats sine = wfv_sin_reduced(wfv_less_half_turns(size, turns - WFV_ROUNDER - 0.5f));
    return wfv_flip(sine, (wfv_bits)turns << 31);
}

/// 2^k as two factors, each a normal number even where their product is not. `rounded` is
/// k + WFV_ROUNDER, with |k| at most 252.
WFV_INLINE void wfv_power_of_two(wfv_floats rounded, wfv_floats factor[2]) {
    wfv_bits twice_biased = (wfv_bits)rounded - (wfv_bits)wfv_splat(WFV_ROUNDER) + 2 * 127;
    wfv_bits half = twice_biased >> 1;
    factor[0] = (wfv_floats)(half << 23);
    factor[1] = (wfv_floats)((twice_biased - half) << 23);
}

WFV_INLINE wfv_floats wfv_exp(wfv_floats x) {
    // Beyond these bounds the result is zero or infinity all the same.
    wfv_floats bounded = wfv_min(wfv_max(x, wfv_splat(-105)), wfv_splat(89));
    wfv_floats rounded = bounded * (float)WFV_LOG2_E + WFV_ROUNDER, k = rounded - WFV_ROUNDER;
    wfv_floats r = bounded - k * WFV_LN2_HIGH - k * WFV_LN2_LOW, r2 = r * r;
    wfv_floats series = r * (1.0f / 5040) + 1.0f / 720;
    series = series * r2 + (r * (1.0f / 120) + 1.0f / 24);
    series = series * r2 + (r * (1.0f / 6) + 0.5f);
    wfv_floats factor[2];
    wfv_power_of_two(rounded, factor);
    return wfv_nan_where(wfv_is_nan(x), (series * r2 + r + 1.0f) * factor[0] * factor[1]);
}

/// The power of two that is nearest in ratio to a positive normal x.
WFV_INLINE wfv_ints wfv_exponent(wfv_floats x) {
    return (wfv_ints)((wfv_bits)x - (wfv_bits)wfv_splat(0.707106781f)) >> 23;
}

/// Splits a positive finite x into m * 2^exponent, and returns m, between sqrt(1/2) and sqrt(2).
WFV_INLINE wfv_floats wfv_mantissa(wfv_floats x, wfv_floats *exponent) {
    wfv_ints subnormal = x < 0x1p-126f;
    wfv_bits bits = (wfv_bits)wfv_select(subnormal, x * 0x1p24f, x);
    wfv_ints e = wfv_exponent((wfv_floats)bits);
    *exponent = __builtin_convertvector(e - (subnormal & 24), wfv_floats);
    return (wfv_floats)(bits - ((wfv_bits)e << 23));
}

/// ln(1 + f) = 2 atanh(s) for s = f / (2 + f), arranged so that the exact f is added last.
WFV_INLINE wfv_floats wfv_log_split(wfv_floats m, wfv_floats e) {
    wfv_floats f = m - 1.0f, s = f / (f + 2.0f), s2 = s * s;
    wfv_floats series = s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7 + s2 * (2.0f / 9))));
    return e * WFV_LN2_HIGH + (f - (s * (f - series) - e * WFV_LN2_LOW));
}

/// For a positive normal x.
WFV_INLINE wfv_floats wfv_log_normal(wfv_floats x) {
    wfv_ints e = wfv_exponent(x);
    return wfv_log_split((wfv_floats)((wfv_bits)x - ((wfv_bits)e << 23)),
                         __builtin_convertvector(e, wfv_floats));
}

WFV_INLINE wfv_floats wfv_log(wfv_floats x) {
    wfv_floats e, m = wfv_mantissa(x, &e), result = wfv_log_split(m, e);
    result = wfv_select(x == __builtin_inff(), x, result);
    result = wfv_select(x == 0.0f, wfv_splat(-__builtin_inff()), result);
    return wfv_nan_where(~(x >= 0.0f), result);
}

/// x^y for a positive finite x and a finite y. The exponent y * log2(x) needs 32 good bits, so this
/// works in double precision.
WFV_INLINE wfv_floats wfv_pow_positive(wfv_floats x, wfv_floats y) {
#define WFV_WIDEN(floats) __builtin_convertvector(floats, wfv_doubles)
    wfv_floats e, mantissa = wfv_mantissa(x, &e);
    wfv_doubles m = WFV_WIDEN(mantissa), s = (m - 1.0) / (m + 1.0), s2 = s * s;
    wfv_doubles atanh = ((s2 * (1.0 / 13) + 1.0 / 11) * s2 + 1.0 / 9) * s2 + 1.0 / 7;
    atanh = (((atanh * s2 + 1.0 / 5) * s2 + 1.0 / 3) * s2 + 1.0) * s;
    wfv_doubles power = WFV_WIDEN(y) * (WFV_WIDEN(e) + atanh * (2 * WFV_LOG2_E));

    wfv_floats rough = __builtin_convertvector(power, wfv_floats), rounded = rough + WFV_ROUNDER;
    wfv_doubles r = (power - WFV_WIDEN(rounded - WFV_ROUNDER)) * (1 / WFV_LOG2_E);
    wfv_doubles series = ((r * (1.0 / 40320) + 1.0 / 5040) * r + 1.0 / 720) * r + 1.0 / 120;
    series = ((((series * r + 1.0 / 24) * r + 1.0 / 6) * r + 0.5) * r + 1.0) * r + 1.0;
    wfv_floats factor[2];
    wfv_power_of_two(rounded, factor);
    series = series * WFV_WIDEN(factor[0]) * WFV_WIDEN(factor[1]);
    wfv_floats result = __builtin_convertvector(series, wfv_floats);
    result = wfv_select(rough > 200.0f, wfv_splat(__builtin_inff()), result);
    return wfv_select(rough < -200.0f, wfv_splat(0), result);
#undef WFV_WIDEN
}

WFV_INLINE wfv_floats wfv_pow(wfv_floats x, wfv_floats y) {
    wfv_floats size = wfv_abs(x), infinity = wfv_splat(__builtin_inff());
    wfv_ints extreme = (size == 0.0f) | (size == infinity);
    wfv_floats limit = wfv_select((size > 1.0f) ^ (y < 0.0f), infinity, wfv_splat(0));
    wfv_floats result =
        wfv_select(extreme | (wfv_abs(y) == infinity), limit, wfv_pow_positive(size, y));
    result = wfv_select(size == 1.0f, size, result);

    wfv_ints whole = wfv_floor(y) == y;
    wfv_ints odd = whole & (wfv_floor(y * 0.5f) != y * 0.5f);
    result = wfv_flip(result, wfv_sign(x) & (wfv_bits)odd);
    result =
        wfv_nan_where(wfv_is_nan(x) | wfv_is_nan(y) | ((x < 0.0f) & ~extreme & ~whole), result);
    return wfv_select((x == 1.0f) | (y == 0.0f), wfv_splat(1), result);
}

WFV_INLINE wfv_floats wfv_atan2(wfv_floats y, wfv_floats x) {
    wfv_floats run = wfv_abs(x), rise = wfv_abs(y);
    wfv_floats t = wfv_min(run, rise) / wfv_max(run, rise);
    t = wfv_select(run == rise, wfv_select(run == 0.0f, wfv_splat(0), wfv_splat(1)), t);
    // atan(t) for t up to 1: an odd minimax polynomial with a relative error of 1.7e-8.
    wfv_floats t2 = t * t;
    wfv_floats series = (t2 * 0.00292033004f - 0.0163664315f) * t2 + 0.0432093292f;
    series = ((series * t2 - 0.0755198896f) * t2 + 0.106658921f) * t2 - 0.142110243f;
    series = (series * t2 + 0.199937686f) * t2 - 0.333331525f;
    wfv_floats angle = t + t * t2 * series;
    angle = wfv_select(rise > run, 1.57079633f - angle, angle);
    angle = wfv_select((wfv_ints)x >> 31, 3.14159265f - angle, angle);
    return wfv_nan_where(wfv_is_nan(x) | wfv_is_nan(y), wfv_flip(angle, wfv_sign(y)));
}
