// The terms that are about links.
#ifndef WF_QUERY_LINKS_H
#define WF_QUERY_LINKS_H

#include "query/query.h"

/// What is wrong with such a term, to follow "the term for Name", or NULL.
const char *wf_link_term_fault(const wf_term *term);

/// Which of up to 64 entities a term lets through, among those whose bits are set in `rows`.
uint64_t wf_link_term_mask(const wf_term *term, const weft_entity *entities, uint64_t rows);

/// True if a change to links may have brought rows into view since this change number.
bool wf_links_changed(const wf_query *query, uint64_t last_run);

#endif
