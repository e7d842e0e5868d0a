// Reading entities, singletons and links from a snapshot, without restoring it.
#include "state/parts/links.h"
#include "state/parts/singletons.h"
#include "state/snapshot/snapshot.h"
#include "store/kind.h"

#include <weft/past.h>

static weft_status find_component(const weft_world *world, weft_component handle, size_t size,
                                  const char *call, wf_component **out) {
    WF_TRY(wf_component_get(world, handle, call, out));
    if ((*out)->transient)
        return wf_fail(world, WEFT_ERROR_TYPE, "%s: %s is transient, so snapshots lack its values",
                       call, (*out)->type.name);
    return wf_type_check(world, &(*out)->type, size);
}

static weft_status refuse_kind(const weft_world *world, const wf_component *component,
                               const char *call) {
    const char *suitable = wf_kind_of(component->kind)->one_struct ? "weft_snapshot_get"
                           : component->kind == WEFT_KIND_BUFFER   ? "weft_snapshot_buffer"
                                                                   : "weft_snapshot_inspect";
    return wf_fail(world, WEFT_ERROR_TYPE, "%s: %s is %s: use %s", call, component->type.name,
                   wf_kind_name(component->kind), suitable);
}

// WF_NO_SLOT if the entity was not alive, or lacked the component.
static uint32_t find_value(const wf_snapshot *snapshot, weft_entity entity,
                           const wf_component *component, wf_row *at) {
    *at = wf_kept_row_of(snapshot->entities, entity);
    return at->chunk ? wf_slot_of(at->chunk->archetype, component->index) : WF_NO_SLOT;
}

weft_status weft_snapshot_inspect(const weft_world *world, weft_snapshot snapshot,
                                  weft_entity entity, weft_snapshot_info *out) {
    const wf_snapshot *found;
    WF_TRY(wf_snapshot_to_read(world, snapshot, __func__, &found));
    WF_TRY(wf_require(world, out, __func__, "out"));
    wf_row at = wf_kept_row_of(found->entities, entity);
    *out = (weft_snapshot_info){found->clock.step, found->clock.tick, found->clock.time,
                                found->entities->table.alive, at.chunk != NULL};
    if (!at.chunk) return WEFT_OK;
    const wf_archetype *archetype = at.chunk->archetype;
    out->component_count = archetype->slot_count;
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++) {
        out->components[slot] = wf_component_handle(world, archetype->slots[slot].component);
        out->enabled[slot] = wf_row_enabled(&at.chunk->columns[slot], at.row);
    }
    return WEFT_OK;
}

weft_status weft_snapshot_get(const weft_world *world, weft_snapshot snapshot, weft_entity entity,
                              weft_component component, void *out, size_t size) {
    const wf_snapshot *found;
    wf_component *of;
    WF_TRY(wf_snapshot_to_read(world, snapshot, __func__, &found));
    WF_TRY(find_component(world, component, size, __func__, &of));
    WF_TRY(wf_require(world, out, __func__, "out"));
    if (!wf_kind_of(of->kind)->one_struct) return refuse_kind(world, of, __func__);
    if (!entity.id) {
        const void *value = wf_kept_singleton(&found->parts, of);
        if (value) wf_copy(out, value, of->type.size);
        return value ? WEFT_OK : WEFT_ERROR_MISSING;
    }
    wf_row at;
    uint32_t slot = find_value(found, entity, of, &at);
    if (slot == WF_NO_SLOT) return WEFT_ERROR_MISSING;
    wf_row_read(at.chunk, slot, at.row, out);
    return WEFT_OK;
}

weft_status weft_snapshot_buffer(const weft_world *world, weft_snapshot snapshot,
                                 weft_entity entity, weft_component component, size_t size,
                                 weft_span *out) {
    const wf_snapshot *found;
    wf_component *of;
    WF_TRY(wf_snapshot_to_read(world, snapshot, __func__, &found));
    WF_TRY(find_component(world, component, size, __func__, &of));
    WF_TRY(wf_require(world, out, __func__, "out"));
    if (of->kind != WEFT_KIND_BUFFER) return refuse_kind(world, of, __func__);
    *out = (weft_span){0};
    wf_row at;
    uint32_t slot = find_value(found, entity, of, &at);
    if (slot == WF_NO_SLOT) return WEFT_ERROR_MISSING;
    weft_buffer buffer = wf_buffer_view(world, of, wf_cell(at.chunk, slot, at.row));
    *out = (weft_span){buffer.data, buffer.count};
    return WEFT_OK;
}

weft_links weft_snapshot_links(const weft_world *world, weft_snapshot snapshot, weft_entity entity,
                               weft_link link, weft_direction direction) {
    const wf_snapshot *found;
    wf_link *kind;
    if (wf_snapshot_to_read(world, snapshot, __func__, &found) ||
        wf_link_get(world, link, __func__, &kind) ||
        wf_check_direction(world, direction, __func__) ||
        !wf_kept_row_of(found->entities, entity).chunk)
        return (weft_links){0};
    return wf_kept_links(&found->parts, kind, entity, direction);
}

static bool is_hidden(const wf_archetype *archetype, const wf_component *asked) {
    return (asked->index != WF_PREFAB && wf_archetype_has(archetype, WF_PREFAB)) ||
           (asked->index != WF_DISABLED && wf_archetype_has(archetype, WF_DISABLED));
}

uint32_t weft_snapshot_list(const weft_world *world, weft_snapshot snapshot,
                            weft_component component, weft_entity *entities, void *values,
                            size_t size, uint32_t capacity) {
    const wf_snapshot *found;
    wf_component *of;
    if (wf_snapshot_to_read(world, snapshot, __func__, &found) ||
        (values ? find_component(world, component, size, __func__, &of)
                : wf_component_get(world, component, __func__, &of)))
        return 0;
    if (values && !wf_kind_of(of->kind)->one_struct) {
        refuse_kind(world, of, __func__);
        return 0;
    }
    const wf_kept_entities *kept = found->entities;
    uint32_t count = 0;
    for (uint32_t i = 0; i < kept->order.count; i++) {
        const wf_chunk *image = kept->images.items[kept->order.items[i]];
        uint32_t slot = wf_slot_of(image->archetype, of->index);
        if (slot == WF_NO_SLOT || is_hidden(image->archetype, of)) continue;
        for (uint32_t row = 0; row < image->count; row++) {
            if (!wf_row_enabled(&image->columns[slot], row) || count++ >= capacity) continue;
            if (entities) entities[count - 1] = image->entities[row];
            if (values)
                wf_row_read(image, slot, row, (char *)values + (size_t)(count - 1) * of->type.size);
        }
    }
    return count;
}
