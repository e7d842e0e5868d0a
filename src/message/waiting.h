// The messages of a channel that wait for their step or for budget.
//
// They lie in the order of their arrival, which is that of hashes and saves, and also that in which
// the due ones are delivered. Above their steps stands a tree, in which each node holds the least
// of 16 values below it. A walk from left to right that enters only nodes that are due finds the
// due messages in order, and can stop when the budget is spent.
//
//   at step 4, with 4 to a node     level 2                   3
//                                   level 1       7           3           9
//                                   steps      8 7 - 9     6 3 - 4     9 - 9 9
//                                                            ▲   ▲
//
// A delivered message leaves a gap (-). Gaps are closed when that spares growing the arrays, and
// before the state is read.
#ifndef WF_MESSAGE_WAITING_H
#define WF_MESSAGE_WAITING_H

#include "message/queue.h"

enum { WF_WAITING_FAN_BITS = 4, WF_WAITING_FAN = 1 << WF_WAITING_FAN_BITS, WF_WAITING_LEVELS = 8 };

/// Zeroed is empty.
typedef struct wf_waiting {
    wf_queue queue; // with gaps, whose step is UINT64_MAX
    uint32_t count; // without them

    uint32_t room;   // the messages that the index can cover
    uint32_t levels; // above the steps; the highest has one node
    uint64_t *least[WF_WAITING_LEVELS];
    uint16_t *gaps; // for each node of the lowest level, a bit for each gap below it
    wf_bytes index; // holds `least` and `gaps`
} wf_waiting;

/// Makes room for a later wf_waiting_replace with this many. It keeps the messages.
bool wf_waiting_reserve(const weft_world *world, const wf_type *type, wf_waiting *waiting,
                        uint32_t count);
void wf_waiting_free(const weft_world *world, wf_waiting *waiting);

/// Copies messages to the end. False, with none added, if memory ran out.
bool wf_waiting_add(const weft_world *world, const wf_type *type, wf_waiting *waiting,
                    wf_slice messages);

/// Closes the gaps, which changes no state, and returns the messages.
const wf_queue *wf_waiting_pack(const wf_type *type, wf_waiting *waiting);

/// Makes them a copy of `from`, for which there must be room.
void wf_waiting_replace(const wf_type *type, wf_waiting *waiting, wf_slice from);

/// Is offered neighbouring messages that are due. Returns how many of the first it has taken.
typedef uint32_t wf_due_fn(wf_slice due, void *user);

/// Offers the messages that are due at `step`, in order, until `take` leaves one. `take` must not
/// change `waiting`, whose count falls only at the end.
void wf_waiting_take_due(const wf_type *type, wf_waiting *waiting, uint64_t step, wf_due_fn *take,
                         void *user);

/// No message is due before this step.
WF_INLINE uint64_t wf_waiting_next_step(const wf_waiting *waiting) {
    return waiting->count > 0 ? waiting->least[waiting->levels - 1][0] : UINT64_MAX;
}

#endif
