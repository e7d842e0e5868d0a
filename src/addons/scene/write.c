// Writing a scene: a line for each component, so that a change to one is a change to one line.
#include "json.h"
#include "outline.h"

#include <stdlib.h>

typedef struct writing {
    ws_job *job;
    ws_types types;
    ws_outline outline;
    ws_printer out;
    void *value;      // room for the largest
    ws_bytes saved;   // by a hook
    ws_bytes targets; // of one entity and kind
    uint64_t bytes;   // as a load will count them
} writing;

static bool going(const writing *w) {
    return w->job->status == WEFT_OK;
}

// An object that is left out if it has no member: call this before each, and end_section after all.
static void begin_section(writing *w, bool *begun, const char *key) {
    if (!*begun) ws_open(&w->out, key, "{");
    *begun = true;
}

static void end_section(writing *w, bool begun) {
    if (begun) ws_close(&w->out, "}");
}

static bool take_saved(const void *data, size_t size, void *user) {
    writing *w = user;
    return ws_append(w->job, &w->saved, data, size) != NULL;
}

static void put_struct(writing *w, const ws_type *type, const void *value) {
    w->saved.size = 0;
    if (type->opaque && !type->hooks.save)
        ws_fail(w->job, WEFT_ERROR_SCHEMA,
                "%s has a copy hook, so it needs save and load hooks, or to be transient",
                type->name);
    else if (type->opaque && !type->hooks.save(value, &(weft_writer){take_saved, w}, type->user))
        ws_fail(w->job, WEFT_ERROR_CALLBACK, "the save hook of %s failed", type->name);
    ws_put_line(&w->out, type->name);
    ws_put_value(&w->out, type, value, type->opaque ? &w->saved : NULL);
    w->bytes += ws_cost(type, 1);
}

static void put_items(writing *w, const char *key, const ws_type *type, weft_span items) {
    ws_open(&w->out, key, "[");
    for (size_t i = 0; i < items.count && going(w); i++) {
        ws_put_line(&w->out, NULL);
        ws_put_value(&w->out, type, (const char *)items.data + i * type->size, NULL);
    }
    ws_close(&w->out, "]");
    w->bytes += ws_cost(type, items.count);
}

static void put_component(writing *w, weft_entity entity, const ws_type *type) {
    weft_world *world = w->job->world;
    weft_component component = type->info.component;
    if (type->kind == WEFT_KIND_BUFFER) {
        put_items(w, type->name, type,
                  type->transient ? (weft_span){0} : weft_buffer_peek(world, entity, component, 0));
    } else if (type->transient || type->size == 0) {
        ws_put_line(&w->out, type->name);
        ws_put(&w->out, "{}");
        w->bytes += ws_cost(type, 1);
    } else if (ws_check(w->job, weft_get(world, entity, component, w->value, type->size))) {
        put_struct(w, type, w->value);
    }
}

static void put_components(writing *w, const ws_entry *entry) {
    weft_world *world = w->job->world;
    weft_component all[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count = weft_list_components(world, entry->entity, all, WEFT_MAX_ENTITY_COMPONENTS);
    bool begun = false;
    if (entry->in_prefabs && !weft_has(world, entry->entity, WEFT_PREFAB)) {
        begin_section(w, &begun, "components");
        ws_put_line(&w->out, ws_type_of(&w->types, WEFT_PREFAB)->name);
        ws_put(&w->out, "null");
    }
    for (uint32_t i = 0; i < count; i++) {
        const ws_type *type = ws_type_of(&w->types, all[i]);
        if (type->structural || (entry->in_prefabs && all[i].id == WEFT_PREFAB.id)) continue;
        begin_section(w, &begun, "components");
        put_component(w, entry->entity, type);
    }
    end_section(w, begun);
    begun = false;
    for (uint32_t i = 0; i < count; i++) {
        if (weft_enabled(world, entry->entity, all[i])) continue;
        begin_section(w, &begun, "enabled");
        ws_put_line(&w->out, ws_type_of(&w->types, all[i])->name);
        ws_put(&w->out, "false");
    }
    end_section(w, begun);
}

static int by_number(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

// Each is a target's place in the file, above its position in the list. Returns how many there are.
static size_t sort_targets(writing *w, uint32_t source, const ws_type *type, weft_links links) {
    w->targets.size = 0;
    for (uint32_t i = 0; i < links.count; i++) {
        uint64_t place = ws_place_of(&w->outline, links.entities[i]), key = place << 32 | i;
        // A symmetric link is written at its earlier end.
        if (weft_alive(w->job->world, links.entities[i]) && (!type->symmetric || place >= source))
            ws_append(w->job, &w->targets, &key, sizeof key);
    }
    size_t count = w->targets.size / sizeof(uint64_t);
    if (count > 0) qsort(w->targets.data, count, sizeof(uint64_t), by_number);
    return count;
}

static void put_links(writing *w, uint32_t place) {
    ws_printer *out = &w->out;
    weft_entity entity = ws_entry_at(&w->outline, place)->entity;
    bool begun = false;
    for (const ws_type *type = w->types.links; type < w->types.links + w->types.link_count;
         type++) {
        weft_links links = weft_link_peek(w->job->world, entity, type->link, WEFT_TO_TARGETS);
        size_t count = sort_targets(w, place, type, links);
        if (count == 0) continue;
        begin_section(w, &begun, "links");
        if (type->many) ws_open(out, type->name, "[");
        for (size_t i = 0; i < count; i++) {
            uint32_t position = (uint32_t)((const uint64_t *)w->targets.data)[i];
            w->bytes += ws_cost(type, 1);
            ws_put_line(out, type->many ? NULL : type->name);
            if (type->size > 0) ws_put(out, "{\"to\": ");
            ws_put_reference(out, links.entities[position]);
            if (type->size == 0) continue;
            ws_put(out, ", \"value\": ");
            ws_put_value(out, type, (const char *)links.values + position * type->size, NULL);
            ws_put(out, "}");
        }
        if (type->many) ws_close(out, "]");
    }
    end_section(w, begun);
}

// The subtrees from `first` up to `end`.
static void put_entities(writing *w, const char *key, uint32_t first, uint32_t end) {
    ws_printer *out = &w->out;
    ws_open(out, key, "[");
    for (uint32_t place = first; place < end && going(w);) {
        const ws_entry *entry = ws_entry_at(&w->outline, place);
        ws_open(out, NULL, "{");
        if (entry->name.count > 0) {
            ws_put_line(out, "name");
            ws_put_text(out, entry->name.data, entry->name.count);
        }
        if (entry->label) {
            ws_put_line(out, "id");
            ws_put_format(out, "\"%u\"", entry->label);
        }
        put_components(w, entry);
        put_links(w, place);
        if (entry->end > place + 1) put_entities(w, "children", place + 1, entry->end);
        ws_close(out, "}");
        place = entry->end;
    }
    ws_close(out, "]");
}

static void put_lattice(writing *w, const ws_type *type) {
    ws_printer *out = &w->out;
    weft_cells cells;
    if (!ws_check(w->job, weft_lattice_open(w->job->world, type->info.component, 0, false, &cells)))
        return;
    ws_open(out, type->name, "{");
    ws_put_line(out, "size");
    ws_put_format(out, "[%u, %u, %u]", cells.shape.size[0], cells.shape.size[1],
                  cells.shape.size[2]);
    ws_put_line(out, "wraps");
    for (int axis = 0; axis < 3; axis++)
        ws_put_format(out, "%s%s", axis ? ", " : "[", cells.shape.wraps[axis] ? "true" : "false");
    ws_put(out, "]");
    put_items(w, "cells", type, (weft_span){cells.values, cells.count});
    ws_close(out, "}");
    w->bytes += ws_cost(type, 1); // a load makes one more, to fill the others from
}

static void put_globals(writing *w) {
    const ws_type *first = w->types.components, *end = first + w->types.component_count;
    bool begun = false;
    for (const ws_type *type = first; type < end; type++) {
        if (!type->info.has_singleton || type->transient) continue;
        begin_section(w, &begun, "singletons");
        if (ws_check(w->job, weft_singleton_get(w->job->world, type->info.component, w->value, 0)))
            put_struct(w, type, w->value);
    }
    end_section(w, begun);
    begun = false;
    for (const ws_type *type = first; type < end; type++) {
        if (!type->info.has_lattice) continue;
        begin_section(w, &begun, "lattices");
        put_lattice(w, type);
    }
    end_section(w, begun);
}

static void put_scene(writing *w, bool whole) {
    ws_printer *out = &w->out;
    uint32_t count = ws_entry_count(&w->outline), prefabs = 0;
    while (prefabs < count && ws_entry_at(&w->outline, prefabs)->in_prefabs) prefabs++;
    out->text.size = w->bytes = 0;
    out->first = true;
    ws_open(out, NULL, "{");
    ws_put_line(out, "version");
    ws_put_format(out, "%d", WS_VERSION);
    if (prefabs > 0) put_entities(w, "prefabs", 0, prefabs);
    put_entities(w, "entities", prefabs, count);
    if (whole) put_globals(w);
    ws_close(out, "}");
    ws_put(out, "\n");
}

static bool write_scene(writing *w, const weft_scene_save_desc *desc) {
    ws_job *job = w->job;
    if (!desc || !desc->path == !desc->writer.write)
        return ws_fail(job, WEFT_ERROR_ARGUMENT,
                       "give a descriptor with either a path or a writer");
    if (!ws_types_list(job, &w->types)) return false;
    if (desc->path) job->source = desc->path;
    size_t size = 0, align = 1;
    for (uint32_t i = 0; i < w->types.component_count; i++) {
        const ws_type *type = &w->types.components[i];
        if (type->size > size) size = type->size;
        if (type->align > align) align = type->align;
    }
    w->value = ws_allocate(job, size, align);
    if (!w->value || !ws_outline_make(&w->outline, desc->query)) return false;

    put_scene(w, !desc->query.id);
    if (w->outline.wants_labels) {
        ws_number_labels(&w->outline);
        put_scene(w, !desc->query.id);
    }
    if (w->bytes > WEFT_MAX_SCENE_BYTES)
        ws_fail(job, WEFT_ERROR_LIMIT,
                "the values take more than the limit of %d bytes: write a part, or use weft_save",
                WEFT_MAX_SCENE_BYTES);
    const ws_bytes *text = &w->out.text;
    if (!going(w) || !ws_check_limits(job, text->data, text->size)) return false;
    ws_job_release_host(job);
    if (desc->path) return ws_replace_file(job, desc->path, text);
    return desc->writer.write(text->data, text->size, desc->writer.user) ||
           ws_fail(job, WEFT_ERROR_CALLBACK, "the writer failed");
}

weft_status weft_scene_save(weft_world *world, const weft_scene_save_desc *desc) {
    ws_job job;
    writing w = {&job};
    w.outline = (ws_outline){&job, &w.types};
    w.out = (ws_printer){&job, .put_entity = ws_put_reference, .user = &w.outline};
    if (ws_job_begin(&job, world, __func__)) write_scene(&w, desc);
    ws_outline_free(&w.outline);
    ws_bytes_free(&job, &w.out.text);
    ws_bytes_free(&job, &w.saved);
    ws_bytes_free(&job, &w.targets);
    return ws_job_end(&job);
}
