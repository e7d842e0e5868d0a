// Checking and copying the terms of a query or a system.
#include "query/declared.h"
#include "query/links.h"
#include "query/occupants.h"
#include "query/run.h"
#include "store/lattice.h"
#include "store/links/link.h"

const char *wf_term_name(const wf_term *term) {
    if (term->component) return term->component->type.name;
    if (term->traits->names == WF_NAMES_NOTHING) return term->traits->verb;
    if (term->link) return wf_link_name(term->link);
    return term->channel ? term->channel->type.name : term->name;
}

uint64_t wf_term_resource_key(const wf_term *term) {
    enum { RESOURCE_BITS = 3 };
    const wf_term_traits *traits = term->traits;
    if (traits->uses == WF_USES_NOTHING) return 0;
    // Which rows have a component does not change during a phase.
    if (traits->hides_value && !term->component->enableable && !(term->flags & WEFT_TERM_CHANGED))
        return 0;
    uint64_t subject = term->component ? term->component->index : (uintptr_t)term->address;
    return subject << RESOURCE_BITS | traits->uses;
}

static const char *unsuitable_modifier(uint32_t flags) {
#define UNSUITABLE(which) "has a modifier that does not suit it: " which
    if (flags & WEFT_TERM_NEGATED)
        return UNSUITABLE("WEFT_NOT is for filters on links, and WEFT_WITHOUT for components");
    if (flags & WEFT_TERM_CHANGED) return UNSUITABLE("remove WEFT_CHANGED");
    if (flags & WEFT_TERM_OPTIONAL) return UNSUITABLE("remove WEFT_OPTIONAL");
    if (flags & WEFT_TERM_ANY) return UNSUITABLE("remove WEFT_ANY");
    if (flags & WEFT_TERM_EVEN_DISABLED) return UNSUITABLE("remove WEFT_EVEN_DISABLED");
    if (flags & WEFT_TERM_UP) return UNSUITABLE("remove WEFT_UP");
    return UNSUITABLE("its header says which terms it is for");
#undef UNSUITABLE
}

static const char *fault_of(const weft_world *world, const wf_term *term, const weft_term *given,
                            bool system) {
    const wf_component *component = term->component;
    uint32_t unsuitable = term->flags & ~term->traits->flags;
    if (unsuitable) return unsuitable_modifier(unsuitable);
    if ((term->flags & WEFT_TERM_OPTIONAL) && (term->flags & WEFT_TERM_ANY))
        return "cannot be both optional and any";
    if ((term->flags & WEFT_TERM_IF_FETCHED) && !(term->flags & WEFT_TERM_WRITES))
        return "has WEFT_IF_FETCHED, which needs WEFT_WRITE";
    if (!system && (!term->traits->in_queries || (term->flags & WEFT_TERM_CHANGED)))
        return "is for systems only";
    if (term->link) return wf_link_term_fault(term);
    if (!component) return NULL;
    if (term->kind == WEFT_TERM_LATTICE) return wf_lattice_objection(component);
    if (term->kind == WEFT_TERM_OCCUPANTS) return wf_place_objection(component);
    bool singleton = term->traits->uses == WF_USES_SINGLETON;
    if (singleton && !wf_kind_of(component->kind)->one_struct) return "cannot be a singleton";
    if (!singleton && (term->flags & WEFT_TERM_WRITES)) {
        if (component->managed) return "is changed only by weft_set_parent: read it instead";
        if (component == wf_store_of(world)->names)
            return "holds names: read it, and change one with weft_name_set or weft_defer_set";
        if (component->kind == WEFT_KIND_SHARED && !component->enableable)
            return "is shared: read it, and change it with weft_defer_set";
    }
    if (given->data && (component->kind != WEFT_KIND_SHARED || !wf_term_required(term)))
        return "has a value to match, which needs a required, shared component";
    if (term->traits->reduces && (component->owns || component->hooks.init))
        return "has hooks, so it cannot be reduced";
    if (term->traits->reduces && !term->fold && component->type.fields.count == 0)
        return "needs a fold, or described fields to add up";
    if ((term->flags & WEFT_TERM_ADDS_INTEGERS) && !wf_term_sums_integers(term))
        return "has WEFT_ADDS_INTEGERS, which allows neither a fold nor a float field";
    return NULL;
}

static weft_status copy_term(weft_world *world, wf_term *term, const weft_term *given,
                             const char *owner, bool system) {
    const wf_term_traits *traits = wf_term_traits_of(given->kind);
    *term = (wf_term){
        .kind = given->kind, .flags = given->flags, .traits = traits, .fold = given->fold};
    if (!traits)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s has a term of no valid kind", owner);
    term->size = given->size;
    if (traits->names == WF_NAMES_CHANNEL) {
        WF_TRY(wf_channel_get(world, given->channel, owner, &term->channel));
    } else if (traits->names == WF_NAMES_LINK) {
        WF_TRY(wf_link_get(world, given->link, owner, &term->link));
        if (given->kind == WEFT_TERM_LINKED_TO) term->entity = given->entity;
        if (traits->uses == WF_USES_ROWS)
            WF_TRY(wf_component_get(world, given->component, owner, &term->component));
    } else if (traits->names == WF_NAMES_DECLARED) {
        WF_TRY(wf_declared_init(world, term, given->component.id, owner));
    } else if (traits->names == WF_NAMES_MEMORY) {
        WF_TRY(wf_require(world, given->data, owner, "the address of a memory term"));
        term->address = given->data;
        term->name = wf_text_copy(&world->allocator, given->name ? given->name : "memory");
        if (!term->name) return wf_no_memory(world, "copying terms");
    } else if (traits->names != WF_NAMES_NOTHING) {
        WF_TRY(wf_component_get(world, given->component, owner, &term->component));
    }
    const char *fault = fault_of(world, term, given, system);
    if (fault)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: the term for %s %s", owner,
                       wf_term_name(term), fault);
    if (!term->component || !given->data || !traits->matches_rows) return WEFT_OK;
    const wf_type *type = &term->component->type;
    WF_TRY(wf_type_check(world, type, given->size));
    term->value = wf_alloc_aligned(&world->allocator, type->size, type->align);
    if (!term->value) return wf_no_memory(world, "copying terms");
    wf_type_canonical(type, term->value, given->data);
    return WEFT_OK;
}

static void index_term(wf_query *query, uint32_t index) {
    const wf_term *term = &query->terms[index];
    const wf_component *component = term->component;
    uint64_t bit = 1ULL << index;
    if (term->flags & WEFT_TERM_CHANGED) query->changed |= bit;
    if (term->traits->by_recipient) query->inboxes |= bit;
    if (term->kind == WEFT_TERM_OCCUPANTS) query->occupants |= bit;
    if (term->traits->filters_links && !(term->flags & WEFT_TERM_OPTIONAL)) query->linked |= bit;
    query->switched |= query->linked;
    if (term->traits->names == WF_NAMES_DECLARED) query->declared |= bit;
    if (!wf_term_matches_rows(term)) return;
    assert(component);
    if (term->traits->inverts_bits) {
        if (component->enableable) query->inverted |= bit;
        query->switched |= query->inverted;
        return;
    }
    query->hides_prefabs &= component->index != WF_PREFAB;
    query->hides_disabled &= component->index != WF_DISABLED;
    if (term->flags & WEFT_TERM_ANY) query->any |= bit;
    if (component->enableable && !(term->flags & (WEFT_TERM_OPTIONAL | WEFT_TERM_EVEN_DISABLED)))
        query->switched |= bit;
    if (!term->traits->gives_column) return;
    // The inline accessors do not give a column that must be marked as it is fetched.
    bool marked = (term->flags & (WEFT_TERM_WRITES | WEFT_TERM_IF_FETCHED)) == WEFT_TERM_WRITES;
    weft_column_ *column = &query->blank_columns[index];
    query->columns |= bit;
    if (term->flags & WEFT_TERM_WRITES) query->writes |= bit;
    if (marked) query->marked |= bit;
    if (component->kind == WEFT_KIND_PLAIN)
        *column = (weft_column_){.read_size = component->type.size,
                                 .write_size = marked ? component->type.size : 0};
    if (component->kind == WEFT_KIND_SPLIT)
        *column = (weft_column_){.lane_sizes = component->lane_sizes,
                                 .split_size = component->type.size,
                                 .writes = marked};
}

// The sort of handle that the term needs and was not given, or NULL.
static const char *null_handle_of(const weft_term *term) {
    const wf_term_traits *traits = wf_term_traits_of(term->kind);
    if (traits && traits->names == WF_NAMES_COMPONENT && !term->component.id) return "component";
    return traits && traits->names == WF_NAMES_CHANNEL && !term->channel.id ? "channel" : NULL;
}

// Both terms are for one component.
static bool contradicts(const wf_term *excluding, const wf_term *requiring) {
    if (!wf_term_required(requiring)) return false;
    bool may_be_off =
        requiring->component->enableable && (requiring->flags & WEFT_TERM_EVEN_DISABLED);
    return excluding->traits->excludes_rows || (excluding->traits->inverts_bits && !may_be_off);
}

// A term that has a filter of its own passes any write to its bits already.
static void watch_switches(weft_world *world, wf_query *query) {
    WF_EACH_TERM(term, query->changed) {
        if (wf_term_matches_rows(&query->terms[term]))
            query->reveal = query->switched & ~query->changed & ~query->linked;
    }
    WF_EACH_TERM(term, query->reveal) {
        wf_watch_switches(world, query->terms[term].component);
    }
}

static weft_status copy_terms(weft_world *world, wf_query *query, const weft_term *terms,
                              uint32_t count, const char *owner, bool system) {
    if (!query->terms || !query->blank_columns) return wf_no_memory(world, "copying terms");
    for (uint32_t i = 0; i < count; i++) {
        const wf_term *term = &query->terms[i];
        const char *missing = null_handle_of(&terms[i]);
        if (missing)
            return wf_fail(world, WEFT_ERROR_HANDLE,
                           "%s: in term %u, the %s handle is null: register the type first", owner,
                           i, missing);
        WF_TRY(copy_term(world, &query->terms[i], &terms[i], owner, system));
        index_term(query, i);
        for (const wf_term *other = query->terms; other < term; other++)
            if (term->component == other->component &&
                (contradicts(term, other) || contradicts(other, term)))
                return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s both requires and excludes %s",
                               owner, wf_term_name(term));
    }
    return wf_declared_complete(world, query, owner);
}

weft_status wf_query_init(weft_world *world, wf_query *query, const weft_term *inline_terms,
                          const weft_term *list, uint32_t list_count, const char *owner,
                          bool system) {
    *query = (wf_query){.hides_prefabs = true, .hides_disabled = true};
    if (list_count > 0) WF_TRY(wf_require(world, list, owner, "term_list"));
    if (list_count > WEFT_MAX_TERMS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "%s has %u terms; the limit is %d", owner,
                       list_count, WEFT_MAX_TERMS);
    uint32_t count = list_count;
    while (!list && count < WEFT_INLINE && inline_terms[count].kind != WEFT_TERM_END) count++;
    const weft_term *terms = list ? list : inline_terms;
    uint32_t total = count + wf_declared_extra_terms(world, terms, count);
    if (total > WEFT_MAX_TERMS)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "%s has %u terms, with one for each enableable component of the queries "
                       "that it picks from; the limit is %d",
                       owner, total, WEFT_MAX_TERMS);
    query->term_count = query->matches.note_size = total;
    query->terms = wf_alloc(&world->allocator, total * sizeof *query->terms);
    query->blank_columns = wf_alloc(&world->allocator, total * sizeof *query->blank_columns);
    weft_status status = copy_terms(world, query, terms, count, owner, system);
    if (status == WEFT_OK)
        watch_switches(world, query);
    else
        wf_query_free(world, query);
    return status;
}

void wf_query_forget(const weft_world *world, wf_query *query) {
    wf_matches_free(world, &query->matches);
    for (uint32_t i = 0; query->terms && i < query->term_count; i++) {
        wf_delivery_free(world, &query->terms[i].delivery);
        wf_occupants_free(world, &query->terms[i]);
        wf_declared_forget(world, &query->terms[i]);
        wf_bytes_free(&world->allocator, &query->terms[i].partials.bytes);
    }
}

void wf_query_mark_only_fetched(wf_query *query) {
    WF_EACH_TERM(index, query->marked) {
        query->terms[index].flags |= WEFT_TERM_IF_FETCHED;
        query->blank_columns[index].write_size = 0;
        query->blank_columns[index].writes = false;
    }
    query->marked = 0;
}

void wf_query_free(const weft_world *world, wf_query *query) {
    wf_query_forget(world, query);
    for (uint32_t i = 0; query->terms && i < query->term_count; i++) {
        const wf_term *term = &query->terms[i];
        wf_text_free(&world->allocator, term->name);
        wf_declared_free(world, term);
        if (term->value)
            wf_free_aligned(&world->allocator, term->value, term->component->type.size,
                            term->component->type.align);
    }
    wf_free(&world->allocator, query->terms, query->term_count * sizeof *query->terms);
    wf_free(&world->allocator, query->blank_columns, query->term_count * sizeof(weft_column_));
    *query = (wf_query){0};
}
