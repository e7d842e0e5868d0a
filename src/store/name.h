// Reading entities' names, and writing their paths for users and for messages.
//
// Names are an ordinary buffer component, which is registered when it is first needed so that it
// shifts no handle of a program without names. No system may write it, so any may read it.
#ifndef WF_STORE_NAME_H
#define WF_STORE_NAME_H

#include "store/table.h"

#define WF_NAME_COMPONENT "weft.Name"

/// `names` is the store's, and may be NULL. Empty if the entity has none. It ends at a zero, or
/// after WEFT_MAX_NAME bytes: the calls for buffers can store more.
weft_span wf_row_name(const wf_component *names, wf_row at);
weft_entity wf_row_parent(wf_row at);

WF_INLINE uint64_t wf_name_key(weft_entity parent, weft_span name) {
    return wf_hash_bytes(name.data, name.count, parent.id);
}

/// True if the text is an index and a generation, as a path gives an entity that has no name.
bool wf_reads_as_id(const char *text, size_t size, weft_entity *out);

enum { WF_SHORT_PATH_SIZE = 160 };

typedef struct wf_entity_text {
    char text[WF_SHORT_PATH_SIZE + 40];
} wf_entity_text;

/// `entity 7:1`, and for a live one that has a name, the end of its path in quotes.
wf_entity_text wf_entity_text_of(const weft_world *world, weft_entity entity) __attribute__((cold));

/// That text, until the end of the statement.
#define WF_NAMED(world, ...) (wf_entity_text_of(world, __VA_ARGS__).text)

#endif
