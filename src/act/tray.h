// Trays: the scattered values or claims of one term, kept by batch until the pass ends.
//
// A batch appends items to its own tray. Each run of WF_TRAY_RUN items is sorted stably by *shard*,
// which some bits of an item's first word give, so that all items for one target are in one shard.
// A thread then takes a shard through the trays in order, and meets each target's items in the
// order in which one thread would have made them:
//
//                 shard 0   1     2    3
//   batch 0      [ . . . | . | . . . | . . ][ . . | . | | . ]       two runs
//   batch 1      [ . | . . . . | . | . ]
//
// The number of shards follows the threads, and never affects a result.
#ifndef WF_ACT_TRAY_H
#define WF_ACT_TRAY_H

#include "query/run.h"

enum { WF_TRAY_RUN = 1024, WF_MOST_SHARD_BITS = 6, WF_LARGEST_TRAY_ITEM = 24 };

typedef struct wf_tray {
    wf_bytes items;
    size_t count, sorted;
    WF_VEC(uint16_t) cuts; // for each run: where each shard starts, and then its length
    uint64_t last_rows;    // for claims: one more than the location of the last call's first row
} wf_tray;

typedef struct wf_trays {
    WF_VEC(wf_tray) list; // by stream
    uint32_t item_size;   // 8, 16 or 24
    uint32_t shard_bits, shard_shift;
    bool used, failed; // set atomically; `failed`: memory ran out in this pass
} wf_trays;

/// Chooses enough shards for work of this length, and at least `least`. The trays must be empty.
void wf_trays_shard(const weft_world *world, wf_trays *trays, uint64_t ns, uint32_t least);

/// False if memory ran out.
bool wf_trays_reserve(const weft_world *world, wf_trays *trays, uint32_t streams);

/// The batch's tray, with room for `count` more items. NULL, with a report, if memory ran out.
wf_tray *wf_tray_open(wf_run *run, wf_trays *trays, uint32_t count);

WF_INLINE void *wf_tray_item(const wf_trays *trays, const wf_tray *tray, size_t index) {
    return tray->items.data + index * trays->item_size;
}

/// Counts in the items that have been written past the tray's end.
void wf_tray_add(const wf_trays *trays, wf_tray *tray, uint32_t count);

uint64_t wf_trays_count(const wf_trays *trays);

/// Sorts what is left unsorted, which a walk through one shard needs.
void wf_trays_sort(const weft_world *world, wf_trays *trays, uint64_t count);

#define WF_ALL_SHARDS UINT32_MAX

/// Items that lie end to end, and the place of a walk through a shard's. Start it as `{shard}`.
typedef struct wf_tray_walk {
    uint32_t shard;
    uint32_t count; // at most WF_TRAY_RUN, and never zero
    char *items;
    uint32_t tray;
    size_t next_run;
} wf_tray_walk;

/// False at the end.
bool wf_trays_next(const wf_trays *trays, wf_tray_walk *slice);

void wf_trays_clear(wf_trays *trays);
void wf_trays_free(const weft_world *world, wf_trays *trays);

#endif
