// Adding, removing, switching and rebinding systems.
#include "message/recorder.h"
#include "query/lookup.h"
#include "schedule/view.h"

#include <stdio.h>

enum { OWNER_SIZE = WEFT_MAX_NAME + 16 };

static wf_system *system_get(const weft_world *world, weft_system handle, const char *call) {
    wf_system *system = wf_registry_find(&world->schedule->systems, handle.id);
    if (!system) system = wf_registry_find(&world->schedule->views, handle.id);
    if (!system) wf_stale_handle(world, call, "system");
    return system;
}

static wf_registry *registry_of(const weft_world *world, const wf_system *system) {
    return system->phase->view ? &world->schedule->views : &world->schedule->systems;
}

// A view leaves the state's singletons as they are.
static bool supplies_singleton(const wf_system *system, const wf_term *term) {
    return wf_term_lacks_singleton(term) && (!system->phase->view || term->component->transient);
}

static weft_status way_of(const weft_world *world, const weft_system_desc *desc, const char *name,
                          wf_way *way) {
    *way = desc->each ? WF_EACH : desc->once ? WF_ONCE : WF_EXCLUSIVE;
    if ((desc->each != NULL) + (desc->once != NULL) + (desc->exclusive != NULL) == 1)
        return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_ARGUMENT,
                   "system \"%s\" needs exactly one of each, once and exclusive", name);
}

static void take_callbacks(wf_system *system, const weft_system_desc *desc) {
    system->call = desc->each ? desc->each : desc->once ? desc->once : desc->exclusive;
    system->condition = desc->condition;
    system->start = desc->start;
    system->stop = desc->stop;
    system->release = desc->release;
    system->user = desc->user;
}

static const char *race_of(const wf_system *system, const wf_term *term) {
    const wf_term_traits *traits = term->traits;
    if (system->phase->view && wf_view_objection(term)) return wf_view_objection(term);
    if (system->row_pure && traits->not_if_row_pure) return traits->not_if_row_pure;
    if (system->way == WF_EXCLUSIVE) return traits->not_if_exclusive;
    if (system->way != WF_EACH) return NULL;
    if ((term->flags & WEFT_TERM_WRITES) && traits->not_written_per_batch)
        return traits->not_written_per_batch;
    if (term->aliases_writes)
        return "which it both writes and looks up: write the results to a second component, or run "
               "it once";
    return NULL;
}

static weft_status check_terms(weft_world *world, wf_system *system) {
    wf_query *query = &system->query;
    for (uint32_t i = 0; i < query->term_count; i++) {
        wf_term *term = &query->terms[i];
        WF_EACH_TERM(written, term->traits->reaches_any_row ? query->writes : 0) {
            term->aliases_writes |= query->terms[written].component == term->component;
        }
        const char *race = race_of(system, term);
        if (race)
            return wf_fail(world, WEFT_ERROR_ACCESS, "system \"%s\" declares %s, %s", system->name,
                           wf_term_name(term), race);
        if (term->kind == WEFT_TERM_LOOKUP) WF_TRY(wf_lookup_prepare(world, term));
        if (wf_term_reads_channel(term)) system->readers |= 1ULL << i;
        if (term->traits->reduces) system->reductions |= 1ULL << i;
    }
    return WEFT_OK;
}

static weft_status describe_view(const weft_world *world, wf_system *system,
                                 const weft_system_desc *desc) {
    if (desc->tracks_entities && (!system->phase->view || system->way == WF_EACH))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "system \"%s\" has tracks_entities, which is for a view that runs once or "
                       "exclusively",
                       system->name);
    if (!system->phase->view) return WEFT_OK;
    wf_query_mark_only_fetched(&system->query);
    system->viewer = wf_viewer_create(world, &system->query, desc->tracks_entities);
    return system->viewer ? WEFT_OK : wf_no_memory(world, "adding a system");
}

static weft_status describe(weft_world *world, wf_system *system, const weft_system_desc *desc) {
    char owner[OWNER_SIZE];
    const wf_schedule *schedule = world->schedule;
    const char *name = desc->name;
    if (!name) {
        bool view = false;
        for (uint32_t i = schedule->step_phase_count; i < schedule->phase_count; i++)
            view |= schedule->phases[i]->id == desc->phase.id;
        uint32_t number = (view ? &schedule->views : &schedule->systems)->last_serial + 1;
        (void)snprintf(owner, sizeof owner, view ? "view %u" : "system %u", number & INT32_MAX);
        name = owner;
    }
    WF_TRY(wf_check_name(world, name, "system"));
    if (wf_map_find_name(&world->schedule->system_names, name))
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "there is already a system \"%s\": give this one another name, or use "
                       "weft_system_rebind",
                       name);
    if (schedule->systems.count + schedule->views.count == WEFT_MAX_SYSTEMS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "system \"%s\" is one more than the limit of %d",
                       name, WEFT_MAX_SYSTEMS);
    WF_TRY(way_of(world, desc, name, &system->way));
    if (desc->vectorised && desc->batch_rows % WEFT_PADDED_ROWS != 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "system \"%s\" is vectorised, so batch_rows must be a multiple of %d", name,
                       WEFT_PADDED_ROWS);
    system->source.system = system->name = wf_text_copy(&world->allocator, name);
    system->error_text = wf_alloc_aligned(&world->allocator, WF_MESSAGE_SIZE, 1);
    if (!system->name || !system->error_text) return wf_no_memory(world, "adding a system");
    (void)snprintf(owner, sizeof owner, "system \"%s\"", system->name);
    system->phase = wf_phase_get(world, desc->phase, owner);
    if (!system->phase) return WEFT_ERROR_HANDLE;
    WF_TRY(wf_query_init(world, &system->query, desc->terms, desc->term_list, desc->term_count,
                         owner, true));
    system->query.matches.batch_rows = desc->batch_rows < WEFT_CHUNK_ROWS ? desc->batch_rows : 0;
    system->every = WF_MAX(desc->every, 1);
    system->vectorised = desc->vectorised;
    system->row_pure = desc->row_pure;
    system->dt_since_last_run = desc->dt_since_last_run;
    system->passes_on_stepping_thread = desc->on_stepping_thread;
    system->on_stepping_thread = desc->on_stepping_thread || system->way == WF_EXCLUSIVE;
    take_callbacks(system, desc);
    WF_TRY(check_terms(world, system));
    WF_TRY(describe_view(world, system, desc));
    return wf_acts_init(world, &system->query, system->name);
}

// Adds the orderings of one list, which is `before` if `first_successor` is given. On failure some
// may remain, for wf_ordering_remove to take out.
static weft_status add_order(weft_world *world, wf_system *system, const weft_system *inline_list,
                             const weft_system *list, uint32_t count, wf_system **first_successor) {
    bool before = first_successor != NULL;
    if (count > 0) WF_TRY(wf_require(world, list, system->name, "before_list or after_list"));
    if (count > WEFT_MAX_SYSTEMS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "system \"%s\" is ordered against %u systems",
                       system->name, count);
    uint32_t inline_count = WF_COUNT(((weft_system_desc *)0)->before);
    for (uint32_t i = 0; i < (list ? count : inline_count); i++) {
        if (!list && !inline_list[i].id) continue;
        wf_system *other = system_get(world, list ? list[i] : inline_list[i], system->name);
        if (!other) return WEFT_ERROR_HANDLE;
        if (other->phase != system->phase)
            return wf_fail(world, WEFT_ERROR_ARGUMENT,
                           "system \"%s\" is ordered against \"%s\", which is in another phase: "
                           "phases already run in order",
                           system->name, other->name);
        if (!WF_VEC_ADD(&world->allocator, before ? &other->after : &system->after,
                        before ? system : other))
            return wf_no_memory(world, "adding a system");
        system->precedes |= before;
        other->precedes |= !before;
        if (before) wf_ordering_note_successor(other, first_successor);
    }
    return WEFT_OK;
}

static weft_status reserve(weft_world *world, wf_system *system, const weft_system_desc *desc) {
    const weft_allocator *allocator = &world->allocator;
    bool reserved = wf_registry_room(allocator, registry_of(world, system)) &&
                    wf_map_room(allocator, &world->schedule->system_names) &&
                    WF_VEC_ADD(allocator, &system->phase->systems, system);
    for (uint32_t i = 0; reserved && i < system->query.term_count; i++) {
        const wf_term *term = &system->query.terms[i];
        if (supplies_singleton(system, term))
            reserved = wf_singleton_reserve(world, term->component);
        if (wf_term_reads_channel(term))
            reserved = WF_VEC_RESERVE(allocator, &term->channel->readers,
                                      term->channel->readers.count + WEFT_MAX_TERMS);
    }
    if (!reserved) return wf_no_memory(world, "adding a system");
    WF_TRY(add_order(world, system, desc->after, desc->after_list, desc->after_count, NULL));
    wf_system *first_successor = NULL;
    WF_TRY(add_order(world, system, desc->before, desc->before_list, desc->before_count,
                     &first_successor));
    return wf_ordering_insert(world, system, first_successor);
}

weft_system weft_system_add(weft_world *world, const weft_system_desc *desc) {
    if (wf_enter(world, WF_NEED_IDLE, __func__) || wf_require(world, desc, __func__, "desc"))
        return (weft_system){0};
    wf_system *system = wf_alloc(&world->allocator, sizeof *system);
    if (!system) {
        wf_no_memory(world, "adding a system");
        return (weft_system){0};
    }
    if (describe(world, system, desc) || reserve(world, system, desc)) {
        if (system->phase) wf_ordering_remove(system);
        wf_system_free(world, system);
        return (weft_system){0};
    }
    system->id = wf_registry_add(registry_of(world, system), world->tag, system);
    wf_map_put(&world->schedule->system_names, wf_hash_text(system->name), system);
    for (uint32_t i = 0; i < system->query.term_count; i++) {
        wf_term *term = &system->query.terms[i];
        // A default needs neither memory nor the copy hook, so this cannot fail.
        if (supplies_singleton(system, term)) (void)wf_singleton_set(world, term->component, NULL);
        if (wf_term_reads_channel(term)) WF_VEC_PUSH(&term->channel->readers, &term->reader);
    }
    wf_system_switch(world, system, !desc->disabled);
    if (system->enabled) wf_system_notify(world, system, WF_OPEN);
    return (weft_system){system->id};
}

void wf_system_switch(const weft_world *world, wf_system *system, bool enabled) {
    system->ran_at = wf_system_clock(world, system);
    system->enabled = enabled;
    system->phase->stale = true;
    WF_EACH_TERM(index, system->readers) {
        wf_term *term = &system->query.terms[index];
        term->reader = (wf_reader){term->channel->delivered, enabled, term->traits->by_recipient,
                                   system->phase->view, system->name};
        wf_channel_trim(term->channel);
    }
}

void wf_system_notify(weft_world *world, wf_system *system, wf_lock lock) {
    weft_system_event_fn *event = system->enabled ? system->start : system->stop;
    if (!event) return;
    bool were_pending = wf_commands_pending(world);
    wf_callback callback;
    wf_callback_begin(world, &callback, system->viewer ? WF_READ_ONLY : lock);
    world->in_callback = true;
    event(world, system->user);
    if (!were_pending && wf_commands_pending(world)) (void)weft_flush(world);
    world->in_callback = false;
    wf_callback_end(world, &callback);
}

void wf_system_free(weft_world *world, wf_system *system) {
    wf_viewer_free(world, system->viewer);
    wf_source_free(world, &system->source);
    wf_acts_free(world, system->query.acts);
    wf_query_free(world, &system->query);
    WF_VEC_FREE(&world->allocator, &system->after);
    WF_VEC_FREE(&world->allocator, &system->dependencies);
    WF_VEC_FREE(&world->allocator, &system->passed);
    WF_VEC_FREE(&world->allocator, &system->pass_costs);
    wf_free_aligned(&world->allocator, system->error_text, WF_MESSAGE_SIZE, 1);
    wf_text_free(&world->allocator, system->name);
    wf_free(&world->allocator, system, sizeof *system);
}

weft_status weft_system_enable(weft_world *world, weft_system system, bool enabled) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    wf_system *found = system_get(world, system, __func__);
    if (!found) return WEFT_ERROR_HANDLE;
    if (found->enabled == enabled) return WEFT_OK;
    wf_system_switch(world, found, enabled);
    wf_system_notify(world, found, WF_OPEN);
    if (found->viewer) return WEFT_OK;
    return world->recorder ? world->recorder->switched(world, found->name, enabled) : WEFT_OK;
}

weft_status weft_system_remove(weft_world *world, weft_system system) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    wf_system *found = system_get(world, system, __func__);
    if (!found) return WEFT_ERROR_HANDLE;
    if (found->enabled) {
        wf_system_switch(world, found, false);
        wf_system_notify(world, found, WF_OPEN);
    }
    WF_EACH_TERM(index, found->readers) {
        const wf_term *term = &found->query.terms[index];
        for (uint32_t i = term->channel->readers.count; i-- > 0;)
            if (term->channel->readers.items[i] == &term->reader)
                WF_VEC_ERASE(&term->channel->readers, i);
    }
    wf_ordering_remove(found);
    wf_registry_remove(registry_of(world, found), found->id);
    wf_map_remove(&world->schedule->system_names, wf_hash_text(found->name), found);
    void (*release)(void *) = found->release, *user = found->user;
    wf_system_free(world, found);
    if (release) release(user);
    return WEFT_OK;
}

weft_system weft_system_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, name, __func__, "the name"))
        return (weft_system){0};
    const wf_system *found = wf_map_find_name(&world->schedule->system_names, name);
    return (weft_system){found ? found->id : 0};
}

static weft_fold_fn *fold_at(const weft_system_desc *desc, uint32_t index) {
    if (desc->term_list) return index < desc->term_count ? desc->term_list[index].fold : NULL;
    return index < WEFT_INLINE ? desc->terms[index].fold : NULL;
}

weft_status weft_system_rebind(weft_world *world, weft_system system,
                               const weft_system_desc *desc) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(wf_require(world, desc, __func__, "desc"));
    wf_system *found = system_get(world, system, __func__);
    if (!found) return WEFT_ERROR_HANDLE;
    wf_way way;
    WF_TRY(way_of(world, desc, found->name, &way));
    if (way != found->way)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "system \"%s\" must keep its way of running: remove it and add another",
                       found->name);
    WF_EACH_TERM(index, found->reductions) {
        const wf_term *term = &found->query.terms[index];
        if (term->fold && !fold_at(desc, (uint32_t)index))
            return wf_fail(world, WEFT_ERROR_ARGUMENT,
                           "system \"%s\" needs its fold for %s again, as term %u", found->name,
                           wf_term_name(term), (uint32_t)index);
    }
    take_callbacks(found, desc);
    WF_EACH_TERM(index, found->reductions) {
        found->query.terms[index].fold = fold_at(desc, (uint32_t)index);
    }
    return WEFT_OK;
}
