// A route carries *letters*: messages, scattered values or claims.
//
// A letter goes to one rank for its target, whoever sent it: the cell's owner, the agent's owner,
// or for a claim on a key that key's home. There a target's letters are sorted by their senders'
// keys. One sender's all take the same path, so they are still in the order of sending.
#ifndef WEFT_MPI_ROUTES_H
#define WEFT_MPI_ROUTES_H

#include "cluster.h"

/// The value follows, padded.
typedef struct wc_letter {
    uint64_t target, sender;
} wc_letter;

/// The value of a claim's letter.
typedef struct wc_claim {
    weft_entity claimant;
    uint32_t rank, priority; ///< The rank to answer.
} wc_claim;

struct weft_route {
    weft_cluster *cluster;
    weft_route *next;
    weft_route_kind kind;
    weft_combine combine;
    bool to_cells;
    wc_type type;
    wc_number number;
    size_t value_size;  ///< As the sender gives it.
    size_t letter_size; ///< With the value.
    uint64_t no_target;
    pthread_mutex_t lock; ///< For `letters`, in a step.
    wc_bytes letters;
};

#endif
