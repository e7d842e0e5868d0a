// Which teams have work, and how many workers that work could use.
#include "teams.h"

#include "loop.h"

static bool team_has_work(wj_crew *crew, wj_visit team) {
    for (uint32_t rank = team.begin; rank < team.end; rank++) {
        wj_worker *other = wj_crew_worker(crew, rank);
        if (!wj_deque_empty(&other->deque)) return true;
        for (uint32_t depth = atomic_load(&other->loops_used); depth--;)
            if (wj_loop_if_open(other, depth)) return true;
    }
    return false;
}

// A publisher stores its work and then reads the set. This changes the set and then reads the work.
// A worker may have parked while the removal hid work from it, so this then publishes that again.
static bool keep_team(wj_crew *crew, uint32_t team) {
    if (team_has_work(crew, wj_visit_team(crew, team))) return true;
    bool hid_others = wj_tree_remove(&crew->teams_with_work, team).hid_others;
    bool has_work = team_has_work(crew, wj_visit_team(crew, team));
    if (has_work) wj_tree_add(&crew->teams_with_work, team);
    if (has_work || hid_others) wj_wake(crew, 0, 1);
    return has_work;
}

wj_visit wj_visit_after(const wj_worker *worker, uint32_t team) {
    wj_crew *crew = worker->crew;
    const uint32_t own = worker->rank / WJ_TEAM;
    for (;;) {
        bool wrapped = team < own;
        team = wj_tree_next(&crew->teams_with_work, team + 1);
        if (team == WJ_NONE && !wrapped) {
            team = wj_tree_next(&crew->teams_with_work, 0);
            wrapped = true;
        }
        if (wrapped && team >= own) return (wj_visit){0};
        if (keep_team(crew, team)) return wj_visit_team(crew, team);
    }
}

bool wj_queue_has_work(wj_queue *queue) {
    return !wj_deque_empty(&queue->deque) || atomic_load(&queue->overflowed);
}

bool wj_crew_has_work(const wj_worker *worker) {
    wj_crew *crew = worker->crew;
    wj_visit visit = wj_visit_begin(worker);
    if (team_has_work(crew, visit)) return true;
    wj_visit_next(worker, &visit);
    return visit.begin < visit.end || wj_queue_has_work(&worker->pool->queues[crew->place]);
}

uint32_t wj_workers_wanted(const wj_worker *worker) {
    wj_crew *crew = worker->crew;
    wj_queue *queue = &worker->pool->queues[crew->place];
    uint64_t wanted = wj_deque_length(&queue->deque) + atomic_load(&queue->overflowed);
    for (wj_visit v = wj_visit_begin(worker); v.begin < v.end; wj_visit_next(worker, &v)) {
        for (uint32_t rank = v.begin; rank < v.end; rank++) {
            wj_worker *other = wj_crew_worker(crew, rank);
            wanted += wj_deque_length(&other->deque);
            for (uint32_t depth = atomic_load(&other->loops_used); depth--;)
                if (wj_loop_if_open(other, depth))
                    wanted += wj_members_missing(crew, wj_loop_of(other, depth));
        }
        if (wanted >= crew->size) return crew->size;
    }
    return (uint32_t)wanted;
}
