// What systems and accessors need of the lookups.
#ifndef WF_QUERY_LOOKUP_H
#define WF_QUERY_LOOKUP_H

#include "query/run.h"
#include "store/shortcut.h"

/// Readies a system's lookup, once it is known whether it aliases the system's writes.
weft_status wf_lookup_prepare(weft_world *world, wf_term *term);

/// The term, if it is a lookup that the batch may read. Otherwise it reports why not.
const wf_term *wf_lookup_term(weft_batch *batch, uint32_t term, size_t size, const char *call,
                              wf_run **run);

/// wf_gather_entities, with the checks of a lookup.
uint32_t wf_lookup_gather(weft_batch *batch, uint32_t term, const wf_gathering *list, size_t size,
                          const char *call);

#endif
