// Advancing a world.
#ifndef WEFT_STEP_H
#define WEFT_STEP_H

#include <weft/types.h>

WEFT_BEGIN_C

/// Advances by `dt` seconds: delivers messages from outside, then runs each phase once and the
/// fixed phases once for every tick that is due. A negative or non-finite dt is refused.
///
/// A step is not atomic. After an error it goes on to its end, leaves the world valid, and returns
/// the first error in serial order.
WEFT_API weft_status weft_step(weft_world *world, float dt);

typedef struct weft_tick_desc {
    uint32_t count; ///< Zero runs none.
    /// Run in the world's order, not this one. With none, the fixed phases.
    weft_phase phases[WEFT_INLINE];
    const weft_phase *phase_list; ///< In place of `phases`.
    uint32_t phase_count;
} weft_tick_desc;

/// Runs exactly `count` steps, each of which is one tick of the fixed dt and runs the chosen phases
/// once. The time that weft_step has saved up toward its next tick is left alone. It stops after a
/// step that fails.
WEFT_API weft_status weft_tick(weft_world *world, const weft_tick_desc *desc);

/// The members are as in weft_world_info.
typedef struct weft_clock_desc {
    uint64_t step, tick; ///< The last that have run. Below 2^62.
    double time;
    float alpha;
} weft_clock_desc;

/// Sets the clock, as a client does to join a server's. Waiting messages and inputs keep their
/// numbers, and no later step counts as resimulated. A journal gets the whole state. Between steps.
WEFT_API weft_status weft_clock_set(weft_world *world, const weft_clock_desc *desc);

WEFT_END_C

#endif
