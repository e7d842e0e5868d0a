// The entities that a write covers, in the order of the file, and how the file refers to each.
#ifndef WS_OUTLINE_H
#define WS_OUTLINE_H

#include "print.h"

typedef struct ws_entry {
    weft_entity entity;
    weft_span name;
    uint32_t parent; // its place plus one; zero at the top
    uint32_t end;    // the place after its last descendant
    uint32_t label;  // not zero if a reference needs one, since no path leads to it alone
    bool in_prefabs;
    bool has_path; // its name, and those above it, can be written and are their parents' only ones
} ws_entry;

typedef struct ws_outline {
    ws_job *job;
    const ws_types *types;
    ws_bytes entries; // of ws_entry: prefabs first, and parents before their children
    ws_bytes places;  // sorted by entity
    ws_map children;  // by parent and name
    ws_bytes path;
    bool wants_labels;
} ws_outline;

static inline uint32_t ws_entry_count(const ws_outline *outline) {
    return (uint32_t)(outline->entries.size / sizeof(ws_entry));
}

static inline ws_entry *ws_entry_at(const ws_outline *outline, uint32_t place) {
    assert(place < ws_entry_count(outline));
    return (ws_entry *)outline->entries.data + place;
}

/// Lists what matches, with its descendants, or with a null query every entity.
bool ws_outline_make(ws_outline *outline, weft_query query);
void ws_outline_free(ws_outline *outline);

/// UINT32_MAX if the entity is not written.
uint32_t ws_place_of(const ws_outline *outline, weft_entity entity);

/// For a printer whose `user` is the outline. If it sets `wants_labels`, the text must be printed
/// again after ws_number_labels.
void ws_put_reference(ws_printer *out, weft_entity entity);
void ws_number_labels(ws_outline *outline);

#endif
