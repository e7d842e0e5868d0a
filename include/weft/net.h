// Replication, in the add-on weft-net: a server's world reaches its clients' worlds as packets.
//
// It has no sockets. Packets may be lost, repeated and reordered, and are not trusted. Encryption,
// log-in and time-outs are the transport's job. Unless a function says otherwise, call it between
// steps, from one thread at a time. Errors go to the world's logger, but a refused packet is only
// counted. Destroy a server or a client before its world. net.hpp has the same for C++.
#ifndef WEFT_NET_H
#define WEFT_NET_H

#include <weft/grid.h>
#include <weft/link.h>

WEFT_BEGIN_C

typedef struct weft_net_server weft_net_server;
typedef struct weft_net_client weft_net_client;

enum {
    WEFT_NET_MAX_RULES = 256,
    WEFT_NET_MAX_CLIENTS = 4096,
    WEFT_NET_MAX_VIEW = 65536,   ///< Entities in one client's view.
    WEFT_NET_MAX_WORDS = 16384,  ///< Of one entity or message. A scalar is one, or two if 64-bit.
    WEFT_NET_MAX_DEPTH = 1024,   ///< A client leaves an entity with more ancestors detached.
    WEFT_NET_MIN_PACKET = 128,   ///< Bytes. It is also the least budget.
    WEFT_NET_MAX_PACKET = 16384, ///< Bytes.
    WEFT_NET_MAX_PACKETS = 32,   ///< For one client, from one weft_net_server_encode.
    /// How far a client may be ahead of the server, or look back. Over a longer round trip inputs
    /// are late, and one that is this late is dropped.
    WEFT_NET_MAX_TICKS_APART = 63
};

/// Who gets a value. They may be combined with `|`.
typedef enum weft_net_audience {
    WEFT_NET_EVERYONE = 0,
    WEFT_NET_OWNER = 1,
    WEFT_NET_NEAR = 2,   ///< Clients whose interest holds the entity in the grid, and its owner.
    WEFT_NET_CHOSEN = 4, ///< Clients for which the `choose` callback names the entity.
} weft_net_audience;

#define WEFT_NET_EXACT (-1.0) ///< As a field's precision: every bit, whatever the rule says.

typedef struct weft_net_field {
    const char *name; ///< Of a described field.
    double precision; ///< Zero: the rule's.
    double period;    ///< For an angle, or a wrapped axis: it is interpolated the short way round.
} weft_net_field;

/// One thing that is replicated. Give one of `component`, `link` and `channel`. An entity is in a
/// client's view while it has a component that the client gets. Links go with their source.
typedef struct weft_net_rule {
    /// Any kind, with no hooks. WEFT_PARENT replicates the hierarchy: who is near an entity, owns
    /// it or has it chosen is then near its descendants, or has them chosen.
    weft_component component;
    weft_link link;
    weft_channel channel; ///< Each message arrives once and in order. `to` is about its target.
    uint32_t to;          ///< weft_net_audience bits.
    double precision;     ///< Described floats round to multiples of this. Zero: every bit.
    /// The fields that are sent. With none, all are. The others keep the client's own values.
    weft_net_field fields[WEFT_INLINE];
    const weft_net_field *field_list; ///< In place of `fields`.
    uint32_t field_count;
    bool singleton;   ///< The component's singleton, for everyone, and not its entities' values.
    bool interpolate; ///< Clients blend the described floats of a plain or split component.
    bool input;       ///< The channel carries inputs, from clients to the server.
    /// For a channel: float fields that say where a message happens. WEFT_NET_NEAR is then about
    /// that place, which does not wrap.
    const char *place[3];
} weft_net_rule;

/// The server and its clients must give the same rules in the same order. Everything is copied.
typedef struct weft_net_schema {
    const weft_net_rule *rules;
    uint32_t rule_count;
    /// For a game that has no fixed phases, and runs one step of the fixed dt for each tick. "Tick"
    /// then means the world's step, and inputs are delivered as by weft_input_set.
    bool by_step;
} weft_net_schema;

typedef struct weft_net_packet {
    const void *data;
    size_t size; ///< Zero: there is none.
} weft_net_packet;

typedef enum weft_net_state {
    WEFT_NET_ABSENT, ///< No client has that number.
    WEFT_NET_JOINING,
    WEFT_NET_JOINED,
    WEFT_NET_MISMATCHED, ///< The schemas differ. Keep passing packets until the client says so too.
    WEFT_NET_FAILED,     ///< Its messages piled up, or were corrupt. Drop the connection.
} weft_net_state;

/// One end's report on one connection. Counts are since it began.
typedef struct weft_net_info {
    weft_net_state state;
    uint32_t entities;               ///< In the view.
    uint32_t round_trip;             ///< In ticks.
    uint32_t held;                   ///< Server: entities that the last encoding had no room for.
    uint64_t tick;                   ///< The server's tick in the newest packet.
    uint64_t packets, payload_bytes; ///< From server to client: as sent, or as accepted.
    uint64_t changed;                ///< Entities that came into view, or changed in it, by tick.
    uint64_t refused;                ///< Packets that were bad.
    uint64_t inputs_late;            ///< Server: delivered after their tick.
    uint64_t inputs_dropped;         ///< Server: not owned, not finite, not admitted, or too late.
    uint64_t views_checked, view_mismatches; ///< Client: see `check_views`.
    uint64_t input_tick;                     ///< Client: the last that it has predicted or passed.
    uint64_t rollbacks;                      ///< Client.
    double view_tick;                        ///< The moment that the client shows of others.
    const char *mismatch; ///< Client: what differs, or "". It lasts as long as the client.
} weft_net_info;

// The server.

typedef struct weft_net_server_desc {
    weft_net_schema schema;
    uint32_t packet_size; ///< Most bytes in a packet. Zero: 1,200.
    /// For WEFT_NET_NEAR. Build it before each encoding, from points that carry their entities.
    const weft_grid *grid;
    /// For WEFT_NET_CHOSEN: calls weft_net_server_choose. This callback and the next run on any
    /// thread, at the same time for different clients, and may only read the world.
    void (*choose)(weft_net_server *server, uint32_t client, void *user);
    /// How fast a waiting entity's claim on the budget grows, from 1/64 to 64. NULL: 64 for the
    /// client's own entities, and 1 for others.
    float (*priority)(uint32_t client, weft_entity entity, void *user);
    /// Sees each input for an entity that the client owns. It may edit `data`. False drops it.
    bool (*admit)(uint32_t client, weft_channel channel, weft_entity target, void *data,
                  void *user);
    void *user;
    uint32_t past_ticks; ///< How far back weft_net_server_past sees.
    bool check_views;    ///< Sends a hash of each view, 4 bytes a tick, which clients check.
} weft_net_server_desc;

/// NULL on failure.
WEFT_API weft_net_server *weft_net_server_create(weft_world *world,
                                                 const weft_net_server_desc *desc);
/// NULL is ignored.
WEFT_API void weft_net_server_destroy(weft_net_server *server);

/// Starts a connection, at any time, under a free number below WEFT_NET_MAX_CLIENTS.
WEFT_API weft_status weft_net_server_join(weft_net_server *server, uint32_t client);
/// Ends it. What the client owned has no owner.
WEFT_API weft_status weft_net_server_leave(weft_net_server *server, uint32_t client);

/// Makes the client the one owner of a live entity, or ends that. It is no part of the state.
WEFT_API weft_status weft_net_server_set_owned(weft_net_server *server, uint32_t client,
                                               weft_entity entity, bool owned);

typedef struct weft_net_interest {
    float centre[3];
    float radius; ///< Zero: nothing is near.
    float margin; ///< An entity that is near stays so until it is this much further away.
    uint32_t layer;
    uint32_t budget; ///< Most bytes from one encoding. Zero: WEFT_NET_MAX_PACKETS full packets.
} weft_net_interest;

/// Says where a client looks and how much it may be sent, until the next call.
WEFT_API weft_status weft_net_server_set_interest(weft_net_server *server, uint32_t client,
                                                  const weft_net_interest *interest);

/// Only from the `choose` callback, for its client. The choice holds for this encoding.
WEFT_API weft_status weft_net_server_choose(weft_net_server *server, uint32_t client,
                                            const weft_entity *entities, uint32_t count);

/// Takes a client's packet. Each input becomes a message to the entity that it is for, at its tick.
/// WEFT_ERROR_FORMAT or WEFT_ERROR_VERSION, with nothing changed, if the packet is bad.
/// WEFT_ERROR_SCHEMA if the schemas differ, and WEFT_ERROR_STATE once the connection has failed.
WEFT_API weft_status weft_net_server_receive(weft_net_server *server, uint32_t client,
                                             const void *data, size_t size);

/// Makes every client's packets, on the world's threads, and changes no state. After
/// WEFT_ERROR_MEMORY, or WEFT_ERROR_LIMIT for an entity or a view that is too large, the packets
/// are still good, and a later call sends what they lack.
WEFT_API weft_status weft_net_server_encode(weft_net_server *server);

/// The client's packet number `index`, from 0. It lasts until the next encoding, or until it
/// leaves.
WEFT_API weft_net_packet weft_net_server_packet(const weft_net_server *server, uint32_t client,
                                                uint32_t index);

/// Copies out a value as the client showed it when it gave its input for the world's present tick:
/// rounded, interpolated, and at most `past_ticks` old. Fields that are not sent are left alone.
/// WEFT_ERROR_MISSING, with no message, if it is not in the client's view. Any system may call
/// this.
WEFT_API weft_status weft_net_server_past(const weft_net_server *server, uint32_t client,
                                          weft_entity entity, weft_component component, void *out,
                                          size_t size);

/// Zeroed, with no message, if no client has that number.
WEFT_API weft_net_info weft_net_server_inspect(const weft_net_server *server, uint32_t client);

// The client.

typedef struct weft_net_client_desc {
    weft_net_schema schema;
    uint32_t packet_size; ///< Most bytes in a packet that it makes. Zero: 1,200.
    weft_component owned; ///< Optional: a tag for the entities that this client owns.
    uint32_t delay_ticks; ///< How far behind the newest packet others are shown. Zero: 6.
    size_t max_bytes;     ///< Of received state. A packet that needs more is refused. Zero: 64 MiB.
    /// Optional: called before each new tick, to call weft_net_client_set_input.
    void (*give_inputs)(weft_net_client *client, uint64_t tick, void *user);
    /// Turns prediction on. It runs one tick of the world; `resimulating` says that the tick has
    /// run before. When packets have come, the world first rolls back to the server's state, which
    /// undoes every change made since but those of observers that the server's changes fired.
    /// The world's step and tick are set to the server's tick.
    weft_status (*predict)(weft_world *world, bool resimulating, void *user);
    void *user;
} weft_net_client_desc;

/// NULL on failure.
WEFT_API weft_net_client *weft_net_client_create(weft_world *world,
                                                 const weft_net_client_desc *desc);
/// The entities stay in the world. NULL is ignored.
WEFT_API void weft_net_client_destroy(weft_net_client *client);

/// Takes a server's packet, and leaves the world alone. An old or repeated one is ignored. A bad
/// one is WEFT_ERROR_FORMAT, WEFT_ERROR_VERSION or WEFT_ERROR_LIMIT. WEFT_ERROR_SCHEMA, with a
/// message that names the difference, if the schemas differ.
WEFT_API weft_status weft_net_client_receive(weft_net_client *client, const void *data,
                                             size_t size);

/// Once a frame, `dt` seconds after the last: writes what has arrived to the world, predicts,
/// interpolates, and sends the server's messages. After an error, a later call finishes the work.
/// A singleton is absent until it has arrived, unless the client sets it first.
WEFT_API weft_status weft_net_client_update(weft_net_client *client, float dt);

/// Gives an input for the next new tick, in place of any for the same channel and target. The
/// target is an entity that the client owns, or else it is WEFT_ERROR_ACCESS.
/// WEFT_ERROR_LIMIT if the tick's inputs might not fit one packet.
WEFT_API weft_status weft_net_client_set_input(weft_net_client *client,
                                               const weft_message *message);

/// The packet to send now: a greeting, or acknowledgements and inputs. Send one each tick or frame.
/// It lasts until the next call.
WEFT_API weft_net_packet weft_net_client_packet(weft_net_client *client);

/// From the server's id of an entity to the client's, and back. Null, with no message, if it is not
/// in the view. Any system may call these.
WEFT_API weft_entity weft_net_client_local(const weft_net_client *client, weft_entity remote);
WEFT_API weft_entity weft_net_client_remote(const weft_net_client *client, weft_entity local);

/// The server's tick at which the newest state of an entity in the view was sent. Otherwise zero.
WEFT_API uint64_t weft_net_client_sent_at(const weft_net_client *client, weft_entity local);

/// Zeroed for NULL.
WEFT_API weft_net_info weft_net_client_inspect(const weft_net_client *client);

WEFT_END_C

#endif
