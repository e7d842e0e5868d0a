// A changing world reaches three clients over bad links, with or without failed allocations.
//
// After every update, each entity in a view must equal the server's rounded state at the tick at
// which it was sent. Once the changes stop, each view must catch up, over the same link.
#include "oracle.h"
#include "support/stress.h"
#include "support/validate.h"
#include "wire.h"

#include <stdlib.h>
#include <string.h>

enum { CLIENTS = 3, NOBODY = CLIENTS, BUSY_TICKS = 100, MOST_TICKS = 4000, CALM_TICKS = 30 };

typedef struct player {
    game *game;
    weft_net_client *client;
    uint32_t joins_at;
    uint64_t checked; // packets, at the last check
    wire down, up;
    weft_net_interest interest;
    oracle_tick ticks[MOST_TICKS + 1];
    uint32_t notes[GAME_HEARD], note_count; // the serials that it must hear
} player;

typedef struct match {
    churn churn;
    game *game;
    weft_net_server *server;
    uint64_t random;
    bool faults;
    uint32_t packet_size, notes_seen;
    weft_entity owned[CHURN_ENTITIES];
    uint32_t owners[CHURN_ENTITIES];
    weft_snapshot snapshot;
    player players[CLIENTS];
} match;

static uint32_t below(match *m, uint32_t bound) {
    return stress_below(&m->random, bound);
}

static void arm(match *m, game *g) {
    if (m->faults && below(m, 3) == 0) g->heap.fail_call = g->heap.calls + 1 + below(m, 4);
}

// Returns whether the call succeeded. Only a failed allocation may stop it, and that is logged.
static bool disarm(game *g, weft_status status) {
    bool failed = g->heap.fail_call && g->heap.calls >= g->heap.fail_call;
    STRESS_CHECK(status == WEFT_OK || (status == WEFT_ERROR_MEMORY && failed && g->log.count > 0));
    STRESS_CHECK(failed || g->log.count == 0);
    g->heap.fail_call = 0;
    g->log.count = 0;
    return status == WEFT_OK;
}

static void join(match *m, uint32_t number) {
    player *p = &m->players[number];
    p->game = game_open(1);
    weft_net_client_desc desc = game_client(p->game, number == 1);
    desc.packet_size = m->packet_size;
    p->client = weft_net_client_create(p->game->world, &desc);
    p->note_count = 0;
    STRESS_CHECK(p->client && weft_net_server_join(m->server, number) == WEFT_OK);
    wire_quality quality = {0};
    quality.loss = below(m, 40);
    quality.repeats = below(m, 20);
    quality.delay = below(m, 8);
    quality.jitter = below(m, 12);
    p->down = (wire){quality, stress_random(&m->random)};
    p->up = (wire){quality, stress_random(&m->random)};
    p->interest.budget = below(m, 2) ? 0 : WEFT_NET_MIN_PACKET + below(m, 600);
}

static void leave(match *m, uint32_t number) {
    player *p = &m->players[number];
    weft_net_info ours = weft_net_client_inspect(p->client);
    STRESS_CHECK(ours.refused == 0 && ours.view_mismatches == 0);
    STRESS_CHECK(weft_net_server_inspect(m->server, number).refused == 0 &&
                 !validate_world(p->game->world));
    STRESS_CHECK(weft_net_server_leave(m->server, number) == WEFT_OK);
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++)
        if (m->owners[i] == number) m->owners[i] = NOBODY;
    weft_net_client_destroy(p->client);
    p->client = NULL;
    STRESS_CHECK(game_close(p->game));
    wire_clear(&p->down);
    wire_clear(&p->up);
}

static void change(match *m) {
    churn_world(&m->churn, 12);
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++)
        if (m->owned[i].id != m->churn.entities[i].id || !weft_alive(m->game->world, m->owned[i]))
            m->owners[i] = NOBODY;
    uint32_t i = below(m, CHURN_ENTITIES), number = below(m, CLIENTS);
    player *p = &m->players[number];
    if (!p->client) return;
    bool owns = m->owners[i] != number;
    if (weft_alive(m->game->world, m->churn.entities[i])) {
        m->owned[i] = m->churn.entities[i];
        arm(m, m->game);
        if (disarm(m->game, weft_net_server_set_owned(m->server, number, m->owned[i], owns)))
            m->owners[i] = owns ? number : NOBODY;
    }
    if (p->interest.radius > 0 && below(m, 4)) return;
    for (int axis = 0; axis < 2; axis++) p->interest.centre[axis] = churn_coordinate(&m->churn);
    p->interest.radius = 10 + (float)below(m, 60);
}

// A note that waits for memory goes by a later tick's audience, so with faults only the news count.
static bool counts(const match *m, const game *g, weft_channel channel) {
    return !m->faults || channel.id == g->news.id;
}

static void expect_notes(match *m, uint32_t number, uint32_t tick) {
    player *p = &m->players[number];
    const game *g = m->game;
    for (const heard *h = g->heard + m->notes_seen; h < g->heard + g->heard_count; h++) {
        const float *at = m->churn.notes[h->serial].at, *centre = p->interest.centre;
        float x = at[0] - centre[0], y = at[1] - centre[1];
        // A target that has died counts as it did in the tick before.
        const oracle_tick *then = &p->ticks[tick - !weft_alive(g->world, h->target)];
        bool gets = h->channel.id == g->news.id ||
                    (h->channel.id == g->bangs.id
                         ? x * x + y * y <= p->interest.radius * p->interest.radius
                         : then->audience[(uint32_t)h->target.id] & WEFT_NET_OWNER);
        if (gets && counts(m, g, h->channel)) p->notes[p->note_count++] = h->serial;
    }
}

// Returns whether it has heard all.
static bool check_notes(const match *m, const player *p) {
    uint32_t count = 0;
    for (const heard *h = p->game->heard; h < p->game->heard + p->game->heard_count; h++)
        if (counts(m, p->game, h->channel))
            STRESS_CHECK(count < p->note_count && p->notes[count++] == h->serial);
    return count == p->note_count;
}

static void serve(match *m, uint32_t tick) {
    weft_world *world = m->game->world;
    STRESS_CHECK(game_tick(world, false, NULL) == WEFT_OK);
    if (tick <= BUSY_TICKS) {
        change(m);
        game_place(m->game);
        m->snapshot = weft_snapshot_create(world);
        STRESS_CHECK(weft_snapshot_take(world, m->snapshot) == WEFT_OK);
    }
    for (uint32_t number = 0; number < CLIENTS; number++) {
        player *p = &m->players[number];
        if (!p->client) continue;
        STRESS_CHECK(weft_net_server_set_interest(m->server, number, &p->interest) == WEFT_OK);
        if (weft_net_server_inspect(m->server, number).state != WEFT_NET_JOINED) continue;
        p->ticks[tick].snapshot = m->snapshot;
        oracle_look(&p->ticks[tick], &m->churn, number, &p->interest, m->owners);
        expect_notes(m, number, tick);
    }
    m->notes_seen = m->game->heard_count;
    uint64_t hash = weft_world_hash(world);
    arm(m, m->game);
    disarm(m->game, weft_net_server_encode(m->server));
    STRESS_CHECK(weft_world_hash(world) == hash);
}

static void play(match *m, uint32_t number, uint32_t tick) {
    player *p = &m->players[number];
    p->down.now = p->up.now = tick;
    weft_net_packet packet;
    size_t bytes = 0;
    for (uint32_t i = 0; (packet = weft_net_server_packet(m->server, number, i)).size; i++) {
        STRESS_CHECK(packet.size <= m->packet_size);
        bytes += packet.size;
        wire_send(&p->down, packet);
    }
    STRESS_CHECK(!p->interest.budget || bytes <= p->interest.budget);
    while ((packet = wire_take(&p->down)).size) {
        arm(m, p->game);
        disarm(p->game, weft_net_client_receive(p->client, packet.data, packet.size));
    }
    arm(m, p->game);
    if (!disarm(p->game, weft_net_client_update(p->client, 1.0f / 60)))
        STRESS_CHECK(weft_net_client_update(p->client, 0) == WEFT_OK);
    uint64_t packets = weft_net_client_inspect(p->client).packets;
    if (packets != p->checked) oracle_check_sent(m->game, p->game, p->client, p->ticks);
    p->checked = packets;
    packet = weft_net_client_packet(p->client);
    STRESS_CHECK(packet.size <= m->packet_size);
    wire_send(&p->up, packet);
    while ((packet = wire_take(&p->up)).size) {
        arm(m, m->game);
        disarm(m->game, weft_net_server_receive(m->server, number, packet.data, packet.size));
    }
}

static void run(uint64_t seed, bool faults) {
    match *m = calloc(1, sizeof *m);
    STRESS_CHECK(m);
    m->random = seed;
    m->faults = faults;
    m->game = game_open(1 + below(m, 2));
    m->churn.game = m->game;
    m->churn.random = stress_random(&m->random);
    m->churn.most_items = below(m, 3) ? 12 : 150;
    weft_singleton_set(m->game->world, m->game->weather, NULL, 0);
    weft_net_server_desc desc = game_server(m->game);
    desc.packet_size = m->packet_size = WEFT_NET_MIN_PACKET + below(m, below(m, 2) ? 100 : 1100);
    m->server = weft_net_server_create(m->game->world, &desc);
    STRESS_CHECK(m->server);
    for (uint32_t number = 0; number < CLIENTS; number++)
        m->players[number].joins_at = 1 + below(m, 1 + 40 * number);
    uint32_t rejoins_at = 20 + below(m, BUSY_TICKS);
    uint64_t views[CLIENTS] = {0};
    for (uint32_t tick = 1, behind = CLIENTS; behind > 0; tick++) {
        STRESS_CHECK(tick <= MOST_TICKS);
        if (tick == rejoins_at) {
            leave(m, 0);
            m->players[0].joins_at = tick + 1;
        }
        for (uint32_t number = 0; number < CLIENTS; number++)
            if (m->players[number].joins_at == tick) join(m, number);
        serve(m, tick);
        behind = 0;
        for (uint32_t number = 0; number < CLIENTS; number++) {
            player *p = &m->players[number];
            if (p->client) play(m, number, tick);
            weft_net_info info = weft_net_client_inspect(p->client);
            if (info.view_tick < BUSY_TICKS + CALM_TICKS) views[number] = info.views_checked;
            behind +=
                !p->client || !check_notes(m, p) || info.views_checked < views[number] + CALM_TICKS;
        }
        for (uint32_t number = 0; behind == 0 && number < CLIENTS; number++)
            oracle_check_whole(&m->churn, m->players[number].game, m->players[number].client,
                               &m->players[number].ticks[tick]);
    }
    for (uint32_t number = 0; number < CLIENTS; number++) leave(m, number);
    weft_net_server_destroy(m->server);
    STRESS_CHECK(game_close(m->game));
    free(m);
}

static void bad_link(uint64_t seed) {
    run(seed, false);
}

static void bad_link_and_memory(uint64_t seed) {
    run(seed, true);
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {{"link", bad_link, 8}, {"memory", bad_link_and_memory, 4}};
    return stress_main(scenarios, 2, argc, argv);
}
