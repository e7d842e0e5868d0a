// Ranking the claims of one shard.
//
// As a rule most claims have no rival, so two passes over a table of bits sift those out:
//
//   claims ─▶ bits of keys seen once, and twice ─▶ contested claims ─▶ buckets, as linked lists
//
// A contested claim is compared with the earlier ones of its bucket, and whichever loses drops one
// rank. That is quadratic, so a bucket that grows long is sorted instead.
#include "act/acts.h"

enum {
    BITS_PER_CLAIM = 8, // at least: at most 12% of lone claims are then taken for contested
    LONGEST_LIST = 12,
    AHEAD = 8,        // claims, by which fetches lead
    SORTED = 1 << 30, // in a bucket's head: it is too long. A shard has fewer claims than this.
    LINK = SORTED - 1,
};

typedef struct contested {
    wf_claim claim;
    uint32_t next; // one more than the index of the claim before it in its bucket
    uint32_t rank, count;
} contested;

typedef struct bit_pair {
    uint64_t once, twice;
} bit_pair;

/// The parts of a shard's memory. The bits are dead by the time that the heads are needed.
typedef struct workspace {
    contested *claims;
    uint32_t *order; // two lists of indices, for sorting
    void *table;
} workspace;

static uint32_t bits_for(uint64_t count) {
    return 64 - (uint32_t)__builtin_clzll(WF_MAX(count, 64) - 1);
}

// Returns how many claims may have a rival.
static uint32_t sift(const wf_trays *trays, uint32_t shard, const workspace *work, uint32_t bits) {
    bit_pair *seen = memset(work->table, 0, sizeof *seen << (bits - 6));
    uint32_t left = trays->shard_bits, right = 64 - bits;
    for (wf_tray_walk slice = {shard}; wf_trays_next(trays, &slice);) {
        const wf_claim *claims = (const wf_claim *)slice.items;
        for (uint32_t i = 0, count = slice.count; i < count; i++) {
            uint64_t at = claims[i].key << left >> right, bit = 1ULL << at % 64;
            bit_pair *pair = &seen[at / 64];
            pair->twice |= pair->once & bit;
            pair->once |= bit;
        }
    }
    uint32_t total = 0;
    for (wf_tray_walk slice = {shard}; wf_trays_next(trays, &slice);) {
        const wf_claim *claims = (const wf_claim *)slice.items;
        uint16_t kept[WF_TRAY_RUN];
        size_t count = 0;
        for (uint32_t i = 0, length = slice.count; i < length; i++) {
            uint64_t at = claims[i].key << left >> right;
            kept[count] = (uint16_t)i;
            count += seen[at / 64].twice >> at % 64 & 1;
        }
        for (size_t i = 0; i < count; i++)
            work->claims[total++] = (contested){claims[kept[i]], .count = 1};
    }
    return total;
}

WF_INLINE bool wins(const wf_claim *claim, const wf_claim *rival) {
    return (claim->priority < rival->priority) |
           ((claim->priority == rival->priority) & (claim->tie < rival->tie));
}

// Returns whether any bucket has yet to be sorted.
static bool compare_in_buckets(const workspace *work, uint32_t count, uint32_t left,
                               uint32_t bits) {
    uint32_t *heads = memset(work->table, 0, sizeof *heads << bits);
    contested *claims = work->claims;
    bool unsorted = false;
    for (uint32_t i = 0; i < count; i++) {
        contested *later = &claims[i];
        if (i + 2 * AHEAD < count) {
            __builtin_prefetch(&heads[later[2 * AHEAD].claim.key << left >> (64 - bits)], 1);
            uint32_t rival = heads[later[AHEAD].claim.key << left >> (64 - bits)] & LINK;
            __builtin_prefetch(&claims[rival - (rival > 0)], 1);
        }
        uint32_t *head = &heads[later->claim.key << left >> (64 - bits)];
        uint32_t flag = *head & SORTED, rank = 0, rivals = 0;
        later->next = *head & LINK;
        for (uint32_t at = flag ? 0 : later->next, steps = 0; at; at = claims[at - 1].next) {
            contested *earlier = &claims[at - 1];
            uint32_t same = earlier->claim.key == later->claim.key;
            uint32_t won = wins(&later->claim, &earlier->claim);
            earlier->rank += same & won;
            earlier->count += same;
            rank += same & ~won;
            rivals += same;
            if (WF_UNLIKELY(++steps == LONGEST_LIST)) flag = SORTED, unsorted = true;
        }
        later->rank = rank;
        later->count = rivals + 1;
        *head = flag | (i + 1);
    }
    return unsorted;
}

WF_INLINE bool sorts_before(const wf_claim *claim, const wf_claim *other) {
    return (claim->key < other->key) | ((claim->key == other->key) & wins(claim, other));
}

// A stable merge sort of indices. Returns the one of the two lists that has the result.
static const uint32_t *sort_claims(const contested *claims, uint32_t *from, uint32_t *to,
                                   uint32_t count) {
    for (uint32_t width = 1; width < count; width *= 2) {
        for (uint32_t start = 0; start < count; start += 2 * width) {
            uint32_t middle = WF_MIN(start + width, count), end = WF_MIN(middle + width, count);
            uint32_t a = start, b = middle, out = start;
            while (a < middle && b < end) {
                uint32_t second = sorts_before(&claims[from[b]].claim, &claims[from[a]].claim);
                to[out++] = from[second ? b : a];
                b += second;
                a += 1 - second;
            }
            while (a < middle) to[out++] = from[a++];
            while (b < end) to[out++] = from[b++];
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static void rank_by_sorting(const workspace *work, uint32_t total, uint32_t head) {
    contested *claims = work->claims;
    uint32_t *list = work->order + total; // filled backwards, so that it is in the order of rows
    for (uint32_t at = head; at; at = claims[at - 1].next) *--list = at - 1;
    uint32_t count = (uint32_t)(work->order + total - list);
    const uint32_t *order = sort_claims(claims, list, work->order + total, count);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && claims[order[end]].claim.key == claims[order[first]].claim.key) end++;
        for (uint32_t i = first; i < end; i++) {
            claims[order[i]].rank = i - first;
            claims[order[i]].count = end - first;
        }
    }
}

// Unless counts are wanted, the winners' rows are right already, and are not fetched.
static void write_ranks(const wf_act *act, const contested *claims, uint32_t total) {
    enum { BLOCK = 256 };
    for (uint32_t first = 0; first < total; first += BLOCK) {
        uint32_t changed[BLOCK], count = 0, least = !act->counts;
        for (uint32_t i = first; i < WF_MIN(first + BLOCK, total); i++) {
            changed[count] = i;
            count += claims[i].rank >= least;
        }
        for (uint32_t i = 0; i < count; i++) {
            const contested *each = &claims[changed[i]];
            wf_claim_write(act, each->claim.location, each->rank, each->count);
        }
    }
}

bool wf_claims_rank(const wf_act *act, uint32_t shard) {
    const wf_trays *trays = &act->trays;
    size_t count = 0;
    for (wf_tray_walk slice = {shard}; wf_trays_next(trays, &slice);) count += slice.count;
    if (count < 2) return true;
    // Pages that the contested claims do not reach are never touched.
    uint64_t table_bytes = (uint64_t)sizeof(uint32_t) << bits_for(2 * count);
    wf_bytes *room = &act->rooms.items[shard];
    if (count > LINK ||
        !wf_bytes_reserve(
            &act->world->allocator, room,
            table_bytes + (uint64_t)count * (sizeof(contested) + 2 * sizeof(uint32_t)), WF_LINE, 0))
        return false;
    workspace work = {(contested *)(room->data + table_bytes), .table = room->data};
    work.order = (uint32_t *)(work.claims + count);
    uint32_t total = sift(trays, shard, &work, bits_for(count * BITS_PER_CLAIM));
    uint32_t bits = bits_for(2 * (uint64_t)total);
    if (compare_in_buckets(&work, total, trays->shard_bits, bits)) {
        const uint32_t *heads = work.table;
        for (size_t i = 0; i < (size_t)1 << bits; i++)
            if (heads[i] & SORTED) rank_by_sorting(&work, total, heads[i] & LINK);
    }
    write_ranks(act, work.claims, total);
    return true;
}
