// Elementary functions that give the same bits on every platform, which the C library's do not.
//
// Each takes every float, treats zeros, infinities and NaN as its namesake in C's Annex F does,
// and never sets errno. Those for floats have forms in weft/simd.h with the same bits. Errors are
// in units in the last place (ulp) of the exact result. Any thread may call them.
#ifndef WEFT_MATH_H
#define WEFT_MATH_H

#include <weft/base.h>

WEFT_BEGIN_C

/// In radians. Within 2.5 ulp however large `x` is, and never outside [-1, 1].
WEFT_API float weft_sin(float x);
WEFT_API float weft_cos(float x);

/// Within 1.1 ulp.
WEFT_API float weft_exp(float x);

/// The natural logarithm, within 1 ulp.
WEFT_API float weft_log(float x);

/// Within 0.51 ulp, so exact wherever the result is a float.
WEFT_API float weft_pow(float x, float y);

/// The angle of the point (x, y), from -pi to pi, within 3 ulp.
WEFT_API float weft_atan2(float y, float x);

/// The same for doubles, with no vector form. Each is within 1 ulp for every argument, and
/// weft_pow_double is exact wherever the result is a double.
WEFT_API double weft_sin_double(double x);
WEFT_API double weft_cos_double(double x);
WEFT_API double weft_exp_double(double x);
WEFT_API double weft_log_double(double x);
WEFT_API double weft_pow_double(double x, double y);

WEFT_END_C

#endif
