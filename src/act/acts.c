// Checking a system's acting terms, and what each of its runs does for them.
#include "act/acts.h"

static weft_combine combine_of(const wf_term *term) {
    return (weft_combine)(term->flags >> WEFT_COMBINE_SHIFT_ & 7);
}

// The described field that has a scalar at this offset, or NULL.
static const weft_field *field_at(const wf_type *type, size_t offset) {
    for (const weft_field *field = type->fields.items;
         field < type->fields.items + type->fields.count; field++) {
        size_t size = WEFT_SCALAR_SIZE(field->scalar);
        if (offset >= field->offset && offset < field->offset + size * field->count &&
            (offset - field->offset) % size == 0)
            return field;
    }
    return NULL;
}

// This and the next three return what is wrong with the term, or NULL.
static const char *find_field(wf_act *act, const weft_field **field) {
    const wf_component *component = act->term->component;
    if (component->managed || !wf_kind_of(component->kind)->struct_per_row)
        return "needs a plain or split component of your own";
    *field = field_at(&component->type, act->term->size);
    if (!*field) return "needs a member that is a described field: add it to the fields";
    act->number = (wf_lane){(uint32_t)act->term->size, WEFT_SCALAR_SIZE((*field)->scalar)};
    act->stride = component->kind == WEFT_KIND_SPLIT ? act->number.size : component->type.size;
    return NULL;
}

static const char *describe_array(wf_act *act, weft_scalar scalar) {
    if (act->term->size >= WEFT_NO_CELL) return "has more cells than 32 bits can number";
    act->stride = act->number.size = WEFT_SCALAR_SIZE(scalar);
    act->cells = (char *)act->term->address;
    act->cell_count = (uint32_t)act->term->size;
    return NULL;
}

static const char *describe_scatter(const wf_query *query, wf_act *act) {
    const wf_term *term = act->term;
    const weft_field *field = NULL;
    weft_scalar scalar = (weft_scalar)(term->flags >> WEFT_SCALAR_SHIFT_);
    const char *fault = term->component ? find_field(act, &field) : describe_array(act, scalar);
    if (fault) return fault;
    if (field) scalar = field->scalar;
    act->combine = wf_combiner(scalar, combine_of(term));
    if (!act->combine)
        return "needs a weft_combine and a number to combine into, an integer for WEFT_COMBINE_OR";
    wf_scalar_constants(scalar, combine_of(term), &act->one, &act->fresh);
    if (field)
        memcpy(&act->fresh, (const char *)term->component->defaults + term->size, act->number.size);
    act->trays.item_size = act->number.size <= 4 ? 8 : 16;
    for (const wf_term *other = query->terms; other < query->terms + query->term_count; other++) {
        bool other_number = field && other->kind == term->kind && other->size != term->size;
        act->seen |= other != term && !other_number &&
                     wf_term_resource_key(other) == wf_term_resource_key(term);
    }
    return NULL;
}

static const char *describe_claim(const wf_query *query, wf_act *act) {
    const weft_field *field = NULL;
    const char *fault = find_field(act, &field);
    if (fault) return fault;
    if (field->scalar != WEFT_U32) return "needs a WEFT_U32 field for the rank";
    act->counts = field->count == 2 && field->offset == act->number.offset;
    act->trays.item_size = sizeof(wf_claim);
    for (const wf_term *other = query->terms; other < query->terms + query->term_count; other++)
        if (other->component == act->term->component && other->traits->reaches_any_row)
            return "writes ranks while other batches look it up: keep the rank in a component of "
                   "its own";
    return NULL;
}

static void describe_newborn(wf_acts *acts, uint32_t index) {
    const wf_term *term = &acts->query->terms[index];
    const wf_component *component = term->component;
    if (term->kind == WEFT_TERM_BORN_WITH) {
        acts->born_with |= 1ULL << index;
        acts->plain_newborn &= component->trivial;
    }
    if (!component->trivial || component->managed || component->type.size == 0) return;
    acts->newborn_columns |= 1ULL << index;
    acts->newborn_size += component->type.size;
    acts->newborn_align = WF_MAX(acts->newborn_align, component->type.align);
}

static const char *describe(wf_acts *acts, uint32_t index, bool has_births) {
    wf_act *act = &acts->terms[index];
    const wf_term *term = act->term;
    if (term->traits->scatters) {
        acts->scatters |= 1ULL << index;
        return describe_scatter(acts->query, act);
    }
    if (term->kind == WEFT_TERM_CLAIM) {
        acts->claims |= 1ULL << index;
        return describe_claim(acts->query, act);
    }
    if (term->kind == WEFT_TERM_BORN_WITH && !has_births) return "needs a WEFT_BIRTHS term too";
    if (term->kind == WEFT_TERM_BORN_WITH && term->component->managed)
        return "cannot be given at birth: use weft_defer_spawn with a parent";
    if (term->kind == WEFT_TERM_BORN_WITH || term->traits->gives_column)
        describe_newborn(acts, index);
    acts->turns_over |= term->kind == WEFT_TERM_BIRTHS || term->kind == WEFT_TERM_DEATHS;
    return NULL;
}

weft_status wf_acts_init(weft_world *world, wf_query *query, const char *system) {
    bool any = false, has_births = false;
    for (uint32_t i = 0; i < query->term_count; i++) {
        any |= query->terms[i].traits->acts;
        has_births |= query->terms[i].kind == WEFT_TERM_BIRTHS;
    }
    if (!any) return WEFT_OK;
    wf_acts *acts = query->acts =
        wf_alloc(&world->allocator, sizeof *acts + query->term_count * sizeof(wf_act));
    if (!acts) return wf_no_memory(world, "adding a system");
    *acts = (wf_acts){query, system, .terms = (wf_act *)(acts + 1), .plain_newborn = true,
                      .newborn_align = WF_PLAIN_ALIGN};
    for (uint32_t i = 0; i < query->term_count; i++) {
        acts->terms[i] = (wf_act){&query->terms[i], world};
        const char *fault = describe(acts, i, has_births);
        if (fault)
            return wf_fail(world, WEFT_ERROR_ARGUMENT, "system \"%s\": term %u, for %s, %s", system,
                           i, wf_term_name(&query->terms[i]), fault);
    }
    return WEFT_OK;
}

void wf_acts_shrink(const weft_world *world, wf_acts *acts) {
    if (!acts) return;
    const weft_allocator *allocator = &world->allocator;
    WF_EACH_TERM(index, acts->scatters | acts->claims) {
        wf_act *act = &acts->terms[index];
        wf_trays_free(world, &act->trays);
        WF_VEC_FREE(allocator, &act->columns);
        wf_bytes_free(allocator, &act->mirror.entries);
        act->mirror = (wf_mirror){0};
        for (uint32_t i = 0; i < act->rooms.capacity; i++)
            wf_bytes_free(allocator, &act->rooms.items[i]);
        WF_VEC_FREE(allocator, &act->rooms);
    }
    for (uint32_t i = 0; i < acts->turnovers.capacity; i++) {
        wf_batch_turnover *turnover = acts->turnovers.items[i];
        if (!turnover) continue;
        wf_bytes_free(allocator, &turnover->litters);
        WF_VEC_FREE(allocator, &turnover->destroyed);
        wf_free(allocator, turnover, sizeof *turnover);
    }
    WF_VEC_FREE(allocator, &acts->turnovers);
}

void wf_acts_free(const weft_world *world, wf_acts *acts) {
    if (!acts) return;
    wf_acts_shrink(world, acts);
    wf_free(&world->allocator, acts, sizeof *acts + acts->query->term_count * sizeof(wf_act));
}

bool wf_acts_begin(wf_acts *acts, uint64_t change) {
    WF_EACH_TERM(index, acts->scatters | acts->claims) {
        wf_act *act = &acts->terms[index];
        act->change = change;
        if (!(acts->claims >> index & 1 ? wf_claims_begin(act, acts->query->matches.total.rows)
                                        : wf_scatter_begin(act)))
            return false;
    }
    WF_EACH_TERM(index, acts->scatters) {
        if (acts->terms[index].direct) wf_scatter_reset(&acts->terms[index]);
    }
    return true;
}

bool wf_acts_reserve(const weft_world *world, wf_acts *acts, uint32_t streams) {
    WF_EACH_TERM(index, acts->scatters | acts->claims) {
        if (!wf_trays_reserve(world, &acts->terms[index].trays, streams)) return false;
    }
    if (!acts->turns_over) return true;
    if (!WF_VEC_RESERVE(&world->allocator, &acts->turnovers, streams)) return false;
    acts->turnovers.count = streams;
    return true;
}

bool wf_acts_settle(wf_acts *acts) {
    bool ranked = true;
    WF_EACH_TERM(index, acts->claims) ranked &= wf_claims_settle(&acts->terms[index]);
    WF_EACH_TERM(index, acts->scatters) wf_scatter_reset(&acts->terms[index]);
    WF_EACH_TERM(index, acts->scatters) wf_scatter_settle(&acts->terms[index]);
    return ranked;
}

wf_run *wf_acting_run(weft_batch *batch, uint32_t term, weft_term_kind kind, const char *call) {
    wf_run *run = wf_trusted_run(batch);
    if (WF_UNLIKELY(!run)) run = wf_run_of(batch, call);
    if (!run || !wf_run_term(run, term, kind, call)) return NULL;
    if (WF_LIKELY(!run->read_only)) return run;
    wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                  "%s: a condition may only read: call it from the system's own callback", call);
    return NULL;
}

bool wf_acts_need_rows(wf_run *run, const char *call) {
    if (!run->chunk)
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "%s needs a batch with rows: go through them with weft_batch_each", call);
    return run->chunk != NULL;
}

bool wf_gather_flags(const weft_batch *batch, const void *flags, uint64_t mask[WF_MASK_WORDS]) {
    uint64_t any = 0;
    memset(mask, 0, WF_MASK_WORDS * sizeof *mask);
    for (uint32_t first = 0; first < batch->count; first += 64) {
        uint64_t eights[8] = {0}, bits = 0;
        if (batch->count - first >= 64)
            memcpy(eights, (const char *)flags + first, 64);
        else
            memcpy(eights, (const char *)flags + first, batch->count - first);
        // The product has the low bit of each byte in its top byte.
        for (uint32_t i = 0; i < 8; i++)
            bits |= (eights[i] & 0x0101010101010101) * 0x0102040810204080 >> 56 << 8 * i;
        if (batch->mask) bits &= batch->mask[first / 64];
        uint32_t row = batch->internal.row + first;
        mask[row / 64] |= bits << row % 64;
        if (row % 64 != 0 && row / 64 + 1 < WF_MASK_WORDS)
            mask[row / 64 + 1] |= bits >> (64 - row % 64);
        any |= bits;
    }
    return any != 0;
}
