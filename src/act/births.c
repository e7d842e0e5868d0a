// Recording a batch's births and deaths.
//
// They are kept by row, for store/rows_turnover.h. Those that need more than bytes copied, or whose
// rows may move before the phase ends, are kept by id and made one by one. Which way they go
// follows from the state and the systems alone, never from observers or threads.
//
//   a litter   | wf_kept_litter | wf_litter_columns | parents | column | column | room for more |
#include "act/acts.h"
#include "store/links/linked.h"

// NULL, with a report, if memory ran out.
static wf_batch_turnover *open_turnover(wf_run *run) {
    const weft_world *world = run->scope.world;
    wf_acts *acts = run->query->acts;
    uint32_t stream = run->commands.index;
    assert(stream < acts->turnovers.count || !run->per_batch);
    wf_batch_turnover *turnover = NULL;
    if (stream < acts->turnovers.count || wf_acts_reserve(world, acts, stream + 1)) {
        wf_batch_turnover **own = &acts->turnovers.items[stream];
        if (!*own) *own = wf_alloc(&world->allocator, sizeof **own);
        turnover = *own;
    }
    if (!turnover) {
        wf_no_memory(world, "recording births or deaths");
    } else if (!turnover->used) {
        // Only playback reads this, after the phase's jobs have been joined.
        if (!__atomic_load_n(&acts->used, __ATOMIC_RELAXED))
            __atomic_store_n(&acts->used, true, __ATOMIC_RELAXED);
        turnover->used = true;
        turnover->last_litter = SIZE_MAX;
        turnover->litter_bytes = turnover->destroyed.count = 0;
        turnover->rows = (wf_turnover){run->chunk};
    }
    return turnover;
}

// Whether the batch's rows will still be where they are, and are those of its turnover.
static bool rows_hold(const wf_run *run, const wf_batch_turnover *turnover) {
    return !run->query->acts->rows_may_move && turnover->rows.chunk == run->chunk;
}

// Whether an entity's death is more than its row and its record.
static bool needs_own_death(const weft_world *world, weft_entity entity) {
    return entity.id >> 32 == UINT32_MAX || // its record retires
           wf_is_linked(world, entity);
}

// Moves the deaths that must be made one by one from the mask to the list.
static bool set_aside(const wf_run *run, wf_batch_turnover *turnover, uint64_t *dead) {
    const weft_world *world = run->scope.world;
    const weft_entity *entities = run->chunk->entities;
    bool all = !rows_hold(run, turnover) || !wf_dies_by_batch(run->chunk->archetype);
    uint32_t before = turnover->destroyed.count;
    for (uint32_t word = 0; word < WF_MASK_WORDS; word++)
        for (uint64_t bits = dead[word]; bits; bits &= bits - 1) {
            weft_entity entity = entities[word * 64 + (uint32_t)__builtin_ctzll(bits)];
            if (WF_LIKELY(!all && !needs_own_death(world, entity))) continue;
            dead[word] ^= bits & -bits;
            if (WF_VEC_ADD(&world->allocator, &turnover->destroyed, entity)) continue;
            turnover->destroyed.count = before;
            return false;
        }
    return true;
}

weft_status weft_batch_deaths(weft_batch *batch, uint32_t term, const bool *dies) {
    wf_run *run = wf_acting_run(batch, term, WEFT_TERM_DEATHS, __func__);
    if (!run) return batch && batch->internal.run ? WEFT_ERROR_ACCESS : WEFT_ERROR_ARGUMENT;
    if (!wf_acts_need_rows(run, __func__)) return WEFT_ERROR_ACCESS;
    WF_TRY(wf_require(run->scope.world, dies, __func__, "dies"));
    uint64_t dead[WF_MASK_WORDS];
    if (!wf_gather_flags(batch, dies, dead)) return WEFT_OK;
    wf_batch_turnover *turnover = open_turnover(run);
    if (!turnover) return WEFT_ERROR_MEMORY;
    if (!set_aside(run, turnover, dead)) return wf_no_memory(run->scope.world, "recording deaths");
    for (uint32_t word = 0; word < WF_MASK_WORDS; word++) turnover->rows.dead[word] |= dead[word];
    wf_turnover_count(&turnover->rows);
    return WEFT_OK;
}

static const char *fault_of(const wf_run *run, const weft_births_desc *desc) {
    if (!desc) return "desc is NULL";
    if ((desc->breeds != NULL) + (desc->parents != NULL) + (desc->prefab.id != 0) > 1)
        return "give at most one of `breeds`, `parents` and `prefab`";
    if (desc->breeds && desc->count > 0) return "`breeds` decides the count, so leave that zero";
    for (uint32_t i = 0; desc->parents && i < desc->count; i++)
        if (desc->parents[i] >= run->batch->count)
            return "a parent is past the batch's rows: give rows of the batch, not entities";
    if (!desc->prefab.id) return NULL;
    wf_row at = wf_row_of(run->scope.world, desc->prefab);
    if (!at.chunk || !wf_archetype_has(at.chunk->archetype, WF_PREFAB))
        return "the prefab must be alive and have WEFT_PREFAB: copy others with weft_defer_spawn";
    return run->query->hides_prefabs ? NULL : "a system that matches prefabs may not copy one";
}

// Makes room for a litter, whose parents are the caller's to write. NULL, with a report, on
// failure.
static wf_kept_litter *add_litter(wf_run *run, wf_batch_turnover *turnover, uint32_t count,
                                  size_t parent_size) {
    const wf_acts *acts = run->query->acts;
    size_t columns = wf_count_bits(acts->newborn_columns), align = acts->newborn_align;
    size_t parents = sizeof(wf_kept_litter) + columns * sizeof(wf_litter_column);
    uint64_t values = wf_round_up_64(parents + (uint64_t)count * parent_size, align);
    uint64_t size =
        wf_round_up_64(values + (uint64_t)count * acts->newborn_size + columns * align, align);
    size_t at = turnover->litter_bytes;
    if (!wf_bytes_reserve(&run->scope.world->allocator, &turnover->litters, at + size, align, at)) {
        wf_no_memory(run->scope.world, "recording births");
        return NULL;
    }
    turnover->last_litter = at;
    turnover->litter_bytes = at + (size_t)size;
    wf_kept_litter *kept = (wf_kept_litter *)(turnover->litters.data + at);
    *kept = (wf_kept_litter){
        {.count = count, .columns = sizeof *kept, .parents = parent_size ? parents : 0},
        (size_t)size,
        (size_t)values};
    return kept;
}

// Whether any parent of a litter that is kept by row has links for its copies to get.
static bool passes_on_links(const weft_world *world, const wf_litter *litter) {
    if (wf_store_of(world)->links.count == 0) return false;
    const uint16_t *rows = (const uint16_t *)((const char *)litter + litter->parents);
    for (uint32_t i = 0; i < litter->count; i++)
        if (wf_has_links(world, litter->source.chunk->entities[rows[i]], WEFT_TO_TARGETS))
            return true;
    return false;
}

// Whether copies of the source are more than bytes in new rows.
static bool needs_own_births(const wf_run *run, const wf_batch_turnover *turnover, wf_row source,
                             bool by_parents) {
    if (!rows_hold(run, turnover) || !run->query->acts->plain_newborn) return true;
    if (!source.chunk) return false;
    if (!wf_copies_by_batch(source.chunk->archetype)) return true;
    return by_parents ? !wf_dies_by_batch(source.chunk->archetype)
                      : wf_has_links(run->scope.world, source.chunk->entities[source.row],
                                     WEFT_TO_TARGETS);
}

static void write_parents(const wf_run *run, const weft_births_desc *desc, const uint64_t *breeds,
                          wf_turnover *rows, wf_kept_litter *kept) {
    char *out = (char *)kept + kept->litter.parents;
    uint16_t listed[WEFT_CHUNK_ROWS];
    if (desc->breeds) wf_list_rows(breeds, kept->by_id ? listed : (uint16_t *)out);
    for (uint32_t i = 0; (kept->by_id || desc->parents) && i < kept->litter.count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the count is that of the mask
        uint32_t row = desc->parents ? run->batch->internal.row + desc->parents[i] : listed[i];
        if (kept->by_id) {
            ((weft_entity *)out)[i] = run->chunk->entities[row];
        } else {
            ((uint16_t *)out)[i] = (uint16_t)row;
            rows->parents[row / 64] |= 1ULL << row % 64;
        }
    }
    if (kept->by_id) return;
    for (uint32_t word = 0; desc->breeds && word < WF_MASK_WORDS; word++)
        rows->parents[word] |= breeds[word];
    if (rows->deaths > 0) wf_turnover_count(rows);
}

// Returns the count, or zero with a report.
static uint32_t count_births(wf_run *run, const weft_births_desc *desc, uint64_t *breeds) {
    static const char call[] = "weft_batch_births";
    if (desc && desc->count > WEFT_MAX_ENTITIES) {
        wf_scope_fail(&run->scope, WEFT_ERROR_LIMIT, "%s: %u births are past the limit of %d", call,
                      desc->count, WEFT_MAX_ENTITIES);
        return 0;
    }
    if (desc && (desc->breeds || desc->parents) && !wf_acts_need_rows(run, call)) return 0;
    const char *fault = fault_of(run, desc);
    if (fault) wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT, "%s: %s", call, fault);
    if (fault || !desc) return 0;
    uint32_t count = desc->count;
    if (desc->breeds && wf_gather_flags(run->batch, desc->breeds, breeds))
        for (uint32_t word = 0; word < WF_MASK_WORDS; word++) count += wf_count_bits(breeds[word]);
    return count;
}

// After a call that added nothing, WEFT_NEWBORN must not reach the litter before.
static void close_last_litter(const wf_run *run) {
    const wf_acts *acts = run->query->acts;
    uint32_t stream = run->commands.index;
    if (stream < acts->turnovers.count && acts->turnovers.items[stream])
        acts->turnovers.items[stream]->last_litter = SIZE_MAX;
}

uint32_t weft_batch_births(weft_batch *batch, uint32_t term, const weft_births_desc *desc) {
    wf_run *run = wf_acting_run(batch, term, WEFT_TERM_BIRTHS, __func__);
    if (!run) return 0;
    close_last_litter(run);
    uint64_t breeds[WF_MASK_WORDS];
    uint32_t count = count_births(run, desc, breeds);
    wf_batch_turnover *turnover = count > 0 ? open_turnover(run) : NULL;
    if (!turnover) return 0;
    bool by_parents = desc->breeds || desc->parents;
    wf_row source = by_parents ? (wf_row){run->chunk} : wf_row_of(run->scope.world, desc->prefab);
    bool by_id = needs_own_births(run, turnover, source, by_parents);
    size_t parent_size = by_id ? sizeof(weft_entity) : sizeof(uint16_t);
    wf_kept_litter *kept = add_litter(run, turnover, count, by_parents ? parent_size : 0);
    if (!kept) return 0;
    kept->litter.source = source;
    kept->prefab = desc->prefab;
    kept->by_id = by_id;
    if (by_parents) write_parents(run, desc, breeds, &turnover->rows, kept);
    kept->some_linked = by_parents && !by_id && passes_on_links(run->scope.world, &kept->litter);
    if (by_id || kept->some_linked)
        __atomic_store_n(&run->query->acts->spawns_by_id, true, __ATOMIC_RELAXED); // as `used`
    return count;
}

// NULL if the batch's last weft_batch_births added nothing.
static wf_kept_litter *last_litter(const wf_run *run) {
    const wf_acts *acts = run->query->acts;
    uint32_t stream = run->commands.index;
    const wf_batch_turnover *turnover =
        acts && stream < acts->turnovers.count ? acts->turnovers.items[stream] : NULL;
    if (!turnover || !turnover->used || turnover->last_litter >= turnover->litter_bytes)
        return NULL;
    return (wf_kept_litter *)(turnover->litters.data + turnover->last_litter);
}

static void copy_sources(const weft_world *world, const wf_kept_litter *kept,
                         const wf_component *component, char *values) {
    const wf_litter *litter = &kept->litter;
    const char *parents = (const char *)kept + litter->parents;
    wf_row at = litter->source;
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component->index) : WF_NO_SLOT;
    for (uint32_t i = 0; i < litter->count; i++, values += component->type.size) {
        if (litter->parents && kept->by_id)
            at = wf_row_of_live(world, ((const weft_entity *)parents)[i]);
        else if (litter->parents)
            at.row = ((const uint16_t *)parents)[i];
        if (slot == WF_NO_SLOT)
            wf_copy(values, component->defaults, component->type.size);
        else
            wf_row_read(at.chunk, slot, at.row, values);
    }
}

static bool may_write_newborn(wf_run *run, uint32_t index, size_t size, const wf_litter *litter) {
    static const char call[] = "WEFT_NEWBORN";
    bool column = wf_run_kind(run, index) == WEFT_TERM_COLUMN;
    const wf_term *term =
        wf_run_term(run, index, column ? WEFT_TERM_COLUMN : WEFT_TERM_BORN_WITH, call);
    if (!term || !wf_run_allows(run, term, size, false)) return false;
    const char *fault = NULL;
    if (!run->query->acts || !run->query->acts->turns_over)
        fault = "the system has no births: declare WEFT_BIRTHS";
    else if (!(run->query->acts->newborn_columns >> index & 1))
        fault = "it is not a plain or split component without hooks";
    else if (litter && column &&
             (!litter->parents ||
              !wf_archetype_has(litter->source.chunk->archetype, term->component->index)))
        fault = "they are not copies of rows that have it: declare it with WEFT_BORN_WITH";
    if (fault)
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS, "%s cannot give the newborn's %s, since %s",
                      call, wf_term_name(term), fault);
    return !fault;
}

void *weft_batch_newborn(weft_batch *batch, uint32_t term, size_t size) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return NULL;
    wf_kept_litter *kept = last_litter(run);
    wf_litter *litter = kept ? &kept->litter : NULL;
    if (!may_write_newborn(run, term, size, litter) || !kept) {
        size_t count = kept ? litter->count : 1, each = size ? size : WEFT_MAX_COMPONENT_SIZE;
        return each > SIZE_MAX / count ? NULL : wf_throwaway_take(run->throwaway, count * each);
    }
    wf_component *component = run->query->terms[term].component;
    wf_litter_column *columns = (wf_litter_column *)((char *)kept + litter->columns);
    for (uint32_t i = 0; i < litter->column_count; i++)
        if (columns[i].component == component) return (char *)kept + columns[i].offset;
    char *values = (char *)kept + kept->free;
    columns[litter->column_count++] = (wf_litter_column){component, kept->free};
    kept->free +=
        wf_round_up((size_t)litter->count * component->type.size, run->query->acts->newborn_align);
    copy_sources(run->scope.world, kept, component, values);
    return values;
}
