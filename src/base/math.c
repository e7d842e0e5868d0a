// The scalar elementary functions: one lane of the vector code, and the reduction of far angles.
#include <assert.h>
#include <string.h>
#include <weft/simd_math.h>

/// An angle as a fraction of a turn, in which 2^64 is a whole one.
#define QUARTER_TURN (UINT64_C(1) << 62)

/// The binary fraction of 1 / pi, after one word of zeros.
static const uint32_t inverse_pi[] = {0,          0x517cc1b7, 0x27220a94, 0xfe13abe8,
                                      0xfa9a6ee0, 0x6db14acc, 0x9e21c820, 0xff28b1d5};

static uint64_t inverse_pi_word(uint32_t first_bit) {
    const uint32_t *word = &inverse_pi[first_bit / 32];
    return (uint32_t)(((uint64_t)word[0] << 32 | word[1]) >> (32 - first_bit % 32));
}

/// |x| as a fraction of a turn, for a finite |x| above WFV_NEAR_ANGLE. Only 96 bits of 1 / pi
/// matter: earlier ones add whole turns, and later ones fall below the result's last bit.
static uint64_t turn_fraction(float x) {
    assert(__builtin_isfinite(x) && __builtin_fabsf(x) > WFV_NEAR_ANGLE);
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
    uint32_t first = (bits >> 23 & 0xff) - (127 + 23) + 31;
    return (mantissa * inverse_pi_word(first) << 32) + mantissa * inverse_pi_word(first + 32) +
           (mantissa * inverse_pi_word(first + 64) >> 32);
}

static float sine_of_turn(uint64_t angle) {
    bool odd_half_turns = (angle + QUARTER_TURN) >> 63;
    double past_half_turn = (double)(int64_t)(angle << 1) * (0x1p-64 * 3.141592653589793);
    float sine = wfv_sin_reduced(wfv_splat((float)past_half_turn))[0];
    return odd_half_turns ? -sine : sine;
}

float weft_sin(float x) {
    if (__builtin_fabsf(x) <= WFV_NEAR_ANGLE) return wfv_sin_near(wfv_splat(x))[0];
    if (!__builtin_isfinite(x)) return __builtin_nanf("");
    return sine_of_turn(x < 0 ? -turn_fraction(x) : turn_fraction(x));
}

float weft_cos(float x) {
    if (__builtin_fabsf(x) <= WFV_NEAR_ANGLE) return wfv_cos_near(wfv_splat(x))[0];
    if (!__builtin_isfinite(x)) return __builtin_nanf("");
    return sine_of_turn(turn_fraction(x) + QUARTER_TURN);
}

float weft_exp(float x) {
    return wfv_exp(wfv_splat(x))[0];
}

float weft_log(float x) {
    return wfv_log(wfv_splat(x))[0];
}

float weft_pow(float x, float y) {
    return wfv_pow(wfv_splat(x), wfv_splat(y))[0];
}

float weft_atan2(float y, float x) {
    return wfv_atan2(wfv_splat(y), wfv_splat(x))[0];
}
