// Registering the components and kinds of link that a file describes, for a reader with no program.
#include "state/file/schema.h"
#include "store/links/link.h"

typedef struct survey {
    wf_schema schema;
    WF_VEC(wf_saved_type *) types; // in the file's order
} survey;

static weft_status note_type(survey *s, wf_input_stream *in, wf_cursor *payload) {
    wf_cursor start = *payload;
    WF_TRY(wf_schema_read(&s->schema, payload, false));
    wf_saved_type *saved = wf_map_get(&s->schema.types, wf_get_u32(&start));
    return WF_VEC_ADD(&in->world->allocator, &s->types, saved)
               ? WEFT_OK
               : wf_no_memory(in->world, "reading a saved type");
}

// A type's block does not say that it has enable bits. Its columns do, where a row is switched off.
static weft_status note_columns(survey *s, wf_input_stream *in, wf_cursor *payload) {
    uint64_t rows = wf_get_u32(payload);
    uint32_t columns = wf_get_u32(payload);
    wf_get(payload, sizeof(uint64_t) + rows * sizeof(weft_entity));
    for (uint32_t i = 0; i < columns; i++) {
        wf_saved_type *saved;
        WF_TRY(wf_schema_get(&s->schema, payload, WF_CLASS_COMPONENT, &saved));
        wf_get_u64(payload);
        uint32_t flags = wf_get_u32(payload);
        saved->block_flags |= flags;
        if (flags & WF_COLUMN_HAS_BITS) wf_get(payload, (rows + 7) / 8);
        wf_get_sized(payload);
    }
    return wf_whole(in, payload);
}

static weft_status note_links(survey *s, wf_input_stream *in, wf_cursor *payload) {
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(&s->schema, payload, WF_CLASS_LINK, &saved));
    saved->block_flags |= wf_get_u32(payload);
    return wf_whole(in, payload);
}

static weft_status read_blocks(survey *s, wf_input_stream *in) {
    for (;;) {
        wf_block block;
        WF_TRY(wf_input_block(in, &block));
        switch (block.tag) {
        case WF_BLOCK_DONE: return WEFT_OK;
        case WF_BLOCK_TYPE: WF_TRY(note_type(s, in, &block.payload)); break;
        case WF_BLOCK_ROWS: WF_TRY(note_columns(s, in, &block.payload)); break;
        case WF_BLOCK_LINK: WF_TRY(note_links(s, in, &block.payload)); break;
        default: break;
        }
    }
}

// Gives the packed fields the offsets that they would have in a C struct, and returns its size.
static size_t spread_fields(wf_saved_type *saved, size_t *align) {
    size_t size = 0;
    *align = 1;
    for (uint32_t i = 0; i < saved->fields.count; i++) {
        weft_field *field = &saved->fields.items[i];
        size_t scalar = WEFT_SCALAR_SIZE(field->scalar);
        field->offset = (uint32_t)wf_round_up(size, scalar);
        size = field->offset + scalar * field->count;
        *align = WF_MAX(*align, scalar);
    }
    return saved->fields.count ? wf_round_up(size, *align) : saved->size;
}

static weft_status register_component(weft_world *world, wf_saved_type *saved) {
    static const weft_kind kinds[] = {
        [WF_ENCODING_NONE] = WEFT_KIND_TAG,      [WF_ENCODING_VALUES] = WEFT_KIND_PLAIN,
        [WF_ENCODING_LANES] = WEFT_KIND_SPLIT,   [WF_ENCODING_SHARED] = WEFT_KIND_SHARED,
        [WF_ENCODING_BUFFER] = WEFT_KIND_BUFFER, [WF_ENCODING_HOOKED] = WEFT_KIND_TAG,
    };
    weft_component_desc desc = {.name = saved->name,
                                .kind = kinds[saved->encoding],
                                .field_list = saved->fields.items,
                                .field_count = saved->fields.count,
                                .enableable = saved->block_flags & WF_COLUMN_HAS_BITS};
    desc.size = spread_fields(saved, &desc.align);
    wf_component *added;
    return wf_component_add(world, &desc, &added);
}

static weft_status register_link(weft_world *world, wf_saved_type *saved) {
    weft_link_desc desc = {.name = saved->name,
                           .many = saved->block_flags & WF_LINKS_MANY,
                           .symmetric = saved->block_flags & WF_LINKS_SYMMETRIC,
                           .on_target_death = WEFT_LINK_KEEP,
                           .field_list = saved->fields.items,
                           .field_count = saved->fields.count};
    desc.size = spread_fields(saved, &desc.align);
    wf_link *added;
    return wf_link_add(world, &desc, &added);
}

weft_status weft_load_types(weft_world *world, const weft_load_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    wf_input_stream in;
    WF_TRY(wf_input_open(&in, world, desc, __func__));
    survey s = {{world, &in, desc}};
    weft_status status = read_blocks(&s, &in);
    for (uint32_t i = 0; status == WEFT_OK && i < s.types.count; i++) {
        wf_saved_type *saved = s.types.items[i];
        if (saved->type || saved->class == WF_CLASS_CHANNEL) continue;
        status = (saved->class == WF_CLASS_LINK ? register_link : register_component)(world, saved);
    }
    WF_VEC_FREE(&world->allocator, &s.types);
    wf_schema_free(&s.schema);
    wf_input_close(&in);
    return status;
}
