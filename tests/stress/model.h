// One round of the model test: a world, its naive model, and the operations made on both.
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "stress/model_naive.h"
#include "support/hooks.h"
#include "support/stress.h"
#include "support/validate.h"

#include <weft/save.h>
#include <weft/weft.h>

#define CHECK(condition) ((condition) ? (void)0 : model_fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == WEFT_OK)
_Noreturn void model_fail(const char *file, int line, const char *what);

enum { LARGEST = 4100, MOST_TERMS = 6, SHAPES = 5, MOMENTS = 3, INDEXES = 4 };

/// A value is an entity if it refers to one, then `payload` bytes, then padding up to `size`.
typedef struct layout {
    const char *name;
    uint32_t size, align, payload;
} layout;
extern const layout layouts[KINDS];

typedef struct clause {
    kind kind;
    weft_term_kind role;
    uint32_t flags;
    bool equals; // only shared values with this seed match
    uint32_t seed;
} clause;

/// Random terms, as two queries and a system.
typedef struct shape {
    struct model *model;
    clause clauses[MOST_TERMS];
    uint32_t count;
    weft_query reading, writing; // the first writes nothing, so it leaves no stamps
    weft_system system;
} shape;

/// A snapshot or a save, and what was true when it was made.
typedef struct moment {
    weft_snapshot snapshot;
    weft_blob save;
    bool taken;
    naive state;
    uint64_t hash;
} moment;

/// A row for which a system records some of the waiting changes.
typedef struct speaker {
    name who;
    uint32_t source, count, first;
    name spawned;
} speaker;

/// A system over every entity, which only records commands.
typedef struct recorder {
    struct model *model;
    bool active;
} recorder;

/// What readers and listeners have been given.
typedef struct sighting {
    uint32_t channel, seed;
    weft_entity from, target;
} sighting;
typedef LIST(sighting) sightings;

typedef struct model {
    uint64_t random;
    uint32_t population;      // that the round hovers around
    uint32_t palette;         // the kinds that it uses
    uint32_t longest_stretch; // of commands from one system
    bool fences;              // changes may involve parents and prefabs
    bool flaky;               // some allocations and copies fail

    weft_world *world;
    test_heap heap;
    test_log log;
    stamp_history stamps;
    weft_component components[KINDS];
    struct callback_user {
        struct model *model;
        kind kind;
    } users[KINDS];
    _Atomic int64_t owned, copies_left;
    uint64_t observed;
    uint64_t open_call; // see check_turn
    bool *told_at_end;  // by entity index, while the world is being destroyed
    weft_observer skipping[KINDS];
    weft_query everyone;
    shape shapes[SHAPES];
    moment moments[MOMENTS];
    weft_index indexes[INDEXES]; // null in some rounds
    LIST(weft_entity) searched;  // by a system, at the end of the last step

    naive state;
    LIST(change) waiting; // recorded, and not yet played
    names provisional;    // that the next command may use
    uint32_t unborn;      // entities that the waiting changes spawn
    uint64_t visit;

    weft_channel channels[CHANNELS];
    weft_system readers[CHANNELS], inbox_readers[CHANNELS];
    sightings by_row;
    bool no_backlog; // the readers of hits miss what comes in the steps that they skip
    letters incoming, inputs;
    sightings heard, read;

    // The running step.
    const shape *active;
    recorder recorders[WORKER];
    LIST(speaker) speakers;
    uint32_t write_seed;
    _Atomic uint32_t rows_met;
    weft_status first_error;
    kind filtered; // by the system with a change filter
    kind gate;     // whose enable bit hides rows from that system; KINDS if none
    bool gate_on;  // it sees the rows that have the gate switched on, or else all the others
    LIST(weft_entity) passed;
} model;

static inline uint32_t roll(model *m, uint32_t bound) {
    return stress_below(&m->random, bound);
}

static inline weft_entity handle_of(const model *m, name who) {
    return (weft_entity){m->state.handles.at[who]};
}

// model.c

/// Counts an operation, and names it for the report of a failure.
void count_operation(const char *what);
/// In a flaky round, may make an allocation or a copy of the next call fail.
void tempt_fate(model *m);
/// True if that is why the call failed. Checks that it logged one message if it failed, or none.
bool was_struck(model *m, weft_status status);
weft_status status_of(outcome result);

// model_values.c

void register_components(model *m);
/// Writes a value. That of a hooked kind borrows `*seed`.
void encode(const model *m, kind of, const item *value, void *out);
bool is_value(const model *m, kind of, item expected, const void *bytes);
bool is_entity(const model *m, name expected, weft_entity found);
/// What an observer reports of a value: see `observation`.
uint32_t observed_word(kind of, const void *value);

// model_observers.c

void add_second_observer(model *m, kind of);
void check_turn(model *m, weft_entity entity, kind of, bool opens);
/// At the world's end, checks that no ancestor of the entity has been told yet.
void check_teardown_order(model *m, weft_entity entity);
/// Adds or removes an observer that skips prefabs, or registers a component again.
void change_registrations(model *m);

// model_changes.c

/// A kind of the palette that is in `set`, or KINDS if there is none.
kind pick_kind(model *m, uint32_t set);
/// Mostly a live entity. `provisional` allows those that wait to be spawned.
name pick_entity(model *m, bool provisional);
given pick_value(model *m, kind of);
change pick_change(model *m, bool deferred);
weft_value make_value(const model *m, const given *value, uint32_t count);
void free_value(weft_value value);
/// Records a change, from any thread, and notes its provisional handles.
weft_status record(model *m, weft_commands *commands, const change *what);
/// Notes that a change has been, or is about to be, recorded.
void note_waiting(model *m, const change *what);
void defer_change(model *m, weft_commands *commands);
/// Plays the waiting changes on the model, and returns their first error.
weft_status play_waiting(model *m);
weft_status change_directly(model *m);
void change_in_place(model *m);
void flush(model *m);

// model_commands.c

void add_recorders(model *m);
/// Records a stretch of the world's own commands.
void defer_stretch(model *m);
/// Decides what the rows of the recorders and the active worker record in the next step.
void plan_commands(model *m);
/// NULL if the entity's row records nothing for that system.
const speaker *speaker_of(const model *m, uint32_t source, weft_entity entity);
/// The system's post terms start at `first_channel`.
void record_planned(model *m, uint32_t source, weft_batch *batch, uint32_t first_channel);

// model_check.c

/// Checks the counters and the observers' calls.
void check_counts(model *m);
/// NULL unless the model has that entity alive.
being *being_of(const model *m, weft_entity handle, name *who);
void check_entity(model *m, name who);
void check_everything(model *m);
/// Checks the id in every row, and where each chunk ends.
void check_order(model *m);

// model_queries.c

void make_shape(model *m, uint32_t index);
/// In iteration order. The caller frees the list.
names list_matches(const model *m, const shape *terms);
/// Compares a batch with the model, and then writes to both unless `write_seed` is zero.
void visit_batch(model *m, const shape *terms, weft_batch *batch, uint32_t write_seed);
void loop_over(model *m, const shape *terms, bool writing);
void change_in_bulk(model *m);

// model_rows.c

void add_indexes(model *m);
void check_index(model *m);
/// Checks what the last step's system found.
void check_searched(model *m);
/// Reads, writes or sorts the rows of a query, all at once.
void use_rows(model *m);

// model_steps.c

void add_systems(model *m);
weft_system add_worker(model *m, shape *terms, const weft_term *list, uint32_t count);
void step(model *m);

// model_messages.c

void add_channels(model *m);
void post_in_batch(const model *m, weft_batch *batch, uint32_t term, const change *what);
void use_messages(model *m);
/// Starts a step in the model, and returns the first error of its deliveries.
weft_status deliver_arrivals(model *m);
/// `stepped` if the readers have had their turn.
void check_messages(model *m, bool stepped);

// model_moments.c

void keep_moment(model *m);
void return_to_moment(model *m);
void manage_memory(model *m);

#endif
