// The memory of a queue of messages.
#include "message/queue.h"

// A queue doubles up to this many messages, and then grows by a quarter, to bound what it wastes.
enum { DOUBLING_MESSAGES = 1 << 16 };

bool wf_queue_grow(const weft_world *world, const wf_type *type, wf_queue *queue, uint32_t count,
                   bool with_steps) {
    const weft_allocator *allocator = &world->allocator;
    uint64_t old = queue->targets.capacity;
    size_t kept = queue->targets.count;
    uint64_t room = old + WF_MAX(WF_MIN(old, DOUBLING_MESSAGES), old / 4);
    room = WF_MIN(WF_MAX(room, (uint64_t)count + count / 32), UINT32_MAX);
    wf_queue grown = {.targets = {.count = (uint32_t)kept, .capacity = (uint32_t)room}};
    // Nothing is zeroed, so that the threads that fill the arrays are the first to touch them.
    grown.targets.items = wf_alloc_aligned(allocator, room * sizeof(weft_entity), 1);
    if (with_steps && grown.targets.items) {
        grown.steps.items = wf_alloc_aligned(allocator, room * sizeof(uint64_t), 1);
        grown.steps.count = (uint32_t)kept;
        grown.steps.capacity = (uint32_t)room;
    }
    if (!grown.targets.items || (with_steps && !grown.steps.items) ||
        !wf_bytes_reserve(allocator, &grown.payloads, room * type->size, type->align, 0)) {
        wf_queue_free(world, &grown);
        return false;
    }
    if (kept > 0) {
        assert(grown.payloads.data && queue->payloads.data && queue->targets.items);
        memcpy(grown.payloads.data, queue->payloads.data, kept * type->size);
        memcpy(grown.targets.items, queue->targets.items, kept * sizeof(weft_entity));
        if (with_steps) memcpy(grown.steps.items, queue->steps.items, kept * sizeof(uint64_t));
    }
    wf_queue_free(world, queue);
    *queue = grown;
    return true;
}

void wf_queue_free(const weft_world *world, wf_queue *queue) {
    wf_bytes_free(&world->allocator, &queue->payloads);
    WF_VEC_FREE(&world->allocator, &queue->targets);
    WF_VEC_FREE(&world->allocator, &queue->steps);
}
