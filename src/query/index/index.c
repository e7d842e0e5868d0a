// Adding and removing indexes, and their clashes.
#include "query/index/index.h"

#include "store/name.h"

#include <stdio.h>

wf_index *wf_index_create(weft_world *world, wf_component *component, bool for_names) {
    size_t place = for_names ? WF_NAME_INDEX : WF_MAX(world->indexes.count, WF_NAME_INDEX + 1);
    wf_index *index = WF_VEC_RESERVE(&world->allocator, &world->indexes, place + 1)
                          ? wf_alloc(&world->allocator, sizeof *index)
                          : NULL;
    if (!index) {
        wf_no_memory(world, "adding an index");
        return NULL;
    }
    index->component = component;
    index->integer_size = SIZE_MAX;
    index->matches.note_size = 2;
    wf_mutex_init(&index->mutex);
    wf_count_writes(world, component);
    world->indexes.count = WF_MAX(world->indexes.count, (uint32_t)place + 1);
    return world->indexes.items[place] = index;
}

static void destroy(weft_world *world, uint32_t place) {
    wf_index *index = world->indexes.items[place];
    if (!index) return;
    wf_index_forget(world, index);
    wf_mutex_destroy(&index->mutex);
    wf_free(&world->allocator, index, sizeof *index);
    world->indexes.items[place] = NULL;
}

void wf_indexes_shrink(const weft_world *world) {
    for (uint32_t i = 0; i < world->indexes.count; i++)
        if (world->indexes.items[i]) wf_index_forget(world, world->indexes.items[i]);
}

void wf_indexes_free(weft_world *world) {
    for (uint32_t i = 0; i < world->indexes.count; i++) destroy(world, i);
    WF_VEC_FREE(&world->allocator, &world->indexes);
}

static const char *fault_of(const weft_index_desc *desc, const wf_component *component,
                            const wf_member *member) {
    if (!wf_kind_of(component->kind)->one_struct) return "needs a plain, split or shared component";
    if (component->transient) return "would not roll back, since the component is transient";
    return desc->ordered && member->count > 1 ? "cannot be ordered: name one number" : NULL;
}

weft_index weft_index_add(weft_world *world, const weft_index_desc *desc) {
    wf_component *component;
    wf_member member;
    if (wf_enter(world, WF_NEED_OPEN, __func__) || wf_require(world, desc, __func__, "desc") ||
        wf_component_get(world, desc->component, __func__, &component) ||
        wf_member_find(world, component, desc->field, __func__, &member))
        return (weft_index){0};
    const char *fault = fault_of(desc, component, &member);
    if (fault)
        wf_fail(world, WEFT_ERROR_TYPE, "an index on %s.%s %s", component->type.name, desc->field,
                fault);
    wf_index *index = fault ? NULL : wf_index_create(world, component, false);
    if (!index) return (weft_index){0};
    index->member = member;
    index->unique = desc->unique;
    index->ordered = desc->ordered;
    index->prefabs = desc->prefabs;
    uint32_t size = wf_member_size(&member), family = member.scalar >> 4;
    if (member.count == 1 && size >= 4 && (family == WEFT_I8 >> 4 || family == WEFT_U8 >> 4)) {
        index->integer_size = size;
        index->flip = wf_value_key(&member, &(uint64_t){0});
    }
    return (weft_index){world->tag | (world->indexes.count - 1)};
}

weft_status weft_index_remove(weft_world *world, weft_index index) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    if (!wf_index_of(world, index.id)) return wf_stale_handle(world, __func__, "index");
    destroy(world, (uint32_t)index.id);
    return WEFT_OK;
}

void wf_holders_advance(const wf_index *index, wf_holders *holders) {
    if (holders->placed)
        wf_sorted_advance(&index->sorted, &holders->place);
    else
        holders->place =
            wf_sorted_find(&index->sorted, (wf_pair){holders->key, holders->entity.id + 1});
    holders->placed = true;
    const wf_pair *next = wf_sorted_at(&index->sorted, holders->place);
    holders->entity.id = next && next->key == holders->key ? next->value : 0;
}

// The first entity with the pair's value, which may be its own. Keys that are hashes can be equal
// by chance.
static weft_entity first_with_value(const weft_world *world, const wf_index *index, wf_pair pair) {
    wf_holders holders = wf_holders_of(index, pair.key);
    for (; !wf_keys_exact(&index->member); wf_holders_advance(index, &holders)) {
        wf_row a = wf_row_of_live(world, holders.entity);
        wf_row b = wf_row_of_live(world, (weft_entity){pair.value});
        if (holders.entity.id == pair.value ||
            wf_rows_same_value(a.chunk, a.row, b.chunk, b.row, index->component, &index->member))
            break;
    }
    return holders.entity;
}

bool wf_index_clash(const weft_world *world, const wf_index *index, char text[WF_MESSAGE_SIZE]) {
    if (!index->unique || index->count == index->table.count) return false;
    const wf_pair *pair;
    for (wf_sorted_place place = {0}; (pair = wf_sorted_at(&index->sorted, place));
         wf_sorted_advance(&index->sorted, &place)) {
        weft_entity first = first_with_value(world, index, *pair);
        if (first.id == pair->value) continue;
        (void)snprintf(text, WF_MESSAGE_SIZE,
                       "%s and %s have the same %.200s.%.200s, which is indexed as unique: change "
                       "one (searches find the first)",
                       WF_NAMED(world, first), WF_NAMED(world, (weft_entity){pair->value}),
                       index->component->type.name, index->member.name);
        wf_one_line(text);
        return true;
    }
    return false;
}

static void tell_of_new_clashes(const weft_world *world, wf_index *index) {
    char text[WF_MESSAGE_SIZE];
    uint32_t clashes = index->count - index->table.count;
    if (clashes > index->told_clashes && wf_index_clash(world, index, text))
        wf_warn(world, WEFT_ERROR_STATE, "%s", text);
    index->told_clashes = clashes;
}

// Systems that search the names come here at the same time. The release of each counter pairs with
// its acquire, and publishes the update.
weft_status wf_index_catch_up(weft_world *world, wf_index *index) {
    // A callback may be in the middle of a playback, which does not count its writes.
    bool lasts = world->lock == WF_OPEN || world->lock == WF_PARALLEL;
    if (lasts &&
        __atomic_load_n(&index->version, __ATOMIC_ACQUIRE) == wf_index_version(world, index) &&
        __atomic_load_n(&index->change, __ATOMIC_ACQUIRE) == world->clock.change)
        return WEFT_OK;
    if (!wf_index_update(world, index, world->clock.change)) {
        wf_no_memory(world, "updating an index");
        return WEFT_ERROR_MEMORY;
    }
    if (index->unique) tell_of_new_clashes(world, index);
    uint64_t version = lasts ? wf_index_version(world, index) : 0;
    __atomic_store_n(&index->change, world->clock.change, __ATOMIC_RELEASE);
    __atomic_store_n(&index->version, version, __ATOMIC_RELEASE);
    return WEFT_OK;
}
