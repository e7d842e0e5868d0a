// What a client's world must hold.
#include "oracle.h"

#include "support/stress.h"

#include <math.h>
#include <string.h>
#include <weft/past.h>

enum { NEAR = WEFT_NET_NEAR, OWNER = WEFT_NET_OWNER, CHOSEN = WEFT_NET_CHOSEN };

typedef struct check {
    const game *server, *game;
    const weft_net_client *client;
    weft_snapshot snapshot;
    weft_entity remote, local;
    uint32_t audience;
} check;

static uint32_t index_of(weft_entity entity) {
    STRESS_CHECK((uint32_t)entity.id < ORACLE_INDICES);
    return (uint32_t)entity.id;
}

static weft_entity parent_of(const weft_world *world, weft_entity entity) {
    const weft_parent *parent = weft_peek(world, entity, WEFT_PARENT);
    return parent ? parent->entity : WEFT_NO_ENTITY;
}

void oracle_look(oracle_tick *tick, const churn *server, uint32_t client,
                 const weft_net_interest *interest, const uint32_t *owners) {
    const game *g = server->game;
    uint8_t own[ORACLE_INDICES] = {0};
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++) {
        weft_entity e = server->entities[i];
        if (!weft_alive(g->world, e)) continue;
        const Position *at =
            weft_has(g->world, e, WEFT_DISABLED) ? NULL : weft_peek(g->world, e, g->position);
        float x = at ? at->x - interest->centre[0] : INFINITY,
              y = at ? at->y - interest->centre[1] : 0;
        if (x * x + y * y <= interest->radius * interest->radius) own[index_of(e)] |= NEAR;
        if (owners[i] == client) own[index_of(e)] |= OWNER | NEAR;
        for (uint32_t k = 0; k < GAME_CHOICES; k++)
            if (g->choices[client][k].id == e.id) own[index_of(e)] |= CHOSEN;
    }
    memcpy(tick->audience, own, sizeof own);
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++)
        for (weft_entity e = server->entities[i], above = parent_of(g->world, e); above.id;
             above = parent_of(g->world, above))
            tick->audience[index_of(e)] |= own[index_of(above)] & ~OWNER;
}

static double rounded(double value, double precision) {
    return rint(value / precision) * precision;
}

static bool same_bits(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) == 0;
}

static bool refers(const check *c, weft_entity local, weft_entity remote) {
    return local.id == weft_net_client_local(c->client, remote).id;
}

// Checks that the client has it just if it should, and if so gets both values.
static bool both(const check *c, weft_component theirs, weft_component ours, uint32_t to,
                 void *sent, void *got) {
    weft_snapshot_info info;
    STRESS_CHECK(weft_snapshot_inspect(c->server->world, c->snapshot, c->remote, &info) ==
                     WEFT_OK &&
                 info.alive);
    uint32_t i = 0;
    while (i < info.component_count && info.components[i].id != theirs.id) i++;
    bool has = i < info.component_count && (!to || to & c->audience);
    STRESS_CHECK(weft_has(c->game->world, c->local, ours) == has);
    STRESS_CHECK(weft_enabled(c->game->world, c->local, ours) == (has && info.enabled[i]));
    if (!has || !sent) return has;
    STRESS_CHECK(weft_snapshot_get(c->server->world, c->snapshot, c->remote, theirs, sent, 0) ==
                 WEFT_OK);
    STRESS_CHECK(weft_get(c->game->world, c->local, ours, got, 0) == WEFT_OK);
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define VALUE(type, member, to, condition)                                                         \
    do {                                                                                           \
        type sent, got;                                                                            \
        if (both(c, c->server->member, c->game->member, to, &sent, &got)) STRESS_CHECK(condition); \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static void check_values(const check *c, bool at_rest) {
    VALUE(Position, position, NEAR,
          got.x == rounded(sent.x, 1.0 / 64) && got.y == rounded(sent.y, 1.0 / 64));
    VALUE(Glide, glide, NEAR,
          got.lap == sent.lap && (!at_rest || same_bits(&got, &sent, sizeof got)));
    VALUE(Spin, spin, NEAR,
          got.rate == rounded(sent.rate, 0.25) &&
              same_bits(got.phase, sent.phase, sizeof got.phase));
    VALUE(Team, team, NEAR, got.number == sent.number);
    VALUE(Shield, shield, NEAR, got.strength == sent.strength && got.unsent == 77);
    VALUE(Aim, aim, NEAR, refers(c, got.at, sent.at));
    VALUE(Secret, secret, OWNER, got.code == sent.code);
    VALUE(Rumour, rumour, CHOSEN, got.tale == sent.tale);
    VALUE(Beacon, beacon, 0, same_bits(&got, &sent, sizeof got));
    both(c, c->server->frozen, c->game->frozen, NEAR, NULL, NULL);
    both(c, WEFT_DISABLED, WEFT_DISABLED, NEAR, NULL, NULL);
    STRESS_CHECK(weft_has(c->game->world, c->local, c->game->mine) == (c->audience & OWNER));
    if (!both(c, c->server->items, c->game->items, NEAR, NULL, NULL)) return;
    weft_span sent, got = weft_buffer_peek(c->game->world, c->local, c->game->items, 0);
    weft_snapshot_buffer(c->server->world, c->snapshot, c->remote, c->server->items, 0, &sent);
    STRESS_CHECK(got.count == sent.count);
    for (const Item *a = got.data, *b = sent.data; got.count-- > 0; a++, b++)
        STRESS_CHECK(a->count == b->count && refers(c, a->maker, b->maker));
}

static void check_links(const check *c, weft_link theirs, weft_link ours) {
    weft_links sent =
        weft_snapshot_links(c->server->world, c->snapshot, c->remote, theirs, WEFT_TO_TARGETS);
    weft_links got = weft_link_peek(c->game->world, c->local, ours, WEFT_TO_TARGETS);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sent.count; i++) {
        weft_entity target = weft_net_client_local(c->client, sent.entities[i]);
        if (!target.id) continue;
        uint32_t at = weft_links_position(got, target);
        STRESS_CHECK(at < got.count);
        if (ours.id == c->game->knows.id)
            STRESS_CHECK(((const float *)got.values)[at] ==
                         rounded(((const float *)sent.values)[i], 0.5));
        count++;
    }
    STRESS_CHECK(count == got.count);
}

// Until all have caught up, parents of different ticks may form a cycle, which is left open.
static void check_entity(const check *c, bool at_rest) {
    check_values(c, at_rest);
    check_links(c, c->server->knows, c->game->knows);
    check_links(c, c->server->holds, c->game->holds);
    if (at_rest) check_links(c, c->server->married, c->game->married);
    weft_parent sent = {0};
    if (c->audience & NEAR)
        weft_snapshot_get(c->server->world, c->snapshot, c->remote, WEFT_PARENT, &sent, 0);
    weft_entity parent = parent_of(c->game->world, c->local),
                above = weft_net_client_local(c->client, sent.entity);
    while (!at_rest && above.id && above.id != c->local.id)
        above = parent_of(c->game->world, above);
    STRESS_CHECK(refers(c, parent, sent.entity) || (!parent.id && above.id == c->local.id));
}

void oracle_check_sent(const game *server, const game *g, const weft_net_client *client,
                       const oracle_tick *ticks) {
    weft_query all = weft_query_create(
        g->world, &(weft_query_desc){.terms = {WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}});
    uint32_t count = 0;
    for (weft_iter it = weft_query_iter(g->world, all); weft_iter_next(&it);) {
        for (uint32_t i = 0; i < it.batch.count; i++, count++) {
            weft_entity local = it.batch.entities[i],
                        remote = weft_net_client_remote(client, local);
            const oracle_tick *then = &ticks[weft_net_client_sent_at(client, local)];
            STRESS_CHECK(remote.id && then > ticks);
            check_entity(&(check){server, g, client, then->snapshot, remote, local,
                                  then->audience[index_of(remote)]},
                         false);
        }
    }
    STRESS_CHECK(count == weft_net_client_inspect(client).entities);
    weft_query_destroy(g->world, all);
}

static bool is_in_view(const game *g, weft_entity e, uint32_t audience) {
    for (uint32_t r = 0; r < g->schema.rule_count; r++) {
        const weft_net_rule *rule = &g->rules[r];
        if (rule->component.id && weft_has(g->world, e, rule->component) &&
            (!rule->to || rule->to & audience))
            return true;
    }
    return false;
}

static void check_children(const check *c) {
    weft_entity sent[CHURN_ENTITIES], got[CHURN_ENTITIES];
    uint32_t count = weft_list_children(c->server->world, c->remote, sent, CHURN_ENTITIES);
    STRESS_CHECK(weft_list_children(c->game->world, c->local, got, CHURN_ENTITIES) == count);
    for (uint32_t i = 0; i < count; i++) STRESS_CHECK(refers(c, got[i], sent[i]));
}

void oracle_check_whole(const churn *server, const game *g, const weft_net_client *client,
                        const oracle_tick *now) {
    check c = {server->game, g, client, now->snapshot};
    uint32_t count = 0;
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++) {
        c.remote = server->entities[i];
        c.local = weft_net_client_local(client, c.remote);
        c.audience = now->audience[index_of(c.remote)];
        STRESS_CHECK(is_in_view(c.server, c.remote, c.audience) == (c.local.id != 0));
        if (!c.local.id) continue;
        check_entity(&c, true);
        if (c.audience & NEAR) check_children(&c);
        count++;
    }
    STRESS_CHECK(count == weft_world_inspect(g->world).entities);
    Weather sent, got;
    STRESS_CHECK(weft_singleton_get(c.server->world, c.server->weather, &sent, 0) == WEFT_OK);
    STRESS_CHECK(weft_singleton_get(g->world, g->weather, &got, 0) == WEFT_OK);
    STRESS_CHECK(got.wind == sent.wind && refers(&c, got.eye, sent.eye));
}
