// The server: gives each client a player, and a view of what is around it.
#include "online.h"
#include "parts.h"
#include "replication.h"

#include <stdlib.h>

// Metres. The window shows 43 to each side at 16:9, and the camera stops short of the field's edge.
static const float sight = 64, sight_margin = 4;

enum { MAX_EVENTS = 4096 }; // in one step, so that a flood cannot stop the game

typedef struct seat {
    bool taken;
    bool greeted; ///< Its schema matches, so it may play.
    bool spawned; ///< Its fighter was made for it, and goes with it.
} seat;

typedef struct server {
    sample *sample;
    arena *arena;
    udp *link;
    replication replication;
    weft_net_server *net;
    weft_query players;
    seat seats[ONLINE_CLIENTS];
    uint64_t joined, dropped;
} server;

/// A journal does not see changes between steps by itself.
static bool commit(weft_world *world) {
    return weft_flush(world) == WEFT_OK && weft_record_state(world) == WEFT_OK;
}

/// `how` ends the line that says so.
static bool unseat(server *host, uint32_t number, const char *how) {
    weft_world *world = host->sample->world;
    seat left = host->seats[number];
    if (!left.taken) return true;
    host->seats[number] = (seat){0};
    sample_fail(host->sample, "client %u %s", number, how);
    for (weft_iter it = weft_query_iter(world, host->players); weft_iter_next(&it);) {
        for (uint32_t i = 0; left.greeted && i < it.batch.count; i++) {
            if (WEFT_CONST_COLUMN(&it.batch, Player, 0)[i].number != number) continue;
            if (left.spawned)
                weft_defer_destroy(weft_world_commands(world), it.batch.entities[i]);
            else
                weft_defer_add(weft_world_commands(world), it.batch.entities[i], host->arena->bot);
        }
    }
    return weft_net_server_leave(host->net, number) == WEFT_OK && (!left.greeted || commit(world));
}

static bool handle(server *host, udp_event event) {
    uint32_t number = event.peer;
    seat *sender = &host->seats[number];
    if (event.kind == UDP_JOINED) {
        if (!unseat(host, number, "left")) return false;
        sender->taken = true;
        host->joined++;
        sample_fail(host->sample, "client %u joined", number);
        return weft_net_server_join(host->net, number) == WEFT_OK;
    }
    if (event.kind != UDP_PACKET) {
        host->dropped += sender->taken && event.kind == UDP_VANISHED;
        return unseat(host, number,
                      event.kind == UDP_LEFT ? "left" : "was dropped: it stopped answering");
    }
    // A bad packet is counted, and changes nothing.
    if (sender->taken)
        sender->greeted |=
            weft_net_server_receive(host->net, number, event.data, event.size) == WEFT_OK;
    return true;
}

static bool give_fighter(server *host, uint32_t number) {
    weft_world *world = host->sample->world;
    Game game;
    if (weft_singleton_get(world, host->arena->game, &game, sizeof game) != WEFT_OK) return false;
    host->seats[number].spawned = true;
    weft_commands *commands = weft_world_commands(world);
    weft_entity fighter = spawn_player(host->arena, commands, &game, number);
    // Until its first input, a bot would run it to the next level.
    weft_defer_remove(commands, fighter, host->arena->bot);
    return fighter.id && commit(world);
}

/// A client owns every figure that has its number, and looks from the first. If it has none,
/// because it is new or the console has changed the world, it gets one.
static bool assign_figures(server *host) {
    bool found[ONLINE_CLIENTS] = {0}, ok = true;
    for (weft_iter it = weft_query_iter(host->sample->world, host->players); weft_iter_next(&it);) {
        const Player *players = WEFT_CONST_COLUMN(&it.batch, Player, 0);
        const Position *at = WEFT_CONST_COLUMN(&it.batch, Position, 1);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            uint32_t number = players[i].number;
            if (number >= ONLINE_CLIENTS || !host->seats[number].greeted) continue;
            ok &=
                weft_net_server_set_owned(host->net, number, it.batch.entities[i], true) == WEFT_OK;
            if (found[number]) continue;
            found[number] = true;
            ok &= replication_look(&host->replication, host->net, number,
                                   &(weft_net_interest){{at[i].x, at[i].y}, sight, sight_margin});
        }
    }
    for (uint32_t number = 0; ok && number < ONLINE_CLIENTS; number++)
        if (host->seats[number].greeted && !found[number]) ok = give_fighter(host, number);
    return ok;
}

static bool send_packets(server *host, uint32_t number) {
    if (weft_net_server_inspect(host->net, number).state == WEFT_NET_FAILED) {
        udp_drop(host->link, number);
        host->dropped++;
        return unseat(host, number, "was dropped: it fell too far behind");
    }
    for (uint32_t index = 0;; index++) {
        weft_net_packet packet = weft_net_server_packet(host->net, number, index);
        if (!packet.size) return true;
        udp_send(host->link, number, packet.data, packet.size);
    }
}

static weft_status step(void *end, const Input *input) {
    (void)input;
    server *host = end;
    for (int n = 0; n < MAX_EVENTS; n++) {
        udp_event event = udp_poll(host->link, 0);
        if (event.kind == UDP_NOTHING) break;
        if (!handle(host, event)) return WEFT_ERROR_STATE;
    }
    // The console may have loaded a game that was not served.
    if (!host->arena->has_things && !replication_prepare(host->sample->world))
        return WEFT_ERROR_STATE;
    weft_status status = weft_step(host->sample->world, SAMPLE_DT);
    if (status == WEFT_OK)
        status = assign_figures(host) ? weft_net_server_encode(host->net) : WEFT_ERROR_STATE;
    for (uint32_t number = 0; status == WEFT_OK && number < ONLINE_CLIENTS; number++)
        if (host->seats[number].taken && !send_packets(host, number)) status = WEFT_ERROR_STATE;
    udp_flush(host->link);
    return status;
}

static bool report(const void *end) {
    const server *host = end;
    sample_report_whole(host->sample, "clients_joined", host->joined);
    sample_report_whole(host->sample, "clients_dropped", host->dropped);
    sample_report_whole(host->sample, "players",
                        weft_query_count(host->sample->world, host->players));
    sample_report_whole(host->sample, "packets_lost", udp_packets_lost(host->link));
    return true;
}

static void stop(void *end) {
    server *host = end;
    udp_close(host->link);
    weft_net_server_destroy(host->net);
    free(host);
}

static bool open_server(server *host, udp_desc link) {
    sample *s = host->sample;
    arena *a = host->arena;
    char reason[UDP_TEXT], address[UDP_TEXT];
    link.clients = ONLINE_CLIENTS;
    host->link = udp_open(&link, reason);
    if (!host->link)
        return sample_fail(s, "cannot listen on %s:%u: %s", link.host, link.port, reason);
    host->players = weft_query_create(
        s->world, &(weft_query_desc){.terms = {WEFT_READ(a->player), WEFT_READ(a->position)}});
    host->net = replication_serve(&host->replication, a, s->world, true);
    // A client may join before the first step has read a loaded world's abilities.
    if (!host->players.id || !host->net || !table_check(a, s->world)) return false;
    udp_address(host->link, address);
    sample_fail(s, "listening on %s", address);
    return true;
}

static void *start(sample *s, arena *a, udp_desc link) {
    server *host = calloc(1, sizeof *host);
    if (!host) {
        sample_fail(s, "out of memory for the server");
        return NULL;
    }
    host->sample = s;
    host->arena = a;
    if (open_server(host, link)) return host;
    stop(host);
    return NULL;
}

const online_role online_server = {start, step, report, stop};
