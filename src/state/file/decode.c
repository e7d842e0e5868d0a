// Reading a state's blocks, and building its rows in chunks that are not yet the world's.
#include "state/file/decode.h"

#include <math.h>

static weft_status no_memory(const wf_decoder *decoder) {
    wf_no_memory(decoder->schema.world, "loading entities");
    return WEFT_ERROR_MEMORY;
}

static weft_status read_head(wf_decoder *decoder) {
    wf_block block;
    do WF_TRY(wf_input_block(decoder->in, &block));
    while (wf_block_optional(block.tag));
    if (block.tag != WF_BLOCK_HEAD) return wf_corrupt(decoder->in, "its first block is missing");
    wf_cursor *payload = &block.payload;
    wf_clock *clock = &decoder->clock;
    decoder->schema.version = wf_get_u32(payload);
    wf_get_into(payload, &decoder->fixed_dt, sizeof(float));
    decoder->max_ticks = wf_get_u32(payload);
    clock->step = wf_get_u64(payload);
    clock->tick = wf_get_u64(payload);
    wf_get_into(payload, &clock->time, sizeof(double));
    wf_get_into(payload, &clock->banked, sizeof(double));
    clock->dropped_ticks = wf_get_u64(payload);
    clock->skipped_commands = wf_get_u64(payload);
    clock->change = wf_get_u64(payload);
    clock->flushes = wf_get_u64(payload);
    WF_TRY(wf_whole(decoder->in, payload));
    // No run gets a counter halfway round, so one that starts below that never wraps.
    if ((clock->step | clock->tick | clock->change) > INT64_MAX || clock->change == 0 ||
        !isfinite(clock->time) || clock->time < 0 ||
        !(clock->banked >= 0 && clock->banked <= decoder->fixed_dt) || !isfinite(decoder->fixed_dt))
        return wf_corrupt(decoder->in, "its clock is impossible");
    return WEFT_OK;
}

// One block of rows, taken apart. Columns that are kept are listed by slot.
typedef struct rows_block {
    uint32_t count;
    uint64_t change;
    const char *entities;
    wf_archetype *archetype;
    uint32_t columns_read;
    bool scatters; // a component has become shared, so each row may go to another group
    struct marks {
        uint64_t change;
        const char *off;      // NULL if every row is switched on
        uint32_t place;       // of the column in the block
        uint64_t switched[2]; // off and on
    } marks[WEFT_MAX_ENTITY_COMPONENTS];
} rows_block;

// Reads a column, and keeps it in the order of component indices unless it is dropped.
static weft_status read_column(wf_decoder *decoder, wf_cursor *payload, rows_block *rows,
                               wf_set *set) {
    wf_schema *schema = &decoder->schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(schema, payload, WF_CLASS_COMPONENT, &saved));
    struct marks marks = {wf_get_u64(payload), .place = rows->columns_read++};
    uint32_t flags = wf_get_u32(payload);
    if (flags & ~(uint32_t)WF_COLUMN_HAS_BITS) return wf_too_new(decoder->in, "a kind of column");
    if (flags) marks.off = wf_get(payload, (rows->count + 7) / 8);
    wf_column_reader reader;
    WF_TRY(wf_column_open(schema, &reader, saved, wf_get_sized(payload), rows->count));
    if (marks.change > decoder->clock.change)
        return wf_corrupt(decoder->in, "a change is dated ahead");
    WF_TRY(wf_schema_plan(schema, saved));
    const wf_component *component = saved->component;
    if (!component) return WEFT_OK;
    if (marks.off && !component->enableable) {
        marks.off = NULL;
        WF_TRY(wf_schema_lose(schema, "%s switched off: make it enableable", saved->name));
    }
    uint32_t slot = set->count;
    while (slot > 0 && set->items[slot - 1] > component->index) slot--;
    if (slot > 0 && set->items[slot - 1] == component->index)
        return wf_schema_lose(schema, "a second %s on one entity: check the aliases",
                              component->type.name);
    if (!WF_VEC_ROOM(&schema->world->allocator, &decoder->readers)) return no_memory(decoder);
    memmove(rows->marks + slot + 1, rows->marks + slot, (set->count - slot) * sizeof marks);
    rows->marks[slot] = marks;
    WF_VEC_INSERT(&decoder->readers, slot, reader);
    WF_VEC_INSERT(set, slot, (uint16_t)component->index);
    rows->scatters |= component->kind == WEFT_KIND_SHARED && !saved->valueless &&
                      saved->encoding != WF_ENCODING_SHARED;
    return WEFT_OK;
}

// Other bytes after the columns are a later version's, and are ignored.
static weft_status read_switch_marks(wf_decoder *decoder, wf_cursor rest, rows_block *rows,
                                     uint32_t slot_count) {
    const size_t size = sizeof rows->marks->switched;
    if (wf_get_u32(&rest) != WF_SWITCH_MARKS) return WEFT_OK;
    const char *all = wf_get(&rest, rows->columns_read * size);
    WF_TRY(wf_whole(decoder->in, &rest));
    for (struct marks *marks = rows->marks; marks < rows->marks + slot_count; marks++) {
        memcpy(marks->switched, all + marks->place * size, size);
        if (WF_MAX(marks->switched[0], marks->switched[1]) > decoder->clock.change)
            return wf_corrupt(decoder->in, "a change is dated ahead");
    }
    return WEFT_OK;
}

// Finds the decoded group for the next row.
static weft_status find_group(wf_decoder *decoder, wf_archetype *archetype,
                              wf_decoded_group **out) {
    weft_world *world = decoder->schema.world;
    const void *values[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        wf_column_reader *reader = &decoder->readers.items[slot];
        values[slot] = reader->saved->value;
        if (archetype->slots[slot].component->kind == WEFT_KIND_SHARED)
            WF_TRY(wf_cell_load(&decoder->schema, reader, reader->saved->value));
    }
    if (!WF_VEC_ROOM(&world->allocator, &decoder->groups) ||
        !wf_map_room(&world->allocator, &decoder->group_places))
        return no_memory(decoder);
    wf_group *group;
    WF_TRY(wf_group_pin(world, archetype, values, &group));
    uint32_t place = wf_decoded_group_place(decoder, group);
    if (place == UINT32_MAX) {
        place = decoder->groups.count;
        WF_VEC_PUSH(&decoder->groups, (wf_decoded_group){.group = group});
        wf_map_put(&decoder->group_places, (uintptr_t)group, (void *)((uintptr_t)place + 1));
    } else {
        wf_group_unpin(world, group);
    }
    *out = &decoder->groups.items[place];
    return WEFT_OK;
}

// Makes room in the group's last chunk, and lowers `*count` to what that can take.
static weft_status make_room(wf_decoder *decoder, wf_decoded_group *decoded, uint32_t *count) {
    weft_world *world = decoder->schema.world;
    const wf_archetype *archetype = decoded->group->archetype;
    wf_chunk *chunk = decoded->last;
    if (chunk && chunk->count < WEFT_CHUNK_ROWS) {
        *count = WF_MIN(*count, WEFT_CHUNK_ROWS - chunk->count);
        uint32_t capacity = wf_chunk_capacity(archetype, chunk->count + *count);
        uint64_t layout_version = world->layout_version; // none of the world's rows moves
        bool roomy = capacity <= chunk->capacity || wf_chunk_resize(world, chunk, capacity);
        world->layout_version = layout_version;
        return roomy ? WEFT_OK : no_memory(decoder);
    }
    if (!WF_VEC_ROOM(&world->allocator, &decoder->chunks)) return no_memory(decoder);
    chunk = wf_chunk_create(world, decoded->group, wf_chunk_capacity(archetype, *count));
    if (!chunk) return no_memory(decoder);
    chunk->id = decoder->chunks.count;
    WF_VEC_PUSH(&decoder->chunks, chunk);
    decoded->last = chunk;
    decoded->chunk_count++;
    return WEFT_OK;
}

// Fills `count` cells past the chunk's rows, or on failure leaves none.
static weft_status load_column(wf_decoder *decoder, wf_chunk *chunk, uint32_t slot,
                               uint32_t count) {
    wf_column_reader *reader = &decoder->readers.items[slot];
    const wf_saved_type *saved = reader->saved;
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->size == 0) return WEFT_OK;
    if (!of->component->owns && (saved->valueless || wf_encoding_has_fixed_size(saved->encoding))) {
        wf_view to = {chunk->columns[slot].data, of->size, chunk->count,
                      of->split ? chunk->lane_rows : 0};
        WF_TRY(wf_values_load(&decoder->schema, saved, reader->view, to, count));
        reader->view.row += count;
        return WEFT_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        void *cell = of->split ? saved->value : wf_cell(chunk, slot, chunk->count + i);
        weft_status status = wf_cell_load(&decoder->schema, reader, cell);
        if (status != WEFT_OK) {
            wf_cells_destroy(decoder->schema.world, of->component,
                             wf_cell(chunk, slot, chunk->count), i);
            return status;
        }
        if (of->split) wf_row_write(chunk, slot, chunk->count + i, cell);
    }
    return WEFT_OK;
}

static void load_bits(const wf_column *column, uint32_t to, const char *off, uint32_t from,
                      uint32_t count) {
    uint32_t done = 0;
    assert(column->off && off);
    if ((to | from) % 8 == 0) {
        memcpy((char *)column->off + to / 8, off + from / 8, count / 8);
        done = count / 8 * 8;
    }
    for (; done < count; done++)
        wf_row_enable(column, to + done,
                      !((uint8_t)off[(from + done) / 8] >> ((from + done) % 8) & 1));
}

// Appends `count` of the block's rows, from `first` on, to a chunk that has room.
static weft_status load_run(wf_decoder *decoder, const rows_block *rows, uint32_t first,
                            uint32_t count, wf_chunk *chunk) {
    const wf_archetype *archetype = chunk->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        wf_column *column = &chunk->columns[slot];
        const struct marks *marks = &rows->marks[slot];
        weft_status status = load_column(decoder, chunk, slot, count);
        while (status != WEFT_OK && slot-- > 0)
            if (archetype->slots[slot].component->owns)
                wf_cells_destroy(decoder->schema.world, archetype->slots[slot].component,
                                 wf_cell(chunk, slot, chunk->count), count);
        WF_TRY(status);
        column->change = WF_MAX(column->change, marks->change);
        for (int on = 0; column->off && on < 2; on++)
            *wf_switch_change(column, on) =
                WF_MAX(*wf_switch_change(column, on), marks->switched[on]);
        if (marks->off) load_bits(column, chunk->count, marks->off, first, count);
    }
    memcpy(chunk->entities + chunk->count, rows->entities + first * sizeof(weft_entity),
           count * sizeof(weft_entity));
    chunk->change = WF_MAX(chunk->change, rows->change);
    chunk->count += count;
    decoder->rows += count;
    return WEFT_OK;
}

static weft_status read_rows(wf_decoder *decoder, wf_cursor *payload) {
    rows_block rows;
    rows.count = wf_get_u32(payload);
    uint32_t column_count = wf_get_u32(payload);
    rows.change = wf_get_u64(payload);
    rows.entities = wf_get(payload, (uint64_t)rows.count * sizeof(weft_entity));
    rows.scatters = false;
    rows.columns_read = 0;
    WF_TRY(wf_whole(decoder->in, payload));
    if (rows.count == 0 || rows.count > WEFT_CHUNK_ROWS ||
        rows.count > WEFT_MAX_ENTITIES - decoder->rows ||
        column_count > WEFT_MAX_ENTITY_COMPONENTS || rows.change > decoder->clock.change)
        return wf_corrupt(decoder->in, "a block of rows has an impossible count");
    wf_set set;
    set.count = decoder->readers.count = 0;
    for (uint32_t i = 0; i < column_count; i++) WF_TRY(read_column(decoder, payload, &rows, &set));
    WF_TRY(read_switch_marks(decoder, *payload, &rows, set.count));
    WF_TRY(wf_archetype_get(decoder->schema.world, &set, &rows.archetype));
    wf_decoded_group *decoded = NULL;
    for (uint32_t first = 0, count; first < rows.count; first += count) {
        if (!decoded || rows.scatters) WF_TRY(find_group(decoder, rows.archetype, &decoded));
        count = rows.scatters ? 1 : rows.count - first;
        WF_TRY(make_room(decoder, decoded, &count));
        WF_TRY(load_run(decoder, &rows, first, count, decoded->last));
    }
    return WEFT_OK;
}

weft_status wf_decoder_read(wf_decoder *decoder, wf_block_fn *other, void *user) {
    wf_input_stream *in = decoder->in;
    WF_TRY(read_head(decoder));
    for (;;) {
        wf_block block;
        WF_TRY(wf_input_block(in, &block));
        switch (block.tag) {
        case WF_BLOCK_DONE: return WEFT_OK;
        case WF_BLOCK_HEAD: return wf_corrupt(in, "one state starts inside another");
        case WF_BLOCK_TYPE: WF_TRY(wf_schema_read(&decoder->schema, &block.payload, false)); break;
        case WF_BLOCK_ROWS: WF_TRY(read_rows(decoder, &block.payload)); break;
        default: WF_TRY(other(&block, user));
        }
    }
}

void wf_decoder_free(wf_decoder *decoder) {
    weft_world *world = decoder->schema.world;
    // Last first, so that the slabs hand the columns out in the same order again.
    for (uint32_t i = decoder->chunks.count; i-- > 0;) {
        wf_values_destroy(world, decoder->chunks.items[i], 0, decoder->chunks.items[i]->count);
        wf_chunk_free(world, decoder->chunks.items[i]);
    }
    for (uint32_t i = 0; i < decoder->groups.count; i++)
        wf_group_unpin(world, decoder->groups.items[i].group);
    wf_outgrown_free(world);
    WF_VEC_FREE(&world->allocator, &decoder->chunks);
    WF_VEC_FREE(&world->allocator, &decoder->groups);
    WF_VEC_FREE(&world->allocator, &decoder->readers);
    wf_map_free(&world->allocator, &decoder->group_places);
    wf_schema_free(&decoder->schema);
}
