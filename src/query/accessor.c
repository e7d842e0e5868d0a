// Opening accessors, and gathering through them.
#include "query/lookup.h"
#include "store/shortcut.h"

#include <weft/accessor.h>

#define SAME_MEMBER(a, a_member, b, b_member)                                                      \
    _Static_assert(offsetof(a, a_member) == offsetof(b, b_member), "weft/accessor.h reads " #b)

SAME_MEMBER(weft_record_, generation, wf_record, generation);
SAME_MEMBER(weft_record_, location, wf_record, location);
SAME_MEMBER(weft_page_, records, wf_page, records);
SAME_MEMBER(weft_table_, pages, wf_table, pages.items);
SAME_MEMBER(weft_table_, used, wf_table, used);
SAME_MEMBER(weft_chunk_column_, data, wf_column, data);
SAME_MEMBER(weft_chunk_column_, off, wf_column, off);
SAME_MEMBER(weft_chunk_column_, change, wf_column, change);
SAME_MEMBER(weft_chunk_column_, stamp, wf_column, stamp);
SAME_MEMBER(weft_shortcuts_, values, wf_shortcuts, values);
SAME_MEMBER(weft_shortcuts_, columns, wf_shortcuts, columns);
SAME_MEMBER(weft_shortcuts_, switches_watched, wf_shortcuts, switches_watched);
SAME_MEMBER(weft_shortcuts_, indexed, wf_shortcuts, indexed);
_Static_assert(sizeof(weft_record_) == sizeof(wf_record) && sizeof(weft_page_) == sizeof(wf_page) &&
                   sizeof(wf_lock) == sizeof(uint32_t) &&
                   (int)WEFT_PAGE_RECORDS_ == (int)WF_PAGE_RECORDS,
               "weft/accessor.h reads the entity table");

// The inline calls work while the world has `lock`, and only where the full calls could not fail.
static weft_accessor describe(const weft_world *world, const wf_component *component, wf_lock lock,
                              bool writes) {
    const uint32_t never = UINT32_MAX;
    bool edits = writes && component->kind == WEFT_KIND_PLAIN && !component->managed;
    return (weft_accessor){{
        .lock = component->shortcuts.complete ? (const uint32_t *)&world->lock : NULL,
        .peeks = wf_kind_of(component->kind)->addressable ? lock : never,
        .edits = edits ? lock : never,
        .tests = lock,
        .switches = writes && component->enableable ? lock : never,
        .table = (const weft_table_ *)&wf_store_of(world)->table,
        .shortcuts = (const weft_shortcuts_ *)&component->shortcuts,
        .change = &world->clock.change,
        .stamp = &world->epoch,
        .stride = component->cell_size,
        .component = wf_component_handle(world, component),
    }};
}

weft_accessor weft_accessor_open(weft_world *world, weft_component component, size_t size) {
    wf_component *found;
    if (wf_enter(world, WF_NEED_VALUES, __func__) ||
        wf_component_get(world, component, __func__, &found) ||
        wf_type_check(world, &found->type, size) || wf_shortcuts_complete(world, found))
        return (weft_accessor){0};
    weft_accessor accessor = describe(world, found, WF_OPEN, true);
    accessor.internal.world = world;
    return accessor;
}

weft_accessor weft_lookup_accessor(weft_batch *batch, uint32_t term, size_t size) {
    wf_run *run;
    const wf_term *lookup = wf_lookup_term(batch, term, size, __func__, &run);
    if (!lookup) return (weft_accessor){0};
    const weft_world *world = run->scope.world;
    weft_accessor accessor =
        describe(world, lookup->component, world->lock,
                 wf_run_may_write(run, lookup) && !run->woken && !run->commands.view);
    accessor.internal.change = &run->change;
    accessor.internal.batch = batch;
    accessor.internal.term = term;
    return accessor;
}

uint32_t weft_accessor_gather(const weft_accessor *accessor, const weft_entity *entities,
                              uint32_t count, void *out, bool *found) {
    if (wf_require(NULL, accessor, __func__, "the accessor")) return 0;
    wf_gathering list = {entities, count, out, found};
    if (accessor->internal.batch)
        return wf_lookup_gather(accessor->internal.batch, accessor->internal.term, &list, 0,
                                __func__);
    if (!accessor->internal.world) return 0;
    return wf_gather(accessor->internal.world, accessor->internal.component, &list, 0, __func__);
}
