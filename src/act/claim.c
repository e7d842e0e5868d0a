// Making claims. Every claimant gets rank 0 at once, and claim_rank.c corrects those with rivals.
#include "act/acts.h"
#include "core/spread.h"

enum {
    RANK_NS = 4,
    SHARD_ROWS = 1 << 18, // so that a shard's bits stay in the second-level cache
};

// Odd, so that different targets keep different keys.
static const uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15;

bool wf_claims_begin(wf_act *act, uint32_t rows) {
    wf_trays *trays = &act->trays;
    wf_trays_shard(act->world, trays, (uint64_t)rows * RANK_NS, rows / SHARD_ROWS);
    trays->shard_shift = 64 - WF_MAX(trays->shard_bits, 1);
    return WF_VEC_RESERVE(&act->world->allocator, &act->rooms, 1U << trays->shard_bits);
}

WF_INLINE void put(char *field, uint32_t value) {
    memcpy(field, &value, sizeof value);
}

// Lists the rows that claim, with no branch, and gives each row its first rank. Returns how many.
WF_INLINE uint32_t list_claimants(const weft_claim_desc *desc, uint32_t begin, uint32_t end,
                                  char *ranks, size_t stride, uint16_t *rows, bool by_cell) {
    const uint32_t *cells = desc->cells;
    const weft_entity *entities = desc->entities;
    size_t count = 0;
    for (size_t row = begin; row < end; row++) {
        uint32_t claims = by_cell ? cells[row] != WEFT_NO_TARGET : entities[row].id != 0;
        put(ranks + row * stride, claims - 1); // zero or WEFT_NO_RANK
        rows[count] = (uint16_t)row;
        count += claims;
    }
    return (uint32_t)count;
}

// The same for the rows from `begin` up to `end`, and their counts.
static uint32_t rank_rows(const wf_act *act, const weft_claim_desc *desc, uint32_t begin,
                          uint32_t end, char *ranks, size_t to_count, uint16_t *rows) {
    size_t stride = act->stride;
    uint32_t count = desc->cells ? list_claimants(desc, begin, end, ranks, stride, rows, true)
                                 : list_claimants(desc, begin, end, ranks, stride, rows, false);
    if (!act->counts) return count;
    for (size_t row = begin; row < end; row++) put(ranks + to_count + row * stride, 0);
    for (uint32_t i = 0; i < count; i++) put(ranks + to_count + rows[i] * stride, 1);
    return count;
}

static void keep_claims(const wf_run *run, const weft_claim_desc *desc, const uint16_t *rows,
                        uint32_t count, wf_claim *out) {
    const weft_claim_desc given = *desc;
    const weft_entity *claimants = run->batch->entities;
    uint32_t first = wf_location(run->chunk, run->batch->internal.row);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        uint64_t target = given.cells ? given.cells[row] : given.entities[row].id;
        out[i] = (wf_claim){target * GOLDEN_RATIO, given.ties ? given.ties[row] : claimants[row].id,
                            given.priorities ? given.priorities[row] : 0, first + row};
    }
}

weft_status weft_batch_claim(weft_batch *batch, uint32_t term, const weft_claim_desc *desc) {
    wf_run *run = wf_acting_run(batch, term, WEFT_TERM_CLAIM, __func__);
    if (!run) return batch && batch->internal.run ? WEFT_ERROR_ACCESS : WEFT_ERROR_ARGUMENT;
    if (!wf_acts_need_rows(run, __func__)) return WEFT_ERROR_ACCESS;
    if (!desc || !desc->cells == !desc->entities)
        return wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT,
                             "%s needs a descriptor with either `cells` or `entities`", __func__);
    wf_act *act = &run->query->acts->terms[term];
    wf_chunk *chunk = run->chunk;
    uint64_t these_rows = (uint64_t)wf_location(chunk, batch->internal.row) + 1;
    uint32_t slot = run->entry.slots[term], stream = run->commands.index;
    if (stream < act->trays.list.count && act->trays.list.items[stream].last_rows == these_rows)
        return wf_scope_fail(&run->scope, WEFT_ERROR_STATE,
                             "%s: these rows have claimed already: a second claim needs a term and "
                             "a rank of its own",
                             __func__);
    char *ranks = wf_act_column(act, chunk, slot) + batch->internal.row * act->stride;
    size_t to_count = wf_claim_count_offset(chunk, slot);
    uint16_t rows[WEFT_CHUNK_ROWS];
    uint32_t count = batch->mask ? 0 : rank_rows(act, desc, 0, batch->count, ranks, to_count, rows);
    for (uint32_t begin, end = 0;
         batch->mask && wf_mask_next_run(batch->mask, batch->count, &begin, &end);)
        count += rank_rows(act, desc, begin, end, ranks, to_count, rows + count);
    wf_run_mark(run, &chunk->columns[slot]);
    wf_tray *tray = wf_tray_open(run, &act->trays, count);
    for (uint32_t i = 0; !tray && i < count; i++)
        wf_claim_write(act, (uint32_t)(these_rows - 1) + rows[i], WEFT_NO_RANK, 0);
    if (!tray) return WEFT_ERROR_MEMORY;
    tray->last_rows = these_rows;
    if (count == 0) return WEFT_OK;
    keep_claims(run, desc, rows, count, wf_tray_item(&act->trays, tray, tray->count));
    wf_tray_add(&act->trays, tray, count);
    return WEFT_OK;
}

static void rank_shards(uint32_t begin, uint32_t end, void *user) {
    wf_act *act = user;
    for (uint32_t shard = begin; shard < end; shard++)
        if (!wf_claims_rank(act, shard)) // read only once the loop has been joined
            __atomic_store_n(&act->trays.failed, true, __ATOMIC_RELAXED);
}

bool wf_claims_settle(wf_act *act) {
    wf_trays *trays = &act->trays;
    bool reported = trays->failed;
    if (trays->used && !trays->failed) {
        uint64_t count = wf_trays_count(trays);
        wf_trays_sort(act->world, trays, count);
        wf_spread(act->world, 1U << trays->shard_bits, count * RANK_NS, rank_shards, act);
    }
    bool failed = trays->failed;
    for (wf_tray_walk slice = {WF_ALL_SHARDS}; failed && wf_trays_next(trays, &slice);)
        for (uint32_t i = 0; i < slice.count; i++)
            wf_claim_write(act, ((const wf_claim *)slice.items)[i].location, WEFT_NO_RANK, 0);
    wf_trays_clear(trays);
    return reported || !failed;
}
