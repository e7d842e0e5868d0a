// A snapshot's copy of a queue of messages, in one piece: payloads, targets and then steps.
#ifndef WF_STATE_PARTS_KEPT_QUEUE_H
#define WF_STATE_PARTS_KEPT_QUEUE_H

#include "message/queue.h"
#include "state/piece.h"

/// Zeroed is empty.
typedef struct wf_kept_queue {
    wf_piece *piece; // it may stay while there are no messages, for a later take
    uint32_t count;
    bool with_steps;
    bool unfilled;  // `next` is not one that already has the messages
    wf_piece *next; // reserved by the take under way
} wf_kept_queue;

wf_slice wf_kept_queue_slice(const wf_type *type, const wf_kept_queue *kept);

/// Gives an empty one room for `count` messages, which the caller writes through its slice.
bool wf_kept_queue_create(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                          uint32_t count, bool with_steps);

/// Reserves for a take. It shares the piece of `latest` if that has the same messages.
bool wf_kept_queue_reserve(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                           const wf_kept_queue *latest, wf_slice messages);
void wf_kept_queue_cancel(weft_world *world, wf_kept_queue *kept);
void wf_kept_queue_take(weft_world *world, const wf_type *type, wf_kept_queue *kept,
                        wf_slice messages);

#endif
