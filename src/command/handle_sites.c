// The list of sites, and rewriting them.
#include "command/handle_sites.h"

#include "core/spread.h"
#include "store/lattice.h"

// Sites are rewritten in blocks of this many. One takes about this long, with its row in cache.
enum { BLOCK_SITES = 512, REWRITE_SITE_NS = 8 };

// The offset of a site that stands for all the fields of its value.
static const size_t EVERY_FIELD = SIZE_MAX;

static wf_component *component_of(const weft_world *world, const wf_site *site) {
    return wf_store_of(world)->components.items[site->component];
}

void wf_sites_filtered(weft_world *world, const wf_component *component) {
    wf_sites *sites = &world->commands->sites;
    sites->filtered[component->index / 64] |= 1ULL << component->index % 64;
    sites->any_filtered = true;
}

// Threads that rewrite one column store the same values, which nothing reads until they are joined.
static void store_shared_mark(uint64_t *mark, uint64_t value) {
    if (__atomic_load_n(mark, __ATOMIC_RELAXED) != value)
        __atomic_store_n(mark, value, __ATOMIC_RELAXED);
}

static bool rewrite_field(const weft_world *world, char *field) {
    weft_entity handle = wf_field_get(field), real = wf_resolve(world, handle);
    if (real.id != handle.id) memcpy(field, &real, sizeof real);
    return real.id != handle.id;
}

// `values` is `size` bytes of whole structs.
static bool rewrite_in(const weft_world *world, const wf_site *site, char *values, size_t size) {
    if (site->offset != EVERY_FIELD)
        return site->offset < size && rewrite_field(world, values + site->offset);
    (void)wf_resolve_values(world, &component_of(world, site)->type, values, size);
    return true;
}

static bool rewrite_cell(const weft_world *world, const wf_site *site, wf_row at, uint32_t slot) {
    const wf_component *component = component_of(world, site);
    const wf_type *type = &component->type;
    if (component->kind == WEFT_KIND_PLAIN)
        return rewrite_in(world, site, wf_cell(at.chunk, slot, at.row), type->size);
    if (component->kind == WEFT_KIND_BUFFER) {
        const wf_buffer *buffer = wf_cell(at.chunk, slot, at.row);
        return rewrite_in(world, site, wf_buffer_data(component, buffer),
                          (size_t)buffer->count * type->size);
    }
    assert(component->kind == WEFT_KIND_SPLIT);
    bool rewritten = false;
    for (uint32_t i = 0; i < type->entity_offsets.count; i++) {
        wf_lane lane = {type->entity_offsets.items[i], sizeof(weft_entity)};
        if (site->offset == lane.offset || site->offset == EVERY_FIELD)
            rewritten |= rewrite_field(world, wf_lane_at(at.chunk, slot, lane, at.row));
    }
    return rewritten;
}

// If memory runs out, that is reported, and the row keeps a handle that is never alive.
static void rewrite_shared(weft_world *world, wf_component *component, wf_row at, uint32_t slot) {
    wf_bytes *value = &world->commands->sites.new_value;
    const wf_type *type = &component->type;
    if (!wf_bytes_reserve(&world->allocator, value, type->size, type->align, 0)) {
        wf_no_memory(world, "replacing a provisional handle");
        return;
    }
    memcpy(value->data, wf_cell(at.chunk, slot, at.row), type->size);
    (void)wf_resolve_values(world, type, value->data, type->size);
    (void)wf_entity_put(world, at, &(wf_value){component, value->data, type->size}, WF_PUT_REPLACE);
}

static void rewrite_page(const weft_world *world, const wf_site *site, uint32_t page) {
    const wf_component *component = component_of(world, site);
    wf_lattice *lattice = component->lattice;
    if (lattice && page < lattice->pages &&
        rewrite_in(world, site, wf_lattice_page(component, lattice, page),
                   (size_t)wf_page_cells(lattice->count, page) * component->type.size))
        store_shared_mark(&lattice->stamps[page], world->epoch);
}

void wf_site_rewrite(weft_world *world, const wf_site *site) {
    uint32_t page;
    if (WF_UNLIKELY(wf_owner_page(site->owner, &page))) {
        rewrite_page(world, site, page);
        return;
    }
    wf_component *component = component_of(world, site);
    uint64_t *change = &component->singleton.change, *stamp = &component->singleton.stamp;
    if (site->owner.id) {
        wf_row at = wf_row_of(world, site->owner);
        uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, site->component) : WF_NO_SLOT;
        if (slot == WF_NO_SLOT) return;
        if (component->kind == WEFT_KIND_SHARED) {
            rewrite_shared(world, component, at, slot);
            return;
        }
        if (!rewrite_cell(world, site, at, slot)) return;
        change = &at.chunk->columns[slot].change;
        stamp = &at.chunk->columns[slot].stamp;
    } else if (!rewrite_in(world, site, component->singleton.data, component->type.size)) {
        return;
    }
    store_shared_mark(stamp, world->epoch);
    if (world->commands->sites.filtered[site->component / 64] >> site->component % 64 & 1)
        store_shared_mark(change, world->clock.change);
}

bool wf_sites_add(weft_world *world, wf_site site) {
    wf_sites *sites = &world->commands->sites;
    if (!WF_VEC_ADD(&world->allocator, &sites->list, site)) {
        sites->incomplete |= site.component != 0;
        return false;
    }
    sites->open++;
    sites->shared += wf_site_is_shared(world, &site);
    return true;
}

static void close_site(weft_world *world, wf_site *site) {
    wf_sites *sites = &world->commands->sites;
    sites->open--;
    sites->shared -= wf_site_is_shared(world, site);
    site->handle = WEFT_NO_ENTITY;
}

// Its spawn has been played.
static void deal_with(weft_world *world, wf_site *site) {
    wf_sites *sites = &world->commands->sites;
    if (site->component) {
        wf_site_rewrite(world, site);
    } else {
        *(sites->first_ready ? &sites->last_ready->next : &sites->first_ready) = site->postponed;
        sites->last_ready = site->postponed;
        world->commands->callbacks_queued = true;
    }
    close_site(world, site);
}

// A value that is edited again and again is searched each time, and must not fill the list.
static bool repeats(wf_sites *sites, uint32_t head, const wf_site *site) {
    enum { MOST_COMPARED = 4 };
    for (uint32_t i = 0; site->component && head && i < MOST_COMPARED; i++) {
        wf_site *known = &sites->list.items[head - 1];
        if (known->owner.id == site->owner.id && known->component == site->component) {
            if (known->offset != site->offset) known->offset = EVERY_FIELD;
            return true;
        }
        head = known->next;
    }
    return false;
}

void wf_sites_link(weft_world *world) {
    wf_sites *sites = &world->commands->sites;
    uint32_t count = sites->list.count;
    for (uint32_t i = sites->linked; i < count; i++) {
        wf_site site = sites->list.items[i];
        wf_stream *stream = wf_handle_stream(world, site.handle);
        if (stream && wf_resolve_provisional(world, site.handle).id != site.handle.id) {
            deal_with(world, &site);
            continue;
        }
        if (stream && !WF_VEC_RESERVE(&world->allocator, &stream->sites, stream->spawned)) {
            assert(site.component); // a postponed command has reserved this
            sites->incomplete = true;
            stream = NULL;
        }
        uint32_t *head =
            stream ? &stream->sites.items[wf_handle_unpack(site.handle).sequence] : NULL;
        if (!head || repeats(sites, *head, &site)) {
            close_site(world, &site);
            continue;
        }
        site.next = *head;
        sites->list.items[sites->linked++] = site;
        *head = sites->linked;
    }
    sites->list.count = sites->linked;
}

// The lists are last first.
static void deal_with_list(weft_world *world, uint32_t head) {
    wf_site *list = world->commands->sites.list.items;
    uint32_t first = 0;
    while (head) {
        uint32_t next = list[head - 1].next;
        list[head - 1].next = first;
        first = head;
        head = next;
    }
    for (; first; first = list[first - 1].next) deal_with(world, &list[first - 1]);
}

static bool anything_can_look(const weft_world *world) {
    const wf_sites *sites = &world->commands->sites;
    return wf_store_of(world)->observers > 0 || world->bus->listeners.count > 0 ||
           sites->linked > 0 || sites->shared > 0;
}

void wf_sites_update_fully(weft_world *world, wf_stream *stream, uint32_t first, uint32_t count) {
    wf_sites *sites = &world->commands->sites;
    assert((uint64_t)first + count <= stream->real.count);
    if (wf_callbacks_edited(world)) wf_sites_note_edits(world);
    if (!anything_can_look(world) && !sites->incomplete) return;
    for (uint32_t i = first; i < WF_MIN(first + count, stream->sites.capacity); i++) {
        uint32_t head = stream->sites.items[i];
        if (!head || wf_is_provisional(stream->real.items[i])) continue;
        stream->sites.items[i] = 0;
        deal_with_list(world, head);
    }
    wf_sites_link(world);
    if (sites->incomplete) wf_sites_rewrite_world(world);
}

static void rewrite_blocks(uint32_t begin, uint32_t end, void *user) {
    weft_world *world = user;
    const wf_sites *sites = &world->commands->sites;
    size_t last = WF_MIN((size_t)end * BLOCK_SITES, sites->list.count);
    for (size_t i = (size_t)begin * BLOCK_SITES; i < last; i++)
        wf_site_rewrite(world, &sites->list.items[i]);
}

void wf_sites_drop(weft_world *world) {
    wf_sites *sites = &world->commands->sites;
    for (uint32_t i = 0; sites->open > 0 && i < sites->linked; i++) {
        const wf_site *site = &sites->list.items[i];
        if (!site->handle.id) continue;
        wf_handle_stream(world, site->handle)
            ->sites.items[wf_handle_unpack(site->handle).sequence] = 0;
        if (!site->component) wf_postponed_drop(world, site->postponed);
    }
    while (sites->first_ready) {
        wf_postponed *ready = sites->first_ready;
        sites->first_ready = ready->next;
        wf_postponed_drop(world, ready);
    }
    assert(sites->postponed == 0);
    sites->list.count = sites->linked = sites->open = sites->shared = 0;
    sites->incomplete = false;
}

static bool resolve_message(weft_world *world, wf_message *message) {
    const wf_type *type = &message->channel->type;
    message->target = wf_resolve(world, message->target);
    (void)wf_resolve_values(world, type, (char *)message->data, type->size);
    return wf_message_awaits(world, message).id != 0;
}

static void end_stream(weft_world *world, wf_stream *stream) {
    world->clock.flushes += stream->spawned > 0;
    stream->spawned = stream->real.count = 0;
}

// A postponed command may hold any handle, so none ends its life while there is one.

void wf_handles_end_callbacks(weft_world *world) {
    wf_own_commands *own = world->commands;
    if (wf_callbacks_edited(world)) wf_sites_note_edits(world);
    if (own->callbacks.spawned > 0) {
        if (own->sites.incomplete) wf_sites_rewrite_world(world);
        wf_incoming_rewrite(world, resolve_message);
    }
    if (own->sites.postponed > 0) return;
    // Outside a playback, what is still open is found again by the search before the next.
    if (!own->sites.wanted) wf_sites_drop(world);
    end_stream(world, &own->callbacks);
}

// Flushing after each spawn would search the same rows again and again: the change number stands
// still between steps. The epoch can move on, since the pointers of weft_edit have expired.
static void begin_epoch(weft_world *world) {
    world->commands->sites.first_stamp = ++world->epoch;
}

void wf_handles_end_playback(weft_world *world, bool rows_moved) {
    wf_own_commands *own = world->commands;
    wf_sites *sites = &own->sites;
    if (sites->out_of_order && own->phase_count > 0) sites->out_of_order = false;
    if (!sites->wanted) return;
    if (sites->linked > 0 || sites->shared > 0) {
        wf_sites_link(world);
    } else if (sites->list.count > 0) {
        wf_spread(world, (sites->list.count + BLOCK_SITES - 1) / BLOCK_SITES,
                  (uint64_t)sites->list.count * REWRITE_SITE_NS, rewrite_blocks, world);
    }
    if (sites->incomplete) wf_sites_rewrite_world(world);
    wf_incoming_rewrite(world, resolve_message);
    wf_outgrown_free(world);
    if (sites->any_filtered) memset(sites->filtered, 0, sizeof sites->filtered);
    sites->wanted = sites->any_filtered = false;
    if (sites->postponed > 0 && own->phase_count < own->phase_systems) return;
    // Only a handle that was kept over a restore can make a spawn wait for itself.
    world->clock.skipped_commands += sites->postponed;
    wf_sites_drop(world);
    end_stream(world, &own->callbacks);
    end_stream(world, &own->user);
    if (rows_moved && !world->stepping) begin_epoch(world);
}

void wf_sites_free(weft_world *world) {
    wf_sites *sites = &world->commands->sites;
    assert(sites->open == 0);
    sites->linked = 0;
    WF_VEC_FREE(&world->allocator, &sites->list);
    WF_VEC_FREE(&world->allocator, &sites->suspects);
    WF_VEC_FREE(&world->allocator, &sites->is_suspect);
    wf_bytes_free(&world->allocator, &sites->new_value);
}
