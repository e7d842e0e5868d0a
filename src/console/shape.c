// The commands that make and destroy entities, and change which components they have.
#include "console/console.h"
#include "state/journal/journal.h"
#include "store/name.h"

#include <weft/entity.h>
#include <weft/name.h>

enum { MOST_SPAWNED = 100000 }; // by one line

/// The calls behind these commands do not journal themselves.
static weft_status journal(const wf_line *line) {
    return wf_journal_line(line->world, line->source.text, line->source.size);
}

static weft_status take_component(wf_line *line, int64_t *index, wf_component **out) {
    const char *word;
    WF_TRY(wf_take_word(line, "a component", &word));
    WF_TRY(wf_find_component(line, word, index, out));
    if (!(*out)->managed) return WEFT_OK;
    return WF_LINE_FAIL(line, WEFT_ERROR_TYPE, "%s is the library's to set", (*out)->type.name);
}

/// Takes the fields of a new value, if the line has any, and then `out->data` is `line->value`.
/// The other fields are those of `like` if it has the component, or else the default's.
static weft_status take_value(wf_line *line, const wf_component *component, weft_entity like,
                              weft_value *out) {
    const wf_type *type = &component->type;
    *out = (weft_value){wf_component_handle(line->world, component)};
    if (!wf_is_word(line->next) || line->next[1].kind != WF_EQUALS) return WEFT_OK;
    if (component->hooks.copy || component->hooks.init)
        return WF_LINE_FAIL(line, WEFT_ERROR_TYPE,
                            "%s has hooks: add it first, then set its fields", type->name);
    WF_TRY(wf_value_start(line, type, component->defaults));
    if (wf_kind_of(component->kind)->one_struct && weft_has(line->world, like, out->component))
        WF_TRY(weft_get(line->world, like, out->component, line->value.data, 0));
    WF_TRY(wf_take_fields(line, type));
    out->data = line->value.data;
    out->size = type->size;
    return WEFT_OK;
}

/// Each value moves to a block of its own in `blocks`.
static weft_status take_spawn(wf_line *line, weft_spawn_desc *desc, wf_bytes *blocks) {
    uint64_t count = 1;
    if (line->next->kind == WF_WORD && wf_entity_is_next(line))
        WF_TRY(wf_take_whole(line, "a count", &count));
    if (count < 1 || count > MOST_SPAWNED)
        return WF_LINE_FAIL(line, WEFT_ERROR_LIMIT, "a line spawns from 1 to %d entities",
                            MOST_SPAWNED);
    desc->count = (uint32_t)count;
    if (wf_take_keyword(line, "from")) WF_TRY(wf_take_entity(line, &desc->prefab));
    if (wf_take_keyword(line, "under")) WF_TRY(wf_take_entity(line, &desc->parent));
    for (uint32_t i = 0; line->next->kind != WF_END; i++) {
        wf_component *component;
        if (i == WEFT_INLINE)
            return WF_LINE_FAIL(line, WEFT_ERROR_LIMIT,
                                "a line spawns with at most %d components: add the rest",
                                WEFT_INLINE);
        WF_TRY(take_component(line, NULL, &component));
        WF_TRY(take_value(line, component, desc->prefab, &desc->with[i]));
        blocks[i] = line->value;
        line->value = (wf_bytes){0};
        line->next += line->next->kind == WF_COMMA;
    }
    return WEFT_OK;
}

static weft_status spawn(wf_line *line, const weft_spawn_desc *desc) {
    if (!wf_bytes_reserve(&line->world->allocator, &line->value,
                          (uint64_t)desc->count * sizeof(weft_entity), _Alignof(weft_entity), 0))
        return wf_no_memory(line->world, "spawning");
    weft_entity *made = (void *)line->value.data;
    WF_TRY(weft_spawn(line->world, desc, made));
    if (line->console->replaying) return WEFT_OK;
    wf_print_text(&line->out, "spawned ");
    wf_print_entity(&line->out, made[0]);
    if (desc->count > 1) wf_print(&line->out, " and %u more", desc->count - 1);
    wf_print_text(&line->out, "\n");
    return journal(line);
}

weft_status wf_do_spawn(wf_line *line) {
    weft_spawn_desc desc = {0};
    wf_bytes blocks[WEFT_INLINE] = {0};
    weft_status status = take_spawn(line, &desc, blocks);
    if (status == WEFT_OK && !line->checking) status = spawn(line, &desc);
    for (uint32_t i = 0; i < WEFT_INLINE; i++) wf_bytes_free(&line->world->allocator, &blocks[i]);
    return status;
}

weft_status wf_do_destroy(wf_line *line) {
    weft_entity entity;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(weft_destroy(line->world, entity));
    return journal(line);
}

static weft_status append(wf_line *line, weft_entity entity, weft_value element) {
    weft_buffer buffer = weft_buffer_edit(line->world, entity, element.component, 0);
    return weft_buffer_push(&buffer, element.data);
}

weft_status wf_do_add(wf_line *line) {
    weft_entity entity;
    wf_component *component;
    weft_value value;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(take_component(line, NULL, &component));
    WF_TRY(take_value(line, component, WEFT_NO_ENTITY, &value));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    if (!weft_has(line->world, entity, value.component))
        WF_TRY(weft_set(line->world, entity, value.component, value.data, value.size));
    else if (component->kind == WEFT_KIND_BUFFER && component != wf_store_of(line->world)->names)
        WF_TRY(append(line, entity, value));
    else
        return WF_LINE_FAIL(line, WEFT_ERROR_STATE, "%s has %s already; \"set\" changes its fields",
                            WF_NAMED(line->world, entity), component->type.name);
    return journal(line);
}

static weft_status remove_element(wf_line *line, weft_entity entity, const wf_component *component,
                                  int64_t index) {
    weft_component handle = wf_component_handle(line->world, component);
    uint32_t count = weft_buffer_peek(line->world, entity, handle, 0).count;
    if (index >= count) return wf_line_lacks_element(line, entity, component, index, count);
    weft_buffer buffer = weft_buffer_edit(line->world, entity, handle, 0);
    size_t size = component->type.size;
    char *gap = (char *)buffer.data + index * size;
    memmove(gap, gap + size, (size_t)(count - 1 - index) * size);
    return weft_buffer_resize(&buffer, count - 1);
}

weft_status wf_do_remove(wf_line *line) {
    weft_entity entity;
    wf_component *component;
    int64_t index;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(take_component(line, &index, &component));
    WF_TRY(wf_take_end(line));
    if (index >= 0 &&
        (component->kind != WEFT_KIND_BUFFER || component == wf_store_of(line->world)->names))
        return WF_SYNTAX_ERROR(line, "%s has no elements to remove: drop the index",
                               component->type.name);
    if (line->checking) return WEFT_OK;
    weft_component handle = wf_component_handle(line->world, component);
    if (!weft_has(line->world, entity, handle)) return wf_line_lacks(line, entity, component);
    WF_TRY(index < 0 ? weft_remove(line->world, entity, handle)
                     : remove_element(line, entity, component, index));
    return journal(line);
}

weft_status wf_do_name(wf_line *line) {
    weft_entity entity;
    const char *name;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(wf_take_word(line, "a name", &name));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(weft_name_set(line->world, entity, name));
    return journal(line);
}

weft_status wf_switch_component(wf_line *line, bool enabled) {
    weft_entity entity;
    wf_component *component;
    WF_TRY(wf_take_entity(line, &entity));
    WF_TRY(take_component(line, NULL, &component));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(weft_enable(line->world, entity, wf_component_handle(line->world, component), enabled));
    return journal(line);
}
