// The lists of a WEFT_OCCUPANTS term: a derived cache, which each such term keeps for itself.
#ifndef WF_QUERY_OCCUPANTS_H
#define WF_QUERY_OCCUPANTS_H

#include "query/query.h"

/// Why the component cannot hold places, to follow its name. NULL if it can.
const char *wf_place_objection(const wf_component *component);

/// Brings the lists up to date for a run with this change number. False if memory ran out.
bool wf_occupants_list(const weft_world *world, wf_term *term, uint64_t change);

void wf_occupants_free(const weft_world *world, wf_term *term);

#endif
