// The commands that change something. Each reads its whole line before it does.
#include "console/console.h"
#include "state/journal/journal.h"

#include <weft/journal.h>

weft_status wf_do_post(wf_line *line) {
    wf_channel *channel;
    weft_entity target = WEFT_NO_ENTITY;
    WF_TRY(wf_take_channel(line, &channel));
    WF_TRY(wf_value_start(line, &channel->type, channel->zeroes));
    WF_TRY(wf_take_fields(line, &channel->type));
    if (wf_take_keyword(line, "to")) {
        WF_TRY(wf_take_entity(line, &target));
        WF_TRY(wf_take_fields(line, &channel->type));
    }
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    // weft_post would take the line's scope for a callback's, and keep the message from the
    // journal.
    weft_message message = {wf_channel_handle(line->world, channel), line->value.data,
                            .target = target};
    return wf_incoming_post(line->world, &message, "post");
}

/// Takes the rest of a `set` line. `line->value` holds the value as it is.
static weft_status take_changes(wf_line *line, const wf_component *component) {
    const wf_type *type = &component->type;
    if (component->managed)
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE, "%s is the library's to set", type->name);
    if (component->kind == WEFT_KIND_TAG)
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE, "%s is a tag, so it has no value", type->name);
    if (type->fields.count == 0 && (component->hooks.copy || component->hooks.init))
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE,
                            "%s has hooks and describes no fields, so its bytes may be pointers",
                            type->name);
    if (line->next->kind == WF_END)
        return WF_SYNTAX_ERROR(line, "FIELD=VALUE is missing; the form is: %s", line->usage);
    WF_TRY(wf_take_fields(line, type));
    return wf_take_end(line);
}

static weft_status set_singleton(wf_line *line) {
    wf_component *component;
    WF_TRY(wf_take_singleton(line, &component));
    const void *now = line->checking ? component->defaults : component->singleton.data;
    WF_TRY(wf_value_start(line, &component->type, now));
    WF_TRY(take_changes(line, component));
    return line->checking ? WEFT_OK : wf_singleton_set(line->world, component, line->value.data);
}

/// Copies the entity's value, or one element of its buffer, into `line->value`.
static weft_status read_current_value(wf_line *line, weft_entity entity,
                                      const wf_component *component, int64_t index) {
    wf_row at = wf_row_of_live(line->world, entity);
    uint32_t slot = wf_slot_of(at.chunk->archetype, component->index);
    if (slot == WF_NO_SLOT) return wf_line_lacks(line, entity, component);
    if (wf_kind_of(component->kind)->one_struct)
        wf_row_read(at.chunk, slot, at.row, line->value.data);
    if (component->kind != WEFT_KIND_BUFFER) return WEFT_OK;
    assert(index >= 0);
    weft_span elements = wf_buffer_span(component, wf_cell(at.chunk, slot, at.row));
    if (index >= elements.count)
        return wf_line_lacks_element(line, entity, component, index, elements.count);
    memcpy(line->value.data, (const char *)elements.data + index * component->type.size,
           component->type.size);
    return WEFT_OK;
}

static weft_status set_on_entity(wf_line *line) {
    weft_entity entity;
    wf_component *component;
    const char *word;
    int64_t index;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(wf_take_word(line, "a component", &word));
    WF_TRY(wf_find_component(line, word, &index, &component));
    const wf_type *type = &component->type;
    bool buffer = component->kind == WEFT_KIND_BUFFER;
    if (buffer && index < 0)
        return WF_SYNTAX_ERROR(line, "%s is a buffer: name an element, as %s[0]", type->name,
                               type->name);
    if (!buffer && index >= 0)
        return WF_SYNTAX_ERROR(line, "%s is no buffer: drop the index", type->name);
    WF_TRY(wf_value_start(line, type, component->defaults));
    if (!line->checking) WF_TRY(read_current_value(line, entity, component, index));
    WF_TRY(take_changes(line, component));
    if (line->checking) return WEFT_OK;

    weft_component handle = wf_component_handle(line->world, component);
    if (!buffer) return weft_set(line->world, entity, handle, line->value.data, type->size);
    char *elements = weft_buffer_edit(line->world, entity, handle, type->size).data;
    assert(elements); // read_current_value found the element
    memcpy(elements + index * type->size, line->value.data, type->size);
    return WEFT_OK;
}

/// Unlike the calls behind the other commands, those behind this one do not journal themselves.
weft_status wf_do_set(wf_line *line) {
    WF_TRY(wf_entity_is_next(line) ? set_on_entity(line) : set_singleton(line));
    if (line->checking) return WEFT_OK;
    return wf_journal_line(line->world, line->source.text, line->source.size);
}

static weft_status switch_system(wf_line *line, bool enabled) {
    if (wf_entity_is_next(line) && line->next[1].kind != WF_END)
        return wf_switch_component(line, enabled);
    wf_system *system;
    WF_TRY(wf_take_system(line, &system));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    return weft_system_enable(line->world, (weft_system){system->id}, enabled);
}

weft_status wf_do_enable(wf_line *line) {
    return switch_system(line, true);
}

weft_status wf_do_disable(wf_line *line) {
    return switch_system(line, false);
}

weft_status wf_do_step(wf_line *line) {
    uint64_t count = 1;
    if (line->next->kind != WF_END) WF_TRY(wf_take_whole(line, "a number of steps", &count));
    WF_TRY(wf_take_end(line));
    if (!line->checking) line->console->pending_steps += count;
    return WEFT_OK;
}

static weft_status take_path(wf_line *line, const char **path) {
    if (line->console->desc.no_files)
        return WF_LINE_FAIL(line, WEFT_ERROR_STATE, "this console may not touch files");
    WF_TRY(wf_take_word(line, "a file name", path));
    if (line->next->kind == WF_END) return WEFT_OK;
    return WF_SYNTAX_ERROR(line,
                           "unexpected \"%.255s\": quote a file name that has spaces, = or commas",
                           line->next->text);
}

weft_status wf_do_save(wf_line *line) {
    const char *path;
    WF_TRY(take_path(line, &path));
    return line->checking ? WEFT_OK : weft_save(line->world, &(weft_save_desc){.path = path});
}

weft_status wf_do_load(wf_line *line) {
    const char *path;
    WF_TRY(take_path(line, &path));
    return line->checking ? WEFT_OK : weft_load(line->world, &(weft_load_desc){.path = path});
}

weft_status wf_do_host(wf_line *line, const weft_console_command *command) {
    if (line->checking) return WEFT_OK;
    size_t count = 0;
    while (line->next[count].kind != WF_END) count++;
    if (!wf_bytes_reserve(&line->world->allocator, &line->value, (count + 1) * sizeof(char *),
                          _Alignof(char *), 0))
        return wf_no_memory(line->world, "reading a line");
    const char **words = (void *)line->value.data;
    for (size_t i = 0; i < count; i++) words[i] = line->next[i].text;
    words[count] = NULL;
    // Outside the line's scope, the host's calls count as its own, and are journalled as such.
    wf_scope **slot = wf_scope_slot();
    *slot = NULL;
    const char *objection =
        command->run(line->world, words, (uint32_t)count, &line->out.out, command->user);
    *slot = &line->scope;
    if (objection)
        return WF_LINE_FAIL(line, WEFT_ERROR_CALLBACK, "%.255s: %.512s", command->name, objection);
    return command->changes ? weft_record_state(line->world) : WEFT_OK;
}

weft_status wf_do_quit(wf_line *line) {
    WF_TRY(wf_take_end(line));
    line->console->quit |= !line->checking;
    return WEFT_OK;
}
