// What the world keeps about the places that hold provisional handles. See handle_sites.h.
#ifndef WF_COMMAND_HANDLE_STATE_H
#define WF_COMMAND_HANDLE_STATE_H

#include "store/store.h"

typedef struct wf_postponed wf_postponed;

/// One field that holds a provisional handle, or one command that waits for a spawn.
typedef struct wf_site {
    weft_entity handle; // null once the site has been dealt with
    weft_entity owner;  // of the field; null for a singleton, or from wf_page_owner
    union {
        size_t offset;           // of the field, in the struct or in the buffer's elements
        wf_postponed *postponed; // if `component` is zero
    };
    uint32_t component;
    uint32_t next; // one more than the index of the site linked before it for the same handle
} wf_site;

/// A chunk to search.
typedef struct wf_suspect {
    wf_chunk *chunk;
    uint32_t first_site, site_count;
} wf_suspect;

typedef struct wf_sites {
    WF_VEC(wf_site) list;
    uint32_t linked;    // the first sites, which are in their handles' lists or dealt with
    uint32_t open;      // sites that have yet to be dealt with
    uint32_t shared;    // those of them that are in shared values
    uint32_t postponed; // commands, whether they still wait or are ready
    wf_postponed *first_ready, *last_ready;
    bool incomplete;    // memory ran out, so rewriting goes through the whole world
    bool out_of_order;  // a system's stream may name a spawn of a later one; set atomically
    wf_bytes new_value; // of a shared component

    // The next search.
    WF_VEC(wf_suspect) suspects;
    WF_VEC(bool) is_suspect; // by chunk id; its count is not used
    uint64_t searched;       // chunks, ever; for tests
    bool wanted;             // from the first suspect to the end of the playback
    uint64_t since;          // the least change number of a write that may have stored a handle
    uint64_t first_stamp;    // no column with a lower content stamp holds one of the user's

    // A bit for each component that a change filter may have shown with provisional handles in it.
    uint64_t filtered[WEFT_MAX_COMPONENTS / 64];
    bool any_filtered;
} wf_sites;

#endif
