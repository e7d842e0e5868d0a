// Playing the commands that change links.
#ifndef WF_COMMAND_LINK_H
#define WF_COMMAND_LINK_H

#include "command/stream.h"
#include "store/links/link.h"

WF_INLINE wf_link *wf_command_link(const weft_world *world, const wf_command *command) {
    assert(command->op == WF_OP_LINK);
    return wf_store_of(world)->links.items[command->subject];
}

WF_INLINE weft_entity wf_command_target(const wf_command *command) {
    return ((const wf_argument *)(command + 1))->entity;
}

typedef enum wf_link_outcome {
    WF_LINK_PLAYED,
    WF_LINK_SKIPPED, // an end is dead
    WF_LINK_WAITS,   // for the spawn of `*awaited`
    WF_LINK_FAILED,  // for want of memory
} wf_link_outcome;

/// Makes the command's change, and reports nothing. Of the entity table it reads only generations,
/// so for a kind with no observer it can run beside the passes that move rows.
wf_link_outcome wf_link_apply(weft_world *world, wf_command *command, weft_entity *awaited);

/// The same in serial playback, with all that follows from it. The command ends at `end`.
void wf_link_play(weft_world *world, wf_command *command, const char *end);

#endif
