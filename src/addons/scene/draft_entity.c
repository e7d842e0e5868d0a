// Giving each node its components and links: its origin's, and then those of its own JSON.
#include "draft.h"

/// One node's components and links, while they are gathered.
typedef struct gathering {
    ws_draft *draft;
    ws_node *node;
    ws_value values[WEFT_MAX_ENTITY_COMPONENTS + 1]; // one more, for WEFT_PREFAB
    uint32_t count;
    ws_bytes links; // of ws_link
} gathering;

static ws_value *value_of(gathering *g, const ws_type *type) {
    for (uint32_t i = 0; i < g->count; i++)
        if (g->values[i].type == type) return &g->values[i];
    return NULL;
}

static bool too_many(const gathering *g, ws_json at) {
    return ws_mistake(g->draft->job, at, WEFT_ERROR_LIMIT,
                      "an entity has at most %d components, with its name, parent and children",
                      WEFT_MAX_ENTITY_COMPONENTS);
}

// A node that mirrors the world's prefab

static bool mirror_value(gathering *g, ws_type *type) {
    weft_world *world = g->draft->job->world;
    weft_entity entity = g->node->handle;
    weft_component component = type->info.component;
    weft_span span = {type->defaults, 1};
    if (type->kind == WEFT_KIND_BUFFER) span = weft_buffer_peek(world, entity, component, 0);
    if (!ws_draft_spend(g->draft, (ws_json){0}, type, span.count)) return false;
    char *data = ws_draft_make(g->draft, type, span.data, span.count);
    g->values[g->count++] =
        (ws_value){type, data, span.count, !weft_enabled(world, entity, component), .live = true};
    if (!data || type->kind == WEFT_KIND_BUFFER || type->size == 0) return data != NULL;
    return ws_check(g->draft->job, weft_get(world, entity, component, data, type->size));
}

static bool mirror(gathering *g) {
    ws_job *job = g->draft->job;
    const ws_types *types = &g->draft->types;
    weft_component components[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count =
        weft_list_components(job->world, g->node->handle, components, WEFT_MAX_ENTITY_COMPONENTS);
    for (uint32_t i = 0; i < count; i++) {
        ws_type *type = ws_type_of(types, components[i]);
        if (!type->structural && !mirror_value(g, type)) return false;
    }
    for (ws_type *type = types->links; type < types->links + types->link_count; type++) {
        weft_links links = weft_link_peek(job->world, g->node->handle, type->link, WEFT_TO_TARGETS);
        for (uint32_t i = 0; i < links.count; i++) {
            const char *value = links.values ? (const char *)links.values + i * type->size : NULL;
            ws_link link = {type, links.entities[i], ws_draft_make(g->draft, type, value, 1)};
            if (!ws_append(job, &g->links, &link, sizeof link)) return false;
        }
    }
    return true;
}

// A copy

// Turns a reference into the prefab's subtree into one into the copy's.
static bool follow_copy(weft_entity *entity, void *user) {
    const gathering *g = user;
    const ws_node *instance = g->node->instance;
    const ws_node *copy =
        entity->id == instance->origin->handle.id
            ? instance
            : ws_map_get(&g->draft->copies, instance->handle.id, entity, sizeof *entity);
    if (copy) *entity = copy->handle;
    return true;
}

static bool copy_data(gathering *g, const ws_type *type, char **data, uint32_t count) {
    if (!ws_draft_spend(g->draft, ws_node_json(g->node), type, count)) return false;
    if (!type->has_entities) return true;
    *data = ws_draft_make(g->draft, type, *data, count);
    return *data && ws_each_entity(type, *data, count, follow_copy, g);
}

// `link` is the origin's, and `target` is where the copy's would lead.
static bool inherits_link(const gathering *g, const ws_link *link, weft_entity target) {
    if (!link->type->symmetric) return true;
    // As in weft_spawn, a copy does not take its prefab's one partner away.
    if (target.id == link->target.id) return link->type->many;
    // It is the other end's link too, and that may replace its links of the kind.
    ws_json links = ws_member(ws_node_at(g->draft, target.id - 1)->json, "links");
    return !ws_member(links, link->type->name).value;
}

static bool inherit(gathering *g) {
    const ws_node *origin = g->node->origin;
    for (uint32_t i = 0; i < origin->value_count; i++) {
        ws_value value = origin->values[i];
        if (value.type->info.component.id == WEFT_PREFAB.id) continue;
        g->draft->bytes += value.saved.count;
        if (!copy_data(g, value.type, &value.data, value.count)) return false;
        g->values[g->count++] = value;
    }
    for (uint32_t i = 0; i < origin->link_count; i++) {
        ws_link link = origin->links[i];
        follow_copy(&link.target, g);
        if (!inherits_link(g, &origin->links[i], link.target)) continue;
        if (!copy_data(g, link.type, &link.data, 1) ||
            !ws_append(g->draft->job, &g->links, &link, sizeof link))
            return false;
    }
    return true;
}

// The node's own JSON

static bool read_component(gathering *g, ws_json at) {
    ws_type *type = ws_draft_component(g->draft, at);
    if (!type) return false;
    ws_value *value = value_of(g, type);
    if (json_is_null(at.value)) {
        if (value) *value = g->values[--g->count];
        return true;
    }
    if (!value && g->count >= WEFT_MAX_ENTITY_COMPONENTS) return too_many(g, at);
    if (!value) *(value = &g->values[g->count++]) = (ws_value){type};
    return ws_draft_read(g->draft, g->node, at, value);
}

static bool read_switch(gathering *g, ws_json at) {
    ws_job *job = g->draft->job;
    const ws_type *type = ws_draft_component(g->draft, at);
    if (!type) return false;
    ws_value *value = value_of(g, type);
    if (!type->enableable)
        return ws_mistake(job, at, WEFT_ERROR_TYPE, "%s is not enableable", type->name);
    if (!value)
        return ws_mistake(job, at, WEFT_ERROR_MISSING,
                          "the entity has no %s to switch: add it to \"components\"", type->name);
    value->off = json_is_false(at.value);
    return json_is_boolean(at.value) || ws_expected(job, at, "true or false");
}

static bool read_link(gathering *g, ws_type *type, ws_json at) {
    static const char *const keys[] = {"to", "value", NULL};
    ws_job *job = g->draft->job;
    ws_json to = at;
    if (json_is_object(at.value)) {
        if (!ws_expect_keys(job, at, "a link", keys)) return false;
        to = ws_member(at, "to");
        if (!to.value) return ws_mistake(job, at, WEFT_ERROR_FORMAT, "a link needs a \"to\"");
    }
    if (!ws_word(to)) return ws_expected(job, to, "the target's name or path");
    ws_link link = {type};
    ws_value value = {type};
    if (!ws_draft_find(g->draft, g->node, to, &link.target) ||
        !ws_draft_read(g->draft, g->node, ws_member(at, "value"), &value))
        return false;
    link.data = value.data;
    return ws_append(job, &g->links, &link, sizeof link) != NULL;
}

static ws_type *link_named(ws_draft *draft, ws_json at) {
    ws_type *first = draft->types.links, *end = first + draft->types.link_count;
    for (ws_type *type = first; type < end; type++)
        if (strcmp(type->name, at.key) == 0) return type;
    if (!ws_check_placed(draft->job, at)) return NULL;
    ws_nearest nearest = {at.key};
    for (ws_type *type = first; type < end; type++)
        ws_consider(&nearest, type->name, strlen(type->name));
    ws_unknown(draft->job, at, "the world", "kind of link", &nearest);
    return NULL;
}

// They take the place of all that the origin had of the kind.
static bool read_links(gathering *g, ws_json at) {
    ws_type *type = link_named(g->draft, at);
    if (!type) return false;
    ws_link *links = (ws_link *)g->links.data;
    size_t kept = 0;
    for (size_t i = 0; i < g->links.size / sizeof *links; i++)
        if (links[i].type != type) links[kept++] = links[i];
    g->links.size = kept * sizeof *links;

    if (!json_is_array(at.value)) return json_is_null(at.value) || read_link(g, type, at);
    if (!type->many && json_array_size(at.value) > 1)
        return ws_expected(g->draft->job, at, "one target, as this kind of link has no more");
    WS_EACH(item, at) {
        if (!read_link(g, type, item)) return false;
    }
    return true;
}

static bool read_members(gathering *g, const char *key, bool (*read)(gathering *, ws_json)) {
    ws_json object = ws_member(g->node->json, key);
    if (!ws_expect(g->draft->job, object, JSON_OBJECT, "names and values, in braces")) return false;
    WS_EACH(at, object) {
        if (!read(g, at)) return false;
    }
    return true;
}

static bool gather(gathering *g) {
    ws_draft *draft = g->draft;
    ws_node *node = g->node;
    if (node->is_mirror) return mirror(g);
    if (node->origin && !inherit(g)) return false;
    if (node->is_prefab) g->values[g->count++] = (ws_value){ws_type_of(&draft->types, WEFT_PREFAB)};
    ws_json enabled = ws_member(node->json, "enabled");
    if (json_is_boolean(enabled.value))
        return ws_mistake(draft->job, enabled, WEFT_ERROR_FORMAT,
                          "this switches components by name; to disable the entity, put "
                          "\"weft.Disabled\": {} in \"components\"");
    if (!read_members(g, "components", read_component) ||
        !read_members(g, "enabled", read_switch) || !read_members(g, "links", read_links))
        return false;
    bool has_parent = node->parent != &draft->top || draft->parent.id;
    return g->count + (node->name.count > 0) + has_parent + (node->first_child != NULL) <=
               WEFT_MAX_ENTITY_COMPONENTS ||
           too_many(g, ws_node_json(node));
}

static void *keep(ws_job *job, const void *items, size_t size) {
    void *kept = ws_allocate(job, size, sizeof(void *));
    return kept && size > 0 ? memcpy(kept, items, size) : kept;
}

static bool fill(gathering *g, ws_node *node) {
    if (node->progress == WS_FILLED) return true;
    if (node->origin && !fill(g, node->origin)) return false;
    g->node = node;
    g->count = 0;
    g->links.size = 0;
    if (!gather(g)) return false;
    node->progress = WS_FILLED;
    node->value_count = g->count;
    node->link_count = (uint32_t)(g->links.size / sizeof(ws_link));
    node->values = keep(g->draft->job, g->values, g->count * sizeof(ws_value));
    node->links = keep(g->draft->job, g->links.data, g->links.size);
    return node->values && node->links;
}

bool ws_draft_entities(ws_draft *draft) {
    gathering g = {draft};
    ws_node *node = ws_node_after(&draft->top);
    while (node && fill(&g, node)) node = ws_node_after(node);
    ws_bytes_free(draft->job, &g.links);
    return !node;
}
