// Links in saves and exports.
#include "state/parts/links.h"

enum { LINKS_PER_BLOCK = 8192 };

static uint32_t shape_of(const wf_link *link) {
    return (link->many ? WF_LINKS_MANY : 0U) | (link->symmetric ? WF_LINKS_SYMMETRIC : 0U);
}

static bool is_chosen(const weft_world *world, wf_row_mask *chosen, weft_entity source) {
    if (!chosen) return true;
    wf_row at = wf_row_of_live(world, source);
    return wf_bit_is_set(chosen[at.chunk->id], at.row);
}

typedef struct link_writer {
    wf_encoder *encoder;
    const wf_link *link;
    uint32_t count; // of links in the open block; zero if none is open
    bool any_block;
} link_writer;

static void begin_block(link_writer *self) {
    wf_output *out = &self->encoder->out;
    uint32_t number = wf_describe_link(self->encoder, &self->link->value);
    wf_block_begin(out, WF_BLOCK_LINK);
    wf_put_u32(out, number);
    wf_put_u32(out, shape_of(self->link));
    wf_put_u64(out, self->link->change);
    self->any_block = true;
}

// A long list goes into several blocks.
static void put_source(link_writer *self, weft_entity source, weft_links links) {
    wf_output *out = &self->encoder->out;
    const wf_type *type = &self->link->value.type;
    for (uint32_t done = 0, count; done < links.count; done += count) {
        if (self->count == 0) begin_block(self);
        count = WF_MIN(links.count - done, LINKS_PER_BLOCK - self->count);
        wf_put_u64(out, source.id);
        wf_put_u32(out, count);
        wf_put_bytes(out, links.entities + done, count * sizeof(weft_entity));
        if (links.values)
            wf_put_values(out, type, (const char *)links.values + (size_t)done * type->size, count);
        self->count = (self->count + count) % LINKS_PER_BLOCK;
        if (self->count == 0) wf_block_end(out);
    }
}

void wf_put_links(wf_encoder *encoder, wf_row_mask *chosen) {
    const weft_world *world = encoder->out.world;
    wf_links_tidy(world);
    WF_EACH_LINK(link, world) {
        const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
        link_writer self = {encoder, link};
        for (uint32_t i = 0; link->count > 0 && i < side->pages.count * WF_LINK_PAGE; i++) {
            weft_links links = wf_list_read(side, i);
            if (links.count > 0 && is_chosen(world, chosen, wf_entity_at(link->table, i)))
                put_source(&self, wf_entity_at(link->table, i), links);
        }
        // A change filter may have yet to see that the last link has ended.
        bool empty_block = !self.any_block && !chosen && link->change != 0;
        if (empty_block) begin_block(&self);
        if (empty_block || self.count > 0) wf_block_end(&encoder->out);
    }
}

static weft_status no_memory(const wf_decoder *decoder) {
    wf_no_memory(decoder->schema.world, "reading saved links");
    return WEFT_ERROR_MEMORY;
}

static weft_status read_source(wf_decoder *decoder, wf_saved_links *links, wf_saved_type *saved,
                               wf_cursor *payload) {
    wf_schema *schema = &decoder->schema;
    const wf_link *link = (const wf_link *)saved->component;
    weft_entity source = {wf_get_u64(payload)};
    uint32_t count = wf_get_u32(payload), first;
    const char *targets = wf_get(payload, (uint64_t)count * sizeof(weft_entity));
    wf_view values = {(char *)wf_get(payload, (uint64_t)count * saved->size), saved->size};
    WF_TRY(wf_whole(decoder->in, payload));
    if (!link || count == 0) return WEFT_OK;
    wf_link_arrays *arrays = wf_drafts_extend(schema->world, &links->drafts, link, count, &first);
    if (!arrays) return no_memory(decoder);
    if (!link->many &&
        (count > 1 || (first > 0 && arrays->sources.items[first - 1].id == source.id)))
        WF_TRY(wf_schema_lose(schema, "several targets of %s for one source: register it as many",
                              saved->name));
    for (uint32_t i = 0; i < count; i++) arrays->sources.items[first + i] = source;
    memcpy(arrays->targets.items + first, targets, count * sizeof(weft_entity));
    size_t size = link->value.type.size;
    return wf_values_load(schema, saved, values,
                          (wf_view){arrays->values.data + first * size, size}, count);
}

static bool cover_kinds(const wf_decoder *decoder, wf_saved_links *links) {
    const weft_world *world = decoder->schema.world;
    if (links->built.count > 0) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &links->built, wf_store_of(world)->links.count))
        return false;
    WF_EACH_LINK(link, world) {
        WF_VEC_PUSH(&links->built, wf_link_blank(link, decoder->table));
    }
    return true;
}

weft_status wf_saved_links_read(wf_decoder *decoder, wf_saved_links *links, wf_cursor *payload) {
    wf_schema *schema = &decoder->schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(schema, payload, WF_CLASS_LINK, &saved));
    uint32_t shape = wf_get_u32(payload);
    uint64_t change = wf_get_u64(payload);
    WF_TRY(wf_whole(decoder->in, payload));
    if (shape > (WF_LINKS_MANY | WF_LINKS_SYMMETRIC))
        return wf_too_new(decoder->in, "a shape of link");
    if (change > decoder->clock.change) return wf_corrupt(decoder->in, "a change is dated ahead");
    if (!cover_kinds(decoder, links)) return no_memory(decoder);
    const wf_link *link = (const wf_link *)saved->component;
    if (link) links->built.items[link->index].change = change;
    if (payload->left == 0) return WEFT_OK;
    WF_TRY(wf_schema_plan(schema, saved));
    schema->migrated |= link && shape != shape_of(link);
    if (link && shape_of(link) == WF_LINKS_SYMMETRIC && !(shape & WF_LINKS_SYMMETRIC))
        WF_TRY(
            wf_schema_lose(schema, "links %s that are not in pairs: drop symmetric", saved->name));
    while (payload->left > 0) WF_TRY(read_source(decoder, links, saved, payload));
    return WEFT_OK;
}

// Leaves out the links to dead targets, of a kind that no longer keeps them.
static weft_status drop_history(wf_decoder *decoder, const wf_link *link, wf_link_arrays *arrays) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < arrays->sources.count; i++)
        if (!wf_has_died(decoder->table, arrays->targets.items[i]))
            wf_draft_move(link, arrays, kept++, i);
    if (kept == arrays->sources.count) return WEFT_OK;
    arrays->sources.count = kept;
    return wf_schema_lose(&decoder->schema, "links %s to dead targets: give it WEFT_LINK_KEEP",
                          wf_link_name(link));
}

weft_status wf_saved_links_build(wf_decoder *decoder, wf_saved_links *links) {
    const weft_world *world = decoder->schema.world;
    for (uint32_t i = 0; i < links->drafts.count; i++) {
        wf_link *link = &links->built.items[i];
        if (link->rule != WEFT_LINK_KEEP)
            WF_TRY(drop_history(decoder, link, &links->drafts.items[i]));
        wf_new_links pairs = wf_draft_links(link, &links->drafts.items[i]);
        uint64_t change = link->change;
        uint32_t bad;
        weft_status status = wf_links_add(world, &pairs, &bad);
        if (status == WEFT_ERROR_MEMORY) return no_memory(decoder);
        if (status != WEFT_OK) return wf_corrupt(decoder->in, "a link names no entity");
        link->change = change;
    }
    return WEFT_OK;
}

void wf_saved_links_free(const weft_world *world, wf_saved_links *links) {
    wf_drafts_free(world, &links->drafts);
    for (uint32_t i = 0; i < links->built.count; i++) wf_link_clear(world, &links->built.items[i]);
    WF_VEC_FREE(&world->allocator, &links->built);
}
