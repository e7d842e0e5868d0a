// Choosing and ordering the entities of a write, and naming them in references.
//
// The text depends on the order of entities but not on their ids, so a scene that is loaded into an
// empty world and written again is the same.
#include "outline.h"

#include <stdlib.h>

typedef struct placed {
    weft_entity entity; // first, for by_index
    uint32_t place;
} placed;

static int by_index(const void *a, const void *b) {
    uint32_t x = (uint32_t)((const weft_entity *)a)->id, y = (uint32_t)((const weft_entity *)b)->id;
    return (x > y) - (x < y);
}

static bool too_many(ws_job *job) {
    return ws_fail(job, WEFT_ERROR_LIMIT,
                   "there are more entities than the limit of %d: write a part, or use weft_save",
                   WEFT_MAX_SCENE_ENTITIES);
}

static bool list_matches(ws_job *job, weft_query query, ws_bytes *out) {
    weft_query_desc all = {
        .terms = {WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)), WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}};
    weft_query used = query.id ? query : weft_query_create(job->world, &all);
    if (!used.id) return ws_check(job, WEFT_ERROR_MEMORY);
    weft_iter it = weft_query_iter(job->world, used);
    while (job->status == WEFT_OK && weft_iter_next(&it)) {
        ws_append(job, out, it.batch.entities, it.batch.count * sizeof(weft_entity));
        if (out->size / sizeof(weft_entity) > WEFT_MAX_SCENE_ENTITIES) too_many(job);
    }
    if (!query.id) weft_query_destroy(job->world, used);
    return ws_check(job, it.status) && job->status == WEFT_OK;
}

static bool add_subtree(ws_outline *outline, weft_entity entity, uint32_t parent, bool in_prefabs,
                        uint32_t depth) {
    ws_job *job = outline->job;
    uint32_t place = ws_entry_count(outline);
    if (place == WEFT_MAX_SCENE_ENTITIES) return too_many(job);
    if (depth > WEFT_MAX_SCENE_DEPTH)
        return ws_fail(job, WEFT_ERROR_LIMIT,
                       "the hierarchy is deeper than the limit of %d levels: use weft_save",
                       WEFT_MAX_SCENE_DEPTH);
    ws_entry entry = {entity, ws_name_of(job, outline->types, entity), parent,
                      .in_prefabs = in_prefabs};
    if (!ws_append(job, &outline->entries, &entry, sizeof entry) ||
        !ws_append(job, &outline->places, &(placed){entity, place}, sizeof(placed)))
        return false;
    for (weft_entity child = ws_first_child(job, entity); child.id;
         child = ws_next_sibling(job, child))
        if (!add_subtree(outline, child, place + 1, in_prefabs, depth + 1)) return false;
    ws_entry_at(outline, place)->end = ws_entry_count(outline);
    return true;
}

static bool add_roots(ws_outline *outline, weft_entity *matches, size_t count) {
    qsort(matches, count, sizeof *matches, by_index);
    for (int prefabs = 1; prefabs >= 0; prefabs--) {
        for (size_t i = 0; i < count; i++) {
            if (weft_has(outline->job->world, matches[i], WEFT_PREFAB) != (bool)prefabs) continue;
            weft_entity above = ws_parent_of(outline->job, matches[i]);
            while (above.id && !bsearch(&above, matches, count, sizeof above, by_index))
                above = ws_parent_of(outline->job, above);
            if (!above.id && !add_subtree(outline, matches[i], 0, prefabs, 1)) return false;
        }
    }
    return true;
}

static bool fits_a_path(weft_span name) {
    return name.count > 0 && !memchr(name.data, 0, name.count) && ws_is_utf8(name.data, name.count);
}

static bool find_paths(ws_outline *outline) {
    for (uint32_t i = 0; i < ws_entry_count(outline); i++) {
        ws_entry *entry = ws_entry_at(outline, i);
        weft_span name = entry->name;
        if (!fits_a_path(name)) continue;
        ws_entry *twin = ws_map_get(&outline->children, entry->parent, name.data, name.count);
        entry->has_path = !twin;
        if (twin)
            twin->has_path = false;
        else if (!ws_map_put(outline->job, &outline->children, entry->parent, name.data, name.count,
                             entry))
            return false;
    }
    for (uint32_t i = 0; i < ws_entry_count(outline); i++) {
        ws_entry *entry = ws_entry_at(outline, i);
        if (entry->parent) entry->has_path &= ws_entry_at(outline, entry->parent - 1)->has_path;
    }
    return true;
}

bool ws_outline_make(ws_outline *outline, weft_query query) {
    ws_bytes matches = {0};
    if (list_matches(outline->job, query, &matches) && matches.size > 0 &&
        add_roots(outline, (weft_entity *)matches.data, matches.size / sizeof(weft_entity)))
        qsort(outline->places.data, ws_entry_count(outline), sizeof(placed), by_index);
    ws_bytes_free(outline->job, &matches);
    return outline->job->status == WEFT_OK && find_paths(outline);
}

void ws_outline_free(ws_outline *outline) {
    ws_bytes_free(outline->job, &outline->entries);
    ws_bytes_free(outline->job, &outline->places);
    ws_bytes_free(outline->job, &outline->path);
    ws_map_free(&outline->children);
}

uint32_t ws_place_of(const ws_outline *outline, weft_entity entity) {
    if (!outline->places.data) return UINT32_MAX;
    const placed *found =
        bsearch(&entity, outline->places.data, ws_entry_count(outline), sizeof *found, by_index);
    return found && found->entity.id == entity.id ? found->place : UINT32_MAX;
}

static void append_path(ws_outline *outline, const ws_entry *entry) {
    if (entry->parent) append_path(outline, ws_entry_at(outline, entry->parent - 1));
    ws_append(outline->job, &outline->path, "/", 1);
    for (const char *c = entry->name.data, *end = c + entry->name.count; c < end; c++) {
        if (*c == '/' || *c == '\\') ws_append(outline->job, &outline->path, "\\", 1);
        ws_append(outline->job, &outline->path, c, 1);
    }
}

// The path of an entity that is not written, if a load would find that one by it.
static bool append_live_path(ws_outline *outline, weft_entity entity) {
    ws_job *job = outline->job;
    weft_span name = {0};
    for (weft_entity above = entity; above.id; above = ws_parent_of(job, above)) {
        name = ws_name_of(job, outline->types, above);
        if (!fits_a_path(name)) return false;
    }
    if (ws_map_get(&outline->children, 0, name.data, name.count)) return false;
    size_t size = weft_name_path(job->world, WEFT_NO_ENTITY, entity, NULL, 0) + 1;
    char *path = ws_append(job, &outline->path, NULL, size + 1);
    if (!path) return false;
    outline->path.size--;
    *path++ = '/';
    weft_name_path(job->world, WEFT_NO_ENTITY, entity, path, size);
    return weft_name_find(job->world, WEFT_NO_ENTITY, path).id == entity.id;
}

void ws_put_reference(ws_printer *out, weft_entity entity) {
    ws_outline *outline = out->user;
    uint32_t place = ws_place_of(outline, entity);
    ws_entry *entry = place == UINT32_MAX ? NULL : ws_entry_at(outline, place);
    outline->path.size = 0;
    if (entry && entry->has_path) append_path(outline, entry);
    if (out->job->status != WEFT_OK) return;
    if (entry && !entry->has_path) {
        outline->wants_labels = true;
        entry->label += entry->label == 0;
        ws_put_format(out, "\"#%u\"", entry->label);
    } else if (!weft_alive(out->job->world, entity)) {
        ws_put(out, "null");
    } else if (entry || append_live_path(outline, entity)) {
        ws_put_text(out, outline->path.data, outline->path.size);
    } else {
        ws_put_id(out, entity);
    }
}

void ws_number_labels(ws_outline *outline) {
    for (uint32_t i = 0, labels = 0; i < ws_entry_count(outline); i++)
        if (ws_entry_at(outline, i)->label) ws_entry_at(outline, i)->label = ++labels;
}
