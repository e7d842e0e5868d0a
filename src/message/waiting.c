// Keeping waiting messages in order, and finding the due ones without looking at the rest.
#include "message/waiting.h"

enum { FAN = WF_WAITING_FAN, FAN_BITS = WF_WAITING_FAN_BITS };

_Static_assert(FAN_BITS *WF_WAITING_LEVELS >= 32, "the tree must cover any count");
_Static_assert(FAN <= 16, "a node's gaps must fit a uint16_t");

// How many nodes stand above `count` values.
static uint32_t nodes_over(uint32_t count) {
    return count / FAN + (count % FAN != 0);
}

static uint64_t least_of(const uint64_t *values, uint32_t count) {
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) least = WF_MIN(least, values[i]);
    return least;
}

// Takes the messages from `first` on, which have no gaps, into the index.
static void index_from(wf_waiting *waiting, uint32_t first) {
    const uint64_t *below = waiting->queue.steps.items;
    uint32_t count = waiting->queue.targets.count;
    assert(first <= count && count <= waiting->room);
    for (uint32_t node = nodes_over(first); node < nodes_over(count); node++)
        waiting->gaps[node] = 0;
    for (uint32_t level = 0, known = first; level < waiting->levels; level++) {
        uint64_t *nodes = waiting->least[level];
        known = nodes_over(known);
        bool changed = false;
        // Values are only added or lowered, so a node that exists takes in just those.
        for (uint32_t at = first, end; at < count; at = end) {
            uint32_t node = at / FAN;
            end = at + WF_MIN(count - at, FAN - at % FAN);
            uint64_t least = least_of(below + at, end - at);
            if (node < known && nodes[node] <= least) continue;
            nodes[node] = least;
            changed = true;
        }
        if (!changed) return;
        below = nodes;
        first /= FAN;
        count = nodes_over(count);
    }
}

static bool is_gap(const wf_waiting *waiting, uint32_t at) {
    return waiting->gaps[at / FAN] >> (at % FAN) & 1;
}

const wf_queue *wf_waiting_pack(const wf_type *type, wf_waiting *waiting) {
    wf_queue *queue = &waiting->queue;
    uint32_t length = queue->targets.count, kept = 0;
    if (length == waiting->count) return queue;
    size_t size = type->size;
    for (uint32_t at = 0; at < length; at++) {
        if (is_gap(waiting, at)) continue;
        wf_copy(queue->payloads.data + kept * size, queue->payloads.data + at * size, size);
        queue->targets.items[kept] = queue->targets.items[at];
        queue->steps.items[kept++] = queue->steps.items[at];
    }
    assert(kept == waiting->count);
    queue->targets.count = queue->steps.count = kept;
    index_from(waiting, 0);
    return queue;
}

// Makes an index for as many messages as the queue has room for. The queue must have no gaps.
static bool grow_index(const weft_world *world, wf_waiting *waiting) {
    assert(waiting->queue.targets.count == waiting->count);
    uint32_t room = waiting->queue.targets.capacity, levels = 0;
    size_t starts[WF_WAITING_LEVELS], nodes = 0;
    for (uint32_t count = room; levels == 0 || count > 1; count = nodes_over(count)) {
        starts[levels++] = nodes;
        nodes += nodes_over(count);
    }
    size_t size = nodes * sizeof(uint64_t) + nodes_over(room) * sizeof(uint16_t);
    if (!wf_bytes_reserve(&world->allocator, &waiting->index, size, _Alignof(uint64_t), 0))
        return false;
    uint64_t *first = (uint64_t *)waiting->index.data;
    for (uint32_t level = 0; level < levels; level++) waiting->least[level] = first + starts[level];
    waiting->gaps = (uint16_t *)(first + nodes);
    waiting->levels = levels;
    waiting->room = room;
    index_from(waiting, 0);
    return true;
}

bool wf_waiting_reserve(const weft_world *world, const wf_type *type, wf_waiting *waiting,
                        uint32_t count) {
    if (count <= waiting->room) return true;
    wf_waiting_pack(type, waiting);
    return (count <= waiting->queue.targets.capacity ||
            wf_queue_grow(world, type, &waiting->queue, count, true)) &&
           grow_index(world, waiting);
}

void wf_waiting_free(const weft_world *world, wf_waiting *waiting) {
    wf_queue_free(world, &waiting->queue);
    wf_bytes_free(&world->allocator, &waiting->index);
    *waiting = (wf_waiting){0};
}

static void append(const wf_type *type, wf_waiting *waiting, wf_slice messages) {
    wf_queue *queue = &waiting->queue;
    uint32_t first = queue->targets.count;
    size_t count = messages.count;
    assert(first + count <= waiting->room);
    wf_copy(queue->payloads.data + (size_t)first * type->size, messages.payloads,
            count * type->size);
    wf_copy(queue->targets.items + first, messages.targets, count * sizeof(weft_entity));
    if (messages.steps)
        wf_copy(queue->steps.items + first, messages.steps, count * sizeof(uint64_t));
    else
        memset(queue->steps.items + first, 0, count * sizeof(uint64_t));
    queue->targets.count = queue->steps.count = first + messages.count;
    waiting->count += messages.count;
    index_from(waiting, first);
}

bool wf_waiting_add(const weft_world *world, const wf_type *type, wf_waiting *waiting,
                    wf_slice messages) {
    assert(messages.count > 0 && (uint64_t)waiting->count + messages.count <= UINT32_MAX);
    if (messages.count > waiting->room - waiting->queue.targets.count) {
        // Packing must leave a fifth of the room free, or it would soon be needed again.
        uint64_t wanted = (uint64_t)waiting->count + messages.count;
        if (!wf_waiting_reserve(world, type, waiting,
                                (uint32_t)WF_MIN(wanted + waiting->count / 4, UINT32_MAX)))
            return false;
        wf_waiting_pack(type, waiting);
    }
    append(type, waiting, messages);
    return true;
}

void wf_waiting_replace(const wf_type *type, wf_waiting *waiting, wf_slice from) {
    waiting->count = waiting->queue.targets.count = waiting->queue.steps.count = 0;
    if (from.count > 0) append(type, waiting, from);
}

typedef struct due_walk {
    wf_waiting *waiting;
    size_t size;
    uint64_t step;
    wf_due_fn *take;
    void *user;
    uint32_t lengths[WF_WAITING_LEVELS + 1]; // of the steps, and then of each level
    uint32_t taken;
    bool stopped;
} due_walk;

static void take_below(due_walk *walk, uint32_t node) {
    wf_waiting *waiting = walk->waiting;
    uint32_t first = node * FAN, count = WF_MIN(walk->lengths[0] - first, FAN), due = 0;
    uint64_t *steps = waiting->queue.steps.items + first;
    for (uint32_t i = 0; i < count; i++) due |= (uint32_t)(steps[i] <= walk->step) << i;
    due &= ~(uint32_t)waiting->gaps[node];
    while (due && !walk->stopped) {
        uint32_t at = (uint32_t)__builtin_ctz(due), length = (uint32_t)__builtin_ctz(~(due >> at));
        wf_slice run =
            wf_slice_part(wf_queue_slice(&waiting->queue), walk->size, first + at, length);
        uint32_t taken = walk->take(run, walk->user), bits = ((1U << taken) - 1) << at;
        assert(taken <= length);
        for (uint32_t i = 0; i < taken; i++) steps[at + i] = UINT64_MAX;
        waiting->gaps[node] |= (uint16_t)bits;
        due &= ~bits;
        walk->taken += taken;
        walk->stopped = taken < length;
    }
    waiting->least[0][node] = least_of(steps, count);
}

// NOLINTNEXTLINE(misc-no-recursion): at most WF_WAITING_LEVELS deep
static void visit(due_walk *walk, uint32_t level, uint32_t node) {
    if (level == 0) {
        take_below(walk, node);
        return;
    }
    uint32_t first = node * FAN, count = WF_MIN(walk->lengths[level] - first, FAN);
    const uint64_t *below = walk->waiting->least[level - 1] + first;
    for (uint32_t i = 0; i < count && !walk->stopped; i++)
        if (below[i] <= walk->step) visit(walk, level - 1, first + i);
    walk->waiting->least[level][node] = least_of(below, count);
}

void wf_waiting_take_due(const wf_type *type, wf_waiting *waiting, uint64_t step, wf_due_fn *take,
                         void *user) {
    if (waiting->count == 0) return;
    due_walk walk = {waiting, type->size, step, take, user, {waiting->queue.targets.count}};
    for (uint32_t level = 0; level < waiting->levels; level++)
        walk.lengths[level + 1] = nodes_over(walk.lengths[level]);
    visit(&walk, waiting->levels - 1, 0);
    waiting->count -= walk.taken;
    if (waiting->count == 0) waiting->queue.targets.count = waiting->queue.steps.count = 0;
}
