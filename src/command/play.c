// Playing commands back, and replacing provisional handles with real ones.
#include "command/stream.h"
#include "store/convoy.h"
#include "store/quick.h"

// Callbacks that keep causing one another are cut off after this many rounds.
enum { MOST_ROUNDS = 1 << 20 };

// After a convoy shorter than this, as many commands go one by one before the next is tried.
enum { SHORT_CONVOY = 16 };

static const wf_stream *stream_of(const wf_own_commands *own, uint64_t bits, uint32_t *width) {
    uint32_t salt = (uint32_t)(bits >> 37);
    const wf_stream *stream = NULL;
    *width = (uint32_t)(bits >> 32) & 31;
    if (*width >= WF_USER_WIDTH) {
        stream = *width == WF_USER_WIDTH ? &own->user : &own->callbacks;
        *width = 0;
    } else {
        uint32_t system = (salt - (uint32_t)own->phase_change) & ((1U << WF_SALT_BITS) - 1);
        uint32_t index = (uint32_t)bits & ((1U << *width) - 1);
        if (system < own->phase_count && index < own->phase[system]->streams.count)
            stream = own->phase[system]->streams.items[index];
    }
    return stream && stream->salt == salt ? stream : NULL;
}

// A provisional handle whose spawn has not been played, or is long gone, stays as it is.
WF_NOINLINE static weft_entity resolve_provisional(const weft_world *world, weft_entity entity) {
    uint64_t bits = entity.id >> 32 << 31 | (entity.id & INT32_MAX);
    uint32_t width;
    const wf_stream *stream = stream_of(world->commands, bits, &width);
    uint32_t sequence = (uint32_t)bits >> width;
    return stream && sequence < stream->real.count ? stream->real.items[sequence] : entity;
}

WF_INLINE weft_entity resolve(const weft_world *world, weft_entity entity) {
    return wf_is_provisional(entity) ? resolve_provisional(world, entity) : entity;
}

static void resolve_field(void *field, uint32_t row, void *world) {
    (void)row;
    weft_entity entity;
    memcpy(&entity, field, sizeof entity);
    if (!wf_is_provisional(entity)) return;
    entity = resolve_provisional(world, entity);
    memcpy(field, &entity, sizeof entity);
}

WF_INLINE void resolve_values(weft_world *world, const wf_type *type, char *values, size_t size) {
    for (uint32_t i = 0; i < type->entity_offsets.count; i++)
        for (size_t at = 0; at < size; at += type->size)
            resolve_field(values + at + type->entity_offsets.items[i], 0, world);
}

static bool may_hold_provisional(const wf_slot *slot) {
    return slot->component->type.entity_offsets.count > 0 && !slot->component->managed;
}

// Whatever holds a provisional handle was written after it was given out, so its tick tells.
static void resolve_written(weft_world *world, uint64_t since) {
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        const wf_archetype *archetype = group->archetype;
        for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
            if (!may_hold_provisional(&archetype->slots[slot])) continue;
            for (uint32_t i = 0; i < wf_group_chunk_count(group); i++) {
                wf_chunk *chunk = group->chunks.items[i];
                if (wf_column_change(chunk, slot) < since) continue;
                wf_column_refs(chunk, slot, 0, chunk->count, resolve_field, world);
                chunk->columns[slot].stamp = world->epoch;
            }
        }
    }
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        wf_component *component = wf_store_of(world)->components.items[i];
        wf_singleton *singleton = &component->singleton;
        if (!singleton->set || singleton->change < since || !component->type.entity_offsets.count)
            continue;
        resolve_values(world, &component->type, singleton->data, component->type.size);
        singleton->stamp = world->epoch;
    }
}

// A reference into a prefab's subtree must be real before it is copied, or it escapes remapping.
static void resolve_subtree(weft_world *world, weft_entity root) {
    for (weft_entity node = root; node.id; node = wf_subtree_next(world, root, node)) {
        wf_row at = wf_row_of_live(world, node);
        const wf_archetype *archetype = at.chunk->archetype;
        for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
            if (!may_hold_provisional(&archetype->slots[slot])) continue;
            wf_column_refs(at.chunk, slot, at.row, 1, resolve_field, world);
            at.chunk->columns[slot].stamp = world->epoch;
        }
    }
}

WF_NOINLINE static void play_spawn(weft_world *world, wf_stream *stream, const wf_command *command,
                                   char *bytes, size_t *at) {
    const wf_argument *argument = (const wf_argument *)(command + 1);
    weft_value values[WEFT_MAX_ENTITY_COMPONENTS];
    size_t first_value = *at;
    bool owns = false;
    for (uint32_t i = 0; i < argument->value_count; i++) {
        char *payload;
        const wf_command *value = wf_command_next(bytes, at, &payload);
        const wf_component *component = wf_store_of(world)->components.items[value->subject];
        resolve_values(world, &component->type, payload, value->size);
        values[i] = (weft_value){wf_component_handle(world, component), payload,
                                 value->flag ? 0 : value->size, value->flag};
        owns |= component->owns;
    }
    wf_spawn spawn = {argument->count, resolve(world, command->entity),
                      resolve(world, argument->entity), NULL, argument->value_count};
    if (wf_record_of(world, spawn.prefab)) resolve_subtree(world, spawn.prefab);
    // An observer may spawn too, and move this array, so the ids go in before any is told.
    weft_entity *out = stream->real.items + stream->real.count;
    memset(out, 0, spawn.count * sizeof *out);
    stream->real.count += spawn.count;
    if ((command->entity.id && !wf_record_of(world, spawn.prefab)) ||
        (argument->entity.id && !wf_record_of(world, spawn.parent)))
        world->clock.skipped_commands++;
    else
        (void)wf_spawn_checked(world, spawn, values, "weft_defer_spawn", out);
    if (owns) wf_payloads_destroy(world, bytes, first_value, *at);
}

static void play_post(weft_world *world, const wf_command *command, char *payload) {
    wf_channel *channel = world->bus->channels.items[command->subject];
    resolve_values(world, &channel->type, payload, command->size);
    wf_message message = {channel, payload, resolve(world, command->entity),
                          ((const wf_argument *)(command + 1))->step};
    (void)wf_bus_accept(world, &message, command->flag);
}

static void play_parent(weft_world *world, const wf_command *command, weft_entity child) {
    weft_entity given = ((const wf_argument *)(command + 1))->entity,
                parent = resolve(world, given);
    if (given.id && !wf_record_of(world, parent))
        world->clock.skipped_commands++;
    else
        (void)wf_entity_set_parent(world, child, parent);
}

// A provisional handle is never alive, so a command on one goes the full way.
WF_INLINE bool play_quickly(weft_world *world, const wf_command *command, const char *payload) {
    weft_entity entity = command->entity;
    wf_row at = wf_row_of(world, entity);
    uint32_t index = command->subject;
    if (WF_UNLIKELY(!at.chunk)) return false;
    switch (command->op) {
    case WF_OP_PUT:
        return wf_store_of(world)->components.items[index]->type.entity_offsets.count == 0 &&
               (wf_quick_move(world, entity, at, index, true, payload, 0) ||
                (command->flag == WF_PUT_REPLACE &&
                 wf_quick_overwrite(world, at, index, payload, 0)));
    case WF_OP_REMOVE: return wf_quick_move(world, entity, at, index, false, NULL, 0);
    case WF_OP_DESTROY: return wf_quick_destroy(world, entity, at);
    case WF_OP_ENABLE: return wf_quick_enable(world, at, index, command->flag);
    default: return false;
    }
}

// Errors reach the thread's scope, so the statuses are not needed here.
WF_NOINLINE static void play_change(weft_world *world, const wf_command *command, char *payload) {
    weft_entity entity = resolve(world, command->entity);
    wf_row at = wf_row_of(world, entity);
    wf_component *component = wf_store_of(world)->components.items[command->subject];
    if (WF_UNLIKELY(!at.chunk)) {
        world->clock.skipped_commands++;
    } else if (command->op == WF_OP_PUT) {
        resolve_values(world, &component->type, payload, command->size);
        (void)wf_entity_put(world, at, &(wf_value){component, payload, command->size},
                            (wf_put)command->flag);
    } else if (command->op == WF_OP_REMOVE) {
        (void)wf_entity_remove(world, at, component);
    } else if (command->op == WF_OP_DESTROY) {
        wf_entity_destroy(world, at);
    } else if (command->op == WF_OP_ENABLE) {
        (void)wf_entity_enable(world, at, component, command->flag);
    } else {
        play_parent(world, command, entity);
    }
    if (payload && WF_UNLIKELY(component->hooks.destroy))
        wf_cells_destroy(world, component, payload, 1);
}

// Commands that differ only in their entities and values, and so have one length.
WF_INLINE bool alike(const wf_command *a, const char *b) {
    return memcmp(a, b, offsetof(wf_command, entity)) == 0;
}

// Plays a run of like adds or removes, or the start of one. Returns how many bytes that took.
WF_NOINLINE static size_t play_convoy(weft_world *world, const wf_command *first,
                                      const char *payload, size_t stride, size_t left) {
    const char *bytes = (const char *)first;
    wf_convoy convoy = {(const char *)&first->entity, payload, stride, 1, first->subject,
                        first->op == WF_OP_PUT};
    if ((1U << first->align_bits) > _Alignof(wf_command) ||
        wf_store_of(world)->components.items[first->subject]->type.entity_offsets.count > 0)
        return 0;
    size_t most = WF_MIN(left / stride, WF_CONVOY_LENGTH);
    while (convoy.count < most && alike(first, bytes + convoy.count * stride)) convoy.count++;
    return wf_convoy_move(world, &convoy) * stride;
}

static void play(weft_world *world, wf_stream *stream, char *bytes, size_t size) {
    bool nested = stream == &world->commands->callbacks;
    for (size_t at = 0, next_try = 0; at < size;) {
        char *payload;
        size_t start = at;
        const wf_command *command = wf_command_next(bytes, &at, &payload);
        if (at < size && start >= next_try && command->op <= WF_OP_REMOVE &&
            alike(command, bytes + at)) {
            size_t stride = at - start;
            size_t played = play_convoy(world, command, payload, stride, size - start);
            if (played < SHORT_CONVOY * stride) next_try = start + SHORT_CONVOY * stride;
            at = WF_MAX(at, start + played);
            if (played > 0) continue;
        }
        if (play_quickly(world, command, payload)) continue;
        if (command->op == WF_OP_SPAWN)
            play_spawn(world, stream, command, bytes, &at);
        else if (command->op == WF_OP_POST)
            play_post(world, command, payload);
        else
            play_change(world, command, payload);
        if (!nested) (void)wf_finish_change(world, WEFT_OK);
    }
}

void wf_play_callbacks(weft_world *world) {
    wf_own_commands *own = world->commands;
    wf_stream *stream = &own->callbacks;
    for (uint32_t round = 0; stream->used > 0; round++) {
        wf_bytes recorded = stream->bytes;
        size_t size = stream->used;
        stream->bytes = own->playing;
        stream->used = 0;
        own->playing = recorded;
        if (round < MOST_ROUNDS) {
            play(world, stream, recorded.data, size);
            continue;
        }
        wf_payloads_destroy(world, recorded.data, 0, size);
        wf_fail(world, WEFT_ERROR_LIMIT,
                "observers or listeners have set one another off %d times; the rest is dropped",
                MOST_ROUNDS);
    }
    if (stream->spawned > 0) {
        if (wf_store_of(world)->callbacks_wrote) resolve_written(world, stream->first_change);
        stream->spawned = stream->real.count = 0;
        world->clock.flushes++;
    }
    world->commands->callbacks_queued = wf_store_of(world)->callbacks_wrote = false;
    wf_release_retired(world);
}

// Plays a stream, and lowers `*since` to when it first spawned.
static void play_stream(weft_world *world, wf_stream *stream, uint64_t *since) {
    if (!stream || stream->used == 0) return;
    play(world, stream, stream->bytes.data, stream->used);
    stream->used = 0;
    if (stream->spawned > 0) *since = WF_MIN(*since, stream->first_change);
}

void wf_play_all(weft_world *world, wf_scope *scope) {
    wf_own_commands *own = world->commands;
    uint64_t since = UINT64_MAX;
    bool any = false;
    for (uint32_t i = 0; i < own->phase_count; i++) {
        const wf_source *source = own->phase[i];
        if (!source->used) continue;
        any = true;
        scope->system = source->system;
        for (uint32_t k = 0; k < source->streams.count; k++)
            play_stream(world, source->streams.items[k], &since);
    }
    scope->system = NULL;
    play_stream(world, &own->user, &since);
    if (since != UINT64_MAX) resolve_written(world, since);
    world->clock.flushes += own->user.spawned > 0;
    own->user.spawned = own->user.real.count = 0;
    for (uint32_t i = 0; any && i < own->phase_count; i++) {
        wf_source *source = own->phase[i];
        for (uint32_t k = 0; source->used && k < source->streams.count; k++) {
            wf_stream *stream = source->streams.items[k];
            if (stream) stream->spawned = stream->real.count = 0;
        }
        source->used = false;
    }
}
