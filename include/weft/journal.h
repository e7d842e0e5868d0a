// Recording a run and replaying it exactly. All are for the time between steps.
//
// A journal holds the starting state, each step's dt, the posts and inputs that each step took from
// outside, and periodic hashes. Between steps it holds weft_send, weft_system_enable,
// weft_clock_set, loads and the console's changes. Any other direct change, an import included,
// makes the replay diverge, unless weft_record_state follows it.
#ifndef WEFT_JOURNAL_H
#define WEFT_JOURNAL_H

#include <weft/save.h>

WEFT_BEGIN_C

typedef struct weft_record_desc {
    /// Gets each step as it ends, so a crash loses at most one. A blob or a writer's `user` must
    /// last until recording stops.
    weft_save_desc to;
    uint32_t hash_every; ///< Steps from one hash to the next. Zero: 60. The end is hashed too.
} weft_record_desc;

/// Starts a journal from the present state. A world has at most one. A restore cuts it back to
/// where the snapshot was taken. If a write fails, the call that made it returns the error, having
/// done its own work, and the journal ends at its last whole step.
WEFT_API weft_status weft_record_start(weft_world *world, const weft_record_desc *desc);

/// Puts the whole present state into the journal, to cover direct changes. Does nothing unless the
/// world is being recorded.
WEFT_API weft_status weft_record_state(weft_world *world);

/// Ends the journal, and returns the first error that it met. Destroying the world ends it too.
WEFT_API weft_status weft_record_stop(weft_world *world);

typedef struct weft_replay_info {
    uint64_t steps;   ///< Whole steps in the journal.
    uint64_t played;  ///< Steps that have been played.
    uint64_t checked; ///< Hashes that have been compared.
    /// Hashes that were skipped, because they are of a version that this release cannot compute, or
    /// because the state had to be migrated.
    uint64_t unchecked;
    uint64_t agreed_step;   ///< The last step whose hash agreed, or the one it started from.
    uint64_t diverged_step; ///< The step whose hash did not agree, if `diverged`.
    bool diverged;
    bool finished; ///< Nothing is left to play.
    bool cut_off;  ///< The recording never stopped, as after a crash or a power cut.
} weft_replay_info;

/// Reads a journal and loads its starting state, or on failure leaves the world untouched. The
/// world must have the recorded program's systems. `info` may be NULL. The journal is copied, but
/// whatever the aliases and migrations point at, and their lists, must last until the replay stops.
WEFT_API weft_status weft_replay_start(weft_world *world, const weft_load_desc *desc,
                                       weft_replay_info *info);

/// Plays up to `steps` steps; UINT64_MAX plays them all. They take no posts or inputs but the
/// journal's, and drop the posts that the replay's own jobs make again. WEFT_ERROR_DIVERGED names
/// the first checked step whose hash differs, and any system that only one of the two runs had, and
/// finishes the replay. A step that fails as it did when recorded is no error. `info` may be NULL.
WEFT_API weft_status weft_replay_step(weft_world *world, uint64_t steps, weft_replay_info *info);

/// Frees the replay, finished or not. The world may go on from where it is. Destroying the world,
/// or starting another replay, frees it too.
WEFT_API weft_status weft_replay_stop(weft_world *world);

WEFT_END_C

#endif
