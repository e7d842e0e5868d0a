// The table of the kinds of term. A new kind is one more row.
#include "query/kind.h"

#include "base/memory.h"

#include <weft/act.h>

enum {
    MATCHING_FLAGS =
        WEFT_TERM_OPTIONAL | WEFT_TERM_ANY | WEFT_TERM_CHANGED | WEFT_TERM_EVEN_DISABLED,
};

static const char NOT_ROW_PURE[] =
    "which a row-pure system may not reduce into or post to: drop row_pure";

// clang-format off
#define SCATTER_FLAGS (WEFT_TERM_AFRESH_ | 7U << WEFT_COMBINE_SHIFT_)
#define ACTS                                                                                       \
    .acts = true,                                                                                  \
    .not_if_row_pure = "which acts on other rows, as a row-pure system may not: drop row_pure",    \
    .not_if_exclusive = "which is not for exclusive systems: run it once, or change the world "    \
                        "directly"

static const wf_term_traits KINDS[] = {
    [WEFT_TERM_COLUMN] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = MATCHING_FLAGS | WEFT_TERM_WRITES | WEFT_TERM_IF_FETCHED,
        .in_queries = true,
        .matches_rows = true,
        .gives_column = true,
        .declared_as = "a column",
        .verb = "reads",
    },
    [WEFT_TERM_WITH] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = MATCHING_FLAGS,
        .in_queries = true,
        .matches_rows = true,
        .hides_value = true,
        .declared_as = "WEFT_WITH, which gives no value",
        .verb = "filters on",
    },
    [WEFT_TERM_WITHOUT] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_NOTHING,
        .in_queries = true,
        .excludes_rows = true,
        .hides_value = true,
        .declared_as = "WEFT_WITHOUT",
        .verb = "filters on",
    },
    [WEFT_TERM_LOOKUP] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = WEFT_TERM_WRITES,
        .reaches_any_row = true,
        .not_written_per_batch = "which its batches would race to write through a lookup: use "
                                 "commands or messages, or run it once",
        .declared_as = "a lookup, for WEFT_LOOKUP",
        .write_remedy = "WEFT_WRITE_LOOKUP, or read it with WEFT_CONST_LOOKUP",
        .verb = "looks up",
    },
    [WEFT_TERM_SINGLETON] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_SINGLETON,
        .flags = WEFT_TERM_WRITES | WEFT_TERM_OPTIONAL | WEFT_TERM_CHANGED,
        .not_written_per_batch = "a singleton that its batches would race to write: use "
                                 "WEFT_REDUCE, or run it once",
        .declared_as = "a singleton, for WEFT_SINGLETON",
        .write_remedy = "WEFT_WRITE_SINGLETON or WEFT_REDUCE, or read it with WEFT_CONST_SINGLETON",
        .verb = "reads",
    },
    [WEFT_TERM_REDUCE] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_SINGLETON,
        .flags = WEFT_TERM_ACCUMULATE | WEFT_TERM_ADDS_INTEGERS,
        .reduces = true,
        .not_if_row_pure = NOT_ROW_PURE,
        .declared_as = "a reduction, for WEFT_PARTIAL",
        .verb = "reduces into",
    },
    [WEFT_TERM_MEMORY] = {
        .names = WF_NAMES_MEMORY,
        .uses = WF_USES_MEMORY,
        .flags = WEFT_TERM_WRITES,
        .declared_as = "memory",
        .verb = "reads",
    },
    [WEFT_TERM_POST] = {
        .names = WF_NAMES_CHANNEL,
        .uses = WF_USES_NOTHING,
        .not_if_row_pure = NOT_ROW_PURE,
        .declared_as = "WEFT_POST, for weft_batch_post",
        .verb = "posts to",
    },
    [WEFT_TERM_RECEIVE] = {
        .names = WF_NAMES_CHANNEL,
        .uses = WF_USES_NOTHING,
        .flags = WEFT_TERM_NO_BACKLOG,
        .reads_channel = true,
        .declared_as = "WEFT_RECEIVE, for weft_batch_messages",
        .verb = "reads",
    },
    [WEFT_TERM_INBOX] = {
        .names = WF_NAMES_CHANNEL,
        .uses = WF_USES_NOTHING,
        .flags = WEFT_TERM_NO_BACKLOG,
        .reads_channel = true,
        .by_recipient = true,
        .not_if_exclusive = "whose inboxes would move with the rows: use WEFT_RECEIVE and its "
                            "targets",
        .declared_as = "WEFT_INBOX, for weft_batch_span",
        .verb = "reads",
    },
    [WEFT_TERM_NOT_ENABLED] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = WEFT_TERM_CHANGED,
        .in_queries = true,
        .matches_rows = true,
        .inverts_bits = true,
        .hides_value = true,
        .declared_as = "WEFT_NOT_ENABLED",
        .verb = "filters on",
    },
    [WEFT_TERM_LATTICE] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_LATTICE,
        .flags = WEFT_TERM_WRITES,
        .declared_as = "a lattice, for WEFT_CELLS",
        .write_remedy = "WEFT_WRITE_LATTICE, or read it with WEFT_CONST_CELLS",
        .verb = "reads",
    },
    [WEFT_TERM_OCCUPANTS] = {
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .declared_as = "WEFT_OCCUPANTS, for weft_batch_occupants",
        .verb = "lists occupants by",
    },
    [WEFT_TERM_SCATTER] = {
        ACTS,
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = SCATTER_FLAGS,
        .scatters = true,
        .settles = true,
        .declared_as = "WEFT_SCATTER, for weft_batch_scatter",
        .verb = "scatters into",
    },
    [WEFT_TERM_SCATTER_ARRAY] = {
        ACTS,
        .names = WF_NAMES_MEMORY,
        .uses = WF_USES_MEMORY,
        .flags = SCATTER_FLAGS | 255U << WEFT_SCALAR_SHIFT_,
        .scatters = true,
        .settles = true,
        .declared_as = "WEFT_SCATTER_ARRAY, for weft_batch_scatter",
        .verb = "scatters into",
    },
    [WEFT_TERM_SCATTER_LATTICE] = {
        ACTS,
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_LATTICE,
        .flags = SCATTER_FLAGS,
        .scatters = true,
        .settles = true,
        .declared_as = "WEFT_SCATTER_LATTICE, for weft_batch_scatter",
        .verb = "scatters into",
    },
    [WEFT_TERM_CLAIM] = {
        ACTS,
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .flags = WEFT_TERM_EVEN_DISABLED,
        .matches_rows = true,
        .settles = true,
        .declared_as = "WEFT_CLAIM, for weft_batch_claim",
        .verb = "ranks claims in",
    },
    [WEFT_TERM_DEATHS] = {
        ACTS,
        .names = WF_NAMES_NOTHING,
        .uses = WF_USES_NOTHING,
        .declared_as = "WEFT_DEATHS, for weft_batch_deaths",
        .verb = "deaths",
    },
    [WEFT_TERM_BIRTHS] = {
        ACTS,
        .names = WF_NAMES_NOTHING,
        .uses = WF_USES_NOTHING,
        .declared_as = "WEFT_BIRTHS, for weft_batch_births",
        .verb = "births",
    },
    [WEFT_TERM_BORN_WITH] = {
        ACTS,
        .names = WF_NAMES_COMPONENT,
        .uses = WF_USES_ROWS,
        .declared_as = "WEFT_BORN_WITH, for WEFT_NEWBORN",
        .verb = "copies",
    },
    [WEFT_TERM_TARGETS] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_CHANGED,
        .in_queries = true,
        .declared_as = "WEFT_TARGETS, for weft_batch_links",
        .verb = "reads",
    },
    [WEFT_TERM_SOURCES] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_CHANGED,
        .in_queries = true,
        .direction = WEFT_TO_SOURCES,
        .declared_as = "WEFT_SOURCES, for weft_batch_links",
        .verb = "reads",
    },
    [WEFT_TERM_HAS_TARGET] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_CHANGED | WEFT_TERM_NEGATED,
        .in_queries = true,
        .filters_links = true,
        .declared_as = "WEFT_HAS_TARGET",
        .verb = "reads",
    },
    [WEFT_TERM_HAS_SOURCE] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_CHANGED | WEFT_TERM_NEGATED,
        .in_queries = true,
        .filters_links = true,
        .direction = WEFT_TO_SOURCES,
        .declared_as = "WEFT_HAS_SOURCE",
        .verb = "reads",
    },
    [WEFT_TERM_LINKED_TO] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_CHANGED | WEFT_TERM_NEGATED | WEFT_TERM_UP,
        .in_queries = true,
        .filters_links = true,
        .declared_as = "WEFT_LINKED_TO",
        .verb = "reads",
    },
    [WEFT_TERM_READ_TARGET] = {
        .names = WF_NAMES_LINK,
        .flags = WEFT_TERM_OPTIONAL | WEFT_TERM_NEGATED | WEFT_TERM_UP,
        .in_queries = true,
        .uses = WF_USES_ROWS,
        .reaches_any_row = true,
        .filters_links = true,
        .declared_as = "WEFT_READ_TARGET, for weft_batch_follow",
        .verb = "looks up",
    },
    [WEFT_TERM_PICK] = {
        .names = WF_NAMES_DECLARED,
        .uses = WF_USES_ROWS,
        .declared_as = "WEFT_PICK, for weft_query_nth",
        .verb = "picks by",
    },
    [WEFT_TERM_INDEX] = {
        .names = WF_NAMES_DECLARED,
        .uses = WF_USES_ROWS,
        .declared_as = "WEFT_READ_INDEX, for weft_index_find",
        .verb = "searches",
    },
};
// clang-format on

const wf_term_traits *wf_term_traits_of(weft_term_kind kind) {
    return kind != WEFT_TERM_END && (uint32_t)kind < WF_COUNT(KINDS) ? &KINDS[kind] : NULL;
}
