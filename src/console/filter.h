// Filters: which entities a line asks for, by component, name and value.
#ifndef WF_CONSOLE_FILTER_H
#define WF_CONSOLE_FILTER_H

#include "console/console.h"

#define WF_FILTER_USAGE "[[!]COMPONENT | COMPONENT.FIELD<VALUE | name=TEXT]..."

/// That an entity has a component or lacks it, and perhaps how a field of it compares.
typedef struct wf_test {
    wf_component *component;
    bool without;
    uint32_t passing; // a bit for each outcome that passes; zero if nothing is compared
    weft_field field;
    wf_scalar value;
    const char *text; // the value as it was written
} wf_test;

typedef struct wf_filter {
    wf_test tests[WEFT_MAX_TERMS];
    uint32_t count;
    const char *name; // part of the entity's name, or NULL
    uint64_t skip, limit;
} wf_filter;

/// Takes NAME= if that comes next.
bool wf_take_option(wf_line *line, const char *name);

/// Takes the rest of the line. `filter` starts zeroed, but for its default limit.
weft_status wf_take_filter(wf_line *line, wf_filter *filter);

typedef weft_status wf_visit_fn(wf_line *line, wf_row at, void *user);

/// Counts all the matches, and visits in iteration order those that `skip` and `limit` leave.
weft_status wf_filter_run(wf_line *line, const wf_filter *filter, wf_visit_fn *visit, void *user,
                          uint32_t *total);

/// Takes a line that is a filter alone, for weft_console_find.
weft_status wf_do_find(wf_line *line, weft_entity *out, uint32_t capacity, uint32_t *total);

#endif
