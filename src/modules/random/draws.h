// What the files of random draws share: further bits for one draw, and the column's kernel.
#ifndef WEFT_MODULES_RANDOM_DRAWS_H
#define WEFT_MODULES_RANDOM_DRAWS_H

#include "../common/module.h"

#include <weft/random.h>

#define DRAW_TURN 6.28318531f

/// A float's tail is made from the 40 bits that its uniform draw leaves, which reach further than
/// 24 would.
enum { DRAW_TAIL_BITS = 40 };

/// For a draw that needs more than the 64 bits of its key's hash, which is the first state. It
/// counts in steps of an odd number and mixes the count, as SplitMix64 does.
typedef struct draw_sequence {
    uint64_t state;
} draw_sequence;

MODULE_INLINE uint64_t draw_next(draw_sequence *sequence) {
    uint64_t bits = sequence->state += UINT64_C(0x9e3779b97f4a7c15);
    return WEFT_AVALANCHE_(bits);
}

/// Fills `out` for a descriptor that has been checked. `size` is that of one element.
WEFT_KERNEL_DECLARE(void, wm_random_column,
                    (const weft_random_column_desc *desc, void *out, size_t size));

#endif
