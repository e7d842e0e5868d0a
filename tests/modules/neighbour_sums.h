// Sums over each point's neighbours, made by a kernel of each width.
#ifndef TESTS_MODULES_NEIGHBOUR_SUMS_H
#define TESTS_MODULES_NEIGHBOUR_SUMS_H

#include <weft/neighbours.h>

typedef struct neighbour_sums {
    uint32_t number, visits;
    float own_mass; ///< A mass is a point's second value.
    uint32_t count, numbers;
    float offset[3], weighted; ///< The last is of mass times squared distance.
} neighbour_sums;

/// `all` has a neighbour_sums for each point number.
WEFT_KERNEL_DECLARE(void, sum_by_walking, (const weft_grid_batch *batch, void *all));

#endif
