// Delivering a playback's posts by the slice.
//
// Accepting a slice only counts: capacity and budget cut it, and what is left gets the next places
// in the log. The counters are then right, and they are all that a callback can see of a channel.
// So the bytes can follow later, all together and on any threads.
//
//   slices    [a a a]  [b b b b]  [c c c]  [d d]
//   log       … a a a b b b b c │                     budget spent
//   waiting                   … c c d │               capacity reached
//   dropped                           d
#include "core/spread.h"
#include "message/deliver.h"

enum {
    BYTES_PER_NS = 8, // copied and checked for provisional handles
    COPY_NS = 30,     // to start on memory that another thread wrote
    ITEMS_PER_THREAD = 8,
    // Where due and waiting messages alternate, noting each copy would cost more than making it.
    FEW_MESSAGES = 8,
    // The same holds for a channel that gets less than this in the whole playback.
    FEW_BYTES = 4096,
};

void wf_bus_expect(weft_world *world, wf_channel *channel, uint64_t count) {
    assert(count > 0);
    if (channel->expected == 0) {
        channel->next_expecting = world->bus->expecting;
        world->bus->expecting = channel;
        // The step's end would forget the same messages, but would have to move the new ones.
        if (world->stepping) wf_channel_trim(channel);
    }
    channel->expected += count;
}

bool wf_bus_may_report(const weft_world *world, const wf_channel *channel, uint64_t count) {
    return count > wf_channel_room(channel) && !(world->stepping && channel->overflowed);
}

static void copy_to_log(const weft_world *world, const wf_channel *channel, wf_pending_copy copy) {
    size_t size = channel->type.size;
    wf_slice to = wf_slice_part(wf_queue_slice(&channel->log), size, copy.place, copy.count);
    wf_copy(to.payloads, copy.payloads, copy.count * size);
    wf_copy(to.targets, copy.targets, copy.count * sizeof(weft_entity));
    world->bus->resolve(world, &channel->type, to);
}

typedef struct copy_job {
    const weft_world *world;
    const wf_channel *channel;
    uint32_t items;
} copy_job;

static void copy_range(uint32_t begin, uint32_t end, void *user) {
    const copy_job *job = user;
    uint64_t count = job->channel->copies.count;
    for (uint64_t i = begin * count / job->items; i < end * count / job->items; i++)
        copy_to_log(job->world, job->channel, job->channel->copies.items[i]);
}

void wf_channel_finish_copies(const weft_world *world, wf_channel *channel) {
    uint32_t count = channel->copies.count;
    if (count == 0) return;
    uint64_t messages = channel->log.targets.count - channel->copies.items[0].place;
    uint64_t ns = messages * (channel->type.size + sizeof(weft_entity)) / BYTES_PER_NS +
                  (uint64_t)count * COPY_NS;
    uint32_t items = wf_spread_threads(world, ns) * ITEMS_PER_THREAD;
    copy_job job = {world, channel, WF_MIN(count, items)};
    wf_spread(world, job.items, ns, copy_range, &job);
    channel->copies.count = 0;
}

static void note_copy(wf_channel *channel, wf_pending_copy copy) {
    if (channel->copies.count > 0) {
        wf_pending_copy *last = &channel->copies.items[channel->copies.count - 1];
        if (last->targets + last->count == copy.targets &&
            last->place + last->count == copy.place &&
            last->payloads + (size_t)last->count * channel->type.size == copy.payloads) {
            last->count += copy.count;
            return;
        }
    }
    WF_VEC_PUSH(&channel->copies, copy);
}

// Grows the log once for all that the playback may bring.
static bool reserve_log(const weft_world *world, wf_channel *channel, uint32_t count) {
    wf_queue *log = &channel->log;
    if (count <= log->targets.capacity - log->targets.count) return true;
    uint64_t most = WF_MIN(wf_channel_room(channel), wf_channel_budget_left(channel));
    uint32_t coming = (uint32_t)WF_MIN(channel->expected - channel->accepted, most);
    assert(coming >= count);
    if (log->targets.count == 0) wf_queue_free(world, log); // so as not to hold both
    return wf_queue_reserve(world, channel, log, log->targets.count + coming, false);
}

static bool deliver_slice(const weft_world *world, wf_channel *channel, wf_slice due) {
    bool few = (due.steps && due.count < FEW_MESSAGES) ||
               channel->expected * (channel->type.size + sizeof(weft_entity)) < FEW_BYTES;
    bool copy_now = few && world->mode != WEFT_MODE_EAGER;
    if (!reserve_log(world, channel, due.count) ||
        !(copy_now || WF_VEC_ROOM(&world->allocator, &channel->copies)))
        return false;
    wf_pending_copy copy = {due.payloads, due.targets, due.count, channel->log.targets.count};
    channel->log.targets.count += due.count;
    channel->delivered += due.count;
    wf_channel_spend(channel, due.count);
    if (copy_now)
        copy_to_log(world, channel, copy);
    else
        note_copy(channel, copy);
    return true;
}

static bool hold_slice(const weft_world *world, wf_channel *channel, wf_slice later) {
    world->bus->resolve(world, &channel->type, later);
    return wf_waiting_add(world, &channel->type, &channel->waiting, later);
}

// How many of the first `most` messages are due if the first is, or not due if it is not.
static uint32_t count_alike(const uint64_t *steps, uint32_t most, uint64_t now) {
    if (!steps) return most;
    uint32_t count = 1;
    while (count < most && (steps[count] <= now) == (steps[0] <= now)) count++;
    return count;
}

static void drop(const weft_world *world, wf_channel *channel, uint32_t count) {
    channel->accepted += count;
    for (; count > 0 && wf_bus_may_report(world, channel, 1); count--)
        (void)wf_channel_overflow(world, channel, false);
    channel->dropped += count;
}

void wf_bus_accept_many(weft_world *world, wf_channel *channel, wf_slice posts) {
    assert(!wf_channel_has_listeners(world->bus, channel));
    assert(channel->accepted + posts.count <= channel->expected);
    size_t size = channel->type.size;
    uint64_t now = world->clock.step;
    while (posts.count > 0) {
        uint32_t room = wf_channel_room(channel), budget = wf_channel_budget_left(channel);
        if (room == 0) room = wf_channel_make_room(world, channel);
        if (room == 0) {
            drop(world, channel, posts.count);
            return;
        }
        bool due = budget > 0 && (!posts.steps || posts.steps[0] <= now);
        uint32_t count = WF_MIN(posts.count, room);
        if (budget > 0) count = count_alike(posts.steps, due ? WF_MIN(count, budget) : count, now);
        wf_slice first = wf_slice_part(posts, size, 0, count);
        if (!(due ? deliver_slice(world, channel, first) : hold_slice(world, channel, first))) {
            (void)wf_channel_no_memory(world, channel);
            channel->dropped += count;
        }
        channel->accepted += count;
        posts = wf_slice_part(posts, size, count, posts.count - count);
    }
}

void wf_bus_finish_posts(weft_world *world) {
    wf_bus *bus = world->bus;
    for (wf_channel *channel = bus->expecting; channel; channel = channel->next_expecting) {
        wf_zone zone;
        wf_zone_begin(world, &zone, WF_IN_POSTS, channel);
        wf_channel_finish_copies(world, channel);
        wf_zone_end_counting(world, &zone, (uint32_t)WF_MIN(channel->expected, UINT32_MAX));
        channel->expected = channel->accepted = 0;
    }
    bus->expecting = NULL;
}
