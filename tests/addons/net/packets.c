// The handshake, bad packets, and failed allocations.
#include "pair.h"
#include "session.h"

#include <stdio.h>

TestSuite(packets, WITH_PAIR, .timeout = 120);

static void expect_mismatch(const char *text) {
    server_desc.packet_size = WEFT_NET_MIN_PACKET;
    pair_connect();
    down.quality = up.quality = (wire_quality){30, 10, 1, 3};
    spawn_at(0, 0);
    weft_status status = WEFT_OK;
    for (int tick = 0; tick < 200 && status == WEFT_OK; tick++) {
        weft_net_packet p;
        wire_send(&up, weft_net_client_packet(client));
        while ((p = wire_take(&up)).size)
            cr_assert_eq(weft_net_server_receive(server, 0, p.data, p.size), WEFT_ERROR_SCHEMA);
        pair_serve();
        while ((p = wire_take(&down)).size)
            status = weft_net_client_receive(client, p.data, p.size);
    }
    REFUSED(guest, status, SCHEMA, text);
    cr_assert(test_log_take(&host->log, WEFT_ERROR_SCHEMA, "client 0 has another schema"));
    cr_assert(strstr(client_info().mismatch, text) && client_info().entities == 0);
    cr_assert(client_info().state == WEFT_NET_MISMATCHED &&
              server_info().state == WEFT_NET_MISMATCHED);
}

Test(packets, another_precision_is_named) {
    guest->rules[0].precision = 0.5;
    expect_mismatch(
        "the server says \"Position.x is float32[1], precision 0.015625, period 0\", and the "
        "client says \"Position.x is float32[1], precision 0.5, period 0\"");
}

Test(packets, a_missing_rule_is_named) {
    client_desc.schema.rule_count--;
    expect_mismatch("\"rule 20 is the input Steer\", and the client says no more");
}

static weft_status deliver(bool to_client, const void *data, size_t size) {
    return to_client ? weft_net_client_receive(client, data, size)
                     : weft_net_server_receive(server, 0, data, size);
}

Test(packets, a_damaged_or_cut_or_misdirected_packet_is_refused_and_the_good_one_still_works) {
    pair_connect();
    pair_run(3);
    weft_entity e = spawn_at(1, 2);
    pair_serve();
    for (int to_client = 1; to_client >= 0; to_client--) {
        weft_net_packet good = to_client ? wire_take(&down) : weft_net_client_packet(client);
        uint8_t bad[200] = {0};
        memcpy(bad, good.data, good.size);
        for (size_t bit = 0; bit < 8 * good.size; bit++) {
            bad[bit / 8] ^= 1U << bit % 8;
            cr_assert_eq(deliver(to_client, bad, good.size), WEFT_ERROR_FORMAT);
            bad[bit / 8] ^= 1U << bit % 8;
        }
        for (size_t size = 0; size <= good.size + 1; size++) {
            session_seal(bad, size);
            if (size != good.size)
                cr_assert_eq(deliver(to_client, bad, size), WEFT_ERROR_FORMAT, "%zu", size);
        }
        bad[4] += 16;
        session_seal(bad, good.size);
        cr_assert_eq(deliver(to_client, bad, good.size), WEFT_ERROR_VERSION);
        cr_assert_eq((to_client ? client_info() : server_info()).refused,
                     9 * good.size + 2 + !to_client);
        cr_assert_eq(deliver(!to_client, good.data, good.size), WEFT_ERROR_FORMAT);
        cr_assert_eq(client_info().entities, !to_client);
        OK(deliver(to_client, good.data, good.size));
    }
    OK(weft_net_client_update(client, 0));
    cr_assert_eq(SEEN(Position, position, e)->y, 2);
}

Test(packets, state_past_max_bytes_is_refused) {
    client_desc.max_bytes = 20000;
    pair_connect();
    pair_run(2);
    for (int i = 0; i < 1000; i++) spawn_at(0, 0);
    pair_serve();
    int64_t before = guest->heap.live_bytes;
    weft_status status = WEFT_OK;
    for (weft_net_packet p; (p = wire_take(&down)).size;)
        status = weft_net_client_receive(client, p.data, p.size);
    cr_assert(status == WEFT_ERROR_LIMIT && guest->heap.live_bytes - before <= 20000);
}

static session_result play_seed(const char *name, session_result (*play)(const uint8_t *, size_t)) {
    static uint8_t data[1 << 16];
    char path[1024];
    snprintf(path, sizeof path, WEFT_SOURCE_DIR "/tests/fuzz/seeds/%s", name);
    FILE *file = fopen(path, "rb");
    cr_assert(file);
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    return play(data, size);
}

// The seeds are recordings. If they no longer play, the format has changed, and needs a new
// version.
Test(packets, recorded_packets_still_play) {
    session_result r = play_seed("net_client/game", session_into_client);
    cr_assert(r.refused == 0 && r.info.views_checked >= 4 && r.info.view_mismatches == 0 &&
              r.heard > 0);
    r = play_seed("net_server/game", session_into_server);
    cr_assert(r.refused == 0 && r.info.state == WEFT_NET_JOINED && r.heard >= 4);
    cr_assert_eq(play_seed("net_client/mismatch", session_into_client).info.state,
                 WEFT_NET_MISMATCHED);
}

// bad_link.c fails allocations in the calls that follow these.
Test(packets, each_failed_allocation_of_setting_up_is_reported_and_leaks_nothing) {
    uint64_t failures = 0;
    for (uint64_t call = 1; !server || !client; call++) {
        game *g = game_open(1);
        weft_net_server_desc serving = game_server(g);
        weft_net_client_desc joining = game_client(g, true);
        uint64_t hash = weft_world_hash(g->world);
        g->heap.fail_call = g->heap.calls + call;
        weft_net_server *s = weft_net_server_create(g->world, &serving);
        weft_net_client *c = s && weft_net_server_join(s, 100) == WEFT_OK
                                 ? weft_net_client_create(g->world, &joining)
                                 : NULL;
        cr_assert(c ? g->log.count == 0 : test_log_take(&g->log, WEFT_ERROR_MEMORY, ""), "%d",
                  (int)call);
        failures += !c;
        if (!g->heap.failures) pair_connect();
        weft_net_client_destroy(c);
        weft_net_server_destroy(s);
        cr_assert(weft_world_hash(g->world) == hash && game_close(g));
    }
    cr_assert_gt(failures, 50);
}

Test(packets, a_message_that_there_is_no_memory_to_keep_fails_the_connections) {
    weft_send(host->world, &(weft_message){host->news}); // so that the channel has room
    pair_connect();
    pair_run(2);
    host->heap.fail_all = true;
    weft_send(host->world, &(weft_message){host->news});
    host->heap.fail_all = false;
    cr_assert(test_log_take(&host->log, WEFT_ERROR_MEMORY, "no room for a message of News"));
    pair_serve();
    cr_assert_eq(server_info().state, WEFT_NET_FAILED);
}
