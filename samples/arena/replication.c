// The rules of replication. What the view does not draw, and prediction does not read, stays
// behind.
#include "replication.h"

#include <assert.h>
#include <string.h>

enum { SEEN = WEFT_NET_NEAR | WEFT_NET_CHOSEN };
static const double place_precision = 1.0 / 64;

weft_net_schema replication_schema(replication *r, const arena *a) {
    // What changes most often comes first.
    const weft_net_rule rules[] = {
        {a->position, .to = SEEN, .precision = place_precision, .interpolate = true},
        {a->heading, .to = SEEN, .precision = 1.0 / 8},
        {a->health, .to = SEEN, .precision = 1},
        {a->body, .to = SEEN},
        {a->spark, .to = SEEN, .fields = {{"ability"}}},
        {a->casting, .to = WEFT_NET_CHOSEN, .fields = {{"ability"}}},
        {a->zone, .to = SEEN, .precision = place_precision},
        {a->terrain, .to = SEEN},
        {a->checkpoint, .to = SEEN, .precision = place_precision},
        {a->solid, .to = SEEN, .precision = place_precision},
        {a->bouncy, .to = SEEN, .precision = place_precision},

        {a->mana, .to = WEFT_NET_OWNER, .precision = 1},
        {a->stats, .to = WEFT_NET_OWNER, .fields = {{"values"}}},
        {a->cooldowns, .to = WEFT_NET_OWNER},
        {a->player, .to = WEFT_NET_OWNER},
        {a->gold, .to = WEFT_NET_OWNER},
        {a->items, .to = WEFT_NET_OWNER},
        // Prediction fills it in from the input, and so moves only what has it.
        {a->intent, .to = WEFT_NET_OWNER, .fields = {{"ability"}}},

        // A scene's abilities, so that a client needs no copy of the file.
        {a->definition},
        {a->game, .singleton = true, .fields = {{"bots"}, {"level"}, {"half_side"}}},

        {.channel = a->shows,
         .to = WEFT_NET_NEAR,
         .precision = 1.0 / 8,
         .place = {"at[0]", "at[1]"}},
        {.channel = a->news, .precision = 1.0 / 8},
        {.channel = a->inputs, .input = true},
    };
    uint32_t count = sizeof rules / sizeof *rules;
    static_assert(sizeof rules + STATUS_KINDS * sizeof *rules <= sizeof r->rules, "too many rules");
    r->arena = a;
    memcpy(r->rules, rules, sizeof rules);
    // The view asks only whether a status is there.
    for (int kind = 0; kind < STATUS_KINDS; kind++)
        r->rules[count++] =
            (weft_net_rule){a->statuses[kind], .to = SEEN, .precision = 1, .fields = {{"amount"}}};
    return (weft_net_schema){r->rules, count, .by_step = true};
}

typedef struct choice {
    weft_net_server *server;
    uint32_t client;
} choice;

static bool choose_thing(const weft_grid_hit *hit, void *user) {
    const choice *c = user;
    return weft_net_server_choose(c->server, c->client, &hit->point->entity, 1) == WEFT_OK;
}

static void choose_things(weft_net_server *server, uint32_t client, void *user) {
    const replication *r = user;
    if (client >= REPLICATION_CLIENTS || !r->arena->has_things) return;
    const weft_net_interest *interest = &r->interests[client];
    if (interest->radius == 0) return;
    weft_grid_query(r->arena->things,
                    &(weft_grid_query_desc){.centre = {interest->centre[0], interest->centre[1]},
                                            .radius = interest->radius + interest->margin,
                                            .visit = choose_thing,
                                            .user = &(choice){server, client}});
}

/// Whatever number a client writes, its input is for its own player.
static bool admit(uint32_t client, weft_channel channel, weft_entity target, void *data,
                  void *user) {
    (void)channel, (void)target, (void)user;
    ((Input *)data)->player = client;
    return true;
}

bool replication_prepare(weft_world *world) {
    return weft_system_enable(world, weft_system_find(world, "build grid of things"), true) ==
           WEFT_OK;
}

weft_net_server *replication_serve(replication *r, const arena *a, weft_world *world,
                                   bool check_views) {
    if (!replication_prepare(world)) return NULL;
    return weft_net_server_create(world, &(weft_net_server_desc){.schema = replication_schema(r, a),
                                                                 .grid = a->grid,
                                                                 .choose = choose_things,
                                                                 .admit = admit,
                                                                 .user = r,
                                                                 .check_views = check_views});
}

bool replication_look(replication *r, weft_net_server *server, uint32_t client,
                      const weft_net_interest *interest) {
    assert(client < REPLICATION_CLIENTS);
    r->interests[client] = *interest;
    return weft_net_server_set_interest(server, client, interest) == WEFT_OK;
}
