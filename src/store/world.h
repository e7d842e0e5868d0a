// The world's struct, who may touch it when, and how errors are reported.
#ifndef WF_STORE_WORLD_H
#define WF_STORE_WORLD_H

#include "base/map.h"
#include "base/recycle.h"
#include "base/registry.h"
#include "jobs/bridge.h"

#include <pthread.h>
#include <weft/world.h>

typedef struct wf_component wf_component;
typedef struct wf_archetype wf_archetype;
typedef struct wf_group wf_group;
typedef struct wf_chunk wf_chunk;

/// What calls on the world may do at the moment.
typedef enum wf_lock {
    WF_OPEN,      // between steps, or in an exclusive system
    WF_DEFERRING, // in an observer or a listener: changes to entities are queued
    WF_READ_ONLY,
    WF_PARALLEL, // systems are running, and reach the world through their batches
} wf_lock;

/// Time and the other counters that are part of the world's state.
typedef struct wf_clock {
    uint64_t step, tick;
    double time;
    double banked; // seconds saved up toward the next tick
    uint64_t dropped_ticks, skipped_commands;
    uint64_t change;  // the change tick that a direct write gets; above every system's last run
    uint64_t flushes; // salts the provisional handles of the world's own commands
} wf_clock;

typedef struct wf_record {
    uint32_t generation; // odd while alive; zero once retired
    uint32_t location;   // alive: chunk id and row; free: the next free index
} wf_record;

typedef struct wf_page {
    wf_record *records;
    uint64_t stamp;
} wf_page;

/// Ids are taken from the free list, newest first, and then from the end of the table.
typedef struct wf_table {
    WF_VEC(wf_page) pages; // may reach past `used`
    uint32_t used;         // records that have ever been handed out
    uint32_t alive;
    uint32_t free_head, free_count; // the head means nothing while the count is zero
    wf_slabs slabs;
} wf_table;

typedef struct wf_retired {
    void *block;
    size_t size;
} wf_retired;

enum { WF_RECIPE_VALUES = 16, WF_RECIPES = 16 };

typedef struct wf_ingredient {
    uint64_t id; // the component's handle
    const void *defaults;
    uint32_t size;
    uint8_t slot;
    bool split;
} wf_ingredient;

/// Remembers where a list of simple components leads, for creating entities one at a time.
typedef struct wf_recipe {
    wf_group *group;
    uint32_t count;
    bool lean;                                 // every value is plain, and at most four whole words
    wf_ingredient parts[WF_RECIPE_VALUES + 1]; // ended by a null id
} wf_recipe;

struct weft_world {
    uint64_t tag; // the high half of this world's handles
    wf_lock lock;
    uint32_t observers; // components that have any
    /// The content stamp that a write gets. It rises at the end of every step, snapshot, restore
    /// and load and never falls, so an earlier stamp names one content of a column or page for
    /// good. Pointers from weft_edit may still write whatever carries the present one.
    uint64_t epoch;
    uint64_t layout_version; // see weft_world_info
    wf_clock clock;
    wf_table table;
    WF_VEC(wf_component *) components; // by index; item 0 is NULL
    WF_VEC(wf_chunk *) chunks;         // the live ones by id; NULL at free ids
    WF_VEC(uint32_t) free_chunk_ids;   // this and `chunks` have room for `chunks_allocated`
    uint32_t chunks_allocated;

    /// The groups that have rows, in iteration order: that in which they last became non-empty.
    wf_group *first_group, *last_group;
    uint64_t order_serial;  // of the group that came last
    uint64_t order_version; // rises when the list changes
    uint64_t order_resets;  // rises when queries must forget the groups they know

    WF_VEC(wf_archetype *) archetypes;
    wf_map component_names, archetype_map, edges, shared_groups, shared_values;
    wf_group *unused_groups; // queries may still point at these, so only a reset frees them
    wf_bins bins;
    wf_slabs id_slabs;
    WF_VEC(wf_retired) retired; // outgrown blocks that a caller's value may still point into
    wf_bytes scratch;           // for the length of one call
    wf_map spawn_map;           // likewise
    const wf_recipe *last_recipe;
    wf_recipe recipes[WF_RECIPES];
    uint64_t shared_mark;

    bool stepping;
    bool in_callback;       // of a system's start or stop
    bool callbacks_queued;  // an observer or a listener has left commands
    bool callbacks_wrote;   // one has written entity fields in place
    uint64_t furthest_step; // the highest ever started, which a restore leaves alone
    bool resimulating;
    weft_mode mode;
    float fixed_dt;
    uint32_t max_ticks;
    weft_pool *pool, *first_pool;
    bool owns_pool;
    weft_allocator allocator;
    weft_logger logger;
    pthread_mutex_t mutex; // for rare paths that systems share, such as recording an error

    // Each of these belongs to the folder that defines it.
    struct wf_bus *bus;
    struct wf_own_commands *commands;
    struct wf_queries *queries;
    struct wf_schedule *schedule;
    struct wf_recorder *recorder; // NULL unless a journal is being recorded
    struct wf_state *state;
};

enum { WF_MESSAGE_SIZE = 1024 };

/// Whose code is running on a thread, so that an error is charged to it.
typedef struct weft_scope_ {
    const weft_world *world;
    const char *system; // NULL outside systems
    void (*report)(struct weft_scope_ *scope, weft_status status, const char *message);
} wf_scope;

/// The calling thread's innermost scope, or NULL. A job or a loop body starts in none.
WF_INLINE wf_scope **wf_scope_slot(void) {
    return weft_thread_scope_();
}

#define WF_PRINTF(at) __attribute__((format(printf, at, (at) + 1), cold))

/// Reports to the thread's scope if it is in one of this world, else to the log. Returns `status`.
weft_status wf_fail(const weft_world *world, weft_status status, const char *format, ...)
    WF_PRINTF(3);
weft_status wf_scope_fail(wf_scope *scope, weft_status status, const char *format, ...)
    WF_PRINTF(3);
/// `doing` completes "out of memory while ...".
weft_status wf_no_memory(const weft_world *world, const char *doing) __attribute__((cold));
/// `what` is a noun such as "query".
weft_status wf_stale_handle(const weft_world *world, const char *call, const char *what)
    __attribute__((cold));
void wf_log(const weft_world *world, weft_status status, const char *message);
/// Replaces control characters, which the user's names may bring into a message.
void wf_one_line(char *text);

#define WF_TRY(call)                                                                               \
    do {                                                                                           \
        weft_status wf_tried = (call);                                                             \
        if (WF_UNLIKELY(wf_tried != WEFT_OK)) return wf_tried;                                     \
    } while (0)

#define WF_ENTITY_FORMAT "entity %u:%u"
#define WF_ENTITY_ARGS(entity) (uint32_t)(entity).id, (uint32_t)((entity).id >> 32)

typedef enum wf_need {
    WF_NEED_NOTHING, // any system may make the call
    WF_NEED_READ,
    WF_NEED_VALUES, // writes values in place
    WF_NEED_OPEN,   // changes the structure
    WF_NEED_IDLE,   // between steps
} wf_need;

weft_status wf_refuse(const weft_world *world, wf_need need, const char *call)
    __attribute__((cold));

WF_INLINE bool wf_allows(const weft_world *world, wf_need need) {
    switch (need) {
    case WF_NEED_NOTHING: return true;
    case WF_NEED_READ: return world->lock != WF_PARALLEL;
    case WF_NEED_VALUES: return world->lock <= WF_DEFERRING;
    case WF_NEED_OPEN: return world->lock == WF_OPEN;
    default: return world->lock == WF_OPEN && !world->stepping && !world->in_callback;
    }
}

/// Every public call starts with this. `call` is its name.
WF_INLINE weft_status wf_enter(const weft_world *world, wf_need need, const char *call) {
    if (WF_LIKELY(world && wf_allows(world, need))) return WEFT_OK;
    weft_status status = wf_refuse(world, need, call);
    return status == WEFT_OK ? WEFT_ERROR_STATE : status;
}

/// Fails unless a required pointer is given.
WF_INLINE weft_status wf_require(const weft_world *world, const void *pointer, const char *call,
                                 const char *what) {
    if (WF_LIKELY(pointer)) return WEFT_OK;
    wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: %s is NULL", call, what);
    return WEFT_ERROR_ARGUMENT;
}

/// `what` is a noun such as "component".
weft_status wf_check_name(const weft_world *world, const char *name, const char *what);

/// The state to go back to after calling an observer or a listener.
typedef struct wf_callback {
    wf_scope scope, *outer;
    wf_lock lock;
} wf_callback;

/// Between these two the world has at least `lock`, and the thread is in a scope of the world.
void wf_callback_begin(weft_world *world, wf_callback *callback, wf_lock lock);
void wf_callback_end(weft_world *world, const wf_callback *callback);

/// A user's writer, which may only read the world.
typedef struct wf_guarded_writer {
    weft_world *world;
    weft_writer writer;
} wf_guarded_writer;

/// A writer that calls it under that rule, for as long as `*guarded` lasts.
weft_writer wf_guard_writer(wf_guarded_writer *guarded);

/// Where text goes when no writer is given.
bool wf_write_stdout(const void *data, size_t size, void *user);

#endif
