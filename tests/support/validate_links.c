// The invariants of links: sound pages, sorted lists, and two directions that agree.
#include "store/links/link.h"
#include "support/validate.h"

static const uint64_t LATE = 1U << 30, GONE = 1U << 31;

static uint64_t key_of(uint64_t id) {
    return (id & ~GONE) << 32 | id >> 32;
}

// A list's cells as they lie, tidy or not.
static weft_links cells_of(const wf_link_side *side, uint32_t index) {
    const wf_link_page *page = wf_page_of(side, index);
    if (!page || wf_side_is_single(side)) return wf_list_read(side, index);
    wf_link_list list = page->lists[index % WF_LINK_PAGE];
    return (weft_links){page->cells + (list.offset & ~WF_UNTIDY), NULL, list.count};
}

static bool lists(const wf_link_side *side, weft_entity owner, weft_entity entity) {
    weft_links cells = cells_of(side, (uint32_t)owner.id);
    if (weft_links_position(cells, entity) < cells.count) return true;
    for (uint32_t i = 0; i < cells.count; i++)
        if ((cells.entities[i].id & ~LATE) == entity.id) return true;
    return false;
}

static const char *check_page(const wf_link_side *side, const wf_link_page *page) {
    HOLDS(page->cells || page->stamp == 0);
    if (!page->cells || wf_side_is_single(side)) return NULL;
    uint64_t listed = 0, taken = 0;
    for (const wf_link_list *list = page->lists; list < page->lists + WF_LINK_PAGE; list++) {
        HOLDS((list->offset & ~WF_UNTIDY) + list->count <= page->used);
        HOLDS(!(list->offset & WF_UNTIDY) || (page->untidy && side->first_untidy));
        listed += list->count;
    }
    for (uint32_t i = 0; i < page->capacity; i++) taken += page->cells[i].id != 0;
    HOLDS(page->used <= page->capacity && listed == taken);
    return NULL;
}

static const char *check_side(const wf_link *link, weft_direction direction, uint64_t *count) {
    const wf_link_side *side = &link->sides[direction];
    const wf_link_side *other = wf_link_side_of(link, (weft_direction)!direction);
    for (uint32_t p = 0; p < side->pages.count; p++) SOUND(check_page(side, &side->pages.items[p]));
    for (uint32_t index = 0; index < side->pages.count * WF_LINK_PAGE; index++) {
        weft_links cells = cells_of(side, index);
        weft_entity owner = wf_entity_at(link->table, index);
        for (uint32_t i = 0; i < cells.count; i++) {
            HOLDS(i == 0 || key_of(cells.entities[i - 1].id) < key_of(cells.entities[i].id));
            weft_entity entity = {cells.entities[i].id & ~LATE};
            if (entity.id & GONE) continue;
            ++*count;
            HOLDS(wf_lives(link->table, owner));
            if (direction == WEFT_TO_TARGETS && wf_is_history(link, entity)) continue;
            HOLDS(wf_lives(link->table, entity) && lists(other, entity, owner));
        }
    }
    return NULL;
}

const char *validate_links(const weft_world *world) {
    WF_EACH_LINK(link, world) {
        uint64_t targets = 0, sources = 0;
        SOUND(check_side(link, WEFT_TO_TARGETS, &targets));
        SOUND(check_side(link, WEFT_TO_SOURCES, &sources));
        HOLDS(targets == link->count && (!link->symmetric || sources == 0));
        HOLDS(link->change <= world->clock.change && (link->change > 0 || link->count == 0));
        HOLDS(link->first_doomed == 0 && link->events.count == 0);
    }
    return NULL;
}
