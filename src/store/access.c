// The public calls that read and write one entity's values in place.
#include "store/change.h"
#include "store/shortcut.h"

#include <weft/buffer.h>
#include <weft/entity.h>

typedef struct place {
    wf_component *component;
    wf_row at;
    uint32_t slot; // WF_NO_SLOT if the entity is dead or lacks the component
} place;

WF_INLINE weft_status locate(const weft_world *world, weft_entity entity, weft_component component,
                             wf_need need, const char *call, place *out) {
    WF_TRY(wf_enter(world, need, call));
    WF_TRY(wf_component_get(world, component, call, &out->component));
    out->at = wf_row_of(world, entity);
    out->slot =
        out->at.chunk ? wf_slot_of(out->at.chunk->archetype, out->component->index) : WF_NO_SLOT;
    return WEFT_OK;
}

weft_status wf_wrong_kind(const weft_world *world, const wf_component *component,
                          const char *call) {
    return wf_fail(world, WEFT_ERROR_TYPE, "%s: %s is %s: %s", call, component->type.name,
                   wf_kind_name(component->kind), wf_kind_of(component->kind)->world_calls);
}

static void note_write(weft_world *world, const place *found) {
    wf_column_touch(world, &found->at.chunk->columns[found->slot]);
    wf_note_write(found->component);
    wf_note_edit(world, found->at.chunk->entities[found->at.row], found->component);
}

bool weft_alive(const weft_world *world, weft_entity entity) {
    return wf_enter(world, WF_NEED_NOTHING, __func__) == WEFT_OK && wf_record_of(world, entity);
}

bool weft_has(const weft_world *world, weft_entity entity, weft_component component) {
    place found;
    return locate(world, entity, component, WF_NEED_NOTHING, __func__, &found) == WEFT_OK &&
           found.slot != WF_NO_SLOT;
}

bool weft_enabled(const weft_world *world, weft_entity entity, weft_component component) {
    place found;
    return locate(world, entity, component, WF_NEED_READ, __func__, &found) == WEFT_OK &&
           found.slot != WF_NO_SLOT &&
           wf_row_enabled(&found.at.chunk->columns[found.slot], found.at.row);
}

weft_status weft_get(const weft_world *world, weft_entity entity, weft_component component,
                     void *out, size_t size) {
    place found;
    WF_TRY(locate(world, entity, component, WF_NEED_READ, __func__, &found));
    WF_TRY(wf_require(world, out, __func__, "out"));
    if (WF_UNLIKELY(!wf_kind_of(found.component->kind)->one_struct))
        return wf_wrong_kind(world, found.component, __func__);
    WF_TRY(wf_type_check(world, &found.component->type, size));
    if (WF_UNLIKELY(!found.at.chunk)) return wf_dead_entity(world, entity, __func__);
    if (WF_UNLIKELY(found.slot == WF_NO_SLOT)) return wf_lacks(world, found.at, found.component);
    wf_row_read(found.at.chunk, found.slot, found.at.row, out);
    return WEFT_OK;
}

uint32_t wf_gather(const weft_world *world, weft_component component, const wf_gathering *list,
                   size_t size, const char *call) {
    wf_component *found;
    if (wf_enter(world, WF_NEED_READ, call) || wf_component_get(world, component, call, &found))
        return 0;
    if (!wf_kind_of(found->kind)->one_struct) {
        wf_wrong_kind(world, found, call);
        return 0;
    }
    if (wf_type_check(world, &found->type, size) || list->count == 0 ||
        wf_require(world, list->entities, call, "entities") ||
        wf_require(world, list->out, call, "out"))
        return 0;
    return wf_gather_entities(world, found, list);
}

uint32_t weft_gather(const weft_world *world, const weft_entity *entities, uint32_t count,
                     weft_component component, void *out, size_t size) {
    return wf_gather(world, component, &(wf_gathering){entities, count, out}, size, __func__);
}

WF_NOINLINE static const void *peek_without_shortcut(const weft_world *world, weft_entity entity,
                                                     weft_component component) {
    static const char call[] = "weft_peek";
    place found;
    if (locate(world, entity, component, WF_NEED_READ, call, &found)) return NULL;
    if (!wf_kind_of(found.component->kind)->addressable) {
        wf_wrong_kind(world, found.component, call);
        return NULL;
    }
    return found.slot == WF_NO_SLOT ? NULL : wf_cell(found.at.chunk, found.slot, found.at.row);
}

const void *weft_peek(const weft_world *world, weft_entity entity, weft_component component) {
    if (WF_LIKELY(world && wf_allows(world, WF_NEED_READ))) {
        const wf_component *of = wf_component_of(world, component);
        const void *value;
        if (WF_LIKELY(of && wf_shortcut(world, of, entity, &value))) return value;
    }
    return peek_without_shortcut(world, entity, component);
}

void *weft_edit(weft_world *world, weft_entity entity, weft_component component) {
    place found;
    if (locate(world, entity, component, WF_NEED_VALUES, __func__, &found)) return NULL;
    if (found.component->kind != WEFT_KIND_PLAIN) {
        wf_wrong_kind(world, found.component, __func__);
        return NULL;
    }
    if (found.component->managed) {
        (void)wf_value_check_rare(world, &(wf_value){found.component}, __func__);
        return NULL;
    }
    if (found.slot == WF_NO_SLOT) return NULL;
    note_write(world, &found);
    return wf_cell(found.at.chunk, found.slot, found.at.row);
}

static wf_buffer *locate_buffer(const weft_world *world, weft_entity entity,
                                weft_component component, size_t size, wf_need need,
                                const char *call, place *found) {
    if (locate(world, entity, component, need, call, found)) return NULL;
    if (found->component->kind != WEFT_KIND_BUFFER) {
        wf_wrong_kind(world, found->component, call);
        return NULL;
    }
    if (wf_type_check(world, &found->component->type, size) || found->slot == WF_NO_SLOT)
        return NULL;
    return wf_cell(found->at.chunk, found->slot, found->at.row);
}

weft_span weft_buffer_peek(const weft_world *world, weft_entity entity, weft_component component,
                           size_t size) {
    place found;
    const wf_buffer *buffer =
        locate_buffer(world, entity, component, size, WF_NEED_READ, __func__, &found);
    return buffer ? wf_buffer_span(found.component, buffer) : (weft_span){0};
}

// Changes whenever views expire. Both counters only rise, but neither as a step starts.
static uint64_t view_version(const weft_world *world) {
    return (world->layout_version + wf_open_epoch(world)) * 2 + world->stepping;
}

weft_buffer wf_buffer_view(const weft_world *world, const wf_component *component,
                           wf_buffer *buffer) {
    return (weft_buffer){wf_buffer_data(component, buffer),
                         buffer->count,
                         {world, component, buffer, view_version(world)}};
}

weft_buffer weft_buffer_edit(weft_world *world, weft_entity entity, weft_component component,
                             size_t size) {
    place found;
    wf_buffer *buffer =
        locate_buffer(world, entity, component, size, WF_NEED_VALUES, __func__, &found);
    if (!buffer) return (weft_buffer){.internal.world = world};
    note_write(world, &found);
    return wf_buffer_view(world, found.component, buffer);
}

// `total` is the new length; without it, `data` is one more element.
static weft_status change_length(weft_buffer *view, const void *data, const uint32_t *total,
                                 const char *call) {
    WF_TRY(wf_require(NULL, view, call, "the buffer"));
    const weft_world *world = view->internal.world;
    const wf_component *component = view->internal.type;
    wf_buffer *buffer = view->internal.cell;
    if (!buffer)
        return wf_fail(world, WEFT_ERROR_MISSING,
                       "%s: the weft_buffer points at no buffer: its entity is dead or lacks the "
                       "component, or the access was refused",
                       call);
    if (view->internal.version != view_version(world))
        return wf_fail(world, WEFT_ERROR_STATE,
                       "%s: this weft_buffer for %s has expired: get another after a step, a "
                       "snapshot or a structural change",
                       call, component->type.name);
    if (world->lock == WF_READ_ONLY) return wf_refuse(world, WF_NEED_VALUES, call);
    uint32_t keep = total ? WF_MIN(*total, buffer->count) : buffer->count;
    weft_status status =
        wf_buffer_splice(world, component, buffer, keep, data, total ? *total - keep : 1);
    if (status != WEFT_OK) return wf_cell_failed(world, component, status);
    view->data = wf_buffer_data(component, buffer);
    view->count = buffer->count;
    return WEFT_OK;
}

weft_status weft_buffer_resize(weft_buffer *buffer, uint32_t count) {
    return change_length(buffer, NULL, &count, __func__);
}

weft_status weft_buffer_push(weft_buffer *buffer, const void *element) {
    return change_length(buffer, element, NULL, __func__);
}
