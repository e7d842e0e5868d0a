// Where the partials of one reduction are kept during a pass, and how they reach the total.
//
// A slot is one partial and a tag that says which batch filled it. There are three layouts:
//
//   all held    [batch 0][batch 1] … [batch n]            few or small; folded after the pass
//
//   a ring      [ round k …  ][ round k+1 …  ][total]     the executor runs a round of batches
//                 being folded   being filled             while it folds the one before, in order
//
//   by worker   [partial|sum][partial|sum] …              integer sums, whose order cannot show:
//                 worker 0     worker 1                   a worker adds its last batch's partial
//                                                         to its sum before it reuses the slot
//
// The layout follows the thread count, and never affects a result.
#ifndef WF_QUERY_PARTIALS_H
#define WF_QUERY_PARTIALS_H

#include "core/world.h"

struct wf_term;

typedef struct wf_partials {
    wf_bytes bytes;
    uint32_t slot_count;   // in this pass, without a ring's total
    uint32_t workers;      // zero unless the layout is by worker
    uint32_t round_length; // in batches; zero unless the layout is a ring
    uint32_t folded;       // the slots or batches before this one are in the total
    bool kept;             // a worker's batches all add to one partial
    // A slot's tag is `first_tag` plus its batch's ordinal. Tags rise from pass to pass, so no
    // slot needs clearing.
    uint64_t first_tag, end_tag;
} wf_partials;

/// True if the fold is the default one and no field is a float.
bool wf_term_sums_integers(const struct wf_term *term);

/// Chooses the layout for a pass. `parallel`: its batches may be spread. `fold_last`: no fold
/// may start before they are all done. False if memory ran out.
bool wf_partials_begin(const weft_world *world, struct wf_term *term, uint32_t batches,
                       bool parallel, bool fold_last);

/// A batch's partial, which is fresh at the first call. For the thread that runs the batch.
void *wf_partial_of(const weft_world *world, const struct wf_term *term, uint32_t ordinal);

/// Where a ring's total is built, so that the batches still see the singleton's old value.
char *wf_partials_ring_total(const struct wf_term *term);

/// How many parts the fold can be cut into. Each holds other elements of the total.
uint32_t wf_partials_most_slices(const struct wf_term *term);

/// Folds one slice of the partials from `folded` up to `end`, in order. The user's fold cannot be
/// cut, and is all in slice 0.
void wf_partials_fold(const struct wf_term *term, char *total, uint32_t end, uint32_t slice,
                      uint32_t slices, void *user);

#endif
