// Running a stage: each chunk through all of its systems, on one thread or spread over the pool.
#include "jobs/os/clock.h"
#include "schedule/runner.h"

enum {
    // Row-pure systems take turns on this many rows, so that their reads from memory overlap.
    PIECE_ROWS = 128,
    // Meanwhile the rows this far ahead are fetched, of columns whose every line the kernel needs.
    FETCH_AHEAD_ROWS = 256,
    // With fewer rows than this the data stays in cache anyway, and the extra calls only cost.
    PIECEWISE_ROWS = 1 << 16,
};

typedef struct column_to_fetch {
    const char *data;
    size_t size;
} column_to_fetch;

// Lists the small plain columns of a chain of row-pure systems: each once, and at most one for each
// system.
static uint32_t list_columns(wf_runner *const *chain, uint32_t length, column_to_fetch *fetched) {
    uint32_t count = 0;
    for (uint32_t link = 0; link < length; link++) {
        const wf_run *run = &chain[link]->run;
        WF_EACH_TERM(term, run->query->columns) {
            column_to_fetch found = {run->columns[term].data, run->columns[term].read_size};
            bool wanted = found.data && found.size > 0 && found.size <= WF_LINE && count < length;
            for (uint32_t i = 0; i < count; i++) wanted &= fetched[i].data != found.data;
            if (wanted) fetched[count++] = found;
        }
    }
    return count;
}

// This may run past the column's end, where the next chunk's column usually starts.
WF_INLINE void fetch_ahead(column_to_fetch of, uint32_t row) {
    uintptr_t first = (uintptr_t)of.data + (row + FETCH_AHEAD_ROWS) * of.size;
    for (size_t at = 0; at < PIECE_ROWS * of.size; at += WF_LINE)
        __builtin_prefetch((const char *)(first + at)); // NOLINT(performance-no-int-to-ptr)
}

static void run_pieces(wf_runner *const *chain, uint32_t length, wf_scope **slot) {
    if (length == 0) return;
    uint32_t count = chain[0]->run.chunk->count, step = length > 1 ? PIECE_ROWS : count;
    column_to_fetch fetched[WF_STAGE_SYSTEMS];
    uint32_t column_count = count > step ? list_columns(chain, length, fetched) : 0;
    for (uint32_t row = 0; row < count; row += step)
        for (uint32_t i = 0; i < length; i++) {
            if (i < column_count) fetch_ahead(fetched[i], row);
            *slot = &chain[i]->run.scope;
            wf_runner_call(chain[i], row, WF_MIN(row + step, count));
        }
}

// The systems of a chain are all admitted before any runs, so their marks must be known by then.
static bool takes_turns(const wf_system *system) {
    const wf_query *query = &system->query;
    return system->row_pure && !query->switched && query->marked == query->writes;
}

static void run_item(const wf_stage *stage, wf_runner *runners, const wf_entry *item,
                     wf_scope **slot) {
    wf_runner *chain[WF_STAGE_SYSTEMS];
    wf_system_set systems = wf_item_systems(item);
    uint64_t serial = wf_entry_match(&stage->items, item)->serial;
    uint32_t chunk = item->ordinal - item->begin.batches;
    uint32_t length = 0;
    for (uint32_t s = 0; s < stage->system_count; s++) {
        const wf_system *system = stage->systems[s];
        if (!(systems >> s & 1) || !system->due) continue;
        uint32_t ordinal =
            wf_entry_enter_group(&system->query.matches, &runners[s].run.entry, serial) + chunk;
        if (stage->piecewise && takes_turns(system)) {
            if (wf_runner_admit(&runners[s], ordinal) != WF_NO_ROWS) chain[length++] = &runners[s];
            continue;
        }
        run_pieces(chain, length, slot);
        length = 0;
        *slot = &runners[s].run.scope;
        wf_runner_entry(&runners[s], ordinal);
    }
    run_pieces(chain, length, slot);
}

static void run_range(uint32_t begin, uint32_t end, void *user) {
    wf_stage *stage = user;
    uint32_t count = stage->system_count;
    if (count == 1) {
        wf_pass pass = wf_own_pass(stage->world, stage->systems[0]);
        wf_pass_range(begin, end, &pass);
        return;
    }
    wf_runner runners[WF_STAGE_SYSTEMS];
    weft_column_ columns[WF_STAGE_TERMS];
    for (uint32_t s = 0, used = 0; s < count; used += stage->systems[s++]->query.term_count) {
        wf_pass pass = wf_own_pass(stage->world, stage->systems[s]);
        wf_runner_init(&runners[s], &pass, columns + used);
    }
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    WF_EACH_ENTRY(item, &stage->items, begin, end) {
        run_item(stage, runners, &item, slot);
    }
    *slot = outer;
    for (uint32_t s = 0; s < count; s++) wf_runner_finish(&runners[s]);
}

// Returns how many items there are to run.
static uint32_t begin_stage(wf_stage *stage) {
    weft_world *world = stage->world;
    uint32_t rows = 0;
    for (uint32_t s = 0; s < stage->system_count; s++)
        if (wf_system_begin(world, stage->systems[s]))
            rows = WF_MAX(rows, stage->systems[s]->query.matches.total.rows);
    if (rows == 0) return 0;
    if (stage->system_count == 1) return wf_query_batches(&stage->systems[0]->query);
    // A piece is too short to time.
    stage->piecewise = (rows >= PIECEWISE_ROWS || world->mode == WEFT_MODE_EAGER) && !world->probe;
    if (wf_stage_list_items(stage)) return stage->items.total.batches;
    for (uint32_t s = 0; s < stage->system_count; s++) {
        if (stage->systems[s]->due) wf_system_fail_memory(world, stage->systems[s]);
        stage->systems[s]->due = false;
    }
    return 0;
}

static void end_stage(const wf_stage *stage) {
    for (uint32_t s = 0; s < stage->system_count; s++)
        if (stage->systems[s]->due) wf_system_end(stage->world, stage->systems[s]);
}

static void run_items(wf_stage *stage, bool spread) {
    weft_world *world = stage->world;
    wf_zone zone;
    wf_zone_begin(world, &zone, WF_IN_STAGE, stage->systems[0]);
    uint32_t items = begin_stage(stage);
    wf_batches_run(&(wf_batches){world, stage->systems, stage->system_count, items, &stage->items,
                                 run_range, stage, true, spread ? &stage->cost : NULL});
    if (spread && items == 0 && stage->systems[0]->due) wf_cost_note(world, &stage->cost, 0);
    end_stage(stage);
    wf_zone_end(world, &zone);
}

void wf_stage_run_here(wf_stage *stage) {
    if (stage->system_count > 1) {
        run_items(stage, false);
        return;
    }
    stage->systems[0]->spreads = false;
    wf_system_run(stage->world, stage->systems[0]);
}

void wf_stage_run(wf_stage *stage) {
    weft_world *world = stage->world;
    wf_system *first = stage->systems[0];
    assert(world->mode != WEFT_MODE_SERIAL && world->schedule->threads > 1);
    bool costly = wf_worth_spreading(world, &stage->cost, WF_CHEAP_STAGE_NS);
    if (costly && first->way == WF_EACH && !first->on_stepping_thread) {
        run_items(stage, true);
        return;
    }
    uint64_t start = wj_now_ns();
    if (first->way == WF_EACH) {
        wf_stage_run_here(stage);
    } else {
        first->spreads = costly;
        wf_system_run(world, first);
    }
    if (first->due || stage->system_count > 1)
        wf_cost_note(world, &stage->cost, wj_now_ns() - start);
}
