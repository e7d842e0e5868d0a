// Giving entities names, and following a path through their index.
#include "query/index/index.h"
#include "store/name.h"

#include <weft/entity.h>
#include <weft/name.h>

enum { INLINE_BYTES = 16 }; // as many as a buffer's header takes

static wf_component *find_component(const weft_world *world) {
    return wf_map_find_name(&wf_store_of(world)->component_names, WF_NAME_COMPONENT);
}

static bool is_foreign(const wf_component *found) {
    return found && (found->kind != WEFT_KIND_BUFFER || found->type.size != 1 || found->transient);
}

static weft_status register_component(weft_world *world, const char *call, wf_component **out) {
    *out = find_component(world);
    if (is_foreign(*out))
        return wf_fail(world, WEFT_ERROR_TYPE,
                       "%s: names need the component \"%s\": give yours another name", call,
                       WF_NAME_COMPONENT);
    if (*out) return WEFT_OK;
    if (wf_store_of(world)->components.count > WEFT_MAX_COMPONENTS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s: names need a component, and the world has %d",
                       call, WEFT_MAX_COMPONENTS);
    weft_component_desc desc = {WF_NAME_COMPONENT, 1, .kind = WEFT_KIND_BUFFER,
                                .fields = {{"byte", WEFT_CHAR}}, .inline_count = INLINE_BYTES};
    return wf_component_add(world, &desc, out);
}

static weft_status start(weft_world *world, const char *call) {
    wf_component *component;
    WF_TRY(register_component(world, call, &component));
    wf_index *index = wf_index_create(world, component, true);
    if (!index) return WEFT_ERROR_MEMORY;
    index->prefabs = true;
    wf_store_of(world)->names = component;
    return WEFT_OK;
}

static weft_status need_names(weft_world *world, const char *call) {
    if (wf_store_of(world)->names) return WEFT_OK;
    if (!wf_allows(world, WF_NEED_OPEN))
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s cannot register names from this callback: call weft_name_component once "
                       "before the first step",
                       call);
    return start(world, call);
}

weft_status wf_names_expect(weft_world *world, const char *component) {
    if (wf_store_of(world)->names || strcmp(component, WF_NAME_COMPONENT) != 0 ||
        is_foreign(find_component(world)))
        return WEFT_OK;
    return start(world, "reading names");
}

weft_component weft_name_component(weft_world *world) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || need_names(world, __func__))
        return (weft_component){0};
    return wf_component_handle(world, wf_store_of(world)->names);
}

weft_status weft_name_set(weft_world *world, weft_entity entity, const char *name) {
    wf_row at;
    WF_TRY(wf_enter(world, WF_NEED_VALUES, __func__));
    if (world->lock == WF_OPEN) WF_TRY(wf_row_get(world, entity, __func__, &at));
    if (!name || !*name)
        return wf_store_of(world)->names ? weft_remove(world, entity, weft_name_component(world))
                                         : WEFT_OK;
    WF_TRY(wf_check_name(world, name, "entity"));
    WF_TRY(need_names(world, __func__));
    return weft_set(world, entity, weft_name_component(world), name, strlen(name));
}

static weft_entity find_child(const weft_world *world, weft_entity parent, weft_span name) {
    const wf_index *index = world->indexes.items[WF_NAME_INDEX];
    wf_holders holders = wf_holders_of(index, wf_name_key(parent, name));
    for (; holders.entity.id; wf_holders_advance(index, &holders)) {
        wf_row at = wf_row_of_live(world, holders.entity);
        weft_span own = wf_row_name(index->component, at);
        if (wf_row_parent(at).id == parent.id && own.count == name.count &&
            memcmp(own.data, name.data, name.count) == 0)
            break;
    }
    return holders.entity;
}

// Takes the path's next name, and leaves `*path` at the slash or the zero after it.
static weft_entity follow(const weft_world *world, weft_entity parent, const char **path) {
    char name[WEFT_MAX_NAME];
    const char *first = *path, *at = first;
    uint32_t length = 0;
    for (; *at && *at != '/'; at++) {
        at += at[0] == '\\' && at[1];
        if (length == sizeof name) return WEFT_NO_ENTITY;
        name[length++] = *at;
    }
    *path = at;
    weft_entity entity;
    if (wf_reads_as_id(first, (size_t)(at - first), &entity)) {
        wf_row row = wf_row_of(world, entity);
        return row.chunk && wf_row_parent(row).id == parent.id ? entity : WEFT_NO_ENTITY;
    }
    if (length == 0 || !wf_store_of(world)->names) return WEFT_NO_ENTITY;
    return find_child(world, parent, (weft_span){name, length});
}

weft_entity weft_name_find(weft_world *world, weft_entity from, const char *path) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) ||
        wf_require(world, path, __func__, "the path") ||
        (wf_store_of(world)->names &&
         wf_index_catch_up(world, world->indexes.items[WF_NAME_INDEX])))
        return WEFT_NO_ENTITY;
    if (*path == '/') {
        from = WEFT_NO_ENTITY;
        path++;
    }
    do {
        from = follow(world, from, &path);
    } while (from.id && *path++);
    return from;
}
