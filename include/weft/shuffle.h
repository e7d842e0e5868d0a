// A serial pass in random order, for models whose agents act one at a time.
#ifndef WEFT_SHUFFLE_H
#define WEFT_SHUFFLE_H

#include <weft/batch.h>

WEFT_BEGIN_C

typedef struct weft_shuffled_desc {
    weft_batch_fn *each;
    void *user; ///< What the batches carry. NULL: the system's.
    /// The order follows from this, the step, the tick and the rows' iteration order. Give each
    /// pass of a step its own.
    uint64_t seed;
    bool unfiltered; ///< As in weft_each_desc.
} weft_shuffled_desc;

/// A serial weft_batch_each that takes the rows in random order, each order as likely as any
/// other. A loop over a batch's rows, from the first, continues that order: each row sees what all
/// before it did, and commands and posts are played in that order too.
///
/// The rows are those that match when the pass starts. `first` counts the rows that came before
/// in this pass, and `ordinal` means nothing. The columns may be copies, which last until `each`
/// returns, and take as much scratch memory as the rows.
/// Refused if the system is vectorised or has a reduction: write the singleton instead.
WEFT_API weft_status weft_batch_shuffled(weft_batch *batch, const weft_shuffled_desc *desc);

WEFT_END_C

#endif
