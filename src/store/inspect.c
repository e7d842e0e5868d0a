// Reporting on archetypes, and listing components.
#include "store/shared_lists.h"
#include "store/table.h"

#include <weft/reflect.h>

// Returns the rows that the group has room for.
static size_t add_group(weft_archetype_info *info, const wf_group *group) {
    info->entities += group->rows;
    info->chunks += wf_group_chunk_count(group);
    info->bytes += sizeof *group + group->chunks.capacity * sizeof(wf_chunk *);
    for (uint32_t i = 0; i < group->chunks.count; i++)
        info->bytes += wf_chunk_bytes(group->chunks.items[i]);
    return group->room;
}

weft_status weft_archetype_inspect(const weft_world *world, uint32_t index,
                                   weft_archetype_info *out) {
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    WF_TRY(wf_require(world, out, __func__, "out"));
    const wf_store *store = wf_store_of(world);
    if (index >= store->archetypes.count)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: there is no archetype %u among %u",
                       __func__, index, store->archetypes.count);
    const wf_archetype *archetype = store->archetypes.items[index];
    *out = (weft_archetype_info){
        .bytes = wf_archetype_bytes(archetype),
        .component_count = archetype->slot_count,
    };
    for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
        out->components[slot] = wf_component_handle(world, archetype->slots[slot].component);
    size_t room = archetype->group ? add_group(out, archetype->group) : 0;
    for (const wf_group *group = archetype->shared_groups; group; group = wf_lists_of(group)->next)
        room += add_group(out, group);
    if (room > 0) out->fill = (float)out->entities / (float)room;
    return WEFT_OK;
}

bool weft_component_at(const weft_world *world, uint32_t index, weft_component_info *out) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, out, __func__, "out"))
        return false;
    const wf_store *store = wf_store_of(world);
    if (index >= store->components.count - 1) return false;
    const wf_component *component = store->components.items[index + 1];
    *out = (weft_component_info){wf_component_handle(world, component), component->singleton.set,
                                 component->lattice != NULL};
    return true;
}

uint32_t weft_list_components(const weft_world *world, weft_entity entity, weft_component *out,
                              uint32_t capacity) {
    wf_row at;
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_row_get(world, entity, __func__, &at) ||
        (capacity > 0 && wf_require(world, out, __func__, "out")))
        return 0;
    const wf_archetype *archetype = at.chunk->archetype;
    for (uint32_t slot = 0; slot < WF_MIN(archetype->slot_count, capacity); slot++)
        out[slot] = wf_component_handle(world, archetype->slots[slot].component);
    return archetype->slot_count;
}
