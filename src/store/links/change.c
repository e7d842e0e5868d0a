// Making and ending links, in both directions.
//
// A reserve puts the new ends into their lists, which may need memory and can be undone without
// any. A commit writes the values, and ends the links that the new one replaces.
#include "store/links/change.h"

void wf_link_tell_fully(weft_world *world, wf_link *link) {
    size_t size = link->value.type.size;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING);
    for (uint32_t i = 0; i < link->events.count; i++) {
        const wf_link_event *event = &link->events.items[i];
        (event->made ? link->on_link : link->on_unlink)(
            world, event->source, event->target, size ? link->event_values.data + i * size : NULL,
            link->user);
    }
    link->events.count = 0;
    wf_callback_end(world, &callback);
}

void wf_links_tell(weft_world *world) {
    WF_EACH_LINK(link, world) {
        wf_link_tell(world, link);
    }
}

WF_INLINE wf_link_side *forward(wf_link *link) {
    return &link->sides[WEFT_TO_TARGETS];
}

WF_INLINE wf_link_side *backward(wf_link *link) {
    return wf_link_side_of(link, WEFT_TO_SOURCES);
}

// Whether the target has a cell of its own for the link.
WF_INLINE bool has_way_back(const wf_link *link, weft_entity source, weft_entity target) {
    return !(link->symmetric && source.id == target.id) && !wf_is_history(link, target);
}

bool wf_link_cut(wf_link *link, weft_direction direction, weft_entity owner, weft_entity other,
                 void *value) {
    wf_link_side *side = wf_link_side_of(link, direction);
    uint32_t index = (uint32_t)owner.id;
    if (wf_side_is_single(side)) {
        wf_link_page *page = wf_page_of(side, index);
        if (!page || page->cells[index % WF_LINK_PAGE].id != other.id) return false;
        page->cells[index % WF_LINK_PAGE] = WEFT_NO_ENTITY;
        page->stamp = 0;
        if (value) wf_copy(value, wf_value_at(side, page, index % WF_LINK_PAGE), side->size);
    } else if (!wf_list_remove(side, index, other, value)) {
        return false;
    }
    link->count -= side == forward(link);
    return true;
}

static bool end_link(wf_link *link, weft_entity source, weft_entity target) {
    wf_link_value value;
    if (!wf_link_cut(link, WEFT_TO_TARGETS, source, target, value.bytes)) return false;
    if (has_way_back(link, source, target))
        (void)wf_link_cut(link, WEFT_TO_SOURCES, target, source, NULL);
    wf_link_note(link, source, target, value.bytes, false);
    return true;
}

void wf_link_remove(weft_world *world, wf_link *link, weft_entity source, weft_entity target) {
    assert(wf_lives(link->table, source));
    if (target.id) {
        if (!wf_may_target(link, target) || !end_link(link, source, target)) return;
        link->change = world->clock.change;
        wf_link_tell(world, link);
        return;
    }
    // Last first, so that no cell moves.
    weft_links links = wf_links_of(link, source, WEFT_TO_TARGETS);
    for (uint32_t i = links.count; i-- > 0;) {
        (void)end_link(link, source, links.entities[i]);
        link->change = world->clock.change;
        wf_link_tell(world, link);
    }
}

WF_INLINE wf_insertion reserve(const weft_world *world, wf_link *link, weft_entity source,
                               weft_entity target) {
    uint32_t from = (uint32_t)source.id, to = (uint32_t)target.id;
    bool way_back = has_way_back(link, source, target);
    if (link->many) {
        wf_insertion result = wf_list_insert(world, forward(link), from, target);
        if (result != WF_INSERTED || !way_back ||
            wf_list_insert(world, backward(link), to, source) != WF_NOT_INSERTED)
            return result;
        (void)wf_list_remove(forward(link), from, target, NULL);
        return WF_NOT_INSERTED;
    }
    if (!wf_page_open(world, forward(link), from)) return WF_NOT_INSERTED;
    if (!way_back) return WF_WAS_THERE;
    if (!link->symmetric) return wf_list_insert(world, backward(link), to, source);
    return wf_page_open(world, forward(link), to) ? WF_WAS_THERE : WF_NOT_INSERTED;
}

static void commit_to_many(wf_link *link, weft_entity source, weft_entity target, const void *value,
                           bool fresh) {
    wf_link_side *side = forward(link);
    bool mirrored = link->symmetric && has_way_back(link, source, target);
    if (side->size > 0) {
        wf_copy(wf_list_edit(side, (uint32_t)source.id, target), value, side->size);
        if (mirrored) wf_copy(wf_list_edit(side, (uint32_t)target.id, source), value, side->size);
    }
    if (!fresh) return;
    link->count += 1U + mirrored;
    wf_link_note(link, source, target, value, true);
}

// Returns the target that the source had.
WF_INLINE weft_entity write_single(wf_link *link, weft_entity source, weft_entity target,
                                   const void *value) {
    wf_link_side *side = forward(link);
    wf_link_page *page = &side->pages.items[(uint32_t)source.id / WF_LINK_PAGE];
    uint32_t cell = source.id % WF_LINK_PAGE;
    weft_entity old = page->cells[cell];
    if (WF_UNLIKELY(link->observed) && old.id && old.id != target.id)
        wf_link_note(link, source, old, wf_value_at(side, page, cell), false);
    page->cells[cell] = target;
    page->stamp = 0;
    if (side->size > 0) wf_copy(wf_value_at(side, page, cell), value, side->size);
    link->count += !old.id;
    return old;
}

WF_INLINE weft_entity only_target(wf_link *link, weft_entity source) {
    const wf_link_page *page = &forward(link)->pages.items[(uint32_t)source.id / WF_LINK_PAGE];
    return page->cells[source.id % WF_LINK_PAGE];
}

static void commit_pair(wf_link *link, weft_entity a, weft_entity b, const void *value) {
    bool mirrored = has_way_back(link, a, b), fresh = only_target(link, a).id != b.id;
    if (fresh && only_target(link, a).id) (void)end_link(link, a, only_target(link, a));
    if (fresh && mirrored && only_target(link, b).id) (void)end_link(link, b, only_target(link, b));
    (void)write_single(link, a, b, value);
    if (mirrored) (void)write_single(link, b, a, value);
    if (fresh) wf_link_note(link, a, b, value, true);
}

// Returns the target that this one replaces, if that still lists the source, or else null.
WF_INLINE weft_entity commit(wf_link *link, weft_entity source, weft_entity target,
                             const void *value, wf_insertion reserved) {
    if (link->many) {
        commit_to_many(link, source, target, value, reserved == WF_INSERTED);
    } else if (link->symmetric) {
        commit_pair(link, source, target, value);
    } else {
        weft_entity old = write_single(link, source, target, value);
        if (old.id == target.id) return WEFT_NO_ENTITY;
        wf_link_note(link, source, target, value, true);
        if (!wf_is_history(link, old)) return old;
    }
    return WEFT_NO_ENTITY;
}

// A new target's list and the old one's lie far apart. This lets their cache misses overlap.
WF_INLINE void fetch_lists(wf_link *link, weft_entity source, weft_entity target) {
    wf_list_prefetch(backward(link), (uint32_t)target.id);
    const wf_link_page *page = wf_page_of(forward(link), (uint32_t)source.id);
    if (page) wf_list_prefetch(backward(link), (uint32_t)page->cells[source.id % WF_LINK_PAGE].id);
}

bool wf_link_set(const weft_world *world, wf_link *link, weft_entity source, weft_entity target,
                 const void *data) {
    assert(wf_lives(link->table, source) && wf_may_target(link, target));
    if (!link->many && !link->symmetric) fetch_lists(link, source, target);
    wf_link_value value; // the caller's may be another link's, which may move
    if (link->value.type.size > 0)
        wf_copy_fresh(value.bytes, data ? data : link->value.defaults, link->value.type.size);
    wf_insertion reserved = reserve(world, link, source, target);
    if (WF_UNLIKELY(reserved == WF_NOT_INSERTED)) return false;
    weft_entity old = commit(link, source, target, value.bytes, reserved);
    if (old.id) (void)wf_list_remove(backward(link), (uint32_t)old.id, source, NULL);
    link->change = world->clock.change;
    return true;
}

static void free_notes(const weft_world *world, wf_new_links *links) {
    wf_free(&world->allocator, links->notes, links->count * sizeof *links->notes);
    links->notes = NULL;
}

void wf_new_links_cancel(const weft_world *world, wf_new_links *links) {
    wf_link *link = links->link;
    for (uint32_t i = links->count; i-- > 0;) {
        weft_entity source = links->sources[i], target = links->targets[i];
        if (links->notes[i] != WF_INSERTED) continue;
        if (link->many) (void)wf_list_remove(forward(link), (uint32_t)source.id, target, NULL);
        if (has_way_back(link, source, target))
            (void)wf_list_remove(backward(link), (uint32_t)target.id, source, NULL);
    }
    free_notes(world, links);
}

bool wf_new_links_reserve(const weft_world *world, wf_new_links *links) {
    wf_link *link = links->link;
    if (link->observed && !wf_link_reserve_events(world, link, links->count)) return false;
    links->notes = wf_alloc(&world->allocator, links->count * sizeof *links->notes);
    for (uint32_t i = 0; links->notes && i < links->count; i++) {
        links->notes[i] = reserve(world, link, links->sources[i], links->targets[i]);
        if (links->notes[i] == WF_NOT_INSERTED) wf_new_links_cancel(world, links);
    }
    return links->notes != NULL;
}

void wf_new_links_commit(const weft_world *world, wf_new_links *links) {
    wf_link *link = links->link;
    size_t size = link->value.type.size;
    for (uint32_t i = 0; i < links->count; i++)
        links->notes[i] = commit(link, links->sources[i], links->targets[i],
                                 links->values ? links->values + i * size : link->value.defaults,
                                 (wf_insertion)links->notes[i])
                              .id;
    // A later pair may have given a source its old target again.
    for (uint32_t i = 0; i < links->count; i++) {
        uint64_t old = links->notes[i];
        if (old && only_target(link, links->sources[i]).id != old)
            (void)wf_list_remove(backward(link), (uint32_t)old, links->sources[i], NULL);
    }
    if (links->count > 0) link->change = world->clock.change;
    free_notes(world, links);
}
