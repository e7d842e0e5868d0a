// Which of a phase's writes may have stored a provisional handle.
//
// A handle reaches only what comes after its spawn was recorded, along the dependencies of the
// phase:
//
//   a batch that spawned                           has it in its own chunk
//   a dependency that needs only the same rows     passes on what the earlier system has
//   any other one, or a system that runs once      has it in all that it writes
//   an exclusive system, and all that follow it    have it anywhere
//
// Systems on the stepping thread run in order, so they count as joined by dependencies.
#include "command/handle_sites.h"
#include "schedule/schedule.h"

enum { NOWHERE, IN_SPAWNING_CHUNKS, IN_ALL_ROWS };

static bool has_spawned(const wf_system *system) {
    const wf_source *source = &system->source;
    for (uint32_t i = 0; source->used && i < source->streams.count; i++)
        if (source->streams.items[i] && source->streams.items[i]->spawned > 0) return true;
    return false;
}

static uint8_t inherited_reach(const wf_system *system) {
    uint8_t reach = NOWHERE;
    for (uint32_t i = 0; i < system->dependencies.count; i++) {
        const wf_dependency *dependency = &system->dependencies.items[i];
        uint8_t from = dependency->from->handle_reach;
        reach = WF_MAX(reach, from == NOWHERE || dependency->own_rows ? from : IN_ALL_ROWS);
    }
    return reach;
}

static bool holds_entities(const wf_term *term) {
    return term->component && term->component->type.entity_offsets.count > 0;
}

static bool writes_entity_columns(const wf_query *query) {
    WF_EACH_TERM(term, query->writes) {
        if (holds_entities(&query->terms[term])) return true;
    }
    return false;
}

static void suspect_all_rows(weft_world *world, const wf_system *system) {
    const wf_query *query = &system->query;
    uint64_t since = system->source.change;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (term->traits->reaches_any_row && wf_term_writes(term) && holds_entities(term))
            wf_suspect_written(world, term->component, since);
    if (!writes_entity_columns(query)) return;
    WF_EACH_ENTRY(entry, &query->matches, 0, wf_query_batches(query)) {
        wf_suspect_chunk(world, entry.chunk, since);
    }
}

static void suspect_spawning_chunks(weft_world *world, const wf_system *system) {
    const wf_source *source = &system->source;
    wf_entry entry = {0};
    for (uint32_t i = 0; source->used && i < wf_query_batches(&system->query); i++) {
        if (!source->streams.items[i] || source->streams.items[i]->spawned == 0) continue;
        wf_entry_seek(&system->query.matches, &entry, i);
        wf_suspect_chunk(world, entry.chunk, source->change);
    }
}

// A system that also writes the component would wake itself with each of its own spawns.
static void note_filters(weft_world *world, const wf_query *query) {
    WF_EACH_TERM(index, query->changed) {
        const wf_term *filter = &query->terms[index];
        bool written = false;
        for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
            written |= term->component == filter->component && wf_term_writes(term);
        if (holds_entities(filter) && !written) wf_sites_filtered(world, filter->component);
    }
}

typedef struct findings {
    bool any, on_stepping_thread; // systems have had a handle
    bool anywhere;                // an exclusive one has
    bool in_spawning_chunks;      // a handle may have been stored there
} findings;

static void follow(weft_world *world, wf_system *system, findings *found) {
    bool spawned = has_spawned(system);
    if (system->way == WF_EXCLUSIVE && (spawned || found->any || world->commands->user.spawned))
        found->anywhere = true;
    uint8_t reach = found->any ? inherited_reach(system) : NOWHERE;
    if (spawned) reach = WF_MAX(reach, system->way == WF_EACH ? IN_SPAWNING_CHUNKS : IN_ALL_ROWS);
    if (found->anywhere || (system->on_stepping_thread && found->on_stepping_thread))
        reach = IN_ALL_ROWS;
    system->handle_reach = reach;
    if (reach == NOWHERE) return;
    if (!found->any) wf_suspect_singletons(world, system->source.change);
    found->any = true;
    found->on_stepping_thread |= system->on_stepping_thread;
    found->in_spawning_chunks |=
        reach == IN_SPAWNING_CHUNKS && writes_entity_columns(&system->query);
    if (system->due) note_filters(world, &system->query);
}

static bool has_recorded(const wf_phase *phase) {
    for (uint32_t i = 0; i < phase->order.count; i++)
        if (phase->order.items[i]->source.used) return true;
    return false;
}

void wf_phase_find_suspects(weft_world *world, const wf_phase *phase) {
    if (!has_recorded(phase) && world->commands->user.spawned == 0) return;
    findings found = {0};
    for (uint32_t i = 0; i < phase->order.count; i++) follow(world, phase->order.items[i], &found);
    if (!found.any) return;
    if (found.anywhere) {
        wf_suspect_written(world, NULL, world->commands->sites.since);
        return;
    }
    // No exclusive system has run since the first spawn, so the later systems' matches still hold.
    for (uint32_t i = 0; i < phase->order.count; i++) {
        const wf_system *system = phase->order.items[i];
        if (!system->due || system->handle_reach == NOWHERE) continue;
        if (system->handle_reach == IN_ALL_ROWS) suspect_all_rows(world, system);
        if (system->way == WF_EACH && found.in_spawning_chunks)
            suspect_spawning_chunks(world, system);
    }
}
