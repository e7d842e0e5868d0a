// The serial pass in random order.
//
// Each row goes to a random *bucket*, and the buckets are taken in turn, each in an order drawn by
// Fisher and Yates's method. That makes all orders equally likely (Rao and Sandelius). A bucket
// fits the cache, so where nothing can tell the difference the pass runs on copies of the rows, and
// main memory is only read and written in sequence:
//
//             deal                      gather
//   columns ──────▶ bucket 0 │ 1 │ 2 … ────────▶ one bucket in order, cut into batches
//           ◀──────                    ◀────────
//           at the end, what it may write
//
// Otherwise only the rows' locations are dealt, and each batch is one row, in place. Both ways give
// the same order, so the numbers of buckets and of draws are part of a run's result.
#include "schedule/runner.h"

enum {
    BUCKET_ROWS = 8192, // on average, unless that would take more than MOST_BUCKETS
    MOST_BUCKETS = 256,
    DEALT_ROWS = 1024,      // at a time
    DEALT_AHEAD = 192,      // bytes
    MOST_COPIED_SIZE = 256, // bytes of one component
};

typedef struct listed_chunk {
    wf_chunk *chunk;
    const uint8_t *slots;
} listed_chunk;

/// The entities, a plain column or a lane.
typedef struct copied_array {
    char **starts; // by listed chunk
    char *dealt, *gathered;
    uint32_t size;
    bool written;
} copied_array;

typedef struct shuffle {
    wf_runner runner;
    listed_chunk *chunks;
    uint32_t *rows;       // a listed chunk's number above WF_ROW_BITS of row
    uint8_t *row_buckets; // beside `rows`
    uint32_t *dealt_rows; // NULL if the pass runs on copies
    uint32_t *order;      // of the running bucket: places among the dealt rows
    uint32_t chunk_count, row_count, bucket_count, array_count;
    uint32_t largest; // room for the rows of any bucket
    uint32_t bucket_starts[MOST_BUCKETS + 1];
    copied_array *arrays;
    uint64_t random;
} shuffle;

// Until the pass ends. NULL on failure.
static void *take(const shuffle *s, size_t count, size_t size, size_t align) {
    if (count > SIZE_MAX / size) return NULL;
    return weft_pool_scratch(s->runner.batch.pool, count * size, WF_MAX(align, WF_LINE));
}

#define TAKE(s, count, type) ((type *)take(s, count, sizeof(type), 1)) // NOLINT(bugprone-*)

// SplitMix64.
WF_INLINE uint64_t next_bits(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

// False if memory ran out.
static bool draw_buckets(shuffle *s) {
    uint32_t buckets = 1, *starts = s->bucket_starts, largest = 0;
    while (buckets < MOST_BUCKETS && s->row_count / buckets > BUCKET_ROWS) buckets *= 2;
    uint8_t *drawn = s->row_buckets = TAKE(s, wf_round_up(s->row_count, 8), uint8_t);
    if (!drawn) return false;
    uint64_t random = s->random, mask = (buckets - 1) * 0x0101010101010101ULL;
    for (uint32_t i = 0, count = s->row_count; i < count; i += 8)
        memcpy(drawn + i, &(uint64_t){next_bits(&random) & mask}, 8);
    for (uint32_t i = 0, count = s->row_count; i < count; i++) starts[drawn[i] + 1]++;
    for (uint32_t i = 1; i <= buckets; i++) {
        largest = WF_MAX(largest, starts[i]);
        starts[i] += starts[i - 1];
    }
    s->random = random;
    s->bucket_count = buckets;
    s->largest = (uint32_t)wf_round_up(largest, WEFT_PADDED_ROWS);
    s->order = TAKE(s, largest, uint32_t);
    return s->order != NULL;
}

// Puts one more among the first `placed`. A draw that would favour some places is made again, by
// Lemire's method.
WF_INLINE void insert(uint32_t *order, uint32_t placed, uint32_t value, uint32_t bits,
                      uint64_t *random) {
    uint32_t places = placed + 1;
    uint64_t scaled = (uint64_t)bits * places;
    while (WF_UNLIKELY((uint32_t)scaled < places) && (uint32_t)scaled < -places % places)
        scaled = (next_bits(random) >> 32) * places;
    order[placed] = order[scaled >> 32];
    order[scaled >> 32] = value;
}

static void draw_order(shuffle *s, uint32_t first, uint32_t count) {
    uint32_t *order = s->order;
    uint64_t random = s->random;
    for (uint32_t i = 0; i < count; i += 2) {
        uint64_t bits = next_bits(&random);
        insert(order, i, first + i, (uint32_t)bits, &random);
        if (i + 1 < count) insert(order, i + 1, first + i + 1, (uint32_t)(bits >> 32), &random);
    }
    s->random = random;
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
            other->traits->uses == WF_USES_ROWS && !other->traits->hides_value &&
            other->kind != WEFT_TERM_OCCUPANTS && (wf_term_writes(other) || wf_term_writes(column)))
            return true;
    return false;
}

static bool suits_copies(const wf_query *query, const wf_term *term) {
    if (term->traits->by_recipient || (term->traits->acts && !term->traits->scatters)) return false;
    if (!wf_term_matches_rows(term) || term->traits->inverts_bits) return true;
    const wf_component *component = term->component;
    if (!wf_term_required(term) || component->enableable) return false;
    if (!term->traits->gives_column || component->kind == WEFT_KIND_TAG) return true;
    return (component->kind == WEFT_KIND_PLAIN || component->kind == WEFT_KIND_SPLIT) &&
           component->type.size <= MOST_COPIED_SIZE && !(term->flags & WEFT_TERM_IF_FETCHED) &&
           !is_aliased(query, term);
}

// With WEFT_MAX_TERMS for `term`, it adds the entities.
static bool add_array(shuffle *s, uint32_t term, wf_lane lane, char *column) {
    copied_array added = {TAKE(s, s->chunk_count, char *),
                          take(s, s->row_count + DEALT_AHEAD, lane.size, 1),
                          column + (size_t)lane.offset * s->largest, lane.size,
                          term < WEFT_MAX_TERMS && s->runner.run.query->writes >> term & 1};
    for (uint32_t i = 0; added.starts && i < s->chunk_count; i++) {
        const listed_chunk *listed = &s->chunks[i];
        added.starts[i] = term == WEFT_MAX_TERMS
                              ? (char *)listed->chunk->entities
                              : (char *)listed->chunk->columns[listed->slots[term]].data +
                                    (size_t)lane.offset * listed->chunk->lane_rows;
    }
    s->arrays[s->array_count++] = added;
    return added.starts && added.dealt;
}

static bool add_column(shuffle *s, uint32_t term) {
    wf_run *run = &s->runner.run;
    const wf_component *component = run->query->terms[term].component;
    const wf_type *type = &component->type;
    if (type->size == 0) return true;
    char *column = run->columns[term].data = take(s, s->largest, type->size, type->align);
    if (!column) return false;
    if (component->kind == WEFT_KIND_PLAIN)
        return add_array(s, term, (wf_lane){0, type->size}, column);
    for (uint32_t i = 0; i < component->lanes.count; i++)
        if (!add_array(s, term, component->lanes.items[i], column)) return false;
    return true;
}

// Makes room for what will be dealt, and points the batch at copies if its terms allow that. False
// if memory ran out.
static bool prepare_dealing(shuffle *s) {
    const wf_query *query = s->runner.run.query;
    size_t most = 1;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++) {
        if (!suits_copies(query, term)) {
            s->dealt_rows = TAKE(s, s->row_count, uint32_t);
            return s->dealt_rows != NULL;
        }
        if (term->traits->gives_column) most += WF_MAX(term->component->lanes.count, 1);
    }
    s->arrays = TAKE(s, most, copied_array);
    weft_entity *entities = TAKE(s, s->largest, weft_entity);
    if (!s->arrays || !entities ||
        !add_array(s, WEFT_MAX_TERMS, (wf_lane){0, sizeof *entities}, (char *)entities))
        return false;
    WF_EACH_TERM(term, query->columns) {
        if (!add_column(s, (uint32_t)term)) return false;
    }
    s->runner.batch.internal.lane_rows = s->largest;
    return true;
}

/// Values that go between their places among the dealt ones and `rows`, or with NULL the gathered
/// ones.
typedef struct move {
    const uint32_t *places, *rows;
    uint32_t count;
    bool to_dealt;
} move;

WF_INLINE char *value_of(const copied_array *array, uint32_t row, size_t size) {
    return array->starts[row >> WF_ROW_BITS] + row % WEFT_CHUNK_ROWS * size;
}

WF_INLINE void move_value(char *dealt, char *other, move m, size_t size) {
    // There are more buckets than streams that the processor follows.
    if (m.rows) __builtin_prefetch(dealt + DEALT_AHEAD);
    memcpy(m.to_dealt ? dealt : other, m.to_dealt ? other : dealt, size);
}

WF_INLINE void move_sized(copied_array array, move m, size_t size) {
    // Rows are listed in rising order, so the two ends tell whether these are a run in one chunk.
    if (m.rows && (m.rows[m.count - 1] - m.rows[0] != m.count - 1 ||
                   m.rows[0] % WEFT_CHUNK_ROWS + m.count > WEFT_CHUNK_ROWS)) {
        for (size_t i = 0; i < m.count; i++)
            move_value(array.dealt + m.places[i] * size, value_of(&array, m.rows[i], size), m,
                       size);
        return;
    }
    char *run = m.rows ? value_of(&array, m.rows[0], size) : array.gathered;
    for (size_t i = 0; i < m.count; i++)
        move_value(array.dealt + m.places[i] * size, run + i * size, m, size);
}

// `back` leaves out the arrays that cannot have been written.
WF_INLINE void move_arrays(const shuffle *s, move m, bool back) {
    for (const copied_array *array = s->arrays; array < s->arrays + s->array_count; array++) {
        if (back && !array->written) continue;
        switch (array->size) {
        case 1: move_sized(*array, m, 1); break;
        case 2: move_sized(*array, m, 2); break;
        case 4: move_sized(*array, m, 4); break;
        case 8: move_sized(*array, m, 8); break;
        case 12: move_sized(*array, m, 12); break;
        case 16: move_sized(*array, m, 16); break;
        case 24: move_sized(*array, m, 24); break;
        case 32: move_sized(*array, m, 32); break;
        default: move_sized(*array, m, array->size);
        }
    }
}

static void prefetch_bucket(const shuffle *s, size_t first, size_t count, bool back) {
    for (const copied_array *array = s->arrays; array < s->arrays + s->array_count; array++)
        for (size_t at = 0; (!back || array->written) && at < count * array->size; at += WF_LINE)
            __builtin_prefetch(array->dealt + first * array->size + at);
}

// Puts the rows in their buckets or, going `back`, takes them from the same places.
WF_INLINE void deal(const shuffle *s, bool back) {
    uint32_t next[MOST_BUCKETS], places[DEALT_ROWS];
    memcpy(next, s->bucket_starts, sizeof next);
    for (uint32_t first = 0; first < s->row_count; first += DEALT_ROWS) {
        uint32_t count = WF_MIN(s->row_count - first, DEALT_ROWS);
        const uint32_t *rows = s->rows + first;
        const uint8_t *buckets = s->row_buckets + first;
        for (uint32_t i = 0; i < count; i++) places[i] = next[buckets[i]]++;
        if (!s->dealt_rows) move_arrays(s, (move){places, rows, count, !back}, back);
        for (uint32_t i = 0; s->dealt_rows && i < count; i++) s->dealt_rows[places[i]] = rows[i];
    }
}

static void call(shuffle *s, uint32_t first, uint32_t count) {
    wf_runner *runner = &s->runner;
    runner->batch.first = first;
    runner->batch.count = count;
    runner->pass.call(&runner->batch);
    *runner->scratch = runner->scratch_mark;
}

// The callback's own data may push a bucket out of the cache, so all of it is gathered beforehand.
static void run_copies(shuffle *s, uint32_t first, uint32_t count) {
    weft_batch *batch = &s->runner.batch;
    prefetch_bucket(s, first, count, false);
    move_arrays(s, (move){s->order, NULL, count, false}, false);
    for (uint32_t done = 0; done < count; done += WEFT_CHUNK_ROWS) {
        batch->entities = (const weft_entity *)s->arrays[0].gathered + done;
        batch->internal.row = done;
        call(s, first + done, WF_MIN(count - done, WEFT_CHUNK_ROWS));
    }
    prefetch_bucket(s, first, count, true);
    move_arrays(s, (move){s->order, NULL, count, true}, true);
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
    for (uint32_t i = 0; i < count; i++) {
        if (i + AHEAD < count) prefetch_row(s, s->dealt_rows[s->order[i + AHEAD]]);
        uint32_t row = s->dealt_rows[s->order[i]];
        const listed_chunk *listed = &s->chunks[row >> WF_ROW_BITS];
        run->entry =
            (wf_entry){listed->chunk, listed->slots, .row = row % WEFT_CHUNK_ROWS, .count = 1};
        wf_run_bind(run);
        wf_run_select(run, 0, 1);
        call(s, first + i, 1);
    }
}

// All batches record into one stream. False if memory ran out, before any has run.
static bool run_shuffled(shuffle *s, uint32_t stream) {
    wf_runner *runner = &s->runner;
    wf_extent total = runner->run.query->matches.total;
    s->chunks = TAKE(s, total.batches, listed_chunk);
    s->rows = TAKE(s, total.rows, uint32_t);
    if (!s->chunks || !s->rows) return false;
    list_rows(s);
    if (s->row_count == 0) return true;
    if (!draw_buckets(s) || !prepare_dealing(s)) return false;
    runner->scratch_mark = *runner->scratch;
    runner->run.commands.index = stream;
    runner->batch.ordinal = 0;
    deal(s, false);
    for (uint32_t bucket = 0; bucket < s->bucket_count; bucket++) {
        uint32_t first = s->bucket_starts[bucket], count = s->bucket_starts[bucket + 1] - first;
        draw_order(s, first, count);
        (s->dealt_rows ? run_in_place : run_copies)(s, first, count);
    }
    if (!s->dealt_rows) deal(s, true);
    return true;
}

weft_status wf_pass_shuffled(wf_run *run, const weft_batch *batch, const weft_each_desc *desc) {
    weft_world *world = run->commands.world;
    wf_system *system = run->owner;
    if (system->vectorised || system->reductions)
        return wf_scope_fail(
            &run->scope, WEFT_ERROR_ACCESS, "weft_batch_each cannot shuffle in a system that %s",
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
    if (system->way == WF_EXCLUSIVE) wf_lock_for_systems(world);
    bool ran = run_shuffled(&s, run->commands.index);
    if (system->way == WF_EXCLUSIVE) wf_pass_unlock(world, system);
    *slot = &run->scope;
    *s.runner.scratch = scratch;
    wf_runner_finish(&s.runner);
    if (system->query.acts) wf_system_settle(world, system);
    return ran ? WEFT_OK : wf_no_memory(world, "starting a pass");
}
