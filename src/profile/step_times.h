// The distribution of the steps' times, in memory that does not grow with their number.
#ifndef WF_PROFILE_STEP_TIMES_H
#define WF_PROFILE_STEP_TIMES_H

#include "base/memory.h"

// Each power of two is cut into 128 buckets, so a percentile is within 1%. The last bucket takes
// all steps of more than a minute.
enum { WF_BUCKET_BITS = 7, WF_TIME_BUCKETS = 30 << WF_BUCKET_BITS };

typedef struct wf_time_bucket {
    uint64_t count, ns;
} wf_time_bucket;

/// Zeroed is empty.
typedef struct wf_step_times {
    uint64_t count, worst_ns, worst_step;
    wf_time_bucket buckets[WF_TIME_BUCKETS];
} wf_step_times;

void wf_step_times_add(wf_step_times *times, uint64_t ns, uint64_t step);

/// The least time that `percent` of the steps did not exceed. Zero if there are none.
uint64_t wf_step_times_percentile(const wf_step_times *times, uint32_t percent);

#endif
