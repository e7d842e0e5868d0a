// The groups that a query matches, and the batches that they are cut into.
//
// Batches are numbered through the groups in iteration order, so one more row in an early group
// renumbers all that follow. Nothing is therefore listed by batch. Each match keeps its own counts,
// a Fenwick tree sums them, and an entry works out the batch that it is moved to.
//
//   the store's log    … 7  3  9          serials of the groups whose rows have changed
//                        ▲ log_read
//   list               [ 2 | 3 | gap | 7 | 8 ]    sorted by serial; new groups go last
//   sums               batches and rows before any match, in log(matches) steps
//
// A refresh costs a search for each group in the log, and a test for each that has become
// non-empty. A match whose group has left the order is a gap, until half of the list is gaps. A
// list that is further behind than it is long, or than the log reaches, looks at all of its groups
// instead.
#ifndef WF_QUERY_MATCHES_H
#define WF_QUERY_MATCHES_H

#include "store/group.h"

typedef struct wf_extent {
    uint32_t batches, rows;
} wf_extent;

typedef struct wf_match {
    wf_group *group;
    wf_chunk
        *first_chunk; // so that a small group costs no more loads than one chunk of a large one
    uint64_t serial;  // the group's when it was matched
    wf_extent extent; // zero for a gap
} wf_match;

/// Says whether a group that has rows matches, and if so writes `note_size` bytes about it.
typedef bool wf_match_fn(const void *owner, const wf_group *group, uint8_t *note);

/// Zeroed is empty. Set `note_size` and `batch_rows` before the first refresh.
typedef struct wf_matches {
    WF_VEC(wf_match) list;
    WF_VEC(uint8_t) notes;  // by match; its count is not used
    WF_VEC(wf_extent) sums; // item i covers the (i + 1) & -(i + 1) matches that end with i
    wf_extent total;
    uint32_t gaps;
    uint32_t note_size;  // at most WEFT_MAX_TERMS
    uint32_t batch_rows; // zero for whole chunks
    uint64_t layout_version, seen_serial, order_resets, log_read;
    uint64_t visited; // groups that refreshes have looked at, ever; for tests
} wf_matches;

bool wf_matches_update(const weft_world *world, wf_matches *matches, wf_match_fn *test,
                       const void *owner);

/// False if memory ran out. Different lists may be refreshed at the same time.
WF_INLINE bool wf_matches_refresh(const weft_world *world, wf_matches *matches, wf_match_fn *test,
                                  const void *owner) {
    return WF_LIKELY(matches->layout_version == world->layout_version) ||
           wf_matches_update(world, matches, test, owner);
}

/// Makes the next refresh start again.
void wf_matches_clear(wf_matches *matches);
/// The same, and frees the memory.
void wf_matches_free(const weft_world *world, wf_matches *matches);

/// The index of the first match with this serial or a later one.
uint32_t wf_matches_find(const wf_matches *matches, uint64_t serial);
/// The sum over the matches before one.
wf_extent wf_matches_before(const wf_matches *matches, uint32_t match);

/// One batch, and the place from which the next is found. It is good until the next refresh.
typedef struct wf_entry {
    wf_chunk *chunk;
    const uint8_t *slots; // the match's note
    uint32_t ordinal;
    uint32_t first; // among the query's rows
    uint32_t row, count;

    uint32_t next_match;  // one more than its own; zero before the first
    wf_extent begin, end; // of its match
} wf_entry;

/// Puts an entry before the first batch.
WF_INLINE void wf_entry_rewind(wf_entry *entry) {
    entry->next_match = 0;
    entry->begin = entry->end = (wf_extent){0};
}

/// Makes the entry's next match the one that has a batch.
void wf_entry_jump(const wf_matches *matches, wf_entry *entry, uint32_t ordinal);

WF_INLINE void wf_entry_enter_next(const wf_matches *matches, wf_entry *entry) {
    uint32_t index = entry->next_match;
    while (WF_UNLIKELY(matches->list.items[index].extent.rows == 0)) index++;
    assert(index < matches->list.count);
    wf_extent extent = matches->list.items[index].extent;
    entry->next_match = index + 1;
    entry->slots = matches->notes.items + (size_t)index * matches->note_size;
    entry->begin = entry->end;
    entry->end = (wf_extent){entry->end.batches + extent.batches, entry->end.rows + extent.rows};
}

WF_INLINE const wf_match *wf_entry_match(const wf_matches *matches, const wf_entry *entry) {
    assert(entry->next_match > 0);
    return &matches->list.items[entry->next_match - 1];
}

/// wf_entry_seek, for a caller that knows the matches' `batch_rows` to be a constant.
WF_INLINE void wf_entry_seek_cut(const wf_matches *matches, wf_entry *entry, uint32_t ordinal,
                                 uint32_t batch_rows) {
    assert(ordinal < matches->total.batches && batch_rows == matches->batch_rows);
    if (ordinal >= entry->end.batches || WF_UNLIKELY(ordinal < entry->begin.batches)) {
        if (WF_UNLIKELY(ordinal != entry->end.batches)) wf_entry_jump(matches, entry, ordinal);
        wf_entry_enter_next(matches, entry);
    }
    const wf_match *match = wf_entry_match(matches, entry);
    uint32_t chunk = ordinal - entry->begin.batches, row = 0, most = WEFT_CHUNK_ROWS;
    if (WF_UNLIKELY(batch_rows)) {
        uint32_t per_chunk = (WEFT_CHUNK_ROWS + batch_rows - 1) / batch_rows;
        row = chunk % per_chunk * batch_rows;
        chunk /= per_chunk;
        most = WF_MIN(batch_rows, WEFT_CHUNK_ROWS - row);
    }
    entry->chunk = chunk == 0 ? match->first_chunk : match->group->chunks.items[chunk];
    entry->ordinal = ordinal;
    entry->first = entry->begin.rows + chunk * WEFT_CHUNK_ROWS + row;
    entry->row = row;
    entry->count = WF_MIN(most, entry->end.rows - entry->first);
}

/// Moves an entry to any batch. That is quickest in its own group, or at the start of the next.
WF_INLINE void wf_entry_seek(const wf_matches *matches, wf_entry *entry, uint32_t ordinal) {
    wf_entry_seek_cut(matches, entry, ordinal, matches->batch_rows);
}

void wf_entry_jump_to_group(const wf_matches *matches, wf_entry *entry, uint64_t serial);

/// Moves an entry into the match that has this serial, and returns the ordinal of its first batch.
WF_INLINE uint32_t wf_entry_enter_group(const wf_matches *matches, wf_entry *entry,
                                        uint64_t serial) {
    if (entry->next_match > 0 && wf_entry_match(matches, entry)->serial == serial)
        return entry->begin.batches;
    if (entry->next_match == matches->list.count ||
        matches->list.items[entry->next_match].serial != serial)
        wf_entry_jump_to_group(matches, entry, serial);
    wf_entry_enter_next(matches, entry);
    assert(wf_entry_match(matches, entry)->serial == serial);
    return entry->begin.batches;
}

/// Runs the body with `entry` at each batch from `from` up to `to`.
// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is declared here
#define WF_EACH_ENTRY(entry, matches, from, to)                                                    \
    for (wf_entry entry = {.ordinal = (from)};                                                     \
         entry.ordinal < (to) && (wf_entry_seek(matches, &entry, entry.ordinal), true);            \
         entry.ordinal++)
// NOLINTEND(bugprone-macro-parentheses)

/// Prefetches the header of the chunk two after an entry's. The processor cannot predict its
/// address, and its reads through the columns would stall at every chunk.
WF_INLINE void wf_entry_prefetch(const wf_matches *matches, const wf_entry *entry) {
    enum { AHEAD = 2 };
    const wf_match *match = wf_entry_match(matches, entry);
    const wf_chunk *chunk;
    if (entry->end.rows - entry->first > AHEAD * WEFT_CHUNK_ROWS)
        chunk = match->group->chunks
                    .items[(entry->first - entry->begin.rows) / WEFT_CHUNK_ROWS + AHEAD];
    else if (entry->next_match + AHEAD <= matches->list.count)
        chunk = match[AHEAD].first_chunk; // perhaps a gap's: a prefetch cannot fault
    else
        return;
    __builtin_prefetch(chunk);
    __builtin_prefetch((const char *)chunk + WF_LINE, 1);
    __builtin_prefetch((const char *)chunk + (size_t)2 * WF_LINE, 1);
}

#endif
