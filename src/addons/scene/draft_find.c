// Finding the entity that a name or a path means, in the draft or else in the world.
//
// The first segment of a path settles where it starts, and the rest must then be there.
#include "draft.h"

#include <stdio.h>

typedef struct segment {
    char text[WEFT_MAX_NAME + 1]; // with its escapes undone
    size_t size;
    const char *rest; // after the slash, or NULL
} segment;

// One that is too long to be a name is left empty.
static segment cut(const char *path) {
    segment out = {.size = 0};
    for (; *path && *path != '/'; path++, out.size++) {
        path += *path == '\\' && path[1];
        if (out.size < WEFT_MAX_NAME) out.text[out.size] = *path;
    }
    if (out.size > WEFT_MAX_NAME) out.size = 0;
    out.rest = *path ? path + 1 : NULL;
    return out;
}

static ws_node *child_named(const ws_draft *draft, const ws_node *parent, const segment *name) {
    return ws_map_get(&draft->children, parent->handle.id, name->text, name->size);
}

static bool ambiguous(ws_draft *draft, ws_json at, const ws_node *node) {
    return ws_mistake(draft->job, at, WEFT_ERROR_FORMAT,
                      "several entities are called \"%.*s\": give a longer path, or an \"id\"",
                      (int)node->name.count, (const char *)node->name.data);
}

static void consider_children(ws_nearest *nearest, const ws_node *parent) {
    for (const ws_node *child = parent->first_child; child; child = child->next)
        ws_consider(nearest, child->name.data, child->name.count);
}

static bool descend(ws_draft *draft, ws_json at, const ws_node *node, const char *path,
                    weft_entity *out) {
    while (path) {
        segment next = cut(path);
        const ws_node *child = child_named(draft, node, &next);
        if (!child) {
            char owner[WEFT_MAX_NAME + 3] = "the entity";
            if (node->name.count > 0)
                (void)snprintf(owner, sizeof owner, "\"%.*s\"", (int)node->name.count,
                               (const char *)node->name.data);
            ws_nearest nearest = {next.text};
            consider_children(&nearest, node);
            return ws_unknown(draft->job, at, owner, "child", &nearest);
        }
        if (child->has_twin) return ambiguous(draft, at, child);
        node = child;
        path = next.rest;
    }
    *out = node->handle;
    return node != &draft->top || ws_mistake(draft->job, at, WEFT_ERROR_MISSING,
                                             "a top entity has no parent in the scene");
}

// Considers the names of the world's entities that have this parent, which may be null.
static void consider_live(ws_draft *draft, ws_nearest *nearest, weft_entity parent) {
    ws_job *job = draft->job;
    if (!draft->types.names.id) return;
    weft_query named = weft_query_create(
        job->world, &(weft_query_desc){.terms = {WEFT_WITH(draft->types.names),
                                                 WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
                                                 WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}});
    if (!named.id) {
        ws_check(job, WEFT_ERROR_MEMORY);
        return;
    }
    for (weft_iter it = weft_query_iter(job->world, named); weft_iter_next(&it);) {
        for (uint32_t i = 0; i < it.batch.count; i++) {
            weft_span name = ws_name_of(job, &draft->types, it.batch.entities[i]);
            if (ws_parent_of(job, it.batch.entities[i]).id == parent.id)
                ws_consider(nearest, name.data, name.count);
        }
    }
    weft_query_destroy(job->world, named);
}

// Reports the first segment that is neither in the scene nor in the world.
static bool not_found(ws_draft *draft, ws_json at, const char *path, bool is_prefab) {
    segment name = cut(path);
    if (!is_prefab && ws_map_get(&draft->labels, 0, name.text, name.size))
        return ws_mistake(draft->job, at, WEFT_ERROR_MISSING,
                          "\"%s\" is an id, not a name: write \"#%s\"", name.text, name.text);
    weft_entity parent = {0};
    while (name.rest) {
        char first[2 * WEFT_MAX_NAME + 2];
        (void)snprintf(first, sizeof first, "%.*s", (int)(name.rest - path - 1), path);
        weft_entity found = weft_name_find(draft->job->world, parent, first);
        if (!found.id) break;
        parent = found;
        path = name.rest;
        name = cut(path);
    }
    ws_nearest nearest = {name.text};
    if (!parent.id) consider_children(&nearest, &draft->top);
    for (size_t i = 0; !parent.id && !is_prefab && i < ws_node_count(draft); i++) {
        const ws_node *node = ws_node_at(draft, i);
        if (node->json.value) ws_consider(&nearest, node->name.data, node->name.count);
    }
    consider_live(draft, &nearest, parent);
    return ws_unknown(draft->job, at, parent.id ? "the world" : "the scene",
                      is_prefab ? "prefab" : "entity", &nearest);
}

static bool find_live(ws_draft *draft, ws_json at, bool is_prefab, weft_entity *out) {
    weft_world *world = draft->job->world;
    const char *path = ws_word(at);
    weft_entity scope = *path == '/' ? WEFT_NO_ENTITY : draft->parent;
    path += *path == '/';
    if (!*path) return ws_expected(draft->job, at, "a name or a path");
    for (;; scope = ws_parent_of(draft->job, scope)) {
        *out = weft_name_find(world, scope, path);
        if (out->id) return true;
        if (!scope.id) return not_found(draft, at, path, is_prefab);
    }
}

static bool find_labelled(ws_draft *draft, ws_json at, const char *path, weft_entity *out) {
    segment label = cut(path);
    const ws_node *node = ws_map_get(&draft->labels, 0, label.text, label.size);
    if (node) return descend(draft, at, node, label.rest, out);
    if (ws_map_get(&draft->named, 0, label.text, label.size))
        return ws_mistake(draft->job, at, WEFT_ERROR_MISSING,
                          "\"%s\" is a name, not an id: leave out the #", label.text);
    ws_nearest nearest = {label.text};
    for (size_t i = 0; i < ws_node_count(draft); i++) {
        const char *other = ws_word(ws_member(ws_node_at(draft, i)->json, "id"));
        if (other) ws_consider(&nearest, other, strlen(other));
    }
    return ws_unknown(draft->job, at, "the scene", "id", &nearest);
}

// One for a path that starts with the segment ".", two for "..", and otherwise zero.
static size_t dots(const char *path) {
    size_t count = path ? strspn(path, ".") : 0;
    return count > 0 && count <= 2 && (!path[count] || path[count] == '/') ? count : 0;
}

bool ws_draft_find(ws_draft *draft, ws_node *scope, ws_json at, weft_entity *out) {
    const char *path = ws_word(at);
    assert(path);
    if (*path == '#') return find_labelled(draft, at, path + 1, out);
    if (ws_read_id(path, out))
        return weft_alive(draft->job->world, *out) ||
               ws_mistake(draft->job, at, WEFT_ERROR_MISSING,
                          "entity %s is not alive in this world: give a name or a path", path);
    if (dots(path) > 0) {
        for (; dots(path) > 0 && scope != &draft->top; path = cut(path).rest)
            if (dots(path) == 2) scope = scope->parent;
        return descend(draft, at, scope, dots(path) > 0 ? NULL : path, out);
    }
    bool absolute = *path == '/';
    segment first = cut(path + absolute);
    for (scope = absolute ? &draft->top : scope; scope; scope = scope->parent)
        if (child_named(draft, scope, &first))
            return descend(draft, at, scope, path + absolute, out);
    const ws_node *node = absolute ? NULL : ws_map_get(&draft->named, 0, first.text, first.size);
    if (!node) return find_live(draft, at, false, out);
    return node->has_namesake ? ambiguous(draft, at, node)
                              : descend(draft, at, node, first.rest, out);
}

bool ws_draft_find_prefab(ws_draft *draft, ws_json at, weft_entity *out) {
    const char *path = ws_word(at);
    assert(path);
    segment first = cut(path + (*path == '/'));
    ws_node *node = child_named(draft, &draft->top, &first);
    if (!node && *path == '#' &&
        ws_map_get(&draft->labels, 0, first.text + 1, strlen(first.text + 1)))
        return ws_expected(draft->job, at, "a prefab's name or path in place of its id");
    if (!node) return find_live(draft, at, true, out);
    if (node->has_twin)
        return ws_mistake(draft->job, at, WEFT_ERROR_FORMAT,
                          "several entities are called \"%s\": rename one", first.text);
    return ws_draft_expand(draft, node, at) && descend(draft, at, node, first.rest, out);
}
