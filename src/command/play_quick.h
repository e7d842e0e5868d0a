// Playing the commands that call nothing back, need no memory and cannot fail.
#ifndef WF_COMMAND_PLAY_QUICK_H
#define WF_COMMAND_PLAY_QUICK_H

#include "command/stream.h"

/// What playback remembers between calls for one range of commands. It starts zeroed.
typedef struct wf_quick_player {
    size_t block_end;    // commands before this byte are played one by one
    uint32_t pause;      // commands to play in that way before a run is tried again
    uint32_t recent_run; // the length of a long one, which fades with each short one
    uint32_t short_runs; // since the last long one
} wf_quick_player;

/// Plays from byte `at` up to `size`, or to the first command that needs the full way. Returns
/// where it stopped.
size_t wf_play_quickly(weft_world *world, wf_quick_player *player, wf_stream *stream, char *bytes,
                       size_t at, size_t size);

#endif
