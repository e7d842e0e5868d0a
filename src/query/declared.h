// Terms by which a system declares a query to pick from, or an index to search.
//
// The calls that use them take the world, as they do outside systems, and find the term through the
// thread's scope.
#ifndef WF_QUERY_DECLARED_H
#define WF_QUERY_DECLARED_H

#include "query/numbering.h"
#include "query/run.h"

/// Fills in a term whose handle is a query's or an index's.
weft_status wf_declared_init(weft_world *world, wf_term *term, uint64_t handle, const char *owner);
void wf_declared_forget(const weft_world *world, const wf_term *term);
void wf_declared_free(const weft_world *world, const wf_term *term);

/// A pick depends on the enable bits that its query looks at, so it brings one more term for each
/// such component. They follow the terms that were given. This is how many there will be.
uint32_t wf_declared_extra_terms(const weft_world *world, const weft_term *terms, uint32_t count);

/// Fills those in, and refuses an index that would race.
weft_status wf_declared_complete(const weft_world *world, wf_query *query, const char *owner);

/// Gets a term ready as its system's turn comes. `now` is the system's change number. A clash gives
/// WEFT_ERROR_STATE and its text, and the system may still run. It reports nothing.
weft_status wf_declared_begin(weft_world *world, const wf_term *term, uint64_t now,
                              char clash[WF_MESSAGE_SIZE]);

/// The term of the system whose callback this thread is in, or NULL. Systems must be running, since
/// only then is every scope that names a system a run.
WF_INLINE const wf_term *wf_declared_term(const weft_world *world, weft_term_kind kind,
                                          uint64_t handle) {
    assert(world->lock == WF_PARALLEL);
    const wf_scope *scope = *wf_scope_slot();
    if (WF_UNLIKELY(!scope || scope->world != world || !scope->system)) return NULL;
    const wf_query *query = ((const wf_run *)scope)->query;
    WF_EACH_TERM(term, query->declared) {
        if (query->terms[term].handle == handle && query->terms[term].kind == kind)
            return &query->terms[term];
    }
    return NULL;
}

/// `macro` is the term that the system lacks.
void wf_refuse_undeclared(const weft_world *world, const char *call, const char *macro)
    __attribute__((cold));

/// The rows that the calling system picks among. NULL, with the error, if it declared no such pick.
const wf_numbering *wf_declared_rows(const weft_world *world, weft_query query, const char *call);

#endif
