// One side of a two-player game with rollback. It knows nothing of the link but its packets.
#ifndef SAMPLES_ARENA_PEER_H
#define SAMPLES_ARENA_PEER_H

#include "data.h"

enum {
    PEER_WINDOW = 32, ///< The most steps that it runs on guesses.
    /// Neither side is more than a window ahead of what it has heard, so at most two windows of
    /// inputs are unacknowledged.
    PACKET_INPUTS = 2 * PEER_WINDOW,
    PEER_HISTORY = 4 * PEER_WINDOW,
};

/// It repeats every input that is not acknowledged, so a lost packet needs no second try.
typedef struct packet {
    uint64_t heard; ///< The sender has the receiver's inputs up to this step.
    uint64_t first; ///< The step of `inputs[0]`.
    uint32_t count;
    Input inputs[PACKET_INPUTS];
} packet;

/// Starts zeroed, and must not move. The arrays are rings, by step.
typedef struct peer {
    arena arena;
    weft_world *world;
    uint32_t player;
    uint64_t step;         ///< The last that has run.
    uint64_t heard;        ///< The other's inputs are known up to this step.
    uint64_t acknowledged; ///< And the other has ours up to this one.
    uint64_t first_wrong;  ///< The first step that ran on a wrong guess. Zero: none.
    Input own[PEER_HISTORY];
    Input other[PEER_HISTORY]; ///< Known up to `heard`, and after that the guess that was used.
    weft_snapshot before[PEER_WINDOW];
    uint64_t rollbacks, resimulated_steps;
} peer;

bool peer_start(peer *p, uint32_t player, weft_pool *pool, const arena_desc *game);
void peer_release(peer *p);

/// Takes packets in any order, and twice.
void peer_receive(peer *p, const packet *in);

/// If a guess has proved wrong, goes back to it and runs up to the present again.
bool peer_correct(peer *p);

static inline bool peer_may_advance(const peer *p) {
    return p->step < p->heard + PEER_WINDOW;
}

/// Runs the next step. Only after peer_correct, and if peer_may_advance.
bool peer_advance(peer *p, Input own);

void peer_send(const peer *p, packet *out);

#endif
