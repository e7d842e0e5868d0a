// Making a phase's births and deaths, before its commands are played.
//
//   1. births by id, one by one     they only append, so the rows of 2 stay where they are
//   2. births and deaths by row     in parallel
//   3. deaths by id, one by one
//   4. what observers have queued
#include "act/acts.h"
#include "command/handle_sites.h"
#include "store/links/link.h"

/// Called for each batch that has recorded anything, in serial order. False ends the walk.
typedef bool turnover_fn(weft_world *world, const wf_acts *acts, wf_batch_turnover *turnover,
                         wf_turnover_plan *plan);

WF_INLINE bool walk(weft_world *world, wf_acts *first, turnover_fn *visit) {
    enum { AHEAD = 4 }; // other threads wrote them, so each is a cache miss
    for (const wf_acts *acts = first; acts; acts = acts->next) {
        wf_batch_turnover *const *turnovers = acts->turnovers.items;
        wf_scope_of(world)->system = acts->system;
        for (uint32_t i = 0, count = acts->used ? acts->turnovers.count : 0; i < count; i++) {
            if (i + AHEAD < count) __builtin_prefetch(turnovers[i + AHEAD], 1);
            if (turnovers[i] && turnovers[i]->used &&
                !visit(world, acts, turnovers[i], first->plan))
                return false;
        }
    }
    return true;
}

// NULL after the last. `kept` is NULL for the first.
static wf_kept_litter *next_litter(const wf_batch_turnover *turnover, const wf_kept_litter *kept) {
    size_t at = kept ? (size_t)((const char *)kept - turnover->litters.data) + kept->size : 0;
    return at < turnover->litter_bytes ? (wf_kept_litter *)(turnover->litters.data + at) : NULL;
}

static void spawn_one(weft_world *world, const wf_acts *acts, const wf_kept_litter *kept,
                      uint32_t number, weft_entity source) {
    const char *start = (const char *)kept;
    const wf_litter *litter = &kept->litter;
    wf_row at = wf_row_of(world, source);
    if (source.id && !at.chunk) {
        world->clock.skipped_commands++;
        return;
    }
    wf_value values[2 * WEFT_MAX_TERMS];
    uint32_t count = 0;
    WF_EACH_TERM(term, acts->born_with) {
        wf_component *component = acts->query->terms[term].component;
        if (!at.chunk || !wf_archetype_has(at.chunk->archetype, component->index))
            values[count++] = (wf_value){component};
    }
    for (uint32_t i = 0; i < litter->column_count; i++) {
        wf_litter_column column = ((const wf_litter_column *)(start + litter->columns))[i];
        size_t size = column.component->type.size;
        values[count++] = (wf_value){column.component, start + column.offset + number * size, size};
    }
    weft_entity born;
    wf_spawn spawn = {1, source, .values = values, .value_count = count};
    if (wf_entities_spawn(world, &spawn, &born) == WEFT_OK && world->commands->sites.wanted)
        wf_sites_note_subtree(world, born);
}

// Spawns the copies of parents that have links, and closes the litter up over them.
static void spawn_linked(weft_world *world, const wf_acts *acts, wf_kept_litter *kept) {
    char *start = (char *)kept;
    wf_litter *litter = &kept->litter;
    uint16_t *rows = (uint16_t *)(start + litter->parents);
    const wf_litter_column *columns = (const wf_litter_column *)(start + litter->columns);
    uint32_t left = 0;
    for (uint32_t i = 0; i < litter->count; i++) {
        weft_entity parent = litter->source.chunk->entities[rows[i]];
        if (wf_has_links(world, parent, WEFT_TO_TARGETS)) {
            spawn_one(world, acts, kept, i, parent);
            continue;
        }
        for (uint32_t k = 0; left < i && k < litter->column_count; k++) {
            size_t size = columns[k].component->type.size;
            char *values = start + columns[k].offset;
            wf_copy(values + left * size, values + i * size, size);
        }
        rows[left++] = rows[i];
    }
    litter->count = left;
}

static bool spawn_by_id(weft_world *world, const wf_acts *acts, wf_batch_turnover *turnover,
                        wf_turnover_plan *plan) {
    (void)plan;
    for (wf_kept_litter *kept = NULL; (kept = next_litter(turnover, kept)) != NULL;) {
        const weft_entity *parents = (const weft_entity *)((char *)kept + kept->litter.parents);
        for (uint32_t i = 0; kept->by_id && i < kept->litter.count; i++)
            spawn_one(world, acts, kept, i, kept->litter.parents ? parents[i] : kept->prefab);
        if (kept->some_linked) spawn_linked(world, acts, kept);
    }
    return true;
}

// Pins the group of a litter's newborn.
static weft_status pin_group(weft_world *world, const wf_acts *acts, wf_litter *litter) {
    wf_group *like = litter->source.chunk ? litter->source.chunk->group : NULL;
    bool same = like && litter->parents != 0;
    WF_EACH_TERM(term, acts->born_with) {
        same = same && wf_archetype_has(like->archetype, acts->query->terms[term].component->index);
    }
    if (same) {
        (litter->group = like)->pins++;
        return WEFT_OK;
    }
    wf_set set;
    set.count = 0;
    if (like) wf_set_of(&set, like->archetype);
    wf_set_remove(&set, WF_PREFAB);
    WF_EACH_TERM(term, acts->born_with) {
        WF_TRY(wf_set_add(world, &set, acts->query->terms[term].component->index));
    }
    wf_archetype *archetype;
    WF_TRY(wf_archetype_get(world, &set, &archetype));
    return wf_group_pin_like(world, archetype, like, NULL, &litter->group);
}

static bool plan_rows(weft_world *world, const wf_acts *acts, wf_batch_turnover *turnover,
                      wf_turnover_plan *plan) {
    if (acts->rows_may_move) return true;
    wf_turnover *rows = wf_turnover_add(world, plan, &turnover->rows);
    for (wf_kept_litter *kept = NULL; rows && (kept = next_litter(turnover, kept)) != NULL;) {
        if (kept->by_id || kept->litter.count == 0) continue;
        if (pin_group(world, acts, &kept->litter) != WEFT_OK) return false;
        if (!wf_turnover_add_litter(plan, rows, &kept->litter)) rows = NULL;
        wf_group_unpin(world, kept->litter.group);
    }
    if (!rows) wf_no_memory(world, "planning births and deaths");
    return rows != NULL;
}

static void turn_over(weft_world *world, wf_acts *first) {
    wf_turnover_plan *plan = first->plan;
    bool has_handles = world->commands->sites.wanted;
    plan->lists_born = false;
    plan->born.count = 0;
    bool planned = walk(world, first, plan_rows);
    wf_scope_of(world)->system = NULL;
    for (uint32_t i = 0; has_handles && i < plan->groups.count; i++)
        plan->lists_born |= plan->groups.items[i].group->archetype->refers;
    if (planned && plan->turnovers.count > 0) (void)wf_turnover_apply(plan);
    wf_turnover_end(plan);
    for (uint32_t i = 0; i < plan->born.count; i++) {
        if (has_handles) wf_sites_note_subtree(world, plan->born.items[i]);
        wf_row at = wf_row_of_live(world, plan->born.items[i]);
        wf_observe_rows(world, at.chunk, at.row, 1, true);
    }
}

static bool destroy_by_id(weft_world *world, const wf_acts *acts, wf_batch_turnover *turnover,
                          wf_turnover_plan *plan) {
    (void)acts, (void)plan;
    for (uint32_t i = 0; i < turnover->destroyed.count; i++) {
        wf_row at = wf_row_of(world, turnover->destroyed.items[i]);
        if (at.chunk) wf_entity_destroy(world, at);
    }
    turnover->used = false;
    return true;
}

void wf_acts_play(weft_world *world, void *first) {
    bool any = false, by_id = false;
    for (const wf_acts *acts = first; acts; acts = acts->next) {
        any |= acts->used;
        by_id |= acts->spawns_by_id;
    }
    if (!any) return;
    if (by_id) walk(world, first, spawn_by_id);
    turn_over(world, first);
    walk(world, first, destroy_by_id);
    wf_scope_of(world)->system = NULL;
    for (wf_acts *acts = first; acts; acts = acts->next) acts->used = acts->spawns_by_id = false;
    (void)wf_finish_change(world, WEFT_OK);
}
