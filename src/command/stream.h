// Recorded commands: their encoding, where they are kept, and their playback.
#ifndef WF_COMMAND_STREAM_H
#define WF_COMMAND_STREAM_H

#include "command/handle_state.h"
#include "command/posts.h"
#include "store/change.h"

#include <weft/command.h>

typedef enum wf_op {
    WF_OP_PUT, // flag: wf_put; payload: the value, if any
    WF_OP_REMOVE,
    WF_OP_DESTROY,
    WF_OP_ENABLE, // flag: on or off
    WF_OP_PARENT, // flag: wf_hierarchy_op; argument: wf_argument.entity, the parent
    WF_OP_LINK,   // flag: make it, or end it; subject: the kind; argument: the target; payload: a
                  // value
    WF_OP_SPAWN,  // entity: the prefab; argument: parent and counts; WF_OP_VALUEs follow
    WF_OP_VALUE,  // flag: one value for each entity
} wf_op;

typedef enum wf_hierarchy_op {
    WF_SET_PARENT,
    WF_SET_PARENT_IN_PLACE,
    WF_ENABLE_SUBTREE, // this and the next have no parent
    WF_DISABLE_SUBTREE,
} wf_hierarchy_op;

/// `parent` is alive or null.
WF_INLINE weft_status wf_hierarchy_apply(weft_world *world, wf_hierarchy_op op, weft_entity entity,
                                         weft_entity parent) {
    if (op == WF_SET_PARENT) return wf_entity_set_parent(world, entity, parent);
    if (op == WF_SET_PARENT_IN_PLACE) return wf_entity_set_parent_in_place(world, entity, parent);
    return wf_subtree_enable(world, entity, op == WF_ENABLE_SUBTREE);
}

/// A command is this header, then a wf_argument if its kind has one, then its aligned payload.
typedef struct wf_command {
    uint32_t op : 3, flag : 2, has_payload : 1, align_bits : 4, subject : 22;
    uint32_t size; // of the payload
    weft_entity entity;
} wf_command;

typedef struct wf_argument {
    weft_entity entity;
    uint32_t count, value_count;
} wf_argument;

WF_INLINE bool wf_op_has_argument(uint32_t op) {
    return op == WF_OP_PARENT || op == WF_OP_LINK || op == WF_OP_SPAWN;
}

/// A place at which a stream can be cut, with how much has been recorded before it.
typedef struct wf_mark {
    size_t byte;
    uint32_t commands, spawned;
} wf_mark;

/// The commands and posts of one batch. Its memory is kept from step to step.
typedef struct wf_stream {
    wf_bytes bytes;
    size_t used;
    size_t quick_end;      // a command that starts no later has room, and needs no mark
    uint32_t commands;     // at least as many as there are; means nothing while `used` is zero
    WF_VEC(wf_mark) marks; // every few kilobytes; likewise
    uint32_t spawned;      // provisional handles given out
    uint32_t salt;         // in those handles
    uint64_t first_change; // the change number when the first was given out
    weft_entity first_handle;
    WF_VEC(weft_entity) real; // what they have become so far, with room for all; null if nothing
    WF_VEC(uint32_t) sites;   // by sequence number: one more than the last linked site; no count
    wf_posts posts;

    // During playback.
    struct wf_stream *next; // that has anything to play
    const char *system;
    size_t played; // bytes
} wf_stream;

WF_INLINE bool wf_stream_is_empty(const wf_stream *stream) {
    return stream->used == 0 && stream->posts.runs.count == 0;
}

/// The streams of one system, by batch. Each is made by the batch that first needs it.
typedef struct wf_source {
    WF_VEC(wf_stream *) streams; // the count is how many this run may use
    const char *system;
    uint64_t change; // of this run
    bool used;       // set atomically
} wf_source;

struct weft_commands {
    weft_world *world;
    wf_source *source; // NULL for the world's own
    uint32_t index;
    bool row_pure;
    bool woken; // commands are refused as if it were row-pure, but with no report
    bool view;  // they are refused with a report of their own
};

typedef struct wf_own_commands {
    weft_commands handle;
    wf_stream user, callbacks;
    wf_bytes playing;       // callbacks' commands being played, while more are recorded
    wf_posts playing_posts; // likewise
    wf_region phase_region, user_region, callbacks_region; // hold the streams' posts
    struct wf_plan *plan;  // NULL until commands are first played in parallel
    bool callbacks_queued; // an observer or a listener has left commands
    // The sources of the running phase. Their change numbers are consecutive.
    wf_source *const *phase;
    uint32_t phase_systems; // zero outside a phase
    uint32_t phase_count;   // the same, but zero until their playback
    uint64_t phase_change;  // the first one's
    wf_sites sites;
} wf_own_commands;

weft_status wf_commands_init(weft_world *world);
void wf_commands_shrink(weft_world *world);
void wf_commands_free(weft_world *world);

/// Forgets the world's own commands, destroying their payloads.
void wf_commands_drop(weft_world *world);

WF_INLINE bool wf_commands_pending(const weft_world *world) {
    return !wf_stream_is_empty(&world->commands->user);
}

void wf_stream_free(const weft_world *world, wf_stream *stream);
/// Its streams must have been played.
void wf_source_free(const weft_world *world, wf_source *source);

/// Destroys the copies that the commands in a range of bytes hold.
void wf_payloads_destroy(const weft_world *world, char *bytes, size_t from, size_t to);

/// Reads the command at `*at` and steps past it. `*payload` is NULL if it has none.
WF_INLINE wf_command *wf_command_next(char *bytes, size_t *at, char **payload) {
    wf_command *command = (wf_command *)(bytes + *at);
    size_t start =
        *at + sizeof *command + (wf_op_has_argument(command->op) ? sizeof(wf_argument) : 0);
    start = wf_round_up(start, (size_t)1 << command->align_bits);
    *payload = command->has_payload ? bytes + start : NULL;
    *at = wf_round_up(start + command->size, _Alignof(wf_command));
    return command;
}

// The same two from a command's address. A stream's bytes are aligned for its every payload.

WF_INLINE char *wf_command_end_of_header(wf_command *command) {
    char *end = (char *)(command + 1) + (wf_op_has_argument(command->op) ? sizeof(wf_argument) : 0);
    return end + (-(uintptr_t)end & (((size_t)1 << command->align_bits) - 1));
}

WF_INLINE char *wf_command_payload(wf_command *command) {
    return command->has_payload ? wf_command_end_of_header(command) : NULL;
}

WF_INLINE wf_command *wf_command_after(wf_command *command) {
    return (wf_command *)(wf_command_end_of_header(command) +
                          wf_round_up(command->size, _Alignof(wf_command)));
}

weft_status wf_defer_post(weft_commands *commands, const wf_message *message, bool at_once);

/// The values of a descriptor, from its inline array or its list.
weft_status wf_spawn_values(const weft_world *world, const weft_spawn_desc *desc, const char *call,
                            const weft_value **values, uint32_t *count);

/// Checks the values, and spawns. `spawn->values` is ignored.
weft_status wf_spawn_checked(weft_world *world, wf_spawn spawn, const weft_value *values,
                             const char *call, weft_entity *out);

/// Plays what observers and listeners have queued, and whatever that queues in turn.
void wf_play_callbacks(weft_world *world);

/// Every change ends with this.
WF_INLINE weft_status wf_finish_change(weft_world *world, weft_status status) {
    if (WF_UNLIKELY(wf_store_of(world)->outgrown.count > 0)) wf_outgrown_free(world);
    if (WF_UNLIKELY(world->commands->callbacks_queued || wf_callbacks_edited(world)))
        wf_play_callbacks(world);
    return status;
}

/// Plays the running phase's commands, if there is one, and then the world's own. Errors go to
/// `scope`, which must be the thread's. `first_changes`, unless it is NULL, is called with `user`
/// before any command is played, once stored provisional handles have been found.
void wf_play_all_after(weft_world *world, wf_scope *scope,
                       void (*first_changes)(weft_world *world, void *user), void *user);

WF_INLINE void wf_play_all(weft_world *world, wf_scope *scope) {
    wf_play_all_after(world, scope, NULL, NULL);
}

/// A scope that logs errors, up to a point, and remembers the first.
typedef struct wf_tally {
    wf_scope scope, *outer;
    weft_status first;
    uint32_t count;
} wf_tally;

void wf_tally_begin(const weft_world *world, wf_tally *tally);
weft_status wf_tally_end(wf_tally *tally);

#endif
