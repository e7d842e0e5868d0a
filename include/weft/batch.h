// What a system's callback gets: rows of one chunk, and access to everything that it declared.
//
// `term` is a position, from 0, among all the system's or query's terms. `size` is the size of the
// caller's type, and the macros fill it in. A refused access records an error, which the step
// returns. Refused columns, lanes and values are zeroed throwaway memory, so a kernel need not
// check for them.
// Pointers last until the callback returns. Only the thread that runs the callback may use the
// batch, except that jobs which the callback waits for may use its lookups.
#ifndef WEFT_BATCH_H
#define WEFT_BATCH_H

#include <weft/buffer.h>
#include <weft/message.h>
#include <weft/types.h>

WEFT_BEGIN_C

/// Internal: what weft_batch_column and weft_batch_lane check. A size of zero refuses that access.
typedef struct weft_column_ {
    char *data;
    const uint8_t *lane_sizes; // by offset in the struct; NULL unless split
    uint32_t read_size, write_size, split_size;
    bool writes;
} weft_column_;

struct weft_batch {
    uint32_t count; ///< Rows. Zero in the callback of a system that runs once or exclusively.
    float dt;       ///< Seconds: the step's, or the fixed dt in a fixed phase.
    const weft_entity *entities;
    /// For vectorised systems: NULL, or bit i is set if row i is switched on. A kernel must leave
    /// the other rows as they are. Other systems get each run of enabled rows as a call of its own.
    const uint64_t *mask;
    void *user;
    weft_commands *commands; ///< Played back at the end of the phase.
    weft_world *world;
    /// For jobs, and scratch memory that lasts until the callback returns. Every callback counts as
    /// a job of this pool. Wait for what you start.
    weft_pool *pool;
    uint64_t step; ///< The first is 1.
    uint64_t tick; ///< Ticks of the fixed phases so far, the running one included.
    double time;   ///< Seconds at the end of this step, or of this tick in a fixed phase.
    /// The batch's place among the query's `total_batches`, and its first row's among the
    /// `total_rows`. All four include what enable bits and change filters skip, so a row keeps its
    /// place until the structure changes.
    uint32_t ordinal, first, total_batches, total_rows;
    bool resimulating; ///< This step has run before and was rolled back: play no sounds.
    struct {
        const weft_column_ *columns;
        void *run;
        uint32_t term_count, row, lane_rows;
    } internal;
};

typedef void weft_batch_fn(weft_batch *batch);

/// Internal: the slow path of weft_batch_column. It marks and returns the column of a
/// WEFT_IF_FETCHED term. Otherwise it records why the access is refused, and returns throwaway
/// memory.
WEFT_API void *weft_batch_refuse_(weft_batch *batch, uint32_t term, size_t size, size_t lane_size,
                                  bool write);

/// Internal: the same for a lane.
WEFT_API void *weft_batch_lane_(weft_batch *batch, uint32_t term, size_t size, size_t offset,
                                size_t lane_size, bool write);

static inline void *weft_column_at_(const weft_column_ *column, size_t offset) {
#ifndef __clang_analyzer__ // which cannot tell what is optional, and would warn in every kernel
    if (!column->data) return NULL;
#endif
    return column->data + offset;
}

/// The column of a plain component. NULL if the term is WEFT_OPTIONAL or WEFT_ANY, and absent.
WEFT_INLINE_API void *weft_batch_column(weft_batch *batch, uint32_t term, size_t size, bool write) {
    if (__builtin_expect(term < batch->internal.term_count && size != 0, 1)) {
        const weft_column_ *column = &batch->internal.columns[term];
        if (__builtin_expect((write ? column->write_size : column->read_size) == size, 1))
            return weft_column_at_(column, size * batch->internal.row);
    }
    return weft_batch_refuse_(batch, term, size, 0, write);
}

/// The lane of a split component for the scalar of `lane_size` bytes at `offset` in its struct.
WEFT_INLINE_API void *weft_batch_lane(weft_batch *batch, uint32_t term, size_t size, size_t offset,
                                      size_t lane_size, bool write) {
    if (__builtin_expect(term < batch->internal.term_count && offset < size && lane_size != 0, 1)) {
        const weft_column_ *column = &batch->internal.columns[term];
        if (__builtin_expect(column->split_size == size &&
                                 column->lane_sizes[offset] == lane_size &&
                                 (column->writes || !write),
                             1))
            return weft_column_at_(column, offset * batch->internal.lane_rows +
                                               lane_size * batch->internal.row);
    }
    return weft_batch_lane_(batch, term, size, offset, lane_size, write);
}

/// A term's one value: the chunk's shared value, a singleton, or this batch's partial of a
/// reduction. NULL if an optional one is absent.
WEFT_API void *weft_batch_value(weft_batch *batch, uint32_t term, size_t size, bool write);

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define WEFT_COLUMN(batch, type, term) ((type *)weft_batch_column(batch, term, sizeof(type), true))
#define WEFT_CONST_COLUMN(batch, type, term)                                                       \
    ((const type *)weft_batch_column(batch, term, sizeof(type), false))

/// `float *x = WEFT_LANE(batch, Position, x, 0)`. For an array, name one element: `v[2]`.
#define WEFT_LANE(batch, type, member, term) WEFT_LANE_(, batch, type, member, term, true)
#define WEFT_CONST_LANE(batch, type, member, term)                                                 \
    WEFT_LANE_(const, batch, type, member, term, false)
#define WEFT_LANE_(qualifier, batch, type, member, term, write)                                    \
    ((qualifier __typeof__(((type *)0)->member) *)weft_batch_lane(                                 \
        batch, term, sizeof(type), offsetof(type, member), sizeof(((type *)0)->member), write))

#define WEFT_SHARED(batch, type, term) WEFT_CONST_SINGLETON(batch, type, term)
#define WEFT_PARTIAL(batch, type, term) WEFT_SINGLETON(batch, type, term)
#define WEFT_SINGLETON(batch, type, term)                                                          \
    ((type *)weft_batch_value(batch, term, sizeof(type), true))
#define WEFT_CONST_SINGLETON(batch, type, term)                                                    \
    ((const type *)weft_batch_value(batch, term, sizeof(type), false))

#define WEFT_LOOKUP(batch, type, term, entity)                                                     \
    ((type *)weft_lookup_edit(batch, term, entity, sizeof(type)))
#define WEFT_CONST_LOOKUP(batch, type, term, entity)                                               \
    ((const type *)weft_lookup_peek(batch, term, entity, sizeof(type)))
// NOLINTEND(bugprone-macro-parentheses)

/// One row's elements of a buffer, or its unread messages, in order, of a WEFT_INBOX.
WEFT_API weft_span weft_batch_span(weft_batch *batch, uint32_t term, uint32_t row, size_t size);

/// The first row from `row` on that has messages in a WEFT_INBOX, or else `batch->count`. The time
/// of a loop over these depends on the messages, not on the rows.
WEFT_API uint32_t weft_batch_next_recipient(weft_batch *batch, uint32_t term, uint32_t row);

/// One row's buffer, writable.
WEFT_API weft_buffer weft_batch_buffer(weft_batch *batch, uint32_t term, uint32_t row, size_t size);

/// True if the row has the term's component and it is switched on.
WEFT_API bool weft_batch_enabled(weft_batch *batch, uint32_t term, uint32_t row);

/// Switches a written component of one of the batch's rows. Later systems see it at once.
WEFT_API weft_status weft_batch_enable(weft_batch *batch, uint32_t term, uint32_t row,
                                       bool enabled);

/// The messages of a WEFT_RECEIVE that the system has not seen in an earlier run. Every batch of
/// this run gets the same list.
WEFT_API weft_messages weft_batch_messages(weft_batch *batch, uint32_t term, size_t size);

/// Posts to the channel of a WEFT_POST; `message->channel` may be left null. Readers see it once
/// the phase has ended, and the channel's bound applies then.
WEFT_API weft_status weft_batch_post(weft_batch *batch, uint32_t term, const weft_message *message);

typedef struct weft_each_desc {
    weft_batch_fn *each;
    void *user;      ///< What the batches carry. NULL: the system's.
    bool serial;     ///< In order, on this thread. Otherwise in parallel.
    bool unfiltered; ///< Also visit the chunks that the change filter would skip.
    /// A serial pass that takes the rows in random order, each order as likely as any other. A loop
    /// over a batch's rows continues that order: each row sees what all before it did, and commands
    /// and posts are played in that order too. `first` counts the rows that came before, and
    /// `ordinal` means nothing. The columns may be copies, which last until `each` returns, and
    /// take as much scratch memory as the rows. Refused if the system is vectorised or has a
    /// reduction.
    bool shuffle;
    /// For `shuffle`. The order depends on this, the step, the tick and the rows' iteration order.
    /// Give each pass of a step its own seed.
    uint64_t seed;
} weft_each_desc;

/// For a system that runs once or exclusively: calls `each` on the rows that its terms match, under
/// the rules of a per-batch system, and returns when it is done. A serial or shuffled pass may also
/// write the singletons and lookups that the system declares. Unless the pass is shuffled, column
/// pointers stay valid until the system returns or changes the world's structure.
WEFT_API weft_status weft_batch_each(weft_batch *batch, const weft_each_desc *desc);

/// Records an error of the system's own, which the step logs and returns as it does a refused
/// access. The callback goes on. Returns `status`; WEFT_OK records nothing.
WEFT_API weft_status weft_batch_fail(weft_batch *batch, weft_status status, const char *message);

/// Another entity's plain or shared component, switched on or not. NULL if the entity is dead or
/// lacks it, or if the access is refused.
WEFT_API const void *weft_lookup_peek(weft_batch *batch, uint32_t term, weft_entity entity,
                                      size_t size);

/// The same, writable, for a plain component. It marks the component as changed.
WEFT_API void *weft_lookup_edit(weft_batch *batch, uint32_t term, weft_entity entity, size_t size);

/// Copies out a plain, split or shared component. False where weft_lookup_peek gives NULL.
WEFT_API bool weft_lookup_get(weft_batch *batch, uint32_t term, weft_entity entity, void *out,
                              size_t size);

/// The same for `count` entities, as in weft_gather. A refused access leaves `out` as it was.
WEFT_API uint32_t weft_lookup_gather(weft_batch *batch, uint32_t term, const weft_entity *entities,
                                     uint32_t count, void *out, size_t size);

/// Overwrites a plain or split component, or a whole buffer, that the entity has. `data` and `size`
/// are as in weft_value. False if the entity is dead or lacks it, or on an error.
WEFT_API bool weft_lookup_set(weft_batch *batch, uint32_t term, weft_entity entity,
                              const void *data, size_t size);

/// Another entity's buffer. Empty where weft_lookup_peek gives NULL.
WEFT_API weft_span weft_lookup_span(weft_batch *batch, uint32_t term, weft_entity entity,
                                    size_t size);

/// True if the entity has the component and it is switched on.
WEFT_API bool weft_lookup_enabled(weft_batch *batch, uint32_t term, weft_entity entity);

WEFT_END_C

#endif
