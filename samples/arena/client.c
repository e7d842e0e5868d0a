// The client: shows the server's world, predicts its own walk, and may play by itself.
#include "online.h"
#include "parts.h"
#include "replication.h"

#include <stdlib.h>

enum { JOIN_MS = 5000 };      // plus the link's own delay
enum { MAX_EVENTS = 4096 };   // in one frame
enum { BOT_CAST_EVERY = 20 }; // ticks
static const float bot_reach = 2.5f;

typedef struct client {
    sample *sample;
    arena *arena;
    udp_desc address;
    udp *link;
    replication replication;
    weft_net_client *net;
    weft_query own, bodies;
    bool connected, steered;
    bool cut_off; ///< The connection ended before the run did.
    Input input;  ///< From the keyboard. Its ability waits for a tick to take it.
    double updated_ms;
} client;

/// Runs at the nearest enemy in view, or else to the centre, and tries each ability in turn.
static Input play(const client *c, Vec at, uint8_t team, uint64_t tick) {
    Vec goal = {0};
    float nearest = INFINITY;
    for (weft_iter it = weft_query_iter(c->sample->world, c->bodies); weft_iter_next(&it);) {
        const Position *positions = WEFT_CONST_COLUMN(&it.batch, Position, 0);
        const Body *bodies = WEFT_CONST_COLUMN(&it.batch, Body, 1);
        for (uint32_t i = 0; i < it.batch.count; i++) {
            float distance = vec_length(vec_between(at, positions[i]));
            if (bodies[i].kind > BODY_PLAYER || bodies[i].team == team || distance >= nearest)
                continue;
            nearest = distance;
            goal = positions[i];
        }
    }
    Vec way = vec_between(at, goal);
    Vec move = vec_length(way) > bot_reach ? vec_unit(way, (Vec){0}) : (Vec){0};
    uint32_t count = c->arena->ability_count;
    bool casts = count && tick % BOT_CAST_EVERY == 0;
    return (Input){0,      move.x, move.y,
                   goal.x, goal.y, casts ? 1 + (uint32_t)(tick / BOT_CAST_EVERY % count) : 0};
}

static void give_input(weft_net_client *net, uint64_t tick, void *user) {
    client *c = user;
    weft_iter it = weft_query_iter(c->sample->world, c->own);
    if (!weft_iter_next(&it)) return;
    weft_entity figure = it.batch.entities[0];
    uint32_t number = WEFT_CONST_COLUMN(&it.batch, Player, 0)->number;
    Input input = c->steered ? c->input
                             : play(c, *WEFT_CONST_COLUMN(&it.batch, Position, 1),
                                    WEFT_CONST_COLUMN(&it.batch, Body, 2)->team, tick);
    input.player = number;
    c->input.ability = 0;
    weft_net_client_set_input(net, &(weft_message){c->arena->inputs, &input, sizeof input, figure});
}

static weft_status predict(weft_world *world, bool again, void *user) {
    (void)again, (void)user;
    return weft_step(world, SAMPLE_DT);
}

/// Says what became of the server, and returns false.
static bool server_failed(const client *c, const char *what) {
    return sample_fail(c->sample, "the server at %s:%u %s", c->address.host, c->address.port, what);
}

static const char no_answer[] = "does not answer: check the address, and that it is not full";

/// False if the connection is over, once it has said why.
static bool take_packets(client *c, uint32_t wait_ms) {
    for (int n = 0; n < MAX_EVENTS; n++) {
        udp_event event = udp_poll(c->link, n ? 0 : wait_ms);
        if (event.kind == UDP_NOTHING) break;
        if (event.kind == UDP_VANISHED)
            return server_failed(c, c->connected ? "stopped answering" : no_answer);
        if (event.kind == UDP_LEFT) return server_failed(c, "closed the connection");
        c->connected = true;
        // A mismatch of schemas has been logged. Any other bad packet is only counted.
        if (event.kind == UDP_PACKET &&
            weft_net_client_receive(c->net, event.data, event.size) == WEFT_ERROR_SCHEMA)
            return false;
    }
    return weft_net_client_inspect(c->net).state != WEFT_NET_FAILED ||
           server_failed(c, "sent corrupt messages");
}

static void send_packet(client *c) {
    weft_net_packet packet = weft_net_client_packet(c->net);
    if (c->connected && packet.size) udp_send(c->link, 0, packet.data, packet.size);
    udp_flush(c->link);
}

static weft_status step(void *end, const Input *input) {
    client *c = end;
    c->steered = input != NULL;
    if (input) {
        uint32_t waiting = c->input.ability;
        c->input = *input;
        if (!input->ability) c->input.ability = waiting;
    }
    c->cut_off = !take_packets(c, 0);
    if (c->cut_off) sample_end(c->sample);
    double now = sample_now_ms();
    weft_status status = weft_net_client_update(c->net, (float)(now - c->updated_ms) / 1000);
    c->updated_ms = now;
    send_packet(c);
    if (status != WEFT_OK) return status;
    return table_check(c->arena, c->sample->world) ? WEFT_OK : WEFT_ERROR_FORMAT;
}

static bool report(const void *end) {
    const client *c = end;
    weft_net_info info = weft_net_client_inspect(c->net);
    sample_report_whole(c->sample, "views_checked", info.views_checked);
    sample_report_whole(c->sample, "view_mismatches", info.view_mismatches);
    sample_report_real(c->sample, "bytes_per_entity_tick",
                       (double)info.payload_bytes / (double)info.changed);
    sample_report_whole(c->sample, "entities_in_view", info.entities);
    sample_report_whole(c->sample, "round_trip_ticks", info.round_trip);
    sample_report_whole(c->sample, "rollbacks", info.rollbacks);
    sample_report_whole(c->sample, "packets_lost", udp_packets_lost(c->link));
    if (info.view_mismatches) return sample_fail(c->sample, "a view differed from the server's");
    return !c->cut_off;
}

static void stop(void *end) {
    client *c = end;
    udp_close(c->link);
    weft_net_client_destroy(c->net);
    free(c);
}

static bool join(client *c) {
    const udp_desc *d = &c->address;
    double lag_ms = 4.0 * (d->delay_ms + d->jitter_ms);
    double deadline = sample_now_ms() + (JOIN_MS + lag_ms) * 100 / (100 - d->loss_percent),
           greeted = 0;
    while (weft_net_client_inspect(c->net).state != WEFT_NET_JOINED) {
        if (!take_packets(c, 2)) return false;
        c->updated_ms = sample_now_ms();
        if (c->updated_ms > deadline) return server_failed(c, no_answer);
        if (c->updated_ms < greeted + 1000 * SAMPLE_DT) continue;
        greeted = c->updated_ms;
        send_packet(c);
    }
    return true;
}

static bool open_client(client *c) {
    const arena *a = c->arena;
    weft_world *world = c->sample->world;
    char reason[UDP_TEXT];
    c->link = udp_open(&c->address, reason);
    if (!c->link)
        return sample_fail(c->sample, "cannot reach %s:%u: %s", c->address.host, c->address.port,
                           reason);
    c->own = weft_query_create(
        world, &(weft_query_desc){
                   .terms = {WEFT_READ(a->player), WEFT_READ(a->position), WEFT_READ(a->body)}});
    c->bodies = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(a->position), WEFT_READ(a->body),
                                            WEFT_WITHOUT(a->statuses[STATUS_INVISIBLE])}});
    c->net = weft_net_client_create(
        world, &(weft_net_client_desc){.schema = replication_schema(&c->replication, a),
                                       .give_inputs = give_input,
                                       .predict = predict,
                                       .user = c});
    return c->own.id && c->bodies.id && c->net && join(c);
}

static void *start(sample *s, arena *a, udp_desc link) {
    client *c = calloc(1, sizeof *c);
    if (!c) {
        sample_fail(s, "out of memory for the client");
        return NULL;
    }
    *c = (client){.sample = s, .arena = a, .address = link};
    if (open_client(c)) return c;
    stop(c);
    return NULL;
}

const online_role online_client = {start, step, report, stop};
