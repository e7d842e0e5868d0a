// Checks that a content stamp of an earlier epoch always stands for the same content.
#include "validate.h"

#include "store/table.h"

#include <stdlib.h>

struct stamp_note {
    uint64_t place, stamp, content;
};
typedef struct stamp_note note;

// Places sort as they are visited: pages, singletons, and then each chunk's ids and columns.
enum { PAGES, SINGLETONS, FIRST_CHUNK };

typedef struct audit {
    const weft_world *world;
    const stamp_history *old;
    size_t at;
    stamp_history fresh;
} audit;

static bool agrees(audit *job, uint64_t major, uint32_t minor, uint64_t stamp, uint64_t content) {
    if (stamp >= wf_open_epoch(job->world)) return true;
    stamp_history *fresh = &job->fresh;
    if (fresh->count == fresh->capacity) {
        fresh->capacity = 2 * fresh->capacity + 256;
        note *notes = realloc(fresh->notes, fresh->capacity * sizeof *notes);
        if (!notes) abort();
        fresh->notes = notes;
    }
    note now = fresh->notes[fresh->count++] = (note){major << 32 | minor, stamp, content};
    while (job->at < job->old->count && job->old->notes[job->at].place < now.place) job->at++;
    if (job->at == job->old->count) return true;
    note old = job->old->notes[job->at];
    return old.place != now.place || old.stamp != stamp || old.content == content;
}

// A restore copies values with their hook, so the pointers in them may differ.
static uint64_t values_content(const wf_component *component, const char *values, size_t count,
                               uint64_t sum) {
    size_t size = component->type.size;
    if (!component->hooks.copy) return wf_hash_bytes(values, size * count, sum);
    for (size_t i = 0; component->hooks.hash && i < count; i++)
        sum = sum * 31 + component->hooks.hash(values + i * size, component->user);
    return sum;
}

static uint64_t column_content(const wf_chunk *chunk, uint32_t slot) {
    const wf_component *component = chunk->archetype->slots[slot].component;
    const wf_column *column = &chunk->columns[slot];
    uint64_t sum = column->off ? wf_hash_bytes(column->off, WEFT_CHUNK_ROWS / 8, 0) : 0;
    if (component->transient || component->kind == WEFT_KIND_TAG) return sum;
    if (component->kind == WEFT_KIND_SHARED) return values_content(component, column->data, 1, sum);
    if (component->kind == WEFT_KIND_PLAIN)
        return values_content(component, column->data, chunk->count, sum);
    for (uint32_t i = 0; i < component->lanes.count; i++) {
        wf_lane lane = component->lanes.items[i];
        sum = wf_hash_bytes(wf_lane_at(chunk, slot, lane, 0), lane.size * chunk->count, sum);
    }
    for (uint32_t row = 0; component->kind == WEFT_KIND_BUFFER && row < chunk->count; row++) {
        weft_span span = wf_buffer_span(component, wf_cell(chunk, slot, row));
        sum = values_content(component, span.data, span.count, sum);
    }
    return sum;
}

static const char *check_all(audit *job) {
    const weft_world *world = job->world;
    for (uint32_t i = 0; i < wf_table_page_count(&wf_store_of(world)->table); i++) {
        const wf_page *page = &wf_store_of(world)->table.pages.items[i];
        size_t size = wf_table_page_length(&wf_store_of(world)->table, i) * sizeof(wf_record);
        HOLDS(agrees(job, PAGES, i, page->stamp, wf_hash_bytes(page->records, size, 0)));
    }
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        const wf_singleton *singleton = &component->singleton;
        if (!singleton->set || component->transient) continue;
        uint64_t content = values_content(component, singleton->data, 1, 0);
        HOLDS(agrees(job, SINGLETONS, i, singleton->stamp, content));
    }
    for (uint32_t id = 0; id < wf_store_of(world)->chunks.count; id++) {
        const wf_chunk *chunk = wf_store_of(world)->chunks.items[id];
        if (!chunk) continue;
        uint64_t ids = wf_hash_bytes(chunk->entities, chunk->count * sizeof(weft_entity),
                                     (uintptr_t)chunk->archetype);
        HOLDS(agrees(job, FIRST_CHUNK + id, 0, chunk->stamp, ids));
        for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++)
            HOLDS(agrees(job, FIRST_CHUNK + id, 1 + slot, wf_column_stamp(chunk, slot),
                         column_content(chunk, slot)));
    }
    return NULL;
}

const char *validate_stamps(const weft_world *world, stamp_history *history) {
    audit job = {world, history};
    const char *fault = check_all(&job);
    stamp_history_free(history);
    *history = job.fresh;
    return fault;
}

void stamp_history_free(stamp_history *history) {
    free(history->notes);
    *history = (stamp_history){0};
}
