// Reaching the components of other entities from a system.
#include "query/lookup.h"

#include <weft/accessor.h>

#define KIND(kind) (1U << WEFT_KIND_##kind)

typedef struct found {
    wf_run *run;
    wf_component *component;
    wf_row at;
    uint32_t slot;
} found;

weft_status wf_lookup_prepare(weft_world *world, wf_term *term) {
    wf_component *component = term->component;
    if (component->kind == WEFT_KIND_PLAIN && !term->aliases_writes)
        term->peeked_size = component->cell_size;
    return wf_shortcuts_complete(world, component);
}

bool wf_races_with_own_writes(wf_run *run, const wf_term *lookup) {
    WF_EACH_TERM(term, run->query->writes) {
        if (run->query->terms[term].component != lookup->component) continue;
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "a parallel pass looks up %s, which it also writes: use a serial pass",
                      wf_term_name(lookup));
        return true;
    }
    return false;
}

// False if the access is refused, or the entity is dead or lacks the component.
// Fills in the run and the component, unless the access is refused.
WF_INLINE bool permit(weft_batch *batch, uint32_t index, size_t size, bool write, uint32_t kinds,
                      const char *call, found *out) {
    wf_run *run = wf_trusted_run(batch);
    if (WF_UNLIKELY(!run)) run = wf_run_of(batch, call);
    if (!run) return false;
    bool of_target = wf_run_kind(run, index) == WEFT_TERM_READ_TARGET;
    const wf_term *term =
        of_target ? &run->query->terms[index] : wf_run_term(run, index, WEFT_TERM_LOOKUP, call);
    if (!term) return false;
    if (WF_UNLIKELY(!(kinds >> term->component->kind & 1))) {
        wf_run_refuse_kind(run, term, call);
        return false;
    }
    if (!wf_run_allows(run, term, size, write) || wf_lookup_races(run, term)) return false;
    *out = (found){run, term->component, .slot = WF_NO_SLOT};
    return true;
}

const wf_term *wf_lookup_term(weft_batch *batch, uint32_t term, size_t size, const char *call,
                              wf_run **run) {
    found place;
    if (!permit(batch, term, size, false, UINT32_MAX, call, &place)) return NULL;
    *run = place.run;
    return &place.run->query->terms[term];
}

WF_INLINE bool find(weft_batch *batch, uint32_t index, weft_entity entity, size_t size, bool write,
                    uint32_t kinds, const char *call, found *out) {
    if (!permit(batch, index, size, write, kinds, call, out)) return false;
    out->at = wf_row_of(out->run->scope.world, entity);
    if (out->at.chunk) out->slot = wf_slot_of(out->at.chunk->archetype, out->component->index);
    return out->slot != WF_NO_SLOT;
}

static void mark(const found *place) {
    wf_run_mark(place->run, &place->at.chunk->columns[place->slot]);
    // An exclusive system may search an index next. Its jobs may be here at the same time, and only
    // the sum matters, which is read after they are joined.
    if (WF_UNLIKELY(place->run->scope.world->lock == WF_OPEN))
        __atomic_fetch_add(&place->component->writes, 1, __ATOMIC_RELAXED);
}

WF_NOINLINE static const void *peek_fully(weft_batch *batch, uint32_t term, weft_entity entity,
                                          size_t size) {
    found place;
    if (!find(batch, term, entity, size, false, KIND(PLAIN) | KIND(SHARED), "weft_lookup_peek",
              &place))
        return NULL;
    return wf_cell(place.at.chunk, place.slot, place.at.row);
}

const void *weft_lookup_peek(weft_batch *batch, uint32_t term, weft_entity entity, size_t size) {
    const wf_run *run = wf_trusted_run(batch);
    if (WF_LIKELY(run && term < batch->internal.term_count)) {
        const wf_term *of = &run->query->terms[term];
        if (WF_LIKELY(of->peeked_size == size && size != 0)) {
            const wf_record *record = wf_record_of(run->scope.world, entity);
            if (!record) return NULL;
            const char *values = of->component->shortcuts.values[record->location >> WF_ROW_BITS];
            return WF_LIKELY(values) ? values + size * (record->location % WEFT_CHUNK_ROWS) : NULL;
        }
    }
    return peek_fully(batch, term, entity, size);
}

void *weft_lookup_edit(weft_batch *batch, uint32_t term, weft_entity entity, size_t size) {
    found place;
    if (!find(batch, term, entity, size, true, KIND(PLAIN), __func__, &place)) return NULL;
    mark(&place);
    return wf_cell(place.at.chunk, place.slot, place.at.row);
}

bool weft_lookup_get(weft_batch *batch, uint32_t term, weft_entity entity, void *out, size_t size) {
    found place;
    if (!find(batch, term, entity, size, false, KIND(PLAIN) | KIND(SPLIT) | KIND(SHARED), __func__,
              &place))
        return false;
    if (!out) {
        wf_scope_fail(&place.run->scope, WEFT_ERROR_ARGUMENT, "%s: out is NULL", __func__);
        return false;
    }
    wf_row_read(place.at.chunk, place.slot, place.at.row, out);
    return true;
}

uint32_t wf_lookup_gather(weft_batch *batch, uint32_t term, const wf_gathering *list, size_t size,
                          const char *call) {
    found place;
    if (!permit(batch, term, size, false, KIND(PLAIN) | KIND(SPLIT) | KIND(SHARED), call, &place) ||
        list->count == 0)
        return 0;
    if (list->entities && list->out)
        return wf_gather_entities(place.run->scope.world, place.component, list);
    wf_scope_fail(&place.run->scope, WEFT_ERROR_ARGUMENT, "%s: %s is NULL", call,
                  list->out ? "entities" : "out");
    return 0;
}

uint32_t weft_lookup_gather(weft_batch *batch, uint32_t term, const weft_entity *entities,
                            uint32_t count, void *out, size_t size) {
    return wf_lookup_gather(batch, term, &(wf_gathering){entities, count, out}, size, __func__);
}

bool weft_lookup_set(weft_batch *batch, uint32_t term, weft_entity entity, const void *data,
                     size_t size) {
    found place;
    if (!find(batch, term, entity, 0, true, KIND(PLAIN) | KIND(SPLIT) | KIND(BUFFER), __func__,
              &place))
        return false;
    const weft_world *world = place.run->scope.world;
    const wf_component *component = place.component;
    // This may be one of the system's jobs, which are in no scope.
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &place.run->scope;
    wf_value value;
    weft_status status = wf_value_check(
        world, &(weft_value){wf_component_handle(world, component), data, size}, __func__, &value);
    if (status == WEFT_OK && component->trivial) {
        wf_row_write(place.at.chunk, place.slot, place.at.row, data ? data : component->defaults);
    } else if (status == WEFT_OK) {
        status = wf_cell_assign(world, component, wf_cell(place.at.chunk, place.slot, place.at.row),
                                data, value.size);
        if (status != WEFT_OK) wf_cell_failed(world, component, status);
    }
    *slot = outer;
    if (status == WEFT_OK) mark(&place);
    return status == WEFT_OK;
}

weft_span weft_lookup_span(weft_batch *batch, uint32_t term, weft_entity entity, size_t size) {
    found place;
    if (!find(batch, term, entity, size, false, KIND(BUFFER), __func__, &place))
        return (weft_span){0};
    return wf_buffer_span(place.component, wf_cell(place.at.chunk, place.slot, place.at.row));
}

weft_status weft_lookup_enable(weft_batch *batch, uint32_t term, weft_entity entity, bool enabled) {
    found place = {0};
    bool has = find(batch, term, entity, 0, true, UINT32_MAX, __func__, &place);
    if (!place.run) return WEFT_ERROR_ACCESS;
    const weft_world *world = place.run->scope.world;
    WF_TRY(wf_check_enableable(world, place.component));
    if (!place.at.chunk) return wf_dead_entity(world, entity, __func__);
    if (!has) return wf_lacks(world, place.at, place.component);
    if (place.run->commands.view)
        return wf_scope_fail(&place.run->scope, WEFT_ERROR_ACCESS,
                             "%s: enable bits are state, which a view may not change", __func__);
    if (place.run->woken) return WEFT_ERROR_ACCESS;
    mark(&place);
    wf_note_switch(place.at.chunk, place.slot, place.at.row, enabled, wf_run_change(place.run));
    wf_row_enable(&place.at.chunk->columns[place.slot], place.at.row, enabled);
    return WEFT_OK;
}

bool weft_lookup_enabled(weft_batch *batch, uint32_t term, weft_entity entity) {
    found place;
    return find(batch, term, entity, 0, false, UINT32_MAX, __func__, &place) &&
           wf_row_enabled(&place.at.chunk->columns[place.slot], place.at.row);
}
