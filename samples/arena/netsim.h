// Two peers that play one game over a bad link, each by prediction and rollback.
#ifndef SAMPLES_ARENA_NETSIM_H
#define SAMPLES_ARENA_NETSIM_H

#include "data.h"

enum { NETSIM_MAX_LAG = 120, NETSIM_MAX_LOSS = 95 };

typedef struct netsim_desc {
    uint32_t bots;
    uint64_t seed;
    uint32_t steps;
    uint32_t delay;   ///< Steps that every packet takes, up to NETSIM_MAX_LAG.
    uint32_t jitter;  ///< Each takes up to this many more, so they overtake. Up to NETSIM_MAX_LAG.
    uint32_t loss;    ///< Packets lost in a hundred, up to NETSIM_MAX_LOSS.
    bool no_rollback; ///< Wrong guesses stand.
    weft_isa isa;
    weft_pool *pool;
    /// Optional. Called with zero at the start, and then with each step once both have run it.
    void (*progress)(uint64_t step, void *user);
    void *user;
} netsim_desc;

typedef struct netsim_result {
    uint64_t hashes[2], lag_free_hash;
    uint64_t rollbacks, resimulated_steps;
    uint64_t stalls; ///< Frames in which a peer was too far ahead to go on.
    uint64_t packets_lost;
    bool agree;                 ///< All three hashes are the same.
    weft_difference difference; ///< If not, the first. Only its `part`, `entity` and `text` last.
} netsim_result;

/// False if a world failed, which has logged why.
bool netsim_run(const netsim_desc *desc, netsim_result *out);

#endif
