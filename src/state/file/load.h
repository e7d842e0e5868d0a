// Loading a whole state, for weft_load and for replays.
#ifndef WF_STATE_FILE_LOAD_H
#define WF_STATE_FILE_LOAD_H

#include "state/file/schema.h"

/// Replaces the world's state with the one that is next in the input. A replay gives its schema,
/// which learns the state's version and whether anything was migrated; the world must then tick as
/// the saved one did.
weft_status wf_load_state(wf_input_stream *in, const weft_load_desc *desc, wf_schema *replaying);

#endif
