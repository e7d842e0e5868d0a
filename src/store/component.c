// Registering component types.
#include "store/shortcut.h"

#include "store/lattice.h"

#include <weft/hierarchy.h>

weft_status wf_bad_component(const weft_world *world, weft_component handle, const char *call) {
    return wf_fail(world, WEFT_ERROR_HANDLE, "%s: the component handle is %s", call,
                   handle.id ? "not one of this world's" : "null");
}

static size_t spare_cell_size(const wf_component *component) {
    return WF_MAX(component->cell_size, component->type.size);
}

static void component_free(weft_world *world, wf_component *component) {
    const weft_allocator *allocator = &world->allocator;
    const wf_type *type = &component->type;
    if (component->singleton.set) wf_cells_destroy(world, component, component->singleton.data, 1);
    wf_free_aligned(allocator, component->singleton.data, type->size, type->align);
    wf_lattice_free(world, component, component->lattice);
    wf_free_aligned(allocator, component->defaults, type->size, type->align);
    wf_free_aligned(allocator, component->spare_cell, spare_cell_size(component),
                    component->cell_align);
    wf_free(allocator, component->lane_sizes, type->size);
    WF_VEC_FREE(allocator, &component->lanes);
    wf_slabs_drain(allocator, &component->slabs);
    wf_shortcuts_free(world, &component->shortcuts);
    WF_VEC_FREE(allocator, &component->observers);
    wf_type_free(world, &component->type);
    wf_free(allocator, component, sizeof *component);
}

static const char *desc_fault(const weft_component_desc *desc, const wf_component *component) {
    const weft_hooks *hooks = &desc->hooks;
    weft_kind kind = component->kind;
    bool hooked =
        hooks->init || hooks->copy || hooks->destroy || hooks->hash || hooks->save || hooks->load;
    if (!wf_kind_valid(kind)) return "has no valid kind";
    if ((kind == WEFT_KIND_TAG) != (desc->size == 0)) return "needs a size unless it is a tag";
    if (kind == WEFT_KIND_SPLIT && component->type.fields.count == 0)
        return "is split, so it must describe its fields";
    if (hooked && kind != WEFT_KIND_PLAIN) return "has hooks, so it must be plain";
    if (hooks->destroy && !hooks->copy) return "has a destroy hook, so it needs a copy hook";
    if (!hooks->save != !hooks->load) return "needs both a save and a load hook, or neither";
    if (kind == WEFT_KIND_SHARED && desc->transient) return "is shared, so it cannot be transient";
    if (desc->reparent && (hooked || !wf_kind_of(kind)->struct_per_row))
        return "has a reparent callback, so it must be plain or split, and have no hooks";
    if (desc->inline_count > 0 && kind != WEFT_KIND_BUFFER)
        return "has an inline_count, so it must be a buffer";
    return NULL;
}

static bool find_lanes(const weft_world *world, wf_component *component) {
    component->lane_sizes = wf_alloc(&world->allocator, component->type.size);
    if (!component->lane_sizes) return false;
    for (uint32_t i = 0; i < component->type.fields.count; i++) {
        const weft_field *field = &component->type.fields.items[i];
        uint32_t size = WEFT_SCALAR_SIZE(field->scalar);
        for (uint32_t k = 0; k < field->count; k++) {
            wf_lane lane = {field->offset + k * size, size};
            if (!WF_VEC_ADD(&world->allocator, &component->lanes, lane)) return false;
            component->lane_sizes[lane.offset] = (uint8_t)size;
        }
    }
    bool words = component->type.size == 4 * component->lanes.count;
    for (uint32_t i = 0; i < component->lanes.count; i++)
        words &= component->lanes.items[i].size == 4;
    component->word_lanes = words ? component->lanes.count : 0;
    return true;
}

static bool lay_out(const weft_world *world, wf_component *component, const void *defaults) {
    const wf_type *type = &component->type;
    component->cell_align = type->align;
    if (component->kind == WEFT_KIND_BUFFER) {
        component->cell_align = WF_MAX(type->align, _Alignof(wf_buffer));
        component->inline_offset = (uint32_t)wf_round_up(sizeof(wf_buffer), type->align);
        component->cell_size = (uint32_t)wf_round_up(
            component->inline_offset + component->inline_count * type->size, component->cell_align);
    } else if (component->kind != WEFT_KIND_SHARED) {
        component->cell_size = type->size;
    }
    // With 32 bits a full chunk's column may be past the largest block, and then is never
    // allocated.
    component->slabs.size =
        (size_t)WF_MIN((uint64_t)component->cell_size * WEFT_CHUNK_ROWS, WF_LARGEST_BLOCK + 1);
    component->slabs.align = WF_MAX(component->cell_align, WF_LINE);
    component->defaults = wf_alloc_aligned(&world->allocator, type->size, type->align);
    component->spare_cell =
        wf_alloc_aligned(&world->allocator, spare_cell_size(component), component->cell_align);
    if (!component->defaults || !component->spare_cell) return false;
    memset(component->defaults, 0, type->size);
    if (defaults) memcpy(component->defaults, defaults, type->size);
    return component->kind != WEFT_KIND_SPLIT || find_lanes(world, component);
}

static weft_status describe(weft_world *world, wf_component *component,
                            const weft_component_desc *desc) {
    const weft_hooks *hooks = &desc->hooks;
    WF_TRY(wf_type_init(world, &component->type,
                        &(wf_type_desc){"component", desc->name, desc->size, desc->align,
                                        desc->fields, desc->field_list, desc->field_count,
                                        hooks->copy || hooks->save || desc->transient}));
    bool tag = desc->kind == WEFT_KIND_PLAIN && desc->size == 0;
    component->kind = tag ? WEFT_KIND_TAG : desc->kind;
    const char *fault = desc_fault(desc, component);
    if (fault) return wf_fail(world, WEFT_ERROR_ARGUMENT, "component \"%s\" %s", desc->name, fault);
    if (desc->inline_count * (uint64_t)desc->size > WEFT_MAX_COMPONENT_SIZE)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "component \"%s\" keeps over %d bytes inline: lower inline_count",
                       desc->name, WEFT_MAX_COMPONENT_SIZE);
    component->owns = hooks->destroy || component->kind == WEFT_KIND_BUFFER;
    component->trivial =
        !component->owns && !hooks->init && !hooks->copy && component->kind != WEFT_KIND_SHARED;
    component->small_bytes =
        component->kind != WEFT_KIND_BUFFER && !hooks->copy && desc->size <= WF_SMALL_BYTES;
    component->enableable = desc->enableable;
    component->transient = desc->transient;
    component->inline_count = desc->inline_count;
    return lay_out(world, component, desc->defaults)
               ? WEFT_OK
               : wf_no_memory(world, "registering a component");
}

static weft_status register_new(weft_world *world, wf_component *fresh,
                                const weft_component_desc *desc) {
    wf_store *store = wf_store_of(world);
    if (store->components.count > WEFT_MAX_COMPONENTS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "component \"%s\" is one more than the limit of %d",
                       desc->name, WEFT_MAX_COMPONENTS);
    if (!WF_VEC_ROOM(&world->allocator, &store->components) ||
        !wf_map_room(&world->allocator, &store->component_names))
        return wf_no_memory(world, "registering a component");
    fresh->index = store->components.count;
    WF_VEC_PUSH(&store->components, fresh);
    wf_map_put(&store->component_names, wf_hash_text(desc->name), fresh);
    wf_component_take_callbacks(world, fresh, desc);
    return WEFT_OK;
}

weft_status wf_component_add(weft_world *world, const weft_component_desc *desc,
                             wf_component **out) {
    wf_component *fresh = wf_alloc(&world->allocator, sizeof *fresh), *known = NULL;
    if (!fresh) return wf_no_memory(world, "registering a component");
    weft_status status = describe(world, fresh, desc);
    if (status == WEFT_OK) {
        known = wf_map_find_name(&wf_store_of(world)->component_names, desc->name);
        status = known ? wf_component_register_again(world, known, fresh, desc)
                       : register_new(world, fresh, desc);
    }
    if (status != WEFT_OK || known) component_free(world, fresh);
    if (status == WEFT_OK) *out = known ? known : fresh;
    return status;
}

weft_component weft_component_add(weft_world *world, const weft_component_desc *desc) {
    wf_component *added = NULL;
    if (!wf_enter(world, WF_NEED_OPEN, __func__) && !wf_require(world, desc, __func__, "desc"))
        (void)wf_component_add(world, desc, &added);
    return added ? wf_component_handle(world, added) : (weft_component){0};
}

weft_component weft_component_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, name, __func__, "the name"))
        return (weft_component){0};
    const wf_component *found = wf_map_find_name(&wf_store_of(world)->component_names, name);
    return found ? wf_component_handle(world, found) : (weft_component){0};
}

weft_status weft_component_inspect(const weft_world *world, weft_component component,
                                   weft_component_desc *out) {
    wf_component *found;
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    WF_TRY(wf_component_get(world, component, __func__, &found));
    *out = (weft_component_desc){
        .name = found->type.name,
        .size = found->type.size,
        .align = found->type.align,
        .kind = found->kind,
        .field_list = found->type.fields.items,
        .field_count = found->type.fields.count,
        .defaults = found->defaults,
        .inline_count = found->inline_count,
        .enableable = found->enableable,
        .transient = found->transient,
        .hooks = found->hooks,
        .on_add = found->own_observer.on_add,
        .on_remove = found->own_observer.on_remove,
        .user = found->user,
        .skip_prefabs = found->own_observer.skip_prefabs,
        .reparent = found->reparent,
    };
    return WEFT_OK;
}

weft_status wf_components_init(weft_world *world) {
    wf_store *store = wf_store_of(world);
    static const weft_component_desc built_in[] = {
        {.name = "weft.Prefab"},
        {.name = "weft.Disabled"},
        {.name = "weft.Parent",
         .size = sizeof(weft_parent),
         .fields = {WEFT_FIELD(weft_parent, entity, WEFT_ENTITY),
                    WEFT_FIELD(weft_parent, previous, WEFT_ENTITY),
                    WEFT_FIELD(weft_parent, next, WEFT_ENTITY)}},
        {.name = "weft.Children",
         .size = sizeof(weft_children),
         .fields = {WEFT_FIELD(weft_children, first, WEFT_ENTITY),
                    WEFT_FIELD(weft_children, last, WEFT_ENTITY),
                    WEFT_FIELD(weft_children, count, WEFT_U64)}},
    };
    if (!WF_VEC_ADD(&world->allocator, &store->components, NULL))
        return wf_no_memory(world, "creating a world");
    for (uint32_t i = 0; i < WF_COUNT(built_in); i++)
        if (!weft_component_add(world, &built_in[i]).id) return WEFT_ERROR_MEMORY;
    for (uint32_t i = WF_PARENT; i <= WF_CHILDREN; i++) {
        store->components.items[i]->managed = true;
        store->components.items[i]->small_bytes = false;
    }
    return WEFT_OK;
}

void wf_components_free(weft_world *world) {
    wf_store *store = wf_store_of(world);
    for (uint32_t i = 1; i < store->components.count; i++)
        component_free(world, store->components.items[i]);
    WF_VEC_FREE(&world->allocator, &store->components);
    wf_map_free(&world->allocator, &store->component_names);
    WF_VEC_FREE(&world->allocator, &store->observer_handles);
}
