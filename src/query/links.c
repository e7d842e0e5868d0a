// Choosing rows by their links, and reading links from a batch.
#include "query/links.h"

#include "query/run.h"
#include "store/links/link.h"
#include "store/shortcut.h"

const char *wf_link_term_fault(const wf_term *term) {
    if (term->kind == WEFT_TERM_LINKED_TO && (!term->entity.id || wf_is_provisional(term->entity)))
        return "needs a target that is neither null nor provisional: for any, use WEFT_HAS_TARGET";
    if ((term->flags & WEFT_TERM_UP) && term->link->many)
        return "has WEFT_UP, which needs a kind with one target: use weft_link_walk";
    if ((term->flags & WEFT_TERM_NEGATED) && (term->flags & WEFT_TERM_OPTIONAL))
        return "cannot be both optional and negated";
    return NULL;
}

bool wf_links_changed(const wf_query *query, uint64_t last_run) {
    WF_EACH_TERM(term, query->linked) {
        if (query->terms[term].link->change > last_run) return true;
    }
    return false;
}

WF_INLINE bool fits(const weft_world *world, const wf_term *term, weft_entity target) {
    if (term->kind == WEFT_TERM_LINKED_TO) return target.id == term->entity.id;
    assert(term->component);
    wf_row at = wf_row_of(world, target);
    return at.chunk && wf_archetype_has(at.chunk->archetype, term->component->index);
}

// A cycle is noticed on coming back to a mark, which moves on after 1, 2, 4 and so on steps.
static weft_entity nearest_above(const weft_world *world, const wf_term *term, weft_entity entity) {
    weft_entity mark = entity;
    for (uint32_t steps = 1;; steps++) {
        weft_links links = wf_links_of(term->link, entity, WEFT_TO_TARGETS);
        if (links.count == 0) return WEFT_NO_ENTITY;
        entity = links.entities[0];
        if (fits(world, term, entity)) return entity;
        if (entity.id == mark.id || wf_is_history(term->link, entity)) return WEFT_NO_ENTITY;
        if ((steps & (steps - 1)) == 0) mark = entity;
    }
}

// What a term finds for a live entity, or null.
WF_INLINE weft_entity find(const wf_term *term, weft_entity entity) {
    const weft_world *world = term->link->world;
    if (term->flags & WEFT_TERM_UP) return nearest_above(world, term, entity);
    weft_links links = wf_links_of(term->link, entity, term->traits->direction);
    if (term->kind == WEFT_TERM_LINKED_TO)
        return weft_links_position(links, term->entity) < links.count ? term->entity
                                                                      : WEFT_NO_ENTITY;
    for (uint32_t i = 0; i < links.count; i++)
        if (!term->component || fits(world, term, links.entities[i])) return links.entities[i];
    return WEFT_NO_ENTITY;
}

// The commonest filters look at one cell or one count for each row. Neighbours often share a page.
WF_INLINE uint64_t mask_by(const wf_link_side *side, const weft_entity *entities, uint32_t count,
                           bool single, uint64_t wanted) {
    uint64_t found = 0;
    for (uint32_t i = count; i > 0;) {
        uint32_t first = (uint32_t)entities[i - 1].id & ~(WF_LINK_PAGE - 1U), at;
        const wf_link_page *page = wf_page_of(side, first);
        if (!page) {
            found <<= 1;
            i--;
            continue;
        }
        for (; i > 0 && (at = (uint32_t)entities[i - 1].id - first) < WF_LINK_PAGE; i--)
            found = found * 2 + (!single  ? page->lists[at].count != 0
                                 : wanted ? page->cells[at].id == wanted
                                          : page->cells[at].id != 0);
    }
    return found;
}

static uint64_t mask_quickly(const wf_link_side *side, const weft_entity *entities, uint32_t count,
                             weft_entity wanted) {
    if (!wf_side_is_single(side)) return mask_by(side, entities, count, false, 0);
    return wanted.id ? mask_by(side, entities, count, true, wanted.id)
                     : mask_by(side, entities, count, true, 0);
}

uint64_t wf_link_term_mask(const wf_term *term, const weft_entity *entities, uint64_t rows) {
    const wf_link_side *side = wf_link_side_of(term->link, term->traits->direction);
    uint64_t found = 0;
    if (rows == 0) return 0;
    if (!term->component && !(term->flags & WEFT_TERM_UP) && !side->first_untidy &&
        (!term->entity.id || wf_side_is_single(side))) {
        found = mask_quickly(side, entities, 64 - (uint32_t)__builtin_clzll(rows), term->entity);
    } else {
        WF_EACH_TERM(row, rows) {
            found |= (uint64_t)(find(term, entities[row]).id != 0) << row;
        }
    }
    return rows & (term->flags & WEFT_TERM_NEGATED ? ~found : found);
}

// NULL, with a report, unless the term is about links and `out` is given.
static const wf_term *link_term(wf_run *run, uint32_t term, const void *out, const char *call) {
    if (!run) return NULL;
    if (WF_UNLIKELY(term >= run->batch->internal.term_count || !run->query->terms[term].link)) {
        wf_run_refuse_term(run, term, call);
        return NULL;
    }
    if (WF_LIKELY(out)) return &run->query->terms[term];
    wf_scope_fail(&run->scope, WEFT_ERROR_ARGUMENT, "%s: an array is NULL", call);
    return NULL;
}

uint64_t weft_batch_gather_links(weft_batch *batch, uint32_t term, const weft_entity *entities,
                                 uint32_t count, weft_links *out) {
    wf_run *run = wf_trusted_run(batch);
    if (WF_UNLIKELY(!run)) run = wf_run_of(batch, __func__);
    if (count == 0) return 0;
    const wf_term *found = link_term(run, term, entities ? out : NULL, __func__);
    if (WF_UNLIKELY(!found)) {
        if (out) memset(out, 0, count * sizeof *out);
        return 0;
    }
    // Copies, since the compiler cannot tell that `out` is none of these.
    const wf_link_side side = *wf_link_side_of(found->link, found->traits->direction);
    const wf_table table = *found->link->table;
    bool own_rows = entities == batch->entities && count <= batch->count;
    uint64_t total = 0;
    for (uint32_t i = 0; WF_UNLIKELY(side.first_untidy) && i < count; i++)
        wf_list_tidy(&side, (uint32_t)entities[i].id);
    for (uint32_t i = 0; i < count; i++) {
        weft_links links = {0};
        if (own_rows || wf_lives(&table, entities[i]))
            links = wf_list_read(&side, (uint32_t)entities[i].id);
        total += links.count;
        out[i] = links;
    }
    return total;
}

// The size of what the term gives for each row, or zero with a report.
static size_t item_size(wf_run *run, const wf_term *term, size_t size, const char *call) {
    const wf_component *component = term->component;
    if (!component) {
        if (size == sizeof(weft_entity) || size == 0) return sizeof(weft_entity);
        wf_scope_fail(&run->scope, WEFT_ERROR_TYPE,
                      "%s of %s gives entities, but the size given is %zu: for a target's "
                      "component, declare WEFT_READ_TARGET",
                      call, wf_term_name(term), size);
    } else if (!wf_kind_of(component->kind)->one_struct) {
        wf_run_refuse_kind(run, term, call);
    } else if (wf_run_allows(run, term, size, false) && !wf_lookup_races(run, term)) {
        return component->type.size;
    }
    return 0;
}

uint32_t weft_batch_follow(weft_batch *batch, uint32_t term, void *out, size_t size) {
    enum { AT_ONCE = 256 };
    wf_run *run = wf_run_of(batch, __func__);
    const wf_term *found = link_term(run, term, out, __func__);
    if (!found || (size = item_size(run, found, size, __func__)) == 0) return 0;
    uint32_t had = 0;
    // The gather finds out for itself whether a sole target has the component.
    bool sole = !found->link->many && !(found->flags & WEFT_TERM_UP) && !found->entity.id &&
                found->traits->direction == WEFT_TO_TARGETS;
    for (uint32_t first = 0; first < batch->count; first += AT_ONCE) {
        weft_entity targets[AT_ONCE];
        uint32_t count = WF_MIN(batch->count - first, AT_ONCE), linked = 0;
        for (uint32_t i = 0; i < count; i++) {
            weft_entity entity = batch->entities[first + i];
            const wf_link_page *page = wf_page_of(found->link->sides, (uint32_t)entity.id);
            targets[i] = !sole  ? find(found, entity)
                         : page ? page->cells[entity.id % WF_LINK_PAGE]
                                : WEFT_NO_ENTITY;
            linked += targets[i].id != 0;
        }
        char *items = (char *)out + first * size;
        if (found->component)
            linked = wf_gather_entities(run->scope.world, found->component,
                                        &(wf_gathering){targets, count, items});
        else
            memcpy(items, targets, count * size);
        had += linked;
    }
    return had;
}
