// What a death does to links.
//
// Under WEFT_LINK_DESTROY_SOURCE, a dead target keeps its list of sources, whose own links to it
// have ended, and joins a queue. No id is taken until the queue is empty, so the list stays its
// own. The queue runs through the pages, so chains of any length need neither memory nor recursion,
// and a cycle ends at the first entity that is dead already.
//
//   first_doomed -> ship {sources: crate, gun} -> crate {sources: apple} -> 0
#include "store/links/change.h"

bool wf_links_fence_death(const weft_world *world, weft_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    WF_EACH_LINK(link, world) {
        if ((link->on_unlink && wf_list_has_any(&link->sides[WEFT_TO_TARGETS], index)) ||
            ((link->on_unlink || link->rule == WEFT_LINK_DESTROY_SOURCE) &&
             wf_list_has_any(&link->sides[WEFT_TO_SOURCES], index)))
            return true;
    }
    return false;
}

bool wf_links_may_cascade(const weft_world *world) {
    WF_EACH_LINK(link, world) {
        if (link->rule == WEFT_LINK_DESTROY_SOURCE && link->count > 0) return true;
    }
    return false;
}

static wf_link_page *sources_page(const wf_link *link, uint32_t index) {
    return &link->sides[WEFT_TO_SOURCES].pages.items[index / WF_LINK_PAGE];
}

static uint32_t *next_doomed(const wf_link *link, uint32_t index) {
    return (uint32_t *)(sources_page(link, index)->lists + WF_LINK_PAGE) + index % WF_LINK_PAGE;
}

static void clear_sources(const wf_link *link, uint32_t index) {
    wf_link_page *page = sources_page(link, index);
    wf_link_list *list = &page->lists[index % WF_LINK_PAGE];
    memset(page->cells + list->offset, 0, list->count * sizeof *page->cells);
    list->count = 0;
    page->stamp = 0;
}

static void forget_sources(weft_world *world, wf_link *link, weft_entity target) {
    uint32_t index = (uint32_t)target.id;
    weft_links sources = wf_links_of(link, target, WEFT_TO_SOURCES);
    if (sources.count == 0) return;
    link->change = world->clock.change;
    // The list gets shorter as observers look, but keeps its cells.
    wf_link_list *list = &sources_page(link, index)->lists[index % WF_LINK_PAGE];
    while (link->rule != WEFT_LINK_KEEP && list->count > 0) {
        weft_entity source = sources.entities[--list->count];
        wf_link_value value;
        if (wf_link_cut(link, WEFT_TO_TARGETS, source, target, link->observed ? value.bytes : NULL))
            wf_link_note(link, source, target, value.bytes, false);
        wf_link_tell(world, link);
    }
    list->count = sources.count;
    if (link->rule != WEFT_LINK_DESTROY_SOURCE) {
        clear_sources(link, index);
        return;
    }
    *next_doomed(link, index) = 0;
    *(link->first_doomed ? next_doomed(link, link->last_doomed - 1) : &link->first_doomed) =
        index + 1;
    link->last_doomed = index + 1;
}

// The other ends go on naming the entity. For observers, a link ends with the last end that has it.
static void forget_own_ends(weft_world *world, wf_link *link, weft_entity entity) {
    weft_links links = wf_links_of(link, entity, WEFT_TO_TARGETS);
    for (uint32_t i = links.count; i-- > 0;) {
        weft_entity other = links.entities[i];
        wf_link_value value;
        (void)wf_link_cut(link, WEFT_TO_TARGETS, entity, other, value.bytes);
        link->change = world->clock.change;
        if (!wf_list_holds(link->sides, (uint32_t)other.id, entity) || wf_is_history(link, other))
            wf_link_note(link, entity, other, value.bytes, false);
        wf_link_tell(world, link);
    }
}

void wf_links_forget(weft_world *world, weft_entity entity) {
    uint32_t index = (uint32_t)entity.id;
    WF_EACH_LINK(link, world) {
        if (wf_list_has_any(&link->sides[WEFT_TO_TARGETS], index)) {
            if (link->symmetric && link->rule == WEFT_LINK_KEEP)
                forget_own_ends(world, link, entity);
            else
                wf_link_remove(world, link, entity, WEFT_NO_ENTITY);
        }
        if (wf_list_has_any(&link->sides[WEFT_TO_SOURCES], index))
            forget_sources(world, link, entity);
    }
}

static wf_link *first_with_queue(const weft_world *world) {
    WF_EACH_LINK(link, world) {
        if (link->first_doomed) return link;
    }
    return NULL;
}

weft_entity wf_links_next_doomed(const weft_world *world, wf_doomed *place) {
    while (place->link || (place->link = first_with_queue(world))) {
        wf_link *link = place->link;
        uint32_t index = link->first_doomed - 1;
        weft_links sources = wf_list_read(&link->sides[WEFT_TO_SOURCES], index);
        while (place->done < sources.count)
            if (wf_record_of(world, sources.entities[place->done++]))
                return sources.entities[place->done - 1];
        clear_sources(link, index);
        link->first_doomed = *next_doomed(link, index);
        *place = (wf_doomed){0};
    }
    return WEFT_NO_ENTITY;
}

void wf_links_tell_end(weft_world *world) {
    wf_links_tidy(world);
    WF_EACH_LINK(link, world) {
        const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
        for (uint32_t index = 0; link->on_unlink && index < side->pages.count * WF_LINK_PAGE;
             index++) {
            weft_links links = wf_list_read(side, index);
            for (uint32_t i = 0; i < links.count; i++) {
                weft_entity target = links.entities[i];
                if (link->symmetric && (uint32_t)target.id < index && !wf_is_history(link, target))
                    continue;
                const char *value = links.values;
                wf_link_note(link, wf_entity_at(link->table, index), target,
                             value ? value + (size_t)i * side->size : NULL, false);
                wf_link_tell(world, link);
            }
        }
    }
}
