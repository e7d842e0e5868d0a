// Draws the wave.
#ifndef SAMPLES_WAVE_VIEW_H
#define SAMPLES_WAVE_VIEW_H

#include "common/sample.h"

/// `s->user` is the wave.
bool wave_view(sample *s, view *v);

#endif
