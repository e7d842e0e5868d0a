// Making a draft's nodes: those that the JSON lists, and the copies of prefabs.
#include "draft.h"

// Children and "from" call each other, before either's own limit can be known.
enum { MAX_NESTING = 2 * WEFT_MAX_SCENE_DEPTH + 2 };

static const char *const scene_keys[] = {"entities", "prefabs", "singletons", "lattices",
                                         "version",  "comment", "$schema",    NULL};
static const char *const entity_keys[] = {"name",    "components", "children", "from", "links",
                                          "enabled", "id",         "comment",  NULL};

ws_node *ws_node_after(const ws_node *node) {
    if (node->first_child) return node->first_child;
    while (node && !node->next) node = node->parent;
    return node ? node->next : NULL;
}

ws_json ws_node_json(const ws_node *node) {
    while (!node->json.value && node->parent) node = node->parent;
    return node->json;
}

static bool too_deep(ws_draft *draft, ws_json at, const char *what) {
    return ws_mistake(draft->job, at, WEFT_ERROR_LIMIT, "%s deeper than the limit of %d levels",
                      what, WEFT_MAX_SCENE_DEPTH);
}

static bool enter_name(ws_draft *draft, ws_node *node) {
    weft_span name = node->name;
    uint64_t scope = node->parent->handle.id;
    ws_node *twin = ws_map_get(&draft->children, scope, name.data, name.count);
    if (twin) twin->has_twin = true;
    return twin || ws_map_put(draft->job, &draft->children, scope, name.data, name.count, node);
}

// `parent` is NULL for the top of a mirror.
static ws_node *add_node(ws_draft *draft, ws_node *parent, weft_span name, ws_json asker) {
    if (ws_node_count(draft) == draft->max_entities) {
        ws_mistake(draft->job, asker, WEFT_ERROR_LIMIT,
                   "with the copies of prefabs, there are more entities than the limit of %u",
                   draft->max_entities);
        return NULL;
    }
    if (parent && parent->depth == WEFT_MAX_SCENE_DEPTH) {
        too_deep(draft, asker, "the hierarchy is");
        return NULL;
    }
    ws_node *node = WS_NEW(draft->job, ws_node, 1);
    if (!node || !ws_append(draft->job, &draft->nodes, (const void *)&node, sizeof node))
        return NULL;
    *node = (ws_node){{ws_node_count(draft)}, parent, .name = name, .depth = 1};
    if (!parent) return node;
    node->depth = parent->depth + 1;
    node->is_prefab = parent->is_prefab;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
    parent->last_child = node;
    return name.count == 0 || parent->is_mirror || enter_name(draft, node) ? node : NULL;
}

// Nodes for a subtree of the world, so that it can be copied as the scene's own prefabs are.
static ws_node *mirror(ws_draft *draft, ws_node *parent, weft_entity entity, ws_json asker) {
    ws_job *job = draft->job;
    ws_node *node = add_node(draft, parent, ws_name_of(job, &draft->types, entity), asker);
    if (!node) return NULL;
    node->handle = entity;
    node->is_mirror = true;
    for (weft_entity child = ws_first_child(job, entity); child.id;
         child = ws_next_sibling(job, child))
        if (!mirror(draft, node, child, asker)) return NULL;
    return node;
}

static ws_node *find_origin(ws_draft *draft, ws_json from) {
    weft_entity found;
    if (!ws_word(from)) ws_expected(draft->job, from, "a prefab's name or path");
    if (!ws_word(from) || !ws_draft_find_prefab(draft, from, &found)) return NULL;
    if (found.id >> 32 == 0) return ws_node_at(draft, found.id - 1);
    ws_node *node = ws_map_get(&draft->mirrors, found.id, NULL, 0);
    if (node) return node;
    node = mirror(draft, NULL, found, from);
    return node && ws_map_put(draft->job, &draft->mirrors, found.id, NULL, 0, node) ? node : NULL;
}

static bool copy_subtree(ws_draft *draft, ws_node *node, ws_node *origin, ws_node *instance) {
    ws_json asker = ws_member(instance->json, "from");
    if (origin->origins == WEFT_MAX_SCENE_DEPTH) return too_deep(draft, asker, "variants go");
    node->origin = origin;
    node->origins = origin->origins + 1;
    node->instance = instance;
    for (ws_node *child = origin->first_child; child; child = child->next) {
        ws_node *copy = add_node(draft, node, child->name, asker);
        if (!copy ||
            !ws_map_put(draft->job, &draft->copies, instance->handle.id, &child->handle,
                        sizeof child->handle, copy) ||
            !copy_subtree(draft, copy, child, instance))
            return false;
    }
    return true;
}

static bool read_name(ws_draft *draft, ws_json at, weft_span *name) {
    static const weft_field field = {"a name", WEFT_CHAR, 0, WEFT_MAX_NAME};
    char text[WEFT_MAX_NAME];
    *name = (weft_span){0};
    if (!at.value || json_is_null(at.value)) return true;
    if (!ws_read_field(draft->job, &field, at, text, NULL)) return false;
    name->count = (uint32_t)(json_string_length(at.value) + json_array_size(at.value));
    char *kept = WS_NEW(draft->job, char, name->count);
    if (kept) name->data = memcpy(kept, text, name->count);
    return kept != NULL;
}

static bool enter_label(ws_draft *draft, ws_node *node) {
    ws_json at = ws_member(node->json, "id");
    const char *label = ws_word(at);
    if (!at.value) return true;
    if (!label || !*label || strlen(label) > WEFT_MAX_NAME)
        return ws_expected(draft->job, at, "a short label in quotes");
    if (ws_map_get(&draft->labels, 0, label, strlen(label)))
        return ws_mistake(draft->job, at, WEFT_ERROR_FORMAT,
                          "another entity has the id \"%s\" too: change one", label);
    return ws_map_put(draft->job, &draft->labels, 0, label, strlen(label), node);
}

// The child that came with the parent's prefab and has this name, or else a new one.
static ws_node *inherit_or_add(ws_draft *draft, ws_node *parent, ws_json at, weft_span name) {
    ws_node *node = ws_map_get(&draft->children, parent->handle.id, name.data, name.count);
    if (!node || !node->instance || node->instance == node)
        return add_node(draft, parent, name, at);
    const char *objection = NULL;
    if (node->has_twin)
        objection = "is the name of several of the prefab's children: rename one";
    else if (node->json.value)
        objection = "is overridden twice: merge the two";
    else if (ws_member(at, "from").value)
        objection = "comes with its parent's prefab, so it takes no \"from\": rename it";
    if (!objection) return node;
    ws_mistake(draft->job, at, WEFT_ERROR_FORMAT, "\"%.*s\" %s", (int)name.count,
               (const char *)name.data, objection);
    return NULL;
}

static ws_node *declare(ws_draft *draft, ws_node *parent, ws_json at) {
    weft_span name;
    if (!ws_expect_keys(draft->job, at, "an entity", entity_keys) ||
        !read_name(draft, ws_member(at, "name"), &name))
        return NULL;
    ws_node *node = inherit_or_add(draft, parent, at, name);
    if (!node) return NULL;
    node->json = at;
    ws_node *namesake = ws_map_get(&draft->named, 0, name.data, name.count);
    if (namesake) namesake->has_namesake = true;
    if (name.count > 0 && !namesake &&
        !ws_map_put(draft->job, &draft->named, 0, name.data, name.count, node))
        return NULL;
    return enter_label(draft, node) ? node : NULL;
}

bool ws_draft_expand(ws_draft *draft, ws_node *node, ws_json asker) {
    if (node->progress == WS_EXPANDED) return true;
    if (node->progress == WS_EXPANDING)
        return ws_mistake(draft->job, asker, WEFT_ERROR_CYCLE,
                          "\"%.*s\" would contain a copy of itself", (int)node->name.count,
                          (const char *)node->name.data);
    if (++draft->nesting > MAX_NESTING) return too_deep(draft, asker, "variants go");
    node->progress = WS_EXPANDING;
    ws_json from = ws_member(node->json, "from"), children = ws_member(node->json, "children");
    ws_node *origin = from.value ? find_origin(draft, from) : NULL;
    if (from.value && (!origin || !copy_subtree(draft, node, origin, node))) return false;
    if (!ws_expect(draft->job, children, JSON_ARRAY, "an array of entities")) return false;
    WS_EACH(at, children) {
        ws_node *child = declare(draft, node, at);
        if (!child || !ws_draft_expand(draft, child, at)) return false;
    }
    node->progress = WS_EXPANDED;
    draft->nesting--;
    return true;
}

static bool check_version(ws_job *job, ws_json at) {
    double version = at.value ? json_number_value(at.value) : WS_VERSION;
    if (version > WS_VERSION)
        return ws_mistake(job, at, WEFT_ERROR_VERSION,
                          "the scene is of version %g, and this release reads %d", version,
                          WS_VERSION);
    return version == WS_VERSION || ws_expected(job, at, "1");
}

bool ws_draft_tree(ws_draft *draft) {
    ws_job *job = draft->job;
    ws_json scene = {job->root};
    if (!check_version(job, ws_member(scene, "version")) ||
        !ws_expect_keys(job, scene, "a scene", scene_keys))
        return false;
    for (int prefabs = 1; prefabs >= 0; prefabs--) {
        ws_json list = ws_member(scene, prefabs ? "prefabs" : "entities");
        if (!ws_expect(job, list, JSON_ARRAY, "an array of entities")) return false;
        WS_EACH(at, list) {
            ws_node *node = declare(draft, &draft->top, at);
            if (!node) return false;
            node->is_prefab = prefabs;
        }
    }
    for (ws_node *node = draft->top.first_child; node; node = node->next)
        if (!ws_draft_expand(draft, node, node->json)) return false;
    return true;
}
