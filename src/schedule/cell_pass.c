// A parallel pass over the cells of a lattice.
#include "core/spread.h"
#include "schedule/runner.h"
#include "store/lattice.h"

// What a rule that looks at a cell's neighbours takes. It only decides how many threads are woken.
enum { CELL_NS = 2 };

typedef struct cell_pass {
    weft_range_fn *each;
    void *user;
    uint32_t count;
} cell_pass;

static void run_pages(uint32_t begin, uint32_t end, void *user) {
    const cell_pass *pass = user;
    assert(pass->each);
    for (uint32_t page = begin; page < end; page++) {
        uint32_t first = page * WEFT_PAGE_CELLS;
        pass->each(first, first + wf_page_cells(pass->count, page), pass->user);
    }
}

weft_status weft_batch_each_cell(weft_batch *batch, uint32_t term, weft_range_fn *each,
                                 void *user) {
    wf_run *run = wf_run_of(batch, __func__);
    if (!run) return WEFT_ERROR_ARGUMENT;
    WF_TRY(wf_pass_permit(run, each != NULL, __func__));
    const wf_term *found = wf_run_term(run, term, WEFT_TERM_LATTICE, __func__);
    if (!found) return WEFT_ERROR_ACCESS;
    cell_pass pass = {each, user, weft_batch_cells(batch, term, 0, false).count};
    if (!found->component->lattice) return WEFT_ERROR_MISSING;
    weft_world *world = run->commands.world;
    const wf_system *system = run->owner;
    if (system->way == WF_EXCLUSIVE) wf_lock_for_systems(world);
    if (system->passes_on_stepping_thread)
        run_pages(0, wf_pages_for(pass.count), &pass);
    else
        wf_spread(world, wf_pages_for(pass.count), (uint64_t)pass.count * CELL_NS, run_pages,
                  &pass);
    if (system->way == WF_EXCLUSIVE) wf_pass_unlock(world, system);
    return WEFT_OK;
}
