// Making, copying and destroying values, buffers among them.
#include "store/component.h"

weft_status wf_value_check_rare(const weft_world *world, wf_value *value, const char *call) {
    const wf_component *component = value->component;
    const wf_type *type = &component->type;
    if (component->managed)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: only weft_set_parent changes %s", call,
                       type->name);
    if (value->per_entity && (!wf_kind_of(component->kind)->struct_per_row || !value->data))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: per_entity for %s needs data, and a plain or split component", call,
                       type->name);
    if (component->kind != WEFT_KIND_BUFFER) {
        size_t given = value->size;
        value->size = type->size;
        return wf_type_check(world, type, given);
    }
    if (value->size % type->size != 0 || (value->size > 0 && !value->data))
        return wf_fail(world, WEFT_ERROR_TYPE,
                       "%s: buffer %s needs data of whole %u-byte elements, not %zu bytes", call,
                       type->name, type->size, value->size);
    if (value->size / type->size > UINT32_MAX)
        return wf_cell_failed(world, component, WEFT_ERROR_LIMIT);
    return WEFT_OK;
}

weft_status wf_check_value_list(const weft_world *world, const weft_value *values, uint32_t count,
                                const char *call) {
    if (count > WEFT_MAX_ENTITY_COMPONENTS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s: %u components are over the limit of %d", call,
                       count, WEFT_MAX_ENTITY_COMPONENTS);
    return count > 0 ? wf_require(world, values, call, "the list of values") : WEFT_OK;
}

weft_status wf_cell_failed(const weft_world *world, const wf_component *component,
                           weft_status status) {
    assert(status == WEFT_ERROR_CALLBACK || status == WEFT_ERROR_LIMIT ||
           status == WEFT_ERROR_MEMORY);
    const char *name = component->type.name;
    if (status == WEFT_ERROR_CALLBACK)
        return wf_fail(world, status, "the copy hook of %s failed", name);
    if (status == WEFT_ERROR_LIMIT)
        return wf_fail(world, status, "buffer %s would have over %u elements", name, UINT32_MAX);
    return wf_fail(world, status, "out of memory for a value of %s", name);
}

static void free_heap(const weft_world *world, const wf_component *component,
                      const wf_buffer *buffer) {
    wf_free_aligned(&world->allocator, buffer->heap,
                    (size_t)buffer->capacity * component->type.size, component->type.align);
}

// Moves the first `keep` elements to new room, and leaves the old heap block to the caller.
static bool move_elements(const weft_world *world, const wf_component *component, wf_buffer *buffer,
                          uint32_t capacity, uint32_t keep) {
    assert(keep <= buffer->count && keep <= WF_MAX(capacity, component->inline_count));
    const char *from = wf_buffer_data(component, buffer);
    char *heap = NULL;
    if (capacity > component->inline_count) {
        heap = wf_alloc_aligned(&world->allocator, (uint64_t)capacity * component->type.size,
                                component->type.align);
        if (!heap) return false;
    }
    buffer->heap = heap;
    buffer->capacity = WF_MAX(capacity, component->inline_count);
    memcpy(wf_buffer_data(component, buffer), from, (size_t)keep * component->type.size);
    return true;
}

static bool set_capacity(const weft_world *world, const wf_component *component, wf_buffer *buffer,
                         uint32_t capacity) {
    wf_buffer old = *buffer;
    if (!move_elements(world, component, buffer, capacity, buffer->count)) return false;
    free_heap(world, component, &old);
    return true;
}

bool wf_buffer_reserve(const weft_world *world, const wf_component *component, wf_buffer *buffer,
                       uint32_t count) {
    return count <= buffer->capacity || set_capacity(world, component, buffer, count);
}

void wf_buffer_shrink(const weft_world *world, const wf_component *component, wf_buffer *buffer) {
    if (buffer->heap && buffer->count < buffer->capacity)
        (void)set_capacity(world, component, buffer, buffer->count);
}

weft_status wf_buffer_splice(const weft_world *world, const wf_component *component,
                             wf_buffer *buffer, uint32_t keep, const void *data, size_t count) {
    assert(component->kind == WEFT_KIND_BUFFER && keep <= buffer->count);
    size_t size = component->type.size;
    uint64_t total = (uint64_t)keep + count;
    if (total > UINT32_MAX) return WEFT_ERROR_LIMIT;
    wf_buffer outgrown = {0};
    if (total > buffer->capacity) {
        outgrown = *buffer;
        uint64_t capacity = WF_MIN(WF_MAX(total, 2 * (uint64_t)buffer->capacity), UINT32_MAX);
        if (!move_elements(world, component, buffer, (uint32_t)capacity, keep))
            return WEFT_ERROR_MEMORY;
    }
    char *to = wf_buffer_data(component, buffer) + keep * size;
    if (data)
        wf_copy(to, data, count * size);
    else
        for (size_t i = 0; i < count; i++) wf_copy(to + i * size, component->defaults, size);
    buffer->count = (uint32_t)total;
    free_heap(world, component, &outgrown);
    return WEFT_OK;
}

weft_status wf_cell_make(const weft_world *world, const wf_component *component, void *cell,
                         const void *data, size_t size) {
    if (component->kind == WEFT_KIND_BUFFER) {
        *(wf_buffer *)cell = (wf_buffer){.capacity = component->inline_count};
        return wf_buffer_splice(world, component, cell, 0, data,
                                data ? size / component->type.size : 0);
    }
    if (data && component->hooks.copy)
        return component->hooks.copy(cell, data, component->user) ? WEFT_OK : WEFT_ERROR_CALLBACK;
    wf_copy(cell, data ? data : component->defaults, component->type.size);
    if (!data && component->hooks.init) component->hooks.init(cell, component->user);
    return WEFT_OK;
}

weft_status wf_cell_clone(const weft_world *world, const wf_component *component, void *cell,
                          const void *from) {
    if (component->kind != WEFT_KIND_BUFFER) return wf_cell_make(world, component, cell, from, 0);
    weft_span span = wf_buffer_span(component, from);
    return wf_cell_make(world, component, cell, span.data,
                        (size_t)span.count * component->type.size);
}

void wf_cells_destroy(const weft_world *world, const wf_component *component, void *cells,
                      uint32_t count) {
    if (!component->owns) return;
    for (uint32_t i = 0; i < count; i++) {
        void *cell = (char *)cells + (size_t)i * component->cell_size;
        if (component->kind == WEFT_KIND_BUFFER)
            free_heap(world, component, cell);
        else
            component->hooks.destroy(cell, component->user);
    }
}

weft_status wf_cell_assign(const weft_world *world, const wf_component *component, void *cell,
                           const void *data, size_t size) {
    const wf_type *type = &component->type;
    if (component->kind == WEFT_KIND_BUFFER)
        return wf_buffer_splice(world, component, cell, 0, data, data ? size / type->size : 0);
    if (!component->hooks.copy) return wf_cell_make(world, component, cell, data, size);
    // The copy is made first: it may fail, and `data` may be the old value itself.
    _Alignas(WF_LINE) char local[WEFT_PADDED_SIZE];
    bool fits = type->size <= sizeof local && type->align <= WF_LINE;
    void *fresh = fits ? local : wf_alloc_aligned(&world->allocator, type->size, type->align);
    if (!fresh) return WEFT_ERROR_MEMORY;
    weft_status status = wf_cell_make(world, component, fresh, data, size);
    if (status == WEFT_OK) {
        wf_cells_destroy(world, component, cell, 1);
        memcpy(cell, fresh, type->size);
    }
    if (!fits) wf_free_aligned(&world->allocator, fresh, type->size, type->align);
    return status;
}
