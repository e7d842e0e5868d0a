// Prediction and rollback. The world does the hard part: a snapshot holds all of the game.
#include "peer.h"

bool peer_start(peer *p, uint32_t player, weft_pool *pool, const arena_desc *game) {
    p->player = player;
    p->world = weft_world_create(&(weft_world_desc){.pool = pool});
    if (!p->world || !arena_setup(&p->arena, p->world)) return false;
    for (int i = 0; i < PEER_WINDOW; i++) {
        p->before[i] = weft_snapshot_create(p->world);
        if (!p->before[i].id) return false;
    }
    return arena_populate(&p->arena, p->world, game);
}

void peer_release(peer *p) {
    weft_world_destroy(p->world);
    arena_release(&p->arena);
}

static bool same_input(const Input *a, const Input *b) {
    return a->move_x == b->move_x && a->move_y == b->move_y && a->aim_x == b->aim_x &&
           a->aim_y == b->aim_y && a->ability == b->ability;
}

void peer_receive(peer *p, const packet *in) {
    if (in->heard > p->acknowledged) p->acknowledged = in->heard;
    for (uint32_t i = 0; i < in->count; i++) {
        uint64_t step = in->first + i;
        if (step != p->heard + 1) continue;
        Input *held = &p->other[step % PEER_HISTORY];
        if (step <= p->step && !p->first_wrong && !same_input(held, &in->inputs[i]))
            p->first_wrong = step;
        *held = in->inputs[i];
        p->heard = step;
    }
}

/// The other player goes on as before, and casts nothing new.
static Input guess(const peer *p) {
    Input last = p->other[p->heard % PEER_HISTORY];
    last.player = !p->player;
    last.ability = 0;
    return last;
}

static bool set_input(const peer *p, uint64_t step, const Input *input) {
    weft_message message = {p->arena.inputs, input, sizeof *input, .step = step};
    return weft_input_set(p->world, &message, input->player) == WEFT_OK;
}

/// A step whose inputs are all known is never returned to, and needs no snapshot.
static bool run_step(peer *p, uint64_t step) {
    if (step > p->heard) {
        p->other[step % PEER_HISTORY] = guess(p);
        if (weft_snapshot_take(p->world, p->before[step % PEER_WINDOW]) != WEFT_OK) return false;
    }
    return set_input(p, step, &p->other[step % PEER_HISTORY]) &&
           weft_step(p->world, 1.0f / ARENA_RATE) == WEFT_OK;
}

bool peer_correct(peer *p) {
    uint64_t first = p->first_wrong;
    if (!first) return true;
    p->first_wrong = 0;
    p->rollbacks++;
    p->resimulated_steps += p->step - first + 1;
    if (weft_snapshot_restore(p->world, p->before[first % PEER_WINDOW]) != WEFT_OK) return false;
    for (uint64_t step = first; step <= p->step; step++)
        if (!run_step(p, step)) return false;
    return true;
}

bool peer_advance(peer *p, Input own) {
    uint64_t step = ++p->step;
    own.player = p->player;
    p->own[step % PEER_HISTORY] = own;
    if (step > PEER_WINDOW) weft_input_forget(p->world, step - PEER_WINDOW);
    return set_input(p, step, &own) && run_step(p, step);
}

void peer_send(const peer *p, packet *out) {
    uint64_t unsent = p->step - p->acknowledged;
    out->heard = p->heard;
    out->first = p->acknowledged + 1;
    out->count = unsent < PACKET_INPUTS ? (uint32_t)unsent : PACKET_INPUTS;
    for (uint32_t i = 0; i < out->count; i++)
        out->inputs[i] = p->own[(out->first + i) % PEER_HISTORY];
}
