// Finding the agents that must move or be copied, and putting those that arrive in the world.
//
// Few agents are near a border. So all threads first sift the positions against plain bounds, and
// only what is left is located exactly, addressed and packed.
#include "records.h"

#include <inttypes.h>
#include <math.h>
#include <weft/jobs.h>
#include <weft/reflect.h>

enum { TERM_KEY, TERM_POSITION }; // of the queries for agents
enum { WORDS = WEFT_CHUNK_ROWS / 64, CHUNKS_IN_A_JOB = 16 };

typedef struct chunk {
    const weft_entity *entities;
    const char *lanes[3]; ///< NULL for an axis that the domain lacks.
    uint32_t rows;
    uint64_t outside[WORDS]; ///< The rows that the sift could not rule out.
} chunk;

/// An agent for a rank. Those of one `group` can share a block.
typedef struct pick {
    weft_entity entity;
    uint32_t rank, group;
} pick;

static size_t stride_of(const weft_cluster *c, int axis) {
    return c->position.kind == WEFT_KIND_SPLIT ? WEFT_SCALAR_SIZE(c->axes[axis].scalar)
                                               : c->position.size;
}

bool wc_check_positions(weft_cluster *c) {
    if (weft_query_count(c->world, c->strays) == 0) return true;
    weft_iter it = weft_query_iter(c->world, c->strays);
    uint64_t key = weft_iter_next(&it) ? *WEFT_CONST_COLUMN(&it.batch, uint64_t, TERM_KEY) : 0;
    return wc_fail(c, WEFT_ERROR_MISSING, "the agent %" PRIu64 " has no %s: every agent needs one",
                   key, c->position.name);
}

static bool list_chunks(weft_cluster *c, weft_query query) {
    c->chunks.size = 0;
    weft_iter it = weft_query_iter(c->world, query);
    for (chunk *k; weft_iter_next(&it) && (k = wc_grow(c, &c->chunks, sizeof *k));) {
        weft_batch *b = &it.batch;
        size_t size = c->position.size;
        *k = (chunk){b->entities, .rows = b->count};
        for (int axis = 0; axis < 3 && c->axes[axis].scalar; axis++) {
            wc_number n = c->axes[axis];
            k->lanes[axis] =
                c->position.kind == WEFT_KIND_SPLIT
                    ? weft_batch_lane(b, TERM_POSITION, size, n.offset, stride_of(c, axis), false)
                    : (char *)weft_batch_column(b, TERM_POSITION, size, false) + n.offset;
        }
    }
    return wc_check(c, it.status, "reading the agents") && wc_ok(c);
}

static void locate(const weft_cluster *c, const chunk *k, size_t row, uint32_t cell[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const char *lane = k->lanes[axis];
        double at =
            lane ? wc_number_read(c->axes[axis].scalar, lane + row * stride_of(c, axis)) : 0;
        cell[axis] = weft_domain_locate(&c->info.domain, axis, at);
    }
}

bool wc_agents_locate(weft_cluster *c, wc_bytes *out) {
    if (!list_chunks(c, c->agents)) return false;
    uint32_t(*cells)[4] = wc_zeroes(c, out, weft_query_count(c->world, c->agents) * sizeof *cells);
    const chunk *chunks = WC_ITEMS(chunk, c->chunks);
    for (size_t i = 0; cells && i < WC_COUNT(chunk, c->chunks); i++)
        for (uint32_t row = 0; row < chunks[i].rows; row++) locate(c, &chunks[i], row, *cells++);
    return cells != NULL;
}

/// Positions from `low` to `high` are surely in certain cells.
typedef struct sieve {
    const weft_cluster *cluster;
    bool bounded[3];
    double low[3], high[3];
} sieve;

/// For the owned cells, but for those within `margin` of another rank's.
static sieve sieve_for(const weft_cluster *c, const uint32_t margin[3]) {
    const weft_domain *domain = &c->info.domain;
    sieve s = {c};
    for (int axis = 0; axis < 3; axis++) {
        double cells = domain->cells[axis], edge = domain->size[axis] / cells;
        double first = c->info.owned.first[axis], end = first + c->info.owned.size[axis];
        double rounding = domain->size[axis] * 0x1p-40;
        bool wraps = domain->wraps[axis];
        s.bounded[axis] = end - first < cells;
        s.low[axis] = first > 0 || wraps ? (first + margin[axis]) * edge + rounding : -INFINITY;
        s.high[axis] = end < cells || wraps ? (end - margin[axis]) * edge - rounding : INFINITY;
    }
    return s;
}

/// One axis's bounds, which are both left out. Narrow integers are tested as integers.
typedef struct bounds {
    double low, high;
    int64_t first;
    uint64_t count;
} bounds;

static bounds bounds_of(const sieve *s, int axis) {
    const double far = 0x1p40;
    double first = floor(fmin(fmax(s->low[axis], -far), far)) + 1;
    double end = ceil(fmin(fmax(s->high[axis], -far), far));
    return (bounds){s->low[axis], s->high[axis], (int64_t)first, (uint64_t)fmax(end - first, 0)};
}

#define SIFT(scalar, type)                                                                         \
    case scalar:                                                                                   \
        _Pragma("GCC unroll 4") for (size_t row = 0; row < rows; row++) {                          \
            type at;                                                                               \
            memcpy(&at, lane + row * stride, sizeof at);                                           \
            bool inside = sizeof at < 8 && !wc_is_float(scalar)                                    \
                              ? (uint64_t)((int64_t)at - b.first) < b.count                        \
                              : (double)at > b.low && (double)at < b.high;                         \
            if (__builtin_expect(!inside, 0)) k->outside[row / 64] |= UINT64_C(1) << row % 64;     \
        }                                                                                          \
        break;

static void sift(uint32_t begin, uint32_t end, void *user) {
    const sieve *s = user;
    const weft_cluster *c = s->cluster;
    for (chunk *k = WC_ITEMS(chunk, c->chunks) + begin; begin < end; begin++, k++) {
        for (uint32_t row = 0; wc_volume(c->info.owned) == 0 && row < k->rows; row++)
            k->outside[row / 64] |= UINT64_C(1) << row % 64;
        for (int axis = 0; axis < 3; axis++) {
            const char *lane = k->lanes[axis];
            size_t stride = stride_of(c, axis), rows = s->bounded[axis] && lane ? k->rows : 0;
            const bounds b = bounds_of(s, axis);
            switch (c->axes[axis].scalar) {
                WC_NUMBERS(SIFT)
            default: break;
            }
        }
    }
}

/// Whether two entities have the same components and shared values.
static bool are_alike(weft_cluster *c, weft_entity a, weft_entity b) {
    weft_component of_a[WEFT_MAX_ENTITY_COMPONENTS], of_b[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count = weft_list_components(c->world, a, of_a, WEFT_MAX_ENTITY_COMPONENTS);
    if (weft_list_components(c->world, b, of_b, WEFT_MAX_ENTITY_COMPONENTS) != count ||
        memcmp(of_a, of_b, count * sizeof *of_a) != 0)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        weft_component_desc desc;
        if (weft_component_inspect(c->world, of_a[i], &desc) != WEFT_OK) return false;
        if (desc.kind == WEFT_KIND_SHARED &&
            weft_peek(c->world, a, of_a[i]) != weft_peek(c->world, b, of_a[i]))
            return false;
    }
    return true;
}

static void add_pick(weft_cluster *c, pick chosen) {
    pick *room = wc_grow(c, &c->picks, sizeof chosen);
    if (room) *room = chosen;
}

/// Picks an agent for its cell's owner or, given the ranks that are `near`, for those that hold it.
static void address(weft_cluster *c, const uint32_t cell[3], pick chosen, const wc_bytes *near) {
    if (!near) {
        chosen.rank = wc_owner(c, cell);
        if (chosen.rank != c->info.rank) add_pick(c, chosen);
        return;
    }
    for (size_t i = 0; i < WC_COUNT(uint64_t, *near); i++) {
        chosen.rank = (uint32_t)WC_ITEMS(uint64_t, *near)[i];
        const weft_box *held = &WC_ITEMS(weft_box, c->held)[chosen.rank];
        bool holds = true;
        for (int axis = 0; axis < 3; axis++)
            holds &= wc_within(&c->info.domain, held, axis, cell[axis]) < held->size[axis];
        if (holds) add_pick(c, chosen);
    }
}

static void find_picks(weft_cluster *c, const wc_bytes *near) {
    c->picks.size = 0;
    if (!list_chunks(c, near ? c->enabled_agents : c->agents)) return;
    const chunk *chunks = WC_ITEMS(chunk, c->chunks);
    uint32_t count = (uint32_t)WC_COUNT(chunk, c->chunks);
    sieve s = sieve_for(c, near ? c->halo : (const uint32_t[3]){0});
    weft_parallel_for(weft_world_inspect(c->world).pool, count, CHUNKS_IN_A_JOB, sift, &s);
    pick chosen = {0};
    for (uint32_t i = 0; i < count; i++) {
        const chunk *k = &chunks[i];
        chosen.group += i > 0 && !are_alike(c, k[-1].entities[0], k->entities[0]);
        for (uint32_t word = 0; word < WORDS; word++)
            for (uint64_t bits = k->outside[word]; bits; bits &= bits - 1) {
                uint32_t row = 64 * word + (uint32_t)__builtin_ctzll(bits), cell[3];
                locate(c, k, row, cell);
                chosen.entity = k->entities[row];
                address(c, cell, chosen, near);
            }
    }
}

/// Sorts the picks by rank, and puts each run of one group in that rank's outbox as a block.
static void post_picks(weft_cluster *c, wc_purpose purpose) {
    const pick *picks = WC_ITEMS(pick, c->picks);
    size_t count = WC_COUNT(pick, c->picks), ranks = c->info.ranks;
    c->sorted.size = 0;
    size_t *ends = wc_grow(c, &c->sorted,
                           ranks * sizeof *ends + count * (sizeof(weft_entity) + sizeof(uint32_t)));
    if (!ends) return;
    weft_entity *entities = (weft_entity *)(ends + ranks);
    uint32_t *groups = (uint32_t *)(entities + count);
    memset(ends, 0, ranks * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[picks[i].rank]++;
    for (size_t r = 0, start = 0; r < ranks; r++) {
        start += ends[r];
        ends[r] = start - ends[r];
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = ends[picks[i].rank]++;
        entities[at] = picks[i].entity;
        groups[at] = picks[i].group;
    }
    for (size_t r = 0, first = 0; r < ranks; r++)
        for (size_t end = first; first < ends[r]; first = end) {
            while (end < ends[r] && end - first < WC_BLOCK_ROWS && groups[end] == groups[first])
                end++;
            if (!wc_block_put(c, wc_outbox(c, (uint32_t)r), entities + first,
                              (uint32_t)(end - first), purpose))
                return;
        }
}

void wc_agents_post(weft_cluster *c) {
    if (!wc_check_positions(c) || c->info.ranks == 1) return;
    find_picks(c, NULL);
    post_picks(c, WC_TO_MOVE);
    size_t count = WC_COUNT(pick, c->picks);
    c->info.totals.moved += count;
    while (wc_ok(c) && count > 0)
        wc_check(c, weft_destroy(c->world, WC_ITEMS(pick, c->picks)[--count].entity),
                 "destroying an agent that has left");
    // Picks of nearly all agents, as at the start, are too many to keep room for.
    if (c->picks.size > WC_KEPT_BYTES / 8) {
        wc_free(c, &c->picks);
        wc_free(c, &c->sorted);
    }
}

void wc_copies_post(weft_cluster *c) {
    if (c->copied_count == 0 || c->info.ranks == 1) return;
    wc_bytes near = {0};
    for (uint64_t r = 0; r < c->info.ranks; r++) {
        weft_box held = WC_ITEMS(weft_box, c->held)[r], shared[8];
        if (r != c->info.rank && wc_intersect(&c->info.domain, c->info.owned, held, shared))
            wc_put(c, &near, &r, sizeof r);
    }
    find_picks(c, &near);
    post_picks(c, WC_TO_COPY);
    c->info.totals.copied += WC_COUNT(pick, c->picks);
    wc_free(c, &near);
}

void wc_copies_destroy(weft_cluster *c) {
    if (weft_query_count(c->world, c->copies) > 0)
        wc_check(c, weft_bulk_destroy(c->world, c->copies), "destroying the copies");
}

void wc_receive(weft_cluster *c, bool copies) {
    wc_block block;
    wc_patch patch;
    for (wc_reader reader = wc_read(c->inbox); wc_ok(c) && reader.left > 0;) {
        if (wc_patch_is_next(&reader)) {
            if (wc_patch_take(c, &reader, &c->info.domain, &patch)) wc_patch_store(c, &patch);
        } else if (wc_block_take(c, &reader, &block)) {
            wc_block_spawn(c, &block, copies);
        }
    }
}

bool wc_agents_move(weft_cluster *c) {
    wc_agents_post(c);
    if (!wc_mail(c)) return false;
    wc_receive(c, false);
    return true;
}
