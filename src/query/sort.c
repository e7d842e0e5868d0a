// Sorting a query's rows.
//
// Each row becomes a pair: its key, and its group's place in the query with its location. Sorted by
// key and then by group, pair i names the row that belongs where row i of the query is now.
#include "core/pairs.h"
#include "core/spread.h"
#include "query/numbering.h"
#include "store/key.h"
#include "store/rows_permute.h"

#include <weft/rows.h>

enum { KEY_NS = 2, MOVE_NS = 30 }; // for each row

static const uint64_t GROUP_BITS = 0xFFFFFFFF00000000;

typedef struct sorting {
    weft_world *world;
    const weft_sort_desc *desc;
    wf_component *component; // NULL if the keys are given
    wf_member member;
    wf_numbering numbering;
    wf_pairs pairs;
    wf_bytes pair_bytes, areas;
    WF_VEC(wf_permuted_chunk) chunks; // by batch
} sorting;

static weft_status check(sorting *job, weft_query query, const char *call) {
    weft_world *world = job->world;
    const weft_sort_desc *desc = job->desc;
    WF_TRY(wf_require(world, desc, call, "desc"));
    bool given = desc->keys || desc->key_count > 0;
    if (given && (desc->component.id || desc->field))
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s takes a field or keys, not both", call);
    WF_TRY(wf_numbering_get(world, query, given ? &desc->key_count : NULL, call, &job->numbering));
    if (given) return wf_require(world, desc->keys, call, "keys");
    if (job->numbering.rows == 0 && !desc->component.id && !desc->field) return WEFT_OK;
    WF_TRY(wf_component_get(world, desc->component, call, &job->component));
    WF_TRY(wf_member_find(world, job->component, desc->field, call, &job->member));
    if (!wf_kind_of(job->component->kind)->struct_per_row || job->member.count > 1)
        return wf_fail(world, WEFT_ERROR_TYPE,
                       "%s: %s.%s is not one number of a plain or split component: name one, or "
                       "give keys",
                       call, job->component->type.name, desc->field);
    return wf_query_check_has(world, job->numbering.query, job->component, call);
}

static void make_pairs(uint32_t begin, uint32_t end, void *user) {
    const sorting *job = user;
    uint64_t flip = job->desc->descending ? UINT64_MAX : 0, chunk_keys[WEFT_CHUNK_ROWS];
    WF_EACH_ENTRY(entry, &job->numbering.query->matches, begin, end) {
        if (job->component)
            wf_chunk_keys(entry.chunk, wf_slot_of(entry.chunk->archetype, job->component->index),
                          &job->member, chunk_keys);
        for (wf_stretch rows = {0}; wf_stretch_next(&job->numbering, &entry, &rows);) {
            const uint64_t *keys =
                job->component ? chunk_keys + rows.row : job->desc->keys + rows.first;
            uint64_t value = (uint64_t)entry.next_match << 32 | wf_location(rows.chunk, rows.row);
            for (uint32_t i = 0; i < rows.count; i++)
                job->pairs.items[rows.first + i] = (wf_pair){keys[i] ^ flip, value + i};
        }
    }
}

// The lists go where the sort's spare pairs were, each batch's from the number of its first row.
static void list_moves(uint32_t begin, uint32_t end, void *user) {
    const sorting *job = user;
    uint32_t *all_sources = (uint32_t *)job->pairs.spare;
    uint16_t *all_rows = (uint16_t *)(all_sources + job->pairs.count);
    WF_EACH_ENTRY(entry, &job->numbering.query->matches, begin, end) {
        uint32_t first = 0, at = 0;
        bool started = false;
        for (wf_stretch rows = {0}; wf_stretch_next(&job->numbering, &entry, &rows);) {
            if (!started) first = at = rows.first;
            started = true;
            for (uint32_t i = 0; i < rows.count; i++) {
                all_sources[at] = (uint32_t)job->pairs.items[rows.first + i].value;
                all_rows[at] = (uint16_t)(rows.row + i);
                at += all_sources[at] != wf_location(rows.chunk, rows.row + i);
            }
        }
        job->chunks.items[entry.ordinal] =
            (wf_permuted_chunk){entry.chunk, at - first, all_sources + first, all_rows + first};
    }
}

static size_t area_size(const wf_permuted_chunk *to) {
    return to->count * wf_permute_row_bytes(to->chunk->archetype);
}

// Keeps the chunks in which rows move, and gives each its area. False if memory ran out.
static bool reserve_areas(sorting *job, uint32_t batches, uint64_t *moves) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < batches; i++) {
        wf_permuted_chunk to = job->chunks.items[i];
        if (to.count == 0) continue;
        WF_VEC_PUSH(&job->chunks, to);
        bytes += area_size(&to);
        *moves += to.count;
    }
    if (bytes > 0 && !wf_bytes_reserve(&job->world->allocator, &job->areas, bytes, WF_LINE, 0))
        return false;
    char *area = job->areas.data;
    for (uint32_t i = 0; i < job->chunks.count; i++) {
        job->chunks.items[i].area = area;
        area += area_size(&job->chunks.items[i]);
    }
    return true;
}

static void collect(uint32_t begin, uint32_t end, void *user) {
    const sorting *job = user;
    for (uint32_t i = begin; i < end; i++) wf_permute_collect(job->world, &job->chunks.items[i]);
}

static void place(uint32_t begin, uint32_t end, void *user) {
    const sorting *job = user;
    for (uint32_t i = begin; i < end; i++) wf_permute_place(job->world, &job->chunks.items[i]);
}

// False if memory ran out.
static bool sort(sorting *job) {
    weft_world *world = job->world;
    uint32_t batches = wf_query_batches(job->numbering.query);
    size_t rows = job->numbering.rows;
    if (!wf_bytes_reserve(&world->allocator, &job->pair_bytes, 2 * (uint64_t)rows * sizeof(wf_pair),
                          WF_LINE, 0) ||
        !WF_VEC_RESERVE(&world->allocator, &job->chunks, batches))
        return false;
    wf_pair *pairs = (wf_pair *)job->pair_bytes.data;
    job->pairs = (wf_pairs){pairs, pairs + rows, (uint32_t)rows};
    wf_spread(world, batches, rows * KEY_NS, make_pairs, job);
    if (!wf_pairs_sort(world, &job->pairs, false, UINT64_MAX, true) ||
        !wf_pairs_sort(world, &job->pairs, true, GROUP_BITS, true))
        return false;
    wf_spread(world, batches, rows * KEY_NS, list_moves, job);
    uint64_t moves = 0;
    if (!reserve_areas(job, batches, &moves)) return false;
    wf_spread(world, job->chunks.count, moves * MOVE_NS, collect, job);
    wf_spread(world, job->chunks.count, moves * MOVE_NS, place, job);
    world->layout_version += moves > 0;
    return true;
}

weft_status weft_query_sort(weft_world *world, weft_query query, const weft_sort_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    sorting job = {world, desc};
    weft_status status = check(&job, query, __func__);
    if (status == WEFT_OK && job.numbering.rows > 1 && !sort(&job))
        status = wf_no_memory(world, "sorting rows");
    wf_numbering_free(world, &job.numbering);
    wf_bytes_free(&world->allocator, &job.pair_bytes);
    wf_bytes_free(&world->allocator, &job.areas);
    WF_VEC_FREE(&world->allocator, &job.chunks);
    return status;
}
