// Waking change filters for the transient values that a load or a restore has reset.
//
// A run that was never rolled back has no such batches, so they must leave the state alone:
//
// - Only a system that declares no write but to transient data is woken.
// - The chunk's change numbers do not say that it was reset, since every filter reads those. Each
//   transient component has *marks* of its own, by chunk id, which are no part of the state.
// - A woken batch writes marks in place of change numbers, so it wakes only other such systems.
// - Its commands and its changes to enable bits are dropped.
//
// A mark is a change number, so it is compared with a system's last run. A restore puts the clock
// back, and therefore dates anew the marks that some system has yet to see.
#ifndef WF_SCHEDULE_RESETS_H
#define WF_SCHEDULE_RESETS_H

#include "schedule/schedule.h"

typedef struct wf_resets {
    WF_VEC(uint64_t) marks; // by chunk id; its count is not used

    // For the length of one load or restore.
    uint64_t seen; // the least last run of the systems to wake; UINT64_MAX if there are none
    bool unseen;   // some mark is above that
} wf_resets;

/// The first step of a load or a restore that brings chunk ids below `id_count`. It changes nothing
/// observable. False if memory ran out.
bool wf_resets_reserve(weft_world *world, uint32_t id_count);

/// As it commits, and before the systems are restored. `change` is the clock's from then on, and
/// `all` says that every transient value is reset.
void wf_resets_begin(weft_world *world, uint64_t change, bool all);

/// After that, on any thread: the chunk with this id gets other rows, and `reset` says that some of
/// them get the component's default.
void wf_resets_note(const weft_world *world, const wf_component *component, uint32_t id,
                    uint64_t change, bool reset);

void wf_resets_free(weft_world *world);

/// Whether marks can wake the system's run that is about to start.
bool wf_system_wakes_on_resets(const weft_world *world, const wf_system *system);

/// For each batch of such a run, given whether the filter has passed it already. Returns whether a
/// mark alone lets it through, and sets up the run for either case.
bool wf_run_wake(wf_run *run, const wf_entry *entry, bool changed);

#endif
