// The naive model of a world: an allocation for each entity, and no code from the library.
#ifndef TESTS_MODEL_NAIVE_H
#define TESTS_MODEL_NAIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/// A growable array; zeroed is empty.
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *at;                                                                      \
        uint32_t count, capacity;                                                                  \
    }
#define PUSH(list, ...)                                                                            \
    ((list).at = list_room((list).at, (list).count, &(list).capacity, sizeof *(list).at),          \
     (list).at[(list).count] = (__VA_ARGS__), (void)(list).count++)
/// Gives a list that was copied by assignment an array of its own.
#define UNSHARE(list)                                                                              \
    ((list).at = list_copy((list).at, (list).count * sizeof *(list).at),                           \
     (void)((list).capacity = (list).count))
void *list_room(void *items, uint32_t count, uint32_t *capacity, size_t size);
void *list_copy(const void *items, size_t size);

/// The components, in the order in which they are registered.
typedef enum kind {
    PREFAB,
    DISABLED,
    TRAIL, // the two buffers
    BAG,
    TEAM, // the two shared ones
    STYLE,
    POINT,
    WORD,
    ODD,
    LINK,
    SPLIT,
    LANES,
    MARK,
    SWITCH,
    HEALTH,
    OWNED,
    CACHE, // transient
    ALIGNED,
    LARGE,
    WATCHED, // its observers add and remove ECHO
    ECHO,
    SPROUT, // its observer spawns a child, and points LINK at that
    DOOM,   // its observer destroys the entity
    KINDS,
} kind;

#define BIT(kind) (1U << (kind))

enum {
    BUFFERS = BIT(TRAIL) | BIT(BAG),
    SHARED = BIT(TEAM) | BIT(STYLE),
    SPLITS = BIT(SPLIT) | BIT(LANES),
    HOOKED = BIT(OWNED) | BIT(CACHE),
    TAGS = BIT(PREFAB) | BIT(DISABLED) | BIT(MARK) | BIT(SWITCH) | BIT(ECHO) | BIT(DOOM),
    ENABLEABLE = BIT(BAG) | BIT(STYLE) | BIT(LANES) | BIT(SWITCH) | BIT(HEALTH),
    REFERRING = BIT(TRAIL) | BIT(LINK) | BIT(SPLIT),
    OBSERVED =
        BIT(TRAIL) | BIT(TEAM) | BIT(SPLIT) | BIT(OWNED) | BIT(WATCHED) | BIT(SPROUT) | BIT(DOOM),
};

static inline bool among(uint32_t set, uint32_t member) {
    return set >> member & 1;
}

/// The model's own number for an entity. Zero is nobody.
typedef uint32_t name;
typedef LIST(name) names;

/// One value or buffer element, whose bytes all follow from the seed. Zeroed is the default.
typedef struct item {
    uint32_t seed;
    name ref;
} item;

/// A value in a call. Buffer elements, and values for each entity, count up from `first`.
typedef struct given {
    kind kind;
    item first;
    uint32_t elements;
    bool per_entity;
} given;

item given_item(const given *value, uint32_t index);

typedef enum verb { SPAWN, DESTROY, ADD, SET, APPEND, REMOVE, ENABLE, PARENT, POST } verb;
enum { MOST_GIVEN = 7 };

typedef struct change {
    verb verb;
    name entity; // or the prefab, or a message's target
    name parent;
    name first;     // of the `count` names that a spawn gives its entities
    uint32_t count; // or a message's channel
    uint32_t value_count;
    given values[MOST_GIVEN];
    bool on;
    uint64_t step; // of a message
} change;

typedef enum outcome { DONE, DEAD, LACKING, LOOP, FULL } outcome;

/// The parallel systems that record commands, in order. The follower runs after the first two, and
/// may use their provisional handles.
enum { FOLLOWER = 2, WORKER, SOURCES };

typedef struct being {
    uint32_t has, off, changed; // sets of kinds
    item values[KINDS];
    LIST(item) buffers[2];
    name parent;
    names children;
    bool had_children;
    uint32_t place; // among the living
    uint64_t group; // its key
    uint32_t row;
    uint64_t visit;            // the last pass over a query that met it
    uint32_t speaker[SOURCES]; // where to look for the commands that its row records
} being;

enum { CHUNK_ROWS = 1024 };

typedef struct group {
    uint64_t key;
    names rows;
} group;

/// The rows of one group that a bulk change takes.
typedef struct selection {
    names rows;
    bool whole;
} selection;

typedef struct letter {
    uint32_t channel;
    item content;
    name target;
    uint64_t step, key;
} letter;
typedef LIST(letter) letters;

enum { HITS, NEWS, CHANNELS, HITS_CAPACITY = 12, HITS_BUDGET = 3, NEWS_CAPACITY = 40 };

typedef struct mailbox {
    letters unread, waiting;
    uint64_t delivered, dropped;
    uint32_t spent;
    bool read; // its one reader is enabled
} mailbox;

typedef enum watching { UNWATCHED, WATCHING, REACTING } watching;

typedef struct naive {
    LIST(being *) beings;   // by name; NULL unless alive
    LIST(uint64_t) handles; // by name; zero if it was never spawned
    names living;
    names holders;        // by entity index, the last name that had it
    LIST(uint64_t) freed; // the last ids of the indices that are free
    LIST(group) groups;   // those with rows, in iteration order
    item singletons[KINDS];
    uint32_t singletons_set;
    item cells[KINDS]; // of each lattice, the last
    uint32_t lattices_set;
    mailbox mailboxes[CHANNELS];
    uint64_t step, skipped;
    watching watching;
    uint32_t skipping; // the kinds that have an observer which skips prefabs
    bool listening;

    // These last no longer than one operation.
    LIST(change) reactions;
    letters heard;     // by a listener
    uint64_t observed; // the sum of `observation` over the observers' calls
} naive;

void naive_init(naive *state, watching observers);
naive naive_copy(const naive *state);
void naive_free(naive *state);

/// The first of `count` new names.
name naive_names(naive *state, uint32_t count);

/// Makes a change, but not yet those with which observers answer it.
outcome naive_change(naive *state, const change *what);
/// The same for many entities.
void naive_bulk(naive *state, const selection *chosen, change what);
void naive_react(naive *state);
/// A change and the answers to it, as for a command: a dead entity is counted, and is no error.
outcome naive_play(naive *state, const change *what);

uint32_t naive_subtree_size(const naive *state, name root);

/// `word` is the low byte of the value's seed, or a buffer's length. `of` is a kind, plus KINDS for
/// an observer that skips prefabs.
uint64_t observation(uint32_t of, bool added, uint32_t word);

uint32_t naive_capacity(uint32_t channel);
outcome naive_accept(naive *state, letter message, bool at_once);
/// Counts the step, renews the budgets, and delivers the waiting messages that are due.
void naive_begin_step(naive *state);

#endif
