// What stands between a batch and a kernel that Numba has compiled.
//
//   wp_kernel.plans ── wp_run, for each batch ──▶ wp_slot[] ──▶ entry ──▶ the kernel's arguments
//
// A *plan* says how to fill one *slot* from a batch. The entry, which weft/_numba/entry.py
// generates, turns each slot into an array, a value, or a *handle*: a pointer to the slot, whose
// methods make the calls at the end of this file.
#ifndef WP_KERNEL_H
#define WP_KERNEL_H

#include "draws.h"

#include <weft/act.h>
#include <weft/link.h>
#include <weft/weft.h>

typedef enum wp_role {
    WP_HANDLE,   // nothing to fetch before the kernel runs
    WP_ENTITIES, // the first slot, from which the kernel's batch is made too
    WP_COLUMN,
    WP_LANE,  // the field at `offset`
    WP_VALUE, // a shared value, a singleton or a partial
    WP_CELLS,
    WP_OCCUPANTS,
    WP_SCATTER,
    WP_CLAIM, // the targets; the next slot is a WP_PRIORITIES
    WP_PRIORITIES,
    WP_DEATHS,
    WP_DRAWS,
    WP_NEWBORN, // follows the handle of the births, which fills it
} wp_role;

typedef struct wp_plan {
    wp_role role;
    uint32_t term;
    size_t size;              // of a value, or of a scattered number
    size_t offset, lane_size; // of a field
    uint32_t lane_count;
    uint64_t number; // a claim's salt, a component's or a link's id, or how many WP_NEWBORN follow
    bool write;
    bool by_entity; // targets are entities, and not cells
    bool shuffle;   // for a claim
    bool by_tick;   // draws are keyed by the tick, and not the step
} wp_plan;

typedef struct wp_slot {
    weft_batch *batch;
    const wp_plan *plan;
    void *data;
    int64_t count;
    int64_t stride;             // from one lane of an array field to the next
    int64_t sizes[3], wraps[3]; // of a lattice, x first
    uint64_t seed, step;        // of draws
    const void *found;          // what the last call that returned a count has counted
    union {
        weft_cells cells;
        weft_occupants occupants;
        void *targets; // of a scatter's waiting values, which are `data` and `count`
    } of;
} wp_slot;

typedef struct wp_kernel {
    weft_each_desc pass;           // for wp_pass; its seed is a salt
    void (*entry)(wp_slot *slots); // for wp_run
    const wp_plan *plans;
    uint32_t plan_count;
    uint32_t seed_term; // reads the world's seed, if anything needs that
} wp_kernel;

/// Callbacks of a system whose `user` is a wp_kernel.
void wp_run(weft_batch *batch);
void wp_pass(weft_batch *batch);

/// Fails the step if the number is too low for an entity, as that of a row is.
void wp_expect_entity(weft_batch *batch, uint64_t entity);

// For handles. Every parameter is 64 bits wide, so that Numba needs no other types. A count is -1
// if there is no such row or entity, and an address is NULL if memory ran out.

int64_t wp_row_buffer(wp_slot *slot, int64_t row);
int64_t wp_look_up(wp_slot *slot, uint64_t entity);
int64_t wp_look_up_buffer(wp_slot *slot, uint64_t entity);
int64_t wp_occupants(wp_slot *slot, int64_t cell);
/// The values are those of the targets.
int64_t wp_targets(wp_slot *slot, uint64_t entity);
int64_t wp_sources(wp_slot *slot, uint64_t entity);
int64_t wp_link_values(wp_slot *slot, uint64_t entity);

void *wp_edit_cell(wp_slot *slot, int64_t cell);
int64_t wp_around(wp_slot *slot, int64_t cell, int64_t radius, uint32_t *out, int64_t capacity);

/// Where to store the number that is scattered to the target.
void *wp_put(wp_slot *slot, uint64_t target);

/// As in weft_births_desc. It fills the WP_NEWBORN slots, and so works once in a batch.
int64_t wp_spawn(wp_slot *slot, const uint32_t *parents, int64_t count);

/// Room for `count` values, until the kernel returns.
void *wp_scratch(wp_slot *slot, int64_t count);
void wp_defer_add(wp_slot *slot, uint64_t entity);
void wp_defer_remove(wp_slot *slot, uint64_t entity);
void wp_defer_set(wp_slot *slot, uint64_t entity, const void *values, int64_t count);
void wp_defer_set_link(wp_slot *slot, uint64_t source, uint64_t target, const void *value);
void wp_defer_remove_link(wp_slot *slot, uint64_t source, uint64_t target);

/// As wp_draw_one, with the key of the slot.
double wp_draw(wp_slot *slot, uint64_t entity, int64_t stream, int64_t kind, int64_t whole,
               double real);

/// Fails the step with the Python exception that is set, and clears it. The caller holds the GIL.
void wp_fail(wp_slot *slot);

#endif
