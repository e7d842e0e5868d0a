// The list of parts, and the walks over it that snapshots and loads share.
#include "state/parts/part.h"

#define ADDRESS_OF(name) &(name),
const wf_part *const wf_parts[WF_PART_COUNT] = {WF_PARTS(ADDRESS_OF)};

uint32_t wf_part_of_block(uint32_t tag) {
    uint32_t i = 0;
    while (i < WF_PART_COUNT && !(wf_parts[i]->load && wf_parts[i]->block_tag == tag)) i++;
    return i;
}

// Where the copy of part `index` starts in the block.
static size_t offset_of_copy(uint32_t index) {
    size_t offset = 0;
    for (uint32_t i = 0; i < index; i++)
        offset += wf_round_up(wf_parts[i]->copy_size, WF_PLAIN_ALIGN);
    return offset;
}

bool wf_copies_init(const weft_world *world, wf_copies *copies) {
    char *block = wf_alloc(&world->allocator, offset_of_copy(WF_PART_COUNT));
    for (uint32_t i = 0; block && i < WF_PART_COUNT; i++) copies->of[i] = block + offset_of_copy(i);
    return block != NULL;
}

void wf_copies_free(weft_world *world, wf_copies *copies) {
    if (!copies->of[0]) return;
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->free_copy) wf_parts[i]->free_copy(world, copies->of[i]);
    wf_free(&world->allocator, copies->of[0], offset_of_copy(WF_PART_COUNT));
    *copies = (wf_copies){0};
}

weft_status wf_parts_take_reserve(weft_world *world, const wf_copies *copies) {
    for (uint32_t i = 0; i < WF_PART_COUNT; i++) {
        if (!wf_parts[i]->take_reserve) continue;
        weft_status status = wf_parts[i]->take_reserve(world, copies->of[i]);
        if (status == WEFT_OK) continue;
        while (i-- > 0)
            if (wf_parts[i]->take_cancel) wf_parts[i]->take_cancel(world, copies->of[i]);
        return status;
    }
    return WEFT_OK;
}

void wf_parts_take(weft_world *world, const wf_copies *copies) {
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->take) wf_parts[i]->take(world, copies->of[i]);
}

weft_status wf_parts_restore_reserve(weft_world *world, const wf_copies *copies) {
    _Static_assert(wf_outside_part_index == WF_PART_COUNT - 1, "nothing may fail after its loads");
    for (uint32_t i = 0; i < WF_PART_COUNT; i++) {
        if (!wf_parts[i]->restore_reserve) continue;
        weft_status status = wf_parts[i]->restore_reserve(world, copies->of[i]);
        if (status == WEFT_OK) continue;
        while (i-- > 0)
            if (wf_parts[i]->restore_cancel) wf_parts[i]->restore_cancel(world, copies->of[i]);
        return status;
    }
    return WEFT_OK;
}

void wf_parts_restore(weft_world *world, const wf_copies *copies) {
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->before_restore) wf_parts[i]->before_restore(world, copies->of[i]);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->restore) wf_parts[i]->restore(world, copies->of[i]);
    for (uint32_t i = 0; i < WF_PART_COUNT; i++)
        if (wf_parts[i]->after_restore) wf_parts[i]->after_restore(world, copies->of[i]);
}
