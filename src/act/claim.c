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

WF_INLINE void fill_sized(char *field, size_t stride, const uint8_t *claims, uint32_t count,
                          uint32_t if_none) {
    for (size_t row = 0; row < count; row++) put(field + row * stride, if_none + claims[row]);
}

// Gives each row `if_none`, or one more if it claims.
static void fill(char *field, size_t stride, const uint8_t *claims, uint32_t count,
                 uint32_t if_none) {
    if (stride == sizeof if_none)
        fill_sized(field, sizeof if_none, claims, count, if_none);
    else
        fill_sized(field, stride, claims, count, if_none);
}

// Gives the batch's rows their first ranks and counts, and lists the chunk's rows that claim.
static uint32_t rank_rows(const wf_act *act, const wf_run *run, uint32_t slot,
                          const weft_claim_desc *desc, uint16_t *rows) {
    const weft_batch *batch = run->batch;
    const uint32_t *cells = desc->cells, count = batch->count;
    const weft_entity *entities = desc->entities;
    uint8_t claims[WEFT_CHUNK_ROWS];
    for (size_t row = 0; cells && row < count; row++) claims[row] = cells[row] != WEFT_NO_CELL;
    for (size_t row = 0; entities && row < count; row++) claims[row] = entities[row].id != 0;
    char *column = wf_act_column(act, run->chunk, slot);
    for (uint32_t begin = 0, end = batch->mask ? 0 : count;
         batch->mask ? wf_mask_next_run(batch->mask, count, &begin, &end) : begin < end;
         begin = end) {
        char *ranks = column + (batch->internal.row + begin) * act->stride;
        fill(ranks, act->stride, claims + begin, end - begin, WEFT_NO_RANK); // which wraps to zero
        if (act->counts)
            fill(ranks + wf_claim_count_offset(run->chunk, slot), act->stride, claims + begin,
                 end - begin, 0);
    }
    uint64_t mask[WF_MASK_WORDS];
    return wf_gather_flags(batch, claims, mask) ? wf_list_rows(mask, rows) : 0;
}

// One to one, so that different ties stay different. It is the end of SplitMix64.
WF_INLINE uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static void keep_claims(const wf_run *run, const weft_claim_desc *desc, const uint16_t *rows,
                        uint32_t count, wf_claim *out) {
    const weft_claim_desc given = *desc;
    const weft_batch *batch = run->batch;
    const weft_entity *claimants = batch->entities;
    uint64_t salt =
        scramble(scramble(scramble(given.seed + GOLDEN_RATIO) + batch->step) + batch->tick);
    uint32_t first_location = wf_location(run->chunk, 0), first_row = batch->internal.row;
    for (size_t at = 0; at < count * sizeof *out; at += WF_LINE)
        __builtin_prefetch((char *)out + at, 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i] - first_row;
        uint64_t target = given.cells ? given.cells[row] : given.entities[row].id;
        uint64_t tie = given.ties ? given.ties[row] : claimants[row].id;
        out[i] = (wf_claim){target * GOLDEN_RATIO,
                            given.shuffle ? scramble(tie * GOLDEN_RATIO + salt) : tie,
                            given.priorities ? given.priorities[row] : 0, first_location + rows[i]};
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
    uint16_t rows[WEFT_CHUNK_ROWS];
    uint32_t count = rank_rows(act, run, slot, desc, rows);
    wf_run_mark(run, &chunk->columns[slot]);
    wf_tray *tray = wf_tray_open(run, &act->trays, count);
    for (uint32_t i = 0; !tray && i < count; i++)
        wf_claim_write(act, wf_location(chunk, rows[i]), WEFT_NO_RANK, 0);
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
