// Finding the entries of a journal that count, before any is played.
//
//   HEAD…DONE HASH  STEP STEP  STEP STEP  BACK  STEP HASH  ST\0\0\0\0\0\0  STEP
//   └── a state ─┘            ▲└ disowned ┘ │             └ never reached the disk: all from here
//                             └─────────────┘               on is left out
#ifndef WF_STATE_JOURNAL_ENTRIES_H
#define WF_STATE_JOURNAL_ENTRIES_H

#include "state/file/schema.h"

/// A block that is to be played. A state counts as one, by its first block.
typedef struct wf_journal_entry {
    size_t offset;
    uint32_t tag;
} wf_journal_entry;

typedef struct wf_journal_entries {
    wf_journal_entry *items; // the first is a state
    uint32_t count, capacity;
    uint64_t steps;
    bool cut_off; // the journal never stopped
} wf_journal_entries;

/// Verifies every block of a journal that is wholly in memory. The caller frees the list, on
/// failure too.
weft_status wf_journal_list(wf_input_stream *in, wf_journal_entries *entries);

/// Describes how the world's systems differ from those that the journal had while its entries from
/// `first` up to `end` were written. The text is empty if they do not, or if memory ran out.
void wf_journal_compare_systems(wf_input_stream *in, wf_schema *schema,
                                const wf_journal_entries *entries, uint32_t first, uint32_t end,
                                char *text, size_t size);

#endif
