// Draws the wolves, the sheep and the grass.
#ifndef SAMPLES_WOLVES_VIEW_H
#define SAMPLES_WOLVES_VIEW_H

#include "common/sample.h"
#include "wolves.h"

#define SHEEP_COLOUR 0xf4f1e8ff
#define WOLF_COLOUR 0xe8503aff
#define GRASS_COLOUR 0x4f9d45ff

/// What `s->user` points at.
typedef struct wolves_run {
    wolves sim;
    weft_query herds[2]; ///< The sheep and the wolves, by place and body.
    view_colour *cells;  ///< Of the picture that is being drawn: `shown` rows of `shown`.
    uint32_t shown;
} wolves_run;

bool wolves_view(sample *s, view *v);

#endif
