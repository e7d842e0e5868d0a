// Sharing out a loop's range among its members.
//
//   units   [ lane 0 │ lane 1 │ lane 2 │ ... ]      a lane has a counter of the units handed out
//
// A worker starts on the lane that its position picks, so data tends to stay with one core from
// frame to frame. Nothing is handed out in advance: members claim a little at a time, and move on
// to another lane when theirs is empty. Up to WJ_BRANCHES lanes are tried in turn. With more,
// whoever takes the last unit of a lane marks it in its set, and whoever fills a set marks that in
// the loop, so that a lane with work is found in a few reads.
//
// A counter holds the loop's generation above the count. One from an earlier loop reads as zero,
// so opening a loop does not touch the lanes.
#include "loop.h"

enum {
    // A claim is a quarter of what is left in the lane, so that all members finish together,
    SHARE_OF_REST = 4,
    // but at most this part of the lane, in case the cost is uneven,
    LARGEST_SHARE = 16,
    // and at least this part, so that a lane takes a few dozen claims however long it is.
    SMALLEST_SHARE = 1024,
    ALL_BRANCHES = (1 << WJ_BRANCHES) - 1,
};

uint64_t wj_loop_next_id(wj_worker *worker) {
    assert(worker->loop_depth < WJ_LOOP_DEPTH);
    wj_loop *loop = wj_loop_of(worker, worker->loop_depth);
    assert(!(atomic_load(&loop->gate) & (WJ_GATE_OPEN | WJ_GATE_MEMBERS)));
    uint64_t generation = worker->loop_generation[worker->loop_depth] += WJ_GENERATION;
    // When the tags wrap, an old one could look current.
    if (wj_counter_tag(generation) == 0) {
        for (uint32_t i = 0; i < WJ_BRANCHES; i++) atomic_store(&loop->packed_taken[i], 0);
        for (uint32_t i = 0; i < worker->crew->lanes; i++) atomic_store(&loop->nodes[i].taken, 0);
    }
    return wj_loop_id(worker, worker->loop_depth, generation);
}

// The bits of the branches that do not exist, when there are `count`.
static uint32_t absent_from(uint32_t count) {
    return count < WJ_BRANCHES ? ALL_BRANCHES >> count << count : 0;
}

void wj_lane_sets_reset(const wj_crew *crew, wj_loop *loop, uint32_t lanes) {
    uint32_t sets = wj_lane_sets(lanes);
    assert(sets);
    // Relaxed: published by the store that opens the gate.
    atomic_store_explicit(&loop->empty_sets, absent_from(sets), memory_order_relaxed);
    for (uint32_t set = 0; set < sets; set++)
        atomic_store_explicit(&wj_lane_set(crew, loop, set)->empty_lanes,
                              absent_from(lanes - set * WJ_BRANCHES), memory_order_relaxed);
}

// Returns the word with the bit set.
static uint32_t mark(_Atomic uint32_t *word, uint32_t branch) {
    uint32_t bits = atomic_load(word), bit = 1u << branch;
    return bits & bit ? bits : atomic_fetch_or(word, bit) | bit;
}

static void mark_empty(const wj_crew *crew, wj_loop *loop, uint32_t lane) {
    uint32_t set = lane / WJ_BRANCHES;
    if (mark(&wj_lane_set(crew, loop, set)->empty_lanes, lane % WJ_BRANCHES) == ALL_BRANCHES &&
        mark(&loop->empty_sets, set) == ALL_BRANCHES)
        wj_loop_close(loop);
}

// The first clear bit from `from` on, going round.
static uint32_t first_clear(uint32_t bits, uint32_t from) {
    assert(bits != ALL_BRANCHES);
    uint32_t twice = bits | bits << WJ_BRANCHES;
    return (from + (uint32_t)__builtin_ctz(~twice >> from % WJ_BRANCHES)) % WJ_BRANCHES;
}

// A lane that is not marked as empty, or WJ_NONE. Neighbours go to different sets.
static uint32_t unmarked_lane(const wj_crew *crew, wj_loop *loop, uint32_t after) {
    for (uint32_t set = after / WJ_BRANCHES;;) {
        uint32_t lanes = atomic_load(&wj_lane_set(crew, loop, set)->empty_lanes);
        if (lanes != ALL_BRANCHES) return set * WJ_BRANCHES + first_clear(lanes, after + 1);
        uint32_t sets = mark(&loop->empty_sets, set);
        if (sets == ALL_BRANCHES) return WJ_NONE;
        set = first_clear(sets, set + 1 + after % WJ_BRANCHES);
    }
}

static uint32_t claim_size(uint32_t length, uint32_t rest) {
    uint32_t size = rest / SHARE_OF_REST;
    if (size > length / LARGEST_SHARE) size = length / LARGEST_SHARE;
    if (size <= length / SMALLEST_SHARE) size = length / SMALLEST_SHARE + 1;
    return size < rest ? size : rest;
}

// The counters are relaxed: they only share out indices, and the gate orders everything else.
void wj_lanes_run(wj_worker *worker, wj_loop *loop, uint64_t id, bool owner) {
    const wj_body body = loop->body;
    const uint32_t lanes = loop->lanes, tag = wj_counter_tag(id);
    const uint32_t even = loop->units / lanes, longer = loop->units % lanes;
    const bool packed = loop->packed, has_sets = wj_lane_sets(lanes);
    uint32_t lane = wj_first_lane(worker, lanes);
    for (uint32_t visited = 1; lane != WJ_NONE; visited++) {
        uint32_t start = lane * even + (lane < longer ? lane : longer);
        if (owner && packed && visited == 1) wj_body_run(worker, &body, start, start + 1);
        uint32_t length = even + (lane < longer);
        _Atomic uint64_t *counter = packed ? &loop->packed_taken[lane] : &loop->nodes[lane].taken;
        uint64_t seen = atomic_load_explicit(counter, memory_order_relaxed);
        for (uint32_t taken; (taken = seen >> 32 == tag ? (uint32_t)seen : 0) < length;) {
            uint32_t end = taken + claim_size(length, length - taken);
            uint64_t claimed = (uint64_t)tag << 32 | end;
            if (!atomic_compare_exchange_weak_explicit(counter, &seen, claimed,
                                                       memory_order_relaxed, memory_order_relaxed))
                continue;
            if (has_sets && end == length) mark_empty(worker->crew, loop, lane);
            wj_body_run(worker, &body, start + taken, start + end);
            seen = claimed;
        }
        if (!(atomic_load(&loop->gate) & WJ_GATE_OPEN)) return;
        if (has_sets) {
            mark_empty(worker->crew, loop, lane); // Whoever emptied it may have been preempted.
            lane = unmarked_lane(worker->crew, loop, lane);
        } else {
            lane = visited == lanes ? WJ_NONE : lane + 1 < lanes ? lane + 1 : 0;
        }
    }
}
