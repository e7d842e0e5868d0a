// For each byte, the positions of its set bits from the lowest up, 8 bits each, and their number.
#ifndef WEFT_MODULES_GRID_BITS_H
#define WEFT_MODULES_GRID_BITS_H

#include <stdint.h>

// clang-format off
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ADD_BIT(byte, bit, above) ((byte) >> (bit) & 1 ? (uint64_t)(bit) : 0) << 8 * COUNT((byte) & ((1 << (bit)) - 1)) | (above)
#define COUNT(byte) __builtin_popcount(byte)
#define POSITIONS(b) (ADD_BIT(b, 1, ADD_BIT(b, 2, ADD_BIT(b, 3, ADD_BIT(b, 4, ADD_BIT(b, 5, ADD_BIT(b, 6, ADD_BIT(b, 7, 0))))))))
#define FOR_4(f, b) f(b), f((b) + 1), f((b) + 2), f((b) + 3)
#define FOR_16(f, b) FOR_4(f, b), FOR_4(f, (b) + 4), FOR_4(f, (b) + 8), FOR_4(f, (b) + 12)
#define FOR_64(f, b) FOR_16(f, b), FOR_16(f, (b) + 16), FOR_16(f, (b) + 32), FOR_16(f, (b) + 48)
#define FOR_256(f) FOR_64(f, 0), FOR_64(f, 64), FOR_64(f, 128), FOR_64(f, 192)
// clang-format on
static const uint64_t bit_positions[256] = {FOR_256(POSITIONS)};
static const uint8_t bit_counts[256] = {FOR_256(COUNT)};

#endif
