// Adding, removing and calling observers.
#include "store/observer.h"

// Sets the flags by which a change knows, in one load, that it has nobody to tell.
static void update_flags(wf_store *store, wf_component *component) {
    bool on_add = component->own_observer.on_add, on_remove = component->own_observer.on_remove;
    for (uint32_t i = 0; i < component->observers.count; i++) {
        on_add |= component->observers.items[i].on_add != NULL;
        on_remove |= component->observers.items[i].on_remove != NULL;
    }
    if (component->index == WF_PREFAB && store->skipping_observers > 0) on_add = on_remove = true;
    store->observers -= component->on_add || component->on_remove;
    store->observers += on_add || on_remove;
    store->death_watchers = store->observers + store->links.count;
    if (on_add) store->observed[true] |= wf_component_bit(component->index);
    if (on_remove) store->observed[false] |= wf_component_bit(component->index);
    if (store->observers == 0) store->observed[true] = store->observed[false] = 0;
    component->on_add = on_add;
    component->on_remove = on_remove;
}

static bool is_skipping(wf_observer observer) {
    return observer.skip_prefabs && (observer.on_add || observer.on_remove);
}

// For when `come` has taken the place of `gone` among the component's. Either may be zeroed.
static void note_change(weft_world *world, wf_component *component, wf_observer gone,
                        wf_observer come) {
    wf_store *store = wf_store_of(world);
    store->skipping_observers -= is_skipping(gone);
    store->skipping_observers += is_skipping(come);
    update_flags(store, component);
    if (is_skipping(gone) == is_skipping(come)) return;
    update_flags(store, store->components.items[WF_PREFAB]);
    wf_templates_forget(world);
}

void wf_observer_set_own(weft_world *world, wf_component *component, wf_observer observer) {
    wf_observer gone = component->own_observer;
    component->own_observer = observer;
    note_change(world, component, gone, observer);
}

static weft_status check_desc(const weft_world *world, const weft_observer_desc *desc,
                              const char *call, wf_component **out) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, call));
    WF_TRY(wf_require(world, desc, call, "desc"));
    WF_TRY(wf_component_get(world, desc->component, call, out));
    if (!desc->on_add && !desc->on_remove)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: an observer needs on_add or on_remove",
                       call);
    if ((*out)->managed)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "%s: %s takes no observers: watch it with WEFT_CHANGED", call,
                       (*out)->type.name);
    return WEFT_OK;
}

weft_observer weft_observer_add(weft_world *world, const weft_observer_desc *desc) {
    wf_component *component;
    if (check_desc(world, desc, __func__, &component)) return (weft_observer){0};
    wf_registry *handles = &wf_store_of(world)->observer_handles;
    if (!wf_registry_room(&world->allocator, handles) ||
        !WF_VEC_ROOM(&world->allocator, &component->observers)) {
        wf_no_memory(world, "adding an observer");
        return (weft_observer){0};
    }
    wf_observer observer = {desc->on_add,
                            desc->on_remove,
                            desc->user,
                            desc->skip_prefabs,
                            wf_registry_add(handles, world->tag, component),
                            desc->release};
    WF_VEC_PUSH(&component->observers, observer);
    note_change(world, component, (wf_observer){0}, observer);
    return (weft_observer){observer.id};
}

weft_status weft_observer_remove(weft_world *world, weft_observer observer) {
    WF_TRY(wf_enter(world, WF_NEED_OPEN, __func__));
    wf_registry *handles = &wf_store_of(world)->observer_handles;
    wf_component *component = wf_registry_find(handles, observer.id);
    if (!component) return wf_stale_handle(world, __func__, "observer");
    uint32_t at = component->observers.count - 1;
    while (component->observers.items[at].id != observer.id) at--;
    wf_observer gone = component->observers.items[at];
    WF_VEC_ERASE(&component->observers, at);
    wf_registry_remove(handles, observer.id);
    note_change(world, component, gone, (wf_observer){0});
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    if (gone.release) gone.release(gone.user);
    wf_callback_end(world, &callback);
    return WEFT_OK;
}

void wf_observers_release(const weft_world *world) {
    const wf_store *store = wf_store_of(world);
    for (uint32_t i = store->components.count; i-- > 1;) {
        const wf_component *component = store->components.items[i];
        for (uint32_t at = component->observers.count; at-- > 0;) {
            const wf_observer *observer = &component->observers.items[at];
            if (observer->release) observer->release(observer->user);
        }
    }
}

// The value as an observer gets it. An earlier observer may have moved a buffer's elements.
static const void *value_at(wf_row at, uint32_t slot, weft_span *span) {
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    if (component->kind == WEFT_KIND_TAG) return NULL;
    if (component->kind == WEFT_KIND_SPLIT) {
        wf_lanes_read(at.chunk, slot, at.row, component->spare_cell);
        return component->spare_cell;
    }
    const void *cell = wf_cell(at.chunk, slot, at.row);
    if (component->kind != WEFT_KIND_BUFFER) return cell;
    *span = wf_buffer_span(component, cell);
    return span;
}

// The world is deferring, so neither the rows nor the list of observers can change meanwhile.
static void tell(weft_world *world, wf_row at, uint32_t slot, bool added, bool skipping_only) {
    assert(world->lock == WF_DEFERRING && at.row < at.chunk->count);
    const wf_component *component = at.chunk->archetype->slots[slot].component;
    weft_entity entity = at.chunk->entities[at.row];
    // An observer of WF_PREFAB that skips prefabs is never told anything.
    if (skipping_only && component->index == WF_PREFAB) return;
    for (uint32_t i = 0, last = component->observers.count; i <= last; i++) {
        uint32_t place = added ? i : last - i;
        const wf_observer *observer =
            place == 0 ? &component->own_observer : &component->observers.items[place - 1];
        weft_observer_fn *call = added ? observer->on_add : observer->on_remove;
        if (!call || (skipping_only ? !observer->skip_prefabs
                                    : observer->skip_prefabs && wf_is_template(world, entity)))
            continue;
        weft_span span;
        call(world, entity, value_at(at, slot, &span), observer->user);
    }
}

static bool is_observed(const wf_chunk *chunk, uint32_t slot, bool added) {
    const wf_component *component = chunk->archetype->slots[slot].component;
    return added ? component->on_add : component->on_remove;
}

void wf_observe(weft_world *world, wf_chunk *chunk, uint32_t slot, uint32_t row, uint32_t count,
                bool added) {
    if (!is_observed(chunk, slot, added)) return;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING);
    for (uint32_t r = row; r < row + count; r++)
        tell(world, (wf_row){chunk, r}, slot, added, false);
    wf_callback_end(world, &callback);
}

static void tell_rows(weft_world *world, wf_row at, uint32_t count, bool added,
                      bool skipping_only) {
    const wf_archetype *archetype = at.chunk->archetype;
    if (!wf_is_observed(world, archetype, added)) return;
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_DEFERRING);
    for (uint32_t end = at.row + count; at.row < end; at.row++)
        for (uint32_t slot = 0; slot < archetype->slot_count; slot++)
            if (is_observed(at.chunk, slot, added)) tell(world, at, slot, added, skipping_only);
    wf_callback_end(world, &callback);
}

void wf_observe_rows(weft_world *world, wf_chunk *chunk, uint32_t row, uint32_t count, bool added) {
    if (wf_store_of(world)->observers > 0)
        tell_rows(world, (wf_row){chunk, row}, count, added, false);
}

void wf_observe_skipping(weft_world *world, weft_entity entity, bool added) {
    tell_rows(world, wf_row_of_live(world, entity), 1, added, true);
}
