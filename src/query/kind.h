// What each kind of term names, matches and conflicts on, and what messages call it.
#ifndef WF_QUERY_KIND_H
#define WF_QUERY_KIND_H

#include <weft/link.h>

/// The field of a weft_term that says what the term is about.
typedef enum wf_term_subject {
    WF_NAMES_COMPONENT,
    WF_NAMES_CHANNEL,
    WF_NAMES_MEMORY,
    WF_NAMES_NOTHING,
    WF_NAMES_LINK,     // and a component, if it uses rows
    WF_NAMES_DECLARED, // a query or an index, whose handle is in `component`: see declared.h
} wf_term_subject;

/// What of its subject a term touches. Two terms conflict if they touch the same and one writes.
typedef enum wf_term_resource {
    WF_USES_NOTHING, // that another system of the phase could change
    WF_USES_ROWS,    // the component's values and enable bits
    WF_USES_SINGLETON,
    WF_USES_MEMORY,
    WF_USES_LATTICE,
} wf_term_resource;

typedef struct wf_term_traits {
    wf_term_subject names;
    wf_term_resource uses;
    uint32_t flags; // the weft_term_flag bits that it may have

    bool in_queries;    // a query may have it; otherwise it is for systems only
    bool matches_rows;  // it selects rows that have the component, and reaches only those
    bool excludes_rows; // it selects rows that lack the component
    bool inverts_bits;  // with `matches_rows`: it selects those where it is absent or off instead
    bool hides_value;   // it sees enable bits and change numbers, but no value
    bool gives_column;
    bool reaches_any_row;
    bool reduces; // each batch fills a partial, so it writes without WEFT_TERM_WRITES
    bool acts;    // the system needs a wf_acts
    bool scatters;
    bool settles; // it writes without WEFT_TERM_WRITES, once all the batches of a pass have run
    bool reads_channel;
    bool by_recipient;        // its messages are sorted by the rows that they are sent to
    bool filters_links;       // it selects rows one by one, by their links
    weft_direction direction; // in which it reads links

    // Why some systems may not have it, to follow "system ... declares Name, ". NULL if they may.
    const char *not_if_row_pure, *not_if_exclusive, *not_written_per_batch;

    const char *declared_as;  // follows "which is declared as"
    const char *write_remedy; // follows "declare it with"; NULL if that depends on the component
    const char *verb; // in the schedule's report, unless it has WEFT_TERM_WRITES; the term's
                      // name, if it names nothing
} wf_term_traits;

/// NULL for WEFT_TERM_END, and for a number that is no kind.
const wf_term_traits *wf_term_traits_of(weft_term_kind kind);

#endif
