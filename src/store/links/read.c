// Reading links through the world: one entity's, all of a kind, or a walk.
#include "store/links/link.h"

weft_links weft_link_peek(const weft_world *world, weft_entity entity, weft_link link,
                          weft_direction direction) {
    wf_link *found;
    if (wf_enter(world, WF_NEED_READ, __func__) || wf_link_get(world, link, __func__, &found) ||
        wf_check_direction(world, direction, __func__) || !wf_record_of(world, entity))
        return (weft_links){0};
    return wf_links_of(found, entity, direction);
}

void wf_link_list_all(const wf_link *link, weft_entity *sources, weft_entity *targets, char *values,
                      uint64_t capacity) {
    const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
    capacity = WF_MIN(capacity, link->count);
    for (uint64_t at = 0, index = 0; at < capacity; index++) {
        if (!side->pages.items[index / WF_LINK_PAGE].cells) {
            index += WF_LINK_PAGE - 1;
            continue;
        }
        weft_links links = wf_list_read(side, (uint32_t)index);
        size_t count = (size_t)WF_MIN(links.count, capacity - at);
        if (count == 0) continue;
        weft_entity source = wf_entity_at(link->table, (uint32_t)index);
        for (size_t i = 0; sources && i < count; i++) sources[at + i] = source;
        if (targets) wf_copy(targets + at, links.entities, count * sizeof *targets);
        if (values && links.values)
            wf_copy(values + at * side->size, links.values, count * side->size);
        at += count;
    }
}

uint64_t weft_link_list(const weft_world *world, weft_link link, weft_entity *sources,
                        weft_entity *targets, void *values, size_t size, uint64_t capacity) {
    wf_link *found;
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_link_get(world, link, __func__, &found) ||
        wf_type_check(world, &found->value.type, size))
        return 0;
    wf_side_tidy(&found->sides[WEFT_TO_TARGETS]); // it is tidy already while systems run
    wf_link_list_all(found, sources, targets, values, capacity);
    return found->count;
}

enum { FIRST_REACHED = 32 };

/// A breadth-first search. Most are short, and need no memory but this.
typedef struct walker {
    const weft_world *world;
    uint32_t *reached; // indices in the order of visiting, and then a table of them, each plus one
    uint32_t count, capacity;
    uint32_t first[3 * FIRST_REACHED];
} walker;

// The table's entry for an index, or else the empty one where it belongs.
static uint32_t *entry_of(const walker *self, uint32_t index) {
    uint32_t *table = self->reached + self->capacity, mask = 2 * self->capacity - 1;
    for (uint32_t at = (uint32_t)(index * 0x9E3779B97F4A7C15ULL >> 32);; at++)
        if (table[at & mask] == 0 || table[at & mask] == index + 1) return &table[at & mask];
}

static void free_reached(const weft_world *world, const walker *self, uint32_t *reached,
                         size_t capacity) {
    if (reached != self->first) wf_free(&world->allocator, reached, 3 * capacity * sizeof *reached);
}

static bool reach(walker *self, uint32_t index) {
    if (self->count == self->capacity) {
        uint32_t *old = self->reached;
        uint32_t *grown =
            wf_alloc(&self->world->allocator, (uint64_t)self->count * 6 * sizeof *old);
        if (!grown) return false;
        self->reached = memcpy(grown, old, self->count * sizeof *old);
        self->capacity *= 2;
        for (uint32_t i = 0; i < self->count; i++) *entry_of(self, old[i]) = old[i] + 1;
        free_reached(self->world, self, old, self->count);
    }
    self->reached[self->count++] = index;
    *entry_of(self, index) = index + 1;
    return true;
}

// False if memory ran out.
static bool walk(walker *self, const wf_link *link, const weft_walk_desc *desc) {
    for (uint32_t at = 0, depth = 1, level_end = 1; at < self->count; at++) {
        if (at == level_end) {
            if (depth++ == desc->max_depth) break;
            level_end = self->count;
        }
        weft_entity previous = wf_entity_at(link->table, self->reached[at]);
        weft_links links = wf_links_of(link, previous, desc->direction);
        for (uint32_t i = 0; i < links.count; i++) {
            weft_entity entity = links.entities[i];
            if (wf_is_history(link, entity) || *entry_of(self, (uint32_t)entity.id)) continue;
            if (!reach(self, (uint32_t)entity.id)) return false;
            if (!desc->visit(entity, previous, depth, desc->user)) return true;
        }
    }
    return true;
}

weft_status weft_link_walk(const weft_world *world, weft_link link, const weft_walk_desc *desc) {
    wf_link *found;
    WF_TRY(wf_enter(world, WF_NEED_NOTHING, __func__));
    WF_TRY(wf_link_get(world, link, __func__, &found));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    if (!desc->visit) return wf_require(world, NULL, __func__, "visit");
    WF_TRY(wf_check_direction(world, desc->direction, __func__));
    WF_TRY(wf_row_get(world, desc->from, __func__, &(wf_row){0}));
    walker self = {world, .capacity = FIRST_REACHED};
    self.reached = self.first;
    // While systems run nothing can change links, and the lock is not this thread's to set.
    bool guarded = world->lock != WF_PARALLEL;
    wf_callback callback;
    if (guarded) wf_callback_begin((weft_world *)world, &callback, WF_READ_ONLY);
    bool done = reach(&self, (uint32_t)desc->from.id) && walk(&self, found, desc);
    if (guarded) wf_callback_end((weft_world *)world, &callback);
    free_reached(world, &self, self.reached, self.capacity);
    return done ? WEFT_OK : wf_no_memory(world, "walking along links");
}
