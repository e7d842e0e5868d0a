// Recording commands.
#include "command/handle.h"
#include "store/links/link.h"

enum {
    MARK_BYTES = 4096, // about 170 commands: the least that one thread plans
    QUICK_BYTES = sizeof(wf_command) + WF_SMALL_BYTES,
};

WF_NOINLINE static wf_stream *open_stream(weft_commands *commands, const char *call) {
    weft_world *world = commands->world;
    wf_source *source = commands->source;
    if (commands->woken) return NULL;
    if (commands->view) {
        wf_fail(world, WEFT_ERROR_ACCESS,
                "%s: a view makes no commands: set an input, or move the change to a phase of the "
                "step",
                call);
        return NULL;
    }
    if (commands->row_pure) {
        wf_fail(world, WEFT_ERROR_ACCESS,
                "%s: conditions and row-pure systems make no commands or posts: drop row_pure, or "
                "move the change to another system",
                call);
        return NULL;
    }
    if (!source) {
        if (wf_enter(world, WF_NEED_VALUES, call)) return NULL;
        world->commands->callbacks_queued |= world->lock == WF_DEFERRING;
        return world->lock == WF_DEFERRING ? &world->commands->callbacks : &world->commands->user;
    }
    wf_stream **stream = &source->streams.items[commands->index];
    if (!*stream) *stream = wf_alloc(&world->allocator, sizeof **stream);
    if (!*stream) wf_no_memory(world, "recording a command");
    // Only playback reads this, after the phase's jobs have been joined.
    if (!__atomic_load_n(&source->used, __ATOMIC_RELAXED))
        __atomic_store_n(&source->used, true, __ATOMIC_RELAXED);
    return *stream;
}

WF_INLINE weft_status begin(weft_commands *commands, const char *call, wf_stream **out) {
    WF_TRY(wf_require(NULL, commands, call, "commands"));
    weft_world *world = commands->world;
    if (commands->source) {
        *out = commands->source->streams.items[commands->index];
        if (WF_LIKELY(*out && !wf_stream_is_empty(*out) && !commands->row_pure)) return WEFT_OK;
    } else if (world->lock == WF_OPEN) {
        *out = &world->commands->user;
        return WEFT_OK;
    }
    *out = open_stream(commands, call);
    if (*out) return WEFT_OK;
    if (commands->row_pure) return WEFT_ERROR_ACCESS;
    return commands->source ? WEFT_ERROR_MEMORY : WEFT_ERROR_STATE;
}

// Notes that a command starts at `at`, with a mark if the last lies far enough back. Without the
// memory for one, the stream is only cut less finely.
WF_NOINLINE static void mark(const weft_world *world, wf_stream *stream, size_t at) {
    if (at == 0) stream->commands = stream->marks.count = 0;
    size_t last = stream->marks.count > 0 ? stream->marks.items[stream->marks.count - 1].byte : 0;
    if (at - last >= MARK_BYTES) {
        (void)WF_VEC_ADD(&world->allocator, &stream->marks,
                         (wf_mark){at, stream->commands, stream->spawned});
        last = at;
    }
    size_t room = stream->bytes.capacity - WF_MIN(stream->bytes.capacity, QUICK_BYTES);
    stream->quick_end = WF_MIN(last + MARK_BYTES - 1, room);
}

// Appends a command, whose payload is the caller's to fill. `align` is zero if it has none.
WF_INLINE weft_status append(const weft_world *world, wf_stream *stream, wf_command command,
                             const wf_argument *argument, uint32_t align, char **payload) {
    size_t at = stream->used;
    command.has_payload = align > 0;
    command.align_bits = align > 0 ? (uint32_t)__builtin_ctz(align) & 15U : 0;
    size_t start =
        wf_round_up(at + sizeof command + (argument ? sizeof *argument : 0), WF_MAX(align, 1));
    uint64_t end = wf_round_up_64((uint64_t)start + command.size, _Alignof(wf_command));
    if (WF_UNLIKELY(!wf_bytes_reserve(&world->allocator, &stream->bytes, end, align, at))) {
        wf_no_memory(world, "recording a command");
        return WEFT_ERROR_MEMORY;
    }
    if (command.op != WF_OP_VALUE) {
        if (WF_UNLIKELY(at == 0 || at > stream->quick_end)) mark(world, stream, at);
        stream->commands++;
    }
    *(wf_command *)(stream->bytes.data + at) = command;
    if (argument) memcpy(stream->bytes.data + at + sizeof command, argument, sizeof *argument);
    if (payload) *payload = stream->bytes.data + start;
    stream->used = (size_t)end;
    return WEFT_OK;
}

WF_NOINLINE static weft_status copy_with_hook(const weft_world *world, const wf_value *value,
                                              char *payload, uint32_t count) {
    const wf_component *component = value->component;
    for (uint32_t i = 0; i < count; i++) {
        weft_status status = wf_cell_make(world, component, payload + i * value->size,
                                          (const char *)value->data + i * value->size, value->size);
        if (status == WEFT_OK) continue;
        wf_cells_destroy(world, component, payload, i);
        return wf_cell_failed(world, component, status);
    }
    return WEFT_OK;
}

// `count` is how many values `value->data` holds.
WF_INLINE weft_status append_value(const weft_world *world, wf_stream *stream, wf_command command,
                                   const wf_value *value, uint32_t count) {
    const wf_component *component = value->component;
    uint64_t size = value->data ? (uint64_t)value->size * count : 0;
    size_t at = stream->used;
    if (WF_UNLIKELY(size > UINT32_MAX))
        return wf_fail(world, WEFT_ERROR_LIMIT, "a command's values of %s take over 4 GiB",
                       component->type.name);
    command.subject = component->index & 0xFFFFU;
    command.size = (uint32_t)size;
    char *payload;
    // Only hooks see a payload in place. Any other is copied out as bytes.
    uint32_t align = component->hooks.copy ? component->type.align : 1;
    WF_TRY(append(world, stream, command, NULL, value->data ? align : 0, &payload));
    if (!value->data) return WEFT_OK;
    if (WF_LIKELY(!component->hooks.copy)) {
        wf_copy_fresh(payload, value->data, (size_t)size);
        return WEFT_OK;
    }
    weft_status status = copy_with_hook(world, value, payload, count);
    if (status != WEFT_OK) stream->used = at;
    return status;
}

WF_INLINE weft_status begin_for(weft_commands *commands, weft_entity entity, const char *call,
                                wf_stream **out) {
    WF_TRY(begin(commands, call, out));
    return WF_LIKELY(entity.id) ? WEFT_OK : wf_dead_entity(commands->world, entity, call);
}

// The stream, if a command on a small value needs no opening, growing or marking there.
WF_INLINE wf_stream *ready_stream(const weft_commands *commands) {
    if (WF_UNLIKELY(!commands || commands->row_pure)) return NULL;
    const weft_world *world = commands->world;
    wf_stream *stream = commands->source         ? commands->source->streams.items[commands->index]
                        : world->lock == WF_OPEN ? &world->commands->user
                                                 : NULL;
    return WF_LIKELY(stream && stream->used - 1 < stream->quick_end) ? stream : NULL;
}

// Writes a command, for which there is room, on a small value that is just its bytes. Returns the
// command's length, or zero if the value is any other, or is wrong.
WF_INLINE size_t write_quickly(const weft_world *world, char *to, wf_op op, uint32_t flag,
                               weft_entity entity, const weft_value *value) {
    const wf_component *component = wf_component_of(world, value->component);
    if (WF_UNLIKELY(!component || !component->small_bytes)) return 0;
    size_t size = component->type.size;
    if (WF_UNLIKELY(value->size != size && value->size != 0)) return 0;
    wf_command command = {.op = op & 7U, .flag = flag & 3U, .entity = entity};
    command.subject = component->index & 0xFFFFU;
    if (!value->data) {
        *(wf_command *)to = command;
        return sizeof command;
    }
    command.has_payload = true;
    command.size = (uint32_t)size;
    *(wf_command *)to = command;
    wf_copy_value(to, sizeof command, value->data, size);
    return wf_round_up(sizeof command + size, _Alignof(wf_command));
}

WF_INLINE bool append_quickly(const weft_commands *commands, wf_op op, uint32_t flag,
                              weft_entity entity, const weft_value *value) {
    wf_stream *stream = ready_stream(commands);
    if (WF_UNLIKELY(!stream || !entity.id)) return false;
    size_t at = stream->used;
    size_t length =
        write_quickly(commands->world, stream->bytes.data + at, op, flag, entity, value);
    if (WF_UNLIKELY(length == 0)) return false;
    stream->used = at + length;
    stream->commands++;
    return true;
}

WF_INLINE weft_status defer_put(weft_commands *commands, weft_entity entity,
                                const weft_value *given, wf_put put, const char *call) {
    wf_stream *stream;
    wf_value value;
    WF_TRY(begin_for(commands, entity, call, &stream));
    WF_TRY(wf_value_check(commands->world, given, call, &value));
    if (put == WF_PUT_APPEND && value.component->kind != WEFT_KIND_BUFFER)
        return wf_fail(commands->world, WEFT_ERROR_TYPE, "%s: %s is not a buffer", call,
                       value.component->type.name);
    return append_value(commands->world, stream,
                        (wf_command){.op = WF_OP_PUT, .flag = put & 3U, .entity = entity}, &value,
                        1);
}

WF_NOINLINE static weft_status defer_add_fully(weft_commands *commands, weft_entity entity,
                                               weft_component component) {
    return defer_put(commands, entity, &(weft_value){component}, WF_PUT_KEEP, "weft_defer_add");
}

WF_NOINLINE static weft_status defer_set_fully(weft_commands *commands, weft_entity entity,
                                               weft_component component, const void *data,
                                               size_t size) {
    return defer_put(commands, entity, &(weft_value){component, data, size}, WF_PUT_REPLACE,
                     "weft_defer_set");
}

weft_status weft_defer_add(weft_commands *commands, weft_entity entity, weft_component component) {
    if (append_quickly(commands, WF_OP_PUT, WF_PUT_KEEP, entity, &(weft_value){component}))
        return WEFT_OK;
    return defer_add_fully(commands, entity, component);
}

weft_status weft_defer_set(weft_commands *commands, weft_entity entity, weft_component component,
                           const void *data, size_t size) {
    if (append_quickly(commands, WF_OP_PUT, WF_PUT_REPLACE, entity,
                       &(weft_value){component, data, size}))
        return WEFT_OK;
    return defer_set_fully(commands, entity, component, data, size);
}

weft_status weft_defer_append(weft_commands *commands, weft_entity entity, weft_component component,
                              const void *data, size_t size) {
    return defer_put(commands, entity, &(weft_value){component, data, size}, WF_PUT_APPEND,
                     __func__);
}

WF_NOINLINE static weft_status defer_remove_fully(weft_commands *commands, weft_entity entity,
                                                  weft_component component) {
    static const char call[] = "weft_defer_remove";
    wf_stream *stream;
    wf_value value;
    WF_TRY(begin_for(commands, entity, call, &stream));
    WF_TRY(wf_value_check(commands->world, &(weft_value){component}, call, &value));
    return append_value(commands->world, stream, (wf_command){.op = WF_OP_REMOVE, .entity = entity},
                        &value, 1);
}

weft_status weft_defer_remove(weft_commands *commands, weft_entity entity,
                              weft_component component) {
    if (append_quickly(commands, WF_OP_REMOVE, 0, entity, &(weft_value){component})) return WEFT_OK;
    return defer_remove_fully(commands, entity, component);
}

weft_status weft_defer_enable(weft_commands *commands, weft_entity entity, weft_component component,
                              bool enabled) {
    wf_stream *stream;
    wf_value value = {0};
    WF_TRY(begin_for(commands, entity, __func__, &stream));
    WF_TRY(wf_component_get(commands->world, component, __func__, &value.component));
    WF_TRY(wf_check_enableable(commands->world, value.component));
    return append_value(commands->world, stream,
                        (wf_command){.op = WF_OP_ENABLE, .flag = enabled, .entity = entity}, &value,
                        1);
}

WF_NOINLINE static weft_status defer_destroy_fully(weft_commands *commands, weft_entity entity) {
    wf_stream *stream;
    WF_TRY(begin_for(commands, entity, "weft_defer_destroy", &stream));
    return append(commands->world, stream, (wf_command){.op = WF_OP_DESTROY, .entity = entity},
                  NULL, 0, NULL);
}

weft_status weft_defer_destroy(weft_commands *commands, weft_entity entity) {
    wf_stream *stream = ready_stream(commands);
    if (WF_UNLIKELY(!stream || !entity.id)) return defer_destroy_fully(commands, entity);
    wf_command *command = (wf_command *)(stream->bytes.data + stream->used);
    stream->used += sizeof *command;
    stream->commands++;
    *command = (wf_command){.op = WF_OP_DESTROY, .entity = entity};
    return WEFT_OK;
}

static weft_status defer_hierarchy(weft_commands *commands, wf_hierarchy_op op, weft_entity entity,
                                   weft_entity parent, const char *call) {
    wf_stream *stream;
    WF_TRY(begin_for(commands, entity, call, &stream));
    return append(commands->world, stream,
                  (wf_command){.op = WF_OP_PARENT, .flag = op, .entity = entity},
                  &(wf_argument){.entity = parent}, 0, NULL);
}

weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child, weft_entity parent) {
    return defer_hierarchy(commands, WF_SET_PARENT, child, parent, __func__);
}

weft_status weft_defer_set_parent_in_place(weft_commands *commands, weft_entity child,
                                           weft_entity parent) {
    return defer_hierarchy(commands, WF_SET_PARENT_IN_PLACE, child, parent, __func__);
}

weft_status weft_defer_enable_subtree(weft_commands *commands, weft_entity root, bool enabled) {
    return defer_hierarchy(commands, enabled ? WF_ENABLE_SUBTREE : WF_DISABLE_SUBTREE, root,
                           WEFT_NO_ENTITY, __func__);
}

static weft_status defer_link(weft_commands *commands, wf_command command, weft_link link,
                              weft_entity target, const weft_value *value, const char *call) {
    wf_stream *stream;
    wf_link *found;
    WF_TRY(begin_for(commands, command.entity, call, &stream));
    WF_TRY(wf_link_get(commands->world, link, call, &found));
    if (command.flag && !target.id) return wf_dead_entity(commands->world, target, call);
    const wf_type *type = &found->value.type;
    WF_TRY(wf_type_check(commands->world, type, value->size));
    command.subject = found->index & 0xFFFFU;
    command.size = value->data ? type->size : 0;
    char *payload;
    WF_TRY(append(commands->world, stream, command, &(wf_argument){.entity = target},
                  command.size > 0 ? type->align : 0, &payload));
    wf_copy_fresh(payload, value->data, command.size);
    return WEFT_OK;
}

weft_status weft_defer_set_link(weft_commands *commands, weft_entity source, weft_link link,
                                weft_entity target, const void *data, size_t size) {
    return defer_link(commands, (wf_command){.op = WF_OP_LINK, .flag = true, .entity = source},
                      link, target, &(weft_value){.data = data, .size = size}, __func__);
}

weft_status weft_defer_remove_link(weft_commands *commands, weft_entity source, weft_link link,
                                   weft_entity target) {
    return defer_link(commands, (wf_command){.op = WF_OP_LINK, .entity = source}, link, target,
                      &(weft_value){0}, __func__);
}

weft_status wf_defer_post(weft_commands *commands, const wf_message *message, bool at_once) {
    wf_stream *stream;
    WF_TRY(begin(commands, "posting", &stream));
    weft_world *world = commands->world;
    wf_own_commands *own = world->commands;
    wf_region *region = &own->phase_region;
    uint16_t *list_index = NULL;
    if (!commands->source) {
        region = stream == &own->user ? &own->user_region : &own->callbacks_region;
        list_index = &message->channel->own_lists[stream == &own->user];
    }
    return wf_posts_record(world, &stream->posts, region, stream->used, message, at_once,
                           list_index);
}

WF_NOINLINE static weft_status append_spawn_value(const weft_world *world, wf_stream *stream,
                                                  const weft_value *given, uint32_t count,
                                                  const char *call) {
    wf_value value;
    WF_TRY(wf_value_check(world, given, call, &value));
    return append_value(world, stream, (wf_command){.op = WF_OP_VALUE, .flag = value.per_entity},
                        &value, value.per_entity ? count : 1);
}

WF_INLINE weft_status append_spawn(const weft_world *world, wf_stream *stream,
                                   const wf_spawn *spawn, const weft_value *values,
                                   const char *call) {
    wf_argument argument = {spawn->parent, .count = spawn->count,
                            .value_count = spawn->value_count};
    WF_TRY(append(world, stream, (wf_command){.op = WF_OP_SPAWN, .entity = spawn->prefab},
                  &argument, 0, NULL));
    for (size_t i = 0, count = spawn->value_count; i < count; i++) {
        const weft_value *value = &values[i];
        size_t at = stream->used, length = 0;
        if (WF_LIKELY(at + QUICK_BYTES <= stream->bytes.capacity && !value->per_entity))
            length = write_quickly(world, stream->bytes.data + at, WF_OP_VALUE, 0, WEFT_NO_ENTITY,
                                   value);
        stream->used = at + length;
        if (WF_UNLIKELY(length == 0))
            WF_TRY(append_spawn_value(world, stream, value, spawn->count, call));
    }
    return WEFT_OK;
}

static weft_status defer_spawn(weft_commands *commands, wf_stream *stream, const wf_spawn *spawn,
                               const weft_value *values, const char *call, weft_entity *out) {
    const weft_world *world = commands->world;
    if (spawn->count == 0) return WEFT_OK;
    WF_TRY(wf_handles_reserve(commands, stream, spawn->count, call));
    size_t at = stream->used;
    weft_status status = append_spawn(world, stream, spawn, values, call);
    if (status != WEFT_OK) {
        wf_payloads_destroy(world, stream->bytes.data, at, stream->used);
        stream->used = at;
        return status;
    }
    wf_handles_issue(commands, stream, spawn->count, out);
    return WEFT_OK;
}

weft_status weft_defer_spawn(weft_commands *commands, const weft_spawn_desc *desc,
                             weft_entity *out) {
    wf_stream *stream;
    const weft_value *values;
    uint32_t count;
    WF_TRY(begin(commands, __func__, &stream));
    WF_TRY(wf_spawn_values(commands->world, desc, __func__, &values, &count));
    return defer_spawn(commands, stream,
                       &(wf_spawn){desc->count, desc->prefab, desc->parent, NULL, count}, values,
                       __func__, out);
}

WF_NOINLINE static weft_entity defer_create_fully(weft_commands *commands, const weft_value *values,
                                                  uint32_t count) {
    static const char call[] = "weft_defer_create";
    wf_stream *stream;
    weft_entity entity = {0};
    if (begin(commands, call, &stream) == WEFT_OK &&
        wf_check_value_list(commands->world, values, count, call) == WEFT_OK)
        (void)defer_spawn(commands, stream, &(wf_spawn){.count = 1, .value_count = count}, values,
                          call, &entity);
    return entity;
}

weft_entity weft_defer_create(weft_commands *commands, const weft_value *values, uint32_t count) {
    wf_stream *stream = ready_stream(commands);
    weft_entity entity = stream ? wf_handle_next(commands, stream) : WEFT_NO_ENTITY;
    if (WF_UNLIKELY(!entity.id || !values || count > WEFT_MAX_ENTITY_COMPONENTS ||
                    stream->used + (count + 1) * (size_t)QUICK_BYTES > stream->bytes.capacity))
        return defer_create_fully(commands, values, count);
    const weft_world *world = commands->world;
    wf_command *command = (wf_command *)(stream->bytes.data + stream->used);
    wf_argument *argument = (wf_argument *)(command + 1);
    *command = (wf_command){.op = WF_OP_SPAWN};
    *argument = (wf_argument){.count = 1, .value_count = count};
    char *next = (char *)(argument + 1);
    for (const weft_value *value = values; value < values + count; value++) {
        size_t length = write_quickly(world, next, WF_OP_VALUE, 0, WEFT_NO_ENTITY, value);
        if (WF_UNLIKELY(length == 0 || value->per_entity))
            return defer_create_fully(commands, values, count);
        next += length;
    }
    stream->used = (size_t)(next - stream->bytes.data);
    stream->commands++;
    stream->spawned++;
    return entity;
}
