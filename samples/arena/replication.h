// What of the arena reaches a client, and how exactly. It knows nothing of sockets.
#ifndef SAMPLES_ARENA_REPLICATION_H
#define SAMPLES_ARENA_REPLICATION_H

#include "data.h"

#include <weft/net.h>

enum { REPLICATION_CLIENTS = 256, REPLICATION_RULES = 32 };

/// Starts zeroed, must not move, and outlives the server. Client n is player n.
typedef struct replication {
    const arena *arena;
    weft_net_rule rules[REPLICATION_RULES];
    weft_net_interest interests[REPLICATION_CLIENTS];
} replication;

/// The same for a server and its clients. It points into `r`.
weft_net_schema replication_schema(replication *r, const arena *a);

/// Makes a server for a world that is already populated or loaded. Step before the first encoding,
/// which needs the grids. NULL on failure.
weft_net_server *replication_serve(replication *r, const arena *a, weft_world *world,
                                   bool check_views);

/// Has each step put what has no Health in a grid too. replication_serve does this, but a load may
/// undo it.
bool replication_prepare(weft_world *world);

/// In place of weft_net_server_set_interest, since zones and sparks are in a grid of their own.
bool replication_look(replication *r, weft_net_server *server, uint32_t client,
                      const weft_net_interest *interest);

#endif
