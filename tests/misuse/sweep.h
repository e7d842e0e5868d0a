// Makes each call of a list with each of its arguments spoilt in turn, and from every place.
//
// A list is a function of TRY lines, of which one runs at a time, on a scene of its own. Each line
// is a correct call, in which macros mark the arguments that can be spoilt.
#ifndef TESTS_MISUSE_SWEEP_H
#define TESTS_MISUSE_SWEEP_H

#include "misuse/scene.h"

typedef void call_list(void);

/// What the headers say of where a call may be made.
typedef enum call_need {
    ANYWHERE,
    READS,   ///< Not while systems run in parallel.
    POSTS,   ///< Nor from a callback that may only read.
    CHANGES, ///< As POSTS, with another status in parallel systems.
    OPEN,    ///< Nor from an observer or a listener.
    IDLE,    ///< Between steps only.
    ENDS,    ///< As IDLE, but it would free a part of the scene, so it is made only to be refused.
    NEED_COUNT,
} call_need;

typedef enum argument_kind {
    IS_OWNER,   ///< Without it a call has no logger but the default.
    IS_POINTER, ///< Required.
    IS_ENTITY,
    IS_PARENT, ///< An entity that may be null.
    IS_ASKED,  ///< An entity that may be dead: the answer is then nothing, with no message.
    IS_LATER,  ///< The entity of a command, which playback checks unless it is null.
    IS_COMPONENT,
    IS_QUERY,
    IS_SYSTEM,
    IS_PHASE,
    IS_CHANNEL,
    IS_LISTENER,
    IS_OBSERVER,
    IS_SNAPSHOT,
    IS_LINK,
    IS_INDEX,
    IS_SIZE,
    IS_COUNT,
    IS_NAME,
    IS_BATCH,
    IS_TERM,
    IS_ROW,
} argument_kind;

/// `value`, or the bad value whose turn it is.
uint64_t sweep_pick(argument_kind kind, uint64_t value, bool may_be_null);
void *sweep_pick_pointer(argument_kind kind, const void *value);

#define OWNER(...) sweep_pick_pointer(IS_OWNER, (__VA_ARGS__))
#define WORLD OWNER(world)
#define POINTER(...) sweep_pick_pointer(IS_POINTER, (__VA_ARGS__))
#define NAME(text) sweep_pick_pointer(IS_NAME, text)
#define SIZE(type) sweep_pick(IS_SIZE, sizeof(type), false)
#define COUNT(count) (uint32_t) sweep_pick(IS_COUNT, count, false)
#define PICK(type, kind, handle) ((weft_##type){sweep_pick(kind, (handle).id, false)})
#define PICK_OR_NULL(type, kind) ((weft_##type){sweep_pick(kind, good.type.id, true)})
#define ENTITY PICK(entity, IS_ENTITY, good.entity)
#define ASKED PICK(entity, IS_ASKED, good.entity)
#define COMPONENT(which) PICK(component, IS_COMPONENT, which)
#define CHANNEL PICK(channel, IS_CHANNEL, good.channel)

enum { GAVE_NOTHING = -1, GAVE_NO_SIGN = -2 };
bool sweep_calls(call_need need, const char *text);
bool sweep_prepares(void);
void sweep_got(int outcome);

/// For calls that return a status; something that is true on success; and nothing.
#define TRY(need, ...) (sweep_calls(need, #__VA_ARGS__) ? sweep_got((int)(__VA_ARGS__)) : (void)0)
#define TRY_FOR(need, ...)                                                                         \
    (sweep_calls(need, #__VA_ARGS__) ? sweep_got((__VA_ARGS__) ? WEFT_OK : GAVE_NOTHING) : (void)0)
#define TRY_VOID(need, ...)                                                                        \
    (sweep_calls(need, #__VA_ARGS__) ? ((__VA_ARGS__), sweep_got(GAVE_NO_SIGN)) : (void)0)
/// Prepares the scene, between steps, for the next line.
#define GIVEN(...) (sweep_prepares() ? (void)(__VA_ARGS__) : (void)0)

typedef struct call_place {
    const char *name;
    /// Calls sweep_now once from the place, and returns what the call around it returned.
    weft_status (*visit)(void);
    weft_status refusals[NEED_COUNT];
    bool in_step; ///< The step returns the error too.
    bool ending;  ///< The world is being destroyed, so even an allowed call may find nothing.
} call_place;

void sweep_now(void);

void sweep_arguments(call_list *list, const call_place *place);
void sweep_place(call_list *list, const call_place *place);

/// The calls that take a world, or something that belongs to one, but for those of batches.
void world_calls(void);
void calls_but_the_consoles(void);

#endif
