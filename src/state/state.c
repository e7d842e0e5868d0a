// The lifetime of what hashes and snapshots keep, and how their work is spread.
#include "state/state.h"

#include "core/spread.h"
#include "schedule/resets.h"
#include "state/journal/journal.h"
#include "state/parts/outside.h"
#include "state/snapshot/snapshot.h"

// A core copies or hashes about this many bytes in a nanosecond, from its cache.
enum { BYTES_PER_NS = 24 };

weft_status wf_state_init(weft_world *world, wf_line_fn *run_line) {
    world->state = wf_alloc(&world->allocator, sizeof *world->state);
    if (!world->state) return wf_no_memory(world, "creating a world");
    world->state->run_line = run_line;
    world->state->piece_slabs = (wf_slabs){wf_round_up(sizeof(wf_piece), WF_LINE), WF_LINE};
    return WEFT_OK;
}

void wf_state_shrink(weft_world *world) {
    wf_snapshots_shrink(world);
    wf_outsides_shrink(world);
    wf_digests_free(world);
    wf_bins_drain(&world->allocator, &world->state->bins);
}

void wf_state_free(weft_world *world) {
    if (!world->state) return;
    wf_replay_free(world);
    wf_snapshots_free(world);
    wf_outsides_free(world);
    wf_resets_free(world);
    wf_state_shrink(world);
    wf_free(&world->allocator, world->state, sizeof *world->state);
    world->state = NULL;
}

void wf_state_spread(const weft_world *world, uint32_t count, size_t bytes, weft_range_fn *run,
                     void *user) {
    wf_spread(world, count, bytes / BYTES_PER_NS, run, user);
}
