// Messages of one channel, in order, as parallel arrays.
#ifndef WF_MESSAGE_QUEUE_H
#define WF_MESSAGE_QUEUE_H

#include "store/type.h"

typedef struct wf_channel wf_channel;

/// Arrays that own their memory; zeroed is empty.
typedef struct wf_queue {
    wf_bytes payloads;
    WF_VEC(weft_entity) targets; // its count is the queue's
    WF_VEC(uint64_t) steps;      // when each is due; kept for waiting messages only
} wf_queue;

/// Part of such arrays, which someone else owns.
typedef struct wf_slice {
    char *payloads;
    weft_entity *targets;
    uint64_t *steps; // NULL if all are zero
    uint32_t count;
} wf_slice;

/// `size` is that of a payload.
WF_INLINE wf_slice wf_slice_part(wf_slice whole, size_t size, uint32_t first, uint32_t count) {
    assert((uint64_t)first + count <= whole.count);
    return (wf_slice){whole.payloads + first * size, whole.targets + first,
                      whole.steps ? whole.steps + first : NULL, count};
}

WF_INLINE wf_slice wf_queue_slice(const wf_queue *queue) {
    return (wf_slice){queue->payloads.data, queue->targets.items, queue->steps.items,
                      queue->targets.count};
}

bool wf_queue_grow(const weft_world *world, const wf_type *type, wf_queue *queue, uint32_t count,
                   bool with_steps);
void wf_queue_free(const weft_world *world, wf_queue *queue);

#endif
