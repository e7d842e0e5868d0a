// Reporting on one archetype.
#include "store/shared_lists.h"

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
