// Reynolds's model on flat arrays, on one thread. Its sums depend on the vector width.
//
// Boids are sorted into *rows* along x, a radius wide in y and z, and by short *bins* within a row.
// So a boid's neighbours lie in nine unbroken runs. Those near an end of a row are copied past the
// other end.
#ifndef BENCH_MODELS_REYNOLDS_H
#define BENCH_MODELS_REYNOLDS_H

#include "boids/boids.h"

enum { FLOCK_FIELDS = 6, FLOCK_BINS_PER_RADIUS = 4 };

typedef struct flat_flock {
    Flock settings;
    uint32_t count;
    uint32_t rows, bins;        ///< Along y and along z; along x, not counting those of the copies.
    float *boids[FLOCK_FIELDS]; ///< Positions, then headings. A step leaves them in sorted order.
    // With room for the copies.
    float *sorted[FLOCK_FIELDS];
    uint32_t *bin_of, *starts;
    float *sums; ///< Nine sums and a count for each boid.
} flat_flock;

static inline size_t flock_row_bins(const flat_flock *f) {
    return f->bins + 2 * FLOCK_BINS_PER_RADIUS;
}

/// The box must be at least three radii wide.
WEFT_KERNEL_DECLARE(void, flock_step, (flat_flock * f, float dt));

#endif
