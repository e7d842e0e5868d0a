// Channels as a part of the state: their unread and waiting messages, and their counters.
//
// Transient channels are left out of everything here. The readers' cursors belong to the systems.
#include "state/parts/channels.h"

#include "state/file/decode.h"
#include "state/file/encode.h"
#include "state/hash/diff.h"
#include "state/hash/digest.h"
#include "state/parts/kept_queue.h"
#include "state/parts/part.h"

#include <inttypes.h>

typedef struct kept_channel {
    wf_kept_queue log, waiting;
    uint64_t delivered, dropped;
    uint32_t spent;
} kept_channel;

typedef WF_VEC(kept_channel) channels_copy; // by index

uint64_t wf_channel_clamp_cursor(const wf_channel *channel, uint64_t cursor) {
    uint64_t oldest = channel->delivered - channel->log.targets.count;
    return WF_MIN(WF_MAX(cursor, oldest), channel->delivered);
}

// Snapshots

// A channel that is younger than the copy has had no messages. `copy` may be NULL.
static const kept_channel *kept_at(const channels_copy *copy, uint32_t index) {
    static const kept_channel unused;
    return copy && index < copy->count ? &copy->items[index] : &unused;
}

static bool cover_channels(const weft_world *world, channels_copy *copy) {
    if (!WF_VEC_RESERVE(&world->allocator, copy, world->bus->channels.count)) return false;
    copy->count = world->bus->channels.count;
    return true;
}

static void free_copy(weft_world *world, void *opaque) {
    channels_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->count; i++) {
        wf_piece_release(world, copy->items[i].log.piece);
        wf_piece_release(world, copy->items[i].waiting.piece);
    }
    WF_VEC_FREE(&world->allocator, copy);
}

static void take_cancel(weft_world *world, void *opaque) {
    channels_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->count; i++) {
        wf_kept_queue_cancel(world, &copy->items[i].log);
        wf_kept_queue_cancel(world, &copy->items[i].waiting);
    }
}

static weft_status take_reserve(weft_world *world, void *opaque) {
    channels_copy *copy = opaque;
    const channels_copy *latest = wf_latest_copy(world, wf_channels_part_index);
    bool reserved = cover_channels(world, copy);
    for (uint32_t i = 0; reserved && i < copy->count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        kept_channel *kept = &copy->items[i];
        const kept_channel *recent = kept_at(latest, i);
        if (channel->transient) continue;
        reserved = wf_kept_queue_reserve(world, &channel->type, &kept->log, &recent->log,
                                         wf_queue_slice(&channel->log)) &&
                   wf_kept_queue_reserve(world, &channel->type, &kept->waiting, &recent->waiting,
                                         wf_queue_slice(wf_channel_waiting(channel)));
    }
    if (reserved) return WEFT_OK;
    take_cancel(world, copy);
    return wf_no_memory(world, "taking a snapshot");
}

static void take(weft_world *world, void *opaque) {
    channels_copy *copy = opaque;
    for (uint32_t i = 0; i < copy->count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        kept_channel *kept = &copy->items[i];
        if (channel->transient) continue;
        wf_kept_queue_take(world, &channel->type, &kept->log, wf_queue_slice(&channel->log));
        wf_kept_queue_take(world, &channel->type, &kept->waiting,
                           wf_queue_slice(wf_channel_waiting(channel)));
        kept->delivered = channel->delivered;
        kept->dropped = channel->dropped;
        kept->spent = channel->spent;
    }
}

static weft_status restore_reserve(weft_world *world, void *copy) {
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        const kept_channel *kept = kept_at(copy, i);
        if (!wf_queue_reserve(world, channel, &channel->log, kept->log.count, false) ||
            !wf_waiting_reserve(world, &channel->type, &channel->waiting, kept->waiting.count))
            return wf_no_memory(world, "restoring a snapshot");
    }
    return WEFT_OK;
}

static void restore(weft_world *world, void *copy) {
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        const kept_channel *kept = kept_at(copy, i);
        if (channel->transient) continue;
        wf_slice log = wf_kept_queue_slice(&channel->type, &kept->log);
        assert(log.count <= channel->log.targets.capacity);
        channel->log.targets.count = log.count;
        wf_copy(channel->log.payloads.data, log.payloads, (size_t)log.count * channel->type.size);
        wf_copy(channel->log.targets.items, log.targets, log.count * sizeof(weft_entity));
        wf_waiting_replace(&channel->type, &channel->waiting,
                           wf_kept_queue_slice(&channel->type, &kept->waiting));
        channel->delivered = kept->delivered;
        channel->dropped = kept->dropped;
        channel->spent = kept->spent;
        for (uint32_t k = 0; k < channel->readers.count; k++)
            if (channel->readers.items[k]->view)
                channel->readers.items[k]->cursor = kept->delivered;
    }
}

// Hashes and differences

// The messages that the slowest reader has yet to see.
static weft_messages unread_of(const wf_channel *channel) {
    if (!channel || channel->transient) return (weft_messages){0};
    return wf_channel_unread(channel, &(wf_reader){channel->delivered - wf_channel_kept(channel)});
}

// The messages that wait for their step or for budget, in the order in which they were posted.
static weft_messages waiting_of(wf_channel *channel) {
    if (!channel || channel->transient) return (weft_messages){0};
    const wf_queue *queue = wf_channel_waiting(channel);
    return (weft_messages){queue->payloads.data, queue->targets.items, queue->targets.count};
}

static uint64_t hash_messages(const wf_channel *channel, weft_messages messages) {
    if (messages.count == 0) return 0;
    return wf_hash_bytes(messages.targets, messages.count * sizeof(weft_entity),
                         wf_digest_structs(&channel->type, messages.data, messages.count));
}

static uint64_t hash_word(weft_world *world) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < world->bus->channels.count; i++) {
        wf_channel *channel = world->bus->channels.items[i];
        weft_messages unread = unread_of(channel), waiting = waiting_of(channel);
        if (unread.count == 0 && waiting.count == 0) continue;
        uint64_t words[] = {wf_hash_text(channel->type.name), hash_messages(channel, unread),
                            hash_messages(channel, waiting), 0};
        if (waiting.count > 0)
            words[3] = wf_hash_bytes(channel->waiting.queue.steps.items,
                                     waiting.count * sizeof(uint64_t), 0);
        sum += wf_hash_bytes(words, sizeof words, 0);
    }
    return sum;
}

// One of the channels may be NULL.
static bool queues_differ(const wf_diff *diff, wf_channel *a, wf_channel *b, bool waiting) {
    weft_messages x = waiting ? waiting_of(a) : unread_of(a);
    weft_messages y = waiting ? waiting_of(b) : unread_of(b);
    const wf_type *type = a ? &a->type : &b->type;
    const char *name = type->name, *queue = waiting ? "waiting" : "unread";
    if (x.count != y.count)
        return wf_diff_found(diff, WEFT_PART_CHANNEL, name, NULL,
                             "channel %s has %u and %u %s messages", name, x.count, y.count, queue);
    if (!a || !b || x.count == 0) return false;
    if (!wf_type_equal(&a->type, &b->type))
        return wf_diff_found(diff, WEFT_PART_CHANNEL, name, NULL, "channel %s has two descriptions",
                             name);
    wf_mismatch where;
    if (wf_spans_differ(type, (weft_span){x.data, x.count}, (weft_span){y.data, y.count}, &where))
        return wf_diff_found(diff, WEFT_PART_CHANNEL, name, where.field, "%s message %s%s", queue,
                             name, where.text);
    for (uint32_t i = 0; i < x.count; i++) {
        if (x.targets[i].id != y.targets[i].id)
            return wf_diff_found(
                diff, WEFT_PART_CHANNEL, name, NULL,
                "%s message %s[%u] is for " WF_ENTITY_FORMAT " and " WF_ENTITY_FORMAT, queue, name,
                i, WF_ENTITY_ARGS(x.targets[i]), WF_ENTITY_ARGS(y.targets[i]));
        if (waiting && a->waiting.queue.steps.items[i] != b->waiting.queue.steps.items[i])
            return wf_diff_found(diff, WEFT_PART_CHANNEL, name, NULL,
                                 "waiting message %s[%u] is for step %" PRIu64 " and %" PRIu64,
                                 name, i, a->waiting.queue.steps.items[i],
                                 b->waiting.queue.steps.items[i]);
    }
    return false;
}

static weft_status compare(const wf_diff *diff, bool first) {
    const wf_bus *bus = wf_diff_world(diff, first)->bus;
    for (uint32_t i = 0; i < bus->channels.count; i++) {
        wf_channel *channel = bus->channels.items[i];
        wf_channel *twin = wf_channel_named(wf_diff_world(diff, !first), channel->type.name);
        for (int waiting = 0; waiting < 2; waiting++)
            queues_differ(diff, first ? channel : twin, first ? twin : channel, waiting);
    }
    return WEFT_OK;
}

// Files

static void put_queue(wf_output *out, const wf_channel *channel, const wf_queue *queue,
                      bool with_steps) {
    uint32_t count = queue->targets.count;
    wf_put_u32(out, count);
    wf_put_bytes(out, queue->targets.items, count * sizeof(weft_entity));
    if (with_steps) wf_put_bytes(out, queue->steps.items, count * sizeof(uint64_t));
    wf_put_values(out, &channel->type, queue->payloads.data, count);
}

static void save(wf_encoder *encoder) {
    wf_output *out = &encoder->out;
    for (uint32_t i = 0; i < out->world->bus->channels.count; i++) {
        wf_channel *channel = out->world->bus->channels.items[i];
        if (channel->transient) continue;
        uint32_t number = wf_describe_channel(encoder, channel);
        wf_block_begin(out, WF_BLOCK_CHANNEL);
        wf_put_u32(out, number);
        wf_put_u64(out, channel->delivered);
        wf_put_u64(out, channel->dropped);
        wf_put_u32(out, channel->spent);
        put_queue(out, channel, &channel->log, false);
        put_queue(out, channel, wf_channel_waiting(channel), true);
        wf_block_end(out);
    }
}

typedef struct saved_queue {
    uint32_t count;
    const char *targets, *steps, *payloads;
} saved_queue;

static saved_queue get_queue(wf_cursor *payload, const wf_saved_type *saved, bool with_steps) {
    saved_queue queue = {wf_get_u32(payload)};
    queue.targets = wf_get(payload, (uint64_t)queue.count * sizeof(weft_entity));
    if (with_steps) queue.steps = wf_get(payload, (uint64_t)queue.count * sizeof(uint64_t));
    queue.payloads = wf_get(payload, (uint64_t)queue.count * saved->size);
    return queue;
}

static weft_status load_queue(const wf_schema *schema, const wf_saved_type *saved, saved_queue from,
                              wf_kept_queue *kept) {
    if (from.count == 0) return WEFT_OK;
    if (!wf_kept_queue_create(schema->world, saved->type, kept, from.count, from.steps != NULL))
        return wf_no_memory(schema->world, "loading a save");
    wf_slice to = wf_kept_queue_slice(saved->type, kept);
    wf_copy(to.targets, from.targets, from.count * sizeof(weft_entity));
    if (from.steps) wf_copy(to.steps, from.steps, from.count * sizeof(uint64_t));
    return wf_values_load(schema, saved, (wf_view){(char *)from.payloads, saved->size},
                          (wf_view){to.payloads, saved->type->size}, from.count);
}

static weft_status load(wf_decoder *decoder, void *opaque, wf_cursor *payload) {
    channels_copy *copy = opaque;
    wf_schema *schema = &decoder->schema;
    wf_saved_type *saved;
    WF_TRY(wf_schema_get(schema, payload, WF_CLASS_CHANNEL, &saved));
    uint64_t delivered = wf_get_u64(payload), dropped = wf_get_u64(payload);
    uint32_t spent = wf_get_u32(payload);
    saved_queue log = get_queue(payload, saved, false), waiting = get_queue(payload, saved, true);
    WF_TRY(wf_whole(schema->in, payload));
    if (log.count > delivered || delivered > INT64_MAX)
        return wf_corrupt(schema->in, "a channel's counts are impossible");
    const wf_channel *channel = saved->channel;
    uint64_t held = (uint64_t)log.count + waiting.count;
    if (held > 0 && channel && channel->transient)
        return wf_schema_lose(schema, "messages for %s, which is now transient: undo that",
                              saved->name);
    if (held > 0) WF_TRY(wf_schema_plan(schema, saved));
    if (!channel || channel->transient) return WEFT_OK;
    if (held > channel->capacity) {
        WF_TRY(wf_schema_lose(schema, "%llu messages for %s: raise its capacity",
                              (unsigned long long)held, channel->type.name));
        // As in a running world, the newest are the ones that find no room.
        delivered -= log.count - WF_MIN(log.count, channel->capacity);
        log.count = WF_MIN(log.count, channel->capacity);
        waiting.count = channel->capacity - log.count;
        dropped += held - channel->capacity;
    }
    if (!cover_channels(schema->world, copy)) return wf_no_memory(schema->world, "loading a save");
    kept_channel *kept = &copy->items[channel->index];
    if (kept->log.count > 0 || kept->waiting.count > 0)
        return wf_schema_lose(schema, "a second channel %s: check the aliases", channel->type.name);
    kept->delivered = delivered;
    kept->dropped = dropped;
    kept->spent = channel->budget > 0 ? WF_MIN(spent, channel->budget) : spent;
    WF_TRY(load_queue(schema, saved, log, &kept->log));
    return load_queue(schema, saved, waiting, &kept->waiting);
}

const wf_part wf_channels_part = {
    .copy_size = sizeof(channels_copy),
    .free_copy = free_copy,
    .take_reserve = take_reserve,
    .take_cancel = take_cancel,
    .take = take,
    .restore_reserve = restore_reserve,
    .restore = restore,
    .hash_word = hash_word,
    .diff = compare,
    .block_tag = WF_BLOCK_CHANNEL,
    .save = save,
    .load = load,
};
