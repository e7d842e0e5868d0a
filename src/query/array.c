// Checking one of the caller's arrays, and copying between it and a stretch of rows.
#include "query/array.h"

#include "store/change.h"

#include <inttypes.h>

// Completes "the array for Position ...". NULL if nothing is wrong.
static const char *fault_of(const weft_array *given, const wf_component *component, bool writing) {
    if (component->kind == WEFT_KIND_BUFFER) {
        if (given->field || given->stride) return "is a buffer's, so it takes no field or stride";
        if (given->data && !given->offsets) return "is a buffer's, so it needs offsets";
    } else if (given->offsets) {
        return "has offsets, which are for buffers";
    }
    if (given->data && component->kind == WEFT_KIND_TAG) return "has data, but a tag has no value";
    if (!writing || !given->data) return NULL;
    if (component->kind == WEFT_KIND_SHARED)
        return "has shared values, which would move rows: give one for each weft_bulk_set or spawn";
    return given->field && !component->trivial ? "has a field, but hooks need whole values" : NULL;
}

static weft_status check_offsets(const weft_world *world, const wf_array *array, uint32_t rows,
                                 const char *call) {
    const uint64_t *offsets = array->given.offsets;
    uint64_t most = array->given.data ? array->given.element_count : 0;
    for (uint32_t i = 0; i < rows; i++) {
        if (offsets[i + 1] < offsets[i] || offsets[i + 1] > most)
            return wf_fail(world, WEFT_ERROR_ARGUMENT,
                           "%s: offset %u of %s is %" PRIu64 ", but offsets may not fall, nor pass "
                           "the %" PRIu64 " elements that data and element_count give",
                           call, i + 1, array->component->type.name, offsets[i + 1], most);
        if (offsets[i + 1] - offsets[i] > UINT32_MAX)
            return wf_cell_failed(world, array->component, WEFT_ERROR_LIMIT);
        if ((offsets[i + 1] - offsets[i]) * array->given.size > WF_LARGEST_BLOCK)
            return wf_cell_failed(world, array->component, WEFT_ERROR_MEMORY);
    }
    return WEFT_OK;
}

weft_status wf_array_check(const weft_world *world, const weft_array *given, uint32_t rows,
                           bool writing, const char *call, wf_array *out) {
    *out = (wf_array){*given};
    WF_TRY(wf_component_get(world, given->component, call, &out->component));
    wf_component *component = out->component;
    const char *name = component->type.name, *fault = fault_of(given, component, writing);
    if (fault)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: the array for %s %s", call, name, fault);
    if (writing && component->managed)
        return wf_value_check_rare(world, &(wf_value){component}, call);
    if (writing && given->enabled) WF_TRY(wf_check_enableable(world, component));
    if (given->field) WF_TRY(wf_member_find(world, component, given->field, call, &out->member));
    size_t size = given->field ? wf_member_size(&out->member) : component->type.size;
    if (given->size != 0 && given->size != size)
        return wf_fail(world, WEFT_ERROR_TYPE,
                       "%s: an item of %s%s%s is %zu bytes, but the size given is %zu", call, name,
                       given->field ? "." : "", given->field ? given->field : "", size,
                       given->size);
    if (given->stride != 0 && (given->stride < size || given->stride > PTRDIFF_MAX / (rows + 1ULL)))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: a stride of %zu does not suit the %zu-byte items of %s", call,
                       given->stride, size, name);
    out->given.size = size;
    if (given->stride == 0) out->given.stride = size;
    return writing && given->offsets ? check_offsets(world, out, rows, call) : WEFT_OK;
}

static char *item_at(const wf_array *array, uint64_t index) {
    return array->given.data ? (char *)array->given.data + index * array->given.stride : NULL;
}

weft_status wf_array_prepare(const weft_world *world, wf_array *array, uint32_t rows) {
    const wf_component *component = array->component;
    const uint64_t *offsets = array->given.offsets;
    if (component->trivial || (!array->given.data && !offsets)) return WEFT_OK;
    array->cells = wf_alloc_aligned(&world->allocator, (uint64_t)rows * component->cell_size,
                                    component->cell_align);
    weft_status status = array->cells ? WEFT_OK : WEFT_ERROR_MEMORY;
    for (uint32_t i = 0; i < rows && status == WEFT_OK; i++) {
        status =
            wf_cell_make(world, component, array->cells + (size_t)i * component->cell_size,
                         item_at(array, offsets ? offsets[i] : i),
                         array->given.size * (size_t)(offsets ? offsets[i + 1] - offsets[i] : 1));
        array->cell_count += status == WEFT_OK;
    }
    return status == WEFT_OK ? WEFT_OK : wf_cell_failed(world, component, status);
}

void wf_array_release(const weft_world *world, wf_array *array, uint32_t rows) {
    if (!array->cells) return;
    const wf_component *component = array->component;
    wf_cells_destroy(world, component, array->cells, array->cell_count);
    wf_free_aligned(&world->allocator, array->cells, (size_t)rows * component->cell_size,
                    component->cell_align);
    array->cells = NULL;
}

WF_INLINE void copy_sized(wf_strided to, wf_strided from, size_t size, uint32_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(to.first + i * to.stride, from.first + i * from.stride, size);
}

static void copy_items(wf_strided to, wf_strided from, size_t size, uint32_t count) {
    if (to.stride == size && from.stride == size)
        memcpy(to.first, from.first, size * count);
    else if (size == 4)
        copy_sized(to, from, 4, count);
    else if (size == 8)
        copy_sized(to, from, 8, count);
    else if (size == 1)
        copy_sized(to, from, 1, count);
    else
        copy_sized(to, from, size, count);
}

// The bytes of plain, split or shared values, in either direction.
static void copy_values(const wf_array *array, const wf_stretch *rows, uint32_t slot,
                        bool writing) {
    const wf_component *component = array->component;
    wf_lane whole = {array->member.offset, (uint32_t)array->given.size};
    bool split = component->kind == WEFT_KIND_SPLIT;
    for (uint32_t i = 0; i < (split ? component->lanes.count : 1); i++) {
        wf_lane lane = split ? component->lanes.items[i] : whole;
        if (lane.offset - whole.offset >= whole.size) continue;
        wf_strided inside = wf_scalar_at(rows->chunk, slot, lane, rows->row);
        wf_strided outside = {item_at(array, rows->first) + (lane.offset - whole.offset),
                              array->given.stride};
        copy_items(writing ? inside : outside, writing ? outside : inside, lane.size, rows->count);
    }
}

static uint32_t slot_of(const wf_array *array, const wf_stretch *rows) {
    return wf_slot_of(rows->chunk->archetype, array->component->index);
}

static const wf_buffer *buffer_at(const wf_stretch *rows, uint32_t slot, uint32_t i) {
    return wf_cell(rows->chunk, slot, rows->row + i);
}

void wf_array_measure(const wf_array *array, const wf_stretch *rows) {
    uint32_t slot = slot_of(array, rows);
    uint64_t *lengths = array->given.offsets + rows->first + 1;
    for (uint32_t i = 0; i < rows->count; i++)
        lengths[i] = slot == WF_NO_SLOT ? 0 : buffer_at(rows, slot, i)->count;
}

void wf_array_read(const wf_array *array, const wf_stretch *rows) {
    const weft_array *given = &array->given;
    const wf_component *component = array->component;
    uint32_t slot = slot_of(array, rows);
    for (uint32_t i = 0; given->enabled && i < rows->count; i++)
        given->enabled[rows->first + i] =
            slot != WF_NO_SLOT && wf_row_enabled(&rows->chunk->columns[slot], rows->row + i);
    if (!given->data) return;
    if (given->offsets) {
        for (uint32_t i = 0; slot != WF_NO_SLOT && i < rows->count; i++) {
            weft_span span = wf_buffer_span(component, buffer_at(rows, slot, i));
            wf_copy(item_at(array, given->offsets[rows->first + i]), span.data,
                    span.count * given->size);
        }
        return;
    }
    // Lanes hold no padding, so it comes from the default.
    bool padded = component->kind == WEFT_KIND_SPLIT && component->type.padded && !given->field;
    if (slot == WF_NO_SLOT || padded)
        copy_items((wf_strided){item_at(array, rows->first), given->stride},
                   (wf_strided){(char *)component->defaults + array->member.offset, 0}, given->size,
                   rows->count);
    if (slot != WF_NO_SLOT) copy_values(array, rows, slot, false);
}

static void swap_bytes(char *restrict a, char *restrict b, size_t size) {
    char held[256];
    for (size_t at = 0, length; at < size; at += length) {
        length = WF_MIN(size - at, sizeof held);
        memcpy(held, a + at, length);
        memcpy(a + at, b + at, length);
        memcpy(b + at, held, length);
    }
}

void wf_array_write(const weft_world *world, const wf_array *array, const wf_stretch *rows) {
    const weft_array *given = &array->given;
    uint32_t slot = slot_of(array, rows);
    if (slot == WF_NO_SLOT || (!given->data && !given->offsets && !given->enabled)) return;
    wf_column *column = &rows->chunk->columns[slot];
    size_t cell_size = array->component->cell_size;
    wf_column_touch(world, column);
    for (uint32_t i = 0; given->enabled && i < rows->count; i++) {
        // Read as a byte, since another language's true need not be 1.
        bool enabled = ((const uint8_t *)given->enabled)[rows->first + i] != 0;
        wf_note_switch(rows->chunk, slot, rows->row + i, enabled, world->clock.change);
        wf_row_enable(column, rows->row + i, enabled);
    }
    if (array->cells)
        swap_bytes(wf_cell(rows->chunk, slot, rows->row), array->cells + rows->first * cell_size,
                   rows->count * cell_size);
    else if (given->data)
        copy_values(array, rows, slot, true);
}
