// One page of entities: those that pass a filter, those with no parent, or a parent's children.
#include "inspector.h"

#include <stdio.h>
#include <string.h>
#include <weft/entity.h>
#include <weft/hierarchy.h>
#include <weft/reflect.h>

enum { DEFAULT_PAGE = 50, LONGEST_PAGE = 500, LONGEST_FILTER = 2000 };

typedef struct page {
    uint64_t skip, limit;
    uint32_t total;
    weft_entity entities[LONGEST_PAGE];
} page;

static bool search(weft_inspector *inspector, wi_call *call, const char *filter, bool roots,
                   page *out) {
    char text[LONGEST_FILTER + 2 * WEFT_MAX_NAME];
    weft_component_desc parent;
    if (strlen(filter) > LONGEST_FILTER)
        return wi_refuse(call, WI_BAD_REQUEST, "a filter has at most %d bytes", LONGEST_FILTER);
    if (weft_component_inspect(inspector->world, WEFT_PARENT, &parent) != WEFT_OK) return false;
    snprintf(text, sizeof text, "skip=%u %s%s %s", (uint32_t)out->skip, roots ? "!" : "",
             roots ? parent.name : "", filter);
    // A filter may skip too, so the end of the page is found by its nulls.
    if (weft_console_find(inspector->console, text, out->entities, (uint32_t)out->limit,
                          &out->total) == WEFT_OK)
        return true;
    return wi_refuse(call, WI_BAD_REQUEST, "%s", inspector->error);
}

static void list_children(const weft_world *world, weft_entity parent, page *out) {
    const weft_children *children = weft_peek(world, parent, WEFT_CHILDREN);
    if (!children) return;
    out->total = (uint32_t)children->count;
    weft_entity child = children->first;
    for (uint64_t place = 0; child.id && place < out->skip + out->limit; place++) {
        if (place >= out->skip) out->entities[place - out->skip] = child;
        child = ((const weft_parent *)weft_peek(world, child, WEFT_PARENT))->next;
    }
}

static json_t *describe_row(const weft_world *world, wi_call *call, weft_entity entity) {
    weft_component components[WEFT_MAX_ENTITY_COMPONENTS];
    uint32_t count = weft_list_components(world, entity, components, WEFT_MAX_ENTITY_COMPONENTS);
    json_t *names = json_array();
    weft_component_desc type;
    for (uint32_t i = 0; i < count; i++)
        if (weft_component_inspect(world, components[i], &type) == WEFT_OK)
            wi_push(call, names, wi_json_name(type.name));
    return json_pack("{so so si so}", "id", wi_json_entity(entity), "name",
                     wi_json_name_of(world, entity), "children",
                     (int)weft_list_children(world, entity, NULL, 0), "components", names);
}

json_t *wi_get_entities(weft_inspector *inspector, wi_call *call) {
    page found = {.limit = DEFAULT_PAGE};
    weft_entity parent = WEFT_NO_ENTITY;
    uint64_t roots = 0;
    const char *filter = wi_arg_text(call, "filter");
    if (!wi_arg_whole(call, "skip", 0, UINT32_MAX, &found.skip) ||
        !wi_arg_whole(call, "limit", 0, LONGEST_PAGE, &found.limit) ||
        !wi_arg_whole(call, "roots", 0, 1, &roots) || !wi_arg_entity(call, "parent", &parent))
        return NULL;
    if (parent.id && (filter || roots))
        return wi_refuse(call, WI_BAD_REQUEST, "give parent alone, without filter or roots");
    if (parent.id)
        list_children(inspector->world, parent, &found);
    else if (!search(inspector, call, filter ? filter : "", roots, &found))
        return NULL;
    json_t *rows = json_array();
    for (uint32_t i = 0; i < found.limit && found.entities[i].id; i++)
        wi_push(call, rows, describe_row(inspector->world, call, found.entities[i]));
    return json_pack("{si so}", "total", (int)found.total, "entities", rows);
}
