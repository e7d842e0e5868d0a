// Writing a whole state, and the steps of it that an export shares.
#ifndef WF_STATE_FILE_SAVE_H
#define WF_STATE_FILE_SAVE_H

#include "state/file/encode.h"

/// Writes the blocks of the whole state, from the first to the last. The world must be idle.
weft_status wf_put_state(wf_encoder *encoder);

/// Fails, with a report, if wf_put_state would be refused.
weft_status wf_check_state(const weft_world *world, const char *call);

/// Two of the checks that it makes.
weft_status wf_check_no_commands(const weft_world *world, const char *call);
weft_status wf_check_archetype_savable(const weft_world *world, const wf_archetype *archetype);

/// The first and the last block of a state.
void wf_put_head(wf_encoder *encoder);
weft_status wf_put_done(wf_encoder *encoder);

/// Publishes and closes the output. After a failure a blob is left empty.
weft_status wf_encoder_finish(wf_encoder *encoder);

#endif
