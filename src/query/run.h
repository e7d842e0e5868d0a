// The private half of a batch: one thread's way through some of a query's entries.
#ifndef WF_QUERY_RUN_H
#define WF_QUERY_RUN_H

#include "message/inbox.h"
#include "query/query.h"

enum { WF_INBOX_CURSORS = 4 };

typedef struct wf_run {
    wf_scope scope; // first, so that its report function can find the run
    weft_batch *batch;
    weft_commands commands;
    wf_query *query;
    void *owner; // the system, or the iterator
    weft_column_ *columns;
    wf_chunk *chunk; // NULL while the batch has no rows
    wf_entry entry;
    uint64_t change; // that writes are marked with; for a view, their stamp
    bool per_batch;  // other batches of this system may be running
    bool read_only;  // in a condition
    bool in_loop;    // a plain one, whose body may do anything to the world
    bool woken;      // only by a reset transient value, so it must leave the state alone
    uint8_t cursor_terms[WF_INBOX_CURSORS]; // one more than the term that has each; zero if none
    wf_throwaway **throwaway;
    uint64_t mask[WF_MASK_WORDS];
    wf_inbox_cursor *cursors; // WF_INBOX_CURSORS of them, by term modulo that; only for a system
} wf_run;

/// Marks a batch's written columns as changed.
WF_INLINE void wf_entry_touch(const wf_query *query, const wf_entry *entry, uint64_t change,
                              uint64_t epoch) {
    const uint8_t *slots = entry->slots;
    WF_EACH_TERM(term, query->marked) {
        if (slots[term] == WF_NO_SLOT) continue;
        wf_column *column = &entry->chunk->columns[slots[term]];
        column->change = change;
        column->stamp = epoch;
    }
}

/// The change number that the run's writes get.
WF_INLINE uint64_t wf_run_change(const wf_run *run) {
    return run->in_loop ? run->scope.world->clock.change : run->change;
}

/// Marks a column as changed. A system's batches or jobs may mark one at the same time. They all
/// store the same two values, which nothing reads until the system is done, so no order is needed.
WF_INLINE void wf_run_mark(const wf_run *run, wf_column *column) {
    uint64_t change = wf_run_change(run), stamp = run->scope.world->epoch;
    if (WF_UNLIKELY(run->woken | run->commands.view)) { // they leave change numbers alone
        __atomic_store_n(&column->stamp, run->woken ? stamp : change, __ATOMIC_RELAXED);
        return;
    }
    if (__atomic_load_n(&column->change, __ATOMIC_RELAXED) == change &&
        __atomic_load_n(&column->stamp, __ATOMIC_RELAXED) == stamp)
        return;
    __atomic_store_n(&column->change, change, __ATOMIC_RELAXED);
    __atomic_store_n(&column->stamp, stamp, __ATOMIC_RELAXED);
}

/// Marks a singleton as written by a system whose run has this number.
WF_INLINE void wf_singleton_mark(const weft_world *world, wf_singleton *singleton, uint64_t number,
                                 bool view) {
    if (!view) singleton->change = number;
    singleton->stamp = view ? number : world->epoch;
}

/// Call this when a batch fetches a term's column for writing.
WF_INLINE void wf_run_fetch(const wf_run *run, uint32_t term) {
    assert(run->chunk && run->query->writes >> term & 1);
    uint32_t slot = run->entry.slots[term];
    if (!(run->query->marked >> term & 1) && slot != WF_NO_SLOT)
        wf_run_mark(run, &run->chunk->columns[slot]);
}

/// Points the run's columns at its entry's chunk.
WF_INLINE void wf_run_bind(wf_run *run) {
    const uint8_t *slots = run->entry.slots;
    wf_chunk *chunk = run->entry.chunk;
    weft_column_ *columns = run->columns;
    run->chunk = chunk;
    run->batch->internal.lane_rows = chunk->lane_rows;
    run->batch->ordinal = run->entry.ordinal;
    WF_EACH_TERM(term, run->query->columns) {
        columns[term].data = slots[term] == WF_NO_SLOT ? NULL : chunk->columns[slots[term]].data;
    }
}

/// Makes the batch the rows of the bound entry from `begin` up to `end`.
WF_INLINE void wf_run_select(wf_run *run, uint32_t begin, uint32_t end) {
    const wf_entry *entry = &run->entry;
    weft_batch *batch = run->batch;
    assert(run->chunk == entry->chunk && begin < end && end <= entry->count);
    batch->count = end - begin;
    batch->first = entry->first + begin;
    batch->internal.row = entry->row + begin;
    batch->entities = entry->chunk->entities + entry->row + begin;
}

/// The run of a system's batch, which needs no check while it lasts. NULL for any other batch.
WF_INLINE wf_run *wf_trusted_run(const weft_batch *batch) {
    wf_run *run = WF_LIKELY(batch) ? batch->internal.run : NULL;
    return WF_LIKELY(run && !run->in_loop) ? run : NULL;
}

/// Takes a plain loop's rows and terms away, with a report, if its body has made them stale.
void wf_loop_check(wf_run *run);

/// NULL, with a report, for a batch that Weft did not make.
wf_run *wf_run_of(const weft_batch *batch, const char *call);

__attribute__((cold)) void wf_run_refuse_term(wf_run *run, uint32_t term, const char *call);
__attribute__((cold)) void wf_run_refuse_use(wf_run *run, const wf_term *term, size_t size,
                                             bool write);
/// Reports that a call does not suit the kind of the term's component.
__attribute__((cold)) void wf_run_refuse_kind(wf_run *run, const wf_term *term, const char *call);

/// WEFT_TERM_END if there is no such term.
WF_INLINE weft_term_kind wf_run_kind(const wf_run *run, uint32_t term) {
    return term < run->batch->internal.term_count ? run->query->terms[term].kind : WEFT_TERM_END;
}

/// The term, if `term` names one and it is of this kind. Otherwise it reports why not.
WF_INLINE wf_term *wf_run_term(wf_run *run, uint32_t term, weft_term_kind kind, const char *call) {
    if (WF_LIKELY(wf_run_kind(run, term) == kind)) return &run->query->terms[term];
    wf_run_refuse_term(run, term, call);
    return NULL;
}

WF_INLINE bool wf_run_may_write(const wf_run *run, const wf_term *term) {
    return (term->flags & WEFT_TERM_WRITES) && !run->read_only &&
           (!run->per_batch || term->traits->gives_column);
}

/// False, with a report, unless the term allows this size and, if asked for, writing.
WF_INLINE bool wf_run_allows(wf_run *run, const wf_term *term, size_t size, bool write) {
    if (WF_LIKELY((size == wf_term_type(term)->size || size == 0) &&
                  (!write || wf_run_may_write(run, term))))
        return true;
    wf_run_refuse_use(run, term, size, write);
    return false;
}

__attribute__((cold)) bool wf_races_with_own_writes(wf_run *run, const wf_term *lookup);

/// True, with a report, if other batches may be writing what the term looks up.
WF_INLINE bool wf_lookup_races(wf_run *run, const wf_term *term) {
    return WF_UNLIKELY(term->aliases_writes) && run->per_batch &&
           wf_races_with_own_writes(run, term);
}

/// Gives a term the list of messages that its reader has yet to see, which a condition may read.
void wf_delivery_begin(wf_term *term);
/// For a system that will run: sorts its inboxes, or copies the list if it is exclusive and so may
/// change the channel. False if memory ran out.
bool wf_delivery_complete(weft_world *world, const wf_query *query, wf_term *term, bool exclusive);
/// Before a phase's stages start, for a system that will run: sorts inboxes that other readers may
/// want too, so that none of them holds a thread while it waits for the sort.
void wf_delivery_sort_ahead(weft_world *world, const wf_term *term);
/// For a system whose turn has come and that will not run.
void wf_delivery_pass_over(wf_term *term);
void wf_delivery_free(const weft_world *world, wf_delivery *delivery);

/// True if an inbox has messages for any of a chunk's rows.
bool wf_delivery_reaches(const wf_delivery *delivery, const wf_chunk *chunk);

#endif
