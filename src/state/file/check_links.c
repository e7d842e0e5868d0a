// Checking that the parent and child links of decoded entities form trees.
#include "state/file/decode.h"

typedef struct walk {
    wf_locate_fn *locate;
    const void *user;
    uint64_t reached; // children, from all the roots so far
} walk;

static void *link_at(wf_row at, uint32_t component) {
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component) : WF_NO_SLOT;
    return slot == WF_NO_SLOT ? NULL : wf_cell(at.chunk, slot, at.row);
}

static void *link_of(const walk *state, weft_entity entity, uint32_t component) {
    return link_at(state->locate(entity, state->user), component);
}

// Each child must name the one before it, so the list cannot come round to any child again.
static bool check_children(walk *state, weft_entity parent, const weft_children *children) {
    weft_entity previous = WEFT_NO_ENTITY;
    uint64_t count = 0;
    for (weft_entity child = children->first; child.id; count++) {
        const weft_parent *link = link_of(state, child, WF_PARENT);
        if (!link || link->entity.id != parent.id || link->previous.id != previous.id) return false;
        previous = child;
        child = link->next;
    }
    state->reached += count;
    return count == children->count && previous.id == children->last.id;
}

// Follows only links that have been checked. Each entity has one parent and the root has none, so
// none is met twice.
static bool check_tree(walk *state, weft_entity root) {
    for (weft_entity entity = root;;) {
        const weft_children *children = link_of(state, entity, WF_CHILDREN);
        if (children && !check_children(state, entity, children)) return false;
        weft_entity next = children ? children->first : WEFT_NO_ENTITY;
        while (!next.id) {
            if (entity.id == root.id) return true;
            const weft_parent *link = link_of(state, entity, WF_PARENT);
            next = link->next;
            entity = link->entity;
        }
        entity = next;
    }
}

weft_status wf_decoder_check_links(wf_decoder *decoder, wf_locate_fn *locate, const void *user) {
    walk state = {locate, user};
    uint64_t children = 0;
    bool sound = true, exported = decoder->in->kind == WF_FILE_EXPORT;
    for (uint32_t i = 0; sound && i < decoder->chunks.count; i++) {
        wf_chunk *chunk = decoder->chunks.items[i];
        for (uint32_t row = 0; sound && chunk->archetype->in_hierarchy && row < chunk->count;
             row++) {
            weft_parent *link = link_at((wf_row){chunk, row}, WF_PARENT);
            if (link && exported && !locate(link->entity, user).chunk) {
                *link = (weft_parent){0};
                link = NULL;
            }
            if (link)
                children++;
            else
                sound = check_tree(&state, chunk->entities[row]);
        }
    }
    // A child that no root reaches is in a cycle, or missing from its parent's list.
    if (sound && state.reached == children) return WEFT_OK;
    return wf_corrupt(decoder->in, "its parents and children do not form trees");
}
