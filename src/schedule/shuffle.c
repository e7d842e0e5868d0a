// The serial pass in random order.
//
// It lists the matching rows and draws from that list by Fisher and Yates's method. Rows that lie
// far apart would each cost a call and several cache misses in turn, so where nothing can tell the
// difference a batch holds *copies* of many, whose misses overlap:
//
//   drawn      row 7 of chunk 2, row 0 of chunk 5, …
//   gather     columns ──▶ copies        the callback loops over the copies
//   put back   columns ◀── copies        those that it may write
//
// Otherwise each batch is one row, in place. Both ways give the same result.
#include "schedule/runner.h"

#include <weft/shuffle.h>

enum {
    COPIED_ROWS = 256,
    MOST_COPIED_SIZE = 256, // bytes of one component
};

typedef struct listed_chunk {
    wf_chunk *chunk;
    const uint8_t *slots;
} listed_chunk;

/// The entities, a plain column or a lane.
typedef struct copied_array {
    char **starts; // by listed chunk
    char *copies;
    uint32_t size;
    bool written;
} copied_array;

typedef struct shuffle {
    wf_runner runner;
    listed_chunk *chunks;
    uint32_t *rows; // a listed chunk's number above WF_ROW_BITS of row
    uint32_t chunk_count, row_count;
    copied_array *arrays; // NULL if the rows run in place
    uint32_t array_count;
    uint64_t random;
} shuffle;

// SplitMix64.
WF_INLINE uint32_t next_bits(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (uint32_t)((z ^ z >> 31) >> 32);
}

// Draws the rows for `count` places from `first` on. A draw that would favour some rows is made
// again, by Lemire's method.
static void draw_rows(shuffle *s, uint32_t first, uint32_t count) {
    uint32_t picks[COPIED_ROWS], *rows = s->rows + first;
    uint64_t random = s->random;
    for (uint32_t i = 0, left = s->row_count - first; i < count; i++, left--) {
        uint64_t scaled;
        do scaled = (uint64_t)next_bits(&random) * left;
        while (WF_UNLIKELY((uint32_t)scaled < left) && (uint32_t)scaled < -left % left);
        picks[i] = i + (uint32_t)(scaled >> 32);
        __builtin_prefetch(&rows[picks[i]], 1);
    }
    s->random = random;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t drawn = rows[picks[i]];
        rows[picks[i]] = rows[i];
        rows[i] = drawn;
    }
}

static void list_rows(shuffle *s) {
    wf_run *run = &s->runner.run;
    uint32_t *out = s->rows;
    for (uint32_t ordinal = 0; ordinal < wf_query_batches(run->query); ordinal++) {
        wf_coverage coverage = wf_runner_admit(&s->runner, ordinal);
        if (coverage == WF_NO_ROWS) continue;
        const wf_entry *entry = &run->entry;
        if (run->query->matches.batch_rows)
            wf_entry_touch(run->query, entry, run->change, run->scope.world->epoch);
        if (s->chunk_count == 0 || s->chunks[s->chunk_count - 1].chunk != entry->chunk)
            s->chunks[s->chunk_count++] = (listed_chunk){entry->chunk, entry->slots};
        uint32_t first = (s->chunk_count - 1) << WF_ROW_BITS | entry->row, count = entry->count;
        if (coverage == WF_ALL_ROWS) {
            for (uint32_t row = 0; row < count; row++) *out++ = first + row;
            continue;
        }
        for (uint32_t row = 0; row < count; row++)
            if (run->mask[row / 64] >> row % 64 & 1) *out++ = first + row;
    }
    s->row_count = (uint32_t)(out - s->rows);
}

// Whether a batch can reach the column's rows in a second way, while one of the two writes.
static bool is_aliased(const wf_query *query, const wf_term *column) {
    for (const wf_term *other = query->terms; other < query->terms + query->term_count; other++)
        if (other != column && other->component == column->component &&
            (other->traits->gives_column || other->traits->reaches_any_row) &&
            (wf_term_writes(other) || wf_term_writes(column)))
            return true;
    return false;
}

static bool suits_copies(const wf_query *query, const wf_term *term) {
    if (term->traits->by_recipient) return false;
    if (!wf_term_matches_rows(term) || term->traits->inverts_bits) return true;
    const wf_component *component = term->component;
    if (!wf_term_required(term) || component->enableable) return false;
    if (!term->traits->gives_column || component->kind == WEFT_KIND_TAG) return true;
    return (component->kind == WEFT_KIND_PLAIN || component->kind == WEFT_KIND_SPLIT) &&
           component->type.size <= MOST_COPIED_SIZE && !(term->flags & WEFT_TERM_IF_FETCHED) &&
           !is_aliased(query, term);
}

// With WEFT_MAX_TERMS for `term`, it adds the entities.
static bool add_array(shuffle *s, uint32_t term, wf_lane lane, char *copies) {
    const wf_run *run = &s->runner.run;
    char **starts =
        weft_pool_scratch(s->runner.batch.pool, s->chunk_count * sizeof *starts, _Alignof(char *));
    if (!starts) return false;
    for (uint32_t i = 0; i < s->chunk_count; i++) {
        const listed_chunk *listed = &s->chunks[i];
        starts[i] = term == WEFT_MAX_TERMS
                        ? (char *)listed->chunk->entities
                        : (char *)listed->chunk->columns[listed->slots[term]].data +
                              (size_t)lane.offset * listed->chunk->lane_rows;
    }
    s->arrays[s->array_count++] =
        (copied_array){starts, copies + (size_t)lane.offset * COPIED_ROWS, lane.size,
                       term < WEFT_MAX_TERMS && run->query->writes >> term & 1};
    return true;
}

static bool add_column(shuffle *s, uint32_t term) {
    wf_run *run = &s->runner.run;
    const wf_component *component = run->query->terms[term].component;
    const wf_type *type = &component->type;
    if (type->size == 0) return true;
    char *copies = weft_pool_scratch(s->runner.batch.pool, (size_t)type->size * COPIED_ROWS,
                                     WF_MAX(type->align, WF_LINE));
    run->columns[term].data = copies;
    if (!copies) return false;
    if (component->kind == WEFT_KIND_PLAIN)
        return add_array(s, term, (wf_lane){0, type->size}, copies);
    for (uint32_t i = 0; i < component->lanes.count; i++)
        if (!add_array(s, term, component->lanes.items[i], copies)) return false;
    return true;
}

// Points the batch at copies, if its terms allow that. False if memory ran out.
static bool prepare_copies(shuffle *s) {
    weft_batch *batch = &s->runner.batch;
    const wf_query *query = s->runner.run.query;
    size_t most = 1;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++) {
        if (!suits_copies(query, term)) return true;
        if (term->traits->gives_column) most += WF_MAX(term->component->lanes.count, 1);
    }
    s->arrays = weft_pool_scratch(batch->pool, most * sizeof *s->arrays, _Alignof(copied_array));
    void *entities = weft_pool_scratch(batch->pool, COPIED_ROWS * sizeof(weft_entity), WF_LINE);
    if (!s->arrays || !entities ||
        !add_array(s, WEFT_MAX_TERMS, (wf_lane){0, sizeof(weft_entity)}, entities))
        return false;
    WF_EACH_TERM(term, query->columns) {
        if (!add_column(s, (uint32_t)term)) return false;
    }
    batch->entities = entities;
    batch->internal.row = 0;
    batch->internal.lane_rows = COPIED_ROWS;
    return true;
}

WF_INLINE void move_sized(const copied_array *array, const uint32_t *rows, uint32_t count,
                          size_t size, bool back) {
    char *const *starts = array->starts, *copy = array->copies;
    for (uint32_t i = 0; i < count; i++, copy += size) {
        char *value = starts[rows[i] >> WF_ROW_BITS] + rows[i] % WEFT_CHUNK_ROWS * size;
        memcpy(back ? value : copy, back ? copy : value, size);
    }
}

WF_INLINE void move(const copied_array *array, const uint32_t *rows, uint32_t count, bool back) {
    switch (array->size) {
    case 1: move_sized(array, rows, count, 1, back); break;
    case 2: move_sized(array, rows, count, 2, back); break;
    case 4: move_sized(array, rows, count, 4, back); break;
    case 8: move_sized(array, rows, count, 8, back); break;
    case 12: move_sized(array, rows, count, 12, back); break;
    case 16: move_sized(array, rows, count, 16, back); break;
    case 24: move_sized(array, rows, count, 24, back); break;
    case 32: move_sized(array, rows, count, 32, back); break;
    default: move_sized(array, rows, count, array->size, back);
    }
}

static void call(shuffle *s, uint32_t first, uint32_t count) {
    wf_runner *runner = &s->runner;
    runner->batch.first = first;
    runner->batch.count = count;
    runner->pass.call(&runner->batch);
    *runner->scratch = runner->scratch_mark;
}

static void run_copies(shuffle *s, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < s->array_count; i++)
        move(&s->arrays[i], s->rows + first, count, false);
    call(s, first, count);
    for (uint32_t i = 0; i < s->array_count; i++)
        if (s->arrays[i].written) move(&s->arrays[i], s->rows + first, count, true);
}

static void prefetch_row(const shuffle *s, uint32_t listed_row) {
    const listed_chunk *listed = &s->chunks[listed_row >> WF_ROW_BITS];
    const wf_run *run = &s->runner.run;
    size_t row = listed_row % WEFT_CHUNK_ROWS;
    __builtin_prefetch(listed->chunk->entities + row);
    WF_EACH_TERM(term, run->query->columns) {
        if (listed->slots[term] != WF_NO_SLOT && run->columns[term].read_size)
            __builtin_prefetch(wf_cell(listed->chunk, listed->slots[term], (uint32_t)row));
    }
}

static void run_in_place(shuffle *s, uint32_t first, uint32_t count) {
    enum { AHEAD = 8 };
    wf_run *run = &s->runner.run;
    for (uint32_t i = first; i < first + count; i++) {
        if (i + AHEAD < first + count) prefetch_row(s, s->rows[i + AHEAD]);
        const listed_chunk *listed = &s->chunks[s->rows[i] >> WF_ROW_BITS];
        run->entry = (wf_entry){listed->chunk, listed->slots, .row = s->rows[i] % WEFT_CHUNK_ROWS,
                                .count = 1};
        wf_run_bind(run);
        wf_run_select(run, 0, 1);
        call(s, i, 1);
    }
}

// All batches record into the stream of the system's callback. False if memory ran out.
static bool run_shuffled(shuffle *s, uint32_t stream) {
    wf_runner *runner = &s->runner;
    wf_extent total = runner->run.query->matches.total;
    s->chunks = weft_pool_scratch(runner->batch.pool, total.batches * sizeof *s->chunks,
                                  _Alignof(listed_chunk));
    s->rows = weft_pool_scratch(runner->batch.pool, total.rows * sizeof *s->rows, WF_LINE);
    if (!s->chunks || !s->rows) return false;
    list_rows(s);
    if (s->row_count == 0) return true;
    if (!prepare_copies(s)) return false;
    runner->scratch_mark = *runner->scratch;
    runner->run.commands.index = stream;
    runner->batch.ordinal = 0;
    for (uint32_t first = 0; first < s->row_count; first += COPIED_ROWS) {
        uint32_t count = WF_MIN(s->row_count - first, COPIED_ROWS);
        draw_rows(s, first, count);
        (s->arrays ? run_copies : run_in_place)(s, first, count);
    }
    return true;
}

weft_status weft_batch_shuffled(weft_batch *batch, const weft_shuffled_desc *desc) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return WEFT_ERROR_ARGUMENT;
    WF_TRY(wf_pass_permit(run, desc && desc->each, __func__));
    weft_world *world = run->commands.world;
    wf_system *system = run->owner;
    if (system->vectorised || system->reductions)
        return wf_scope_fail(
            &run->scope, WEFT_ERROR_ACCESS, "%s is not for a system that %s", __func__,
            system->vectorised ? "is vectorised" : "has a reduction: use WEFT_WRITE_SINGLETON");
    if (!wf_pass_refresh(world, system)) return wf_no_memory(world, "starting a pass");
    if (wf_query_batches(&system->query) == 0) return WEFT_OK;
    uint64_t key[] = {desc->seed, batch->step, batch->tick};
    shuffle s = {.random = wf_hash_bytes(key, sizeof key, 0)};
    weft_column_ columns[WEFT_MAX_TERMS];
    wf_pass pass = {world, system, desc->each, desc->user ? desc->user : system->user,
                    .unfiltered = desc->unfiltered};
    wf_runner_init(&s.runner, &pass, columns);
    weft_mark_ scratch = s.runner.scratch_mark;
    wf_scope **slot = wf_scope_slot();
    *slot = &s.runner.run.scope;
    if (system->way == WF_EXCLUSIVE) world->lock = WF_PARALLEL;
    bool ran = run_shuffled(&s, run->commands.index);
    if (system->way == WF_EXCLUSIVE) world->lock = WF_OPEN;
    *slot = &run->scope;
    *s.runner.scratch = scratch;
    wf_runner_finish(&s.runner);
    return ran ? WEFT_OK : wf_no_memory(world, "starting a pass");
}
