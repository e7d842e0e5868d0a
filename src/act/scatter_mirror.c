// A copy of the scattered numbers by entity index, for a pass that hits them all over.
//
// A target costs two cache misses: its record, and then its row. In the mirror it costs one, in
// half as much memory. The numbers are copied in when it opens and back when the pass ends, and are
// combined in the same order meanwhile, so it never affects a result.
//
//   index 0        1          2
//   [ tag | number ][ 0 | ... ][ tag | number ]
//
// A tag is 16 bits: one more than the generation, plus HIT once a value has arrived. It is zero for
// an index that has no such number, and everywhere while the mirror is closed. Entities of later
// generations than a tag can hold are not mirrored.
#include "act/acts.h"
#include "base/os/pages.h"

enum {
    HIT = 1,
    TAG_SIZE = sizeof(uint16_t),
    FEWEST_NUMBERS = 1 << 16, // fewer stay in the second-level cache with their records
    AHEAD = 32,               // items, by which fetches lead
};

WF_INLINE uint32_t read_tag(const char *entry) {
    uint16_t tag;
    memcpy(&tag, entry, sizeof tag);
    return tag;
}

WF_INLINE void write_tag(char *entry, uint32_t tag) {
    memcpy(entry, &(uint16_t){(uint16_t)tag}, TAG_SIZE);
}

// Returns whether any of the chunk's numbers was hit.
WF_INLINE bool copy_sized(const wf_act *act, const wf_chunk *chunk, char *number, bool back,
                          size_t size) {
    char *entries = act->mirror.entries.data;
    const weft_entity *entities = chunk->entities;
    size_t stride = act->stride;
    uint32_t tags = 0;
    for (uint32_t row = 0, count = chunk->count; row < count; row++, number += stride) {
        uint64_t id = entities[row].id;
        if (WF_UNLIKELY(id >> 32 >= WF_MIRRORED_GENERATIONS)) continue;
        char *entry = entries + (uint32_t)id * (TAG_SIZE + size);
        if (back) tags |= read_tag(entry);
        write_tag(entry, back ? 0 : (uint32_t)(id >> 32) + 1);
        memcpy(back ? number : entry + TAG_SIZE, back ? entry + TAG_SIZE : number, size);
    }
    return tags & HIT;
}

WF_INLINE bool copy_chunk(const wf_act *act, const wf_chunk *chunk, char *number, bool back) {
    switch (act->number.size) {
    case 1: return copy_sized(act, chunk, number, back, 1);
    case 2: return copy_sized(act, chunk, number, back, 2);
    case 4: return copy_sized(act, chunk, number, back, 4);
    default: return copy_sized(act, chunk, number, back, 8);
    }
}

WF_INLINE void copy_numbers(const wf_act *act, bool back) {
    for (uint32_t id = 0; id < act->columns.count; id++) {
        wf_chunk *chunk = wf_store_of(act->world)->chunks.items[id];
        uint32_t slot = wf_scattered_slot(act, chunk);
        if (slot != WF_NO_SLOT && copy_chunk(act, chunk, wf_act_column(act, chunk, slot), back))
            wf_scatter_mark(act, chunk, slot);
    }
}

static uint64_t count_numbers(const wf_act *act) {
    uint64_t count = 0;
    for (uint32_t id = 0; id < act->columns.count; id++) {
        const wf_chunk *chunk = wf_store_of(act->world)->chunks.items[id];
        if (wf_scattered_slot(act, chunk) != WF_NO_SLOT) count += chunk->count;
    }
    return count;
}

// Without the memory, the pass only takes longer.
static bool make_room(wf_act *act) {
    wf_mirror *mirror = &act->mirror;
    uint64_t size = (uint64_t)wf_store_of(act->world)->table.used * (TAG_SIZE + act->number.size);
    if (size <= mirror->cleared) return true;
    if (!wf_bytes_reserve(&act->world->allocator, &mirror->entries, size, WF_LINE, mirror->cleared))
        return false;
    wf_pages_prefer_huge(mirror->entries.data, (size_t)size);
    memset(mirror->entries.data + mirror->cleared, 0, (size_t)size - mirror->cleared);
    mirror->cleared = (size_t)size;
    return true;
}

void wf_mirror_consider(wf_act *act, uint32_t far_items) {
    wf_mirror *mirror = &act->mirror;
    mirror->far_items += far_items;
    uint64_t expected = WF_MAX(mirror->far_items, mirror->last_far_items);
    if (mirror->open || expected < WF_MAX(mirror->worth_at, FEWEST_NUMBERS)) return;
    // Copying a number in and back costs about as much as the mirror saves on one item.
    mirror->worth_at = count_numbers(act);
    if (expected < mirror->worth_at) return;
    mirror->open = mirror->worth_at >= FEWEST_NUMBERS && make_room(act);
    mirror->worth_at = UINT64_MAX;
    if (mirror->open) copy_numbers(act, false);
}

bool wf_mirror_find(const wf_act *act, const char *target, size_t target_stride, uint32_t count,
                    char **places, char *nowhere) {
    char *entries = act->mirror.entries.data;
    size_t size = TAG_SIZE + act->number.size;
    uint32_t used = wf_store_of(act->world)->table.used;
    bool all_mirrored = true;
    for (uint32_t i = 0; i < count + AHEAD; i++) {
        uint64_t id;
        if (i < count) {
            memcpy(&id, target + i * target_stride, sizeof id);
            __builtin_prefetch(entries + WF_MIN((uint32_t)id, used) * size, 1);
        }
        if (i < AHEAD) continue;
        memcpy(&id, target + (i - AHEAD) * target_stride, sizeof id);
        char *entry = entries + WF_MIN((uint32_t)id, used) * size;
        uint64_t tag = (id >> 32) + 1;
        if (WF_LIKELY((uint32_t)id < used && (read_tag(entry) & ~(uint32_t)HIT) == tag)) {
            write_tag(entry, (uint32_t)tag | HIT);
            places[i - AHEAD] = entry + TAG_SIZE;
        } else {
            places[i - AHEAD] = nowhere;
            all_mirrored &= tag <= WF_MIRRORED_GENERATIONS;
        }
    }
    return all_mirrored;
}

void wf_mirror_close(wf_act *act) {
    wf_mirror *mirror = &act->mirror;
    if (mirror->open) copy_numbers(act, true);
    if (act->trays.used) mirror->last_far_items = mirror->far_items;
    mirror->open = false;
    mirror->far_items = mirror->worth_at = 0;
}
