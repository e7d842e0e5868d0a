// A ring of snapshots of the recent past, within a budget of memory.
#ifndef SAMPLES_COMMON_REWIND_H
#define SAMPLES_COMMON_REWIND_H

#include <weft/weft.h>

enum { REWIND_SLOTS = 600 }; ///< Ten seconds, if the budget allows a snapshot for every step.

typedef struct rewind_slot {
    weft_snapshot snapshot;
    uint64_t step;
    size_t bytes;
} rewind_slot;

/// Zero it, then set `world` and `budget`. Its snapshots go with the world.
typedef struct rewind_ring {
    weft_world *world;
    size_t budget; ///< Bytes, reckoning each snapshot at the size of the world's storage.
    size_t bytes;
    /// Oldest first. Those from `count` to `made` have been rewound over, and wait to be used
    /// again.
    rewind_slot slots[REWIND_SLOTS];
    uint32_t count, made;
} rewind_ring;

/// Call it before each step. A large world is kept only every few steps, and one larger than the
/// budget not at all.
bool rewind_keep(rewind_ring *ring);

/// Goes back at least `steps` steps, or as far as it can. With nothing kept it does nothing.
bool rewind_back(rewind_ring *ring, uint64_t steps);

#endif
