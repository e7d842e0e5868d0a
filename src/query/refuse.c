// Checking a batch's accesses against its terms, and what a refused one gets.
#include "base/os/pages.h"
#include "query/run.h"

// Throwaway memory comes straight from the system, so that it is there even when the world's
// allocator has run dry, and costs nothing until it is touched.
struct wf_throwaway {
    wf_throwaway *next;
    size_t size;
};

enum { THROWAWAY_HEADER = WEFT_MAX_ALIGN };

void *wf_throwaway_take(wf_throwaway **list, size_t size) {
    if (*list && (*list)->size >= size) return memset((char *)*list + THROWAWAY_HEADER, 0, size);
    if (size > SIZE_MAX / 2) return NULL;
    wf_throwaway *block = wf_pages_map(THROWAWAY_HEADER + size);
    if (!block) return NULL;
    *block = (wf_throwaway){*list, size};
    *list = block;
    return (char *)block + THROWAWAY_HEADER;
}

void wf_throwaway_free(wf_throwaway **list) {
    while (*list) {
        wf_throwaway *block = *list;
        *list = block->next;
        wf_pages_unmap(block, THROWAWAY_HEADER + block->size);
    }
}

wf_run *wf_run_of(const weft_batch *batch, const char *call) {
    wf_run *run = batch ? batch->internal.run : NULL;
    if (run && WF_UNLIKELY(run->in_loop)) wf_loop_check(run);
    if (run) return run;
    wf_fail(NULL, WEFT_ERROR_ARGUMENT, "%s: the batch is NULL, or not one that Weft made", call);
    return NULL;
}

void wf_run_refuse_term(wf_run *run, uint32_t term, const char *call) {
    if (term >= run->batch->internal.term_count) {
        wf_scope_fail(
            &run->scope, WEFT_ERROR_ACCESS,
            "%s asks for term %u, but only %u are declared: count from 0, or add it to the terms",
            call, term, run->batch->internal.term_count);
        return;
    }
    const wf_term *found = &run->query->terms[term];
    wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                  "%s cannot reach term %u, %s, which is declared as %s: check the call and the "
                  "term's position",
                  call, term, wf_term_name(found), found->traits->declared_as);
}

static const char *remedy_for_write(const wf_term *term) {
    if (term->traits->write_remedy) return term->traits->write_remedy;
    if (term->component->kind == WEFT_KIND_PLAIN)
        return "WEFT_WRITE, or read it with WEFT_CONST_COLUMN";
    if (term->component->kind == WEFT_KIND_SPLIT)
        return "WEFT_WRITE, or read it with WEFT_CONST_LANE";
    return "WEFT_WRITE";
}

void wf_run_refuse_use(wf_run *run, const wf_term *term, size_t size, bool write) {
    const wf_type *type = wf_term_type(term);
    if (size != type->size && size != 0)
        wf_scope_fail(&run->scope, WEFT_ERROR_TYPE,
                      "%s is %u bytes, but the type given for it is %zu: check the type and the "
                      "term's position",
                      type->name, type->size, size);
    else if (write && !(term->flags & WEFT_TERM_WRITES))
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "it writes %s, which it declared as read: declare it with %s", type->name,
                      remedy_for_write(term));
    else
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "it writes %s from a condition or a parallel pass: write it from the "
                      "system's own callback, or from a serial pass",
                      type->name);
}

void wf_run_refuse_kind(wf_run *run, const wf_term *term, const char *call) {
    const wf_kind *kind = wf_kind_of(term->component->kind);
    wf_scope_fail(&run->scope, WEFT_ERROR_TYPE, "%s does not suit %s, which is %s: use %s", call,
                  wf_term_name(term), kind->name, kind->batch_calls);
}

static void explain(wf_run *run, uint32_t index, size_t size, size_t lane_size, bool write) {
    const char *call = lane_size ? "WEFT_LANE" : "WEFT_COLUMN";
    const wf_term *term = wf_run_term(run, index, WEFT_TERM_COLUMN, call);
    if (!term) return;
    if (!run->chunk)
        wf_scope_fail(&run->scope, WEFT_ERROR_ACCESS,
                      "%s of %s needs a batch with rows: go through them with weft_batch_each",
                      call, wf_term_name(term));
    else if (term->component->kind != (lane_size ? WEFT_KIND_SPLIT : WEFT_KIND_PLAIN))
        wf_run_refuse_kind(run, term, call);
    else if (wf_run_allows(run, term, size, write))
        wf_scope_fail(&run->scope, WEFT_ERROR_TYPE,
                      "%s of %s needs its size, and for a lane one scalar of a described field",
                      call, wf_term_name(term));
}

static void *refuse(wf_run *run, uint32_t term, size_t size, size_t lane_size, bool write) {
    explain(run, term, size, lane_size, write);
    size_t rows = wf_round_up((size_t)run->batch->count + 1, WEFT_PADDED_ROWS);
    size_t row_size = lane_size ? lane_size : size;
    return row_size > SIZE_MAX / rows ? NULL : wf_throwaway_take(run->throwaway, rows * row_size);
}

// True if the access would be right but for the column's need to be marked.
static bool awaits_fetch(const wf_run *run, uint32_t term, bool write) {
    return write && run->chunk && term < run->batch->internal.term_count &&
           (run->query->writes & ~run->query->marked) >> term & 1;
}

void *weft_batch_refuse_(weft_batch *batch, uint32_t term, size_t size, size_t lane_size,
                         bool write) {
    wf_run *run = wf_run_of(batch, "WEFT_COLUMN");
    if (!run) return NULL;
    if (lane_size || !size || !awaits_fetch(run, term, write) ||
        run->columns[term].read_size != size)
        return refuse(run, term, size, lane_size, write);
    wf_run_fetch(run, term);
    return weft_column_at_(&run->columns[term], size * batch->internal.row);
}

void *weft_batch_lane_(weft_batch *batch, uint32_t term, size_t size, size_t offset,
                       size_t lane_size, bool write) {
    wf_run *run = wf_run_of(batch, "WEFT_LANE");
    if (!run) return NULL;
    const weft_column_ *column = awaits_fetch(run, term, write) ? &run->columns[term] : NULL;
    if (!column || offset >= size || !lane_size || column->split_size != size ||
        column->lane_sizes[offset] != lane_size)
        return refuse(run, term, size, WF_MAX(lane_size, 1), write);
    wf_run_fetch(run, term);
    return weft_column_at_(column,
                           offset * batch->internal.lane_rows + lane_size * batch->internal.row);
}
