// The invariants of the store: ids, archetypes, groups, chunks, shared values, buffers and trees.
#include "validate.h"

#include "state/snapshot/snapshot.h"
#include "state/state.h"
#include "store/edge.h"
#include "store/links/link.h"
#include "store/shared_lists.h"

#include <weft/hierarchy.h>

// What the groups add up to.
typedef struct totals {
    uint64_t rows, live_groups, live_chunks, chunks, full_chunks, slab_columns;
    uint64_t shared_groups, shared_uses, holders, reserving, promised_ids;
} totals;

static bool aligned(const void *address, size_t align) {
    return (uintptr_t)address % align == 0;
}

static const char *check_table(const weft_world *world) {
    const wf_table *table = &wf_store_of(world)->table;
    HOLDS(wf_table_page_count(table) <= table->pages.count);
    for (uint32_t i = 0; i < table->pages.count; i++)
        HOLDS(table->pages.items[i].stamp <= world->epoch);
    uint32_t alive = 0, retired = 0;
    for (uint32_t i = 0; i < table->used; i++) {
        alive += wf_record_at(world, i)->generation & 1;
        retired += wf_record_at(world, i)->generation == 0;
    }
    HOLDS(alive == table->alive);
    HOLDS(table->free_count == table->used - alive - retired);
    // A list that met one record twice would go round for good, and so meet its last one early.
    uint32_t index = table->free_head, last = 0;
    for (uint32_t i = 0; i < table->free_count; i++) {
        HOLDS(index < table->used);
        const wf_record *record = wf_record_at(world, index);
        HOLDS(record->generation % 2 == 0 && record->generation != 0);
        last = index;
        index = record->location;
    }
    index = table->free_head;
    for (uint32_t i = 1; i < table->free_count; i++, index = wf_record_at(world, index)->location)
        HOLDS(index != last);
    return NULL;
}

static const char *check_archetype(const weft_world *world, const wf_archetype *archetype) {
    uint32_t shared = 0, enableable = 0;
    bool split = false, owns = false, refers = false, linked = false;
    for (uint32_t i = 0; i < archetype->slot_count; i++) {
        const wf_slot *slot = &archetype->slots[i];
        const wf_component *component = wf_store_of(world)->components.items[slot->index];
        HOLDS(slot->component == component && slot->size == component->cell_size);
        HOLDS(slot->split == (component->kind == WEFT_KIND_SPLIT));
        HOLDS(slot->enableable == component->enableable);
        HOLDS(i == 0 || slot[-1].index < slot->index);
        HOLDS(wf_slot_of(archetype, slot->index) == i);
        shared += component->kind == WEFT_KIND_SHARED;
        enableable += slot->enableable;
        split |= slot->split;
        owns |= component->owns;
        refers |= component->type.entity_offsets.count > 0;
        linked |= component->managed;
    }
    HOLDS(archetype->shared_count == shared && archetype->enableable_count == enableable);
    HOLDS(archetype->owns == owns && archetype->refers == refers &&
          archetype->in_hierarchy == linked);
    HOLDS((archetype->split_count > 0) == split);
    HOLDS(archetype->plan->count == wf_archetype_steps(archetype));
    HOLDS(!archetype->group || (shared == 0 && archetype->group->archetype == archetype));
    for (uint32_t i = 0; i <= archetype->edge_mask; i++) {
        const wf_edge *edge = archetype->edges[i];
        if (!edge) continue;
        wf_set set;
        wf_set_of(&set, edge->to);
        HOLDS(wf_archetype_find(world, &set) == edge->to);
    }
    return NULL;
}

static const char *check_buffer(const wf_component *component, const wf_buffer *buffer) {
    HOLDS(buffer->count <= buffer->capacity);
    HOLDS(buffer->heap ? buffer->capacity > component->inline_count
                       : buffer->capacity == component->inline_count);
    HOLDS(aligned(wf_buffer_data(component, buffer), component->type.align));
    return NULL;
}

static const char *check_column(const weft_world *world, const wf_chunk *chunk, uint32_t slot) {
    const wf_column *column = &chunk->columns[slot];
    const wf_component *component = chunk->archetype->slots[slot].component;
    HOLDS(wf_column_stamp(chunk, slot) <= world->epoch);
    HOLDS(chunk->count > 0 ? wf_column_change(chunk, slot) <= world->clock.change
                           : column->change == 0);
    HOLDS((column->data == NULL) == (component->kind == WEFT_KIND_TAG));
    HOLDS(aligned(column->data, component->cell_size > 0 ? WF_MAX(component->cell_align, WF_LINE)
                                                         : WF_MAX(component->type.align, 1)));
    for (uint32_t i = 0; i < component->lanes.count; i++)
        HOLDS(aligned(wf_lane_at(chunk, slot, component->lanes.items[i], 0), WF_LINE));
    HOLDS((column->off != NULL) == component->enableable);
    for (uint32_t word = chunk->count / 64; column->off && word < WF_MASK_WORDS; word++)
        HOLDS(column->off[word] >> (word == chunk->count / 64 ? chunk->count % 64 : 0) == 0);
    for (uint32_t row = 0; component->kind == WEFT_KIND_BUFFER && row < chunk->count; row++)
        SOUND(check_buffer(component, wf_cell(chunk, slot, row)));
    return NULL;
}

static const char *check_chunk(const weft_world *world, const wf_chunk *chunk, totals *sum) {
    const wf_archetype *archetype = chunk->archetype;
    bool full = chunk->capacity == WEFT_CHUNK_ROWS;
    HOLDS(chunk->count <= chunk->capacity && chunk->capacity <= WEFT_CHUNK_ROWS);
    HOLDS(chunk->capacity > 0 && (chunk->capacity & (chunk->capacity - 1)) == 0);
    HOLDS(chunk->lane_rows >= chunk->capacity && chunk->lane_rows % WEFT_PADDED_ROWS == 0);
    HOLDS((chunk->block == NULL) == full && aligned(chunk->entities, WF_LINE));
    sum->chunks++;
    sum->full_chunks += full;
    for (uint32_t slot = 0, shared = 0; slot < archetype->slot_count; slot++) {
        SOUND(check_column(world, chunk, slot));
        sum->slab_columns += full && archetype->slots[slot].size > 0;
        if (archetype->slots[slot].component->kind != WEFT_KIND_SHARED) continue;
        const wf_shared *value = chunk->group->shared[shared++];
        HOLDS(value->component == archetype->slots[slot].component);
        HOLDS(chunk->columns[slot].data == value->data);
    }
    if (chunk->count == 0) return NULL;
    sum->live_chunks++;
    HOLDS(chunk->id < wf_store_of(world)->chunks.count &&
          wf_store_of(world)->chunks.items[chunk->id] == chunk);
    for (uint32_t row = 0; row < chunk->count; row++) {
        const wf_record *record = wf_record_of(world, chunk->entities[row]);
        HOLDS(record && record->location == wf_location(chunk, row));
    }
    return NULL;
}

static const char *check_shortcuts(const weft_world *world, const wf_component *component) {
    const wf_shortcuts *shortcuts = &component->shortcuts;
    const wf_store *store = wf_store_of(world);
    HOLDS(!shortcuts->complete || shortcuts->capacity >= store->chunks.count);
    HOLDS(shortcuts->switches_watched == component->switches_watched);
    for (uint32_t id = 0; id < shortcuts->capacity; id++) {
        const wf_chunk *chunk = id < store->chunks.count ? store->chunks.items[id] : NULL;
        uint32_t slot = chunk ? wf_slot_of(chunk->archetype, component->index) : WF_NO_SLOT;
        const wf_column *column = slot == WF_NO_SLOT ? NULL : &chunk->columns[slot];
        const char *values =
            column && wf_kind_of(component->kind)->addressable ? column->data : NULL;
        HOLDS(shortcuts->values[id] == values || (!shortcuts->values[id] && !shortcuts->complete));
        HOLDS(!shortcuts->complete || shortcuts->columns[id] == column);
    }
    return NULL;
}

static const char *check_group(const weft_world *world, const wf_group *group, totals *sum) {
    HOLDS(group->pins == 0 && group->incoming == 0);
    HOLDS((group->serial != 0) == (group->rows > 0));
    HOLDS(!group->shared || group->rows > 0 || group->holders > 0 || group->reserved > 0);
    uint32_t room = 0;
    for (uint32_t i = 0; i < group->chunks.count; i++) {
        const wf_chunk *chunk = group->chunks.items[i];
        HOLDS(chunk->group == group && chunk->archetype == group->archetype);
        HOLDS(room == i * WEFT_CHUNK_ROWS && (chunk->count == 0 || chunk->place == i));
        HOLDS(chunk->count == (group->rows > room ? wf_run_length(room, group->rows) : 0));
        SOUND(check_chunk(world, chunk, sum));
        room += chunk->capacity;
    }
    HOLDS(group->last == (group->rows > 0 ? wf_group_chunk(group, group->rows - 1) : NULL));
    HOLDS(group->room == room && group->rows <= room);
    sum->rows += group->rows;
    sum->live_groups += group->rows > 0;
    sum->holders += group->holders;
    sum->reserving += group->reserved > 0;
    sum->promised_ids += group->promised_ids;
    sum->shared_groups += group->shared != NULL;
    sum->shared_uses += group->archetype->shared_count;
    return NULL;
}

static const char *check_shared_values(const weft_world *world, const totals *sum) {
    const wf_map *map = &wf_store_of(world)->shared_values;
    uint64_t uses = 0;
    for (uint32_t i = 0; i < map->capacity; i++) {
        const wf_shared *value = map->entries[i].value, *other;
        if (!value) continue;
        const wf_component *component = value->component;
        HOLDS(value->groups > 0 && map->entries[i].key == value->hash);
        HOLDS(value->hash == wf_hash_bytes(value->data, component->type.size, component->index));
        uint32_t equals = 0;
        for (uint32_t cursor = 0; (other = wf_map_next(map, value->hash, &cursor));)
            equals += other->component == component &&
                      memcmp(other->data, value->data, component->type.size) == 0;
        HOLDS(equals == 1);
        uses += value->groups;
    }
    HOLDS(uses == sum->shared_uses &&
          wf_store_of(world)->shared_groups.count == sum->shared_groups);
    return NULL;
}

static const void *link_of(const weft_world *world, weft_entity entity, uint32_t component) {
    wf_row at = wf_row_of(world, entity);
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component) : WF_NO_SLOT;
    return slot == WF_NO_SLOT ? NULL : wf_cell(at.chunk, slot, at.row);
}

static const char *check_children(const weft_world *world, weft_entity entity) {
    const weft_children *children = link_of(world, entity, WF_CHILDREN);
    weft_entity previous = {0}, child = children->first;
    HOLDS(children->count < wf_store_of(world)->table.alive);
    for (uint64_t i = 0; i < children->count; i++) {
        const weft_parent *link = link_of(world, child, WF_PARENT);
        HOLDS(link && link->entity.id == entity.id && link->previous.id == previous.id);
        previous = child;
        child = link->next;
    }
    HOLDS(child.id == 0 && children->last.id == previous.id);
    return NULL;
}

// Entities whose parents form a loop are under no root, so they go uncounted.
static uint64_t count_descendants(const weft_world *world, weft_entity root) {
    uint64_t count = 0;
    for (weft_entity at = root;; count++) {
        const weft_children *children = link_of(world, at, WF_CHILDREN);
        weft_entity next = children ? children->first : WEFT_NO_ENTITY;
        while (!next.id && at.id != root.id) {
            const weft_parent *link = link_of(world, at, WF_PARENT);
            next = link->next;
            at = link->entity;
        }
        if (!next.id) return count;
        at = next;
    }
}

static weft_entity entity_at(const wf_group *group, uint32_t row) {
    return wf_group_chunk(group, row)->entities[row % WEFT_CHUNK_ROWS];
}

static const char *check_hierarchy(const weft_world *world) {
    uint64_t with_parent = 0, under_roots = 0;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        if (wf_archetype_has(group->archetype, WF_PARENT)) with_parent += group->rows;
        if (!wf_archetype_has(group->archetype, WF_CHILDREN)) continue;
        for (uint32_t row = 0; row < group->rows; row++)
            SOUND(check_children(world, entity_at(group, row)));
    }
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        if (wf_archetype_has(group->archetype, WF_PARENT) || !group->archetype->in_hierarchy)
            continue;
        for (uint32_t row = 0; row < group->rows; row++)
            under_roots += count_descendants(world, entity_at(group, row));
    }
    HOLDS(with_parent == under_roots);
    return NULL;
}

static const char *check_order(const weft_world *world, const totals *sum) {
    uint64_t count = 0;
    const wf_group *previous = NULL;
    for (const wf_group *group = wf_store_of(world)->first_group; group;
         group = group->next, count++) {
        HOLDS(group->previous == previous && group->rows > 0);
        HOLDS(group->serial > (previous ? previous->serial : 0));
        HOLDS(group->serial <= wf_store_of(world)->order_serial);
        previous = group;
    }
    HOLDS(wf_store_of(world)->last_group == previous && count == sum->live_groups);
    for (const wf_group *group = wf_store_of(world)->unused_groups; group; group = group->next)
        HOLDS(group->serial == 0 && group->rows == 0 && group->chunks.count == 0);
    return NULL;
}

// A shared component's list has its value in each group that has one, in iteration order.
static const char *check_uses(const weft_world *world, const wf_component *component) {
    const wf_shared_use *use = component->first_use, *previous = NULL;
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next)
        for (uint32_t i = 0; i < group->archetype->shared_count; i++) {
            if (group->shared[i]->component != component) continue;
            HOLDS(use && use->value == group->shared[i] && use->previous == previous);
            previous = use;
            use = use->next;
        }
    HOLDS(!use && component->last_use == previous);
    return NULL;
}

// Whatever has been handed out is in use, so nothing leaks into the world's own caches.
static const wf_kept_entities *kept_by(const weft_world *world, uint32_t snapshot) {
    return ((const wf_snapshot *)world->state->snapshots.items[snapshot].object)->entities;
}

static const char *check_accounts(const weft_world *world, const totals *sum) {
    HOLDS(sum->rows == wf_store_of(world)->table.alive &&
          sum->chunks == wf_store_of(world)->chunks_allocated);
    HOLDS(wf_store_of(world)->chunks.capacity >= sum->chunks &&
          wf_store_of(world)->free_chunk_ids.capacity >= sum->chunks);
    HOLDS(wf_store_of(world)->free_chunk_ids.capacity >= wf_store_of(world)->chunks.count);
    HOLDS(sum->live_chunks + wf_store_of(world)->free_chunk_ids.count ==
          wf_store_of(world)->chunks.count);
    for (uint32_t i = 0; i < wf_store_of(world)->free_chunk_ids.count; i++) {
        uint32_t id = wf_store_of(world)->free_chunk_ids.items[i];
        HOLDS(id < wf_store_of(world)->chunks.count && !wf_store_of(world)->chunks.items[id]);
    }
    HOLDS(wf_store_of(world)->id_slabs.total - wf_store_of(world)->id_slabs.free.count ==
          sum->full_chunks);
    uint64_t columns = 0, held = 0, observers = 0;
    for (uint32_t i = 1; i < wf_store_of(world)->components.count; i++) {
        const wf_component *component = wf_store_of(world)->components.items[i];
        const wf_singleton *singleton = &component->singleton;
        HOLDS(component->index == i && singleton->stamp <= world->epoch);
        HOLDS(!singleton->set || (singleton->data && singleton->change <= world->clock.change));
        SOUND(check_shortcuts(world, component));
        if (component->lattice) SOUND(validate_lattice(world, component));
        if (component->kind == WEFT_KIND_SHARED) SOUND(check_uses(world, component));
        columns += component->slabs.total - component->slabs.free.count;
        observers += component->on_add || component->on_remove;
    }
    WF_EACH_LINK(link, world) {
        observers += link->observed;
    }
    HOLDS(wf_store_of(world)->death_watchers == observers + wf_store_of(world)->links.count);
    HOLDS(columns == sum->slab_columns && observers == wf_store_of(world)->observers);
    for (uint32_t i = 0; i < world->state->snapshots.count; i++) {
        const wf_kept_entities *kept = kept_by(world, i);
        uint32_t sharers = 0, earlier = 0;
        for (uint32_t k = 0; kept && k < world->state->snapshots.count; k++) {
            sharers += kept_by(world, k) == kept;
            earlier += kept_by(world, k) == kept && k < i;
        }
        HOLDS(!kept || kept->holders == sharers);
        for (uint32_t k = 0; kept && earlier == 0 && k < kept->groups.count; k++, held++)
            HOLDS(kept->groups.items[k].group->holders > 0);
    }
    HOLDS(held == sum->holders);
    HOLDS(sum->reserving == wf_store_of(world)->reserving.count &&
          sum->promised_ids == wf_store_of(world)->promised_ids);
    HOLDS(wf_store_of(world)->outgrown.count == 0 && wf_store_of(world)->spawn_map.count == 0);
    return NULL;
}

const char *validate_store(const weft_world *world) {
    totals sum = {0};
    SOUND(check_table(world));
    for (uint32_t i = 0; i < wf_store_of(world)->archetypes.count; i++) {
        const wf_archetype *archetype = wf_store_of(world)->archetypes.items[i];
        SOUND(check_archetype(world, archetype));
        if (archetype->group) SOUND(check_group(world, archetype->group, &sum));
        for (const wf_group *group = archetype->shared_groups; group;
             group = wf_lists_of(group)->next) {
            HOLDS(group->archetype == archetype);
            SOUND(check_group(world, group, &sum));
        }
    }
    SOUND(check_order(world, &sum));
    SOUND(check_shared_values(world, &sum));
    SOUND(check_accounts(world, &sum));
    return check_hierarchy(world);
}
