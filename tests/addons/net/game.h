// A small game with every kind of data, for the tests and the fuzzers of weft-net.
#ifndef TESTS_NET_GAME_H
#define TESTS_NET_GAME_H

#include "support/hooks.h"

#include <weft/net.h>
#include <weft/weft.h>

// clang-format off
typedef struct Position { float x, y; } Position;            // near; to 1/64
typedef struct Glide { float at, angle; uint32_t lap; } Glide; // near; interpolated, with a period of 360
typedef struct Spin { double rate; float phase[2]; } Spin;   // near; split; to 1/4, but the phase is exact
typedef struct Team { uint32_t number; } Team;               // near; shared
typedef struct Shield { float strength; uint32_t unsent; } Shield; // near; enableable; exact
typedef struct Aim { weft_entity at; } Aim;                  // near
typedef struct Item { weft_entity maker; int64_t count; } Item; // near; a buffer
typedef struct Secret { uint32_t code; } Secret;             // the owner; no described fields
typedef struct Rumour { int32_t tale; } Rumour;              // chosen
typedef struct Beacon {                                      // everyone
    uint64_t u64; int64_t i64; double f64; uint32_t u32; int32_t i32;
    uint16_t u16; int16_t i16; uint8_t u8; int8_t i8; bool flag; char text[9];
} Beacon;
typedef struct Weather { weft_entity eye; uint64_t wind; } Weather; // a singleton
typedef struct Note { uint32_t serial; float at[2]; } Note;  // of each channel to clients
typedef struct Steer { weft_entity toward; float dx; uint32_t serial; } Steer; // the input
// clang-format on

enum { GAME_RULES = 24, GAME_CLIENTS = 4, GAME_CHOICES = 8, GAME_HEARD = 4096 };

typedef struct heard {
    weft_channel channel;
    weft_entity target;
    uint32_t serial;
    uint64_t tick;
} heard;

/// One end. It must not move.
typedef struct game {
    test_heap heap;
    test_log log;
    weft_world *world;
    weft_grid *grid;
    weft_query placed;
    weft_component position, glide, spin, team, shield, aim, items, secret, rumour, beacon, weather;
    weft_component frozen, mine;     // tags: the first is near and enableable
    weft_link knows, married, holds; // many with a float; symmetric; destroys its source
    weft_channel news, bangs, whispers,
        steers; // to everyone, those near its place, the owner; inputs
    weft_net_rule rules[GAME_RULES];
    weft_net_schema schema;
    weft_entity choices[GAME_CLIENTS][GAME_CHOICES];
    heard heard[GAME_HEARD]; // every message that has been delivered, until it is full
    uint32_t heard_count;
    uint32_t resimulated; // ticks in which the system that steers was told so
} game;

/// A Steer moves its target's Position by `dx`, in the fixed phase. Aborts on failure.
game *game_open(uint32_t threads);
/// False if memory is left over.
bool game_close(game *g);

/// With the game's schema, grid and choices.
weft_net_server_desc game_server(game *g);
/// With the game's schema and `mine`.
weft_net_client_desc game_client(game *g, bool predicts);

/// Builds the grid from the Positions.
void game_place(game *g);
/// Runs one tick.
weft_status game_tick(weft_world *world, bool again, void *user);

#endif
