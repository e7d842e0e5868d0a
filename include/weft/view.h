// Views: systems that run on demand between steps, and change no state, clock or hash.
//
// A view is a system of a phase that was added with `view`. It may read anything. It writes only
// transient components and singletons, and memory that it declares, and makes no commands or posts.
// Snapshots, saves and journals do not know of it.
#ifndef WEFT_VIEW_H
#define WEFT_VIEW_H

#include <weft/system.h>

WEFT_BEGIN_C

/// Runs a view phase, or with a null one all of them in order, on the world's threads. `dt` is the
/// batches', and is refused if negative or not finite. Between steps only. Pointers from weft_edit
/// expire. After an error it goes on to its end, and returns the first.
WEFT_API weft_status weft_view_run(weft_world *world, weft_phase phase, float dt);

/// The lists have no stated order, and last until the callback returns.
typedef struct weft_entity_changes {
    const weft_entity *appeared; ///< They match the view's terms, and did not at its last run.
    const weft_entity *vanished; ///< They did then, and do not now. They may be dead.
    uint32_t appeared_count, vanished_count;
} weft_entity_changes;

/// For a view that has `tracks_entities`; empty, with an error, in any other system. At its first
/// run every matching entity has appeared. Restores and loads count as any other change does.
WEFT_API weft_entity_changes weft_batch_entity_changes(weft_batch *batch);

WEFT_END_C

#endif
