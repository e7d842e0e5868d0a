// Reaching a lattice from a batch, and marking the cells that are written.
#include "query/run.h"
#include "store/lattice.h"

// Several threads may be refused at once.
static void *take_throwaway(weft_world *world, const wf_run *run, uint64_t size) {
    if (size > SIZE_MAX) return NULL;
    wf_mutex_lock(&world->mutex);
    void *memory =
        wf_throwaway_take(run ? run->throwaway : &world->queries->throwaway, (size_t)size);
    wf_mutex_unlock(&world->mutex);
    return memory;
}

// The caller's cell numbers must stay in range, so without a lattice of its own this has the shape
// of the world's largest.
static weft_cells throwaway_cells(wf_run *run, const wf_term *term, size_t size) {
    weft_world *world = run->commands.world;
    const wf_store *store = wf_store_of(world);
    const wf_lattice *own = term ? term->component->lattice : NULL, *like = own;
    for (uint32_t i = 1; !own && i < store->components.count; i++) {
        const wf_lattice *other = store->components.items[i]->lattice;
        if (other && (!like || other->count > like->count)) like = other;
    }
    weft_cells cells = {.count = like ? like->count : 1,
                        .shape = like ? like->shape : (weft_lattice_desc){{1, 1, 1}}};
    if (size == 0) size = term ? term->component->type.size : WF_LINE;
    cells.internal.size = (uint32_t)WF_MIN(size, WEFT_MAX_COMPONENT_SIZE);
    cells.internal.world = world;
    cells.internal.run = run;
    cells.values = cells.internal.writable = take_throwaway(
        world, run, (uint64_t)cells.count * cells.internal.size + WEFT_LATTICE_SLACK);
    return cells.values ? cells : (weft_cells){.shape = {{1, 1, 1}}};
}

static bool allows(wf_run *run, const wf_term *term, size_t size, bool write) {
    if (!wf_run_allows(run, term, size, false)) return false;
    if (write && (!(term->flags & WEFT_TERM_WRITES) || run->read_only)) {
        wf_run_refuse_use(run, term, size, true);
        return false;
    }
    if (!term->component->lattice)
        wf_scope_fail(&run->scope, WEFT_ERROR_MISSING,
                      "%s has no lattice: call weft_lattice_set before the step",
                      wf_term_name(term));
    return term->component->lattice != NULL;
}

weft_cells weft_batch_cells(weft_batch *batch, uint32_t term, size_t size, bool write) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return (weft_cells){.shape = {{1, 1, 1}}};
    const wf_term *found = wf_run_term(run, term, WEFT_TERM_LATTICE, __func__);
    if (!found || !allows(run, found, size, write)) return throwaway_cells(run, found, size);
    return wf_lattice_cells(run->commands.world, found->component, write, run);
}

__attribute__((cold)) static void *refuse_edit(const weft_cells *cells, uint32_t first,
                                               uint32_t count) {
    weft_world *world = cells ? cells->internal.world : NULL;
    if (!world) {
        wf_fail(NULL, WEFT_ERROR_ARGUMENT, "weft_cells_edit: the lattice is not open");
        return NULL;
    }
    wf_run *run = cells->internal.run;
    const char *name = cells->internal.name; // NULL if opening it was refused, which said why
    // This may be one of the system's jobs, which are in no scope.
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    if (run) *slot = &run->scope;
    if (name && cells->internal.writable_count == 0)
        wf_fail(world, WEFT_ERROR_ACCESS,
                "weft_cells_edit: the lattice of %s is open for reading: open it for writing",
                name);
    else if (name)
        wf_fail(world, WEFT_ERROR_ARGUMENT,
                "weft_cells_edit asks for %u cells from %u on, but the lattice of %s has %u: check "
                "for WEFT_NO_CELL",
                count, first, name, cells->count);
    *slot = outer;
    return take_throwaway(world, run, (uint64_t)WF_MAX(count, 1) * cells->internal.size);
}

void *weft_cells_mark_(const weft_cells *cells, uint32_t first, uint32_t count) {
    if (!cells || cells->internal.writable_count == 0 ||
        (uint64_t)first + count > cells->internal.writable_count)
        return refuse_edit(cells, first, count);
    uint32_t end = count ? wf_pages_for(first + count) : 0;
    // All threads store the same number, which only the end of the system publishes.
    for (uint32_t page = first / WEFT_PAGE_CELLS; page < end; page++)
        __atomic_store_n(&cells->internal.stamps[page], cells->internal.stamp, __ATOMIC_RELAXED);
    return cells->internal.writable + (size_t)first * cells->internal.size;
}
