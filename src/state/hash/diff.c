// Naming the first difference between two worlds. Each search returns true once it has found one.
#include "state/hash/diff.h"

#include "state/hash/digest.h"
#include "state/parts/part.h"
#include "state/state.h"
#include "store/name.h"
#include "store/table.h"

#include <stdarg.h>
#include <stdio.h>

bool wf_diff_found(const wf_diff *diff, weft_part part, const char *name, const char *field,
                   const char *format, ...) {
    weft_difference *out = diff->out;
    if (out->part != WEFT_PART_NONE && (!name || !out->name || strcmp(out->name, name) <= 0))
        return true;
    *out = (weft_difference){part, diff->entity, name, field};
    int at = 0;
    if (diff->entity.id)
        at = snprintf(out->text, sizeof out->text, "%s: ", WF_NAMED(diff->a, diff->entity));
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->text + at, sizeof out->text - (size_t)at, format, arguments);
    va_end(arguments);
    wf_one_line(out->text);
    return true;
}

static bool any_found(const wf_diff *diff) {
    return diff->out->part != WEFT_PART_NONE;
}

static const wf_component *twin_of(const weft_world *world, const wf_component *component) {
    return wf_map_find_name(&wf_store_of(world)->component_names, component->type.name);
}

bool wf_described_alike(const wf_component *a, const wf_component *b) {
    return wf_type_equal(&a->type, &b->type) && a->kind == b->kind &&
           a->transient == b->transient && !a->hooks.hash == !b->hooks.hash &&
           wf_is_opaque(a) == wf_is_opaque(b);
}

static uint32_t twin_slot(const weft_world *world, wf_row at, const wf_component *component) {
    const wf_component *twin = twin_of(world, component);
    return twin ? wf_slot_of(at.chunk->archetype, twin->index) : WF_NO_SLOT;
}

static const void *value_at(wf_row at, uint32_t slot) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    if (component->kind != WEFT_KIND_SPLIT) return wf_cell(at.chunk, slot, at.row);
    wf_lanes_read(at.chunk, slot, at.row, component->spare_cell);
    return component->spare_cell;
}

static bool cell_differs(const wf_diff *diff, wf_row a, uint32_t slot_a, wf_row b,
                         uint32_t slot_b) {
    const wf_component *of_a = a.chunk->archetype->slots[slot_a].component;
    const wf_component *of_b = b.chunk->archetype->slots[slot_b].component;
    const char *name = of_a->type.name;
    if (!wf_described_alike(of_a, of_b))
        return wf_diff_found(diff, WEFT_PART_COMPONENT, name, NULL, "%s has two descriptions",
                             name);
    bool on = wf_row_enabled(&a.chunk->columns[slot_a], a.row);
    if (on != wf_row_enabled(&b.chunk->columns[slot_b], b.row))
        return wf_diff_found(diff, WEFT_PART_ENABLED, name, NULL,
                             "%s is switched on in the %s world only", name, wf_diff_side(on));
    if (of_a->transient || of_a->kind == WEFT_KIND_TAG) return false;
    const void *x = value_at(a, slot_a), *y = value_at(b, slot_b);
    wf_mismatch where;
    bool differs =
        of_a->kind == WEFT_KIND_BUFFER
            ? wf_spans_differ(&of_a->type, wf_buffer_span(of_a, x), wf_buffer_span(of_b, y), &where)
            : wf_values_differ(of_a, x, of_b, y, &where);
    return differs &&
           wf_diff_found(diff, WEFT_PART_VALUE, name, where.field, "%s%s", name, where.text);
}

static bool row_differs(const wf_diff *diff, wf_row a) {
    wf_row b = wf_row_of(diff->b, diff->entity);
    if (!b.chunk)
        return wf_diff_found(diff, WEFT_PART_ENTITY, NULL, NULL, "alive in the first world only");
    for (int first = 0; first < 2; first++) {
        const wf_archetype *archetype = (first ? a : b).chunk->archetype;
        for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
            const wf_component *component = archetype->slots[slot].component;
            uint32_t other = twin_slot(first ? diff->b : diff->a, first ? b : a, component);
            if (other == WF_NO_SLOT)
                wf_diff_found(diff, WEFT_PART_COMPONENT, component->type.name, NULL,
                              "has %s in the %s world only", component->type.name,
                              wf_diff_side(first));
            else if (first)
                cell_differs(diff, a, slot, b, other);
        }
    }
    return any_found(diff);
}

// Both worlds have just been hashed, so most chunks are passed over at a glance.
static bool has_equal(const weft_world *world, const wf_chunk *chunk, const weft_world *other) {
    const wf_chunk *twin = wf_row_of(other, chunk->entities[0]).chunk;
    return twin && world->state->digests.chunks.items[chunk->id].whole.hash ==
                       other->state->digests.chunks.items[twin->id].whole.hash;
}

static bool entities_differ(wf_diff *diff, bool first) {
    const weft_world *world = first ? diff->a : diff->b, *other = first ? diff->b : diff->a;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
            wf_chunk *chunk = group->chunks.items[i];
            if (has_equal(world, chunk, other)) continue;
            for (uint32_t row = 0; row < chunk->count; row++) {
                diff->entity = chunk->entities[row];
                if (first && row_differs(diff, (wf_row){chunk, row})) return true;
                if (!first && !wf_record_of(other, diff->entity))
                    return wf_diff_found(diff, WEFT_PART_ENTITY, NULL, NULL,
                                         "alive in the second world only");
            }
        }
    diff->entity = WEFT_NO_ENTITY;
    return false;
}

// The worlds have the same entities, in groups of the same sizes.
static bool order_differs(wf_diff *diff) {
    uint32_t place = 0;
    for (const wf_group *a = wf_store_of(diff->a)->first_group,
                        *b = wf_store_of(diff->b)->first_group;
         a && b; a = a->next, b = b->next)
        for (uint32_t row = 0; row < WF_MIN(a->rows, b->rows); row++, place++) {
            weft_entity x = wf_group_chunk(a, row)->entities[row % WEFT_CHUNK_ROWS];
            weft_entity y = wf_group_chunk(b, row)->entities[row % WEFT_CHUNK_ROWS];
            if (x.id == y.id) continue;
            diff->entity = x;
            return wf_diff_found(
                diff, WEFT_PART_ORDER, NULL, NULL,
                "is row %u in iteration order, where the second world has " WF_ENTITY_FORMAT, place,
                WF_ENTITY_ARGS(y));
        }
    return false;
}

static bool ids_differ(const wf_diff *diff) {
    const wf_table *a = &wf_store_of(diff->a)->table, *b = &wf_store_of(diff->b)->table;
    if (a->used != b->used || a->free_count != b->free_count)
        return wf_diff_found(diff, WEFT_PART_IDS, NULL, NULL,
                             "%u and %u entity indices have been used, of which %u and %u are free",
                             a->used, b->used, a->free_count, b->free_count);
    if (a->free_count > 0 && a->free_head != b->free_head)
        return wf_diff_found(diff, WEFT_PART_IDS, NULL, NULL,
                             "the next entity gets index %u and %u", a->free_head, b->free_head);
    for (uint32_t index = 0; index < a->used; index++) {
        wf_record x = *wf_record_at(diff->a, index), y = *wf_record_at(diff->b, index);
        if (!(x.generation & 1) && (x.generation != y.generation || x.location != y.location))
            return wf_diff_found(
                diff, WEFT_PART_IDS, NULL, NULL,
                "free entity index %u has generation %u and %u, and next comes %u and %u", index,
                x.generation, y.generation, x.location, y.location);
    }
    return false;
}

static bool clocks_differ(const wf_diff *diff) {
    static const weft_field fields[] = {
        WEFT_FIELD(wf_clock, step, WEFT_U64), WEFT_FIELD(wf_clock, tick, WEFT_U64),
        WEFT_FIELD(wf_clock, time, WEFT_F64), WEFT_FIELD(wf_clock, banked, WEFT_F64)};
    wf_type type = {.fields = {(weft_field *)fields, WF_COUNT(fields)}};
    wf_mismatch where;
    return wf_structs_differ(&type, &diff->a->clock, &diff->b->clock, &where) &&
           wf_diff_found(diff, WEFT_PART_CLOCK, NULL, where.field, "clock%s", where.text);
}

static weft_status search_worlds(wf_diff *diff) {
    if (entities_differ(diff, true) || entities_differ(diff, false) || order_differs(diff) ||
        ids_differ(diff))
        return WEFT_OK;
    for (uint32_t i = 0; i < WF_PART_COUNT; i++) {
        if (!wf_parts[i]->diff) continue;
        WF_TRY(wf_parts[i]->diff(diff, true));
        WF_TRY(wf_parts[i]->diff(diff, false));
        if (any_found(diff)) return WEFT_OK;
    }
    if (!clocks_differ(diff))
        wf_diff_found(
            diff, WEFT_PART_VALUE, NULL, NULL,
            "the hashes differ but no value does: one was written through an expired pointer, "
            "or a hash hook gives two results for one value");
    return WEFT_OK;
}

weft_status weft_world_diff(weft_world *a, weft_world *b, weft_difference *out) {
    WF_TRY(wf_enter(a, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(a, b, __func__, "the second world"));
    WF_TRY(wf_enter(b, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(a, out, __func__, "out"));
    uint64_t hash_a, hash_b;
    WF_TRY(wf_world_hash(a, &hash_a));
    WF_TRY(wf_world_hash(b, &hash_b));
    weft_difference difference = {WEFT_PART_NONE};
    wf_diff diff = {a, b, &difference};
    if (a != b && hash_a != hash_b) WF_TRY(search_worlds(&diff));
    *out = difference;
    return WEFT_OK;
}
