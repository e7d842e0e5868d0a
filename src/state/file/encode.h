// Writing types and values in the save format.
#ifndef WF_STATE_FILE_ENCODE_H
#define WF_STATE_FILE_ENCODE_H

#include "message/bus.h"
#include "state/file/output.h"
#include "store/chunk.h"

#include <weft/link.h>

typedef struct wf_encoder {
    wf_output out;
    uint32_t version; // the program's
    // A bit for each type whose block has been written, by its number.
    uint64_t described[(WEFT_MAX_COMPONENTS + WEFT_MAX_CHANNELS + WEFT_MAX_LINK_KINDS) / 64 + 1];
} wf_encoder;

wf_encoding wf_encoding_of(const wf_component *component);

/// The bytes of a value without its padding.
uint32_t wf_packed_size(const wf_type *type);

/// Any hook says that a value may be more than its bytes: an interned pointer needs only `hash`.
WF_INLINE bool wf_has_hooks(const wf_component *component) {
    const weft_hooks *hooks = &component->hooks;
    return hooks->init || hooks->copy || hooks->hash || hooks->save;
}

/// Fails, with a report, if the component's values cannot be saved.
weft_status wf_check_savable(const weft_world *world, const wf_component *component);

/// Each writes the type's block, unless that has been done, so no block may be open then. They
/// return the number by which other blocks name the type.
uint32_t wf_describe_component(wf_encoder *encoder, const wf_component *component);
uint32_t wf_describe_channel(wf_encoder *encoder, const wf_channel *channel);
/// `value` is that of a kind of link.
uint32_t wf_describe_link(wf_encoder *encoder, const wf_component *value);

/// Has every type described again before its next use.
WF_INLINE void wf_encoder_forget(wf_encoder *encoder) {
    memset(encoder->described, 0, sizeof encoder->described);
}

/// Writes structs that lie end to end, leaving out their padding.
void wf_put_values(wf_output *out, const wf_type *type, const void *values, size_t count);

/// Writes one value of a component that is not a buffer, as a column of one row.
void wf_put_value(wf_output *out, const wf_component *component, const void *value);

/// Writes a block of the rows of a chunk whose bits are set in `mask`; with NULL, of all.
void wf_put_rows(wf_encoder *encoder, const wf_chunk *chunk, const uint64_t *mask);

#endif
