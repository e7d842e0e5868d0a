// Queries that users hold, and plain loops over them.
#include "query/declared.h"
#include "query/index/index.h"

weft_status wf_queries_init(weft_world *world) {
    world->queries = wf_alloc(&world->allocator, sizeof *world->queries);
    return world->queries ? WEFT_OK : wf_no_memory(world, "creating a world");
}

void wf_queries_shrink(weft_world *world) {
    wf_queries *queries = world->queries;
    for (uint32_t i = 0; i < queries->registry.count; i++)
        wf_query_forget(world, queries->registry.items[i].object);
    WF_VEC_FREE(&world->allocator, &queries->selections);
    WF_VEC_FREE(&world->allocator, &queries->selected);
    wf_throwaway_free(&queries->throwaway);
    wf_indexes_shrink(world);
}

static void query_destroy(const weft_world *world, wf_query *query) {
    wf_query_free(world, query);
    wf_free(&world->allocator, query, sizeof *query);
}

void wf_queries_free(weft_world *world) {
    wf_queries *queries = world->queries;
    if (!queries) return;
    wf_queries_shrink(world);
    wf_indexes_free(world);
    for (uint32_t i = 0; i < queries->registry.count; i++)
        query_destroy(world, queries->registry.items[i].object);
    WF_VEC_FREE(&world->allocator, &queries->registry);
    wf_free(&world->allocator, queries, sizeof *queries);
}

weft_query weft_query_create(weft_world *world, const weft_query_desc *desc) {
    if (wf_enter(world, WF_NEED_READ, __func__) || wf_require(world, desc, __func__, "desc"))
        return (weft_query){0};
    wf_query *query = NULL;
    if (wf_registry_room(&world->allocator, &world->queries->registry))
        query = wf_alloc(&world->allocator, sizeof *query);
    if (!query) {
        wf_no_memory(world, "creating a query");
        return (weft_query){0};
    }
    if (wf_query_init(world, query, desc->terms, desc->term_list, desc->term_count, "a query",
                      false) == WEFT_OK)
        return (weft_query){wf_registry_add(&world->queries->registry, world->tag, query)};
    query_destroy(world, query);
    return (weft_query){0};
}

weft_status weft_query_destroy(weft_world *world, weft_query query) {
    WF_TRY(wf_enter(world, WF_NEED_READ, __func__));
    wf_query *found = wf_registry_find(&world->queries->registry, query.id);
    if (!found) return wf_stale_handle(world, __func__, "query");
    wf_registry_remove(&world->queries->registry, query.id);
    query_destroy(world, found);
    world->queries->destroyed++;
    return WEFT_OK;
}

weft_status wf_query_get(weft_world *world, weft_query handle, const char *call, wf_query **out) {
    *out = wf_registry_find(&world->queries->registry, handle.id);
    if (!*out) {
        wf_stale_handle(world, call, "query");
        return WEFT_ERROR_HANDLE;
    }
    return wf_query_refresh(world, *out) ? WEFT_OK : wf_no_memory(world, "matching a query");
}

uint32_t weft_query_count(weft_world *world, weft_query query) {
    if (world && world->lock == WF_PARALLEL) {
        const wf_numbering *picked = wf_declared_rows(world, query, __func__);
        return picked ? picked->rows : 0;
    }
    wf_query *found;
    if (wf_enter(world, WF_NEED_READ, __func__) || wf_query_get(world, query, __func__, &found))
        return 0;
    if (!found->switched) return found->matches.total.rows;
    uint32_t count = 0;
    WF_EACH_ENTRY(entry, &found->matches, 0, wf_query_batches(found)) {
        uint64_t mask[WF_MASK_WORDS];
        wf_entry_mask(found, &entry, mask);
        for (uint32_t word = 0; word * 64 < entry.count; word++)
            count += (uint32_t)__builtin_popcountll(mask[word]);
    }
    return count;
}

typedef struct __attribute__((may_alias)) loop {
    wf_run run; // its query is NULL once the loop has ended
    weft_query handle;
    uint64_t layout_version, destroyed;
    uint32_t next_entry;
    uint32_t run_end; // of the last run of enabled rows; zero between entries
    weft_column_ columns[WEFT_MAX_TERMS];
} loop;

_Static_assert(sizeof(loop) <= sizeof(((weft_iter *)0)->internal), "weft_iter must hold a loop");

static void report(wf_scope *scope, weft_status status, const char *message) {
    weft_iter *iter = ((wf_run *)scope)->owner;
    if (iter->status != WEFT_OK) return;
    iter->status = status;
    wf_fail(scope->world, status, "a loop over a query: %s", message);
}

weft_iter weft_query_iter(weft_world *world, weft_query query) {
    weft_iter iter = {0};
    wf_query *found = NULL;
    iter.status = wf_enter(world, WF_NEED_READ, __func__);
    if (iter.status == WEFT_OK) iter.status = wf_query_get(world, query, __func__, &found);
    if (iter.status == WEFT_OK && found->writes)
        iter.status = wf_enter(world, WF_NEED_VALUES, __func__);
    if (iter.status != WEFT_OK) return iter;
    iter.batch = (weft_batch){
        .commands = &world->commands->handle,
        .world = world,
        .pool = world->pool,
        .step = world->clock.step,
        .tick = world->clock.tick,
        .time = world->clock.time,
        .total_batches = wf_query_batches(found),
        .total_rows = found->matches.total.rows,
        .resimulating = world->resimulating,
    };
    iter.layout_version_ = &world->layout_version;
    loop *state = (loop *)iter.internal;
    state->run.scope = (wf_scope){world, NULL, report};
    state->run.query = found;
    state->run.in_loop = true;
    state->run.throwaway = &world->queries->throwaway;
    state->handle = query;
    state->layout_version = world->layout_version;
    state->destroyed = world->queries->destroyed;
    memcpy(state->columns, found->blank_columns, found->term_count * sizeof(weft_column_));
    return iter;
}

static bool still_valid(weft_world *world, loop *state) {
    const char *fault = NULL;
    if (world->lock == WF_PARALLEL)
        fault = "it cannot go on inside a system";
    else if (state->layout_version != world->layout_version)
        fault = "the world's structure has changed under it: record changes with batch.commands, "
                "and call weft_flush after the loop";
    else if (state->destroyed != world->queries->destroyed &&
             !wf_registry_find(&world->queries->registry, state->handle.id))
        fault = "its query has been destroyed";
    else if (state->run.query->writes && !wf_allows(world, WF_NEED_VALUES))
        fault = "it writes, but this callback may only read the world";
    if (fault) wf_scope_fail(&state->run.scope, WEFT_ERROR_STATE, "%s", fault);
    return !fault;
}

// The batch keeps its count, which sizes the throwaway memory of a body that goes on.
static void end_loop(wf_run *run) {
    run->query = NULL;
    run->chunk = NULL;
    run->batch->internal.term_count = 0;
}

void wf_loop_check(wf_run *run) {
    loop *state = (loop *)run;
    weft_world *world = (weft_world *)run->scope.world;
    if (!run->query) return;
    if (!still_valid(world, state)) {
        end_loop(run);
        return;
    }
    // A snapshot or a step in the body has used up the marks that the batch began with.
    wf_entry_touch(run->query, &run->entry, world->clock.change, world->epoch);
}

static bool advance(weft_world *world, loop *state) {
    wf_run *run = &state->run;
    const wf_query *query = run->query;
    const wf_entry *entry = &run->entry;
    uint32_t begin;
    if (state->run_end > 0) {
        if (wf_mask_next_run(run->mask, entry->count, &begin, &state->run_end)) {
            wf_entry_touch(query, entry, world->clock.change, world->epoch);
            wf_run_select(run, begin, state->run_end);
            return true;
        }
        state->run_end = 0;
    }
    while (state->next_entry < wf_query_batches(query)) {
        wf_entry_seek(&query->matches, &run->entry, state->next_entry++);
        wf_coverage coverage =
            query->switched ? wf_entry_mask(query, entry, run->mask) : WF_ALL_ROWS;
        if (coverage == WF_NO_ROWS) continue;
        wf_entry_touch(query, entry, world->clock.change, world->epoch);
        wf_run_bind(run);
        if (coverage == WF_ALL_ROWS) {
            wf_run_select(run, 0, entry->count);
        } else {
            wf_mask_next_run(run->mask, entry->count, &begin, &state->run_end);
            wf_run_select(run, begin, state->run_end);
        }
        return true;
    }
    return false;
}

static void note_edits(weft_world *world, const wf_run *run) {
    WF_EACH_TERM(term, run->query->writes) {
        const wf_component *component = run->query->terms[term].component;
        for (uint32_t i = 0; component->type.entity_offsets.count > 0 && i < run->batch->count; i++)
            wf_note_edit(world, run->batch->entities[i], component);
    }
}

// The body may have searched an index before it wrote its batch, so that is marked again.
WF_NOINLINE static void note_writes(weft_world *world, const wf_run *run) {
    if (run->chunk) wf_entry_touch(run->query, &run->entry, world->clock.change, world->epoch);
    WF_EACH_TERM(term, run->query->writes) {
        wf_note_write(run->query->terms[term].component);
    }
}

bool weft_iter_next(weft_iter *iter) {
    if (wf_require(NULL, iter, __func__, "the iterator")) return false;
    loop *state = (loop *)iter->internal;
    wf_run *run = &state->run;
    if (!run->query) return false;
    weft_world *world = (weft_world *)run->scope.world;
    // The iterator was returned by value, so only now is it where it will stay.
    run->batch = &iter->batch;
    run->owner = iter;
    run->columns = state->columns;
    bool valid = still_valid(world, state);
    if (WF_UNLIKELY(world->indexes.count > 0) && valid) note_writes(world, run);
    if (valid && advance(world, state)) {
        iter->batch.internal.columns = state->columns;
        iter->batch.internal.run = run;
        iter->batch.internal.term_count = run->query->term_count;
        if (WF_UNLIKELY(world->lock == WF_DEFERRING)) note_edits(world, run);
        return true;
    }
    end_loop(run);
    iter->batch.count = 0;
    return false;
}
