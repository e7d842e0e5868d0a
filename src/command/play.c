// Playing commands back.
#include "command/handle_sites.h"
#include "command/link.h"
#include "command/play_quick.h"
#include "command/window.h"

// Callbacks that keep causing one another are cut off after this many rounds.
enum { MOST_ROUNDS = 1 << 20 };

/// A spawn that is being played, and where its ids go.
typedef struct spawned {
    wf_stream *stream;
    uint32_t first, count;
    bool holds_handles; // of spawns that are still to come
    bool updated;
} spawned;

static void update_sites(weft_world *world, void *user) {
    spawned *made = user;
    made->updated = true;
    for (uint32_t i = 0; made->holds_handles && i < made->count; i++) {
        weft_entity entity = made->stream->real.items[made->first + i];
        if (entity.id) wf_sites_note_subtree(world, entity);
    }
    wf_sites_update(world, made->stream, made->first, made->count);
}

// `first` is the sequence number of its first entity. Their ids are WF_NOT_YET_SPAWNED.
WF_NOINLINE static void play_spawn(weft_world *world, wf_stream *stream, uint32_t first,
                                   const wf_command *command, char *bytes, size_t *at) {
    const wf_argument *argument = (const wf_argument *)(command + 1);
    weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
    spawned made = {stream, first, argument->count};
    size_t first_value = *at;
    bool owns = false;
    for (uint32_t i = 0; i < argument->value_count; i++) {
        char *payload;
        const wf_command *value = wf_command_next(bytes, at, &payload);
        const wf_component *component = wf_store_of(world)->components.items[value->subject];
        made.holds_handles |= wf_resolve_values(world, &component->type, payload, value->size);
        values[i] = (weft_value){wf_component_handle(world, component), payload,
                                 value->flag ? 0 : value->size, value->flag};
        owns |= component->owns;
    }
    wf_spawn spawn = {argument->count,
                      wf_resolve(world, command->entity),
                      wf_resolve(world, argument->entity),
                      NULL,
                      argument->value_count,
                      update_sites,
                      &made};
    // An observer may spawn too, and move this array, so the ids go in before any is told.
    weft_entity *out = stream->real.items + first;
    weft_entity awaited = wf_is_provisional(spawn.prefab) ? spawn.prefab : spawn.parent;
    if (WF_UNLIKELY(wf_is_provisional(awaited)) &&
        wf_postpone_command(world, awaited, command, bytes + *at, stream, first))
        return;
    if (wf_record_of(world, spawn.prefab))
        made.holds_handles |= wf_sites_rewrite_subtree(world, spawn.prefab);
    memset(out, 0, spawn.count * sizeof *out);
    if ((command->entity.id && !wf_record_of(world, spawn.prefab)) ||
        (argument->entity.id && !wf_record_of(world, spawn.parent)))
        world->clock.skipped_commands++;
    else
        (void)wf_spawn_checked(world, spawn, values, "weft_defer_spawn", out);
    if (!made.updated) update_sites(world, &made);
    if (owns) wf_payloads_destroy(world, bytes, first_value, *at);
}

static void play_next_spawn(weft_world *world, wf_stream *stream, const wf_command *command,
                            char *bytes, size_t *at) {
    uint32_t first = stream->real.count;
    for (uint32_t i = ((const wf_argument *)(command + 1))->count; i > 0; i--)
        WF_VEC_PUSH(&stream->real, WF_NOT_YET_SPAWNED);
    play_spawn(world, stream, first, command, bytes, at);
}

static void play_parent(weft_world *world, const wf_command *command, weft_entity child,
                        const char *end) {
    weft_entity given = ((const wf_argument *)(command + 1))->entity,
                parent = wf_resolve(world, given);
    if (!given.id || wf_record_of(world, parent))
        (void)wf_hierarchy_apply(world, command->flag, child, parent);
    else if (!wf_postpone_command(world, parent, command, end, NULL, 0))
        world->clock.skipped_commands++;
}

// Errors reach the thread's scope, so the statuses are not needed here.
WF_NOINLINE static void play_change(weft_world *world, const wf_command *command, char *payload,
                                    const char *end) {
    if (command->op == WF_OP_LINK) {
        wf_link_play(world, (wf_command *)command, end);
        return;
    }
    weft_entity entity = wf_resolve(world, command->entity);
    wf_row at = wf_row_of(world, entity);
    wf_component *component = wf_store_of(world)->components.items[command->subject];
    if (WF_UNLIKELY(!at.chunk)) {
        if (wf_postpone_command(world, entity, command, end, NULL, 0)) return;
        world->clock.skipped_commands++;
    } else if (command->op == WF_OP_PUT) {
        bool holds_handles = wf_resolve_values(world, &component->type, payload, command->size);
        (void)wf_entity_put(world, at, &(wf_value){component, payload, command->size},
                            (wf_put)command->flag);
        if (WF_UNLIKELY(holds_handles)) wf_sites_note(world, entity, component);
    } else if (command->op == WF_OP_REMOVE) {
        (void)wf_entity_remove(world, at, component);
    } else if (command->op == WF_OP_DESTROY) {
        wf_entity_destroy(world, at);
    } else if (command->op == WF_OP_ENABLE) {
        (void)wf_entity_enable(world, at, component, command->flag);
    } else {
        play_parent(world, command, entity, end);
    }
    if (payload && WF_UNLIKELY(component->hooks.destroy))
        wf_cells_destroy(world, component, payload, 1);
}

void wf_play_postponed(weft_world *world, const wf_postponed *postponed) {
    char *bytes = postponed->bytes.data, *payload;
    size_t at = postponed->begin;
    const wf_command *command = wf_command_next(bytes, &at, &payload);
    if (command->op == WF_OP_SPAWN)
        play_spawn(world, postponed->stream, postponed->sequence, command, bytes, &at);
    else
        play_change(world, command, payload, bytes + at);
}

// Plays the commands that start from byte `at` up to `size`, between which no post is a fence.
// Returns where the last one ends.
static size_t play_range(wf_post_player *player, wf_stream *stream, wf_posts *posts, char *bytes,
                         size_t at, size_t size) {
    weft_world *world = player->world;
    wf_quick_player quick = {0};
    while (at < size && (at = wf_play_quickly(world, &quick, stream, bytes, at, size)) < size) {
        char *payload;
        size_t start = at;
        const wf_command *command = wf_command_next(bytes, &at, &payload);
        wf_posts_deliver_before(player, posts, start);
        if (command->op == WF_OP_SPAWN)
            play_next_spawn(world, stream, command, bytes, &at);
        else
            play_change(world, command, payload, bytes + at);
        if (player->nested)
            wf_sites_follow_up(world);
        else
            (void)wf_finish_change(world, WEFT_OK);
    }
    return at;
}

static void play(wf_post_player *player, wf_stream *stream, wf_posts *posts, char *bytes,
                 size_t size) {
    size_t at = 0;
    for (size_t fence; (fence = wf_posts_next_fence(player, posts)) != SIZE_MAX; at = fence) {
        play_range(player, stream, posts, bytes, at, fence);
        wf_posts_deliver_before(player, posts, fence);
    }
    play_range(player, stream, posts, bytes, at, size);
}

// Plays what callbacks have recorded so far, or drops it. What they record meanwhile is left.
static void play_round(weft_world *world, bool drop) {
    wf_own_commands *own = world->commands;
    wf_stream *stream = &own->callbacks;
    wf_bytes bytes = stream->bytes;
    wf_posts posts = stream->posts;
    wf_region region = own->callbacks_region;
    size_t size = stream->used;
    stream->bytes = own->playing;
    stream->posts = own->playing_posts;
    stream->used = 0;
    own->callbacks_region = (wf_region){0};
    own->playing = bytes;
    own->playing_posts = posts;
    if (drop) {
        wf_payloads_destroy(world, bytes.data, 0, size);
        wf_posts_clear(&own->playing_posts);
        uint32_t first = stream->real.count;
        while (stream->real.count < stream->spawned) WF_VEC_PUSH(&stream->real, WEFT_NO_ENTITY);
        wf_sites_update(world, stream, first, stream->spawned - first);
        wf_sites_follow_up(world);
    } else {
        wf_post_player player = {world, NULL, true};
        wf_posts_add(&player, &own->playing_posts, NULL);
        play(&player, stream, &own->playing_posts, bytes.data, size);
        wf_posts_finish(&player);
    }
    wf_region_release(&world->bus->pool, &region);
}

void wf_play_callbacks(weft_world *world) {
    wf_own_commands *own = world->commands;
    wf_stream *stream = &own->callbacks;
    world->playbacks++;
    wf_sites_follow_up(world);
    for (uint32_t round = 0; !wf_stream_is_empty(stream); round++) {
        play_round(world, round >= MOST_ROUNDS);
        if (round < MOST_ROUNDS) continue;
        wf_fail(world, WEFT_ERROR_LIMIT,
                "observers or listeners have set one another off %d times; the rest is dropped",
                MOST_ROUNDS);
    }
    wf_handles_end_callbacks(world);
    own->callbacks_queued = false;
    wf_outgrown_free(world);
}

// Plays a stream from where windows that began in earlier ones have left it.
static void play_stream(wf_post_player *player, wf_pace *pace, wf_stream *stream) {
    for (;;) {
        size_t fence = wf_posts_next_fence(player, &stream->posts);
        for (size_t stop = WF_MIN(fence, stream->used); stream->played < stop;) {
            size_t direct = wf_window_play(player, pace, stream, stop);
            stream->played = play_range(player, stream, &stream->posts, stream->bytes.data,
                                        stream->played, stream->played + direct);
        }
        if (fence == SIZE_MAX) break;
        wf_posts_deliver_before(player, &stream->posts, fence);
    }
    stream->used = 0;
}

// Plays a list of streams.
static void play_streams(wf_post_player *player, wf_stream *first) {
    wf_pace pace = wf_pace_begin(player->world, first);
    player->world->playbacks++;
    for (wf_stream *stream = first; stream; stream = stream->next) {
        if (player->scope) player->scope->system = stream->system;
        play_stream(player, &pace, stream);
    }
    wf_posts_finish(player);
}

// Puts a stream last in a list, whose end is `**link`, if it has anything to play.
static void enlist(wf_post_player *player, wf_stream ***link, wf_stream *stream,
                   const char *system) {
    if (!stream || wf_stream_is_empty(stream)) return;
    wf_posts_add(player, &stream->posts, system);
    stream->next = NULL;
    stream->system = system;
    stream->played = 0;
    **link = stream;
    *link = &stream->next;
}

// False if no system of the running phase has recorded anything.
static bool play_systems(weft_world *world, wf_scope *scope) {
    wf_own_commands *own = world->commands;
    wf_post_player player = {world, scope, false, wf_handles_need_order(world)};
    wf_stream *first = NULL, **link = &first;
    bool any = false;
    for (uint32_t i = 0; i < own->phase_count; i++) {
        const wf_source *source = own->phase[i];
        any |= source->used;
        for (uint32_t k = 0; source->used && k < source->streams.count; k++)
            enlist(&player, &link, source->streams.items[k], source->system);
    }
    if (!any) return false;
    play_streams(&player, first);
    wf_region_release(&world->bus->pool, &own->phase_region);
    return true;
}

static void play_user(weft_world *world) {
    wf_own_commands *own = world->commands;
    wf_post_player player = {world, NULL, false, wf_handles_need_order(world)};
    wf_stream *first = NULL, **link = &first;
    enlist(&player, &link, &own->user, NULL);
    play_streams(&player, first);
    wf_region_release(&world->bus->pool, &own->user_region);
}

void wf_play_all_after(weft_world *world, wf_scope *scope,
                       void (*first_changes)(weft_world *world, void *user), void *user) {
    wf_own_commands *own = world->commands;
    uint64_t layout_version = world->layout_version;
    wf_sites_search(world);
    if (first_changes) first_changes(world, user);
    bool any = play_systems(world, scope);
    scope->system = NULL;
    if (wf_commands_pending(world)) play_user(world);
    wf_handles_end_playback(world, world->layout_version != layout_version);
    for (uint32_t i = 0; any && i < own->phase_count; i++) {
        wf_source *source = own->phase[i];
        for (uint32_t k = 0; source->used && k < source->streams.count; k++) {
            wf_stream *stream = source->streams.items[k];
            if (stream) stream->spawned = stream->real.count = 0;
        }
        source->used = false;
    }
}
