// Running view phases, and the change filters of their systems.
#include "schedule/view.h"

#include "jobs/fpenv.h"
#include "store/links/link.h"

#include <math.h>
#include <weft/view.h>

const char *wf_view_objection(const wf_term *term) {
    const wf_term_traits *traits = term->traits;
    if (traits->uses == WF_USES_MEMORY) return NULL;
    if (term->kind == WEFT_TERM_POST)
        return "but a view cannot post: write memory, or set an input with weft_input_set";
    if (traits->acts) return "but a view cannot act on entities: move it to a phase of the step";
    if (!wf_term_writes(term) || (term->component && term->component->transient)) return NULL;
    if (term->kind == WEFT_TERM_LATTICE)
        return "whose lattice a view may only read: write an array that WEFT_WRITE_MEMORY declares";
    return "which a view may only read: register it as transient, or write a second component that "
           "is";
}

wf_viewer *wf_viewer_create(const weft_world *world, const wf_query *query, bool tracks_entities) {
    wf_viewer *viewer = wf_alloc(&world->allocator, sizeof *viewer);
    if (!viewer) return NULL;
    viewer->tracks_entities = tracks_entities;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        viewer->has_transient_terms |= wf_term_matches_rows(term) && term->component->transient;
    return viewer;
}

void wf_viewer_shrink(const weft_world *world, wf_viewer *viewer) {
    WF_VEC_FREE(&world->allocator, &viewer->appeared);
    WF_VEC_FREE(&world->allocator, &viewer->vanished);
    WF_VEC_FREE(&world->allocator, &viewer->table);
    for (uint32_t id = 0; id < viewer->chunks.count; id++)
        if (viewer->chunks.items[id].entities.count == 0)
            WF_VEC_FREE(&world->allocator, &viewer->chunks.items[id].entities);
}

void wf_viewer_free(const weft_world *world, wf_viewer *viewer) {
    if (!viewer) return;
    for (uint32_t id = 0; id < viewer->chunks.count; id++)
        viewer->chunks.items[id].entities.count = 0;
    wf_viewer_shrink(world, viewer);
    WF_VEC_FREE(&world->allocator, &viewer->chunks);
    wf_free(&world->allocator, viewer, sizeof *viewer);
}

uint64_t wf_view_digest_rows(const wf_query *query, const wf_entry *entry,
                             uint64_t mask[WF_MASK_WORDS]) {
    wf_entry whole = *entry;
    assert(entry->row == 0);
    whole.count = entry->chunk->count;
    (void)wf_entry_mask(query, &whole, mask);
    size_t words = (whole.count + 63) / 64;
    return wf_hash_bytes(mask, words * sizeof *mask, entry->chunk->stamp) | 1;
}

static uint64_t digest_links(const wf_query *query) {
    uint64_t digest = 0;
    WF_EACH_TERM(term, query->changed | query->linked) {
        if (query->terms[term].link) digest += wf_link_digest(query->terms[term].link);
    }
    return digest;
}

static uint64_t digest_values(const wf_system *system, const wf_entry *entry) {
    const wf_query *query = &system->query;
    uint64_t mask[WF_MASK_WORDS], stamps[WEFT_MAX_TERMS + 1] = {system->viewer->links};
    size_t count = 1;
    WF_EACH_TERM(term, query->changed) {
        uint32_t slot = entry->slots[term];
        stamps[count] = slot == WF_NO_SLOT ? 0 : entry->chunk->columns[slot].stamp;
        if (query->terms[term].traits->uses == WF_USES_SINGLETON) {
            const wf_singleton *singleton = &query->terms[term].component->singleton;
            stamps[count] = singleton->set ? singleton->stamp : 0;
        }
        count++;
    }
    uint64_t rows = wf_view_digest_rows(query, entry, mask);
    return wf_hash_bytes(stamps, count * sizeof *stamps, rows) | 1;
}

static void apply_filter(wf_system *system) {
    const wf_query *query = &system->query;
    wf_viewer *viewer = system->viewer;
    viewer->links = digest_links(query);
    bool changed = false;
    WF_EACH_ENTRY(entry, &query->matches, 0, wf_query_batches(query)) {
        if (entry.row == 0) {
            wf_seen_chunk *seen = &viewer->chunks.items[entry.chunk->id];
            // A restore can bring a chunk back, with its old stamps, after a run that lacked it.
            if (seen->run + 1 != viewer->runs) seen->values = 0;
            seen->run = viewer->runs;
            changed = seen->values != digest_values(system, &entry);
            WF_EACH_TERM(term, query->inboxes) {
                changed |= wf_delivery_reaches(&query->terms[term].delivery, entry.chunk);
            }
        }
        system->passed.items[entry.ordinal] = changed;
    }
}

bool wf_view_begin(weft_world *world, wf_system *system) {
    wf_viewer *viewer = system->viewer;
    const wf_query *query = &system->query;
    system->filters_ahead = query->changed != 0;
    if (!query->changed && !viewer->tracks_entities) return true;
    uint32_t ids = wf_store_of(world)->chunks.count;
    if (!WF_VEC_RESERVE(&world->allocator, &viewer->chunks, ids) ||
        !WF_VEC_RESERVE(&world->allocator, &system->passed, wf_query_batches(query)))
        return false;
    while (viewer->chunks.count < ids) WF_VEC_PUSH(&viewer->chunks, (wf_seen_chunk){0});
    viewer->runs++;
    if (query->changed) apply_filter(system);
    return !viewer->tracks_entities || wf_view_track(world, system);
}

void wf_view_end(wf_system *system) {
    const wf_query *query = &system->query;
    WF_EACH_ENTRY(entry, &query->matches, 0, query->changed ? wf_query_batches(query) : 0) {
        if (entry.row == 0 && system->passed.items[entry.ordinal])
            system->viewer->chunks.items[entry.chunk->id].values = digest_values(system, &entry);
    }
}

void wf_views_forget_chunk(const weft_world *world, const wf_chunk *chunk) {
    const wf_registry *views = &world->schedule->views;
    for (uint32_t i = 0; i < views->count; i++) {
        wf_viewer *viewer = ((const wf_system *)views->items[i].object)->viewer;
        if (viewer->has_transient_terms && chunk->id < viewer->chunks.count)
            viewer->chunks.items[chunk->id].values = 0;
    }
}

static void run_phase(weft_world *world, wf_phase *phase, float dt, wf_scope *scope) {
    phase->view_runs++;
    phase->view_time += dt;
    world->schedule->batch = (weft_batch){.dt = dt,
                                          .world = world,
                                          .pool = world->pool,
                                          .step = world->clock.step,
                                          .tick = world->clock.tick,
                                          .time = world->clock.time};
    wf_phase_run_systems(world, phase, world->epoch + 1, scope);
    world->epoch += phase->order.count + 1;
}

weft_status weft_view_run(weft_world *world, weft_phase phase, float dt) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    if (!isfinite(dt) || dt < 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: dt is %g, but must be finite and not negative", __func__, (double)dt);
    wf_schedule *schedule = world->schedule;
    uint32_t begin = schedule->step_phase_count, end = schedule->phase_count;
    if (phase.id) {
        WF_TRY(wf_phase_place(world, phase, __func__, &begin));
        end = begin + 1;
        if (!schedule->phases[begin]->view)
            return wf_fail(world, WEFT_ERROR_ARGUMENT,
                           "%s: phase \"%s\" belongs to the step: add one that has `view`",
                           __func__, schedule->phases[begin]->name);
    }
    for (uint32_t i = begin; i < end; i++) WF_TRY(wf_phase_compile(world, schedule->phases[i]));
    schedule->threads = weft_pool_threads(world->pool);
    wf_links_stamp(world);

    wj_fpenv host = wj_fpenv_enter();
    wf_tally tally;
    wf_tally_begin(world, &tally);
    struct wf_probe *probe = world->probe; // which measures steps alone
    world->probe = NULL;
    world->stepping = true;
    for (uint32_t i = begin; i < end; i++) run_phase(world, schedule->phases[i], dt, &tally.scope);
    wf_bus_end_step(world);
    world->stepping = false;
    world->probe = probe;
    wj_fpenv_leave(host);
    return wf_tally_end(&tally);
}
