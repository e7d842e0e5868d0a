// Opening and closing zones, for the files that time loops and jobs.
//
// At each moment a thread's time goes to its innermost zone:
//
//   stage   ███░░░░░░░░░░░░░░░░░██     █ charged
//   loop       ░░░░░░░░░░░░░░░░░       a loop, a wait and a join are idle, and charge nothing
//   range       █░░░░░░█ █░░░░█
//   batch        ██████   ████
//
// A charge goes to the zone's share if it is inside a loop, and otherwise to its strand.
#ifndef WF_PROFILE_ZONE_H
#define WF_PROFILE_ZONE_H

#include "profile/profile.h"

/// The calling thread's innermost zone, of any world. Its address also tells threads apart.
wf_zone **wf_innermost_zone(void);

/// The innermost zone if it is serial work of a system or of playback, in a world that uses `pool`.
wf_zone *wf_serial_zone(const weft_pool *pool);

/// The calling thread's log. NULL if memory ran out for the logs.
wf_worker_log *wf_own_log(const wf_profile *profile);

/// The caller has filled in all but `outer` and the times.
void wf_zone_open(wf_zone *zone);
/// Returns when it ended.
uint64_t wf_zone_close(wf_zone *zone, uint32_t amount);
/// Charges the zone its time so far, so that a move can follow that in its strand.
void wf_zone_settle(wf_zone *zone, uint64_t now_ns);

/// Adds to the share's charge for that account. False if memory ran out.
bool wf_share_charge(const weft_allocator *allocator, wf_share *share, const wf_charge *charge);

/// The probe's `loop`, and the pool's tap for the loops of users.
void wf_time_own_loop(wf_probe *probe, uint32_t count, uint32_t threads, uint32_t woken,
                      weft_range_fn *run, void *user);
void wf_time_tapped_loop(const weft_loop_ *tapped);

extern const weft_job_tap_ wf_job_tap;

#endif
