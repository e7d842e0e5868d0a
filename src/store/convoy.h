// Adding or removing one component for many entities in a row, as playback often must.
#ifndef WF_STORE_CONVOY_H
#define WF_STORE_CONVOY_H

#include "store/table.h"

enum { WF_CONVOY_LENGTH = 128 };

typedef struct wf_convoy {
    const char *entities; // each is `stride` bytes after the last
    const char *values;   // likewise; NULL for the default
    size_t stride;
    uint32_t count; // at most WF_CONVOY_LENGTH
    uint32_t component;
    bool adding;
} wf_convoy;

/// Does for as many of the first entities as it can just what wf_quick_move would do for each in
/// turn, and returns how many that is. The values must not lie in the world's rows.
uint32_t wf_convoy_move(weft_world *world, const wf_convoy *convoy);

#endif
