// A histogram of the steps' times, with buckets that widen as the times grow.
#include "profile/step_times.h"

static uint32_t bucket_of(uint64_t ns) {
    uint32_t bits = 64 - (uint32_t)__builtin_clzll(ns | 1);
    uint32_t shift = bits > WF_BUCKET_BITS + 1 ? bits - WF_BUCKET_BITS - 1 : 0;
    uint32_t bucket = (shift << WF_BUCKET_BITS) + (uint32_t)(ns >> shift);
    return WF_MIN(bucket, WF_TIME_BUCKETS - 1);
}

void wf_step_times_add(wf_step_times *times, uint64_t ns, uint64_t step) {
    wf_time_bucket *bucket = &times->buckets[bucket_of(ns)];
    bucket->count++;
    bucket->ns += ns;
    if (times->count++ > 0 && ns <= times->worst_ns) return;
    times->worst_ns = ns;
    times->worst_step = step;
}

uint64_t wf_step_times_percentile(const wf_step_times *times, uint32_t percent) {
    assert(percent > 0 && percent <= 100);
    uint64_t rank = (times->count * percent + 99) / 100, seen = 0;
    for (const wf_time_bucket *bucket = times->buckets; seen < rank; bucket++) {
        seen += bucket->count;
        if (seen >= rank) return bucket->ns / bucket->count;
    }
    return 0;
}
