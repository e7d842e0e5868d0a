// Writing types, values and blocks of rows.
#include "state/file/encode.h"

#include "query/query.h"

wf_encoding wf_encoding_of(const wf_component *component) {
    if (component->transient) return WF_ENCODING_NONE;
    switch (component->kind) {
    case WEFT_KIND_PLAIN: return component->hooks.save ? WF_ENCODING_HOOKED : WF_ENCODING_VALUES;
    case WEFT_KIND_SPLIT: return WF_ENCODING_LANES;
    case WEFT_KIND_SHARED: return WF_ENCODING_SHARED;
    case WEFT_KIND_BUFFER: return WF_ENCODING_BUFFER;
    default: return WF_ENCODING_NONE;
    }
}

uint32_t wf_packed_size(const wf_type *type) {
    if (!type->padded) return type->size;
    uint32_t size = 0;
    for (uint32_t i = 0; i < type->fields.count; i++)
        size += WEFT_SCALAR_SIZE(type->fields.items[i].scalar) * type->fields.items[i].count;
    return size;
}

weft_status wf_check_savable(const weft_world *world, const wf_component *component) {
    if (!wf_has_hooks(component) || component->hooks.save || component->transient) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_SCHEMA,
                   "%s has hooks, so its bytes may hold pointers: give it save and load "
                   "hooks, or make it transient",
                   component->type.name);
}

static uint32_t describe(wf_encoder *encoder, uint32_t number, wf_type_class class,
                         wf_encoding encoding, const wf_type *type) {
    uint64_t *word = &encoder->described[number / 64], bit = 1ULL << (number % 64);
    if (*word & bit) return number;
    *word |= bit;
    wf_output *out = &encoder->out;
    bool opaque = wf_encoding_is_opaque(encoding);
    uint32_t field_count = opaque ? 0 : type->fields.count;
    wf_block_begin(out, WF_BLOCK_TYPE);
    wf_put_u32(out, number);
    wf_put_u32(out, class);
    wf_put_u32(out, encoding);
    wf_put_text(out, type->name);
    wf_put_u32(out, opaque ? 0 : wf_packed_size(type));
    wf_put_u32(out, field_count);
    for (uint32_t i = 0; i < field_count; i++) {
        wf_put_text(out, type->fields.items[i].name);
        wf_put_u32(out, type->fields.items[i].scalar);
        wf_put_u32(out, type->fields.items[i].count);
    }
    wf_block_end(out);
    return number;
}

uint32_t wf_describe_component(wf_encoder *encoder, const wf_component *component) {
    return describe(encoder, component->index, WF_CLASS_COMPONENT, wf_encoding_of(component),
                    &component->type);
}

uint32_t wf_describe_channel(wf_encoder *encoder, const wf_channel *channel) {
    return describe(encoder, WEFT_MAX_COMPONENTS + 1 + channel->index, WF_CLASS_CHANNEL,
                    channel->type.size > 0 ? WF_ENCODING_VALUES : WF_ENCODING_NONE, &channel->type);
}

uint32_t wf_describe_link(wf_encoder *encoder, const wf_component *value) {
    return describe(encoder, value->index, WF_CLASS_LINK, wf_encoding_of(value), &value->type);
}

void wf_put_values(wf_output *out, const wf_type *type, const void *values, size_t count) {
    if (!type->padded || count == 0) {
        wf_put_bytes(out, values, type->size * count);
        return;
    }
    size_t packed = wf_packed_size(type);
    char *to = wf_put_room(out, packed * count);
    const weft_field *field = type->fields.items, *last = field + type->fields.count;
    while (to && field < last) {
        uint32_t begin = field->offset, end = begin;
        for (; field < last && field->offset == end; field++)
            end += WEFT_SCALAR_SIZE(field->scalar) * field->count;
        wf_copy_strided(to, packed, (const char *)values + begin, type->size, end - begin, count);
        to += end - begin;
    }
}

static bool take_from_hook(const void *data, size_t size, void *user) {
    wf_output *out = user;
    wf_put_bytes(out, data, size);
    return out->status == WEFT_OK;
}

void wf_put_value(wf_output *out, const wf_component *component, const void *value) {
    if (!component->hooks.save) {
        wf_put_values(out, &component->type, value, 1);
        return;
    }
    size_t start = wf_put_sized(out);
    if (out->status != WEFT_OK) return;
    if (!component->hooks.save(value, &(weft_writer){take_from_hook, out}, component->user) &&
        out->status == WEFT_OK)
        out->status = wf_fail(out->world, WEFT_ERROR_CALLBACK, "the save hook of %s failed",
                              component->type.name);
    wf_put_size(out, start);
}

// The rows of a chunk that go into a block.
typedef struct selection {
    const wf_chunk *chunk;
    uint32_t rows, run_count;
    struct run {
        uint16_t row, count;
    } runs[WEFT_CHUNK_ROWS / 2];
} selection;

#define EACH_RUN(of, rows)                                                                         \
    for (const struct run *of = (rows)->runs; /* NOLINT(bugprone-macro-parentheses) */             \
         (of) < (rows)->runs + (rows)->run_count; (of)++)

static void select_rows(selection *rows, const wf_chunk *chunk, const uint64_t *mask) {
    rows->chunk = chunk;
    rows->rows = mask ? 0 : chunk->count;
    rows->run_count = mask ? 0 : 1;
    rows->runs[0] = (struct run){0, (uint16_t)chunk->count};
    for (uint32_t begin, end = 0; mask && wf_mask_next_run(mask, chunk->count, &begin, &end);) {
        rows->runs[rows->run_count++] = (struct run){(uint16_t)begin, (uint16_t)(end - begin)};
        rows->rows += end - begin;
    }
}

// Writes the column's flags, and its enable bits if any row is switched off.
static void put_bits(wf_output *out, const selection *rows, const wf_column *column) {
    uint64_t off[WF_MASK_WORDS] = {0}, any = 0;
    if (column->off && rows->rows == rows->chunk->count) {
        memcpy(off, column->off, sizeof off);
    } else if (column->off) {
        uint32_t at = 0;
        EACH_RUN(of, rows) {
            for (uint32_t i = 0; i < of->count; i++, at++)
                off[at / 64] |= (uint64_t)!wf_row_enabled(column, of->row + i) << (at % 64);
        }
    }
    for (uint32_t word = 0; word < WF_MASK_WORDS; word++) any |= off[word];
    wf_put_u32(out, any ? WF_COLUMN_HAS_BITS : 0);
    if (any) wf_put_bytes(out, off, (rows->rows + 7) / 8);
}

static void put_cells(wf_output *out, const wf_chunk *chunk, uint32_t slot, struct run run) {
    const wf_component *component = chunk->archetype->slots[slot].component;
    for (uint32_t row = run.row; row < (uint32_t)run.row + run.count; row++) {
        const void *cell = wf_cell(chunk, slot, row);
        if (component->kind == WEFT_KIND_BUFFER) {
            weft_span span = wf_buffer_span(component, cell);
            wf_put_u32(out, span.count);
            wf_put_values(out, &component->type, span.data, span.count);
        } else {
            wf_put_value(out, component, cell);
        }
    }
}

static void put_column(wf_output *out, const selection *rows, uint32_t slot) {
    const wf_chunk *chunk = rows->chunk;
    const wf_component *component = chunk->archetype->slots[slot].component;
    switch (wf_encoding_of(component)) {
    case WF_ENCODING_NONE: break;
    case WF_ENCODING_SHARED: wf_put_value(out, component, wf_cell(chunk, slot, 0)); break;
    case WF_ENCODING_VALUES:
        EACH_RUN(of, rows) {
            wf_put_values(out, &component->type, wf_cell(chunk, slot, of->row), of->count);
        }
        break;
    case WF_ENCODING_LANES:
        for (uint32_t i = 0; i < component->lanes.count; i++) {
            wf_lane lane = component->lanes.items[i];
            EACH_RUN(of, rows) {
                wf_put_bytes(out, wf_lane_at(chunk, slot, lane, of->row), lane.size * of->count);
            }
        }
        break;
    default: EACH_RUN(of, rows) { put_cells(out, chunk, slot, *of);
        }
    }
}

static uint64_t switch_mark(const wf_chunk *chunk, uint32_t slot, bool enabled) {
    const wf_column *column = &chunk->columns[slot];
    uint64_t change = column->off ? *wf_switch_change(column, enabled) : 0;
    return change > chunk->change ? change : 0;
}

static void put_switch_marks(wf_output *out, const wf_chunk *chunk) {
    uint32_t slot_count = chunk->archetype->slot_count;
    uint64_t any = 0;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        any |= switch_mark(chunk, slot, false) | switch_mark(chunk, slot, true);
    if (!any) return;
    wf_put_u32(out, WF_SWITCH_MARKS);
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        wf_put_u64(out, switch_mark(chunk, slot, false));
        wf_put_u64(out, switch_mark(chunk, slot, true));
    }
}

void wf_put_rows(wf_encoder *encoder, const wf_chunk *chunk, const uint64_t *mask) {
    wf_output *out = &encoder->out;
    const wf_archetype *archetype = chunk->archetype;
    selection rows;
    select_rows(&rows, chunk, mask);
    if (rows.rows == 0 || out->status != WEFT_OK) return;
    uint32_t numbers[WEFT_MAX_ENTITY_COMPONENTS], slot_count = archetype->slot_count;
    for (uint32_t slot = 0; slot < slot_count; slot++)
        numbers[slot] = wf_describe_component(encoder, archetype->slots[slot].component);
    wf_block_begin(out, WF_BLOCK_ROWS);
    wf_put_u32(out, rows.rows);
    wf_put_u32(out, slot_count);
    wf_put_u64(out, chunk->change);
    EACH_RUN(of, &rows) {
        wf_put_bytes(out, chunk->entities + of->row, of->count * sizeof(weft_entity));
    }
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        wf_put_u32(out, numbers[slot]);
        wf_put_u64(out, wf_column_change(chunk, slot));
        put_bits(out, &rows, &chunk->columns[slot]);
        size_t start = wf_put_sized(out);
        put_column(out, &rows, slot);
        wf_put_size(out, start);
    }
    put_switch_marks(out, chunk);
    wf_block_end(out);
}
