// Reading a state's blocks, and building its rows in chunks that are not yet the world's.
#include "state/stage.h"

#include <math.h>

static weft_status no_memory(const wf_staging *staging) {
    wf_no_memory(staging->schema.world, "loading entities");
    return WEFT_ERROR_MEMORY;
}

static weft_status read_head(wf_staging *staging) {
    wf_block block;
    do WF_TRY(wf_input_block(staging->in, &block, NULL));
    while (wf_block_optional(block.tag));
    if (block.tag != WF_BLOCK_HEAD) return wf_corrupt(staging->in, "its first block is missing");
    wf_cursor *payload = &block.payload;
    wf_clock *clock = &staging->clock;
    staging->schema.version = wf_take_u32(payload);
    wf_take_into(payload, &staging->fixed_dt, sizeof(float));
    staging->max_ticks = wf_take_u32(payload);
    clock->step = wf_take_u64(payload);
    clock->tick = wf_take_u64(payload);
    wf_take_into(payload, &clock->time, sizeof(double));
    wf_take_into(payload, &clock->banked, sizeof(double));
    clock->dropped_ticks = wf_take_u64(payload);
    clock->skipped_commands = wf_take_u64(payload);
    clock->change = wf_take_u64(payload);
    clock->flushes = wf_take_u64(payload);
    WF_TRY(wf_whole(staging->in, payload));
    // No run gets a counter halfway round, so one that starts below that never wraps.
    if ((clock->step | clock->tick | clock->change) > INT64_MAX || clock->change == 0 ||
        !isfinite(clock->time) || clock->time < 0 ||
        !(clock->banked >= 0 && clock->banked <= staging->fixed_dt) || !isfinite(staging->fixed_dt))
        return wf_corrupt(staging->in, "its clock is impossible");
    return WEFT_OK;
}

// One block of rows, taken apart. Columns that are kept are listed by slot.
typedef struct rows_block {
    uint32_t count;
    uint64_t change;
    const char *entities;
    wf_archetype *archetype;
    bool scatters; // a component has become shared, so each row may go to another group
    struct marks {
        uint64_t change;
        const char *off; // NULL if every row is switched on
    } marks[WEFT_MAX_ENTITY_COMPONENTS];
} rows_block;

// Reads a column, and keeps it in the order of component indices unless it is dropped.
static weft_status read_column(wf_staging *staging, wf_cursor *payload, rows_block *rows,
                               wf_set *set) {
    wf_schema *schema = &staging->schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_take(schema, payload, WF_CLASS_COMPONENT, &saved));
    struct marks marks = {wf_take_u64(payload)};
    uint32_t flags = wf_take_u32(payload);
    if (flags & ~(uint32_t)WF_COLUMN_HAS_BITS) return wf_too_new(staging->in, "a kind of column");
    if (flags) marks.off = wf_take(payload, (rows->count + 7) / 8);
    wf_column_reader reader;
    WF_TRY(wf_column_open(schema, &reader, saved, wf_take_sized(payload), rows->count));
    if (marks.change > staging->clock.change)
        return wf_corrupt(staging->in, "a change is dated ahead");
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
    if (!WF_VEC_ROOM(&schema->world->allocator, &staging->readers)) return no_memory(staging);
    memmove(rows->marks + slot + 1, rows->marks + slot, (set->count - slot) * sizeof marks);
    rows->marks[slot] = marks;
    WF_VEC_INSERT(&staging->readers, slot, reader);
    WF_VEC_INSERT(set, slot, (uint16_t)component->index);
    rows->scatters |= component->kind == WEFT_KIND_SHARED && !saved->valueless &&
                      saved->encoding != WF_ENCODING_SHARED;
    return WEFT_OK;
}

// Finds the staged group for the next row.
static weft_status find_group(wf_staging *staging, wf_archetype *archetype, wf_staged_group **out) {
    weft_world *world = staging->schema.world;
    const void *values[WEFT_MAX_ENTITY_COMPONENTS];
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        wf_column_reader *reader = &staging->readers.items[slot];
        values[slot] = reader->saved->value;
        if (archetype->slots[slot].component->kind == WEFT_KIND_SHARED)
            WF_TRY(wf_cell_load(&staging->schema, reader, reader->saved->value));
    }
    if (!WF_VEC_ROOM(&world->allocator, &staging->groups) ||
        !wf_map_room(&world->allocator, &staging->group_places))
        return no_memory(staging);
    wf_group *group;
    WF_TRY(wf_group_pin(world, archetype, values, &group));
    uint32_t place = wf_staged_group_place(staging, group);
    if (place == UINT32_MAX) {
        place = staging->groups.count;
        WF_VEC_PUSH(&staging->groups, (wf_staged_group){.group = group});
        wf_map_put(&staging->group_places, (uintptr_t)group, (void *)((uintptr_t)place + 1));
    } else {
        wf_group_unpin(world, group);
    }
    *out = &staging->groups.items[place];
    return WEFT_OK;
}

// Makes room in the group's last chunk, and lowers `*count` to what that can take.
static weft_status make_room(wf_staging *staging, wf_staged_group *staged, uint32_t *count) {
    weft_world *world = staging->schema.world;
    const wf_archetype *archetype = staged->group->archetype;
    wf_chunk *chunk = staged->last;
    if (chunk && chunk->count < WEFT_CHUNK_ROWS) {
        *count = WF_MIN(*count, WEFT_CHUNK_ROWS - chunk->count);
        uint32_t capacity = wf_chunk_capacity(archetype, chunk->count + *count);
        uint64_t layout_version = world->layout_version; // none of the world's rows moves
        bool roomy = capacity <= chunk->capacity || wf_chunk_resize(world, chunk, capacity);
        world->layout_version = layout_version;
        return roomy ? WEFT_OK : no_memory(staging);
    }
    if (!WF_VEC_ROOM(&world->allocator, &staging->chunks)) return no_memory(staging);
    chunk = wf_chunk_create(world, staged->group, wf_chunk_capacity(archetype, *count));
    if (!chunk) return no_memory(staging);
    chunk->id = staging->chunks.count;
    WF_VEC_PUSH(&staging->chunks, chunk);
    staged->last = chunk;
    staged->chunk_count++;
    return WEFT_OK;
}

// Fills `count` cells past the chunk's rows, or on failure leaves none.
static weft_status load_column(wf_staging *staging, wf_chunk *chunk, uint32_t slot,
                               uint32_t count) {
    wf_column_reader *reader = &staging->readers.items[slot];
    const wf_saved_type *saved = reader->saved;
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->size == 0) return WEFT_OK;
    if (!of->component->owns && (saved->valueless || saved->encoding < WF_ENCODING_BUFFER)) {
        wf_view to = {chunk->columns[slot].data, of->size, chunk->count,
                      of->split ? chunk->lane_rows : 0};
        WF_TRY(wf_values_load(&staging->schema, saved, reader->view, to, count));
        reader->view.row += count;
        return WEFT_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        void *cell = of->split ? saved->value : wf_cell(chunk, slot, chunk->count + i);
        weft_status status = wf_cell_load(&staging->schema, reader, cell);
        if (status != WEFT_OK) {
            wf_cells_destroy(staging->schema.world, of->component,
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
    if ((to | from) % 8 == 0) {
        memcpy((char *)column->off + to / 8, off + from / 8, count / 8);
        done = count / 8 * 8;
    }
    for (; done < count; done++)
        wf_row_enable(column, to + done,
                      !((uint8_t)off[(from + done) / 8] >> ((from + done) % 8) & 1));
}

// Appends `count` of the block's rows, from `first` on, to a chunk that has room.
static weft_status load_run(wf_staging *staging, const rows_block *rows, uint32_t first,
                            uint32_t count, wf_chunk *chunk) {
    const wf_archetype *archetype = chunk->archetype;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        wf_column *column = &chunk->columns[slot];
        const struct marks *marks = &rows->marks[slot];
        weft_status status = load_column(staging, chunk, slot, count);
        while (status != WEFT_OK && slot-- > 0)
            if (archetype->slots[slot].component->owns)
                wf_cells_destroy(staging->schema.world, archetype->slots[slot].component,
                                 wf_cell(chunk, slot, chunk->count), count);
        WF_TRY(status);
        column->change = WF_MAX(column->change, marks->change);
        if (marks->off) load_bits(column, chunk->count, marks->off, first, count);
    }
    memcpy(chunk->entities + chunk->count, rows->entities + first * sizeof(weft_entity),
           count * sizeof(weft_entity));
    chunk->change = WF_MAX(chunk->change, rows->change);
    chunk->count += count;
    staging->rows += count;
    return WEFT_OK;
}

static weft_status read_rows(wf_staging *staging, wf_cursor *payload) {
    rows_block rows;
    rows.count = wf_take_u32(payload);
    uint32_t column_count = wf_take_u32(payload);
    rows.change = wf_take_u64(payload);
    rows.entities = wf_take(payload, (uint64_t)rows.count * sizeof(weft_entity));
    rows.scatters = false;
    WF_TRY(wf_whole(staging->in, payload));
    if (rows.count == 0 || rows.count > WEFT_CHUNK_ROWS ||
        rows.count > WEFT_MAX_ENTITIES - staging->rows ||
        column_count > WEFT_MAX_ENTITY_COMPONENTS || rows.change > staging->clock.change)
        return wf_corrupt(staging->in, "a block of rows has an impossible count");
    wf_set set;
    set.count = staging->readers.count = 0;
    for (uint32_t i = 0; i < column_count; i++) WF_TRY(read_column(staging, payload, &rows, &set));
    WF_TRY(wf_archetype_get(staging->schema.world, &set, &rows.archetype));
    wf_staged_group *staged = NULL;
    for (uint32_t first = 0, count; first < rows.count; first += count) {
        if (!staged || rows.scatters) WF_TRY(find_group(staging, rows.archetype, &staged));
        count = rows.scatters ? 1 : rows.count - first;
        WF_TRY(make_room(staging, staged, &count));
        WF_TRY(load_run(staging, &rows, first, count, staged->last));
    }
    return WEFT_OK;
}

weft_status wf_staging_read(wf_staging *staging, wf_block_fn *other, void *user) {
    wf_input_stream *in = staging->in;
    WF_TRY(read_head(staging));
    for (;;) {
        wf_block block;
        WF_TRY(wf_input_block(in, &block, NULL));
        switch (block.tag) {
        case WF_BLOCK_DONE: return WEFT_OK;
        case WF_BLOCK_HEAD: return wf_corrupt(in, "one state starts inside another");
        case WF_BLOCK_TYPE: WF_TRY(wf_schema_read(&staging->schema, &block.payload, false)); break;
        case WF_BLOCK_ROWS: WF_TRY(read_rows(staging, &block.payload)); break;
        default: WF_TRY(other(&block, user));
        }
    }
}

void wf_staging_free(wf_staging *staging) {
    weft_world *world = staging->schema.world;
    // Last first, so that the slabs hand the columns out in the same order again.
    for (uint32_t i = staging->chunks.count; i-- > 0;) {
        wf_rows_destroy(world, staging->chunks.items[i], 0, staging->chunks.items[i]->count);
        wf_chunk_free(world, staging->chunks.items[i]);
    }
    for (uint32_t i = 0; i < staging->groups.count; i++)
        wf_group_unpin(world, staging->groups.items[i].group);
    wf_release_retired(world);
    WF_VEC_FREE(&world->allocator, &staging->chunks);
    WF_VEC_FREE(&world->allocator, &staging->groups);
    WF_VEC_FREE(&world->allocator, &staging->readers);
    wf_map_free(&world->allocator, &staging->group_places);
    wf_schema_free(&staging->schema);
}
