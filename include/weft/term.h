// Terms: what a query matches, and everything that a system touches.
//
// A batch reaches each by its position in the list of terms.
#ifndef WEFT_TERM_H
#define WEFT_TERM_H

#include <weft/types.h>

WEFT_BEGIN_C

typedef enum weft_term_kind {
    WEFT_TERM_END,     ///< Ends an inline list.
    WEFT_TERM_COLUMN,  ///< Rows have the component, and the batch reads it.
    WEFT_TERM_WITH,    ///< Rows have the component; its value is not touched.
    WEFT_TERM_WITHOUT, ///< Rows lack the component. Having it switched off does not match.
    WEFT_TERM_LOOKUP,  ///< The component of any entity. This and the next six are for systems only.
    WEFT_TERM_SINGLETON, ///< Adding the system gives the singleton its default if it has no value.
    WEFT_TERM_REDUCE,    ///< Each batch fills a partial, and these are folded into the singleton.
    WEFT_TERM_MEMORY,    ///< Memory outside the world, named by an address that systems share.
    WEFT_TERM_POST,      ///< The system posts to the channel.
    WEFT_TERM_RECEIVE,   ///< The system sees the channel's messages as one list.
    WEFT_TERM_INBOX,     ///< The system sees the channel's messages by the row they are sent to.
    WEFT_TERM_NOT_ENABLED, ///< Rows lack the component or have it switched off. Queries may use it.
    WEFT_TERM_LATTICE,     ///< The component's lattice. See lattice.h.
    WEFT_TERM_OCCUPANTS,   ///< The entities in each cell, by the component that holds their place.
    WEFT_TERM_SCATTER,     ///< This and the next six are for systems only: see act.h.
    WEFT_TERM_SCATTER_ARRAY,
    WEFT_TERM_SCATTER_LATTICE,
    WEFT_TERM_CLAIM,
    WEFT_TERM_DEATHS,
    WEFT_TERM_BIRTHS,
    WEFT_TERM_BORN_WITH,
    WEFT_TERM_TARGETS, ///< This and the next five are about links: see link.h.
    WEFT_TERM_SOURCES,
    WEFT_TERM_HAS_TARGET,
    WEFT_TERM_HAS_SOURCE,
    WEFT_TERM_LINKED_TO,
    WEFT_TERM_READ_TARGET,
    WEFT_TERM_PICK,  ///< For systems: see rows.h.
    WEFT_TERM_INDEX, ///< For systems: see index.h.
} weft_term_kind;

typedef enum weft_term_flag {
    WEFT_TERM_WRITES = 1 << 0,
    WEFT_TERM_OPTIONAL = 1 << 1,
    WEFT_TERM_ANY = 1 << 2,
    WEFT_TERM_CHANGED = 1 << 3,
    WEFT_TERM_EVEN_DISABLED = 1 << 4,
    WEFT_TERM_ACCUMULATE = 1 << 5,
    WEFT_TERM_ADDS_INTEGERS = 1 << 6,
    WEFT_TERM_NO_BACKLOG = 1 << 7,
    WEFT_TERM_IF_FETCHED = 1 << 8,
    // Bits 20 and up are those of act.h.
    WEFT_TERM_NEGATED = 1 << 12,
    WEFT_TERM_UP = 1 << 13,
} weft_term_flag;

/// Folds one batch's partial into the total. Partials come in batch order, one at a time, on any
/// thread. Later batches may be running meanwhile, unless the system has a memory term.
typedef void weft_fold_fn(void *total, const void *partial, void *user);

typedef struct weft_term {
    weft_term_kind kind;
    uint32_t flags; ///< weft_term_flag bits.
    weft_component component;
    weft_channel channel;
    /// For a shared component, the value that rows must have, which is copied. For
    /// WEFT_TERM_MEMORY, the address.
    const void *data;
    size_t size;        ///< Of a shared value; checked unless zero.
    const char *name;   ///< What reports call a WEFT_TERM_MEMORY. Copied.
    weft_fold_fn *fold; ///< NULL adds each described numeric field. Gets the system's `user`.
    weft_link link;
    weft_entity entity; ///< The target of a WEFT_TERM_LINKED_TO.
} weft_term;

// clang-format off
#define WEFT_TERM_(kind, flags, component, channel, data, size, name, fold)                        \
    (WEFT_LITERAL_(weft_term){kind, flags, component, channel, data, size, name, fold, {0}, {0}})
#define WEFT_ON_COMPONENT_(kind, flags, c) WEFT_TERM_(kind, flags, c, {0}, NULL, 0, NULL, NULL)
#define WEFT_ON_CHANNEL_(kind, c) WEFT_TERM_(kind, 0, {0}, c, NULL, 0, NULL, NULL)
#define WEFT_ON_MEMORY_(flags, p) WEFT_TERM_(WEFT_TERM_MEMORY, flags, {0}, {0}, p, 0, #p, NULL)

#define WEFT_READ(component) WEFT_ON_COMPONENT_(WEFT_TERM_COLUMN, 0, component)
/// Reads and writes the value, and the enable bit of the batch's own rows.
#define WEFT_WRITE(component) WEFT_ON_COMPONENT_(WEFT_TERM_COLUMN, WEFT_TERM_WRITES, component)
#define WEFT_WITH(component) WEFT_ON_COMPONENT_(WEFT_TERM_WITH, 0, component)
#define WEFT_WITHOUT(component) WEFT_ON_COMPONENT_(WEFT_TERM_WITHOUT, 0, component)
/// The rows for which weft_enabled is false: the component is absent or switched off.
#define WEFT_NOT_ENABLED(component) WEFT_ON_COMPONENT_(WEFT_TERM_NOT_ENABLED, 0, component)
/// Reads a shared component, and matches only the rows that have this value.
#define WEFT_EQUALS(component, ...)                                                                \
    WEFT_TERM_(WEFT_TERM_COLUMN, 0, component, {0}, (__VA_ARGS__), sizeof *(__VA_ARGS__), NULL, NULL)

#define WEFT_READ_LOOKUP(component) WEFT_ON_COMPONENT_(WEFT_TERM_LOOKUP, 0, component)
#define WEFT_READ_SINGLETON(component) WEFT_ON_COMPONENT_(WEFT_TERM_SINGLETON, 0, component)
#define WEFT_READ_MEMORY(address) WEFT_ON_MEMORY_(0, address)
/// Systems that run per batch may not write through a lookup, nor write a singleton.
#define WEFT_WRITE_LOOKUP(component) WEFT_ON_COMPONENT_(WEFT_TERM_LOOKUP, WEFT_TERM_WRITES, component)
#define WEFT_WRITE_SINGLETON(component)                                                            \
    WEFT_ON_COMPONENT_(WEFT_TERM_SINGLETON, WEFT_TERM_WRITES, component)
/// Batches that write memory must keep to their own parts of it: see weft_batch.first.
#define WEFT_WRITE_MEMORY(address) WEFT_ON_MEMORY_(WEFT_TERM_WRITES, address)
/// The total and every partial start as the component's default, so make that the fold's identity.
#define WEFT_REDUCE(component, fold)                                                               \
    WEFT_TERM_(WEFT_TERM_REDUCE, 0, component, {0}, NULL, 0, NULL, fold)

#define WEFT_POST(channel) WEFT_ON_CHANNEL_(WEFT_TERM_POST, channel)
#define WEFT_RECEIVE(channel) WEFT_ON_CHANNEL_(WEFT_TERM_RECEIVE, channel)
#define WEFT_INBOX(channel) WEFT_ON_CHANNEL_(WEFT_TERM_INBOX, channel)
// clang-format on

static inline weft_term weft_term_flagged_(weft_term term, uint32_t flags) {
    term.flags |= flags;
    return term;
}

/// Rows need not have it; where they do not, its column is NULL. Its enable bit filters nothing.
#define WEFT_OPTIONAL(term) weft_term_flagged_(term, WEFT_TERM_OPTIONAL)
/// Rows have, switched on, at least one of the terms so marked. The columns of absent ones are
/// NULL.
#define WEFT_ANY(term) weft_term_flagged_(term, WEFT_TERM_ANY)
/// A system gets only the chunks in which at least one of the terms so marked may have changed
/// since it last ran: written by another system or directly, or rows moved in or out. It
/// also gets a chunk in which a row has begun to match because of an enable bit. A chunk that has
/// no rows left is not reported: use an on_remove observer to learn of removals. On a singleton, it
/// gets every chunk if the singleton has changed.
#define WEFT_CHANGED(term) weft_term_flagged_(term, WEFT_TERM_CHANGED)
/// For WEFT_WRITE. A chunk counts as written only if a batch fetches the column for writing, with
/// WEFT_COLUMN, WEFT_LANE, weft_batch_buffer or weft_batch_enable. Reading it marks nothing.
#define WEFT_IF_FETCHED(term) weft_term_flagged_(term, WEFT_TERM_IF_FETCHED)
/// Matches rows whether the component is switched on or off.
#define WEFT_EVEN_DISABLED(term) weft_term_flagged_(term, WEFT_TERM_EVEN_DISABLED)
/// A reduction's total starts from the singleton's present value.
#define WEFT_ACCUMULATE(term) weft_term_flagged_(term, WEFT_TERM_ACCUMULATE)
/// Promises that the callback only adds to the integers of a reduction's partial, and makes no
/// other use of their values. A thread's batches then share one partial, which starts as zeros.
/// Refused with a fold or a float field.
#define WEFT_ADDS_INTEGERS(term) weft_term_flagged_(term, WEFT_TERM_ADDS_INTEGERS)
/// For WEFT_RECEIVE and WEFT_INBOX. Whenever the system's condition or `every` skips it, it misses
/// the messages that it would have got, so that they do not fill the channel.
#define WEFT_NO_BACKLOG(term) weft_term_flagged_(term, WEFT_TERM_NO_BACKLOG)

WEFT_END_C

#endif
