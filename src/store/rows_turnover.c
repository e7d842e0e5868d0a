// Planning turnovers, and the order of their passes. See rows_turnover.h.
#include "store/rows_turnover.h"

#include "core/spread.h"
#include "store/observer.h"
#include "store/rows.h"

enum {
    BIRTH_NS = 6, // this and the next are low estimates, for small rows that are in cache
    DEATH_NS = 6,
    ID_RUN = 32, // ids that are taken while the next are fetched
};

bool wf_dies_by_batch(const wf_archetype *archetype) {
    // A prefab may be the source of another chunk's litter.
    return !archetype->in_hierarchy && !wf_archetype_has(archetype, WF_PREFAB);
}

bool wf_copies_by_batch(const wf_archetype *archetype) {
    for (const wf_slot *slot = archetype->slots; slot < archetype->slots + archetype->slot_count;
         slot++) {
        const wf_component *component = slot->component;
        if (component->kind == WEFT_KIND_SHARED ? component->type.entity_offsets.count > 0
                                                : !component->trivial)
            return false;
    }
    return !archetype->in_hierarchy;
}

void wf_turnover_count(wf_turnover *turnover) {
    uint32_t deaths = 0, dead_parents = 0;
    for (uint32_t word = 0; word < WF_MASK_WORDS; word++) {
        uint64_t both = turnover->dead[word] & turnover->parents[word];
        deaths += wf_count_bits(turnover->dead[word]);
        if (both) dead_parents += wf_count_bits(both);
    }
    turnover->deaths = deaths;
    turnover->reusable = deaths - dead_parents;
}

// Lists and pins the group. False if memory ran out.
static bool add_group(wf_turnover_plan *plan, wf_group *group) {
    if (group->mark < plan->groups.count && plan->groups.items[group->mark].group == group)
        return true;
    if (!WF_VEC_ADD(&plan->world->allocator, &plan->groups, (wf_turnover_group){group}))
        return false;
    group->mark = plan->groups.count - 1;
    group->pins++;
    return true;
}

static wf_turnover_group *group_of(const wf_turnover_plan *plan, const wf_group *group) {
    assert(plan->groups.items[group->mark].group == group);
    return &plan->groups.items[group->mark];
}

wf_turnover *wf_turnover_add(weft_world *world, wf_turnover_plan *plan, wf_turnover *turnover) {
    wf_chunk *chunk = turnover->chunk;
    wf_turnover *earlier = chunk ? wf_turnover_of(plan, chunk) : NULL;
    plan->world = world;
    if (earlier) {
        for (uint32_t word = 0; word < WF_MASK_WORDS; word++) {
            earlier->dead[word] |= turnover->dead[word];
            earlier->parents[word] |= turnover->parents[word];
        }
        wf_turnover_count(earlier);
        return earlier;
    }
    if (!WF_VEC_RESERVE(&world->allocator, &plan->by_chunk, wf_store_of(world)->chunks.count) ||
        (chunk && !add_group(plan, chunk->group)) ||
        !WF_VEC_ADD(&world->allocator, &plan->turnovers, turnover))
        return NULL;
    if (chunk) plan->by_chunk.items[chunk->id] = turnover;
    turnover->first_litter = turnover->last_litter = NULL;
    turnover->reused = 0;
    return turnover;
}

bool wf_turnover_add_litter(wf_turnover_plan *plan, wf_turnover *turnover, wf_litter *litter) {
    if (!add_group(plan, litter->group)) return false;
    litter->next = NULL;
    *(turnover->last_litter ? &turnover->last_litter->next : &turnover->first_litter) = litter;
    turnover->last_litter = litter;
    return true;
}

// Decides which newborn reuse rows, and where the others go. Returns how many those are. The counts
// of rows wrap only if that is more than a world can hold.
static uint64_t place_births(wf_turnover_plan *plan) {
    uint64_t appended = 0;
    plan->births = plan->deaths = 0;
    for (uint32_t i = 0; i < plan->turnovers.count; i++) {
        wf_turnover *turnover = plan->turnovers.items[i];
        const wf_group *home = turnover->chunk ? turnover->chunk->group : NULL;
        for (wf_litter *litter = turnover->first_litter; litter; litter = litter->next) {
            wf_turnover_group *target = group_of(plan, litter->group);
            uint32_t room = litter->group == home ? turnover->reusable - turnover->reused : 0;
            litter->reused = WF_MIN(litter->count, room);
            litter->first_row = litter->group->rows + target->appended;
            litter->first_born = (uint32_t)plan->births;
            turnover->reused += litter->reused;
            target->appended += litter->count - litter->reused;
            appended += litter->count - litter->reused;
            plan->births += litter->count;
        }
        plan->deaths += turnover->deaths;
        turnover->deaths -= turnover->reused;
        if (home) group_of(plan, home)->gaps += turnover->deaths;
    }
    return appended;
}

static weft_status reserve(wf_turnover_plan *plan) {
    weft_world *world = plan->world;
    WF_TRY(wf_table_reserve(world, place_births(plan)));
    size_t gaps = 0;
    for (uint32_t i = 0; i < plan->groups.count; i++) {
        const wf_turnover_group *of = &plan->groups.items[i];
        if (!wf_group_reserve(world, of->group, of->appended))
            return wf_no_room(world, "making room for births");
        gaps += of->gaps;
        plan->lists_born |= wf_is_observed(world, of->group->archetype, true);
    }
    const wf_table *table = &wf_store_of(world)->table;
    uint32_t known = plan->freed.count;
    if (known > table->free_count ||
        (known > 0 && plan->freed.items[known - 1] != table->free_head))
        plan->freed.count = 0;
    if (!WF_VEC_RESERVE(&world->allocator, &plan->freed, plan->freed.count + gaps) ||
        (plan->lists_born && !WF_VEC_RESERVE(&world->allocator, &plan->born, plan->births)))
        return wf_no_memory(world, "making room for births");
    return WEFT_OK;
}

static void observe_deaths(const wf_turnover_plan *plan) {
    for (uint32_t i = 0; i < plan->turnovers.count; i++) {
        const wf_turnover *turnover = plan->turnovers.items[i];
        if (!turnover->chunk || !wf_is_observed(plan->world, turnover->chunk->archetype, false))
            continue;
        uint16_t rows[WEFT_CHUNK_ROWS];
        for (uint32_t k = 0, count = wf_list_rows(turnover->dead, rows); k < count; k++)
            wf_observe_rows(plan->world, turnover->chunk, rows[k], 1, false);
    }
}

// Pops the guesses for ids that are about to be taken, and fetches those a run further down.
static void prefetch_ids(wf_turnover_plan *plan, uint32_t count) {
    const uint32_t *freed = plan->freed.items;
    uint32_t top = plan->freed.count, end = plan->freed.count -= WF_MIN(count, top);
    for (; top > WF_MAX(end, ID_RUN); top--)
        if (freed[top - ID_RUN - 1] < wf_store_of(plan->world)->table.used)
            __builtin_prefetch(wf_record_at(plan->world, freed[top - ID_RUN - 1]), 1);
}

static void give_ids(wf_turnover_plan *plan) {
    for (uint32_t i = 0; i < plan->turnovers.count; i++)
        for (wf_litter *litter = plan->turnovers.items[i]->first_litter; litter;
             litter = litter->next) {
            uint32_t end = litter->first_row + litter->count - litter->reused;
            for (uint32_t row = litter->first_row, length; row < end; row += length) {
                wf_row at = wf_group_row(litter->group, row);
                length = WF_MIN(wf_run_length(row, end), ID_RUN);
                prefetch_ids(plan, length);
                wf_table_take_run(plan->world, at.chunk, at.row, length);
            }
        }
}

// Item 0 gives out the ids. The rest go backwards, so as to start with the rows that systems
// touched last, and that are likeliest to be in cache.
static void bear(uint32_t begin, uint32_t end, void *user) {
    wf_turnover_plan *plan = user;
    if (begin == 0) give_ids(plan);
    for (uint32_t i = WF_MAX(begin, 1); i < end; i++)
        wf_turnover_bear(plan, plan->turnovers.items[plan->turnovers.count - i]);
}

static void name(uint32_t begin, uint32_t end, void *user) {
    const wf_turnover_plan *plan = user;
    for (uint32_t i = begin; i < end; i++) wf_turnover_name(plan, plan->turnovers.items[i]);
}

static void close_gaps(uint32_t begin, uint32_t end, void *user) {
    const wf_turnover_plan *plan = user;
    for (uint32_t i = begin; i < end; i++)
        if (plan->turnovers.items[i]->deaths > 0) wf_turnover_close(plan, plan->turnovers.items[i]);
}

// How many of a chunk's gaps lie before a row of its group.
static uint32_t gaps_before(const wf_turnover_plan *plan, const wf_chunk *chunk, uint32_t row) {
    const wf_turnover *turnover = wf_turnover_of(plan, chunk);
    if (!turnover || chunk->place > row / WEFT_CHUNK_ROWS) return 0;
    if (chunk->place < row / WEFT_CHUNK_ROWS) return turnover->deaths;
    uint32_t last = row % WEFT_CHUNK_ROWS / 64;
    uint32_t count = wf_count_bits(turnover->dead[last] & ((1ULL << row % 64) - 1));
    for (uint32_t word = 0; word < last; word++) count += wf_count_bits(turnover->dead[word]);
    return count;
}

// Shares out the live rows past each group's new end among the gaps before it. Returns how many
// gaps there are in all.
static uint32_t choose_fillers(const wf_turnover_plan *plan) {
    uint32_t gaps = 0;
    for (uint32_t i = 0; i < plan->groups.count; i++) {
        wf_turnover_group *of = &plan->groups.items[i];
        if (of->gaps == 0) continue;
        uint32_t end = of->group->rows - of->gaps;
        of->filler_chunk = end / WEFT_CHUNK_ROWS;
        of->passed = end % WEFT_CHUNK_ROWS - gaps_before(plan, wf_group_chunk(of->group, end), end);
    }
    for (uint32_t i = 0; i < plan->turnovers.count; i++) {
        wf_turnover *turnover = plan->turnovers.items[i];
        if (turnover->deaths == 0) continue;
        const wf_group *group = turnover->chunk->group;
        wf_turnover_group *of = group_of(plan, group);
        turnover->freed_before = gaps;
        gaps += turnover->deaths;
        turnover->fills = gaps_before(plan, turnover->chunk, group->rows - of->gaps);
        while (turnover->fills > 0) {
            const wf_chunk *chunk = group->chunks.items[of->filler_chunk];
            uint32_t live = chunk->count - gaps_before(plan, chunk, UINT32_MAX);
            if (of->passed < live) break;
            of->passed -= live;
            of->filler_chunk++;
        }
        turnover->filler_chunk = of->filler_chunk;
        turnover->passed = of->passed;
        of->passed += turnover->fills;
    }
    return gaps;
}

// Joins the turnovers' lists of records so that they are taken again in the order of their rows.
static void free_ids(const wf_turnover_plan *plan) {
    wf_table *table = &wf_store_of(plan->world)->table;
    for (uint32_t i = plan->turnovers.count; i-- > 0;) {
        const wf_turnover *turnover = plan->turnovers.items[i];
        if (turnover->deaths == 0) continue;
        wf_record_at(plan->world, turnover->last_freed)->location =
            table->free_count > 0 ? table->free_head : 0;
        table->free_head = turnover->first_freed;
        table->free_count += turnover->deaths;
        table->alive -= turnover->deaths;
    }
}

static void forget_chunks(wf_turnover_plan *plan) {
    for (uint32_t i = 0; i < plan->turnovers.count; i++) {
        const wf_chunk *chunk = plan->turnovers.items[i]->chunk;
        if (chunk) plan->by_chunk.items[chunk->id] = NULL;
    }
    plan->turnovers.count = 0;
}

weft_status wf_turnover_apply(wf_turnover_plan *plan) {
    weft_world *world = plan->world;
    assert(world->lock == WF_OPEN);
    WF_TRY(reserve(plan));
    if (plan->births + plan->deaths == 0) return WEFT_OK;
    if (wf_store_of(world)->observers > 0) observe_deaths(plan);
    bool named = plan->lists_born;
    for (uint32_t i = 0; i < plan->groups.count; i++) {
        wf_turnover_group *of = &plan->groups.items[i];
        of->group->mark = i; // an observer's calls may have used it
        wf_group_extend(world, of->group, of->appended);
        named |= of->group->archetype->refers;
    }
    uint32_t count = plan->turnovers.count;
    wf_spread(world, count + 1, plan->births * BIRTH_NS + plan->deaths, bear, plan);
    if (named && plan->births > 0) wf_spread(world, count, plan->births * BIRTH_NS, name, plan);
    plan->born.count = plan->lists_born ? (uint32_t)plan->births : 0;
    uint32_t gaps = choose_fillers(plan);
    plan->freed.count += gaps;
    wf_spread(world, count, (uint64_t)gaps * DEATH_NS, close_gaps, plan);
    free_ids(plan);
    forget_chunks(plan);
    for (uint32_t i = 0; i < plan->groups.count; i++) {
        const wf_turnover_group *of = &plan->groups.items[i];
        if (of->gaps > 0) wf_group_truncate(world, of->group, of->group->rows - of->gaps);
    }
    world->layout_version++;
    return WEFT_OK;
}

void wf_turnover_end(wf_turnover_plan *plan) {
    forget_chunks(plan);
    for (uint32_t i = 0; i < plan->groups.count; i++)
        wf_group_unpin(plan->world, plan->groups.items[i].group);
    plan->groups.count = 0;
}

void wf_turnover_plan_free(const weft_world *world, wf_turnover_plan *plan) {
    assert(plan->turnovers.count == 0 && plan->groups.count == 0);
    WF_VEC_FREE(&world->allocator, &plan->turnovers);
    WF_VEC_FREE(&world->allocator, &plan->by_chunk);
    WF_VEC_FREE(&world->allocator, &plan->groups);
    WF_VEC_FREE(&world->allocator, &plan->freed);
    WF_VEC_FREE(&world->allocator, &plan->born);
}
