// The one place that settles competing requests to the view, such as two shakes of the camera.
//
// Any code may ask, and none moves the camera itself. Requests never add up: for each control, the
// one with the highest priority wins, then the strongest, then the newest. One that loses keeps
// fading, and takes over if it outlasts the winner.
#ifndef SAMPLES_ARENA_DIRECTOR_H
#define SAMPLES_ARENA_DIRECTOR_H

#include "data.h"

typedef enum control { CONTROL_SHAKE, CONTROL_TINT, CONTROL_BANNER, CONTROLS } control;

enum { DIRECTOR_REQUESTS = 8 }; ///< Kept for each control. The least of one more is dropped.

typedef struct request {
    uint64_t step;  ///< When it was made.
    uint32_t steps; ///< In which it fades to nothing. Zero: there is no request.
    uint32_t priority;
    float strength;
    Show cause;
} request;

/// Starts zeroed.
typedef struct director {
    request requests[CONTROLS][DIRECTOR_REQUESTS];
} director;

void director_ask(director *d, control which, request asked);

/// The winner at this step, with the strength that it has left. Zeroed if there is none. It forgets
/// the requests of a future that was rewound.
request director_settle(director *d, control which, uint64_t now);

#endif
