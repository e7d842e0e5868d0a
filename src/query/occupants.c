// Sorting entities by the cell that they are in, in four parallel passes.
//
//   pass      by       work
//   survey    block    find the highest cell
//   count     block    count the block's rows in each *bucket*, a range of cells
//   deal      block    copy each row's cell and entity to its bucket's part of `dealt`
//   sort      bucket   a counting sort by cell; then each cell's entities by index
//
// A block is a run of chunks. The result is in order of cell and index, so neither cut shows in it.
#include "query/occupants.h"

#include "core/spread.h"
#include "query/run.h"

#include <stdlib.h>
#include <weft/lattice.h>

enum {
    MOST_BLOCKS = 128,
    MOST_BUCKETS = 256,
    LEAST_BUCKET_BITS = 8,
    ROW_NS = 2, // in each pass
    MOST_INSERTED = 16,
};

typedef struct dealt_row {
    uint32_t cell;
    uint32_t id[2]; // in halves, so that there is no padding
} dealt_row;

typedef struct wf_occupants {
    const wf_component *place;
    wf_matches matches;                 // a match's note is the place's slot
    uint64_t layout_version, listed_at; // the second is a change number; zero if there are no lists
    uint32_t cells, blocks, buckets, bucket_bits;
    WF_VEC(uint32_t) starts, cursors; // by cell; by block and bucket
    WF_VEC(weft_entity) entities;
    WF_VEC(dealt_row) dealt;
    uint32_t block_cells[MOST_BLOCKS], bucket_starts[MOST_BUCKETS + 1];
} wf_occupants;

const char *wf_place_objection(const wf_component *component) {
    const wf_type *type = &component->type;
    bool suits = component->kind == WEFT_KIND_PLAIN && type->size >= sizeof(uint32_t) &&
                 (type->fields.count == 0 ||
                  (type->fields.items->offset == 0 && type->fields.items->scalar == WEFT_U32));
    return suits ? NULL : "needs a plain component that starts with a uint32_t, its cell's number";
}

static bool has_place(const void *owner, const wf_group *group, uint8_t *note) {
    const wf_archetype *archetype = group->archetype;
    uint32_t slot = wf_slot_of(archetype, ((const wf_occupants *)owner)->place->index);
    *note = (uint8_t)slot;
    return slot != WF_NO_SLOT && wf_slot_of(archetype, WF_PREFAB) == WF_NO_SLOT &&
           wf_slot_of(archetype, WF_DISABLED) == WF_NO_SLOT;
}

// Switching a place off need not mark its column.
static bool is_current(const weft_world *world, const wf_occupants *lists) {
    if (!lists->listed_at || lists->layout_version != world->layout_version ||
        lists->place->enableable)
        return false;
    WF_EACH_ENTRY(entry, &lists->matches, 0, lists->matches.total.batches) {
        if (entry.chunk->columns[*entry.slots].change >= lists->listed_at) return false;
    }
    return true;
}

typedef enum row_work { SURVEY, COUNT, DEAL } row_work;

WF_INLINE void visit_block(wf_occupants *lists, uint32_t block, row_work work) {
    uint64_t chunks = lists->matches.total.batches;
    uint32_t from = (uint32_t)(chunks * block / lists->blocks);
    uint32_t to = (uint32_t)(chunks * (block + 1) / lists->blocks);
    uint32_t *cursors = lists->cursors.items + (size_t)block * lists->buckets;
    uint32_t cells = 0, bits = lists->bucket_bits;
    size_t stride = lists->place->type.size;
    WF_EACH_ENTRY(entry, &lists->matches, from, to) {
        const wf_column *column = &entry.chunk->columns[*entry.slots];
        for (uint32_t row = 0; row < entry.count; row++) {
            dealt_row found;
            memcpy(&found.cell, (const char *)column->data + row * stride, sizeof found.cell);
            if (found.cell >= WEFT_MAX_CELLS || !wf_row_enabled(column, row)) continue;
            if (work == SURVEY) cells = WF_MAX(cells, found.cell + 1);
            if (work == COUNT) cursors[found.cell >> bits]++;
            if (work != DEAL) continue;
            memcpy(found.id, &entry.chunk->entities[row], sizeof found.id);
            lists->dealt.items[cursors[found.cell >> bits]++] = found;
        }
    }
    if (work == SURVEY) lists->block_cells[block] = cells;
}

static void survey_blocks(uint32_t begin, uint32_t end, void *lists) {
    for (uint32_t block = begin; block < end; block++) visit_block(lists, block, SURVEY);
}

static void count_blocks(uint32_t begin, uint32_t end, void *lists) {
    for (uint32_t block = begin; block < end; block++) visit_block(lists, block, COUNT);
}

static void deal_blocks(uint32_t begin, uint32_t end, void *lists) {
    for (uint32_t block = begin; block < end; block++) visit_block(lists, block, DEAL);
}

static int by_index(const void *a, const void *b) {
    uint32_t x = (uint32_t)((const weft_entity *)a)->id, y = (uint32_t)((const weft_entity *)b)->id;
    return (x > y) - (x < y);
}

static void sort_cell(weft_entity *entities, uint32_t count) {
    if (count > MOST_INSERTED) {
        qsort(entities, count, sizeof *entities, by_index);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        weft_entity moved = entities[i];
        uint32_t at = i;
        for (; at > 0 && by_index(&entities[at - 1], &moved) > 0; at--)
            entities[at] = entities[at - 1];
        entities[at] = moved;
    }
}

static void sort_buckets(uint32_t begin, uint32_t end, void *user) {
    wf_occupants *lists = user;
    uint32_t *starts = lists->starts.items;
    for (uint32_t bucket = begin; bucket < end; bucket++) {
        uint32_t first = bucket << lists->bucket_bits;
        uint32_t last = WF_MIN(first + (1U << lists->bucket_bits), lists->cells);
        uint32_t from = lists->bucket_starts[bucket], to = lists->bucket_starts[bucket + 1];
        memset(starts + first, 0, (last - first) * sizeof *starts);
        for (uint32_t i = from; i < to; i++) starts[lists->dealt.items[i].cell]++;
        // Each cell's end, which falls to its start as it is filled from the back.
        for (uint32_t cell = first, sum = from; cell < last; cell++)
            starts[cell] = sum += starts[cell];
        for (uint32_t i = to; i-- > from;) {
            const dealt_row *row = &lists->dealt.items[i];
            memcpy(&lists->entities.items[--starts[row->cell]], row->id, sizeof row->id);
        }
        for (uint32_t cell = first; cell < last; cell++) {
            uint32_t count = (cell + 1 < last ? starts[cell + 1] : to) - starts[cell];
            if (count > 1) sort_cell(lists->entities.items + starts[cell], count);
        }
    }
}

static void place_buckets(wf_occupants *lists) {
    uint32_t sum = 0;
    for (uint32_t bucket = 0; bucket < lists->buckets; bucket++) {
        lists->bucket_starts[bucket] = sum;
        for (uint32_t block = 0; block < lists->blocks; block++) {
            uint32_t *cursor = &lists->cursors.items[block * lists->buckets + bucket];
            uint32_t count = *cursor;
            *cursor = sum;
            sum += count;
        }
    }
    lists->bucket_starts[lists->buckets] = lists->starts.items[lists->cells] = sum;
}

static bool sort_rows(const weft_world *world, wf_occupants *lists) {
    const weft_allocator *allocator = &world->allocator;
    wf_extent total = lists->matches.total;
    uint64_t ns = (uint64_t)total.rows * ROW_NS;
    lists->blocks = WF_MIN(WF_MIN(4 * wf_spread_threads(world, ns), MOST_BLOCKS), total.batches);
    lists->cells = lists->buckets = 0;
    if (total.rows == 0) return true;
    if (!WF_VEC_RESERVE(allocator, &lists->cursors, (size_t)lists->blocks * MOST_BUCKETS))
        return false;
    wf_spread(world, lists->blocks, ns, survey_blocks, lists);
    for (uint32_t block = 0; block < lists->blocks; block++)
        lists->cells = WF_MAX(lists->cells, lists->block_cells[block]);
    if (lists->cells == 0) return true;
    if (!WF_VEC_RESERVE(allocator, &lists->starts, lists->cells + 1) ||
        !WF_VEC_RESERVE(allocator, &lists->entities, total.rows) ||
        !WF_VEC_RESERVE(allocator, &lists->dealt, total.rows))
        return false;
    lists->bucket_bits = LEAST_BUCKET_BITS;
    while ((lists->cells - 1) >> lists->bucket_bits >= MOST_BUCKETS) lists->bucket_bits++;
    lists->buckets = ((lists->cells - 1) >> lists->bucket_bits) + 1;
    memset(lists->cursors.items, 0, (size_t)lists->blocks * lists->buckets * sizeof(uint32_t));
    wf_spread(world, lists->blocks, ns, count_blocks, lists);
    place_buckets(lists);
    wf_spread(world, lists->blocks, ns, deal_blocks, lists);
    wf_spread(world, lists->buckets, ns + lists->cells, sort_buckets, lists);
    return true;
}

bool wf_occupants_list(const weft_world *world, wf_term *term, uint64_t change) {
    assert(term->kind == WEFT_TERM_OCCUPANTS);
    if (!term->occupants) term->occupants = wf_alloc(&world->allocator, sizeof *term->occupants);
    wf_occupants *lists = term->occupants;
    if (!lists) return false;
    lists->place = term->component;
    lists->matches.note_size = 1;
    if (is_current(world, lists)) return true;
    lists->listed_at = 0;
    if (!wf_matches_refresh(world, &lists->matches, has_place, lists) || !sort_rows(world, lists))
        return false;
    lists->layout_version = world->layout_version;
    lists->listed_at = change;
    return true;
}

void wf_occupants_free(const weft_world *world, wf_term *term) {
    wf_occupants *lists = term->occupants;
    if (!lists) return;
    wf_matches_free(world, &lists->matches);
    WF_VEC_FREE(&world->allocator, &lists->starts);
    WF_VEC_FREE(&world->allocator, &lists->cursors);
    WF_VEC_FREE(&world->allocator, &lists->entities);
    WF_VEC_FREE(&world->allocator, &lists->dealt);
    wf_free(&world->allocator, lists, sizeof *lists);
    term->occupants = NULL;
}

weft_occupants weft_batch_occupants(weft_batch *batch, uint32_t term) {
    wf_run *run = wf_run_of(batch, __func__);
    const wf_term *found = run ? wf_run_term(run, term, WEFT_TERM_OCCUPANTS, __func__) : NULL;
    if (!found) return (weft_occupants){0};
    static const uint32_t no_starts[1];
    const wf_occupants *lists = found->occupants;
    return (weft_occupants){lists->entities.items, lists->cells ? lists->starts.items : no_starts,
                            lists->cells};
}
