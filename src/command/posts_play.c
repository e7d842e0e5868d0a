// Delivering recorded posts: by the list where order cannot show, else by the run or one by one.
#include "command/handle_sites.h"
#include "core/probe.h"

void wf_posts_resolve(const weft_world *world, const wf_type *type, wf_slice posts) {
    weft_entity any = {0};
    for (uint32_t i = 0; i < posts.count; i++) any.id |= posts.targets[i].id;
    for (uint32_t i = 0; wf_is_provisional(any) && i < posts.count; i++)
        posts.targets[i] = wf_resolve(world, posts.targets[i]);
    wf_resolve_values(world, type, posts.payloads, (size_t)posts.count * type->size);
}

static bool is_fence(const wf_post_player *player, const wf_channel *channel) {
    return player->in_order || wf_channel_has_listeners(player->world->bus, channel);
}

static uint64_t undelivered(const wf_post_list *list) {
    return list->before_last + list->last->posts.count - list->delivered;
}

void wf_posts_add(wf_post_player *player, wf_posts *posts, const char *system) {
    assert(!player->surveyed);
    posts->order = player->added++;
    if (posts->runs.count == 0) return;
    wf_posts_close_run(posts);
    posts->system = system;
    posts->next = NULL;
    *(player->first ? &player->last->next : &player->first) = posts;
    player->last = posts;
    for (uint32_t i = 0; !player->nested && i < posts->lists.count; i++) {
        const wf_post_list *list = &posts->lists.items[i];
        wf_bus_expect(player->world, list->channel, undelivered(list));
    }
}

// Takes up to `most` of a list's next posts, from one segment.
static wf_slice take(wf_post_list *list, uint64_t most) {
    if (list->delivered_of_first == list->first->posts.count) {
        list->first = list->first->next;
        list->delivered_of_first = 0;
    }
    uint32_t first = list->delivered_of_first;
    uint32_t count = (uint32_t)WF_MIN(most, list->first->posts.count - first);
    assert(count > 0);
    list->delivered_of_first += count;
    list->delivered += count;
    return wf_slice_part(list->first->posts, list->channel->type.size, first, count);
}

static void deliver_many(weft_world *world, wf_post_list *list, uint64_t count) {
    while (count > 0) {
        wf_slice slice = take(list, count);
        wf_bus_accept_many(world, list->channel, slice);
        count -= slice.count;
    }
}

// Errors reach the thread's scope, so the statuses are not needed here.
static void deliver_each(const wf_post_player *player, wf_post_list *list, wf_post_run run) {
    weft_world *world = player->world;
    wf_channel *channel = list->channel;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_POSTS, channel);
    for (uint32_t i = 0; i < run.count; i++) {
        wf_slice one = take(list, 1);
        wf_posts_resolve(world, &channel->type, one);
        wf_message message = wf_message_at(channel, one, 0);
        (void)wf_accept_or_postpone(world, &message, run.at_once);
        if (!player->nested) (void)wf_finish_change(world, WEFT_OK);
    }
    wf_zone_end(world, &zone);
}

// True if nothing could tell in which order the stream's channels got their posts.
static bool lists_commute(const wf_post_player *player, const wf_posts *posts) {
    if (player->nested) return false;
    for (uint32_t i = 0; i < posts->lists.count; i++) {
        const wf_post_list *list = &posts->lists.items[i];
        if (is_fence(player, list->channel) ||
            wf_bus_may_report(player->world, list->channel, undelivered(list)))
            return false;
    }
    return true;
}

static size_t place_of(wf_post_run run) {
    return (size_t)run.place * WF_PLACE_BYTES;
}

// True if that was all of them.
static bool deliver_stream(const wf_post_player *player, wf_posts *posts, size_t place) {
    weft_world *world = player->world;
    bool all = place == SIZE_MAX || place_of(posts->runs.items[posts->runs.count - 1]) <= place;
    if (all && lists_commute(player, posts)) {
        for (uint32_t i = 0; i < posts->lists.count; i++)
            deliver_many(world, &posts->lists.items[i], undelivered(&posts->lists.items[i]));
        return true;
    }
    for (; posts->runs_delivered < posts->runs.count; posts->runs_delivered++) {
        wf_post_run run = posts->runs.items[posts->runs_delivered];
        wf_post_list *list = &posts->lists.items[run.list];
        assert(!run.at_once || player->nested); // only a callback's weft_send is recorded
        if (place_of(run) > place) return false;
        if (player->nested || is_fence(player, list->channel))
            deliver_each(player, list, run);
        else
            deliver_many(world, list, run.count);
    }
    return true;
}

// Other threads recorded the streams, so each pointer leads to a cache miss. This asks for one
// level of each of the next four.
static void prefetch_after(const wf_posts *posts) {
    if (!(posts = posts->next)) return;
    for (uint32_t i = 0; i < posts->lists.count; i++) {
        const wf_slice *first = &posts->lists.items[i].first->posts;
        if (!first->steps) continue; // only posts that may wait are read by this thread
        __builtin_prefetch(first->steps);
        __builtin_prefetch(first->targets);
        __builtin_prefetch(first->payloads);
    }
    if (!(posts = posts->next)) return;
    for (uint32_t i = 0; i < posts->lists.count; i++)
        __builtin_prefetch(posts->lists.items[i].first);
    if (!(posts = posts->next)) return;
    __builtin_prefetch(posts->lists.items);
    __builtin_prefetch(posts->lists.items + posts->lists.count - 1);
    __builtin_prefetch(posts->runs.items + posts->runs.count - 1);
    if (!(posts = posts->next)) return;
    __builtin_prefetch(&posts->runs);
    __builtin_prefetch(&posts->next);
}

// Delivers the streams up to the one of this order, and that one up to `place`.
static void deliver_up_to(wf_post_player *player, uint32_t order, size_t place) {
    wf_scope *scope = player->scope;
    const char *playing = scope ? scope->system : NULL;
    wf_zone zone;
    wf_zone_begin(player->world, &zone, WF_IN_POSTS, NULL);
    while (player->first && player->first->order <= order) {
        wf_posts *posts = player->first;
        prefetch_after(posts);
        if (scope) scope->system = posts->system;
        if (!deliver_stream(player, posts, posts->order == order ? place : SIZE_MAX)) break;
        player->first = posts->next;
        wf_posts_clear(posts);
    }
    wf_zone_end(player->world, &zone);
    if (scope) scope->system = playing;
}

// True if no observer or listener can run in this playback, and no post can report a full channel.
static bool posts_can_wait(const wf_post_player *player) {
    const weft_world *world = player->world;
    if (player->nested || player->in_order || wf_store_of(world)->observers > 0) return false;
    for (const wf_channel *channel = world->bus->expecting; channel;
         channel = channel->next_expecting) {
        if (wf_channel_has_listeners(world->bus, channel) ||
            wf_bus_may_report(world, channel, channel->expected))
            return false;
    }
    return true;
}

void wf_posts_deliver_some(wf_post_player *player, wf_posts *posts, size_t place) {
    if (!player->surveyed) player->can_wait = posts_can_wait(player);
    player->surveyed = true;
    if (player->can_wait) return;
    if (player->first != posts || place_of(posts->runs.items[posts->runs_delivered]) <= place)
        deliver_up_to(player, posts->order, place);
}

size_t wf_posts_next_fence(const wf_post_player *player, const wf_posts *posts) {
    const wf_bus *bus = player->world->bus;
    bool any = player->in_order;
    for (uint32_t i = 0; bus->listeners.count > 0 && !any && i < posts->lists.count; i++)
        any = wf_channel_has_listeners(bus, posts->lists.items[i].channel);
    for (uint32_t i = posts->runs_delivered; any && i < posts->runs.count; i++) {
        wf_post_run run = posts->runs.items[i];
        if (is_fence(player, posts->lists.items[run.list].channel)) return place_of(run);
    }
    return SIZE_MAX;
}

void wf_posts_finish(wf_post_player *player) {
    if (player->first) deliver_up_to(player, UINT32_MAX, SIZE_MAX);
    if (!player->nested && player->world->bus->expecting) wf_bus_finish_posts(player->world);
}
