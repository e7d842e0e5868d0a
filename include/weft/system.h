// Systems, and the phases that they run in. All of these calls are for the time between steps.
//
// A step has the result of running its systems one after another, in order. Systems whose terms do
// not conflict may overlap.
#ifndef WEFT_SYSTEM_H
#define WEFT_SYSTEM_H

#include <weft/batch.h>
#include <weft/term.h>

WEFT_BEGIN_C

// The phases that every world has, in order. Commands and posts take effect at the end of each.
// Their names are "early", "fixed", "update" and "late".
// clang-format off
#define WEFT_PHASE_EARLY (WEFT_LITERAL_(weft_phase){1})
#define WEFT_PHASE_FIXED (WEFT_LITERAL_(weft_phase){2}) ///< Once for each tick that is due.
#define WEFT_PHASE_UPDATE (WEFT_LITERAL_(weft_phase){3})
#define WEFT_PHASE_LATE (WEFT_LITERAL_(weft_phase){4})
// clang-format on

typedef struct weft_phase_desc {
    const char *name; ///< Unique in the world.
    /// Give at most one; the phase goes right next to it. With neither it goes last, or last among
    /// the fixed phases.
    weft_phase before, after;
    /// Runs once for each tick. The fixed phases stand together, and each tick runs all in order.
    bool fixed;
    /// Runs in weft_view_run, and never in a step: see view.h. View phases come after all others.
    bool view;
} weft_phase_desc;

/// Adding a name again returns the phase that has it, and logs a message if that is not where
/// `desc` asks. Null on failure, such as a known name with another `fixed` or `view`.
WEFT_API weft_phase weft_phase_add(weft_world *world, const weft_phase_desc *desc);

/// Gets a batch with no rows, through which it may read singletons, lookups and messages.
typedef bool weft_condition_fn(weft_batch *batch);
typedef void weft_system_event_fn(weft_world *world, void *user);

typedef struct weft_system_desc {
    const char *name; ///< Unique in the world. Saves match systems by it. NULL: a numbered one.
    weft_term terms[WEFT_INLINE];
    const weft_term *term_list; ///< In place of `terms`.
    uint32_t term_count;

    // Give exactly one of these three.
    /// Called for every batch, in parallel. If no term picks rows, every entity matches.
    weft_batch_fn *each;
    weft_batch_fn *once; ///< Called once. It may use weft_batch_each, and jobs that it waits for.
    /// Called once, alone, on the stepping thread. It may change `batch->world` directly.
    weft_batch_fn *exclusive;
    void *user;

    weft_phase phase; ///< Null: WEFT_PHASE_UPDATE.
    /// Systems of the same phase. Otherwise the order is that in which they were added.
    weft_system before[4], after[4];
    const weft_system *before_list, *after_list; ///< In place of `before` and `after`.
    uint32_t before_count, after_count;

    /// Runs when the step's number, or the tick's in a fixed phase, is a multiple of this. Zero: 1.
    /// dt stays that of one step, unless `dt_since_last_run` is set.
    uint32_t every;
    /// Called before each run. If it returns false, the system is skipped, and changes and messages
    /// wait for the next run.
    weft_condition_fn *condition;

    uint32_t batch_rows; ///< Most rows in a batch, for costly rows. Zero: a whole chunk.
    /// The kernel gets aligned columns that it may read and write up to the next multiple of
    /// WEFT_PADDED_ROWS, and honours weft_batch.mask. `batch_rows` must be such a multiple.
    bool vectorised;
    /// Each row's result depends on that row alone, and the system makes no commands, posts or
    /// reductions. Chains of such systems run a few rows at a time, while those are in cache.
    bool row_pure;
    bool on_stepping_thread; ///< Every call is made on the thread that called weft_step.
    bool disabled;

    /// Called when the system is added or enabled, and when it is disabled, removed or its world
    /// destroyed. They may change the world as an exclusive system may, except when a restore or a
    /// load switches the system: then they may only read it.
    weft_system_event_fn *start, *stop;
    void (*release)(void *user); ///< Called last of all, if the system was added.

    /// The dt of its batches and of its condition is the time since it last ran, or was added or
    /// enabled. In a fixed phase that is whole ticks. Snapshots and saves keep it.
    bool dt_since_last_run;
    /// For a view that runs once or exclusively: see weft_batch_entity_changes.
    bool tracks_entities;
} weft_system_desc;

/// Null on failure, such as terms that would race or an ordering cycle.
WEFT_API weft_system weft_system_add(weft_world *world, const weft_system_desc *desc);
WEFT_API weft_status weft_system_remove(weft_world *world, weft_system system);

/// Null, with no message, if no system has that name.
WEFT_API weft_system weft_system_find(const weft_world *world, const char *name);

/// A disabled system does not run, and messages are not kept for it. Snapshots, saves and journals
/// hold which systems are enabled.
WEFT_API weft_status weft_system_enable(weft_world *world, weft_system system, bool enabled);

/// Takes `user` and all the callbacks from `desc`, folds included, and ignores the rest of it. It
/// must give the same one of `each`, `once` and `exclusive`, and a term that had a fold needs one.
/// No callback is called, so the old ones may be unloaded.
WEFT_API weft_status weft_system_rebind(weft_world *world, weft_system system,
                                        const weft_system_desc *desc);

WEFT_END_C

#endif
