// Recording posts: their lists, segments and runs.
#include "command/posts.h"

enum {
    LEAST_POSTS = 8,
    // A segment is the least that a thread copies, and the most that a stream can leave unused.
    MOST_SEGMENT_BYTES = 1 << 15,
};

_Static_assert(WEFT_MAX_CHANNELS <= 1 << 15, "a run's list must fit its field");

void wf_posts_free(const weft_world *world, wf_posts *posts) {
    WF_VEC_FREE(&world->allocator, &posts->runs);
    WF_VEC_FREE(&world->allocator, &posts->lists);
}

void wf_posts_clear(wf_posts *posts) {
    posts->runs.count = posts->lists.count = posts->runs_delivered = 0;
    posts->open.channel = NULL;
}

// As many as make up last time's total, or else a quarter more than the list has.
static uint32_t segment_capacity(const wf_post_list *list, uint64_t count, size_t post_bytes) {
    uint64_t wanted = count < list->last_time ? list->last_time - count : count / 4;
    return (uint32_t)WF_MIN(WF_MAX(wanted, LEAST_POSTS),
                            WF_MAX(MOST_SEGMENT_BYTES / post_bytes, 1));
}

static bool add_segment(weft_world *world, wf_post_list *list, wf_region *region, bool with_steps) {
    const wf_type *type = &list->channel->type;
    uint64_t count = list->before_last + (list->last ? list->last->posts.count : 0);
    size_t words = with_steps ? 2 : 1;
    uint32_t capacity = segment_capacity(list, count, words * sizeof(uint64_t) + type->size);
    size_t payloads_at =
        wf_round_up(sizeof(wf_post_segment) + capacity * words * sizeof(uint64_t), type->align);
    char *bytes = wf_region_take(&world->bus->pool, region,
                                 payloads_at + (size_t)capacity * type->size, type->align);
    if (!bytes) return false;
    wf_post_segment *segment = (wf_post_segment *)bytes;
    weft_entity *targets = (weft_entity *)(segment + 1);
    *segment = (wf_post_segment){
        {bytes + payloads_at, targets, with_steps ? (uint64_t *)(targets + capacity) : NULL},
        capacity};
    *(list->last ? &list->last->next : &list->first) = segment;
    list->last = segment;
    list->before_last = count;
    return true;
}

// The count of the lists if the channel has none.
static uint32_t find_list(const wf_posts *posts, const wf_channel *channel, const uint16_t *known) {
    uint32_t count = posts->lists.count, at = 0;
    if (known)
        return *known < count && posts->lists.items[*known].channel == channel ? *known : count;
    while (at < count && posts->lists.items[at].channel != channel) at++;
    return at;
}

// Gives a list with room for the message in its last segment. NULL if memory ran out.
static wf_post_list *open_list(weft_world *world, wf_posts *posts, wf_region *region,
                               const wf_message *message, uint32_t index) {
    bool fresh = index == posts->lists.count;
    if (fresh && !WF_VEC_ROOM(&world->allocator, &posts->lists)) return NULL;
    wf_post_list *list = &posts->lists.items[index];
    if (fresh) {
        uint64_t last_time = list->channel == message->channel ? list->delivered : 0;
        *list =
            (wf_post_list){message->channel, .last_time = (uint32_t)WF_MIN(last_time, UINT32_MAX)};
    }
    const wf_post_segment *last = list->last;
    bool had_steps = last && last->posts.steps;
    if (last && last->posts.count < last->capacity && (had_steps || !message->step)) return list;
    if (!add_segment(world, list, region, had_steps || message->step)) return NULL;
    posts->lists.count += fresh;
    return list;
}

weft_status wf_posts_record(weft_world *world, wf_posts *posts, wf_region *region, size_t place,
                            const wf_message *message, bool at_once, uint16_t *list_index) {
    assert(place % WF_PLACE_BYTES == 0 && posts->runs_delivered == 0);
    if (place / WF_PLACE_BYTES > UINT32_MAX)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "a post cannot follow more than 32 GiB of one batch's commands");
    wf_posts_close_run(posts);
    uint32_t index = find_list(posts, message->channel, list_index);
    wf_post_run run = {(uint32_t)(place / WF_PLACE_BYTES), index & 0x7FFF, at_once, 1};
    wf_post_run *last = posts->runs.count ? &posts->runs.items[posts->runs.count - 1] : NULL;
    bool continues = last && last->place == run.place && last->list == run.list &&
                     last->at_once == run.at_once && last->count < UINT16_MAX;
    wf_post_list *list = NULL;
    if (continues || WF_VEC_ROOM(&world->allocator, &posts->runs))
        list = open_list(world, posts, region, message, index);
    if (!list) return wf_no_memory(world, "recording a command");
    if (list_index) *list_index = (uint16_t)index;
    if (continues)
        run.count = ++last->count;
    else
        WF_VEC_PUSH(&posts->runs, run);
    wf_slice *to = &list->last->posts;
    size_t size = message->channel->type.size;
    wf_copy_fresh(to->payloads + to->count * size, message->data, size);
    if (to->steps) to->steps[to->count] = message->step;
    to->targets[to->count++] = message->target;
    uint32_t room = WF_MIN(list->last->capacity - to->count, (uint32_t)UINT16_MAX - run.count);
    wf_slice rest = wf_slice_part(*to, size, to->count, 0);
    if (!at_once)
        posts->open = (wf_open_run){message->channel, place,        room,      room,
                                    rest.payloads,    rest.targets, rest.steps};
    return WEFT_OK;
}
