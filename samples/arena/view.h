// The arena's view. It reads the world, and listens to Show messages for all that is fleeting.
#ifndef SAMPLES_ARENA_VIEW_H
#define SAMPLES_ARENA_VIEW_H

#include "common/view.h"
#include "director.h"

enum { FLASHES = 512 };

typedef struct flash {
    Show show;
    uint64_t step; ///< Zero: unused.
} flash;

/// Starts zeroed, and must outlive the world.
typedef struct arena_view {
    const arena *arena;
    weft_query players;
    weft_entity followed;
    Vec centre;             ///< Of the picture.
    flash flashes[FLASHES]; ///< A ring.
    uint32_t next_flash;
    director director;
} arena_view;

bool arena_view_add(arena_view *av, const arena *a, weft_world *world, view *v);

// flashes.c

/// A listener and not a view's WEFT_RECEIVE, since each flash needs the step of its message.
weft_listener_fn flashes_listen;
view_world_fn flashes_draw_areas, flashes_draw_words, flashes_draw_over;

#endif
