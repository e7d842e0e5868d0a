// The checked description of a struct, which components and channels share.
#ifndef WF_STORE_TYPE_H
#define WF_STORE_TYPE_H

#include "store/store.h"

#include <weft/component.h>

typedef struct wf_type {
    const char *name; // first, for wf_map_find_name
    uint32_t size, align;
    WF_VEC(weft_field) fields;       // by offset; each count is at least 1
    WF_VEC(uint32_t) entity_offsets; // of every scalar that is an entity
    bool padded;                     // has fields, and bytes that none of them covers
} wf_type;

typedef struct wf_type_desc {
    const char *what; // "component" or "channel", for messages
    const char *name;
    size_t size, align;
    const weft_field *fields; // the descriptor's inline array
    const weft_field *field_list;
    uint32_t field_count;
    bool partial; // members may go undescribed, because hooks look after them
} wf_type_desc;

bool wf_is_scalar(weft_scalar scalar);

/// Checks and copies. On failure nothing is left to free.
weft_status wf_type_init(const weft_world *world, wf_type *type, const wf_type_desc *desc);
void wf_type_free(const weft_world *world, wf_type *type);
bool wf_type_equal(const wf_type *a, const wf_type *b);
/// The name of the first field that the two do not have alike, or NULL.
const char *wf_type_other_field(const wf_type *a, const wf_type *b);

/// Copies a value with its padding zeroed and every NaN made the same, so that bytes compare.
void wf_type_canonical(const wf_type *type, void *to, const void *from);

weft_status wf_type_mismatch(const weft_world *world, const wf_type *type, size_t size)
    __attribute__((cold));

/// A size of zero passes.
WF_INLINE weft_status wf_type_check(const weft_world *world, const wf_type *type, size_t size) {
    return WF_LIKELY(size == type->size || size == 0) ? WEFT_OK
                                                      : wf_type_mismatch(world, type, size);
}

#endif
