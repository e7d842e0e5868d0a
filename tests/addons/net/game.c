// A small game with every kind of data.
#include "game.h"

#include <stdlib.h>
#include <string.h>

static void require(bool condition) {
    if (!condition) abort();
}

static void steer(weft_batch *b) {
    game *g = b->user;
    g->resimulated += b->resimulating;
    weft_messages steers = weft_batch_messages(b, 0, sizeof(Steer));
    for (uint32_t i = 0; i < steers.count; i++) {
        Position *position = WEFT_LOOKUP(b, Position, 1, steers.targets[i]);
        if (position) position->x += ((const Steer *)steers.data)[i].dx;
    }
}

static void hear(weft_world *world, const weft_message *message, void *user) {
    game *g = user;
    uint32_t serial = message->channel.id == g->steers.id ? ((const Steer *)message->data)->serial
                                                          : ((const Note *)message->data)->serial;
    if (g->heard_count < GAME_HEARD)
        g->heard[g->heard_count++] =
            (heard){message->channel, message->target, serial, weft_world_inspect(world).tick};
}

// clang-format off
#define F(type, member, scalar) WEFT_FIELD(type, member, WEFT_##scalar)

static weft_channel add_notes(weft_world *w, const char *name) {
    return weft_channel_add(w, &(weft_channel_desc){name, sizeof(Note),
                                                    .fields = {F(Note, serial, U32), F(Note, at, F32)}});
}

static void add_types(game *g, weft_world *w) {
    g->position = WEFT_COMPONENT(w, Position, .fields = {F(Position, x, F32), F(Position, y, F32)});
    g->glide = WEFT_COMPONENT(w, Glide, .fields = {F(Glide, at, F32), F(Glide, angle, F32), F(Glide, lap, U32)});
    g->spin = WEFT_COMPONENT(w, Spin, .kind = WEFT_KIND_SPLIT, .fields = {F(Spin, rate, F64), F(Spin, phase, F32)});
    g->team = WEFT_COMPONENT(w, Team, .kind = WEFT_KIND_SHARED, .fields = {F(Team, number, U32)});
    g->shield = WEFT_COMPONENT(w, Shield, .enableable = true, .defaults = &(Shield){0, 77},
                               .fields = {F(Shield, strength, F32), F(Shield, unsent, U32)});
    g->aim = WEFT_COMPONENT(w, Aim, .fields = {F(Aim, at, ENTITY)});
    g->items = WEFT_COMPONENT(w, Item, .kind = WEFT_KIND_BUFFER, .inline_count = 2,
                              .fields = {F(Item, maker, ENTITY), F(Item, count, I64)});
    g->secret = WEFT_COMPONENT(w, Secret);
    g->rumour = WEFT_COMPONENT(w, Rumour, .fields = {F(Rumour, tale, I32)});
    g->beacon = WEFT_COMPONENT(w, Beacon, .fields = {
        F(Beacon, u64, U64), F(Beacon, i64, I64), F(Beacon, f64, F64), F(Beacon, u32, U32),
        F(Beacon, i32, I32), F(Beacon, u16, U16), F(Beacon, i16, I16), F(Beacon, u8, U8),
        F(Beacon, i8, I8), F(Beacon, flag, BOOL), F(Beacon, text, CHAR)});
    g->weather = WEFT_COMPONENT(w, Weather, .fields = {F(Weather, eye, ENTITY), F(Weather, wind, U64)});
    g->frozen = WEFT_TAG(w, Frozen, .enableable = true);
    g->mine = WEFT_TAG(w, Mine);
    g->knows = weft_link_add(w, &(weft_link_desc){"Knows", .many = true, .size = sizeof(float),
                                                  .fields = {{"trust", WEFT_F32}}});
    g->married = weft_link_add(w, &(weft_link_desc){"Married", .symmetric = true});
    g->holds = weft_link_add(w, &(weft_link_desc){"Holds", .on_target_death = WEFT_LINK_DESTROY_SOURCE});
    g->news = add_notes(w, "News");
    g->bangs = add_notes(w, "Bang");
    g->whispers = add_notes(w, "Whisper");
    g->steers = WEFT_CHANNEL(w, Steer, .fields = {F(Steer, toward, ENTITY), F(Steer, dx, F32), F(Steer, serial, U32)});
}
// clang-format on

static void add_rules(game *g) {
    enum { NEAR = WEFT_NET_NEAR };
    const weft_net_rule rules[] = {
        {g->position, .to = NEAR, .precision = 1.0 / 64},
        {g->glide, .to = NEAR, .interpolate = true,
         .fields = {{"at"}, {"angle", .period = 360}, {"lap"}}},
        {g->spin, .to = NEAR, .precision = 0.25, .fields = {{"phase", WEFT_NET_EXACT}, {"rate"}}},
        {g->team, .to = NEAR},
        {g->shield, .to = NEAR, .fields = {{"strength"}}},
        {g->aim, .to = NEAR},
        {g->items, .to = NEAR},
        {g->frozen, .to = NEAR},
        {WEFT_PARENT, .to = NEAR},
        {WEFT_DISABLED, .to = NEAR},
        {g->secret, .to = WEFT_NET_OWNER},
        {g->rumour, .to = WEFT_NET_CHOSEN},
        {g->beacon},
        {g->weather, .singleton = true},
        {.link = g->knows, .precision = 0.5},
        {.link = g->married},
        {.link = g->holds},
        {.channel = g->news},
        {.channel = g->bangs, .to = NEAR, .place = {"at[0]", "at[1]"}},
        {.channel = g->whispers, .to = WEFT_NET_OWNER},
        {.channel = g->steers, .input = true, .precision = 1.0 / 64},
    };
    memcpy(g->rules, rules, sizeof rules);
    g->schema = (weft_net_schema){g->rules, sizeof rules / sizeof *rules};
}

game *game_open(uint32_t threads) {
    game *g = calloc(1, sizeof *g);
    require(g);
    weft_world *w = g->world =
        weft_world_create(&(weft_world_desc){.threads = threads,
                                             .allocator = test_heap_allocator(&g->heap),
                                             .logger = test_log_logger(&g->log)});
    add_types(g, w);
    add_rules(g);
    g->grid = weft_grid_create(&(weft_grid_desc){.cell_size = 16});
    g->placed = weft_query_create(w, &(weft_query_desc){.terms = {WEFT_READ(g->position)}});
    weft_listener_add(w, &(weft_listener_desc){.listen = hear, .user = g});
    weft_system_add(w,
                    &(weft_system_desc){"steer",
                                        {WEFT_RECEIVE(g->steers), WEFT_WRITE_LOOKUP(g->position)},
                                        .once = steer,
                                        .user = g,
                                        .phase = WEFT_PHASE_FIXED});
    game_place(g);
    require(g->log.count == 0);
    return g;
}

bool game_close(game *g) {
    weft_grid_destroy(g->grid);
    weft_world_destroy(g->world);
    bool clean = g->heap.live_blocks == 0;
    free(g);
    return clean;
}

static void choose(weft_net_server *server, uint32_t client, void *user) {
    const game *g = user;
    if (client < GAME_CLIENTS)
        weft_net_server_choose(server, client, g->choices[client], GAME_CHOICES);
}

weft_net_server_desc game_server(game *g) {
    return (weft_net_server_desc){g->schema, .grid = g->grid, .choose = choose, .user = g,
                                  .check_views = true};
}

weft_net_client_desc game_client(game *g, bool predicts) {
    return (weft_net_client_desc){g->schema, .owned = g->mine,
                                  .predict = predicts ? game_tick : NULL, .user = g};
}

void game_place(game *g) {
    require(weft_grid_begin(g->grid, weft_query_count(g->world, g->placed)) == WEFT_OK);
    for (weft_iter it = weft_query_iter(g->world, g->placed); weft_iter_next(&it);) {
        const Position *at = WEFT_CONST_COLUMN(&it.batch, Position, 0);
        weft_grid_put(g->grid,
                      &(weft_grid_input){it.batch.first, it.batch.count, &at->x, &at->y,
                                         .stride = sizeof *at, .entities = it.batch.entities});
    }
    require(weft_grid_build(g->grid, NULL) == WEFT_OK);
}

weft_status game_tick(weft_world *world, bool again, void *user) {
    (void)again, (void)user;
    return weft_tick(world, &(weft_tick_desc){.count = 1});
}
