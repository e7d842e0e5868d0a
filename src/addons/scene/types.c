// What a scene needs to know of the world's components, kinds of link and hierarchy.
#include "job.h"

#include <stdlib.h>

static bool take_fields(ws_job *job, ws_type *type, const weft_field *fields, uint32_t count) {
    weft_field *kept = WS_NEW(job, weft_field, count + 1);
    if (!kept) return false;
    type->fields = kept;
    for (const weft_field *field = fields; count > 0; field++, count--) {
        type->has_entities |= field->scalar == WEFT_ENTITY;
        if (type->opaque && field->scalar != WEFT_ENTITY) continue;
        kept[type->field_count] = *field;
        kept[type->field_count++].count += field->count == 0;
    }
    if (type->field_count == 0 && type->size > 0 && !type->opaque)
        kept[type->field_count++] = (weft_field){"bytes", WEFT_U8, 0, (uint32_t)type->size};
    return true;
}

static bool take_component(ws_job *job, const ws_types *types, weft_component_info info,
                           ws_type *type) {
    weft_component_desc desc;
    if (!ws_check(job, weft_component_inspect(job->world, info.component, &desc))) return false;
    uint64_t id = info.component.id;
    *type = (ws_type){
        .info = info,
        .name = desc.name,
        .size = desc.size,
        .align = desc.align,
        .defaults = desc.defaults,
        .kind = desc.kind,
        .hooks = desc.hooks,
        .user = desc.user,
        .enableable = desc.enableable,
        .transient = desc.transient,
        .opaque = desc.hooks.copy || desc.hooks.save,
        .structural = id == WEFT_PARENT.id || id == WEFT_CHILDREN.id || id == types->names.id,
    };
    type->hooked = type->opaque || desc.hooks.init || desc.hooks.hash;
    return take_fields(job, type, desc.field_list, desc.field_count);
}

bool ws_types_list(ws_job *job, ws_types *types) {
    weft_component_info component;
    weft_link_info link;
    // Any read will do, so that a system which may not read is refused once, and before any work.
    if (weft_world_inspect(job->world).archetypes > 0 &&
        !ws_check(job, weft_archetype_inspect(job->world, 0, &(weft_archetype_info){0})))
        return false;
    // Not weft_name_component, which would register it.
    *types = (ws_types){.names = weft_component_find(job->world, "weft.Name")};
    while (weft_component_at(job->world, types->component_count, &component))
        types->component_count++;
    while (weft_link_at(job->world, types->link_count, &link)) types->link_count++;
    if (types->component_count == 0) return ws_check(job, WEFT_ERROR_STATE); // it was refused
    types->components = WS_NEW(job, ws_type, types->component_count + types->link_count);
    if (!types->components) return false;
    types->links = types->components + types->component_count;
    for (uint32_t i = 0; weft_component_at(job->world, i, &component); i++)
        if (!take_component(job, types, component, &types->components[i])) return false;
    for (uint32_t i = 0; weft_link_at(job->world, i, &link); i++) {
        const weft_link_desc *desc = &link.desc;
        types->links[i] = (ws_type){.link = link.link,
                                    .name = desc->name,
                                    .size = desc->size,
                                    .align = WEFT_MAX_LINK_ALIGN,
                                    .defaults = desc->defaults,
                                    .many = desc->many,
                                    .symmetric = desc->symmetric};
        if (!take_fields(job, &types->links[i], desc->field_list, desc->field_count)) return false;
    }
    return true;
}

static int by_handle(const void *a, const void *b) {
    const weft_component *x = a, *y = b;
    return (x->id > y->id) - (x->id < y->id);
}

ws_type *ws_type_of(const ws_types *types, weft_component component) {
    // Handles rise in the order of registering.
    return bsearch(&component, types->components, types->component_count, sizeof(ws_type),
                   by_handle);
}

static bool is_scalar(weft_scalar scalar) {
    uint32_t family = (uint32_t)scalar >> 4, size = WEFT_SCALAR_SIZE(scalar);
    if (family == WEFT_I8 >> 4 || family == WEFT_U8 >> 4) return __builtin_popcount(size) == 1;
    return scalar == WEFT_BOOL || scalar == WEFT_CHAR || scalar == WEFT_F32 || scalar == WEFT_F64 ||
           scalar == WEFT_ENTITY;
}

bool ws_type_describe(ws_job *job, const weft_scene_value_desc *desc, ws_type *type) {
    *type = (ws_type){.name = desc->name ? desc->name : "the value", .size = desc->size};
    if (desc->size > WEFT_MAX_COMPONENT_SIZE || desc->field_count > WEFT_MAX_FIELDS)
        return ws_fail(job, WEFT_ERROR_LIMIT, "%s is larger than a component may be", type->name);
    if (desc->field_count > 0 && !desc->field_list)
        return ws_fail(job, WEFT_ERROR_ARGUMENT, "field_list is NULL");
    for (uint32_t i = 0; i < desc->field_count; i++) {
        const weft_field *field = &desc->field_list[i];
        uint64_t count = field->count + (field->count == 0);
        if (!field->name || !is_scalar(field->scalar) ||
            field->offset + count * WEFT_SCALAR_SIZE(field->scalar) > desc->size)
            return ws_fail(job, WEFT_ERROR_ARGUMENT,
                           "field %u of %s lacks a name or a scalar, or runs past the size", i,
                           type->name);
    }
    return take_fields(job, type, desc->field_list, desc->field_count);
}

bool ws_each_entity(const ws_type *type, char *values, size_t count, ws_entity_fn *visit,
                    void *user) {
    for (const weft_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        for (size_t i = 0; field->scalar == WEFT_ENTITY && i < count * field->count; i++) {
            weft_entity entity;
            char *at = values + i / field->count * type->size + field->offset +
                       i % field->count * sizeof entity;
            memcpy(&entity, at, sizeof entity);
            if (entity.id && !visit(&entity, user)) return false;
            memcpy(at, &entity, sizeof entity);
        }
    }
    return true;
}

weft_span ws_name_of(const ws_job *job, const ws_types *types, weft_entity entity) {
    weft_span name = {0};
    if (types->names.id) name = weft_buffer_peek(job->world, entity, types->names, 1);
    if (name.count > WEFT_MAX_NAME) name.count = WEFT_MAX_NAME;
    return name;
}

weft_entity ws_parent_of(const ws_job *job, weft_entity entity) {
    const weft_parent *link = weft_peek(job->world, entity, WEFT_PARENT);
    return link ? link->entity : WEFT_NO_ENTITY;
}

weft_entity ws_first_child(const ws_job *job, weft_entity entity) {
    const weft_children *children = weft_peek(job->world, entity, WEFT_CHILDREN);
    return children ? children->first : WEFT_NO_ENTITY;
}

weft_entity ws_next_sibling(const ws_job *job, weft_entity entity) {
    const weft_parent *link = weft_peek(job->world, entity, WEFT_PARENT);
    return link ? link->next : WEFT_NO_ENTITY;
}
