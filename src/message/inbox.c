// Messages from outside the world: posts from any thread, and inputs stamped with their step.
#include "message/bus.h"

// In a wf_mail, each message is its letter and then its aligned payload.
static size_t payload_at(size_t at, const wf_channel *channel) {
    return wf_round_up(at + sizeof(wf_letter), channel->type.align);
}

static size_t letter_end(size_t at, const wf_channel *channel) {
    return wf_round_up(payload_at(at, channel) + channel->type.size, _Alignof(wf_letter));
}

bool wf_mail_add(const weft_world *world, wf_mail *mail, const wf_letter *letter) {
    const wf_channel *channel = letter->channel;
    size_t end = letter_end(mail->used, channel);
    if (!wf_bytes_reserve(&world->allocator, &mail->bytes, end, channel->type.align, mail->used))
        return false;
    memcpy(mail->bytes.data + mail->used, letter, sizeof *letter);
    memcpy(mail->bytes.data + payload_at(mail->used, channel), letter->data, channel->type.size);
    mail->used = end;
    return true;
}

bool wf_mail_next(const wf_mail *mail, size_t *at, wf_letter *out) {
    if (*at >= mail->used) return false;
    memcpy(out, mail->bytes.data + *at, sizeof *out);
    out->data = mail->bytes.data + payload_at(*at, out->channel);
    *at = letter_end(*at, out->channel);
    return true;
}

static weft_status post_locked(weft_world *world, const weft_message *message, const char *call) {
    wf_letter letter;
    WF_TRY(wf_letter_check(world, message, call, &letter));
    wf_channel *channel = letter.channel;
    if (channel->posts >= channel->capacity)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s: the queue already holds %u messages for channel \"%s\": step the "
                       "world, or raise the capacity",
                       call, channel->posts, channel->type.name);
    if (!wf_mail_add(world, &world->bus->inbox, &letter))
        return wf_no_memory(world, "posting a message");
    channel->posts++;
    return WEFT_OK;
}

weft_status wf_inbox_post(weft_world *world, const weft_message *message, const char *call) {
    wf_mutex_lock(&world->bus->mutex);
    weft_status status = post_locked(world, message, call);
    wf_mutex_unlock(&world->bus->mutex);
    return status;
}

static int compare_inputs(const wf_input *a, const wf_input *b) {
    if (a->letter.step != b->letter.step) return a->letter.step < b->letter.step ? -1 : 1;
    if (!b->letter.channel) return 1;
    int names = strcmp(a->letter.channel->type.name, b->letter.channel->type.name);
    return names ? names : (a->key > b->key) - (a->key < b->key);
}

// The first input that is not below `input`. With no channel, the first of its step.
static uint32_t input_place(const wf_bus *bus, const wf_input *input) {
    uint32_t low = 0, high = bus->inputs.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_inputs(&bus->inputs.items[middle], input) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static weft_status set_input_locked(weft_world *world, const weft_message *message, uint64_t key,
                                    const char *call) {
    wf_bus *bus = world->bus;
    wf_input input = {.key = key};
    WF_TRY(wf_letter_check(world, message, call, &input.letter));
    wf_channel *channel = input.letter.channel;
    if (message->step == 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: an input needs a step; the first is 1",
                       call);
    uint32_t at = input_place(bus, &input);
    if (at == bus->inputs.count || compare_inputs(&bus->inputs.items[at], &input) != 0) {
        if (channel->inputs >= channel->capacity)
            return wf_fail(world, WEFT_ERROR_LIMIT,
                           "%s: channel \"%s\" already keeps %u inputs: drop old ones with "
                           "weft_input_forget",
                           call, channel->type.name, channel->inputs);
        void *copy = NULL;
        if (WF_VEC_ROOM(&world->allocator, &bus->inputs))
            copy = wf_bins_take(&world->allocator, &bus->input_bins, channel->type.size);
        if (!copy) return wf_no_memory(world, "keeping an input");
        WF_VEC_INSERT(&bus->inputs, at, input);
        bus->inputs.items[at].letter.data = copy;
        channel->inputs++;
    }
    wf_letter *kept = &bus->inputs.items[at].letter;
    memcpy((void *)kept->data, input.letter.data, channel->type.size);
    kept->target = message->target;
    return WEFT_OK;
}

weft_status weft_input_set(weft_world *world, const weft_message *message, uint64_t key) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    wf_mutex_lock(&world->bus->mutex);
    weft_status status = set_input_locked(world, message, key, __func__);
    wf_mutex_unlock(&world->bus->mutex);
    return status;
}

void wf_inputs_drop(wf_bus *bus, uint32_t count) {
    if (count == 0) return;
    for (uint32_t i = 0; i < count; i++) {
        const wf_letter *letter = &bus->inputs.items[i].letter;
        letter->channel->inputs--;
        wf_bins_give(&bus->input_bins, (void *)letter->data, letter->channel->type.size);
    }
    bus->inputs.count -= count;
    memmove(bus->inputs.items, bus->inputs.items + count, bus->inputs.count * sizeof(wf_input));
}

weft_status weft_input_forget(weft_world *world, uint64_t step) {
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    wf_mutex_lock(&world->bus->mutex);
    wf_inputs_drop(world->bus, input_place(world->bus, &(wf_input){.letter.step = step}));
    wf_mutex_unlock(&world->bus->mutex);
    return WEFT_OK;
}

weft_status wf_inbox_collect(weft_world *world, uint64_t step) {
    wf_bus *bus = world->bus;
    wf_mail *inputs = &bus->arrived[0], *posts = &bus->arrived[1];
    inputs->used = posts->used = 0;
    if (bus->channels.count == 0) return WEFT_OK;
    wf_mutex_lock(&bus->mutex);
    bool copied = true;
    for (uint32_t i = input_place(bus, &(wf_input){.letter.step = step});
         copied && i < bus->inputs.count && bus->inputs.items[i].letter.step == step; i++)
        copied = wf_mail_add(world, inputs, &bus->inputs.items[i].letter);
    if (copied && bus->inbox.used > 0) {
        wf_mail empty = *posts;
        *posts = bus->inbox;
        bus->inbox = empty;
        for (uint32_t i = 0; i < bus->channels.count; i++) bus->channels.items[i]->posts = 0;
    }
    wf_mutex_unlock(&bus->mutex);
    return copied ? WEFT_OK : wf_no_memory(world, "gathering a step's inputs");
}
