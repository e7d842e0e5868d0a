// Typed, named channels, so that systems need not know each other.
//
// A system reads a channel with WEFT_RECEIVE or WEFT_INBOX, and sees each message exactly once, in
// a fixed order, however seldom it runs, unless it asks for WEFT_NO_BACKLOG. Messages are plain
// data.
#ifndef WEFT_MESSAGE_H
#define WEFT_MESSAGE_H

#include <weft/component.h>

WEFT_BEGIN_C

typedef struct weft_channel_desc {
    const char *name; ///< Unique among the world's channels.
    size_t size;      ///< Zero for a signal, which has no data.
    size_t align;
    weft_field fields[WEFT_INLINE]; ///< As for a component.
    const weft_field *field_list;
    uint32_t field_count;
    /// Most messages held: those that wait, and those that some reader has yet to see. One more is
    /// dropped, counted, and reported as WEFT_ERROR_LIMIT, which names the reader that is furthest
    /// behind. Zero: 65,536.
    uint32_t capacity;
    uint32_t budget; ///< Most messages delivered in one step; the rest wait in order. Zero: all.
    bool transient;  ///< Left out of snapshots, hashes and saves, as messages to a view should be.
} weft_channel_desc;

/// Registering the same description again returns the same handle. The same name with any other
/// description is WEFT_ERROR_TYPE. Null on failure.
WEFT_API weft_channel weft_channel_add(weft_world *world, const weft_channel_desc *desc);

/// `WEFT_CHANNEL(world, Hit)` registers a struct under its own name. In C, more descriptor fields
/// may follow: `WEFT_CHANNEL(world, Hit, .capacity = 1000)`.
#ifdef __cplusplus
#define WEFT_CHANNEL(world, type) WEFT_ADD_TYPE_(channel, false, world, #type, type)
#else
#define WEFT_CHANNEL(world, ...) WEFT_CHANNEL_(world, __VA_ARGS__, )
#define WEFT_CHANNEL_(world, type, ...)                                                            \
    weft_channel_add(                                                                              \
        world, &(weft_channel_desc){                                                               \
                   .name = #type, .size = sizeof(type), .align = _Alignof(type), __VA_ARGS__})
#endif

/// Null, with no message, if no channel has that name.
WEFT_API weft_channel weft_channel_find(const weft_world *world, const char *name);

typedef struct weft_channel_info {
    weft_channel_desc desc; ///< With the fields in `field_list`. Lasts as long as the world.
    uint32_t unread;        ///< Delivered, and still to be seen by some reader.
    uint32_t waiting;       ///< For a later step, or for budget.
    uint64_t delivered;     ///< Ever.
    uint64_t dropped;       ///< Ever, because the channel was full or memory ran out.
} weft_channel_info;

WEFT_API weft_status weft_channel_inspect(const weft_world *world, weft_channel channel,
                                          weft_channel_info *out);

typedef struct weft_message {
    weft_channel channel;
    const void *data;   ///< Copied. NULL: zeroes.
    size_t size;        ///< Checked unless zero.
    weft_entity target; ///< The entity whose inbox gets it, or null.
    uint64_t step;      ///< Held back until this step starts. Zero: as soon as possible.
} weft_message;

typedef struct weft_messages {
    const void *data;
    const weft_entity *targets;
    uint32_t count;
} weft_messages;

/// Posts from outside: any thread, at any time. The message waits in a queue until the next step
/// starts, and a restore leaves it there. WEFT_ERROR_LIMIT if the queue already holds `capacity`
/// messages for the channel. An exclusive system, or a callback within a step, may post too: that
/// takes effect with the world's own commands. Other systems use weft_batch_post. Jobs and loop
/// bodies count as outside, even those that a system starts.
WEFT_API weft_status weft_post(weft_world *world, const weft_message *message);

/// Delivers at once, whatever the budget: listeners are called before this returns, and the next
/// reader to run sees it. `message->step` must be zero. A message that holds a provisional handle
/// is delivered when that spawn is played.
WEFT_API weft_status weft_send(weft_world *world, const weft_message *message);

/// Keeps an input that is delivered whenever step `message->step` starts, after a restore too. One
/// with the same channel, step and `key` (a player's number, say) is replaced, which is how a
/// prediction is corrected. A step's inputs come before its posts, in the order of channel name and
/// key. Any thread may call this. A channel keeps at most `capacity` inputs.
WEFT_API weft_status weft_input_set(weft_world *world, const weft_message *message, uint64_t key);

/// Drops the inputs for steps before `step`. Any thread may call this.
WEFT_API weft_status weft_input_forget(weft_world *world, uint64_t step);

/// The same two by tick, for a host whose steps are not its ticks. Such an input is delivered right
/// before the fixed phases run that tick. A step takes the inputs of its ticks as it starts.
/// `message->step` must be zero. The first tick is 1.
WEFT_API weft_status weft_tick_input_set(weft_world *world, const weft_message *message,
                                         uint64_t tick, uint64_t key);
WEFT_API weft_status weft_tick_input_forget(weft_world *world, uint64_t tick);

/// Called on the stepping thread as a message is delivered, under the rules of weft_observer_fn.
typedef void weft_listener_fn(weft_world *world, const weft_message *message, void *user);

typedef struct weft_listener_desc {
    weft_channel channel; ///< Null listens to every channel.
    weft_listener_fn *listen;
    void *user;
} weft_listener_desc;

/// Listeners are called in the order in which they were added. Null on failure.
WEFT_API weft_listener weft_listener_add(weft_world *world, const weft_listener_desc *desc);
WEFT_API weft_status weft_listener_remove(weft_world *world, weft_listener listener);

WEFT_END_C

#endif
