// What the rest of the state may ask about singletons.
#ifndef WF_STATE_PARTS_SINGLETONS_H
#define WF_STATE_PARTS_SINGLETONS_H

#include "state/parts/part.h"
#include "store/component.h"

/// The value that a snapshot holds, or NULL if the singleton had none.
const void *wf_kept_singleton(const wf_copies *copies, const wf_component *component);

#endif
