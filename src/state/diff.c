// Naming the first difference between two worlds. Each search returns true once it has found one.
#include "state/compare.h"
#include "state/digest.h"
#include "state/state.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct search {
    weft_world *a, *b;
    weft_difference *out;
    weft_entity entity; // being compared
    weft_status status;
} search;

// Of several differences in one entity, or in one other part, the first by name is kept.
WF_PRINTF(5)
static bool found(const search *job, weft_part part, const char *name, const char *field,
                  const char *format, ...) {
    weft_difference *out = job->out;
    if (out->part != WEFT_PART_NONE && (!name || !out->name || strcmp(out->name, name) <= 0))
        return true;
    *out = (weft_difference){part, job->entity, name, field};
    int at = 0;
    if (job->entity.id)
        at = snprintf(out->text, sizeof out->text, WF_ENTITY_FORMAT ": ",
                      WF_ENTITY_ARGS(job->entity));
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out->text + at, sizeof out->text - (size_t)at, format, arguments);
    va_end(arguments);
    wf_one_line(out->text);
    return true;
}

static bool any_found(const search *job) {
    return job->out->part != WEFT_PART_NONE;
}

static const char *side(bool first) {
    return first ? "first" : "second";
}

static const wf_component *twin_of(const weft_world *world, const wf_component *component) {
    return wf_map_find_name(&wf_store_of(world)->component_names, component->type.name);
}

static bool described_alike(const wf_component *a, const wf_component *b) {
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
    wf_gather(at.chunk, slot, at.row, component->spare_cell);
    return component->spare_cell;
}

static bool cell_differs(const search *job, wf_row a, uint32_t slot_a, wf_row b, uint32_t slot_b) {
    const wf_component *of_a = a.chunk->archetype->slots[slot_a].component;
    const wf_component *of_b = b.chunk->archetype->slots[slot_b].component;
    const char *name = of_a->type.name;
    if (!described_alike(of_a, of_b))
        return found(job, WEFT_PART_COMPONENT, name, NULL, "%s has two descriptions", name);
    bool on = wf_row_enabled(&a.chunk->columns[slot_a], a.row);
    if (on != wf_row_enabled(&b.chunk->columns[slot_b], b.row))
        return found(job, WEFT_PART_ENABLED, name, NULL, "%s is switched on in the %s world only",
                     name, side(on));
    if (of_a->transient || of_a->kind == WEFT_KIND_TAG) return false;
    const void *x = value_at(a, slot_a), *y = value_at(b, slot_b);
    wf_mismatch where;
    bool differs =
        of_a->kind == WEFT_KIND_BUFFER
            ? wf_spans_differ(&of_a->type, wf_buffer_span(of_a, x), wf_buffer_span(of_b, y), &where)
            : wf_values_differ(of_a, x, of_b, y, &where);
    return differs && found(job, WEFT_PART_VALUE, name, where.field, "%s%s", name, where.text);
}

static bool row_differs(const search *job, wf_row a) {
    wf_row b = wf_row_of(job->b, job->entity);
    if (!b.chunk) return found(job, WEFT_PART_ENTITY, NULL, NULL, "alive in the first world only");
    for (int first = 0; first < 2; first++) {
        const wf_archetype *archetype = (first ? a : b).chunk->archetype;
        for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
            const wf_component *component = archetype->slots[slot].component;
            uint32_t other = twin_slot(first ? job->b : job->a, first ? b : a, component);
            if (other == WF_NO_SLOT)
                found(job, WEFT_PART_COMPONENT, component->type.name, NULL,
                      "has %s in the %s world only", component->type.name, side(first));
            else if (first)
                cell_differs(job, a, slot, b, other);
        }
    }
    return any_found(job);
}

// Both worlds have just been hashed, so most chunks are passed over at a glance.
static bool has_equal(const weft_world *world, const wf_chunk *chunk, const weft_world *other) {
    const wf_chunk *twin = wf_row_of(other, chunk->entities[0]).chunk;
    return twin && world->state->digests.chunks.items[chunk->id].whole.hash ==
                       other->state->digests.chunks.items[twin->id].whole.hash;
}

static bool entities_differ(search *job, bool first) {
    const weft_world *world = first ? job->a : job->b, *other = first ? job->b : job->a;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
            wf_chunk *chunk = group->chunks.items[i];
            if (has_equal(world, chunk, other)) continue;
            for (uint32_t row = 0; row < chunk->count; row++) {
                job->entity = chunk->entities[row];
                if (first && row_differs(job, (wf_row){chunk, row})) return true;
                if (!first && !wf_record_of(other, job->entity))
                    return found(job, WEFT_PART_ENTITY, NULL, NULL,
                                 "alive in the second world only");
            }
        }
    job->entity = WEFT_NO_ENTITY;
    return false;
}

// The worlds have the same entities, in groups of the same sizes.
static bool order_differs(search *job) {
    uint32_t place = 0;
    for (const wf_group *a = wf_store_of(job->a)->first_group,
                        *b = wf_store_of(job->b)->first_group;
         a && b; a = a->next, b = b->next)
        for (uint32_t row = 0; row < WF_MIN(a->rows, b->rows); row++, place++) {
            weft_entity x = wf_group_chunk(a, row)->entities[row % WEFT_CHUNK_ROWS];
            weft_entity y = wf_group_chunk(b, row)->entities[row % WEFT_CHUNK_ROWS];
            if (x.id == y.id) continue;
            job->entity = x;
            return found(
                job, WEFT_PART_ORDER, NULL, NULL,
                "is row %u in iteration order, where the second world has " WF_ENTITY_FORMAT, place,
                WF_ENTITY_ARGS(y));
        }
    return false;
}

static bool ids_differ(const search *job) {
    const wf_table *a = &wf_store_of(job->a)->table, *b = &wf_store_of(job->b)->table;
    if (a->used != b->used || a->free_count != b->free_count)
        return found(job, WEFT_PART_IDS, NULL, NULL,
                     "%u and %u entity indices have been used, of which %u and %u are free",
                     a->used, b->used, a->free_count, b->free_count);
    if (a->free_count > 0 && a->free_head != b->free_head)
        return found(job, WEFT_PART_IDS, NULL, NULL, "the next entity gets index %u and %u",
                     a->free_head, b->free_head);
    for (uint32_t index = 0; index < a->used; index++) {
        wf_record x = *wf_record_at(job->a, index), y = *wf_record_at(job->b, index);
        if (!(x.generation & 1) && (x.generation != y.generation || x.location != y.location))
            return found(job, WEFT_PART_IDS, NULL, NULL,
                         "free entity index %u has generation %u and %u, and next comes %u and %u",
                         index, x.generation, y.generation, x.location, y.location);
    }
    return false;
}

static bool singletons_differ(const search *job, bool first) {
    const weft_world *world = first ? job->a : job->b, *other = first ? job->b : job->a;
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        const wf_component *twin = twin_of(other, component);
        const char *name = component->type.name;
        if (!wf_singleton_hashed(component)) continue;
        const wf_component *of_a = first ? component : twin, *of_b = first ? twin : component;
        wf_mismatch where;
        if (twin && twin->singleton.set && !described_alike(component, twin))
            found(job, WEFT_PART_SINGLETON, name, NULL, "singleton %s has two descriptions", name);
        else if (twin && twin->singleton.set &&
                 wf_values_differ(of_a, of_a->singleton.data, of_b, of_b->singleton.data, &where))
            found(job, WEFT_PART_SINGLETON, name, where.field, "singleton %s%s", name, where.text);
        else if (!twin || !wf_singleton_hashed(twin))
            found(job, WEFT_PART_SINGLETON, name, NULL, "singleton %s is set in the %s world only",
                  name, side(first));
    }
    return any_found(job);
}

// One of the channels may be NULL.
static bool queues_differ(const search *job, const wf_channel *a, const wf_channel *b,
                          bool waiting) {
    weft_messages (*list)(const wf_channel *) =
        waiting ? wf_channel_hashed_waiting : wf_channel_hashed_unread;
    weft_messages x = a ? list(a) : (weft_messages){0}, y = b ? list(b) : (weft_messages){0};
    const wf_type *type = a ? &a->type : &b->type;
    const char *name = type->name, *queue = waiting ? "waiting" : "unread";
    if (x.count != y.count)
        return found(job, WEFT_PART_CHANNEL, name, NULL, "channel %s has %u and %u %s messages",
                     name, x.count, y.count, queue);
    if (!a || !b || x.count == 0) return false;
    if (!wf_type_equal(&a->type, &b->type))
        return found(job, WEFT_PART_CHANNEL, name, NULL, "channel %s has two descriptions", name);
    wf_mismatch where;
    if (wf_spans_differ(type, (weft_span){x.data, x.count}, (weft_span){y.data, y.count}, &where))
        return found(job, WEFT_PART_CHANNEL, name, where.field, "%s message %s%s", queue, name,
                     where.text);
    for (uint32_t i = 0; i < x.count; i++) {
        if (x.targets[i].id != y.targets[i].id)
            return found(job, WEFT_PART_CHANNEL, name, NULL,
                         "%s message %s[%u] is for " WF_ENTITY_FORMAT " and " WF_ENTITY_FORMAT,
                         queue, name, i, WF_ENTITY_ARGS(x.targets[i]),
                         WF_ENTITY_ARGS(y.targets[i]));
        if (waiting && a->waiting.steps.items[i] != b->waiting.steps.items[i])
            return found(job, WEFT_PART_CHANNEL, name, NULL,
                         "waiting message %s[%u] is for step %" PRIu64 " and %" PRIu64, name, i,
                         a->waiting.steps.items[i], b->waiting.steps.items[i]);
    }
    return false;
}

static bool channels_differ(const search *job, bool first) {
    const wf_bus *bus = (first ? job->a : job->b)->bus, *other = (first ? job->b : job->a)->bus;
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        const wf_channel *channel = bus->channels.items[i];
        const wf_channel *twin = wf_map_find_name(&other->names, channel->type.name);
        for (int waiting = 0; waiting < 2; waiting++)
            queues_differ(job, first ? channel : twin, first ? twin : channel, waiting);
    }
    return any_found(job);
}

static bool outsides_differ(search *job, bool first) {
    weft_world *world = first ? job->a : job->b, *other = first ? job->b : job->a;
    for (uint32_t i = 0; job->status == WEFT_OK && i < wf_outside_count(world); i++) {
        wf_outside *outside = wf_outside_at(world, i);
        const char *name = outside->desc.name;
        wf_outside *twin = wf_outside_find(other, name);
        if (!twin)
            return found(job, WEFT_PART_OUTSIDE, name, NULL,
                         "outside state \"%s\" is in the %s world only", name, side(first));
        if (!first) continue;
        uint64_t x = 0, y = 0;
        job->status = wf_outside_hash(world, outside, &x);
        if (job->status == WEFT_OK) job->status = wf_outside_hash(other, twin, &y);
        if (job->status == WEFT_OK && x != y)
            return found(job, WEFT_PART_OUTSIDE, name, NULL, "outside state \"%s\" differs", name);
    }
    return any_found(job);
}

static bool clocks_differ(const search *job) {
    static const weft_field fields[] = {
        WEFT_FIELD(wf_clock, step, WEFT_U64), WEFT_FIELD(wf_clock, tick, WEFT_U64),
        WEFT_FIELD(wf_clock, time, WEFT_F64), WEFT_FIELD(wf_clock, banked, WEFT_F64)};
    wf_type type = {.fields = {(weft_field *)fields, WF_COUNT(fields)}};
    wf_mismatch where;
    return wf_structs_differ(&type, &job->a->clock, &job->b->clock, &where) &&
           found(job, WEFT_PART_CLOCK, NULL, where.field, "clock%s", where.text);
}

static bool worlds_differ(search *job) {
    if (entities_differ(job, true) || entities_differ(job, false) || order_differs(job) ||
        ids_differ(job))
        return true;
    // Each of these looks from both sides, so that the first by name is found.
    singletons_differ(job, true);
    if (singletons_differ(job, false)) return true;
    channels_differ(job, true);
    if (channels_differ(job, false)) return true;
    outsides_differ(job, true);
    return outsides_differ(job, false) || clocks_differ(job);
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
    search job = {a, b, &difference};
    if (a != b && hash_a != hash_b && !worlds_differ(&job))
        found(&job, WEFT_PART_VALUE, NULL, NULL,
              "the hashes differ but no value does: one was written through an expired pointer, "
              "or a hash hook gives two results for one value");
    WF_TRY(job.status);
    *out = difference;
    return WEFT_OK;
}
