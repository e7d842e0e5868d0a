// Commands and messages that wait for a spawn which is played after them.
#include "command/handle_sites.h"

static void release(weft_world *world, wf_postponed *postponed) {
    wf_bytes_free(&world->allocator, &postponed->bytes);
    wf_free(&world->allocator, postponed, sizeof *postponed);
}

// Copies `size` bytes to `begin` in a block of their own, and links that to the handle.
static bool postpone(weft_world *world, weft_entity awaited, wf_postponed like, const void *bytes,
                     size_t align) {
    wf_stream *stream = wf_handle_stream(world, awaited);
    wf_postponed *copy = wf_alloc(&world->allocator, sizeof *copy);
    if (!copy) return false;
    *copy = like;
    if (!wf_bytes_reserve(&world->allocator, &copy->bytes, like.end + 1, align, 0) ||
        !WF_VEC_RESERVE(&world->allocator, &stream->sites, stream->spawned) ||
        !wf_sites_add(world, (wf_site){awaited, .postponed = copy})) {
        release(world, copy);
        return false;
    }
    memcpy(copy->bytes.data + like.begin, bytes, like.end - like.begin);
    world->commands->sites.postponed++;
    wf_sites_link(world);
    return true;
}

bool wf_postpone_command(weft_world *world, weft_entity awaited, const wf_command *command,
                         const char *end, wf_stream *stream, uint32_t sequence) {
    if (!wf_handle_stream(world, awaited)) return false;
    // Payloads are aligned within their stream, so the copy keeps the command's place in a page.
    size_t begin = (uintptr_t)command % WEFT_MAX_ALIGN;
    wf_postponed like = {.begin = begin,
                         .end = begin + (size_t)(end - (const char *)command),
                         .stream = stream,
                         .sequence = sequence};
    if (postpone(world, awaited, like, command, WEFT_MAX_ALIGN)) return true;
    wf_no_memory(world, "keeping a command until its entity is spawned");
    return false;
}

weft_entity wf_message_awaits(const weft_world *world, const wf_message *message) {
    const wf_type *type = &message->channel->type;
    if (wf_handle_stream(world, message->target)) return message->target;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        weft_entity field =
            wf_field_get((const char *)message->data + type->entity_offsets.items[i]);
        if (wf_handle_stream(world, field)) return field;
    }
    return WEFT_NO_ENTITY;
}

weft_status wf_postpone_message(weft_world *world, weft_entity awaited, const wf_message *message,
                                bool at_once) {
    const wf_type *type = &message->channel->type;
    wf_postponed like = {.end = type->size, .message = *message, .at_once = at_once};
    if (postpone(world, awaited, like, message->data, type->align)) return WEFT_OK;
    return wf_no_memory(world, "keeping a message until its entity is spawned");
}

static void play_message(weft_world *world, const wf_postponed *postponed) {
    wf_message message = postponed->message;
    const wf_type *type = &message.channel->type;
    message.data = postponed->bytes.data;
    message.target = wf_resolve(world, message.target);
    (void)wf_resolve_values(world, type, postponed->bytes.data, type->size);
    (void)wf_accept_or_postpone(world, &message, postponed->at_once);
}

void wf_play_ready(weft_world *world) {
    wf_sites *sites = &world->commands->sites;
    while (sites->first_ready) {
        wf_postponed *ready = sites->first_ready;
        sites->first_ready = ready->next;
        if (ready->message.channel)
            play_message(world, ready);
        else
            wf_play_postponed(world, ready);
        sites->postponed--;
        release(world, ready);
        if (wf_callbacks_edited(world)) wf_sites_note_edits(world);
    }
}

void wf_postponed_drop(weft_world *world, wf_postponed *postponed) {
    if (!postponed->message.channel)
        wf_payloads_destroy(world, postponed->bytes.data, postponed->begin, postponed->end);
    world->commands->sites.postponed--;
    release(world, postponed);
}
