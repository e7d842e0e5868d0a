// What a client gets, and when. bad_link.c covers every kind of data at random.
#include "churn.h"
#include "pair.h"

TestSuite(views, WITH_PAIR, .timeout = 120);

Test(views, an_entity_that_is_near_stays_until_it_is_past_the_margin) {
    pair_connect();
    pair_look((weft_net_interest){.radius = 10, .margin = 2});
    weft_entity walker = spawn_at(0, 0);
    const struct {
        float x;
        bool seen;
    } steps[] = {{11, false}, {10, true}, {12, true}, {12.5f, false}, {11, false}};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        WEFT_SET(host->world, walker, host->position, &(Position){steps[i].x});
        pair_run(3);
        cr_assert_eq(weft_world_inspect(guest->world).entities, steps[i].seen, "step %zu", i);
    }
}

Test(views, floats_out_of_range_stop_at_the_largest_count) {
    pair_connect();
    weft_entity far = spawn_at(1e30f, -INFINITY), lost = spawn_at(NAN, 0.01f);
    OK(weft_net_server_set_owned(server, 0, far, true));
    OK(weft_net_server_set_owned(server, 0, lost, true));
    pair_run(2);
    cr_assert(SEEN(Position, position, far)->x == 0x1p31f / 64 &&
              SEEN(Position, position, far)->y == -INFINITY);
    cr_assert(isnan(SEEN(Position, position, lost)->x) &&
              SEEN(Position, position, lost)->y == 1.0f / 64);
}

Test(views, what_a_client_does_not_get_costs_it_nothing) {
    pair_connect();
    weft_entity other = spawn_at(0, 0);
    OK(weft_net_server_join(server, 1));
    OK(weft_net_server_set_owned(server, 1, other, true));
    pair_run(3);
    uint64_t sent_at = weft_net_client_sent_at(client, local(other));
    WEFT_SET(host->world, other, host->secret, &(Secret){7});
    WEFT_SET(host->world, other, host->position, &(Position){0.001f});
    pair_run(3);
    cr_assert(sent_at == 2 && weft_net_client_sent_at(client, local(other)) == 2);
    cr_assert(!SEEN(Secret, secret, other) && server_info().changed == 1 &&
              client_info().changed == 1);
}

Test(views, prefabs_stay_behind_and_the_clients_own_things_are_left_alone) {
    pair_connect();
    WEFT_CREATE(host->world, {host->beacon}, {WEFT_PREFAB});
    weft_entity e = spawn_at(0, 0), effect = weft_create(guest->world, NULL, 0);
    WEFT_SET(host->world, e, host->shield, &(Shield){1, 5});
    pair_run(2);
    cr_assert_eq(client_info().entities, 1);
    WEFT_SET(guest->world, local(e), guest->shield, &(Shield){1, 9});
    WEFT_SET(guest->world, local(e), guest->team, &(Team){3});
    OK(weft_set_parent(guest->world, effect, local(e)));
    WEFT_SET(host->world, e, host->shield, &(Shield){2, 6});
    weft_set_link(host->world, e, host->knows, e, NULL, 0);
    pair_run(1);
    cr_assert(SEEN(Shield, shield, e)->strength == 2 && SEEN(Shield, shield, e)->unsent == 9 &&
              SEEN(Team, team, e));
    cr_assert(weft_has(guest->world, effect, WEFT_PARENT));
    weft_destroy(host->world, e);
    pair_run(1);
    cr_assert_eq(weft_world_inspect(guest->world).entities, 0);
}

enum { CROWD = 120 };
static weft_entity crowd[CROWD];

static void move_crowd(uint64_t tick) {
    for (int i = 0; i < CROWD; i++)
        WEFT_SET(host->world, crowd[i], host->position, &(Position){(float)(tick % 300) / 64});
}

static float favour_the_first(uint32_t number, weft_entity entity, void *user) {
    (void)number, (void)user;
    return entity.id == crowd[CROWD - 1].id ? 1e9f : entity.id == crowd[0].id ? NAN : 1;
}

Test(views, under_a_budget_priority_decides_and_nothing_starves) {
    server_desc.priority = favour_the_first;
    pair_connect();
    pair_look((weft_net_interest){.radius = 10, .budget = WEFT_NET_MIN_PACKET});
    for (int i = 0; i < CROWD; i++) crowd[i] = spawn_at(0, 0);
    pair_change = move_crowd;
    pair_run(2);
    cr_assert(local(crowd[CROWD - 1]).id && !local(crowd[0]).id && server_info().held > CROWD / 2);
    uint32_t sends[CROWD] = {0};
    for (int tick = 0; tick < 600; tick++) {
        weft_send(host->world, &(weft_message){host->news, &(Note){tick}});
        pair_run(1);
        for (int i = 0; i < CROWD; i++)
            sends[i] += weft_net_client_sent_at(client, local(crowd[i])) == client_info().tick;
    }
    cr_assert(sends[CROWD - 1] == 600 && sends[0] >= 1 && sends[0] <= 10 &&
              guest->heard_count >= 598);
    for (int i = 1; i < CROWD - 1; i++) cr_assert(sends[i] > 100 && sends[i] < 500, "%u", sends[i]);
    cr_assert_leq(server_info().payload_bytes, 602 * WEFT_NET_MIN_PACKET);
}

Test(views, an_entity_larger_than_a_packet_arrives_and_one_over_the_limit_is_named) {
    enum { MOST = (WEFT_NET_MAX_WORDS - 3) / 4 }; // with its Position and the count
    pair_connect();
    weft_entity e = spawn_at(0, 0), other = spawn_at(1, 1);
    weft_add(host->world, e, host->items);
    weft_buffer items = weft_buffer_edit(host->world, e, host->items, 0);
    weft_buffer_resize(&items, MOST + 1);
    for (int i = 0; i <= MOST; i++) ((Item *)items.data)[i] = (Item){other, i * 0x123456789LL};
    weft_net_packet packet = weft_net_client_packet(client);
    OK(weft_net_server_receive(server, 0, packet.data, packet.size));
    game_place(host);
    REFUSED(host, weft_net_server_encode(server), LIMIT, "entity 0:1 is over WEFT_NET_MAX_WORDS");
    packet = weft_net_server_packet(server, 0, 0);
    OK(weft_net_client_receive(client, packet.data, packet.size));
    cr_assert_eq(client_info().entities, 1);
    weft_buffer_resize(&items, MOST);
    down.quality.loss = 30;
    pair_run(60);
    weft_span got = weft_buffer_peek(guest->world, local(e), guest->items, 0);
    cr_assert_eq(got.count, MOST);
    for (int i = 0; i < MOST; i++)
        cr_assert_eq(((const Item *)got.data)[i].count, i * 0x123456789LL);
}

Test(views, a_view_over_the_limit_is_named_and_the_rest_is_sent) {
    pair_connect();
    pair_run(2);
    OK(weft_spawn(host->world,
                  &(weft_spawn_desc){WEFT_NET_MAX_VIEW + 1, .with = {{host->position}}}, NULL));
    game_place(host);
    REFUSED(host, weft_net_server_encode(server), LIMIT, "client 0 is over WEFT_NET_MAX_VIEW");
    cr_assert(server_info().entities == WEFT_NET_MAX_VIEW && server_info().held > 0);
    cr_assert(weft_net_server_packet(server, 0, WEFT_NET_MAX_PACKETS - 1).size > 0);
}

Test(views, a_hierarchy_is_cut_at_the_greatest_depth) {
    pair_connect();
    weft_entity deepest = spawn_at(0, 0), above = WEFT_NO_ENTITY;
    for (int depth = 1; depth <= WEFT_NET_MAX_DEPTH + 1; depth++) {
        above = deepest;
        OK(weft_spawn(host->world, &(weft_spawn_desc){1, .parent = above}, &deepest));
    }
    pair_run(3);
    cr_assert(weft_has(guest->world, local(above), WEFT_PARENT) && local(deepest).id);
    cr_assert(!weft_has(guest->world, local(deepest), WEFT_PARENT));
}

Test(views, a_view_catches_up_after_a_silence_longer_than_baselines_last) {
    pair_connect();
    for (int i = 0; i < CROWD; i++) crowd[i] = spawn_at(0, 0);
    pair_change = move_crowd;
    pair_run(5);
    down.quality.loss = 100;
    pair_run(200);
    down.quality.loss = 0;
    pair_run(1);
    cr_assert(SEEN(Position, position, crowd[7])->x == 206.0f / 64 &&
              client_info().view_mismatches == 0);
}

Test(views, a_message_waits_for_the_entity_that_it_names) {
    server_desc.packet_size = WEFT_NET_MIN_PACKET;
    pair_connect();
    pair_run(2);
    for (int i = 0; i < CROWD; i++) crowd[i] = spawn_at(0, 0);
    OK(weft_net_server_set_owned(server, 0, crowd[0], true));
    weft_send(host->world, &(weft_message){host->whispers, &(Note){9}, .target = crowd[0]});
    pair_serve();
    wire_take(&down); // the first packet, which has the client's own
    for (weft_net_packet p; (p = wire_take(&down)).size;)
        OK(weft_net_client_receive(client, p.data, p.size));
    OK(weft_net_client_update(client, 0));
    cr_assert(!local(crowd[0]).id && guest->heard_count == 0);
    pair_run(1);
    cr_assert(guest->heard_count == 1 && guest->heard[0].target.id == local(crowd[0]).id &&
              local(crowd[0]).id);
}

Test(views, a_client_whose_messages_pile_up_has_failed) {
    pair_connect();
    pair_run(2);
    uint32_t ticks = 0;
    for (down.quality.loss = 100; server_info().state == WEFT_NET_JOINED && ticks < 100; ticks++) {
        for (uint32_t i = 0; i < 4000; i++)
            weft_send(host->world,
                      &(weft_message){host->news,
                                      &(Note){i * 0x9E3779B9U, {(float)(i % 2), 1 / (float)i}}});
        pair_serve();
    }
    cr_assert(server_info().state == WEFT_NET_FAILED && ticks > 10 &&
              !weft_net_server_packet(server, 0, 0).size);
}

Test(views, rules_past_the_first_word_of_a_mask_work) {
    enum { COUNT = WEFT_NET_MAX_RULES };
    static weft_net_rule rules[2][COUNT];
    for (int end = 0; end < 2; end++) {
        for (int r = 0; r < COUNT; r++) {
            char name[] = {'C', (char)('a' + r / 16), (char)('a' + r % 16), 0};
            rules[end][r].component = weft_component_add(
                (end ? guest : host)->world, &(weft_component_desc){name, 1, .enableable = r % 2});
        }
    }
    server_desc.schema = (weft_net_schema){rules[0], COUNT};
    client_desc.schema = (weft_net_schema){rules[1], COUNT};
    pair_connect();
    weft_entity e = weft_create(host->world, NULL, 0);
    OK(weft_net_server_set_owned(server, 0, e, true));
    pair_run(1);
    for (int r = COUNT - 1; r >= 0; r -= 15) {
        for (uint8_t value = 1; value < 3; value++) {
            OK(weft_set(host->world, e, rules[0][r].component, &value, 1));
            if (r % 2) OK(weft_enable(host->world, e, rules[0][r].component, false));
            pair_run(1);
            cr_assert_eq(*(const uint8_t *)weft_peek(guest->world, local(e), rules[1][r].component),
                         value);
            cr_assert_eq(weft_enabled(guest->world, local(e), rules[1][r].component), r % 2 == 0);
        }
    }
    cr_assert(weft_has(guest->world, local(e), guest->mine) && client_info().view_mismatches == 0);
}

// Enough entities and clients that both kinds of pass are spread.
static uint64_t play(uint32_t threads, bool served, uint64_t *packets) {
    enum { CLIENTS = 6 };
    static churn c;
    c = (churn){game_open(threads), 5, 12};
    weft_world *world = c.game->world;
    weft_net_server_desc desc = game_server(c.game);
    weft_net_server *own = served ? weft_net_server_create(world, &desc) : NULL;
    weft_net_packet greeting = weft_net_client_packet(client);
    for (uint32_t n = 0; own && n < CLIENTS; n++) {
        OK(weft_net_server_join(own, n));
        OK(weft_net_server_set_interest(
            own, n, &(weft_net_interest){{20.0f * (float)n, 50}, 40, .budget = n % 2 * 900}));
        OK(weft_net_server_receive(own, n, greeting.data, greeting.size));
    }
    for (int i = 0; i < 1500; i++)
        WEFT_CREATE(world, {c.game->position, &(Position){(float)(i % 100), (float)i / 15}});
    for (int tick = 0; tick < 8; tick++) {
        OK(game_tick(world, false, NULL));
        churn_world(&c, 60);
        game_place(c.game);
        if (own) OK(weft_net_server_encode(own));
        weft_net_packet p;
        for (uint32_t n = 0; own && n < CLIENTS; n++)
            for (uint32_t i = 0; (p = weft_net_server_packet(own, n, i)).size; i++)
                for (size_t b = 0; b < p.size; b++)
                    *packets = *packets * 31 + ((const uint8_t *)p.data)[b];
    }
    uint64_t hash = weft_world_hash(world);
    weft_net_server_destroy(own);
    cr_assert(c.game->log.count == 0 && game_close(c.game));
    return hash;
}

Test(views, serving_changes_no_state_and_threads_change_no_packet) {
    pair_connect();
    uint64_t serial = 0, parallel = 0, unserved = play(1, false, &serial);
    cr_assert(play(1, true, &serial) == unserved && play(4, true, &parallel) == unserved);
    cr_assert(serial != 0 && serial == parallel);
}

static weft_entity movers[12];

// From changes of a few bits to ones too long for a shared code, and rules that come and go.
static void move_movers(uint64_t tick) {
    for (uint32_t i = 0; i < sizeof movers / sizeof *movers; i++) {
        float at = sinf((float)(tick * i));
        OK(WEFT_SET(host->world, movers[i], host->position, &(Position){at, (float)i / 2}));
        if (i % 3 == 1) OK(WEFT_SET(host->world, movers[i], host->shield, &(Shield){at}));
        if (i % 3 == 2) OK(WEFT_SET(host->world, movers[i], host->spin, &(Spin){at, {at, -at}}));
        if (i % 4 == 0 && tick % 2) OK(WEFT_SET(host->world, movers[i], host->aim, &(Aim){0}));
        if (i % 4 == 0 && tick % 2 == 0) OK(weft_remove(host->world, movers[i], host->aim));
        if (i % 5 == 0) OK(WEFT_SET(host->world, movers[i], host->rumour, &(Rumour){(int)tick}));
    }
}

// A change is coded once, against one client's baseline. The others code it for themselves.
Test(views, a_client_with_older_baselines_changes_no_packet_of_another) {
    pair_connect();
    pair_change = move_movers;
    for (size_t i = 0; i < sizeof movers / sizeof *movers; i++) movers[i] = spawn_at(0, 0);
    weft_net_server *shared = weft_net_server_create(host->world, &server_desc);
    for (uint32_t n = 0; n < 2; n++) {
        OK(weft_net_server_join(shared, n));
        OK(weft_net_server_set_interest(shared, n, &(weft_net_interest){.radius = 10}));
    }
    for (int tick = 0; tick < 40; tick++) {
        weft_net_packet reply = weft_net_client_packet(client);
        OK(weft_net_server_receive(server, 0, reply.data, reply.size));
        for (uint32_t n = 0; n < (tick % 4 ? 1 : 2); n++)
            OK(weft_net_server_receive(shared, n, reply.data, reply.size));
        pair_serve();
        OK(weft_net_server_encode(shared));
        weft_net_packet alone = wire_take(&down), beside = weft_net_server_packet(shared, 0, 0);
        cr_assert(alone.size == beside.size && memcmp(alone.data, beside.data, alone.size) == 0);
        OK(weft_net_client_receive(client, alone.data, alone.size));
    }
    weft_net_server_destroy(shared);
    cr_assert(client_info().views_checked == 40 && client_info().view_mismatches == 0);
}
