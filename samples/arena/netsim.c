// The simulated link, the players at its ends, and the lag-free game that both must end up with.
#include "netsim.h"

#include "parts.h"
#include "peer.h"

#include <stdlib.h>

enum { IN_FLIGHT = 2 * NETSIM_MAX_LAG + 2 };
enum { TURN_EVERY = 25, CAST_ODDS = 30 }; // steps
enum { STREAM_MOVE = 1000, STREAM_CAST = 1100, STREAM_LOSS = 1200, STREAM_JITTER };

/// One direction of the link: a ring, by the frame of sending.
typedef struct wire {
    packet packets[IN_FLIGHT];
    uint64_t arrivals[IN_FLIGHT]; ///< The frame. Zero: never.
} wire;

typedef struct netsim {
    const netsim_desc *desc;
    peer peers[2];
    wire from[2];
    peer lag_free;
    netsim_result result;
} netsim;

/// A player runs about and casts at random.
static Input play(const netsim *n, uint32_t player, uint64_t step) {
    weft_random_key turn = {n->desc->seed, (step + 11 * player) / TURN_EVERY, player, STREAM_MOVE};
    Vec move = draw_point(&turn, 1);
    Vec aim = draw_point(&turn, 20);
    // Most numbers name no ability. It leans to the right, where the checkpoints are.
    uint32_t number = weft_random_below((weft_random_key){n->desc->seed, step, player, STREAM_CAST},
                                        CAST_ODDS * n->lag_free.arena.ability_count);
    return (Input){player, move.x + 0.7f, move.y,
                   aim.x,  aim.y,         arena_ability(&n->lag_free.arena, number) ? number : 0};
}

static void transmit(netsim *n, uint32_t side, uint64_t frame) {
    const netsim_desc *d = n->desc;
    bool lost =
        weft_random_below((weft_random_key){d->seed, frame, side, STREAM_LOSS}, 100) < d->loss;
    uint32_t jitter =
        weft_random_below((weft_random_key){d->seed, frame, side, STREAM_JITTER}, d->jitter + 1);
    n->result.packets_lost += lost;
    peer_send(&n->peers[side], &n->from[side].packets[frame % IN_FLIGHT]);
    n->from[side].arrivals[frame % IN_FLIGHT] = lost ? 0 : frame + d->delay + jitter;
}

static bool run_frame(netsim *n, uint32_t side, uint64_t frame) {
    peer *p = &n->peers[side];
    wire *in = &n->from[!side];
    for (int i = 0; i < IN_FLIGHT; i++) {
        if (!in->arrivals[i] || in->arrivals[i] > frame) continue;
        in->arrivals[i] = 0;
        peer_receive(p, &in->packets[i]);
    }
    if (!n->desc->no_rollback && !peer_correct(p)) return false;
    if (p->step < n->desc->steps) {
        if (!peer_may_advance(p))
            n->result.stalls++;
        else if (!peer_advance(p, play(n, side, p->step + 1)))
            return false;
    }
    transmit(n, side, frame);
    return true;
}

/// Goes on after the last step, until each peer has heard all of the other's inputs.
static bool run_peers(netsim *n) {
    const netsim_desc *d = n->desc;
    const peer *a = &n->peers[0], *b = &n->peers[1];
    uint64_t unreported = 0;
    for (uint64_t frame = 1;; frame++) {
        if (d->progress && unreported <= a->step && unreported <= b->step)
            d->progress(unreported++, d->user);
        if (a->heard == d->steps && b->heard == d->steps) return true;
        if (!run_frame(n, 0, frame) || !run_frame(n, 1, frame)) return false;
    }
}

/// No guesses and no snapshots: both inputs are simply posted before each step.
static bool run_lag_free(const netsim *n) {
    const peer *p = &n->lag_free;
    for (uint64_t step = 1; step <= n->desc->steps; step++) {
        for (uint32_t player = 0; player < 2; player++) {
            Input input = play(n, player, step);
            if (weft_post(p->world, &(weft_message){p->arena.inputs, &input}) != WEFT_OK)
                return false;
        }
        if (weft_step(p->world, 1.0f / ARENA_RATE) != WEFT_OK) return false;
    }
    return true;
}

static bool run(netsim *n) {
    const netsim_desc *d = n->desc;
    arena_desc game = {.bots = d->bots, .players = 2, .seed = d->seed};
    n->peers[0].arena.isa = n->peers[1].arena.isa = n->lag_free.arena.isa = d->isa;
    if (!peer_start(&n->peers[0], 0, d->pool, &game) ||
        !peer_start(&n->peers[1], 1, d->pool, &game) ||
        !peer_start(&n->lag_free, 0, d->pool, &game))
        return false;
    if (!run_peers(n) || !run_lag_free(n)) return false;

    netsim_result *r = &n->result;
    r->lag_free_hash = weft_world_hash(n->lag_free.world);
    for (int side = 0; side < 2; side++) {
        r->hashes[side] = weft_world_hash(n->peers[side].world);
        r->rollbacks += n->peers[side].rollbacks;
        r->resimulated_steps += n->peers[side].resimulated_steps;
    }
    r->agree = r->hashes[0] == r->lag_free_hash && r->hashes[1] == r->lag_free_hash;
    const peer *astray = &n->peers[r->hashes[0] == r->lag_free_hash];
    if (!r->agree) weft_world_diff(astray->world, n->lag_free.world, &r->difference);
    return r->lag_free_hash != 0;
}

bool netsim_run(const netsim_desc *desc, netsim_result *out) {
    netsim *n = calloc(1, sizeof *n);
    if (!n) {
        weft_logger logger = weft_logger_default();
        logger.write(WEFT_ERROR_MEMORY, "out of memory for the peers", logger.user);
        return false;
    }
    n->desc = desc;
    bool ok = run(n);
    *out = n->result;
    peer_release(&n->peers[0]);
    peer_release(&n->peers[1]);
    peer_release(&n->lag_free);
    free(n);
    return ok;
}
