// Registering kinds of link, and their memory.
#include "store/links/link.h"

weft_status wf_bad_link(const weft_world *world, weft_link handle, const char *call) {
    return wf_fail(world, WEFT_ERROR_HANDLE,
                   "%s: the link handle is %s: get one from weft_link_add", call,
                   handle.id ? "not one of this world's" : "null");
}

void *wf_link_named(const weft_world *world, const char *name) {
    WF_EACH_LINK(link, world) {
        if (strcmp(wf_link_name(link), name) == 0) return link;
    }
    return NULL;
}

wf_link wf_link_blank(const wf_link *link, const wf_table *table) {
    wf_link blank = {link->value,     link->index,        link->many,
                     link->symmetric, .rule = link->rule, .table = table};
    for (uint32_t i = 0; i < WF_COUNT(blank.sides); i++)
        blank.sides[i] = (wf_link_side){.lists_size = link->sides[i].lists_size,
                                        .size = link->sides[i].size,
                                        .late_values = link->sides[i].late_values};
    return blank;
}

void wf_link_clear(const weft_world *world, wf_link *link) {
    for (uint32_t i = 0; i < WF_COUNT(link->sides); i++) wf_side_clear(world, &link->sides[i]);
    link->count = 0;
}

void wf_link_replace(const weft_world *world, wf_link *link, wf_link *built) {
    wf_link_clear(world, link);
    memcpy(link->sides, built->sides, sizeof link->sides);
    link->count = built->count;
    link->change = built->change;
    *built = wf_link_blank(built, built->table);
}

bool wf_link_reserve_events(const weft_world *world, wf_link *link, size_t count) {
    assert(link->events.count == 0);
    uint64_t events = (uint64_t)count * WF_EVENTS_PER_LINK;
    return WF_VEC_RESERVE(&world->allocator, &link->events, events) &&
           wf_bytes_reserve(&world->allocator, &link->event_values,
                            events * link->value.type.size + 1, WEFT_MAX_LINK_ALIGN, 0);
}

// The defaults, and then the room for tidying.
static size_t values_size(const wf_link *link) {
    return (size_t)(1 + (link->many ? WF_MOST_LATE : 0)) * link->value.type.size;
}

static void link_free(const weft_world *world, wf_link *link) {
    wf_link_clear(world, link);
    WF_VEC_FREE(&world->allocator, &link->events);
    wf_bytes_free(&world->allocator, &link->event_values);
    wf_free(&world->allocator, link->value.defaults, values_size(link));
    wf_type_free(world, &link->value.type);
    wf_free(&world->allocator, link, sizeof *link);
}

static weft_status check_desc(const weft_world *world, const wf_link *link) {
    const wf_type *type = &link->value.type;
    if (type->size > WEFT_MAX_LINK_SIZE || type->align > WEFT_MAX_LINK_ALIGN)
        return wf_fail(world, WEFT_ERROR_LIMIT,
                       "link \"%s\" has size %u and alignment %u; the limits are %d and %d: keep "
                       "a larger value in an entity of its own",
                       type->name, type->size, type->align, WEFT_MAX_LINK_SIZE,
                       WEFT_MAX_LINK_ALIGN);
    if ((uint32_t)link->rule > WEFT_LINK_KEEP)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "link \"%s\" has no valid on_target_death",
                       type->name);
    if (link->symmetric && link->rule == WEFT_LINK_DESTROY_SOURCE)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "link \"%s\" is symmetric, so it cannot destroy its source: use a kind "
                       "that is not, and link both ways",
                       type->name);
    return WEFT_OK;
}

static weft_status describe(weft_world *world, wf_link *link, const weft_link_desc *desc) {
    *link = (wf_link){.many = desc->many,
                      .symmetric = desc->symmetric,
                      .rule = desc->on_target_death,
                      .world = world,
                      .table = &wf_store_of(world)->table};
    wf_component *value = &link->value;
    WF_TRY(wf_type_init(world, &value->type,
                        &(wf_type_desc){"link", desc->name, desc->size, desc->align, desc->fields,
                                        desc->field_list, desc->field_count}));
    WF_TRY(check_desc(world, link));
    uint32_t size = value->type.size, lists_size = WF_LINK_PAGE * sizeof(wf_link_list);
    value->kind = size > 0 ? WEFT_KIND_PLAIN : WEFT_KIND_TAG;
    value->trivial = true;
    value->defaults = wf_alloc(&world->allocator, values_size(link));
    if (!value->defaults || !wf_link_reserve_events(world, link, 1))
        return wf_no_memory(world, "registering a kind of link");
    if (desc->defaults) memcpy(value->defaults, desc->defaults, size);
    link->sides[WEFT_TO_TARGETS] = (wf_link_side){.lists_size = link->many ? lists_size : 0,
                                                  .size = size,
                                                  .late_values = (char *)value->defaults + size};
    // The places of the queue of dead targets follow the lists.
    if (link->rule == WEFT_LINK_DESTROY_SOURCE) lists_size += WF_LINK_PAGE * sizeof(uint32_t);
    link->sides[WEFT_TO_SOURCES] =
        (wf_link_side){.lists_size = lists_size, .late_values = value->defaults};
    return WEFT_OK;
}

static weft_status check_same(const weft_world *world, const wf_link *known, const wf_link *fresh) {
    if (known->many == fresh->many && known->symmetric == fresh->symmetric &&
        known->rule == fresh->rule && wf_type_equal(&known->value.type, &fresh->value.type))
        return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_TYPE,
                   "link \"%s\" is registered already, with another shape, rule or value: give "
                   "this one another name",
                   wf_link_name(known));
}

static weft_status register_new(weft_world *world, wf_link *link) {
    wf_store *store = wf_store_of(world);
    if (store->links.count == WEFT_MAX_LINK_KINDS)
        return wf_fail(world, WEFT_ERROR_LIMIT, "link \"%s\" is one more than the limit of %d",
                       wf_link_name(link), WEFT_MAX_LINK_KINDS);
    link->index = store->links.count;
    link->value.index = WF_FIRST_LINK_TYPE + link->index;
    if (!WF_VEC_ADD(&world->allocator, &store->links, link))
        return wf_no_memory(world, "registering a kind of link");
    return WEFT_OK;
}

weft_status wf_link_add(weft_world *world, const weft_link_desc *desc, wf_link **out) {
    wf_link *fresh = wf_alloc(&world->allocator, sizeof *fresh);
    if (!fresh) return wf_no_memory(world, "registering a kind of link");
    weft_status status = describe(world, fresh, desc);
    wf_link *known = status == WEFT_OK ? wf_link_named(world, desc->name) : NULL;
    if (status == WEFT_OK)
        status = known ? check_same(world, known, fresh) : register_new(world, fresh);
    if (status != WEFT_OK || known) link_free(world, fresh);
    if (status != WEFT_OK) return status;
    wf_link *link = *out = known ? known : fresh;
    link->on_link = desc->on_link;
    link->on_unlink = desc->on_unlink;
    link->user = desc->user;
    wf_store *store = wf_store_of(world);
    store->observers -= link->observed;
    link->observed = desc->on_link || desc->on_unlink;
    store->observers += link->observed;
    store->death_watchers = store->observers + store->links.count;
    return WEFT_OK;
}

weft_link weft_link_add(weft_world *world, const weft_link_desc *desc) {
    wf_link *link = NULL;
    if (!wf_enter(world, WF_NEED_OPEN, __func__) && !wf_require(world, desc, __func__, "desc"))
        (void)wf_link_add(world, desc, &link);
    return link ? wf_link_handle(world, link) : (weft_link){0};
}

weft_link weft_link_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, name, __func__, "the name"))
        return (weft_link){0};
    const wf_link *found = wf_link_named(world, name);
    return found ? wf_link_handle(world, found) : (weft_link){0};
}

bool weft_link_at(const weft_world *world, uint32_t index, weft_link_info *out) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__) || wf_require(world, out, __func__, "out") ||
        index >= wf_store_of(world)->links.count)
        return false;
    const wf_link *link = wf_store_of(world)->links.items[index];
    const wf_type *type = &link->value.type;
    *out = (weft_link_info){
        .link = wf_link_handle(world, link),
        .desc = {type->name, link->many, link->symmetric, link->rule, type->size, type->align,
                 .field_list = type->fields.items, .field_count = type->fields.count,
                 .defaults = link->value.defaults, .on_link = link->on_link,
                 .on_unlink = link->on_unlink, .user = link->user},
        .count = link->count,
        .bytes = wf_side_bytes(&link->sides[0]) + wf_side_bytes(&link->sides[1]),
    };
    return true;
}

void wf_links_tidy_fully(const weft_world *world) {
    WF_EACH_LINK(link, world) {
        for (uint32_t i = 0; i < WF_COUNT(link->sides); i++)
            if (link->sides[i].first_untidy) wf_side_tidy(&link->sides[i]);
    }
}

// The room for the events of one change stays, so that ending a link needs no memory.
static void shrink_events(const weft_world *world, wf_link *link) {
    if (link->events.capacity < WF_LINK_PAGE) return;
    wf_link small = wf_link_blank(link, link->table), *unused = &small, large = *link;
    if (wf_link_reserve_events(world, &small, 1)) {
        link->events = small.events;
        link->event_values = small.event_values;
        unused = &large;
    }
    WF_VEC_FREE(&world->allocator, &unused->events);
    wf_bytes_free(&world->allocator, &unused->event_values);
}

void wf_links_shrink(weft_world *world) {
    WF_EACH_LINK(link, world) {
        for (uint32_t i = 0; i < WF_COUNT(link->sides); i++) wf_side_shrink(world, &link->sides[i]);
        shrink_events(world, link);
    }
}

void wf_links_free(weft_world *world) {
    WF_EACH_LINK(link, world) {
        link_free(world, link);
    }
    WF_VEC_FREE(&world->allocator, &wf_store_of(world)->links);
}

void wf_links_stamp(weft_world *world) {
    wf_links_tidy(world);
    WF_EACH_LINK(link, world) {
        for (wf_link_side *side = link->sides; side < link->sides + 2; side++)
            for (uint32_t i = 0; i < side->pages.count; i++)
                if (!side->pages.items[i].stamp && side->pages.items[i].cells)
                    side->pages.items[i].stamp = ++wf_store_of(world)->link_stamps;
    }
}

uint64_t wf_link_digest(const wf_link *link) {
    const wf_link_side *side = &link->sides[WEFT_TO_TARGETS];
    uint64_t digest = 0;
    for (uint32_t i = 0; i < side->pages.count; i++)
        if (side->pages.items[i].cells)
            digest = wf_hash_bytes(&side->pages.items[i].stamp, sizeof(uint64_t), digest);
    return digest;
}
