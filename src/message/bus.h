// Channels, their readers and listeners, and the queue of posts from outside.
#ifndef WF_MESSAGE_BUS_H
#define WF_MESSAGE_BUS_H

#include "message/region.h"
#include "message/waiting.h"

#include <weft/message.h>

/// A system's place in a channel, as a count of the messages ever delivered.
typedef struct wf_reader {
    uint64_t cursor;
    bool active;       // messages are kept for it
    bool by_recipient; // it reads inboxes
    bool view;         // what is kept for it alone is no part of the state, and gives way
    const char *system;
} wf_reader;

typedef struct wf_inboxes wf_inboxes;

typedef struct wf_listener {
    uint64_t id;         // rises in the order of adding
    wf_channel *channel; // NULL for a tap, which hears every channel
    weft_listener_fn *listen;
    void *user;
} wf_listener;

typedef WF_VEC(wf_listener *) wf_listeners;

/// Delivered posts whose places in the log have yet to be filled.
typedef struct wf_pending_copy {
    const char *payloads;
    const weft_entity *targets;
    uint32_t count, place;
} wf_pending_copy;

struct wf_channel {
    wf_type type; // first, for wf_map_find_name
    uint32_t index;
    uint32_t capacity, budget;
    bool transient;
    void *zeroes; // one message of them

    // State.
    wf_queue log; // the last messages delivered, trimmed to the slowest reader after every step
    wf_waiting waiting;
    uint64_t delivered, dropped;
    uint32_t spent; // of this step's budget

    bool overflowed; // in the running step, which has reported it
    WF_VEC(wf_reader *) readers;
    wf_listeners listeners;
    uint32_t posts, inputs; // held for it outside the state; under the bus's mutex
    uint16_t own_lists[2];  // where the world's two command streams last kept its posts

    // During a step.
    wf_mutex sorting;    // guards the next two while systems run
    wf_inboxes *inboxes; // that readers may still use
    uint64_t sorts;      // ever made, for tests of sharing
    wf_channel *next_sorted;

    // During a playback.
    uint64_t expected, accepted; // posts
    wf_channel *next_expecting;
    WF_VEC(wf_pending_copy) copies; // by place
};

/// A checked message.
typedef struct wf_message {
    wf_channel *channel;
    const void *data; // never NULL
    weft_entity target;
    uint64_t step;
    bool repeatable; // an incoming post that a replay of the run would make again
} wf_message;

WF_INLINE wf_message wf_message_at(wf_channel *channel, wf_slice slice, uint32_t index) {
    assert(index < slice.count);
    return (wf_message){channel, slice.payloads + (size_t)index * channel->type.size,
                        slice.targets[index], slice.steps ? slice.steps[index] : 0};
}

/// Messages of any channels, in order.
typedef struct wf_message_list {
    wf_bytes bytes;
    size_t used;
} wf_message_list;

enum { WF_INPUT_LEVELS = 16 };

typedef struct wf_input wf_input;

/// See message/inputs.h. Zeroed is empty.
typedef struct wf_inputs {
    wf_input *first[WF_INPUT_LEVELS];
    uint32_t levels; // that have ever been used
    uint64_t made;
    wf_bins bins;
} wf_inputs;

/// The lists of what a step takes from outside. In the last, a message's `step` is its tick.
enum { WF_STEP_INPUTS, WF_POSTS, WF_TICK_INPUTS, WF_ARRIVAL_LISTS };

typedef struct wf_bus {
    WF_VEC(wf_channel *) channels; // changed under the mutex
    WF_VEC(wf_channel *) by_name;  // the same, in the order of their names
    wf_map names;
    wf_registry listeners; // all of them
    wf_listeners taps;
    wf_region_pool pool;
    wf_channel *sorted;    // the channels that have inboxes; under the world's mutex
    wf_channel *expecting; // the channels that the running playback has posts for
    /// Replaces the provisional handles in posts. Any thread may call it during a playback.
    void (*resolve)(const weft_world *world, const wf_type *type, wf_slice posts);
    wf_message_list arrived[WF_ARRIVAL_LISTS];

    wf_mutex mutex;
    wf_message_list incoming; // posts from outside
    wf_inputs inputs, tick_inputs;
    bool replayed_step; // is running
    bool holds_handles; // provisional ones, here or in `arrived`; also read without the mutex
} wf_bus;

weft_status wf_bus_init(weft_world *world);
void wf_bus_free(weft_world *world);
void wf_bus_shrink(weft_world *world);

weft_status wf_channel_get(const weft_world *world, weft_channel handle, const char *call,
                           wf_channel **out);

WF_INLINE weft_channel wf_channel_handle(const weft_world *world, const wf_channel *channel) {
    return (weft_channel){world->tag | (channel->index + 1)};
}

weft_status wf_message_check(const weft_world *world, const weft_message *message, const char *call,
                             wf_message *out);

/// Makes room for `count` messages in all, keeping those that are there.
WF_INLINE bool wf_queue_reserve(const weft_world *world, const wf_channel *channel, wf_queue *queue,
                                uint32_t count, bool with_steps) {
    assert(queue->targets.capacity == 0 || with_steps == (queue->steps.items != NULL));
    return count <= queue->targets.capacity ||
           wf_queue_grow(world, &channel->type, queue, count, with_steps);
}

WF_INLINE bool wf_channel_has_listeners(const wf_bus *bus, const wf_channel *channel) {
    return channel->listeners.count > 0 || bus->taps.count > 0;
}

/// Delivers a message, or leaves it waiting for its step or for budget. `at_once` does neither.
/// Listeners run with the world deferring, and what they queue is the caller's to play back.
weft_status wf_bus_accept(weft_world *world, const wf_message *message, bool at_once);

/// Announces posts that the running playback will bring.
void wf_bus_expect(weft_world *world, wf_channel *channel, uint64_t count);
/// False if the channel can take or drop this many more without reporting that it is full.
bool wf_bus_may_report(const weft_world *world, const wf_channel *channel, uint64_t count);
/// As wf_bus_accept for each of these announced posts, on a channel that has no listener. Their
/// memory must last until wf_bus_finish_posts, and nothing may read the log before that.
void wf_bus_accept_many(weft_world *world, wf_channel *channel, wf_slice posts);
void wf_bus_finish_posts(weft_world *world);

/// Renews the budgets and delivers the waiting messages that are due, as wf_bus_accept does.
void wf_bus_begin_step(weft_world *world);
void wf_bus_end_step(weft_world *world);

/// The waiting messages, in the order of their arrival, until the channel next changes.
WF_INLINE const wf_queue *wf_channel_waiting(wf_channel *channel) {
    return wf_waiting_pack(&channel->type, &channel->waiting);
}

/// How many delivered messages some active reader, other than a view, has yet to see.
uint32_t wf_channel_kept(const wf_channel *channel);

/// Forgets the messages that every active reader has seen.
void wf_channel_trim(wf_channel *channel);

/// What a reader has yet to see, until the channel next changes.
weft_messages wf_channel_unread(const wf_channel *channel, const wf_reader *reader);

bool wf_message_list_add(const weft_world *world, wf_message_list *list, const wf_message *message);
/// `*at` starts at zero. False at the end.
bool wf_message_list_next(const wf_message_list *list, size_t *at, wf_message *out);

/// Any thread may call this.
weft_status wf_incoming_post(weft_world *world, const weft_message *message, const char *call);

/// Calls `rewrite`, which may change the target and the payload, for the posts and inputs from
/// outside that are yet to be delivered, if any has a provisional handle. It returns true if the
/// message still has one that can become real.
void wf_incoming_rewrite(weft_world *world, bool (*rewrite)(weft_world *, wf_message *));

/// Fills `arrived` for the next step, which has this many ticks. On failure nothing is taken.
weft_status wf_incoming_collect(weft_world *world, uint32_t ticks);

/// A replayed step has the journal's posts, among them those that the run's own jobs made. The
/// replay's jobs make these again, so the first call drops the incoming posts that came from a job
/// or during an earlier replayed step. The host's own wait for the next live step.
void wf_incoming_begin_replayed_step(weft_world *world);
void wf_incoming_end_replayed_step(weft_world *world);

#endif
