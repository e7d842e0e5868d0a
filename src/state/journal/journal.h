// What the rest of the library tells the journal. Each call does nothing unless one is being
// written, and is for the time between steps.
#ifndef WF_STATE_JOURNAL_JOURNAL_H
#define WF_STATE_JOURNAL_JOURNAL_H

#include "core/world.h"

/// Adds a console line that has just made a change. Posts, sends, steps, loads and switched systems
/// get entries of their own, so their lines must not come here.
weft_status wf_journal_line(weft_world *world, const char *line, size_t length);

/// Adds the whole state, which has just been replaced.
weft_status wf_journal_state(weft_world *world);

/// A snapshot has been taken, destroyed or restored.
void wf_journal_taken(weft_world *world, weft_snapshot snapshot);
void wf_journal_forget(weft_world *world, weft_snapshot snapshot);
weft_status wf_journal_restored(weft_world *world, weft_snapshot snapshot);

/// Ends the journal, while the world is still whole.
weft_status wf_journal_stop(weft_world *world);

/// Frees the replay, if there is one.
void wf_replay_free(weft_world *world);

#endif
