// Finding the fields that hold provisional handles.
#include "command/handle_sites.h"
#include "core/spread.h"
#include "store/lattice.h"

#include <stdlib.h>

// Searching a column of 1,024 handles that is in the last cache, and listing one site.
enum { SEARCH_CHUNK_NS = 250, LIST_SITE_NS = 3 };

/// One entity field of a run of structs.
typedef struct fields {
    const char *first;
    size_t stride, count;
} fields;

static bool any_provisional(fields run) {
    typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
    size_t done = 0;
    uint64_t bits = 0;
    if (run.stride == sizeof(weft_entity)) {
        pair low = {0}, high = {0};
        for (const pair *at = (const pair *)run.first; done + 8 <= run.count; done += 8, at += 4) {
            low |= at[0] | at[1];
            high |= at[2] | at[3];
        }
        low |= high;
        bits = low[0] | low[1];
    }
    for (; done < run.count; done++) bits |= wf_field_get(run.first + done * run.stride).id;
    return wf_is_provisional((weft_entity){bits});
}

/// What a search does with each site.
typedef struct finder {
    weft_world *world;
    enum { COUNT, LIST, ADD, REWRITE } action;
    wf_site *out; // for LIST
    size_t count;
} finder;

static void found(finder *job, wf_site site) {
    if (job->action == LIST) job->out[job->count] = site;
    if (job->action == ADD) (void)wf_sites_add(job->world, site);
    if (job->action == REWRITE) wf_site_rewrite(job->world, &site);
    job->count++;
}

// Each struct is of the next owner, or else all are the elements of `site.owner`'s one value.
static void search_fields(finder *job, fields run, const weft_entity *owners, wf_site site) {
    if (!any_provisional(run)) return;
    size_t offset = site.offset;
    for (size_t i = 0; i < run.count; i++) {
        site.handle = wf_field_get(run.first + i * run.stride);
        if (!wf_is_provisional(site.handle)) continue;
        if (owners)
            site.owner = owners[i];
        else
            site.offset = offset + i * run.stride;
        found(job, site);
    }
}

static bool may_hold_handles(const wf_component *component) {
    return component->type.entity_offsets.count > 0 && !component->managed;
}

static void search_rows(finder *job, wf_row from, uint32_t count, uint32_t slot) {
    const wf_chunk *chunk = from.chunk;
    const wf_component *component = chunk->archetype->slots[slot].component;
    const weft_entity *owners = chunk->entities + from.row;
    size_t size = component->type.size;
    for (uint32_t i = 0; i < component->type.entity_offsets.count; i++) {
        uint32_t offset = component->type.entity_offsets.items[i];
        wf_site site = {.offset = offset, .component = component->index};
        if (component->kind == WEFT_KIND_BUFFER) {
            for (uint32_t row = 0; row < count; row++) {
                weft_span span = wf_buffer_span(component, wf_cell(chunk, slot, from.row + row));
                site.owner = owners[row];
                search_fields(job, (fields){(const char *)span.data + offset, size, span.count},
                              NULL, site);
            }
        } else if (component->kind == WEFT_KIND_SPLIT) {
            wf_lane lane = {offset, sizeof(weft_entity)};
            search_fields(job, (fields){wf_lane_at(chunk, slot, lane, from.row), lane.size, count},
                          owners, site);
        } else {
            const char *first = (const char *)wf_cell(chunk, slot, from.row) + offset;
            bool shared = component->kind == WEFT_KIND_SHARED;
            if (!shared || wf_handle_stream(job->world, wf_field_get(first)))
                search_fields(job, (fields){first, shared ? 0 : size, count}, owners, site);
        }
    }
}

static void search_singleton(finder *job, const wf_component *component) {
    for (uint32_t i = 0; component->singleton.set && i < component->type.entity_offsets.count;
         i++) {
        uint32_t offset = component->type.entity_offsets.items[i];
        search_fields(job, (fields){(const char *)component->singleton.data + offset, 0, 1}, NULL,
                      (wf_site){.offset = offset, .component = component->index});
    }
}

// No handle is older than the open epoch, so only the pages written since can hold one.
static void search_lattice(finder *job, const wf_component *component) {
    const wf_lattice *lattice = component->lattice;
    size_t size = component->type.size;
    for (uint32_t i = 0; i < component->type.entity_offsets.count; i++) {
        for (uint32_t page = 0; page < lattice->pages; page++) {
            if (lattice->stamps[page] < wf_open_epoch(job->world)) continue;
            const char *field =
                wf_lattice_page(component, lattice, page) + component->type.entity_offsets.items[i];
            search_fields(job, (fields){field, size, wf_page_cells(lattice->count, page)}, NULL,
                          (wf_site){.owner = wf_page_owner(page),
                                    .offset = component->type.entity_offsets.items[i],
                                    .component = component->index});
        }
    }
}

// And lattices, which belong to no entity either.
static void search_singletons(finder *job, uint64_t since) {
    const wf_store *store = wf_store_of(job->world);
    for (uint32_t i = 1; i < store->components.count; i++) {
        const wf_component *component = store->components.items[i];
        if (component->singleton.change >= since) search_singleton(job, component);
        if (WF_UNLIKELY(component->lattice)) search_lattice(job, component);
    }
}

// Rewriting a shared value moves rows, which a caller that holds some leaves for later.
static void search_in_place(finder *job, wf_row from, uint32_t count) {
    const wf_archetype *archetype = from.chunk->archetype;
    for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
        const wf_component *component = archetype->slots[slot].component;
        if (!may_hold_handles(component)) continue;
        finder counter = {job->world, COUNT};
        bool moves = job->action == REWRITE && component->kind == WEFT_KIND_SHARED;
        search_rows(moves ? &counter : job, from, count, slot);
        job->count += counter.count;
    }
}

static void search_subtree(finder *job, weft_entity root) {
    for (weft_entity node = root; node.id; node = wf_subtree_next(job->world, root, node))
        search_in_place(job, wf_row_of_live(job->world, node), 1);
}

bool wf_sites_rewrite_subtree(weft_world *world, weft_entity root) {
    finder rewriter = {world, REWRITE}, counter = {world, COUNT};
    search_subtree(&rewriter, root);
    if (rewriter.count > 0) search_subtree(&counter, root);
    return counter.count > 0;
}

void wf_sites_note_subtree(weft_world *world, weft_entity root) {
    search_subtree(&(finder){world, ADD}, root);
    wf_sites_link(world);
}

static void add_value(weft_world *world, weft_entity owner, const wf_component *component) {
    wf_row at = wf_row_of(world, owner);
    uint32_t slot = at.chunk ? wf_slot_of(at.chunk->archetype, component->index) : WF_NO_SLOT;
    if (slot != WF_NO_SLOT) search_rows(&(finder){world, ADD}, at, 1, slot);
    if (!owner.id) search_singleton(&(finder){world, ADD}, component);
}

void wf_sites_note(weft_world *world, weft_entity owner, const wf_component *component) {
    add_value(world, owner, component);
    wf_sites_link(world);
}

static int compare_edits(const void *a, const void *b) {
    const wf_edit *x = a, *y = b;
    if (x->entity.id != y->entity.id) return x->entity.id < y->entity.id ? -1 : 1;
    return (x->component->index > y->component->index) -
           (x->component->index < y->component->index);
}

void wf_sites_note_edits(weft_world *world) {
    wf_store *store = wf_store_of(world);
    const wf_own_commands *own = world->commands;
    uint32_t count = store->edits.count;
    bool incomplete = store->edits_incomplete;
    wf_edits_clear(world);
    // Any other handle that exists is found by the search before its own playback.
    if (own->callbacks.spawned == 0 && !own->sites.wanted) return;
    world->commands->sites.incomplete |= incomplete;
    // Many observers may have added to one long buffer, which must be searched only once.
    wf_edit *edits = store->edits.items;
    bool buffers = false;
    for (uint32_t i = 0; i < count; i++) buffers |= edits[i].component->kind == WEFT_KIND_BUFFER;
    if (buffers) qsort(edits, count, sizeof *edits, compare_edits);
    for (uint32_t i = 0; i < count; i++)
        if (i == 0 || compare_edits(&edits[i - 1], &edits[i]) != 0)
            add_value(world, edits[i].entity, edits[i].component);
    wf_sites_link(world);
}

// The first shared field of the group whose spawn has been played. Its component is zero if none.
static wf_site resolvable_shared(const weft_world *world, const wf_group *group) {
    for (uint32_t i = 0; i < group->archetype->shared_count; i++) {
        const wf_shared *shared = group->shared[i];
        const wf_type *type = &shared->component->type;
        for (uint32_t k = 0; k < type->entity_offsets.count; k++) {
            weft_entity handle = wf_field_get(shared->data + type->entity_offsets.items[k]);
            if (wf_resolve(world, handle).id != handle.id)
                return (wf_site){handle, .offset = type->entity_offsets.items[k],
                                 .component = shared->component->index};
        }
    }
    return (wf_site){0};
}

void wf_sites_rewrite_world(weft_world *world) {
    finder job = {world, REWRITE};
    search_singletons(&job, 0);
    for (wf_group *group = wf_store_of(world)->first_group, *next; group; group = next) {
        for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
            search_in_place(&job, (wf_row){group->chunks.items[i]}, group->chunks.items[i]->count);
        wf_site site = resolvable_shared(world, group);
        // The rows go to groups that are right already, or that are new and so come later.
        wf_group *before = group->previous;
        group->pins++;
        for (uint32_t rows = group->rows; site.component && rows > 0 && rows == group->rows;) {
            site.owner = group->last->entities[--rows % WEFT_CHUNK_ROWS];
            wf_site_rewrite(world, &site);
        }
        next = group->rows > 0 ? group->next
               : before        ? before->next
                               : wf_store_of(world)->first_group;
        wf_group_unpin(world, group);
    }
}

void wf_suspect_singletons(weft_world *world, uint64_t since) {
    wf_sites *sites = &world->commands->sites;
    sites->since = sites->wanted ? WF_MIN(sites->since, since) : since;
    sites->wanted = true;
}

void wf_suspect_chunk(weft_world *world, wf_chunk *chunk, uint64_t since) {
    wf_sites *sites = &world->commands->sites;
    wf_suspect_singletons(world, since);
    if (!chunk->archetype->refers || sites->incomplete) return;
    if (!WF_VEC_RESERVE(&world->allocator, &sites->is_suspect, wf_store_of(world)->chunks.count) ||
        !WF_VEC_ROOM(&world->allocator, &sites->suspects)) {
        sites->incomplete = true;
        return;
    }
    if (!sites->is_suspect.items[chunk->id]) WF_VEC_PUSH(&sites->suspects, (wf_suspect){chunk});
    sites->is_suspect.items[chunk->id] = true;
}

static bool was_written(const wf_sites *sites, const wf_chunk *chunk, uint32_t slot,
                        uint64_t since) {
    return wf_column_change(chunk, slot) >= since &&
           wf_column_stamp(chunk, slot) >= sites->first_stamp;
}

void wf_suspect_written(weft_world *world, const wf_component *component, uint64_t since) {
    const wf_sites *sites = &world->commands->sites;
    wf_suspect_singletons(world, since);
    for (const wf_group *group = wf_store_of(world)->first_group; group; group = group->next) {
        const wf_archetype *archetype = group->archetype;
        for (uint32_t slot = 0; archetype->refers && slot < archetype->slot_count; slot++) {
            const wf_component *has = archetype->slots[slot].component;
            if (!may_hold_handles(has) || (component && has != component)) continue;
            for (uint32_t i = 0; i < wf_group_chunk_count(group); i++)
                if (was_written(sites, group->chunks.items[i], slot, since))
                    wf_suspect_chunk(world, group->chunks.items[i], since);
        }
    }
}

static void search_suspect(finder *job, wf_chunk *chunk) {
    const wf_sites *sites = &job->world->commands->sites;
    for (uint32_t slot = 0; slot < chunk->archetype->slot_count; slot++)
        if (may_hold_handles(chunk->archetype->slots[slot].component) &&
            was_written(sites, chunk, slot, sites->since))
            search_rows(job, (wf_row){chunk}, chunk->count, slot);
}

static void count_sites(uint32_t begin, uint32_t end, void *world) {
    wf_suspect *suspects = ((weft_world *)world)->commands->sites.suspects.items;
    for (uint32_t i = begin; i < end; i++) {
        finder job = {world, COUNT};
        search_suspect(&job, suspects[i].chunk);
        suspects[i].site_count = (uint32_t)WF_MIN(job.count, UINT32_MAX);
    }
}

static void list_sites(uint32_t begin, uint32_t end, void *world) {
    const wf_sites *sites = &((weft_world *)world)->commands->sites;
    for (uint32_t i = begin; i < end; i++) {
        const wf_suspect *suspect = &sites->suspects.items[i];
        finder job = {world, LIST, sites->list.items + suspect->first_site};
        search_suspect(&job, suspect->chunk);
        assert(job.count == suspect->site_count);
    }
}

// Gives each chunk that has sites its place in the list, and drops the others. Returns the total.
static uint64_t place_suspects(wf_sites *sites) {
    uint64_t total = sites->list.count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sites->suspects.count; i++) {
        wf_suspect suspect = sites->suspects.items[i];
        sites->is_suspect.items[suspect.chunk->id] = false;
        suspect.first_site = (uint32_t)total;
        total += suspect.site_count;
        if (suspect.site_count > 0) sites->suspects.items[kept++] = suspect;
    }
    sites->suspects.count = kept;
    return total;
}

static void search_suspects(weft_world *world) {
    wf_sites *sites = &world->commands->sites;
    wf_spread(world, sites->suspects.count, (uint64_t)sites->suspects.count * SEARCH_CHUNK_NS,
              count_sites, world);
    sites->searched += sites->suspects.count;
    uint64_t total = place_suspects(sites), more = total - sites->list.count;
    if (more == 0) return;
    if (total >= UINT32_MAX || !WF_VEC_RESERVE(&world->allocator, &sites->list, total)) {
        sites->incomplete = true;
        return;
    }
    uint32_t count = sites->suspects.count;
    wf_spread(world, count, (uint64_t)count * SEARCH_CHUNK_NS + more * LIST_SITE_NS, list_sites,
              world);
    for (const wf_suspect *at = sites->suspects.items; at < sites->suspects.items + count; at++)
        for (uint32_t i = 0; at->chunk->archetype->shared_count > 0 && i < at->site_count; i++)
            sites->shared += wf_site_is_shared(world, &sites->list.items[at->first_site + i]);
    sites->list.count = (uint32_t)total;
    sites->open += (uint32_t)more;
}

void wf_sites_search(weft_world *world) {
    wf_own_commands *own = world->commands;
    if (own->user.spawned > 0) wf_suspect_written(world, NULL, own->user.first_change);
    if (own->callbacks.spawned > 0) wf_suspect_written(world, NULL, own->callbacks.first_change);
    if (!own->sites.wanted) return;
    if (own->sites.suspects.count > 0) search_suspects(world);
    own->sites.suspects.count = 0;
    search_singletons(&(finder){world, ADD}, own->sites.since);
}
