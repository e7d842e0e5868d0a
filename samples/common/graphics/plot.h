// The plot of a model's curves, in the top right corner of a picture.
#ifndef SAMPLES_COMMON_GRAPHICS_PLOT_H
#define SAMPLES_COMMON_GRAPHICS_PLOT_H

#include "../scene.h"

/// Appends the plot of the steps up to `step`, in pixels with y down, unless there is none or the
/// picture is too small for it. False if memory ran out.
bool plot_lay_out(list *shapes, const scene_plot *plot, uint64_t step, float width, float height,
                  float scale);

#endif
