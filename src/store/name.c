// Names and paths as text.
#include "store/name.h"

#include <stdio.h>
#include <weft/hierarchy.h>
#include <weft/name.h>

enum { SEGMENT_SIZE = 2 * WEFT_MAX_NAME + 2 }; // every byte escaped, and a slash

weft_span wf_row_name(const wf_component *names, wf_row at) {
    uint32_t slot = names ? wf_slot_of(at.chunk->archetype, names->index) : WF_NO_SLOT;
    if (slot == WF_NO_SLOT) return (weft_span){"", 0};
    weft_span name = wf_buffer_span(names, wf_cell(at.chunk, slot, at.row));
    if (name.count > 0)
        name.count = (uint32_t)strnlen(name.data, WF_MIN(name.count, WEFT_MAX_NAME));
    return name;
}

weft_entity wf_row_parent(wf_row at) {
    uint32_t slot = wf_slot_of(at.chunk->archetype, WF_PARENT);
    if (slot == WF_NO_SLOT) return WEFT_NO_ENTITY;
    return ((const weft_parent *)wf_cell(at.chunk, slot, at.row))->entity;
}

bool wf_reads_as_id(const char *text, size_t size, weft_entity *out) {
    uint64_t halves[2] = {0};
    size_t at = 0;
    for (int half = 0; half < 2; half++) {
        size_t start = at;
        for (; at < size && text[at] >= '0' && text[at] <= '9' && halves[half] <= UINT32_MAX; at++)
            halves[half] = halves[half] * 10 + (uint64_t)(text[at] - '0');
        if (at == start || halves[half] > UINT32_MAX) return false;
        if (half == 0 && (at == size || text[at++] != ':')) return false;
    }
    out->id = halves[1] << 32 | halves[0];
    return at == size;
}

// One entity's part of a path, after a slash. Returns its length.
static size_t write_segment(const weft_world *world, wf_row at, char out[SEGMENT_SIZE]) {
    weft_span name = wf_row_name(wf_store_of(world)->names, at);
    const char *bytes = name.data;
    weft_entity entity = at.chunk->entities[at.row];
    if (name.count == 0)
        return (size_t)snprintf(out, SEGMENT_SIZE, "/%u:%u", WF_ENTITY_ARGS(entity));
    size_t length = 0;
    out[length++] = '/';
    if (wf_reads_as_id(bytes, name.count, &entity)) out[length++] = '\\';
    for (uint32_t i = 0; i < name.count; i++) {
        if (bytes[i] == '/' || bytes[i] == '\\') out[length++] = '\\';
        out[length++] = bytes[i];
    }
    return length;
}

// Zero unless `from` is null or an ancestor.
static size_t path_length(const weft_world *world, weft_entity from, weft_entity entity) {
    char segment[SEGMENT_SIZE];
    size_t length = 0;
    do {
        wf_row at = wf_row_of_live(world, entity);
        length += write_segment(world, at, segment);
        entity = wf_row_parent(at);
    } while (entity.id && entity.id != from.id);
    return entity.id == from.id ? length - 1 : 0;
}

// Stores the bytes from `begin` up to `end` of a path of this length. It is made from its end.
static void write_path(const weft_world *world, weft_entity entity, size_t length, size_t begin,
                       size_t end, char *out) {
    out[end - begin] = '\0';
    while (length > begin) {
        char segment[SEGMENT_SIZE];
        wf_row at = wf_row_of_live(world, entity);
        for (size_t left = write_segment(world, at, segment); left-- > 0 && length > begin;)
            if (--length < end) out[length - begin] = segment[left];
        entity = wf_row_parent(at);
    }
}

size_t weft_name_path(const weft_world *world, weft_entity from, weft_entity entity, char *out,
                      size_t capacity) {
    wf_row at;
    if (out && capacity > 0) *out = '\0';
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_row_get(world, entity, __func__, &at) ||
        (from.id && wf_row_get(world, from, __func__, &at)) ||
        (capacity > 0 && wf_require(world, out, __func__, "out")))
        return 0;
    size_t length = path_length(world, from, entity);
    if (length == 0)
        wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: %s is not below %s: start from a null entity",
                __func__, WF_NAMED(world, entity), WF_NAMED(world, from));
    else if (capacity > 0)
        write_path(world, entity, length, 0, WF_MIN(length, capacity - 1), out);
    return length;
}

wf_entity_text wf_entity_text_of(const weft_world *world, weft_entity entity) {
    wf_entity_text out;
    size_t used =
        (size_t)snprintf(out.text, sizeof out.text, WF_ENTITY_FORMAT, WF_ENTITY_ARGS(entity));
    wf_row at = wf_row_of(world, entity);
    if (!at.chunk || wf_row_name(wf_store_of(world)->names, at).count == 0) return out;
    char path[WF_SHORT_PATH_SIZE];
    size_t length = path_length(world, WEFT_NO_ENTITY, entity);
    size_t cut = length - WF_MIN(length, sizeof path - 1);
    write_path(world, entity, length, cut, length, path);
    const char *shown = path;
    while (cut > 0 && (*shown & 0xC0) == 0x80) shown++; // the rest of a character that was cut
    (void)snprintf(out.text + used, sizeof out.text - used, " \"%s%s\"", cut > 0 ? "..." : "",
                   shown);
    return out;
}
