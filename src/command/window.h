// Choosing, along a playback, which commands to plan and play in parallel and which to play
// directly.
#ifndef WF_COMMAND_WINDOW_H
#define WF_COMMAND_WINDOW_H

#include "command/stream.h"

/// One playback's choices. They follow timings, and never affect a result.
typedef struct wf_pace {
    size_t left;          // bytes of commands still to play
    size_t command_bytes; // the mean
    size_t direct;        // bytes to play directly before planning again
    size_t timed;         // bytes of the direct run that is being timed, if one is
    uint64_t began_ns;
    uint64_t command_ns; // of direct playback
    uint32_t pause;      // commands, after a window that ended too soon to pay
} wf_pace;

/// The streams are linked through `next`.
wf_pace wf_pace_begin(const weft_world *world, const wf_stream *first);

/// Either plays a window that starts at `stream->played`, advancing that and later streams, and
/// returns zero, or returns how many bytes to play directly, up to byte `stop` at most.
size_t wf_window_play(wf_post_player *player, wf_pace *pace, wf_stream *stream, size_t stop);

/// Frees the memory that plans are made in.
void wf_window_free(weft_world *world);

#endif
