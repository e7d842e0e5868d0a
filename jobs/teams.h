// Visiting the workers that may have work, without polling them all.
//
// A worker polls its own team, and of the others only those in `teams_with_work`. Whoever pushes a
// job or opens a loop adds its team to that set, which is a read unless the team had been removed.
// A worker from another team that finds no work there removes it.
#ifndef WJ_TEAMS_H
#define WJ_TEAMS_H

#include "pool.h"

/// A visit to the worker's own team, and then to the later and the earlier teams with work:
///
///     for (wj_visit v = wj_visit_begin(worker); v.begin < v.end; wj_visit_next(worker, &v))
typedef struct wj_visit {
    uint32_t begin, end; // The ranks of the team.
} wj_visit;

static inline wj_visit wj_visit_team(wj_crew *crew, uint32_t team) {
    uint32_t used = atomic_load(&crew->used), begin = team * WJ_TEAM;
    return (wj_visit){begin, begin + WJ_TEAM < used ? begin + WJ_TEAM : used};
}

static inline wj_visit wj_visit_begin(const wj_worker *worker) {
    return wj_visit_team(worker->crew, worker->rank / WJ_TEAM);
}

wj_visit wj_visit_after(const wj_worker *worker, uint32_t team);

static inline void wj_visit_next(const wj_worker *worker, wj_visit *visit) {
    bool one_team = atomic_load(&worker->crew->used) <= WJ_TEAM;
    *visit = one_team ? (wj_visit){0} : wj_visit_after(worker, visit->begin / WJ_TEAM);
}

#endif
