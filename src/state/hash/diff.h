// A search for the first difference between two worlds, as the parts see it.
#ifndef WF_STATE_HASH_DIFF_H
#define WF_STATE_HASH_DIFF_H

#include "state/hash/compare.h"

#include <weft/snapshot.h>

typedef struct wf_diff {
    weft_world *a, *b;
    weft_difference *out;
    weft_entity entity; // being compared, or null
} wf_diff;

/// Notes a difference, and returns true. Of several in one entity, or in one part, the first by
/// name is kept.
bool wf_diff_found(const wf_diff *diff, weft_part part, const char *name, const char *field,
                   const char *format, ...) WF_PRINTF(5);

WF_INLINE weft_world *wf_diff_world(const wf_diff *diff, bool first) {
    return first ? diff->a : diff->b;
}

WF_INLINE const char *wf_diff_side(bool first) {
    return first ? "first" : "second";
}

/// Whether the values of two worlds' components can be compared.
bool wf_described_alike(const wf_component *a, const wf_component *b);

#endif
