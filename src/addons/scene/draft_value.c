// Reading one component's value into a draft, and its singletons and lattices.
#include "draft.h"

#include <stdlib.h>

bool ws_draft_spend(ws_draft *draft, ws_json at, const ws_type *type, uint64_t count) {
    draft->bytes += ws_cost(type, count);
    return draft->bytes <= draft->max_bytes ||
           ws_mistake(draft->job, at, WEFT_ERROR_LIMIT,
                      "with the copies of prefabs, the values take more than the limit of %u bytes",
                      draft->max_bytes);
}

char *ws_draft_make(ws_draft *draft, const ws_type *type, const void *from, size_t count) {
    char *data = ws_allocate(draft->job, count * type->size, type->hooked ? type->align : 1);
    if (!data || count * type->size == 0) return data;
    if (from) return memcpy(data, from, count * type->size);
    assert(type->defaults); // only a type with no size lacks them
    for (size_t i = 0; i < count; i++) memcpy(data + i * type->size, type->defaults, type->size);
    if (type->hooks.init && !type->opaque) type->hooks.init(data, type->user);
    return data;
}

ws_type *ws_draft_component(ws_draft *draft, ws_json at) {
    const ws_types *types = &draft->types;
    ws_type *type = ws_type_of(types, weft_component_find(draft->job->world, at.key));
    if (type && !type->structural) return type;
    if (type || strcmp(at.key, "weft.Name") == 0) {
        ws_mistake(draft->job, at, WEFT_ERROR_FORMAT,
                   "%s cannot be set: use an entity's \"name\" or \"children\"", at.key);
        return NULL;
    }
    if (!ws_check_placed(draft->job, at)) return NULL;
    ws_nearest nearest = {at.key};
    for (type = types->components; type < types->components + types->component_count; type++)
        if (!type->structural) ws_consider(&nearest, type->name, strlen(type->name));
    ws_unknown(draft->job, at, "the world", "component", &nearest);
    return NULL;
}

typedef struct viewpoint {
    ws_draft *draft;
    ws_node *scope;
} viewpoint;

static bool find(ws_json at, weft_entity *out, void *user) {
    const viewpoint *from = user;
    return ws_draft_find(from->draft, from->scope, at, out);
}

static bool read_saved(ws_draft *draft, ws_json at, ws_value *value) {
    ws_job *job = draft->job;
    const ws_type *type = value->type;
    const char *hex = ws_word(at);
    if (!type->hooks.load)
        return ws_mistake(job, at, WEFT_ERROR_SCHEMA, "%s has no load hook", type->name);
    if (!hex || strlen(hex) % 2 != 0 || hex[strspn(hex, "0123456789abcdefABCDEF")])
        return ws_expected(job, at, "pairs of hexadecimal digits");
    size_t size = strlen(hex) / 2;
    char *bytes = WS_NEW(job, char, size);
    if (!bytes) return false;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    value->saved = (weft_span){bytes, (uint32_t)size};
    // A trial, so that a refusal has a line. The import loads it for good.
    char *trial = ws_draft_make(draft, type, NULL, 1);
    if (!trial) return false;
    if (!type->hooks.load(trial, bytes, size, type->user))
        return ws_mistake(job, at, WEFT_ERROR_CALLBACK, "the load hook of %s refused it",
                          type->name);
    if (type->hooks.destroy) type->hooks.destroy(trial, type->user);
    return true;
}

static bool read_items(ws_draft *draft, ws_node *scope, ws_json list, const ws_value *value) {
    ws_finder finder = {find, &(viewpoint){draft, scope}};
    WS_EACH(at, list) {
        char *item = value->data + at.index * value->type->size;
        if (!ws_read_value(draft->job, value->type, at, item, &finder)) return false;
    }
    return true;
}

bool ws_draft_read(ws_draft *draft, ws_node *scope, ws_json at, ws_value *value) {
    const ws_type *type = value->type;
    bool is_buffer = type->kind == WEFT_KIND_BUFFER;
    if (is_buffer && !ws_expect(draft->job, at, JSON_ARRAY, "an array of the buffer's elements"))
        return false;
    value->count = is_buffer ? (uint32_t)json_array_size(at.value) : 1;
    if (!ws_draft_spend(draft, at, type, value->count)) return false;
    value->data = ws_draft_make(draft, type, is_buffer ? NULL : value->data, value->count);
    if (!value->data) return false;
    if (is_buffer) return read_items(draft, scope, at, value);
    if (!at.value || json_is_true(at.value)) return true;
    if (json_is_false(at.value))
        return ws_mistake(draft->job, at, WEFT_ERROR_FORMAT,
                          "write null to remove %s, or switch it off in \"enabled\"", type->name);
    ws_json saved = ws_member(at, "saved");
    if (type->opaque && saved.value && !read_saved(draft, saved, value)) return false;
    return ws_read_value(draft->job, type, at, value->data,
                         &(ws_finder){find, &(viewpoint){draft, scope}});
}

static bool read_singleton(ws_draft *draft, ws_json at, ws_value *value) {
    ws_type *type = value->type = ws_draft_component(draft, at);
    if (!type) return false;
    if (type->kind == WEFT_KIND_BUFFER || type->kind == WEFT_KIND_TAG)
        return ws_mistake(draft->job, at, WEFT_ERROR_TYPE,
                          "%s is a %s, which cannot be a singleton", type->name,
                          type->size ? "buffer" : "tag");
    if (type->info.has_singleton) {
        value->live = true;
        value->data = ws_draft_make(draft, type, type->defaults, 1);
        if (!value->data ||
            !ws_check(draft->job, weft_singleton_get(draft->job->world, type->info.component,
                                                     value->data, type->size)))
            return false;
    }
    return ws_draft_read(draft, &draft->top, at, value);
}

// One to three values, along x, y and z.
static bool read_axes(ws_job *job, ws_json at, weft_scalar scalar, void *to) {
    size_t count = json_array_size(at.value);
    if (at.value && (count == 0 || count > 3)) return ws_expected(job, at, "an array of 1 to 3");
    WS_EACH(axis, at) {
        if (!ws_read_field(job, &(weft_field){at.key, scalar, 0, 1}, axis,
                           (char *)to + axis.index * WEFT_SCALAR_SIZE(scalar), NULL))
            return false;
    }
    return true;
}

static bool read_lattice(ws_draft *draft, ws_json at, ws_lattice *lattice) {
    static const char *const keys[] = {"size", "wraps", "cells", "fill", "comment", NULL};
    ws_job *job = draft->job;
    ws_type *type = lattice->cells.type = ws_draft_component(draft, at);
    if (!type || !ws_expect_keys(job, at, "a lattice", keys)) return false;
    if (type->kind != WEFT_KIND_PLAIN || type->hooked || type->transient)
        return ws_mistake(job, at, WEFT_ERROR_TYPE,
                          "a lattice needs a plain component with no hooks that is not transient");
    ws_json size = ws_member(at, "size"), cells = ws_member(at, "cells"),
            fill = ws_member(at, "fill");
    if (!size.value) return ws_mistake(job, at, WEFT_ERROR_FORMAT, "a lattice needs a \"size\"");
    lattice->shape = (weft_lattice_desc){{1, 1, 1}};
    if (!read_axes(job, size, WEFT_U32, lattice->shape.size) ||
        !read_axes(job, ws_member(at, "wraps"), WEFT_BOOL, lattice->shape.wraps))
        return false;
    uint64_t count = 1;
    for (int axis = 0; axis < 3 && count <= WEFT_MAX_CELLS; axis++)
        count *= lattice->shape.size[axis];
    if (count == 0 || count > WEFT_MAX_CELLS)
        return ws_mistake(job, size, WEFT_ERROR_LIMIT, "a lattice has from 1 to %d cells",
                          WEFT_MAX_CELLS);
    if (!ws_expect(job, cells, JSON_ARRAY, "an array of cells")) return false;
    if (cells.value && json_array_size(cells.value) != count)
        return ws_mistake(job, cells, WEFT_ERROR_FORMAT,
                          "the size makes %u cells, and this has %zu", (uint32_t)count,
                          json_array_size(cells.value));

    ws_value usual = {type};
    if (!ws_draft_spend(draft, size, type, count) ||
        !ws_draft_read(draft, &draft->top, fill, &usual))
        return false;
    ws_type filled = *type;
    filled.defaults = usual.data;
    lattice->cells.count = (uint32_t)count;
    lattice->cells.data = ws_draft_make(draft, &filled, NULL, count);
    return lattice->cells.data && read_items(draft, &draft->top, cells, &lattice->cells);
}

bool ws_draft_globals(ws_draft *draft) {
    ws_job *job = draft->job;
    ws_json scene = {job->root};
    ws_json singletons = ws_member(scene, "singletons"), lattices = ws_member(scene, "lattices");
    if (!ws_expect(job, singletons, JSON_OBJECT, "components by name, in braces") ||
        !ws_expect(job, lattices, JSON_OBJECT, "components by name, in braces"))
        return false;
    draft->singletons = WS_NEW(job, ws_value, json_object_size(singletons.value));
    draft->lattices = WS_NEW(job, ws_lattice, json_object_size(lattices.value));
    if (!draft->singletons || !draft->lattices) return false;
    WS_EACH(at, singletons) {
        if (!read_singleton(draft, at, &draft->singletons[draft->singleton_count++])) return false;
    }
    WS_EACH(at, lattices) {
        if (!read_lattice(draft, at, &draft->lattices[draft->lattice_count++])) return false;
    }
    return true;
}
