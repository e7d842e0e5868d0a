// A radix sort, lowest digit first. In each pass every block of pairs counts its digits, the counts
// become places, and every block moves its pairs there. The cut into blocks cannot show.
#include "core/pairs.h"

#include "core/spread.h"

enum {
    MOST_DIGIT_BITS = 11, // so that a block's counts and the lines that it writes stay in cache
    PAIR_NS = 3,          // for one pass
    BLOCKS_PER_THREAD = 4,
    MOST_BLOCKS = 256,
};

typedef struct sorting {
    wf_pairs *pairs;
    bool by_value;
    uint32_t blocks, shift, digits;
    uint64_t mask;    // of a digit, once shifted
    uint32_t *places; // by block, then by digit
} sorting;

WF_INLINE uint64_t word_of(wf_pair pair, bool by_value) {
    return by_value ? pair.value : pair.key;
}

static uint32_t block_start(const sorting *job, uint32_t block) {
    return (uint32_t)((uint64_t)job->pairs->count * block / job->blocks);
}

WF_INLINE void visit_blocks(const sorting *job, uint32_t begin, uint32_t end, bool moving) {
    const wf_pair *from = job->pairs->items;
    wf_pair *to = job->pairs->spare;
    uint32_t shift = job->shift;
    uint64_t mask = job->mask;
    bool by_value = job->by_value;
    for (uint32_t block = begin; block < end; block++) {
        uint32_t *places = job->places + (size_t)block * job->digits;
        if (!moving) memset(places, 0, job->digits * sizeof *places);
        for (uint32_t i = block_start(job, block), last = block_start(job, block + 1); i < last;
             i++) {
            uint32_t place = places[word_of(from[i], by_value) >> shift & mask]++;
            if (moving) to[place] = from[i];
        }
    }
}

static void count_blocks(uint32_t begin, uint32_t end, void *job) {
    visit_blocks(job, begin, end, false);
}

static void move_blocks(uint32_t begin, uint32_t end, void *job) {
    visit_blocks(job, begin, end, true);
}

static void sort_by_digit(const weft_world *world, sorting *job) {
    wf_pairs *pairs = job->pairs;
    uint64_t ns = (uint64_t)pairs->count * PAIR_NS;
    wf_spread(world, job->blocks, ns, count_blocks, job);
    for (uint32_t digit = 0, total = 0; digit < job->digits; digit++)
        for (uint32_t block = 0; block < job->blocks; block++) {
            uint32_t *place = &job->places[(size_t)block * job->digits + digit], count = *place;
            *place = total;
            total += count;
        }
    wf_spread(world, job->blocks, ns, move_blocks, job);
    *pairs = (wf_pairs){pairs->spare, pairs->items, pairs->count};
}

// Of these bits, those in which the pairs differ. None if they are in order already.
static uint64_t bits_to_sort(const wf_pairs *pairs, bool by_value, uint64_t bits) {
    uint64_t differing = 0;
    bool sorted = true;
    for (uint32_t i = 1; i < pairs->count; i++) {
        uint64_t before = word_of(pairs->items[i - 1], by_value) & bits;
        uint64_t word = word_of(pairs->items[i], by_value) & bits;
        differing |= before ^ word;
        sorted &= before <= word;
    }
    return sorted ? 0 : differing;
}

bool wf_pairs_sort(const weft_world *world, wf_pairs *pairs, bool by_value, uint64_t bits,
                   bool parallel) {
    uint64_t left = bits_to_sort(pairs, by_value, bits);
    if (!left) return true;
    uint32_t threads = parallel ? wf_spread_threads(world, (uint64_t)pairs->count * PAIR_NS) : 1;
    uint32_t blocks = threads == 1 ? 1 : WF_MIN(threads * BLOCKS_PER_THREAD, MOST_BLOCKS);
    // Few pairs get short digits, since a pass also costs a step for each value of a digit.
    uint32_t digit_bits = 4;
    while (digit_bits < MOST_DIGIT_BITS && pairs->count / blocks >> digit_bits > 0) digit_bits++;
    sorting job = {pairs, by_value, blocks, .digits = 1U << digit_bits};
    size_t bytes = (size_t)blocks * job.digits * sizeof *job.places;
    job.places = wf_alloc_aligned(&world->allocator, bytes, WF_LINE);
    if (!job.places) return false;
    while (left) {
        job.shift = (uint32_t)__builtin_ctzll(left);
        job.mask = left >> job.shift & (job.digits - 1);
        left ^= job.mask << job.shift;
        sort_by_digit(world, &job);
    }
    wf_free_aligned(&world->allocator, job.places, bytes, WF_LINE);
    return true;
}
