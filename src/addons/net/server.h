// The server's state, and the passes of an encoding.
//
//   look      by client    which entities it may get, and with what standing     server_look.c
//   (serial)               start to track the new ones                           server_track.c
//   capture   by entity    round each tracked entity, keep and code any change   server_capture.c
//   send      by client    write each change from what it has acknowledged       server_send.c
//   (serial)               stop tracking what no client needs                    server_track.c
//
// Only the serial parts touch what clients share, so the packets do not depend on the threads.
#ifndef WN_SERVER_H
#define WN_SERVER_H

#include "history.h"
#include "packet.h"
#include "record.h"
#include "stream.h"
#include "value.h"

#include <stdatomic.h>
#include <weft/accessor.h>
#include <weft/jobs.h>

enum { WN_RECENT_FRAMES = 3 }; // whose states are kept unasked

/// An entity that some client sees or owns. The first is the singletons.
typedef struct wn_tracked {
    weft_entity entity;      // null: free
    wn_history history;      // of records, with every audience's sections
    _Atomic uint32_t needed; // the oldest baseline that the last frame used; WN_NONE if recent
    uint32_t users;          // slots, and the owner; when free, the next free one
    uint16_t owner;          // the client's number and 1, or zero
    uint8_t getters;         // the standings that get any of it
    uint8_t group;           // equal for those that had the same rules and changed or did not
} wn_tracked;

enum { WN_CODE_PART_BITS = 56, WN_CODE_PARTS = 2 };

/// What this frame did to a tracked entity. It is small, and as a rule it is all that a client
/// reads of the entity: a short change is coded once, for all who have the same baseline.
typedef struct wn_summary {
    uint64_t code[WN_CODE_PARTS]; // what wn_record_write gives
    uint8_t code_bits;
    uint8_t code_base;   // the name of its baseline; zero if there is no code
    uint8_t code_for;    // the standings that get all of both records, and so may use the code
    _Atomic uint8_t age; // of some client's baseline, for the next code. No packet depends on it.
    uint8_t audiences;   // the standings that bring the entity into view
    uint8_t changed_for; // those with which it changed in this frame
    uint8_t failure;     // a weft_status: its newest record is out of date
} wn_summary;

/// An entity's place in one client's view. Its number stands for the entity in packets.
///
/// It is *settled* while `changed <= base`, and otherwise is sent in every frame. A settled slot's
/// base moves on with the frames, since the client's state is that of each of them.
typedef struct wn_slot {
    weft_entity entity; // null: free
    uint32_t tracked;
    uint32_t changed; // the last frame in which what the client gets changed
    uint32_t base;    // the last frame whose state the client is known to have
    uint32_t entered; // the frame in which it came into view
    uint32_t sent;    // the last frame in which it won room under a budget, or was streamed
    float claim;      // on the budget
    uint32_t next;    // in a list of slots; while streamed, the piece after its last
    bool has_earlier; // the client has the frame before `base` too
    // Standings.
    uint8_t found;                      // so far in this frame
    uint8_t standing;                   // in the last frame
    uint8_t shown;                      // the same, or zero if that brings it into no view
    uint8_t base_shown, streamed_shown; // the second is zero unless its state is in the stream
} wn_slot;

/// A state or a piece in a packet that may yet be acknowledged.
typedef struct wn_sent {
    uint32_t number : 17; // a slot's, or the low bits of a piece's
    uint32_t shown : 4, packet : 5, is_piece : 1;
} wn_sent;

typedef struct wn_sent_frame {
    uint32_t frame;
    uint32_t packets, acknowledged; // masks
    uint32_t begin, end;            // in the log, counting what it has dropped
} wn_sent_frame;

typedef struct wn_claim {
    float claim;
    uint32_t slot;
    uint32_t lot; // settles ties, differently in each frame
} wn_claim;

typedef struct wn_connection {
    weft_net_server *server;
    uint32_t number;
    weft_net_info info;
    weft_net_interest interest;
    wn_entities owned;
    weft_status failure; // the first of this frame
    bool choosing;
    bool look_failed; // the standings are the last frame's, and nothing is sent

    WN_ARRAY(wn_slot) slots;
    wn_map slot_of;
    uint32_t free_slots, new_slots, ended_slots; // lists; zero ends them
    wn_words due; // the slots to send in this frame; it has room for every slot twice
    WN_ARRAY(wn_claim) claims;
    bool crowded;    // the last frame had no room for all
    bool owned_held; // this one cannot send one of the client's own entities

    wn_sender stream;
    uint32_t messages_taken; // of the server's
    wn_words picks;
    wn_bytes scratch;

    wn_bytes out;
    uint32_t packet_count, packet_ends[WEFT_NET_MAX_PACKETS];
    WN_ARRAY(wn_sent) log;
    uint32_t log_dropped;
    uint32_t oldest_frame, acknowledged_frame; // the first in the log, and the last that arrived
    uint32_t round_trip_frames;
    wn_sent_frame frames[WN_FRAMES];

    uint32_t echo;         // the tick at which its last packet came, less that packet's stamp
    uint64_t input_tick;   // the last whose inputs have all been taken
    uint32_t inputs_taken; // of the tick after that
    uint64_t input_serial;
    struct {
        uint64_t tick;
        wn_moment moment;
    } moments[WN_FRAMES];
} wn_connection;

/// A message that has yet to enter the streams.
typedef struct wn_posted {
    weft_entity target;
    uint32_t rule, offset;
    float place[3];
} wn_posted;

/// How the server reads one rule from the world.
typedef struct wn_source {
    weft_accessor accessor;
    weft_query holders; // of its component
    weft_query query;   // those of them that everyone gets
    weft_listener listener;
    weft_net_server *server;
} wn_source;

struct weft_net_server {
    weft_world *world;
    wn_memory memory;
    weft_net_server_desc desc;
    wn_schema schema;
    WN_ARRAY(wn_source) sources; // by rule
    bool busy;                   // a callback may be running

    WN_ARRAY(wn_connection *) by_number;
    WN_ARRAY(wn_connection *) connections;

    uint32_t frame;
    uint32_t past_frame;       // the oldest that weft_net_server_past sees
    uint64_t ticks[WN_FRAMES]; // by frame
    WN_ARRAY(wn_tracked) tracked;
    WN_ARRAY(wn_summary) summaries; // by the same places
    wn_map tracked_of;
    uint32_t free_tracked; // zero: none
    wn_entities for_everyone;
    wn_mask in_use; // the rules that any entity has
    _Atomic bool capture_failed;

    WN_ARRAY(wn_posted) posted;
    wn_bytes posted_data;
    wn_words unplaced; // those of `posted` that go by their targets, or to everyone
    weft_grid *places; // the others
    float place_cell;
    bool any_placed, messages_sorted, messages_lost;

    wn_words input; // one input's words
    wn_bytes value; // and room to align its value
};

static inline uint64_t wn_frame_tick(const weft_net_server *server) {
    return server->ticks[server->frame % WN_FRAMES];
}

static inline void wn_note_failure(wn_connection *c, weft_status status) {
    if (c->failure == WEFT_OK) c->failure = status;
}

// server.c
/// Finds a connection, or says why the call is refused.
weft_status wn_connection_of(const weft_net_server *server, uint32_t client, const char *call,
                             wn_connection **out);
/// The same, and refuses a call from a callback.
weft_status wn_enter_connection(weft_net_server *server, uint32_t client, const char *call,
                                wn_connection **out);

// server_track.c
/// Counts one more user of an entity, and returns its place. WN_NONE if memory ran out.
uint32_t wn_track(weft_net_server *server, weft_entity entity);
void wn_untrack(weft_net_server *server, uint32_t place);
void wn_track_new_slots(wn_connection *c);
void wn_free_ended_slots(wn_connection *c);
/// Ends the ownership of the entity at that place in the connection's list.
void wn_disown(wn_connection *c, uint32_t position);

// server_look.c
weft_status wn_open_sources(weft_net_server *server);
bool wn_list_for_everyone(weft_net_server *server);
void wn_look(wn_connection *c);

// server_capture.c
/// Logs any failure, and returns it.
weft_status wn_capture(weft_net_server *server, const weft_world_info *world);

// server_messages.c
weft_listener_fn wn_hear;
/// Readies the posted messages for wn_stream_messages.
bool wn_sort_messages(weft_net_server *server);
/// Call it before the slots' standings move on.
void wn_stream_messages(wn_connection *c);
void wn_forget_messages(weft_net_server *server);

// server_settle.c
/// Brings the slots up to this frame, and lists those that are due, the client's own first. Returns
/// how many those are.
uint32_t wn_settle(wn_connection *c);
uint32_t wn_view_hash(const wn_connection *c);

// server_send.c
void wn_send(wn_connection *c);

#endif
