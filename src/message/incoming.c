// Messages from outside the world: posts from any thread, and inputs for a given step.
#include "message/inputs.h"
#include "store/table.h"

// In a wf_message_list, each message is its wf_message and then its aligned payload.
static size_t payload_at(size_t at, const wf_channel *channel) {
    return wf_round_up(at + sizeof(wf_message), channel->type.align);
}

static size_t message_end(size_t at, const wf_channel *channel) {
    return wf_round_up(payload_at(at, channel) + channel->type.size, _Alignof(wf_message));
}

bool wf_message_list_add(const weft_world *world, wf_message_list *list,
                         const wf_message *message) {
    const wf_channel *channel = message->channel;
    size_t end = message_end(list->used, channel);
    if (!wf_bytes_reserve(&world->allocator, &list->bytes, end, channel->type.align, list->used))
        return false;
    memcpy(list->bytes.data + list->used, message, sizeof *message);
    memcpy(list->bytes.data + payload_at(list->used, channel), message->data, channel->type.size);
    list->used = end;
    return true;
}

bool wf_message_list_next(const wf_message_list *list, size_t *at, wf_message *out) {
    if (*at >= list->used) return false;
    memcpy(out, list->bytes.data + *at, sizeof *out);
    out->data = list->bytes.data + payload_at(*at, out->channel);
    *at = message_end(*at, out->channel);
    return true;
}

// The caller holds the mutex. A message that races with a playback may miss it either way, so the
// flag needs no order.
static void note_handles(wf_bus *bus, const wf_message *message) {
    const wf_type *type = &message->channel->type;
    weft_entity any = message->target, field;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        memcpy(&field, (const char *)message->data + type->entity_offsets.items[i], sizeof field);
        any.id |= field.id;
    }
    if (wf_is_provisional(any)) __atomic_store_n(&bus->holds_handles, true, __ATOMIC_RELAXED);
}

static bool rewrite_list(weft_world *world, const wf_message_list *list,
                         bool (*rewrite)(weft_world *, wf_message *)) {
    bool left = false;
    wf_message message;
    for (size_t start = 0, at = 0; wf_message_list_next(list, &at, &message); start = at) {
        left |= rewrite(world, &message);
        memcpy(list->bytes.data + start, &message, sizeof message);
    }
    return left;
}

void wf_incoming_rewrite(weft_world *world, bool (*rewrite)(weft_world *, wf_message *)) {
    wf_bus *bus = world->bus;
    if (!__atomic_load_n(&bus->holds_handles, __ATOMIC_RELAXED)) return;
    wf_mutex_lock(&bus->mutex);
    bool left = rewrite_list(world, &bus->incoming, rewrite);
    for (uint32_t i = 0; i < WF_COUNT(bus->arrived); i++)
        left |= rewrite_list(world, &bus->arrived[i], rewrite);
    for (wf_input *input = bus->inputs.first[0]; input; input = input->next[0])
        left |= rewrite(world, &input->message);
    for (wf_input *input = bus->tick_inputs.first[0]; input; input = input->next[0])
        left |= rewrite(world, &input->message);
    __atomic_store_n(&bus->holds_handles, left, __ATOMIC_RELAXED);
    wf_mutex_unlock(&bus->mutex);
}

static weft_status post_locked(weft_world *world, const weft_message *message, const char *call) {
    wf_message checked;
    WF_TRY(wf_message_check(world, message, call, &checked));
    wf_channel *channel = checked.channel;
    if (channel->posts >= channel->capacity)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s: the queue already holds %u messages for channel \"%s\": step the "
                       "world, or raise the capacity",
                       call, channel->posts, channel->type.name);
    checked.repeatable = world->bus->replayed_step || weft_pool_inside_(world->first_pool);
    if (!wf_message_list_add(world, &world->bus->incoming, &checked))
        return wf_no_memory(world, "posting a message");
    channel->posts++;
    note_handles(world->bus, &checked);
    return WEFT_OK;
}

weft_status wf_incoming_post(weft_world *world, const weft_message *message, const char *call) {
    wf_mutex_lock(&world->bus->mutex);
    weft_status status = post_locked(world, message, call);
    wf_mutex_unlock(&world->bus->mutex);
    return status;
}

// `tick` is NULL for an input by step.
static weft_status set_input_locked(weft_world *world, const weft_message *message,
                                    const uint64_t *tick, uint64_t key, const char *call) {
    wf_bus *bus = world->bus;
    wf_message checked;
    WF_TRY(wf_message_check(world, message, call, &checked));
    if (tick && message->step != 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: the message's step must be zero", call);
    if (tick) checked.step = *tick;
    if (checked.step == 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: an input needs a %s; the first is 1", call,
                       tick ? "tick" : "step");
    WF_TRY(wf_inputs_set(world, tick ? &bus->tick_inputs : &bus->inputs, &checked, key, call));
    note_handles(bus, &checked);
    return WEFT_OK;
}

static weft_status set_input(weft_world *world, const weft_message *message, const uint64_t *tick,
                             uint64_t key, const char *call) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, call));
    wf_mutex_lock(&world->bus->mutex);
    weft_status status = set_input_locked(world, message, tick, key, call);
    wf_mutex_unlock(&world->bus->mutex);
    return status;
}

weft_status weft_input_set(weft_world *world, const weft_message *message, uint64_t key) {
    return set_input(world, message, NULL, key, __func__);
}

weft_status weft_tick_input_set(weft_world *world, const weft_message *message, uint64_t tick,
                                uint64_t key) {
    return set_input(world, message, &tick, key, __func__);
}

static weft_status forget_inputs(weft_world *world, bool by_tick, uint64_t end, const char *call) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, call));
    wf_bus *bus = world->bus;
    wf_mutex_lock(&bus->mutex);
    if (end > 0) wf_inputs_drop_through(by_tick ? &bus->tick_inputs : &bus->inputs, end - 1);
    wf_mutex_unlock(&bus->mutex);
    return WEFT_OK;
}

weft_status weft_input_forget(weft_world *world, uint64_t step) {
    return forget_inputs(world, false, step, __func__);
}

weft_status weft_tick_input_forget(weft_world *world, uint64_t tick) {
    return forget_inputs(world, true, tick, __func__);
}

// Lists the inputs for the `count` steps or ticks after `last`.
static bool copy_inputs(const weft_world *world, wf_inputs *inputs, uint64_t last, uint32_t count,
                        wf_message_list *list) {
    if (!inputs->first[0]) return true;
    for (const wf_input *input = wf_inputs_from(inputs, last + 1);
         input && input->message.step - last <= count; input = input->next[0])
        if (!wf_message_list_add(world, list, &input->message)) return false;
    return true;
}

weft_status wf_incoming_collect(weft_world *world, uint32_t ticks) {
    wf_bus *bus = world->bus;
    wf_message_list *arrived = bus->arrived, *posts = &arrived[WF_POSTS];
    for (uint32_t i = 0; i < WF_ARRIVAL_LISTS; i++) arrived[i].used = 0;
    if (bus->channels.count == 0) return WEFT_OK;
    wf_mutex_lock(&bus->mutex);
    bool copied =
        copy_inputs(world, &bus->inputs, world->clock.step, 1, &arrived[WF_STEP_INPUTS]) &&
        copy_inputs(world, &bus->tick_inputs, world->clock.tick, ticks, &arrived[WF_TICK_INPUTS]);
    if (copied && bus->incoming.used > 0) {
        wf_message_list empty = *posts;
        *posts = bus->incoming;
        bus->incoming = empty;
        for (uint32_t i = 0; i < bus->channels.count; i++) bus->channels.items[i]->posts = 0;
    }
    wf_mutex_unlock(&bus->mutex);
    return copied ? WEFT_OK : wf_no_memory(world, "gathering a step's inputs");
}

void wf_incoming_begin_replayed_step(weft_world *world) {
    wf_bus *bus = world->bus;
    wf_mutex_lock(&bus->mutex);
    bus->replayed_step = true;
    char *bytes = bus->incoming.bytes.data;
    size_t kept = 0;
    wf_message post;
    for (size_t at = 0; wf_message_list_next(&bus->incoming, &at, &post);) {
        post.channel->posts -= post.repeatable;
        if (post.repeatable) continue;
        memcpy(bytes + kept, &post, sizeof post);
        memmove(bytes + payload_at(kept, post.channel), post.data, post.channel->type.size);
        kept = message_end(kept, post.channel);
    }
    bus->incoming.used = kept;
    wf_mutex_unlock(&bus->mutex);
}

void wf_incoming_end_replayed_step(weft_world *world) {
    wf_mutex_lock(&world->bus->mutex);
    world->bus->replayed_step = false;
    wf_mutex_unlock(&world->bus->mutex);
}
