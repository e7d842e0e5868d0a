// The posts of a stream: recording them by channel, and delivering them in their place.
//
// Posts lie beside the stream's commands and not among them, in the form that a channel's log has.
// The runs say in what order they were made, and how many bytes of commands came before each.
//
//   calls      post A, post A, destroy, post B, post A, add
//   commands   [destroy][add]
//              0        16
//   runs       {place 0, A × 2}  {place 16, B × 1}  {place 16, A × 1}
//   lists      A: [a a a]─▶[…]   B: [b]             chains of segments
//
// A post commutes with a command unless one of them runs the user's code or reports an error. So
// playback need not deliver posts until it meets such a command, and then takes whole lists at a
// time. A post that has a listener is a fence: it is delivered in its exact place.
#ifndef WF_COMMAND_POSTS_H
#define WF_COMMAND_POSTS_H

#include "message/bus.h"

typedef struct wf_post_segment {
    _Alignas(uint64_t) wf_slice posts; // its arrays follow this header
    uint32_t capacity;
    struct wf_post_segment *next;
} wf_post_segment;

/// A stream's posts to one channel.
typedef struct wf_post_list {
    wf_channel *channel;
    wf_post_segment *first, *last; // `first` moves on as they are delivered
    uint64_t before_last;          // posts in the other segments
    uint64_t delivered;
    uint32_t delivered_of_first;
    uint32_t last_time; // how many it got before the previous playback; sizes the segments
} wf_post_list;

/// Posts that were made one after another, to one channel.
typedef struct wf_post_run {
    uint32_t place; // in units of WF_PLACE_BYTES
    uint16_t list : 15, at_once : 1;
    uint16_t count;
} wf_post_run;

enum { WF_PLACE_BYTES = 8 }; // every command's length is a multiple of this

/// Where the next post of the last run goes. Posts that were put there have yet to be counted in
/// their run and their segment.
typedef struct wf_open_run {
    const wf_channel *channel; // NULL if no run is open
    size_t place;
    uint32_t room, room_at_first;
    char *payload;
    weft_entity *target;
    uint64_t *step; // NULL if the segment has no steps
} wf_open_run;

/// Zeroed is empty. The segments belong to a region, and the two arrays are kept for the next time.
typedef struct wf_posts {
    wf_open_run open;
    WF_VEC(wf_post_run) runs;
    WF_VEC(wf_post_list) lists;

    // During playback.
    struct wf_posts *next; // of those that the player has yet to finish
    const char *system;
    uint32_t order;
    uint32_t runs_delivered;
} wf_posts;

void wf_posts_free(const weft_world *world, wf_posts *posts);
/// Forgets them.
void wf_posts_clear(wf_posts *posts);

/// Counts the posts of the open run.
WF_INLINE void wf_posts_close_run(wf_posts *posts) {
    if (!posts->open.channel) return;
    uint32_t added = posts->open.room_at_first - posts->open.room;
    wf_post_run *run = &posts->runs.items[posts->runs.count - 1];
    run->count = (uint16_t)(run->count + added);
    posts->lists.items[run->list].last->posts.count += added;
    posts->open.channel = NULL;
}

/// Records a post after `place` bytes of commands. Batches may share `region`. `list_index` is NULL
/// for a system's stream, which has few lists to search; otherwise it remembers the channel's.
weft_status wf_posts_record(weft_world *world, wf_posts *posts, wf_region *region, size_t place,
                            const wf_message *message, bool at_once, uint16_t *list_index);

/// Records a checked post if it only makes the last run longer. False otherwise.
WF_INLINE bool wf_posts_extend_run(wf_posts *posts, size_t place, const wf_channel *channel,
                                   const weft_message *message) {
    wf_open_run *open = &posts->open;
    if (open->channel != channel || open->place != place || open->room == 0 ||
        (message->step && !open->step))
        return false;
    // The addresses come straight from `open`, since each later load waits until they are known.
    char *payload = open->payload;
    size_t size = channel->type.size;
    open->room--;
    open->payload += size;
    *open->target++ = message->target;
    if (open->step) *open->step++ = message->step;
    wf_copy_fresh(payload, message->data ? message->data : channel->zeroes, size);
    return true;
}

/// Delivers the posts of a series of streams, as far as playback asks. Set the first four fields.
typedef struct wf_post_player {
    weft_world *world;
    wf_scope *scope; // the thread's, which is made to name each poster; NULL to leave it alone
    bool nested;     // it plays callbacks' commands, and the caller plays what those queue
    bool in_order;   // every post is a fence; see wf_handles_need_order
    wf_posts *first, *last;
    uint32_t added;
    bool surveyed, can_wait; // for wf_posts_finish, since nothing could tell; once surveyed
} wf_post_player;

/// Adds the next stream in playback order. All must be added before any is delivered.
void wf_posts_add(wf_post_player *player, wf_posts *posts, const char *system);

void wf_posts_deliver_some(wf_post_player *player, wf_posts *posts, size_t place);

/// Delivers every post that was recorded before the command at byte `place` of this stream, those
/// of earlier streams included. Playback calls this before a command that may run the user's code
/// or report an error, and at each fence. The channels' counters are then right for any callback.
/// It is cheap to call often: the copying waits for wf_posts_finish.
WF_INLINE void wf_posts_deliver_before(wf_post_player *player, wf_posts *posts, size_t place) {
    if (player->first && !player->can_wait && player->first->order <= posts->order)
        wf_posts_deliver_some(player, posts, place);
}

/// The place of the stream's next post that has a listener, or SIZE_MAX. Playback must deliver it
/// after every command before that place, and before any other. It may be the stream's end.
size_t wf_posts_next_fence(const wf_post_player *player, const wf_posts *posts);

/// Delivers the rest, which must hold no fence, and copies in parallel. The streams are then empty,
/// and their region may be released. Provisional handles may be resolved as late as this, so every
/// spawn of these streams must have been played, and none of a later stream.
void wf_posts_finish(wf_post_player *player);

/// The bus's `resolve`.
void wf_posts_resolve(const weft_world *world, const wf_type *type, wf_slice posts);

#endif
