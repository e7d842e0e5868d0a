// The public calls that search an index.
#include "query/declared.h"
#include "query/index/index.h"
#include "store/table.h"

// The index, up to date for this caller. NULL, with the error, if the search is refused.
static const wf_index *begin_search(weft_world *world, weft_index handle, size_t size,
                                    bool takes_strings, const char *call) {
    if (wf_enter(world, WF_NEED_NOTHING, call)) return NULL;
    wf_index *index = wf_index_of(world, handle.id);
    if (!index) {
        wf_stale_handle(world, call, "index");
        return NULL;
    }
    const wf_member *member = &index->member;
    if (size != 0 && size != wf_member_size(member) &&
        !(takes_strings && wf_member_is_text(member))) {
        wf_fail(world, WEFT_ERROR_TYPE, "%s: %s.%s is %u bytes, but the key given is %zu", call,
                index->component->type.name, member->name, wf_member_size(member), size);
        return NULL;
    }
    if (world->lock != WF_PARALLEL) return wf_index_catch_up(world, index) ? NULL : index;
    if (wf_declared_term(world, WEFT_TERM_INDEX, handle.id)) return index;
    wf_refuse_undeclared(world, call, "WEFT_READ_INDEX");
    return NULL;
}

// Text that is longer than the field would otherwise be taken for its start.
static bool fits(const wf_member *member, const void *value) {
    return !wf_member_is_text(member) || strnlen(value, (size_t)member->count + 1) <= member->count;
}

static bool has_value(const weft_world *world, const wf_index *index, weft_entity entity,
                      const void *value) {
    if (wf_keys_exact(&index->member)) return true;
    wf_row at = wf_row_of_live(world, entity);
    return wf_row_has_value(at.chunk, wf_slot_of(at.chunk->archetype, index->component->index),
                            at.row, &index->member, value);
}

static weft_entity find_value(const weft_world *world, const wf_index *index, const void *value) {
    wf_holders holders = wf_holders_of(index, wf_value_key(&index->member, value));
    while (holders.entity.id && !has_value(world, index, holders.entity, value))
        wf_holders_advance(index, &holders);
    return holders.entity;
}

WF_INLINE uint64_t integer_key(const wf_index *index, const char *key, size_t size) {
    return (size == 4 ? wf_scalar_key(WEFT_U32, key) : wf_scalar_key(WEFT_U64, key)) ^ index->flip;
}

// Each find fetches the slot of a later one, so no miss waits for another.
static uint32_t gather(const weft_world *world, const wf_index *index, const char *keys,
                       weft_entity *out, uint32_t count) {
    enum { AHEAD = 24 };
    const wf_key_table table = index->table;
    size_t size = wf_member_size(&index->member);
    bool integers = size == index->integer_size;
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const char *key = keys + i * size;
        if (i + AHEAD < count) {
            const char *later = key + AHEAD * size;
            __builtin_prefetch(
                &table.slots[wf_key_home(&table, integers ? integer_key(index, later, size)
                                                          : wf_value_key(&index->member, later))]);
        }
        out[i] = integers
                     ? (weft_entity){wf_key_probe(&table, integer_key(index, key, size))->value}
                     : find_value(world, index, key);
        found += out[i].id != 0;
    }
    return found;
}

WF_NOINLINE static uint32_t gather_fully(weft_world *world, weft_index handle, const void *keys,
                                         size_t size, weft_entity *out, uint32_t count) {
    const char *call = count == 1 ? "weft_index_find" : "weft_index_gather";
    const wf_index *index = begin_search(world, handle, size, count == 1, call);
    if (!index || count == 0 || wf_require(world, keys, call, "the key") ||
        wf_require(world, out, call, "out"))
        return 0;
    if (count > 1 || size == wf_member_size(&index->member) || fits(&index->member, keys))
        return gather(world, index, keys, out, count);
    *out = WEFT_NO_ENTITY;
    return 0;
}

WF_INLINE uint32_t find_integer(const wf_index *index, const void *key, size_t size,
                                weft_entity *out) {
    out->id = wf_key_probe(&index->table, integer_key(index, key, size))->value;
    return out->id != 0;
}

WF_NOINLINE static uint32_t find_in_system(weft_world *world, weft_index handle, const void *key,
                                           size_t size, weft_entity *out) {
    if (WF_LIKELY(world->lock == WF_PARALLEL &&
                  wf_declared_term(world, WEFT_TERM_INDEX, handle.id)))
        return find_integer(world->indexes.items[(uint32_t)handle.id], key, size, out);
    return gather_fully(world, handle, key, size, out, 1);
}

// Single finds overlap their cache misses only as far as the processor can run ahead, so the usual
// one is kept to few instructions and no stack frame.
uint32_t weft_index_gather(weft_world *world, weft_index index, const void *keys, uint32_t count,
                           size_t size, weft_entity *out) {
    const wf_index *found =
        WF_LIKELY(count == 1 && world && keys && out) ? wf_index_of(world, index.id) : NULL;
    if (WF_UNLIKELY(!found || size != found->integer_size || size == SIZE_MAX))
        return gather_fully(world, index, keys, size, out, count);
    if (WF_UNLIKELY(world->lock != WF_OPEN)) return find_in_system(world, index, keys, size, out);
    if (WF_UNLIKELY(found->version != wf_index_version(world, found) ||
                    found->change != world->clock.change))
        return gather_fully(world, index, keys, size, out, count);
    return find_integer(found, keys, size, out);
}

static uint32_t list_checked(const weft_world *world, const wf_index *index, const void *value,
                             weft_entity *out, uint32_t capacity) {
    uint32_t count = 0;
    for (wf_holders holders = wf_holders_of(index, wf_value_key(&index->member, value));
         holders.entity.id; wf_holders_advance(index, &holders)) {
        if (!has_value(world, index, holders.entity, value)) continue;
        if (count < capacity) out[count] = holders.entity;
        count++;
    }
    return count;
}

static uint32_t list_between(const wf_index *index, uint64_t low, uint64_t high, weft_entity *out,
                             uint32_t capacity) {
    const wf_sorted *sorted = &index->sorted;
    uint32_t stored = 0, count = 0;
    if (!index->ordered) {
        weft_entity first = wf_holders_of(index, low).entity;
        if (!first.id) return 0;
        if (capacity > 0) out[stored++] = first;
        count++;
    }
    wf_sorted_place place = wf_sorted_find(sorted, (wf_pair){low, 0});
    count += wf_sorted_distance(sorted, place, wf_sorted_find(sorted, (wf_pair){high, UINT32_MAX}));
    for (; stored < WF_MIN(count, capacity); wf_sorted_advance(sorted, &place))
        out[stored++].id = sorted->items[place.leaf].pairs[place.at].value;
    return count;
}

uint32_t weft_index_range(weft_world *world, weft_index index, const void *low, const void *high,
                          size_t size, weft_entity *out, uint32_t capacity) {
    const wf_index *found = begin_search(world, index, size, true, __func__);
    if (!found || (capacity > 0 && wf_require(world, out, __func__, "out"))) return 0;
    const wf_member *member = &found->member;
    uint64_t least = low ? wf_value_key(member, low) : 0;
    uint64_t most = high ? wf_value_key(member, high) : UINT64_MAX;
    if (found->ordered) return least <= most ? list_between(found, least, most, out, capacity) : 0;
    if (!low || !high || least != most) {
        wf_fail(world, WEFT_ERROR_ARGUMENT,
                "%s: the index on %s.%s is not ordered: give one key as both ends, or add it with "
                "`ordered`",
                __func__, found->component->type.name, member->name);
        return 0;
    }
    if (!fits(member, low)) return 0;
    return wf_keys_exact(member) ? list_between(found, least, most, out, capacity)
                                 : list_checked(world, found, low, out, capacity);
}
