// The memory of command streams, and the world's own two.
#include "command/handle_sites.h"
#include "command/window.h"

// A step that goes wrong for every entity should not bury its first error in the log.
enum { MOST_LOGGED = 16 };

weft_status wf_commands_init(weft_world *world) {
    world->commands = wf_alloc(&world->allocator, sizeof *world->commands);
    if (!world->commands) return wf_no_memory(world, "creating a world");
    world->commands->handle.world = world;
    world->bus->resolve = wf_posts_resolve;
    return WEFT_OK;
}

void wf_payloads_destroy(const weft_world *world, char *bytes, size_t from, size_t to) {
    while (from < to) {
        char *payload;
        const wf_command *command = wf_command_next(bytes, &from, &payload);
        if (!payload || command->op == WF_OP_LINK) continue;
        const wf_component *component = wf_store_of(world)->components.items[command->subject];
        if (component->hooks.destroy)
            wf_cells_destroy(world, component, payload, command->size / component->type.size);
    }
}

static void drop(const weft_world *world, wf_stream *stream, wf_region *region) {
    wf_posts_clear(&stream->posts);
    wf_region_release(&world->bus->pool, region);
    wf_payloads_destroy(world, stream->bytes.data, 0, stream->used);
    stream->used = 0;
    stream->spawned = stream->real.count = 0;
}

void wf_commands_drop(weft_world *world) {
    wf_sites_drop(world);
    wf_edits_clear(world);
    drop(world, &world->commands->user, &world->commands->user_region);
    drop(world, &world->commands->callbacks, &world->commands->callbacks_region);
    world->commands->callbacks_queued = false;
}

void wf_stream_free(const weft_world *world, wf_stream *stream) {
    wf_bytes_free(&world->allocator, &stream->bytes);
    WF_VEC_FREE(&world->allocator, &stream->marks);
    WF_VEC_FREE(&world->allocator, &stream->real);
    WF_VEC_FREE(&world->allocator, &stream->sites);
    wf_posts_free(world, &stream->posts);
}

void wf_source_free(const weft_world *world, wf_source *source) {
    for (uint32_t i = 0; i < source->streams.capacity; i++) {
        wf_stream *stream = source->streams.items[i];
        if (stream) wf_stream_free(world, stream);
        wf_free(&world->allocator, stream, sizeof *stream);
    }
    WF_VEC_FREE(&world->allocator, &source->streams);
}

void wf_commands_shrink(weft_world *world) {
    wf_own_commands *own = world->commands;
    if (own->sites.postponed > 0) return;
    wf_sites_free(world);
    if (wf_stream_is_empty(&own->user)) wf_stream_free(world, &own->user);
    wf_stream_free(world, &own->callbacks);
    wf_window_free(world);
    wf_bytes_free(&world->allocator, &own->playing);
    wf_posts_free(world, &own->playing_posts);
}

void wf_commands_free(weft_world *world) {
    if (!world->commands) return;
    wf_commands_drop(world);
    wf_commands_shrink(world);
    wf_free(&world->allocator, world->commands, sizeof *world->commands);
}

weft_commands *weft_world_commands(weft_world *world) {
    return wf_enter(world, WF_NEED_VALUES, __func__) ? NULL : &world->commands->handle;
}

static void tally_report(wf_scope *scope, weft_status status, const char *message) {
    wf_tally *tally = (wf_tally *)scope;
    if (tally->first == WEFT_OK) tally->first = status;
    if (!*message || tally->count > MOST_LOGGED) return;
    wf_log(scope->world, status,
           tally->count++ < MOST_LOGGED ? message : "more errors follow, and are not logged");
}

void wf_tally_begin(const weft_world *world, wf_tally *tally) {
    wf_scope **slot = wf_scope_slot();
    *tally = (wf_tally){{world, NULL, tally_report}, *slot};
    *slot = &tally->scope;
}

weft_status wf_tally_end(wf_tally *tally) {
    *wf_scope_slot() = tally->outer;
    return tally->first;
}

weft_status weft_flush(weft_world *world) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    wf_tally tally;
    wf_tally_begin(world, &tally);
    wf_play_all(world, &tally.scope);
    return wf_tally_end(&tally);
}
