// Keeping inputs in order.
#include "message/inputs.h"

// Compares an input with a step, channel and key. No channel comes before every channel.
static int compare(const wf_input *input, const wf_message *message, uint64_t key) {
    if (input->message.step != message->step) return input->message.step < message->step ? -1 : 1;
    if (!message->channel) return 1;
    if (input->message.channel != message->channel)
        return strcmp(input->message.channel->type.name, message->channel->type.name);
    return (input->key > key) - (input->key < key);
}

// For each level in use, finds the link to the first input that is not below this one.
static wf_input *find(wf_inputs *inputs, const wf_message *message, uint64_t key,
                      wf_input **links[WF_INPUT_LEVELS]) {
    wf_input **next = inputs->first;
    for (uint32_t level = inputs->levels; level-- > 0;) {
        while (next[level] && compare(next[level], message, key) < 0) next = next[level]->next;
        links[level] = &next[level];
    }
    return next[0];
}

static size_t input_size(const wf_channel *channel, uint32_t levels) {
    return sizeof(wf_input) + levels * sizeof(wf_input *) + channel->type.size;
}

// The draws follow from the count of inputs ever made, and have no effect but on speed.
static uint32_t draw_levels(wf_inputs *inputs) {
    inputs->made++;
    uint64_t bits = wf_hash_bytes(&inputs->made, sizeof inputs->made, 0);
    uint32_t levels = 1;
    for (; bits % 4 == 0 && levels < WF_INPUT_LEVELS; bits /= 4) levels++;
    return levels;
}

weft_status wf_inputs_set(const weft_world *world, wf_inputs *inputs, const wf_message *message,
                          uint64_t key, const char *call) {
    wf_channel *channel = message->channel;
    wf_input **links[WF_INPUT_LEVELS];
    wf_input *input = find(inputs, message, key, links);
    if (!input || compare(input, message, key) != 0) {
        if (channel->inputs >= channel->capacity)
            return wf_fail(world, WEFT_ERROR_LIMIT,
                           "%s: channel \"%s\" already keeps %u inputs: drop old ones with "
                           "weft_input_forget or weft_tick_input_forget",
                           call, channel->type.name, channel->inputs);
        uint32_t levels = draw_levels(inputs);
        input = wf_bins_take(&world->allocator, &inputs->bins, input_size(channel, levels));
        if (!input) return wf_no_memory(world, "keeping an input");
        *input = (wf_input){{channel, input->next + levels, .step = message->step}, key, levels};
        for (uint32_t level = 0; level < levels; level++) {
            wf_input **link = level < inputs->levels ? links[level] : &inputs->first[level];
            input->next[level] = *link;
            *link = input;
        }
        inputs->levels = WF_MAX(inputs->levels, levels);
        channel->inputs++;
    }
    memcpy((void *)input->message.data, message->data, channel->type.size);
    input->message.target = message->target;
    return WEFT_OK;
}

wf_input *wf_inputs_from(wf_inputs *inputs, uint64_t step) {
    wf_input **links[WF_INPUT_LEVELS];
    return find(inputs, &(wf_message){.step = step}, 0, links);
}

void wf_inputs_drop_through(wf_inputs *inputs, uint64_t step) {
    while (inputs->first[0] && inputs->first[0]->message.step <= step) {
        wf_input *input = inputs->first[0];
        for (uint32_t level = 0; level < input->levels; level++) {
            assert(inputs->first[level] == input);
            inputs->first[level] = input->next[level];
        }
        input->message.channel->inputs--;
        wf_bins_give(&inputs->bins, input, input_size(input->message.channel, input->levels));
    }
}
