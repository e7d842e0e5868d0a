// weft-arena: the options, the keyboard, the CSV and the report of --netsim.
#include "common/options.h"
#include "netsim.h"
#include "online.h"
#include "view.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LAG_MS = NETSIM_MAX_LAG * 1000 / ARENA_RATE };

typedef struct program {
    arena arena;
    arena_view view;
    bool autoplay, no_zones, no_tweens, netsim, no_rollback;
    uint64_t delay_ms, jitter_ms, loss, port; ///< OPTIONS_UNSET if not given.
    const char *bind, *connect;
    char host[256];          ///< Of --connect.
    const online_role *role; ///< NULL in a game that is not over UDP.
    void *end;               ///< The role's.
    Input input;
    double frame_start_ms;
} program;

static bool switch_off(const sample *s, const char *system) {
    return weft_system_enable(s->world, weft_system_find(s->world, system), false) == WEFT_OK;
}

static bool read_address(program *p) {
    size_t length = strcspn(p->connect, ":");
    if (!length || length >= sizeof p->host || !p->connect[length]) return false;
    const char *digits = p->connect + length + 1;
    memcpy(p->host, p->connect, length);
    p->port = strtoull(digits, NULL, 10);
    return !digits[strspn(digits, "0123456789")] && p->port && p->port <= UINT16_MAX;
}

static const char *check_online(sample *s) {
    program *p = s->user;
    s->role = p->connect ? SAMPLE_CLIENT : SAMPLE_SERVER;
    if (p->connect && !read_address(p))
        return "--connect takes HOST:PORT, such as 127.0.0.1:7777, with a port from 1 to 65535";
    if (p->connect && (p->no_zones || p->no_tweens))
        return "--no-zones and --no-tweens are for the server";
#ifdef ARENA_ONLINE
    p->role = p->connect ? &online_client : &online_server;
    return NULL;
#else
    return "built without ENet or weft-net: install libenet-dev, and build again";
#endif
}

static const char *check(sample *s) {
    program *p = s->user;
    bool serves = p->port != OPTIONS_UNSET;
    if (p->delay_ms == OPTIONS_UNSET) p->delay_ms = p->netsim ? 100 : 0;
    if (p->jitter_ms == OPTIONS_UNSET) p->jitter_ms = p->netsim ? 50 : 0;
    if (p->loss == OPTIONS_UNSET) p->loss = p->netsim ? 10 : 0;
    if (serves + !!p->connect + p->netsim > 1) return "give one of --serve, --connect and --netsim";
    if (p->bind && !serves) return "--bind needs --serve";
    if (p->no_rollback && !p->netsim) return "--no-rollback needs --netsim";
    if (p->netsim && s->dump_path) return "--netsim has no --dump";
    if (p->netsim && (p->no_zones || p->no_tweens))
        return "--netsim plays the whole game; leave out --no-zones and --no-tweens";
    return serves || p->connect ? check_online(s) : NULL;
}

static bool setup(sample *s) {
    program *p = s->user;
    p->arena.isa = s->isa;
    return p->connect ? arena_setup_client(&p->arena, s->world) : arena_setup(&p->arena, s->world);
}

static bool apply_switches(const sample *s) {
    const program *p = s->user;
    return (!p->no_zones || switch_off(s, "slow zones")) &&
           (!p->no_tweens || switch_off(s, "tweens"));
}

static bool open_empty_field(const sample *s) {
    const program *p = s->user;
    Game game = {.seed = s->seed, .half_side = ARENA_LEAST_HALF_SIDE};
    return weft_singleton_set(s->world, p->arena.game, &game, sizeof game) == WEFT_OK;
}

/// A server's players come with its clients.
static bool populate(sample *s) {
    const program *p = s->user;
    if (p->connect) return open_empty_field(s);
    arena_desc desc = {.bots = s->count, .players = p->role ? 0 : 1, .seed = s->seed};
    return arena_populate(&p->arena, s->world, &desc) && apply_switches(s);
}

/// A scene that has a player is a level. Any other adds to the usual game.
static bool populate_scene(sample *s) {
    program *p = s->user;
    arena *a = &p->arena;
    if (!open_empty_field(s) || !sample_load_scene(s) || !arena_adopt_scene(a, s->world))
        return false;
    if (!weft_query_count(s->world, a->players)) return populate(s);
    return (!s->count_given || arena_add_bots(a, s->world, s->count)) && apply_switches(s);
}

static bool start(sample *s) {
    program *p = s->user;
    // A scene that followed --load has not been through populate_scene.
    if (s->scene_path && !arena_adopt_scene(&p->arena, s->world)) return false;
    if (!p->role) return true;
    udp_desc link = {.host = p->connect ? p->host
                             : p->bind  ? p->bind
                                        : "127.0.0.1",
                     .port = (uint16_t)p->port,
                     .delay_ms = (uint32_t)p->delay_ms,
                     .jitter_ms = (uint32_t)p->jitter_ms,
                     .loss_percent = (uint32_t)p->loss,
                     .seed = s->seed};
    p->end = p->role->start(s, &p->arena, link);
    return p->end != NULL;
}

static weft_status step(sample *s) {
    const program *p = s->user;
    if (!p->role) return weft_step(s->world, SAMPLE_DT);
    return p->role->step(p->end, s->windowed && !p->autoplay ? &p->input : NULL);
}

static void stop(sample *s) {
    program *p = s->user;
    if (p->end) p->role->stop(p->end);
    p->end = NULL;
}

static bool add_view(sample *s, view *v) {
    program *p = s->user;
    return arena_view_add(&p->view, &p->arena, s->world, v);
}

/// The game sees only this message, so a journal of the messages is a recording of the game.
static void post_input(sample *s, const sample_input *keys) {
    program *p = s->user;
    if (p->autoplay) return;
    p->input = (Input){0, keys->move_x, keys->move_y, keys->aim_x, keys->aim_y, keys->clicked};
    for (uint32_t i = 0; i < p->arena.ability_count; i++) {
        unsigned char key = p->arena.table[i].key;
        if (key && key < sizeof keys->pressed && keys->pressed[key]) p->input.ability = i + 1;
    }
    if (!p->role) weft_post(s->world, &(weft_message){p->arena.inputs, &p->input, sizeof p->input});
}

static bool finish(sample *s) {
    const program *p = s->user;
    Game game;
    if (weft_singleton_get(s->world, p->arena.game, &game, sizeof game) != WEFT_OK) return false;
    s->count = game.bots;
    sample_report_whole(s, "level", game.level + 1);
    if (!p->connect) {
        Tally tally;
        if (weft_singleton_get(s->world, p->arena.tally, &tally, sizeof tally) != WEFT_OK)
            return false;
        sample_report_whole(s, "casts", tally.casts);
        sample_report_whole(s, "deaths", tally.deaths);
    }
    bool ok = !p->role || p->role->report(p->end);
    stop(s); // the other end should not wait while files are written
    return ok;
}

static bool dump(sample *s, FILE *out) {
    const arena *a = &((const program *)s->user)->arena;
    weft_query query = weft_query_create(
        s->world, &(weft_query_desc){
                      .terms = {WEFT_READ(a->body), WEFT_READ(a->position), WEFT_READ(a->health)}});
    fputs("kind,id,team,x,y,health\n", out);
    weft_iter it = weft_query_iter(s->world, query);
    while (weft_iter_next(&it)) {
        const Body *bodies = WEFT_CONST_COLUMN(&it.batch, Body, 0);
        const Position *at = WEFT_CONST_COLUMN(&it.batch, Position, 1);
        const Health *healths = WEFT_CONST_COLUMN(&it.batch, Health, 2);
        for (uint32_t i = 0; i < it.batch.count; i++)
            fprintf(out, "%s,%u,%u,%.9g,%.9g,%.9g\n",
                    bodies[i].kind < BODY_KINDS ? body_kinds[bodies[i].kind].name : "other",
                    (uint32_t)it.batch.entities[i].id, bodies[i].team, at[i].x, at[i].y,
                    healths[i].now);
    }
    return it.status == WEFT_OK;
}

static void release(sample *s) {
    program *p = s->user;
    arena_release(&p->arena);
}

/// A frame of the report lasts until both peers have run one more step, rollbacks included.
static void count_frame(uint64_t step, void *user) {
    sample *s = user;
    program *p = s->user;
    double now = sample_now_ms();
    if (step) sample_count_frame(s, now - p->frame_start_ms);
    if (step) sample_progress(s, "step", step, s->frames);
    p->frame_start_ms = now;
}

static uint32_t to_steps(uint64_t ms) {
    return (uint32_t)((ms * ARENA_RATE + 500) / 1000);
}

static int run_netsim(sample *s) {
    program *p = s->user;
    netsim_desc desc = {.bots = s->count,
                        .seed = s->seed,
                        .steps = s->frames,
                        .delay = to_steps(p->delay_ms),
                        .jitter = to_steps(p->jitter_ms),
                        .loss = (uint32_t)p->loss,
                        .no_rollback = p->no_rollback,
                        .isa = s->isa,
                        .pool = s->pool,
                        .progress = count_frame,
                        .user = s};
    netsim_result result;
    if (!netsim_run(&desc, &result)) return SAMPLE_EXIT_FAILED;
    s->hash = result.lag_free_hash;
    sample_report_whole(s, "rollbacks", result.rollbacks);
    sample_report_whole(s, "resimulated_steps", result.resimulated_steps);
    sample_report_whole(s, "stalls", result.stalls);
    sample_report_whole(s, "packets_lost", result.packets_lost);
    sample_report_flag(s, "peers_agree", result.agree);
    if (result.agree) return SAMPLE_EXIT_OK;
    sample_fail(s, "a peer differs from the game with no lag: %s", result.difference.text);
    return SAMPLE_EXIT_FAILED;
}

int main(int argc, char **argv) {
    program p = {.delay_ms = OPTIONS_UNSET,
                 .jitter_ms = OPTIONS_UNSET,
                 .loss = OPTIONS_UNSET,
                 .port = OPTIONS_UNSET};
    sample_desc desc = {
        .name = "arena",
        .summary =
            "A top-down fight with abilities made of data, recording, rollback and a server.",
        .count = 40,
        .max_count = ARENA_MAX_BOTS,
        .options = {{"--bots", NULL, "let a bot play, in a window too", .flag = &p.autoplay},
                    {"--no-zones", NULL, "switch the slow zones off", .flag = &p.no_zones},
                    {"--no-tweens", NULL, "switch the tweens off", .flag = &p.no_tweens},
                    {"--serve", "PORT", "run a server over UDP, with no window; 0 picks a port",
                     .whole = &p.port, .max = UINT16_MAX},
                    {"--bind", "ADDRESS", "where the server listens (default: 127.0.0.1)",
                     .text = &p.bind},
                    {"--connect", "HOST:PORT", "play on a server; with no window, a bot does",
                     .text = &p.connect},
                    {"--netsim", NULL, "play two peers over a simulated link, and compare them",
                     .flag = &p.netsim},
                    {"--delay", "MS", "the link's delay, one way (default: 0; --netsim: 100)",
                     .whole = &p.delay_ms, .max = MAX_LAG_MS},
                    {"--jitter", "MS",
                     "the most that a packet takes beyond that (default: 0; --netsim: 50)",
                     .whole = &p.jitter_ms, .max = MAX_LAG_MS},
                    {"--loss", "PERCENT", "packets that the link loses (default: 0; --netsim: 10)",
                     .whole = &p.loss, .max = NETSIM_MAX_LOSS},
                    {"--no-rollback", NULL,
                     "let wrong guesses stand, and see the peers drift apart",
                     .flag = &p.no_rollback}},
        .keys = {{"WASD, arrows", "move"},
                 {"mouse", "aim; click to strike"},
                 {"F Q E, 1 to 6", "abilities"}},
        .flat = true,
        .user = &p,
        .check = check,
        .bypass = &p.netsim,
        .run = run_netsim,
        .setup = setup,
        .populate = populate,
        .populate_scene = populate_scene,
        .start = start,
        .step = step,
        .view = add_view,
        .input = post_input,
        .finish = finish,
        .dump = dump,
        .stop = stop,
        .release = release};
    return sample_main(argc, argv, &desc);
}
