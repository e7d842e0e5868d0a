// The inputs that a world keeps, in the order of step, channel name and key. Those that are
// keyed by tick have a list of their own, in which a message's `step` is its tick.
//
// They form a skip list, so that setting one costs about the logarithm of their number, in whatever
// order they come. Every input is on level 0, and a quarter of each level's are on the next too.
//
//   level 2   ───────────────────▶ d
//   level 1   ───────▶ b ────────▶ d
//   level 0   ─▶ a ──▶ b ──▶ c ──▶ d ──▶ e
//
// Every call here needs the bus's mutex.
#ifndef WF_MESSAGE_INPUTS_H
#define WF_MESSAGE_INPUTS_H

#include "message/bus.h"

struct wf_input {
    wf_message message; // its payload follows `next`, with no alignment
    uint64_t key;
    uint32_t levels;
    wf_input *next[]; // by level
};

/// Keeps an input, in place of any with the same step, channel and key.
weft_status wf_inputs_set(const weft_world *world, wf_inputs *inputs, const wf_message *message,
                          uint64_t key, const char *call);

/// The first input for `step` or a later one, or NULL. `next[0]` leads to the rest.
wf_input *wf_inputs_from(wf_inputs *inputs, uint64_t step);

/// Drops the inputs for steps up to `step`, and that one.
void wf_inputs_drop_through(wf_inputs *inputs, uint64_t step);

#endif
