// All that one entity has, or the singletons: now, or in a snapshot of the history.
#include "inspector.h"

#include <stdlib.h>
#include <weft/entity.h>
#include <weft/past.h>
#include <weft/reflect.h>
#include <weft/scene.h>
#include <weft/world.h>

enum { PAGE = 50 };                  // elements of each buffer, and links of each list
enum { MOST_VALUE_BYTES = 1 << 16 }; // of a value, or of a page of them; more is given as null

typedef struct reader {
    const weft_world *world;
    weft_snapshot snapshot; // null: the present
    weft_entity entity;     // null: the singletons
    uint64_t skip;
    wi_call *call;
} reader;

static void ignore(weft_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

/// A component's type or a link's.
#define VALUE_TYPE(desc)                                                                           \
    (weft_scene_value_desc) {                                                                      \
        .name = (desc).name, .size = (desc).size, .field_list = (desc).field_list,                 \
        .field_count = (desc).field_count, .logger = {                                             \
            ignore                                                                                 \
        }                                                                                          \
    }

/// Null if it cannot be shown.
static json_t *value_json(const reader *r, const weft_scene_value_desc *type, const void *value) {
    wi_text text = {SIZE_MAX / 2};
    weft_writer out = wi_text_writer(&text);
    bool written = value && type->size > 0 && type->size <= MOST_VALUE_BYTES &&
                   weft_scene_value_write(r->world, type, value, &out) == WEFT_OK;
    json_t *json = written ? json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL) : NULL;
    free(text.data);
    return json ? json : json_null();
}

static weft_status get(const reader *r, weft_component component, void *out) {
    if (r->snapshot.id)
        return weft_snapshot_get(r->world, r->snapshot, r->entity, component, out, 0);
    return r->entity.id ? weft_get(r->world, r->entity, component, out, 0)
                        : weft_singleton_get(r->world, component, out, 0);
}

static json_t *read_value(const reader *r, weft_component component,
                          const weft_component_desc *type) {
    if (type->size == 0 || type->size > MOST_VALUE_BYTES) return json_null();
    void *value = malloc(type->size);
    if (!value) return NULL;
    json_t *json = value_json(r, &VALUE_TYPE(*type), get(r, component, value) ? NULL : value);
    free(value);
    return json;
}

static json_t *read_buffer(const reader *r, weft_component component,
                           const weft_component_desc *type) {
    weft_span span = {0};
    if (r->snapshot.id)
        weft_snapshot_buffer(r->world, r->snapshot, r->entity, component, 0, &span);
    else
        span = weft_buffer_peek(r->world, r->entity, component, 0);
    json_t *elements = json_array();
    for (uint64_t i = r->skip; i < WI_MIN(span.count, r->skip + PAGE); i++) {
        bool fits = (i - r->skip) * type->size < MOST_VALUE_BYTES;
        wi_push(r->call, elements,
                value_json(r, &VALUE_TYPE(*type),
                           fits ? (const char *)span.data + i * type->size : NULL));
    }
    return json_pack("{so so}", "total", wi_json_whole(span.count), "elements", elements);
}

static void add_component(const reader *r, json_t *list, weft_component component, bool enabled) {
    weft_component_desc type;
    if (weft_component_inspect(r->world, component, &type) != WEFT_OK) return;
    if (r->snapshot.id && type.transient) return; // no snapshot has it
    bool buffer = type.kind == WEFT_KIND_BUFFER;
    wi_push(r->call, list,
            json_pack("{so sb so}", "name", wi_json_name(type.name), "enabled", enabled,
                      buffer ? "buffer" : "value",
                      buffer ? read_buffer(r, component, &type) : read_value(r, component, &type)));
}

static void add_links(const reader *r, json_t *list, const weft_link_info *kind,
                      weft_direction way) {
    weft_links links = r->snapshot.id
                           ? weft_snapshot_links(r->world, r->snapshot, r->entity, kind->link, way)
                           : weft_link_peek(r->world, r->entity, kind->link, way);
    if (links.count == 0) return;
    json_t *ends = json_array();
    for (uint64_t i = r->skip; i < WI_MIN(links.count, r->skip + PAGE); i++) {
        const void *value = links.values ? (const char *)links.values + i * kind->desc.size : NULL;
        wi_push(r->call, ends,
                json_pack("{so so so}", "id", wi_json_entity(links.entities[i]), "name",
                          wi_json_name_of(r->world, links.entities[i]), "value",
                          value_json(r, &VALUE_TYPE(kind->desc), value)));
    }
    wi_push(r->call, list,
            json_pack("{so ss so so}", "name", wi_json_name(kind->desc.name), "direction",
                      way == WEFT_TO_TARGETS ? "targets" : "sources", "total",
                      wi_json_whole(links.count), "entities", ends));
}

static void read_singletons(const reader *r, json_t *components) {
    weft_component_info info;
    for (uint32_t i = 0; weft_component_at(r->world, i, &info); i++)
        if (info.has_singleton) add_component(r, components, info.component, true);
}

/// Returns whether it is alive.
static bool read_entity(const reader *r, json_t *components, json_t *links) {
    weft_snapshot_info has = {0};
    if (r->snapshot.id) {
        weft_snapshot_inspect(r->world, r->snapshot, r->entity, &has);
    } else if (weft_alive(r->world, r->entity)) {
        has.alive = true;
        has.component_count =
            weft_list_components(r->world, r->entity, has.components, WEFT_MAX_ENTITY_COMPONENTS);
        for (uint32_t i = 0; i < has.component_count; i++)
            has.enabled[i] = weft_enabled(r->world, r->entity, has.components[i]);
    }
    for (uint32_t i = 0; i < has.component_count; i++)
        add_component(r, components, has.components[i], has.enabled[i]);
    weft_link_info kind;
    for (uint32_t i = 0; has.alive && weft_link_at(r->world, i, &kind); i++) {
        add_links(r, links, &kind, WEFT_TO_TARGETS);
        if (!kind.desc.symmetric) add_links(r, links, &kind, WEFT_TO_SOURCES);
    }
    return has.alive;
}

json_t *wi_get_entity(weft_inspector *inspector, wi_call *call) {
    reader r = {inspector->world, .call = call};
    uint64_t step = UINT64_MAX;
    if (!wi_arg_entity(call, "id", &r.entity) ||
        !wi_arg_whole(call, "skip", 0, UINT32_MAX, &r.skip) ||
        !wi_arg_whole(call, "step", 0, INT64_MAX, &step))
        return NULL;
    if (step == UINT64_MAX) {
        step = weft_world_inspect(r.world).step;
    } else {
        r.snapshot = wi_history_find(&inspector->history, call, step);
        if (!r.snapshot.id) return NULL;
    }
    json_t *components = json_array(), *links = json_array();
    bool alive = !r.entity.id || read_entity(&r, components, links);
    if (!r.entity.id) read_singletons(&r, components);
    return json_pack("{so so so sb so so}", "id", wi_json_entity(r.entity), "name",
                     wi_json_name_of(r.world, r.entity), "step", wi_json_whole(step), "alive",
                     alive, "components", components, "links", links);
}
