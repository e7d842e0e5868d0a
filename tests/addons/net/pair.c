// A server and one client for each test.
#include "pair.h"

game *host, *guest;
weft_net_server_desc server_desc;
weft_net_client_desc client_desc;
weft_net_server *server;
weft_net_client *client;
wire down, up;
float pair_dt = 1.0f / 60;
void (*pair_change)(uint64_t tick);

void pair_open(void) {
    host = game_open(1);
    guest = game_open(1);
    server_desc = game_server(host);
    client_desc = game_client(guest, false);
    server = NULL;
    client = NULL;
    down = up = (wire){0};
}

void pair_close(void) {
    weft_net_server_destroy(server);
    weft_net_client_destroy(client);
    wire_clear(&down);
    wire_clear(&up);
    // Criterion does not count a failed assertion here.
    bool quiet = host->log.count == 0 && guest->log.count == 0;
    if (!quiet) cr_log_error("logged: %s | %s", host->log.message, guest->log.message);
    if (!quiet || !game_close(host) || !game_close(guest)) abort();
}

void pair_connect(void) {
    server = weft_net_server_create(host->world, &server_desc);
    client = weft_net_client_create(guest->world, &client_desc);
    cr_assert(server && client, "%s | %s", host->log.message, guest->log.message);
    OK(weft_net_server_join(server, 0));
    pair_look((weft_net_interest){.radius = 10});
}

void pair_look(weft_net_interest interest) {
    OK(weft_net_server_set_interest(server, 0, &interest));
}

void pair_serve(void) {
    OK(game_tick(host->world, false, NULL));
    if (pair_change) pair_change(weft_world_inspect(host->world).tick);
    game_place(host);
    OK(weft_net_server_encode(server));
    up.now = ++down.now;
    weft_net_packet packet;
    for (uint32_t i = 0; (packet = weft_net_server_packet(server, 0, i)).size; i++)
        wire_send(&down, packet);
}

void pair_run(uint32_t ticks) {
    while (ticks-- > 0) {
        pair_serve();
        weft_net_packet packet;
        while ((packet = wire_take(&down)).size)
            OK(weft_net_client_receive(client, packet.data, packet.size));
        OK(weft_net_client_update(client, pair_dt));
        wire_send(&up, weft_net_client_packet(client));
        while ((packet = wire_take(&up)).size)
            OK(weft_net_server_receive(server, 0, packet.data, packet.size));
    }
}

weft_entity spawn_at(float x, float y) {
    return WEFT_CREATE(host->world, {host->position, &(Position){x, y}});
}

weft_entity local(weft_entity remote) {
    return weft_net_client_local(client, remote);
}

weft_net_info client_info(void) {
    return weft_net_client_inspect(client);
}

weft_net_info server_info(void) {
    return weft_net_server_inspect(server, 0);
}
