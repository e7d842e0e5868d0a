// Seeded changes of every kind to a server's game.
#ifndef TESTS_NET_CHURN_H
#define TESTS_NET_CHURN_H

#include "game.h"

enum { CHURN_ENTITIES = 48, CHURN_SIDE = 100 };

typedef struct churn {
    game *game;
    uint64_t random;
    uint32_t most_items; ///< In a buffer, now and then.
    weft_entity entities[CHURN_ENTITIES];
    uint32_t serial;        ///< Of the last Note.
    Note notes[GAME_HEARD]; ///< By serial.
} churn;

/// Replaces the dead, moves some, and makes `count` other changes.
void churn_world(churn *c, uint32_t count);
weft_entity churn_pick(churn *c);
float churn_coordinate(churn *c);

#endif
