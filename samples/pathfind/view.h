// The pathfinding sample's view.
#ifndef SAMPLES_PATHFIND_VIEW_H
#define SAMPLES_PATHFIND_VIEW_H

#include "common/view.h"
#include "pathfind.h"

bool pathfind_view(pathfind *sim, weft_world *world, view *v);

#endif
