// What each kind of component is and allows. Code asks this table, and never compares kinds by
// order.
#ifndef WF_STORE_KIND_H
#define WF_STORE_KIND_H

#include "base/memory.h"

#include <weft/component.h>

typedef struct wf_kind {
    const char *name;        // completes "Position is ..."
    const char *world_calls; // how to reach a value through the world
    const char *batch_calls; // how to reach one from a system
    bool one_struct;         // a value is one struct: it can be copied out, or be a singleton
    bool struct_per_row;     // each row has a struct of its own, so values may come per entity
    bool addressable;        // the struct lies whole in memory, so a pointer to it can be given
    bool written_by_systems; // a row's value changes in place, without the row moving
} wf_kind;

enum { WF_KIND_COUNT = WEFT_KIND_TAG + 1 };

WF_INLINE bool wf_kind_valid(weft_kind kind) {
    return (uint32_t)kind < WF_KIND_COUNT;
}

WF_INLINE const wf_kind *wf_kind_of(weft_kind kind) {
    static const wf_kind kinds[WF_KIND_COUNT] = {
        [WEFT_KIND_PLAIN] = {"plain", "use weft_get, weft_set, weft_peek or weft_edit",
                             "WEFT_COLUMN, or WEFT_LOOKUP", .one_struct = true,
                             .struct_per_row = true, .addressable = true,
                             .written_by_systems = true},
        [WEFT_KIND_SPLIT] = {"split", "copy it with weft_get and weft_set",
                             "WEFT_LANE, or weft_lookup_get and weft_lookup_set",
                             .one_struct = true, .struct_per_row = true,
                             .written_by_systems = true},
        [WEFT_KIND_SHARED] = {"shared", "read it with weft_peek and change it with weft_set",
                              "WEFT_SHARED, and change it with weft_defer_set", .one_struct = true,
                              .addressable = true},
        [WEFT_KIND_BUFFER] = {"a buffer", "use weft_buffer_peek or weft_buffer_edit",
                              "weft_batch_span, weft_batch_buffer or weft_lookup_span",
                              .written_by_systems = true},
        [WEFT_KIND_TAG] = {"a tag", "it has no value, so use weft_has",
                           "weft_batch_enabled or weft_lookup_enabled"},
    };
    assert(wf_kind_valid(kind));
    return &kinds[kind];
}

#endif
