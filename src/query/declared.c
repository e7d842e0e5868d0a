// Picks and indexes as terms of systems, and the n-th row of a query.
#include "query/declared.h"

#include "query/index/index.h"

#include <weft/rows.h>

static wf_query *query_of(const weft_world *world, uint64_t handle) {
    return wf_registry_find(&world->queries->registry, handle);
}

weft_status wf_declared_init(weft_world *world, wf_term *term, uint64_t handle, const char *owner) {
    term->handle = handle;
    if (term->kind == WEFT_TERM_INDEX) {
        const wf_index *index = wf_index_of(world, handle);
        if (!index) return wf_stale_handle(world, owner, "index");
        term->component = index->component;
        return WEFT_OK;
    }
    if (!query_of(world, handle)) return wf_stale_handle(world, owner, "query");
    term->name = wf_text_copy(&world->allocator, "a query");
    term->picked = wf_alloc(&world->allocator, sizeof *term->picked);
    return term->name && term->picked ? WEFT_OK : wf_no_memory(world, "copying terms");
}

void wf_declared_forget(const weft_world *world, const wf_term *term) {
    if (term->picked) wf_numbering_free(world, term->picked);
}

void wf_declared_free(const weft_world *world, const wf_term *term) {
    wf_free(&world->allocator, term->picked, sizeof *term->picked);
}

// The terms of a picked query whose components' enable bits choose its rows.
static uint64_t switching_terms(const wf_query *picked) {
    uint64_t terms = 0;
    WF_EACH_TERM(term, picked ? picked->switched : 0) {
        const wf_component *component = picked->terms[term].component;
        if (component && component->enableable) terms |= 1ULL << term;
    }
    return terms;
}

uint32_t wf_declared_extra_terms(const weft_world *world, const weft_term *terms, uint32_t count) {
    uint32_t extra = 0;
    for (uint32_t i = 0; i < count; i++)
        if (terms[i].kind == WEFT_TERM_PICK)
            extra += (uint32_t)__builtin_popcountll(
                switching_terms(query_of(world, terms[i].component.id)));
    return extra;
}

// A search checks what it finds against the rows if its keys are hashes.
static bool races_with_own_writes(const weft_world *world, const wf_query *query,
                                  const wf_term *term) {
    if (wf_keys_exact(&wf_index_of(world, term->handle)->member)) return false;
    for (const wf_term *other = query->terms; other < query->terms + query->term_count; other++)
        if (other->component == term->component && other->traits->uses == WF_USES_ROWS &&
            wf_term_writes(other))
            return true;
    return false;
}

weft_status wf_declared_complete(const weft_world *world, wf_query *query, const char *owner) {
    wf_term *next = query->terms + query->term_count;
    WF_EACH_TERM(at, query->declared) {
        const wf_term *term = &query->terms[at];
        if (term->kind == WEFT_TERM_INDEX && races_with_own_writes(world, query, term))
            return wf_fail(
                world, WEFT_ERROR_ACCESS,
                "%s writes %s, and reads an index on a field of it that is over 8 bytes: "
                "write it by command, or in another system",
                owner, wf_term_name(term));
        const wf_query *picked = term->picked ? query_of(world, term->handle) : NULL;
        WF_EACH_TERM(switching, switching_terms(picked)) {
            *--next = (wf_term){.kind = term->kind,
                                .traits = term->traits,
                                .component = picked->terms[switching].component};
        }
    }
    return WEFT_OK;
}

// Other systems may be using the query, but then it is up to date and nothing is written.
static bool number_rows(weft_world *world, wf_query *query, wf_numbering *numbering) {
    wf_mutex_lock(&world->mutex);
    bool refreshed = wf_query_refresh(world, query);
    wf_mutex_unlock(&world->mutex);
    return refreshed && wf_numbering_make(world, numbering, query);
}

// A query or an index that has gone is reported by the calls that would use it.
weft_status wf_declared_begin(weft_world *world, const wf_term *term, uint64_t now,
                              char clash[WF_MESSAGE_SIZE]) {
    if (term->picked) {
        wf_query *query = query_of(world, term->handle);
        term->picked->query = NULL;
        return !query || number_rows(world, query, term->picked) ? WEFT_OK : WEFT_ERROR_MEMORY;
    }
    wf_index *index = wf_index_of(world, term->handle);
    if (!index) return WEFT_OK;
    if (!wf_index_update(world, index, now)) return WEFT_ERROR_MEMORY;
    return wf_index_clash(world, index, clash) ? WEFT_ERROR_STATE : WEFT_OK;
}

void wf_refuse_undeclared(const weft_world *world, const char *call, const char *macro) {
    wf_fail(world, WEFT_ERROR_ACCESS,
            "%s reads the world while systems run: declare %s and call it from the system's own "
            "callback, or make the system exclusive",
            call, macro);
}

const wf_numbering *wf_declared_rows(const weft_world *world, weft_query query, const char *call) {
    const wf_term *term = query.id ? wf_declared_term(world, WEFT_TERM_PICK, query.id) : NULL;
    if (WF_LIKELY(term && term->picked->query)) return term->picked;
    if (term)
        wf_stale_handle(world, call, "query");
    else
        wf_refuse_undeclared(world, call, "WEFT_PICK");
    return NULL;
}

weft_entity weft_query_nth(weft_world *world, weft_query query, uint32_t n) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__)) return WEFT_NO_ENTITY;
    if (world->lock == WF_PARALLEL) {
        const wf_numbering *rows = wf_declared_rows(world, query, __func__);
        return rows ? wf_numbering_entity(rows, n) : WEFT_NO_ENTITY;
    }
    wf_query *found;
    return wf_query_get(world, query, __func__, &found) ? WEFT_NO_ENTITY
                                                        : wf_query_entity(found, n);
}
