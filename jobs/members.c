// Counting the members of a loop, so that its owner knows when the last has left.
// tests/stress/members.pml models this file.
//
// A crew of up to WJ_BRANCHES threads counts them in the gate. A larger one counts them in a tree,
// where only the first to enter a node and the last to leave it go on to the node above:
//
//   gate      the owner, and the lane sets that have members
//    ├─ set   those of its 8 lanes that have members
//    │   ├─ lane   the members whose position picks it
//    ...
//
// So a node with members keeps the gate above zero, and the loop from being reused. While the first
// is on its way up, the node is ENTERING, and others try again later instead of following it.
#include "loop.h"

#define ENTERING UINT32_MAX

enum { PATH_NODES = 2 };

static bool uses_tree(const wj_crew *crew) {
    return crew->lanes > WJ_BRANCHES;
}

static bool admits(uint64_t gate, uint64_t id) {
    return wj_same_generation(gate, id) && (gate & WJ_GATE_OPEN);
}

static bool enter_gate(wj_loop *loop, uint64_t id) {
    uint64_t gate = atomic_load(&loop->gate);
    while (admits(gate, id))
        if (atomic_compare_exchange_weak(&loop->gate, &gate, gate + 1)) return true;
    return false;
}

// `gate` is the value from before the caller left. It may be of a later loop than `id`.
static bool finish_if_last(weft_pool *pool, uint64_t id, uint64_t gate) {
    assert(gate & WJ_GATE_MEMBERS);
    if ((gate & WJ_GATE_MEMBERS) != 1) return false;
    if (gate & WJ_WATCHED) wj_wake_watchers(pool, wj_generation(gate) | (id & WJ_LOW_BITS));
    return true;
}

static _Atomic uint32_t *node_on_path(const wj_worker *worker, wj_loop *loop, uint32_t level) {
    uint32_t lane = worker->position % worker->crew->lanes;
    return level ? &wj_lane_set(worker->crew, loop, lane / WJ_BRANCHES)->members
                 : &loop->nodes[lane].members;
}

static void leave_tree(const wj_worker *worker, wj_loop *loop, uint64_t id) {
    for (uint32_t level = 0; level < PATH_NODES; level++) {
        uint32_t before = atomic_fetch_sub(node_on_path(worker, loop, level), 1);
        assert(before > 0 && before != ENTERING);
        if (before > 1) return;
    }
    finish_if_last(worker->pool, id, atomic_fetch_sub(&loop->gate, 1));
}

// Returns the count from before. With ENTERING, nothing was changed.
static uint32_t enter_node(_Atomic uint32_t *node) {
    uint32_t count = atomic_load(node);
    while (count != ENTERING &&
           !atomic_compare_exchange_weak(node, &count, count ? count + 1 : ENTERING))
        continue;
    return count;
}

static bool enter_tree(const wj_worker *worker, wj_loop *loop, uint64_t id) {
    uint32_t level = 0, count = 0;
    while (level < PATH_NODES && !(count = enter_node(node_on_path(worker, loop, level)))) level++;
    bool entered = count ? count != ENTERING : enter_gate(loop, id);
    while (level--) atomic_store(node_on_path(worker, loop, level), entered);
    if (!entered || admits(atomic_load(&loop->gate), id)) return entered;
    leave_tree(worker, loop, id); // The node's members were of a closed loop, or of a later one.
    return false;
}

bool wj_members_enter(const wj_worker *worker, wj_loop *loop, uint64_t id) {
    return uses_tree(worker->crew) ? enter_tree(worker, loop, id) : enter_gate(loop, id);
}

bool wj_members_leave(const wj_worker *worker, wj_loop *loop, uint64_t id, bool owner) {
    if (uses_tree(worker->crew) && !owner) {
        wj_loop_close(loop);
        leave_tree(worker, loop, id);
        return false;
    }
    // Members finish together, so only closing may have to be tried again.
    uint64_t gate = atomic_load(&loop->gate);
    while ((gate & WJ_GATE_OPEN) &&
           !atomic_compare_exchange_weak(&loop->gate, &gate, gate - WJ_GATE_OPEN - 1))
        continue;
    if (!(gate & WJ_GATE_OPEN)) gate = atomic_fetch_sub(&loop->gate, 1);
    return finish_if_last(worker->pool, id, gate);
}

static uint32_t members_in(_Atomic uint32_t *node) {
    uint32_t count = atomic_load(node);
    return count == ENTERING ? 0 : count;
}

// Nobody leaves an open loop, so its members are all who have joined it.
uint32_t wj_members_missing(const wj_crew *crew, wj_loop *loop) {
    uint32_t wanted = atomic_load(&loop->wanted);
    uint32_t present = uses_tree(crew) ? 1 : atomic_load(&loop->gate) & WJ_GATE_MEMBERS;
    for (uint32_t set = 0; set < wj_lane_sets(crew->lanes) && present < wanted; set++) {
        if (!members_in(&wj_lane_set(crew, loop, set)->members)) continue;
        for (uint32_t lane = set * WJ_BRANCHES; lane < crew->lanes && lane / WJ_BRANCHES == set;
             lane++)
            present += members_in(&loop->nodes[lane].members);
    }
    return present < wanted ? wanted - present : 0;
}
