// Channels, their readers and listeners, and the queue of posts from outside.
#ifndef WF_MESSAGE_BUS_H
#define WF_MESSAGE_BUS_H

#include "store/type.h"

#include <weft/message.h>

/// Messages of one channel, in order, as parallel arrays.
typedef struct wf_queue {
    wf_bytes payloads;
    WF_VEC(weft_entity) targets; // its count is the queue's
    WF_VEC(uint64_t) steps;      // when each is due; kept for waiting messages only
} wf_queue;

/// A system's place in a channel, as a count of the messages ever delivered.
typedef struct wf_reader {
    uint64_t cursor;
    bool active; // messages are kept for it
} wf_reader;

typedef struct wf_channel {
    wf_type type; // first, for wf_map_find_name
    uint32_t index;
    uint32_t capacity, budget;
    bool transient;
    void *zeroes; // one message of them

    // State. Whoever replaces `waiting` zeroes `next_due`.
    wf_queue log; // the last messages delivered, trimmed to the slowest reader after every step
    wf_queue waiting;
    uint64_t delivered, dropped;
    uint32_t spent; // of this step's budget

    uint64_t next_due; // no waiting message is due before this step
    bool overflowed;   // in the running step, which has reported it
    WF_VEC(wf_reader *) readers;
    uint32_t posts, inputs; // held for it outside the state; under the bus's mutex
} wf_channel;

/// A checked message.
typedef struct wf_message {
    wf_channel *channel;
    const void *data; // never NULL
    weft_entity target;
    uint64_t step;
} wf_message;

/// Messages of any channels, in order.
typedef struct wf_message_list {
    wf_bytes bytes;
    size_t used;
} wf_message_list;

typedef struct wf_input {
    wf_message message;
    uint64_t key;
} wf_input;

typedef struct wf_bus {
    WF_VEC(wf_channel *) channels; // changed under the mutex
    WF_VEC(wf_channel *) by_name;  // the same, in the order of their names
    wf_map names;
    wf_registry listeners;
    wf_message_list arrived[2]; // the inputs, then the posts, that the starting step delivers

    wf_mutex mutex;
    wf_message_list incoming; // posts from outside
    WF_VEC(wf_input) inputs;  // by step, channel name and key
    wf_bins input_bins;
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
bool wf_queue_reserve(const weft_world *world, const wf_channel *channel, wf_queue *queue,
                      uint32_t count, bool with_steps);
void wf_queue_free(const weft_world *world, wf_queue *queue);

/// Delivers a message, or leaves it waiting for its step or for budget. `at_once` does neither.
/// Listeners run with the world deferring, and what they queue is the caller's to play back.
weft_status wf_bus_accept(weft_world *world, const wf_message *message, bool at_once);

/// Renews the budgets and delivers the waiting messages that are due, likewise.
void wf_bus_begin_step(weft_world *world);
void wf_bus_end_step(weft_world *world);

/// How many delivered messages some active reader has yet to see.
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

/// Drops the first `count` inputs. The caller holds the mutex.
void wf_inputs_drop(wf_bus *bus, uint32_t count);

/// Fills `arrived` with a step's inputs and the incoming posts. On failure nothing is taken.
weft_status wf_incoming_collect(weft_world *world, uint64_t step);

#endif
