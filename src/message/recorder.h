// How the calls that change a world between steps tell a journal, which they know nothing else of.
#ifndef WF_MESSAGE_RECORDER_H
#define WF_MESSAGE_RECORDER_H

#include "message/bus.h"

struct wf_step;

/// Each is called only while the world is idle: what callbacks and systems do, a replay does by
/// running them again.
typedef struct wf_recorder {
    /// The bus's `arrived` still holds what the step took from outside. Returns the step's
    /// `status`, or if that is WEFT_OK, its own.
    weft_status (*stepped)(weft_world *world, const struct wf_step *step, weft_status status);
    weft_status (*switched)(weft_world *world, const char *system, bool enabled);
    /// This one comes before the change, since listeners may overwrite the message's data.
    weft_status (*sending)(weft_world *world, const wf_message *message);
} wf_recorder;

#endif
