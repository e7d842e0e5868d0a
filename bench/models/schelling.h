// What both versions of Schelling's model share. The rules are the large ones of
// JuliaDynamics/ABMFrameworksComparison: two groups fill 80% of a square. One at a time, in random
// order, a resident with fewer than 8 of its group within 2 cells moves to any vacant cell.
#ifndef BENCH_MODELS_SCHELLING_H
#define BENCH_MODELS_SCHELLING_H

#include "models.h"

#include <math.h>
#include <string.h>

enum { SCHELLING_STEPS = 20, SCHELLING_RADIUS = 2, SCHELLING_LEAST_ALIKE = 8 };

/// A border of cells that stay empty saves the tests for the edge.
typedef struct schelling_square {
    uint32_t side, width; ///< Without the border, and with it.
    uint32_t residents, vacancies;
} schelling_square;

static inline schelling_square schelling_square_for(uint64_t residents) {
    uint32_t side = (uint32_t)ceil(sqrt((double)residents * 1.25));
    return (schelling_square){side, side + 2 * SCHELLING_RADIUS, (uint32_t)residents,
                              side * side - (uint32_t)residents};
}

/// The cell of the square's `n`th place.
static inline uint32_t schelling_cell(schelling_square square, uint32_t n) {
    return (n / square.side + SCHELLING_RADIUS) * square.width + n % square.side + SCHELLING_RADIUS;
}

/// The neighbours in a resident's group, which is 1 or 2. It adds five cells of a row at once, and
/// reads three bytes past them.
static inline uint32_t schelling_alike(const uint8_t *groups, size_t width, uint32_t cell,
                                       uint32_t group) {
    const uint64_t five_ones = 0x0101010101;
    const uint8_t *corner = groups + cell - SCHELLING_RADIUS * (width + 1);
    uint64_t sums = 0, row;
    for (size_t y = 0; y <= (size_t)2 * SCHELLING_RADIUS; y++) {
        memcpy(&row, corner + y * width, sizeof row);
        sums += row & five_ones << (group - 1);
    }
    return (uint8_t)((sums >> (group - 1)) * five_ones >> 32) - 1U;
}

/// The versions draw other numbers, so the checksum is the residents that the board agrees with,
/// and whether nearly all have become happy.
static inline uint64_t schelling_checksum(uint32_t on_board, uint32_t happy) {
    return (uint64_t)on_board << 1 | (happy > 0.98 * on_board);
}

extern const bench_trial schelling_twin[1];

#endif
