// Draws the boids.
#ifndef SAMPLES_BOIDS_VIEW_H
#define SAMPLES_BOIDS_VIEW_H

#include "common/sample.h"

/// `s->user` is the boids.
bool boids_view(sample *s, view *v);

#endif
