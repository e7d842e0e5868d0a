// Playing a window of commands on many threads, with the result of playing them one by one.
//
//   pass            parallel by   what it does
//   plan_read.c     stretch       finds each command's entity, and what the command would do to it
//   plan_chain.c    entity        corrects that for entities with several commands; finds the fence
//   plan_sort.c     stretch       sorts the arrivals and departures by group
//   apply.c         group         works out every row's place on indices; one more item gives ids
//   apply_build.c   stretch       builds the rows that arrive, and writes the values
//   apply.c         range of rows moves rows into the gaps
//
// A fence is a command that must keep its serial place: it runs the user's code, changes the
// hierarchy, copies a prefab, needs memory of its own or is an error. A window ends at its first
// fence. Nothing observable changes before apply.c, so a plan can be given up until then.
//
// Links move no row. The item that gives ids changes them too, since it alone knows who is alive at
// each command.
#ifndef WF_COMMAND_PLAN_H
#define WF_COMMAND_PLAN_H

#include "command/handle.h"
#include "store/rows_reorder.h"

#define WF_NO_EFFECT UINT32_MAX

enum {
    // A larger spawn is a fence: filling columns costs a tenth of what planning each entity would.
    WF_MOST_PLANNED_COPIES = 16,
    WF_MOST_BUCKETS = 64,
};

typedef enum wf_outcome {
    WF_DOES_NOTHING,
    WF_IS_SKIPPED, // its entity is dead
    WF_WRITES,
    WF_SWITCHES,
    WF_SPAWNS,
    WF_DESTROYS,
    WF_ADDS,
    WF_REMOVES,
    WF_RESHARES, // gives a shared component another value
    WF_LINKS,    // makes or ends a link
    // No effect before the window's end is left with either of these.
    WF_LACKS_GROUP, // it leads to a group, or along an edge, that has yet to be made
    WF_IS_FENCE,
} wf_outcome;

/// What one command does to one entity. An effect's index gives its place in serial order.
typedef struct wf_effect {
    wf_command *command;
    weft_entity entity;  // provisional if it is spawned in this window
    wf_group *from, *to; // NULL where the entity is not alive
    uint32_t row;        // in `from`, if this is the first effect on an entity that was alive
    uint32_t next;       // on the same entity
    uint32_t entered;    // the earlier effect that brought the entity into `from`, if any
    uint32_t list;       // of an arrival: the wf_event_list that it is among...
    uint32_t arrival;    // ...and its number there
    uint8_t outcome;     // a wf_outcome
    uint8_t copy;        // which of its spawn's entities this is
    bool first;          // no earlier effect is on the same entity
    bool dooms;          // by now a link may make the entity's death destroy a source
} wf_effect;

/// Commands that lie end to end in one stream.
typedef struct wf_section {
    wf_stream *stream;
    size_t begin, end;
    uint32_t sequence; // of the first entity that it spawns
    uint32_t first_effect;
} wf_section;

/// Successive sections, which one thread takes together. Its share of each of the plan's arrays
/// starts at a multiple of `first_effect`.
typedef struct wf_stretch {
    _Alignas(WF_LINE) uint32_t first_section, end_section;
    uint32_t first_effect, end_effect;
    wf_command *fence; // at which reading stopped
    uint32_t list_count, life_count, spawns, skipped;
    uint32_t failed; // the first effect whose buffer could not grow
    weft_status failure;
    uint32_t starts[WF_MOST_BUCKETS + 1]; // of each bucket's keys
} wf_stretch;

/// An effect, as the bucket of its entity sees it.
typedef struct wf_key {
    uint32_t hash;
    uint32_t effect : 31, unsettled : 1; // it needs a look even if it is its entity's only one
} wf_key;

/// The entities whose hashes start with the same bits.
typedef struct wf_bucket {
    _Alignas(WF_LINE) uint32_t stretch, key; // where it goes on
    uint32_t *table, mask;                   // the key of each entity's last effect, plus one
    uint32_t stop;                           // the effect that it has stopped at, if any
} wf_bucket;

enum { WF_ARRIVES = -1, WF_DEPARTS_AGAIN = -2 };

/// A row's arrival in a group, or its departure.
typedef struct wf_event {
    uint32_t effect; // for WF_DEPARTS_AGAIN, that of its arrival
    int32_t row;     // that it had before the window, or one of the two above
} wf_event;

/// One stretch's events in one group.
typedef struct wf_event_list {
    wf_group *group;
    uint32_t first, count, arrivals;
    uint32_t next;                   // the group's next list
    uint32_t reorder, first_arrival; // the group's, and how many arrive in earlier stretches
} wf_event_list;

/// A birth, which takes an id for its stream, a death, or a change to a link.
typedef struct wf_life {
    wf_stream *stream;  // NULL unless it is a birth
    weft_entity entity; // that dies
    wf_command *link;
} wf_life;

typedef struct wf_planned_group {
    _Alignas(WF_LINE) wf_reorder reorder;
    uint32_t first_list, last_list;
    uint32_t first_name; // among those of all groups
    uint32_t filled_at;  // the last effect that found it empty, if any
} wf_planned_group;

/// Only its memory and `window` are kept from one window to the next.
typedef struct wf_plan {
    weft_world *world;
    uint32_t threads;
    uint32_t command_ns; // what direct playback would take for one; at least 1
    uint32_t window;     // how many effects to read next time
    uint32_t end;        // effects from here on are not played
    wf_command *fence;
    WF_VEC(wf_section) sections;
    wf_command *failed_link; // the first for which memory ran out
    WF_VEC(wf_group *) made; // for this window, and pinned

    wf_bytes arrays, group_arrays; // hold what follows
    wf_stretch *stretches;
    uint32_t stretch_count, bucket_count, group_count, name_count;
    wf_bucket *buckets;
    wf_effect *effects;
    wf_key *keys;
    uint32_t *tables; // four entries for each effect
    wf_event *events; // two for each effect, as are the next
    wf_event_list *lists;
    wf_life *lives;
    uint32_t *indices; // six for each effect, for the groups to be reordered on
    wf_planned_group *groups;
} wf_plan;

/// The smallest power of two above `count`.
WF_INLINE uint32_t wf_table_length(uint32_t count) {
    return count ? 2U << (31 - __builtin_clz(count)) : 1;
}

/// Decides what a command does to an entity that is in `from`. It changes only the effect.
void wf_effect_decide(const weft_world *world, wf_effect *effect, wf_group *from);

/// Makes and pins the group that an effect lacks. On failure the effect becomes a fence.
void wf_effect_make_group(wf_plan *plan, wf_effect *effect);

// The passes, in order. Each weft_range_fn takes the plan.
weft_range_fn wf_plan_read;
/// Sets `end` and `fence`.
void wf_plan_chain(wf_plan *plan);
weft_range_fn wf_plan_sort;
/// False, with nothing changed, if there is not the memory for it.
bool wf_plan_apply(wf_plan *plan);
weft_range_fn wf_plan_build;

/// Runs a pass, which takes about this long for each effect.
void wf_plan_spread(wf_plan *plan, uint32_t items, uint32_t effect_ns, weft_range_fn *run);

#endif
