// What a client's world must hold, worked out from snapshots of the server and by brute force.
#ifndef TESTS_NET_ORACLE_H
#define TESTS_NET_ORACLE_H

#include "churn.h"

enum { ORACLE_INDICES = 2 * CHURN_ENTITIES };

/// The server at one tick, and one client's weft_net_audience bits for each entity index.
typedef struct oracle_tick {
    weft_snapshot snapshot;
    uint8_t audience[ORACLE_INDICES];
} oracle_tick;

/// Fills in `audience` for the server as it is. `owners` has a client's number for each of the
/// churn's entities.
void oracle_look(oracle_tick *tick, const churn *server, uint32_t client,
                 const weft_net_interest *interest, const uint32_t *owners);

/// Checks each of the client's entities against the tick at which it was sent. `ticks` is by tick.
void oracle_check_sent(const game *server, const game *g, const weft_net_client *client,
                       const oracle_tick *ticks);

/// Checks that the client has all of the server's present state that it may get, and no more.
void oracle_check_whole(const churn *server, const game *g, const weft_net_client *client,
                        const oracle_tick *now);

#endif
