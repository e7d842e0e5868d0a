// The client's state.
//
// A packet only adds states to the histories of slots (client_receive.c). An update then makes the
// world agree with each slot's newest state (client_apply.c, client_relations.c), predicts
// (client_update.c), and blends the older states of others (client_blend.c).
#ifndef WN_CLIENT_H
#define WN_CLIENT_H

#include "history.h"
#include "packet.h"
#include "record.h"
#include "stream.h"
#include "value.h"

enum { WN_INPUT_TICKS = WEFT_NET_MAX_TICKS_APART + 1 };

/// The words of a state in a client's history.
typedef struct __attribute__((packed, aligned(4), may_alias)) wn_received {
    uint64_t remote; // the server's id; zero if the slot is empty
    uint64_t tick;
    uint32_t base; // until this frame, the slot was as in the state before
    uint32_t record[];
} wn_received;

enum { WN_RECEIVED_WORDS = sizeof(wn_received) / sizeof(uint32_t) };

/// The client's side of a wn_slot. The first has the singletons.
typedef struct wn_replica {
    wn_history history;
    uint32_t floor;            // states before this frame have been dropped
    uint32_t packet;           // the serial number of the last packet that named it
    weft_entity local, remote; // as it is in the world
    uint64_t tick;             // of the state that it has there
    wn_mask applied;           // the rules that it has there
    uint32_t follower;         // while siblings are ordered: the slot that comes after it
    bool in_view;              // by its newest state
    bool dirty;                // the world lacks that state
} wn_replica;

typedef struct wn_seen_frame {
    uint32_t frame;
    uint32_t packets, expected; // masks; the second is zero until the last has come
    uint32_t hash;
    bool whole, has_hash;
    uint64_t tick;
} wn_seen_frame;

/// A tick's inputs: for each, its rule, its target and its words, in the order of the first two.
typedef struct wn_tick_inputs {
    uint64_t tick;
    wn_moment moment;
    wn_words words;
} wn_tick_inputs;

struct weft_net_client {
    weft_world *world;
    weft_net_client_desc desc;
    wn_memory memory;
    wn_memory received; // all that the server's packets can make grow
    wn_schema schema;
    weft_net_info info;
    char mismatch[896];
    bool busy;
    wn_words record; // room for the largest, as a wn_received
    wn_bytes value;  // room for two of the largest

    WN_ARRAY(wn_replica) slots;
    wn_map slot_of_remote, slot_of_local;
    wn_words dirty; // slots; it has room for all
    bool members_changed, relations_changed;
    wn_entities list;
    wn_words order;
    wn_bytes elements;

    uint32_t packet_serial;
    wn_words staged;      // a packet's entries, until all are known to be good
    uint32_t frame;       // the newest
    uint32_t whole_frame; // the newest of which nothing is missing
    wn_seen_frame frames[WN_FRAMES];
    wn_receiver stream;
    wn_words messages; // for each, the frame in which it came, its rule, its target and its words

    double clock;  // ticks since it was made
    double offset; // a packet that is sent now arrives at the server's tick `clock + offset`
    bool has_offset;
    wn_moment moment;         // what the world shows
    uint32_t confirmed_frame; // the newest that is right about the client's own entities
    uint64_t confirmed_tick;
    bool has_news;  // the world lacks something that has come
    bool predicted; // the world has moved on from the snapshot
    weft_snapshot snapshot;

    wn_tick_inputs inputs[WN_INPUT_TICKS], next_inputs;
    size_t next_input_bits;
    uint64_t inputs_acknowledged; // a tick
    wn_bytes out;
};

static inline const wn_received *wn_received_at(const wn_replica *slot, uint32_t back) {
    return (const wn_received *)wn_history_at(&slot->history, back)->words;
}

/// From the server's ids to the client's.
wn_translator wn_to_local(const weft_net_client *client);

// client.c
/// Refuses NULL, and a call from one of the client's callbacks.
weft_status wn_enter_client(const weft_net_client *client, const char *call);

// client_stream.c
/// Takes the items that have come whole.
weft_status wn_take_items(weft_net_client *client);
/// Sends the messages that are ready into the world.
weft_status wn_deliver_messages(weft_net_client *client);

// client_receive.c
/// Takes a state that came in the stream.
weft_status wn_take_streamed_state(weft_net_client *client, wn_reader *in);
/// What a failed allocation of `received` amounts to.
weft_status wn_no_room(const weft_net_client *client);

// client_apply.c
/// Makes the world agree with the newest states. After an error, it may be called again.
weft_status wn_apply(weft_net_client *client);

// client_relations.c
/// Ends the ties by which destroying the slot's entity would destroy others of the server's.
weft_status wn_untie(weft_net_client *client, const wn_replica *slot);
weft_status wn_apply_relations(weft_net_client *client);

// client_blend.c
/// Moves the moment that is shown on by `ticks`.
void wn_advance_view(weft_net_client *client, double ticks);
weft_status wn_show_moment(weft_net_client *client);

// client_input.c
/// Makes the inputs that have been given those of `tick`.
weft_status wn_commit_inputs(weft_net_client *client, uint64_t tick);

#endif
