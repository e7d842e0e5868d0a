// Chunks: up to WEFT_CHUNK_ROWS rows of one group, a column to each component.
//
// A small chunk keeps all its columns in one block. A full-sized one takes each from its
// component's slabs, so a column can pass from one chunk to another without being copied.
//
//   header       | wf_chunk | columns[] | enable bits |
//   small        block:  | Position ... | Health ... | ids ... |
//   full-sized   Position's slabs:  | chunk 0 | chunk 1 | ...      and so for Health and the ids
//
// A split component's column is its lanes end to end, each `lane_rows` long:
//
//   struct { float x, y; }   | x x x x ... | y y y y ... |
#ifndef WF_STORE_CHUNK_H
#define WF_STORE_CHUNK_H

#include "store/archetype.h"

enum {
    WF_ROW_BITS = 10,
    WF_MASK_WORDS = WEFT_CHUNK_ROWS / 64,
    WF_OFF_WORDS = WF_MASK_WORDS + 2, // the bits, then the two of wf_switch_change
    WF_MAX_CHUNKS = 1 << (32 - WF_ROW_BITS),
};

/// A column's change number and stamp are the greater of its own and its chunk's.
typedef struct wf_column {
    char *data;    // NULL for a tag; the group's value for a shared component
    uint64_t *off; // if enableable, a bit for each row that is switched off; clear past the count
    uint64_t change, stamp;
} wf_column;

struct wf_chunk {
    wf_archetype *archetype;
    uint32_t count;
    uint16_t capacity;  // a power of two
    uint16_t lane_rows; // the length of a padded column
    uint32_t place;     // among its group's chunks, while it has rows
    uint32_t id;        // while it has rows. As with an address, no result may depend on it.
    weft_entity *entities;
    wf_group *group;
    uint64_t change, stamp; // of the last time that rows came, went or moved
    void *block;            // NULL if the columns come from slabs
    wf_column columns[];    // by slot
};

/// A chunk with no rows, which is not yet among its group's. NULL on failure.
wf_chunk *wf_chunk_create(weft_world *world, wf_group *group, uint32_t capacity);

/// Reports that a chunk could not be made, for want of memory or of ids. See wf_no_memory.
weft_status wf_no_room(const weft_world *world, const char *doing) __attribute__((cold));

/// A full-sized chunk for `group` that lacks the entities and the columns that `from` also has.
wf_chunk *wf_chunk_create_target(weft_world *world, wf_group *group, const wf_archetype *from);

/// Gives such a chunk the entities, columns and enable bits that it lacks. `from` loses them.
void wf_chunk_take_columns(wf_chunk *target, wf_chunk *from);

/// Frees the memory alone: values must have been destroyed or moved out.
void wf_chunk_free(weft_world *world, wf_chunk *chunk);

/// Changes the capacity, keeping the rows. An outgrown block stays readable until
/// wf_outgrown_free.
bool wf_chunk_resize(weft_world *world, wf_chunk *chunk, uint32_t capacity);
void wf_outgrown_free(weft_world *world);

/// The smallest capacity that holds `rows`, which is at most WEFT_CHUNK_ROWS.
uint32_t wf_chunk_capacity(const wf_archetype *archetype, uint32_t rows);
size_t wf_chunk_bytes(const wf_chunk *chunk);

/// The store is volatile so that gcc does not make one vector of the two marks. It would load
/// `layout_version` with the epoch, and that has just been stored, so the load would wait for every
/// store before it.
WF_INLINE void wf_write_marks(const weft_world *world, uint64_t *change, volatile uint64_t *stamp) {
    *change = world->clock.change;
    *stamp = world->epoch;
}

WF_INLINE void wf_chunk_touch(const weft_world *world, wf_chunk *chunk) {
    wf_write_marks(world, &chunk->change, &chunk->stamp);
}

WF_INLINE void wf_column_touch(const weft_world *world, wf_column *column) {
    wf_write_marks(world, &column->change, &column->stamp);
}

WF_INLINE uint64_t wf_column_change(const wf_chunk *chunk, uint32_t slot) {
    return WF_MAX(chunk->change, chunk->columns[slot].change);
}

WF_INLINE uint64_t wf_column_stamp(const wf_chunk *chunk, uint32_t slot) {
    return WF_MAX(chunk->stamp, chunk->columns[slot].stamp);
}

/// The cell of a plain or buffer component, or the value of a shared one.
WF_INLINE void *wf_cell(const wf_chunk *chunk, size_t slot, uint32_t row) {
    assert(slot < chunk->archetype->slot_count && row <= chunk->capacity);
    return chunk->columns[slot].data + (size_t)chunk->archetype->slots[slot].size * row;
}

WF_INLINE char *wf_lane_at(const wf_chunk *chunk, uint32_t slot, wf_lane lane, uint32_t row) {
    assert(chunk->archetype->slots[slot].split);
    return chunk->columns[slot].data + (size_t)lane.offset * chunk->lane_rows +
           (size_t)lane.size * row;
}

WF_INLINE bool wf_bit_is_set(const uint64_t *bits, uint32_t row) {
    return bits[row / 64] >> (row % 64) & 1;
}

/// Switches on every row from `row` on, for each of a chunk's components.
void wf_chunk_clear_bits(const wf_chunk *chunk, uint32_t row);

/// Batches of one chunk may share a word of bits, so systems read and write them atomically. No
/// order is needed: each batch has its own bits.
WF_INLINE bool wf_row_enabled(const wf_column *column, uint32_t row) {
    return !column->off ||
           !(__atomic_load_n(&column->off[row / 64], __ATOMIC_RELAXED) >> (row % 64) & 1);
}

/// By the byte, so that a run of these does not wait on one word 64 times over.
WF_INLINE void wf_row_enable(const wf_column *column, uint32_t row, bool enabled) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bytes must lie in order in words");
    assert(column->off && row < WEFT_CHUNK_ROWS);
    uint8_t *byte = (uint8_t *)column->off + row / 8, bit = (uint8_t)(1U << row % 8);
    *byte = enabled ? *byte & (uint8_t)~bit : *byte | bit;
}

/// The change number of the last time that one of the column's rows was switched on, or off. It
/// tells a change filter that rows have come into view, whatever is written to their values. It is
/// kept only where `switches_watched`, and means nothing unless it is above the chunk's.
WF_INLINE uint64_t *wf_switch_change(const wf_column *column, bool enabled) {
    assert(column->off);
    return &column->off[WF_MASK_WORDS + enabled];
}

/// Call this before a row is switched. Threads that share the chunk store the same number, which
/// nothing reads until they are joined.
WF_INLINE void wf_note_switch(const wf_chunk *chunk, uint32_t slot, uint32_t row, bool enabled,
                              uint64_t change) {
    const wf_column *column = &chunk->columns[slot];
    if (!chunk->archetype->slots[slot].switches_quickly && wf_row_enabled(column, row) != enabled)
        __atomic_store_n(wf_switch_change(column, enabled), change, __ATOMIC_RELAXED);
}

/// Copies a split value out of its lanes, as a whole struct with its padding zeroed.
void wf_lanes_read(const wf_chunk *chunk, uint32_t slot, uint32_t row, void *out);

/// Copies a whole struct into the lanes of a split column.
WF_INLINE void wf_lanes_write(const wf_component *component, char *column, size_t lane_rows,
                              size_t row, const char *from) {
    for (size_t at = 0, end = 4 * (size_t)component->word_lanes; at < end; at += 4)
        memcpy(column + at * lane_rows + 4 * row, from + at, 4);
    for (uint32_t i = component->word_lanes; i < component->lanes.count; i++) {
        wf_lane lane = component->lanes.items[i];
        wf_copy_value(column, lane.offset * lane_rows + lane.size * row, from + lane.offset,
                      lane.size);
    }
}

/// Copies whole structs into `count` rows, each from the address that `from` has for it.
void wf_column_gather(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count,
                      const char *const *from);

/// Copies the bytes of `count` whole structs or cells into rows. `stride` is zero to repeat one.
void wf_column_fill(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count, const void *from,
                    size_t stride);

/// Copies the bytes of a plain, split or shared value out as a whole struct.
WF_INLINE void wf_row_read(const wf_chunk *chunk, uint32_t slot, uint32_t row, void *out) {
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->split)
        wf_lanes_read(chunk, slot, row, out);
    else
        wf_copy(out, wf_cell(chunk, slot, row), of->component->type.size);
}

/// Copies the bytes of a whole struct or cell in.
WF_INLINE void wf_row_write(wf_chunk *chunk, uint32_t slot, uint32_t row, const void *from) {
    const wf_slot *of = &chunk->archetype->slots[slot];
    if (of->split)
        wf_lanes_write(of->component, chunk->columns[slot].data, chunk->lane_rows, row, from);
    else if (of->size > 0)
        wf_copy(wf_cell(chunk, slot, row), from, of->size);
}

/// Copies the bytes and enable bits of rows of one component between two columns.
void wf_column_copy(wf_chunk *to, uint32_t to_slot, uint32_t to_row, const wf_chunk *from,
                    uint32_t from_slot, uint32_t from_row, uint32_t count);

/// The same for the entity ids and every component that both chunks have.
void wf_rows_copy(wf_chunk *to, uint32_t to_row, const wf_chunk *from, uint32_t from_row,
                  uint32_t count);

/// Destroys the values that rows own.
void wf_values_destroy(const weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count);

/// Calls `visit` with the address of every described entity field in rows of a column. The address
/// may be unaligned.
typedef void wf_ref_fn(void *field, uint32_t row, void *user);
void wf_column_refs(wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count, wf_ref_fn *visit,
                    void *user);
/// The same for the one field at `offset`.
void wf_column_refs_at(wf_chunk *chunk, uint32_t slot, uint32_t offset, uint32_t row,
                       uint32_t count, wf_ref_fn *visit, void *user);

#endif
