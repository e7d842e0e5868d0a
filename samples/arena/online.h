// --serve and --connect: the game, weft-net and UDP, put together.
#ifndef SAMPLES_ARENA_ONLINE_H
#define SAMPLES_ARENA_ONLINE_H

#include "common/sample.h"
#include "data.h"
#include "udp.h"

enum { ONLINE_CLIENTS = 64 };

/// What one end does in a run. `end` is what `start` returned. A call that fails has said why.
typedef struct online_role {
    /// A server's world is populated or loaded. A client's is from arena_setup_client, and the call
    /// returns once the server has answered. NULL on failure.
    void *(*start)(sample *s, arena *a, udp_desc link);
    /// Takes packets, moves the world on, and sends packets. `input` is NULL if a bot is to play.
    weft_status (*step)(void *end, const Input *input);
    /// Adds its figures. False if the game went wrong.
    bool (*report)(const void *end);
    /// Before the world is destroyed.
    void (*stop)(void *end);
} online_role;

/// These exist only if ARENA_ONLINE is defined: the build has weft-net and ENet.
extern const online_role online_server, online_client;

#endif
