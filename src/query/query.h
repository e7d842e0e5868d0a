// Checked terms, and the groups that they match.
#ifndef WF_QUERY_QUERY_H
#define WF_QUERY_QUERY_H

#include "command/stream.h"
#include "query/kind.h"
#include "query/matches.h"
#include "query/partials.h"

#include <weft/query.h>

/// The messages of one term for one run of its system.
typedef struct wf_delivery {
    weft_messages messages;
    uint64_t end;              // where the reader will be once it has seen them
    wf_queue copy;             // where they are, if not in the channel
    const wf_inboxes *inboxes; // of an inbox term; NULL if all are empty
} wf_delivery;

typedef struct wf_term {
    weft_term_kind kind;
    uint32_t flags;
    const wf_term_traits *traits; // of its kind
    wf_component *component;      // NULL for memory and channels
    wf_channel *channel;
    const void *address; // of memory
    const char *name;    // of memory
    void *value;         // that a shared component must have, in canonical form
    size_t size;         // as given: for an acting term, a field's offset or a count of cells
    weft_fold_fn *fold;
    bool aliases_writes;  // a lookup of a component that the system also writes as a column
    uint32_t peeked_size; // of a plain component whose lookup needs no more checks; otherwise zero

    wf_reader reader;
    wf_delivery delivery;
    wf_partials partials;           // of a reduction
    struct wf_occupants *occupants; // NULL until they are first listed
    wf_link *link;
    weft_entity entity; // the target that rows must have
    uint64_t handle;    // of a query or an index: see declared.h
    struct wf_numbering *picked;
} wf_term;

WF_INLINE bool wf_term_matches_rows(const wf_term *term) {
    return term->traits->matches_rows;
}

/// True if every matching row has the component.
WF_INLINE bool wf_term_required(const wf_term *term) {
    return wf_term_matches_rows(term) && !term->traits->inverts_bits &&
           !(term->flags & (WEFT_TERM_OPTIONAL | WEFT_TERM_ANY));
}

WF_INLINE bool wf_term_reads_channel(const wf_term *term) {
    return term->traits->reads_channel;
}

WF_INLINE bool wf_term_writes(const wf_term *term) {
    return (term->flags & WEFT_TERM_WRITES) || term->traits->reduces || term->traits->settles;
}

/// Names what the term touches, the same in every term that touches it. Zero if the term can
/// conflict with none.
uint64_t wf_term_resource_key(const wf_term *term);

/// Not for a memory term.
WF_INLINE const wf_type *wf_term_type(const wf_term *term) {
    return term->component ? &term->component->type : &term->channel->type;
}

/// True if the term needs a singleton that has no value.
WF_INLINE bool wf_term_lacks_singleton(const wf_term *term) {
    return term->traits->uses == WF_USES_SINGLETON && !(term->flags & WEFT_TERM_OPTIONAL) &&
           !term->component->singleton.set;
}

/// The name of its component, channel or memory.
const char *wf_term_name(const wf_term *term);

typedef struct wf_query {
    wf_term *terms;
    uint32_t term_count;
    // Sets of terms, a bit for each.
    uint64_t columns, writes, changed, any, inboxes, occupants;
    uint64_t declared; // they name a query or an index
    uint64_t marked;   // the writes that count whether or not they are fetched
    uint64_t switched; // their enable bits, or links, choose rows
    uint64_t inverted; // those of them that choose the rows that are off
    uint64_t reveal;   // those of them that can hide a changed row from the filter
    uint64_t linked;   // those of them that are about links
    bool hides_prefabs, hides_disabled;
    weft_column_ *blank_columns; // with the sizes that each term allows, and no data

    struct wf_acts *acts; // a system's, if it has terms of act.h

    wf_matches matches; // a match's note is each term's slot
} wf_query;

/// Runs the body for each term in a set, lowest first.
#define WF_EACH_TERM(term, set)                                                                    \
    for (uint64_t term##_left = (set), term; /* NOLINT(bugprone-macro-parentheses) */              \
         term##_left && ((term) = (uint32_t)__builtin_ctzll(term##_left), true);                   \
         term##_left &= term##_left - 1)

/// `owner` is how messages name the query or system. Only systems may have terms beyond matching.
weft_status wf_query_init(weft_world *world, wf_query *query, const weft_term *inline_terms,
                          const weft_term *list, uint32_t list_count, const char *owner,
                          bool system);
void wf_query_free(const weft_world *world, wf_query *query);

/// Treats every written column as WEFT_IF_FETCHED.
void wf_query_mark_only_fetched(wf_query *query);

/// Frees the cached lists, which the next refresh makes again.
void wf_query_forget(const weft_world *world, wf_query *query);

/// A wf_match_fn, whose owner is a query.
bool wf_query_matches(const void *owner, const wf_group *group, uint8_t *slots);

/// False if memory ran out. Different queries may be refreshed at the same time.
WF_INLINE bool wf_query_refresh(const weft_world *world, wf_query *query) {
    return wf_matches_refresh(world, &query->matches, wf_query_matches, query);
}

WF_INLINE uint32_t wf_query_batches(const wf_query *query) {
    return query->matches.total.batches;
}

typedef enum wf_coverage { WF_NO_ROWS, WF_SOME_ROWS, WF_ALL_ROWS } wf_coverage;

/// Which of a batch's rows its enable bits let through. Bit 0 of `mask` is the batch's first row.
wf_coverage wf_entry_mask(const wf_query *query, const wf_entry *entry,
                          uint64_t mask[WF_MASK_WORDS]);

/// True if the change filter passes a batch to a system whose last run had this change number.
bool wf_entry_changed(const wf_query *query, const wf_entry *entry, uint64_t last_run);

/// Finds the next run of set bits at or after `*end`. False if there is none.
bool wf_mask_next_run(const uint64_t *mask, uint32_t count, uint32_t *begin, uint32_t *end);

/// Memory handed out for refused accesses.
typedef struct wf_throwaway wf_throwaway;
void *wf_throwaway_take(wf_throwaway **list, size_t size);
void wf_throwaway_free(wf_throwaway **list);

typedef struct wf_queries {
    wf_registry registry;
    uint64_t destroyed;      // so that a loop can tell cheaply that its query still stands
    wf_throwaway *throwaway; // for plain loops, until the next step
    WF_VEC(wf_selection) selections;
    WF_VEC(weft_entity) selected;
} wf_queries;

weft_status wf_queries_init(weft_world *world);
void wf_queries_shrink(weft_world *world);
void wf_queries_free(weft_world *world);

/// Finds the query and refreshes it.
weft_status wf_query_get(weft_world *world, weft_query handle, const char *call, wf_query **out);

#endif
