// The tables of the code for numbers.
#include "bits.h"

// clang-format off
#define PREFIX_BITS(ones) ((ones) + ((ones) < WN_MOST_ONES))
#define CODE(ones, bits, base) {(1 << (ones)) - 1, PREFIX_BITS(ones), PREFIX_BITS(ones) + (bits), base}
#define SMALL CODE(0, 0, 0), CODE(1, 2, 1), CODE(2, 3, 5), CODE(3, 4, 13), CODE(4, 5, 29), CODE(5, 6, 61)
#define C10 CODE(6, 10, 0)
#define C16 CODE(7, 16, 0)
#define C23 CODE(8, 23, 0)
#define C32 CODE(9, 32, 0)

const wn_code wn_codes_by_ones[] = {SMALL, C10, C16, C23, C32};

const wn_code wn_codes_by_size[] = {
    {0}, SMALL,
    C10, C10, C10,
    C16, C16, C16, C16, C16, C16,
    C23, C23, C23, C23, C23, C23, C23,
    C32, C32, C32, C32, C32, C32, C32, C32, C32, C32,
};
// clang-format on
