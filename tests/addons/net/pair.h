// A server and one client for each test, with a link between them that is perfect at first.
#ifndef TESTS_NET_PAIR_H
#define TESTS_NET_PAIR_H

#include "game.h"
#include "wire.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WITH_PAIR .init = pair_open, .fini = pair_close
#define OK(call) cr_assert_eq(call, WEFT_OK, "%s | %s", host->log.message, guest->log.message)
#define REFUSED(game, call, status, text)                                                          \
    cr_assert((call) == WEFT_ERROR_##status &&                                                     \
              test_log_take(&(game)->log, WEFT_ERROR_##status, text))
/// The client's value of the server's entity, or NULL.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define SEEN(type, member, entity)                                                                 \
    ((const type *)weft_peek(guest->world, local(entity), guest->member))

extern game *host, *guest;
/// Change these before pair_connect.
extern weft_net_server_desc server_desc;
extern weft_net_client_desc client_desc;
extern weft_net_server *server;
extern weft_net_client *client;
extern wire down, up;
extern float pair_dt; ///< Of the client's updates.

void pair_open(void);
/// Fails if anything is left in a log, or in memory.
void pair_close(void);

/// Makes both ends. The client is number 0, and sees 10 units around the origin.
void pair_connect(void);
void pair_look(weft_net_interest interest);
/// The server's half of a tick: it steps, calls `pair_change` if there is one, and sends.
void pair_serve(void);
extern void (*pair_change)(uint64_t tick);
/// Whole ticks.
void pair_run(uint32_t ticks);

weft_entity spawn_at(float x, float y);
weft_entity local(weft_entity remote);
weft_net_info client_info(void);
weft_net_info server_info(void);

#endif
