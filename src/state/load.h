// A load under way: a whole state, staged beside the world's.
#ifndef WF_STATE_LOAD_H
#define WF_STATE_LOAD_H

#include "state/snapshot.h"
#include "state/stage.h"

typedef struct wf_loader {
    weft_world *world;
    wf_staging staging;
    WF_VEC(weft_entity) dead; // free ids in the order of their list, and retired ones
    wf_table table;           // its pages come from the world's slabs
    /// Singletons, channels, systems and outside state, which enter the world as a restore's do.
    wf_snapshot extras;
} wf_loader;

/// Makes room in `extras` for all that the world has registered.
weft_status wf_load_extras_begin(wf_loader *loader);

/// Reads a block of any kind but the entities' into `extras`.
weft_status wf_load_extra(wf_loader *loader, wf_block *block);

/// Makes `extras` fit to restore, once every block has been read.
void wf_load_extras_end(wf_loader *loader);

/// Replaces the world's state with the one that is next in the input. A replay gives its schema,
/// which learns the state's version and whether anything was migrated; the world must then tick as
/// the saved one did.
weft_status wf_load_state(wf_input_stream *in, const weft_load_desc *desc, wf_schema *replaying);

#endif
