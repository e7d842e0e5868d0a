// Replication of the arena: bytes on the wire, and the server's time against the step's.
//
// Real clients are on other machines, and here would empty the server's caches. So each timed game
// is played twice: once with clients, whose replies are kept, and once with those replies alone.
#include "arena/replication.h"
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>
#include <weft/neighbours.h>
#include <weft/random.h>

enum {
    CLIENTS = 64,
    SEEN = 200, // fighters in each one's view
    FIGHTERS = 10000,
    GAME_BOTS = 40, // as in the sample
    GAME_TICKS = 1800,
    MOST_DELAY = 6,
    WARM_TICKS = 60,
    ROUNDS = 11,
    ROUND_TICKS = 10, // of one world, before the next has its turn
    SAMPLES = ROUNDS * ROUND_TICKS,
    TIMED_TICKS = WARM_TICKS + ROUNDS * (1 + ROUND_TICKS),
};

static const float dt = 1.0f / 60, game_sight = 64, margin = 4;

typedef struct session_desc {
    uint32_t bots, clients, threads;
    uint32_t down, up; // ticks of delay
    bool as_sample;    // with its sight and its hashes. Otherwise each client sees SEEN fighters.
    bool everywhere;   // Otherwise the clients keep to an area of FIGHTERS fighters.
    bool bare;         // only the grid of fighters and props, and only their four main components
} session_desc;

/// Packets, each after its size.
typedef struct parcel {
    uint8_t *bytes;
    size_t size, capacity, read;
} parcel;

typedef struct viewer {
    weft_net_client *client;
    weft_entity fighter;
    parcel down[MOST_DELAY + 1]; // by tick
} viewer;

typedef struct session {
    session_desc desc;
    arena arena;
    weft_world *world;
    replication replication;
    weft_net_server *server;
    viewer viewers[CLIENTS];
    parcel replies; // every client's, of every tick
    float sight, reach;
    uint32_t tick, timed;
    double step_us[SAMPLES], encode_us[SAMPLES], receive_us[SAMPLES];
} session;

static void require(bool condition) {
    if (condition) return;
    fprintf(stderr, "weft-bench-net: a call failed\n");
    exit(1);
}

static void put(parcel *p, weft_net_packet packet) {
    size_t size = p->size + sizeof packet.size + packet.size;
    if (size > p->capacity) {
        uint8_t *grown = realloc(p->bytes, p->capacity = 2 * size);
        require(grown);
        p->bytes = grown;
    }
    memcpy(p->bytes + p->size, &packet.size, sizeof packet.size);
    memcpy(p->bytes + p->size + sizeof packet.size, packet.data, packet.size);
    p->size = size;
}

static weft_net_packet get(parcel *p) {
    weft_net_packet packet = {0};
    if (p->read == p->size) return packet;
    memcpy(&packet.size, p->bytes + p->read, sizeof packet.size);
    packet.data = p->bytes + p->read + sizeof packet.size;
    p->read += sizeof packet.size + packet.size;
    return packet;
}

// The clients decode and acknowledge, and never update. So they need no worlds of their own.
static session *open_session(session_desc desc, parcel replies) {
    session *s = calloc(1, sizeof *s);
    require(s);
    s->desc = desc;
    s->replies = replies;
    s->world = weft_world_create(&(weft_world_desc){.threads = desc.threads});
    require(arena_setup(&s->arena, s->world) &&
            arena_populate(&s->arena, s->world, &(arena_desc){.bots = desc.bots, .seed = 1}));
    if (desc.clients == 0) return s;
    Game game;
    require(weft_singleton_get(s->world, s->arena.game, &game, sizeof game) == WEFT_OK);
    float area_each = 4 * game.half_side * game.half_side / (float)desc.bots;
    s->sight = desc.as_sample ? game_sight : sqrtf(SEEN * area_each / (float)M_PI);
    s->reach =
        desc.as_sample
            ? 0
            : (desc.everywhere ? game.half_side : sqrtf(FIGHTERS * area_each) / 2) - s->sight;

    weft_net_client_desc client = {replication_schema(&s->replication, &s->arena)};
    if (desc.bare) {
        const arena *a = &s->arena;
        uint32_t count = 0;
        for (weft_net_rule *rules = s->replication.rules, *r = rules;
             r < rules + client.schema.rule_count; r++) {
            uint64_t id = r->component.id;
            r->to = WEFT_NET_NEAR;
            if (id == a->position.id || id == a->heading.id || id == a->health.id ||
                id == a->body.id)
                rules[count++] = *r;
        }
        client.schema.rule_count = count;
    }
    s->server = desc.bare
                    ? weft_net_server_create(
                          s->world, &(weft_net_server_desc){client.schema, .grid = s->arena.grid})
                    : replication_serve(&s->replication, &s->arena, s->world, desc.as_sample);
    for (uint32_t number = 0; number < desc.clients; number++) {
        require(weft_net_server_join(s->server, number) == WEFT_OK);
        if (replies.size > 0) continue;
        s->viewers[number].client = weft_net_client_create(s->world, &client);
        require(s->viewers[number].client);
    }
    return s;
}

// Returns the replies.
static parcel close_session(session *s) {
    for (viewer *v = s->viewers; v < s->viewers + s->desc.clients && v->client; v++) {
        weft_net_info info = weft_net_client_inspect(v->client);
        require(info.refused == 0 && info.view_mismatches == 0 &&
                (info.views_checked > 0) == s->desc.as_sample);
        weft_net_client_destroy(v->client);
        for (int i = 0; i <= MOST_DELAY; i++) free(v->down[i].bytes);
    }
    weft_net_server_destroy(s->server);
    weft_world_destroy(s->world);
    arena_release(&s->arena);
    parcel replies = s->replies;
    replies.read = 0;
    free(s);
    return replies;
}

static bool is_bot(const weft_grid_hit *hit, void *user) {
    const session *s = user;
    return weft_has(s->world, hit->point->entity, s->arena.bot);
}

// Each client owns a fighter and looks from it. When that falls, it takes another near its start.
static void follow(session *s, uint32_t number) {
    viewer *v = &s->viewers[number];
    if (!weft_alive(s->world, v->fighter)) {
        weft_grid_nearest_desc start = {.radius = INFINITY, .accept = is_bot, .user = s};
        for (uint32_t axis = 0; axis < 2; axis++)
            start.centre[axis] =
                s->reach * (2 * weft_random_uniform((weft_random_key){1, axis, number}) - 1);
        weft_grid_hit hit;
        require(weft_grid_nearest(s->arena.grid, &start, &hit, 1) == 1);
        v->fighter = hit.point->entity;
        require(weft_net_server_set_owned(s->server, number, v->fighter, true) == WEFT_OK);
    }
    const Position *at = weft_peek(s->world, v->fighter, s->arena.position);
    require(replication_look(
        &s->replication, s->server, number,
        &(weft_net_interest){{at->x, at->y}, s->sight, s->desc.as_sample ? margin : 0}));
}

static double us_since(uint64_t start) {
    return (double)(bench_clock_ns() - start) / 1e3;
}

static void run_clients(session *s) {
    uint32_t ticks = s->desc.down + 1;
    for (uint32_t number = 0; number < s->desc.clients; number++) {
        viewer *v = &s->viewers[number];
        parcel *now = &v->down[s->tick % ticks], *due = &v->down[(s->tick + 1) % ticks];
        now->size = now->read = 0;
        weft_net_packet packet;
        for (uint32_t i = 0; (packet = weft_net_server_packet(s->server, number, i)).size; i++)
            put(now, packet);
        while ((packet = get(due)).size)
            require(weft_net_client_receive(v->client, packet.data, packet.size) == WEFT_OK);
        put(&s->replies, weft_net_client_packet(v->client));
    }
}

static void tick(session *s, bool timed) {
    uint32_t sample = s->timed;
    s->timed += timed;
    uint64_t start = bench_clock_ns();
    require(weft_step(s->world, dt) == WEFT_OK);
    s->step_us[sample] = us_since(start);
    if (!s->server) return;
    for (uint32_t number = 0; number < s->desc.clients; number++) follow(s, number);
    start = bench_clock_ns();
    require(weft_net_server_encode(s->server) == WEFT_OK);
    s->encode_us[sample] = us_since(start);
    if (s->viewers[0].client) run_clients(s);
    if (s->tick++ < s->desc.up) return;
    start = bench_clock_ns();
    for (uint32_t number = 0; number < s->desc.clients; number++) {
        weft_net_packet packet = get(&s->replies);
        require(weft_net_server_receive(s->server, number, packet.data, packet.size) == WEFT_OK);
    }
    s->receive_us[sample] = us_since(start);
}

static uint64_t bytes_sent(const session *s) {
    uint64_t bytes = 0;
    for (uint32_t number = 0; number < CLIENTS; number++)
        bytes += weft_net_server_inspect(s->server, number).payload_bytes;
    return bytes;
}

static void print_figure(const char *name, double figure, double target) {
    printf("%-58s %9.2f", name, figure);
    if (target > 0) printf("   at most %g: %s", target, figure <= target ? "met" : "MISSED");
    putchar('\n');
}

static void measure_bytes(const char *name, uint32_t down, uint32_t up, double target) {
    session *s =
        open_session((session_desc){GAME_BOTS, 1, 1, down, up, .as_sample = true}, (parcel){0});
    for (int i = 0; i < GAME_TICKS; i++) tick(s, false);
    weft_net_info info = weft_net_server_inspect(s->server, 0);
    print_figure(name, (double)info.payload_bytes / (double)info.changed, target);
    free(close_session(s).bytes);
}

static void measure_time(uint32_t threads) {
    enum { ALONE, SERVED, DELAYED, BARE, LARGE, SPREAD, WORLDS };
    const session_desc descs[WORLDS] = {{FIGHTERS, 0, threads},
                                        {FIGHTERS, CLIENTS, threads},
                                        {FIGHTERS, CLIENTS, threads, MOST_DELAY, MOST_DELAY},
                                        {FIGHTERS, CLIENTS, threads, .bare = true},
                                        {10 * FIGHTERS, CLIENTS, threads},
                                        {10 * FIGHTERS, CLIENTS, threads, .everywhere = true}};
    const char *const names[WORLDS] = {"10,000 fighters, no server",
                                       "10,000 fighters, 64 clients",
                                       "  at 100 ms each way",
                                       "  only fighters and props, no messages",
                                       "100,000 fighters, the same views",
                                       "  with the views spread over the field"};
    session *all[WORLDS];
    uint64_t bytes[WORLDS];
    for (int w = 0; w < WORLDS; w++) {
        session *first = open_session(descs[w], (parcel){0});
        for (int i = 0; first->server && i < TIMED_TICKS; i++) tick(first, false);
        bytes[w] = bytes_sent(first);
        all[w] = open_session(descs[w], close_session(first));
        for (int i = 0; i < WARM_TICKS; i++) tick(all[w], false);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int w = 0; w < WORLDS; w++)
            for (int i = 0; i <= ROUND_TICKS; i++) tick(all[w], i > 0);

    printf("\n%-40s %8s %8s %8s %8s\n", "median microseconds a tick", "step", "encode", "receive",
           "in view");
    double step[WORLDS], encode[WORLDS];
    for (int w = 0; w < WORLDS; w++) {
        session *s = all[w];
        uint32_t seen = 0;
        for (uint32_t number = 0; number < CLIENTS; number++)
            seen += weft_net_server_inspect(s->server, number).entities;
        step[w] = bench_median(s->step_us, s->timed);
        encode[w] = bench_median(s->encode_us, s->timed);
        printf("%-40s %8.0f %8.0f %8.0f %8u\n", names[w], step[w], encode[w],
               bench_median(s->receive_us, s->timed), seen / CLIENTS);
        require(bytes_sent(s) == bytes[w]);
        free(close_session(s).bytes);
    }
    putchar('\n');
    print_figure("encoding for 64 clients, over the step with no server",
                 encode[SERVED] / step[ALONE], 1);
    print_figure("  only fighters and props, no messages", encode[BARE] / step[ALONE], 0);
    print_figure("encoding in a world ten times as large, over the small",
                 encode[LARGE] / encode[SERVED], 1.3);
}

int main(int argc, char **argv) {
    char *end = NULL;
    unsigned long threads =
        argc == 3 && strcmp(argv[1], "--threads") == 0 ? strtoul(argv[2], &end, 10) : argc == 1;
    if (threads == 0 || threads > 1024 || (end && *end)) {
        bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
        fprintf(asked ? stdout : stderr, "usage: weft-bench-net [--threads N]\n");
        return asked ? 0 : 2;
    }
    measure_bytes("bytes for each changed entity and tick", 0, 0, 4);
    measure_bytes("  with replies a tick late, as over loopback", 0, 1, 4);
    measure_bytes("  at 100 ms each way", MOST_DELAY, MOST_DELAY, 0);
    measure_time((uint32_t)threads);
    return 0;
}
