// What the rest of the library tells the journal. Each call does nothing unless the world is being
// recorded, and is for the time between steps.
#ifndef WF_STATE_JOURNAL_H
#define WF_STATE_JOURNAL_H

#include "store/world.h"

/// Records a line of text at the present point, for a change that has just been made. Posts, sends,
/// steps, loads and switched systems record themselves, so their lines must not come here.
weft_status wf_journal_line(weft_world *world, const char *line, size_t length);

/// How a replay runs such a line, which is untrusted; `line[length]` is zero. The console defines
/// it, and refuses every command but those that it records.
weft_status wf_console_replay(weft_world *world, const char *line, size_t length);

#endif
