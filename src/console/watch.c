// Printing the messages of watched channels as they are delivered.
#include "console/console.h"

#include <inttypes.h>

static void print_message(weft_world *world, const weft_message *message, void *user) {
    const weft_console *console = user;
    wf_channel *channel;
    if (wf_channel_get(world, message->channel, "watch", &channel) != WEFT_OK) return;
    bool listed = channel->index < console->watched.count;
    if (!(listed ? console->watched.items[channel->index] : console->watch_new)) return;
    wf_printer out = {console->desc.out};
    wf_print(&out, "step %" PRIu64 ": ", world->clock.step);
    wf_print_name(&out, channel->type.name, 0);
    wf_print_fields(&out, &channel->type, message->data);
    if (message->target.id) wf_print(&out, " to %u:%u", WF_ENTITY_ARGS(message->target));
    wf_print_text(&out, "\n");
    wf_print_flush(&out);
}

static weft_status watch(wf_line *line, bool on) {
    weft_console *console = line->console;
    const wf_token *first = line->next;
    wf_channel *channel;
    while (line->next->kind != WF_END) WF_TRY(wf_take_channel(line, &channel));
    if (line->checking) return WEFT_OK;

    uint32_t count = line->world->bus->channels.count;
    if (!WF_VEC_RESERVE(&line->world->allocator, &console->watched, count))
        return wf_no_memory(line->world, "watching a channel");
    if (on && !console->listener.id) {
        console->listener = weft_listener_add(
            line->world, &(weft_listener_desc){.listen = print_message, .user = console});
        if (!console->listener.id) return WEFT_ERROR_MEMORY;
    }
    if (first->kind == WF_END) {
        console->watch_new = on;
        console->watched.count = 0;
    }
    while (console->watched.count < count) WF_VEC_PUSH(&console->watched, console->watch_new);
    for (line->next = first; line->next->kind != WF_END;) {
        WF_TRY(wf_take_channel(line, &channel));
        console->watched.items[channel->index] = on;
    }
    return WEFT_OK;
}

weft_status wf_do_watch(wf_line *line) {
    return watch(line, true);
}

weft_status wf_do_unwatch(wf_line *line) {
    return watch(line, false);
}
