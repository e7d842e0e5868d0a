// A job of a sweep: its memory, the order within its lists, and the batches that it hands over.
#include "sweep.h"

#include <weft/jobs.h>

enum {
    FULL_BATCH = 16384,    ///< Neighbours in a batch, beyond which it is handed over.
    LEAST_CAPACITY = 2048, ///< Fits the table of a strip of cells with 20 points each.
    LENGTH_CLASSES = 64,
};

/// A batch may be full, then gain a list, and then be padded by as much.
static void lay_out(sweep_job *job, module_layout *layout, size_t capacity) {
    const weft_grid_neighbours_desc *desc = &job->sweep->desc;
    size_t padded = capacity + GRID_PADDING, hits = desc->keys || desc->nearest ? capacity : 0;
    for (int axis = 0; axis < 3; axis++)
        job->candidates.at[axis] = module_layout_take(layout, padded, sizeof(float));
    job->candidates.points = module_layout_take(layout, padded, sizeof(uint32_t));
    job->candidates.unsifted = module_layout_take(layout, padded, sizeof(uint32_t));
    job->lists.neighbours = module_layout_take(layout, FULL_BATCH + 2 * padded, sizeof(uint32_t));
    job->hits = module_layout_take(layout, hits, sizeof *job->hits);
}

void wm_grid_job_release(sweep_job *job) {
    if (!job->sweep->pool) module_layout_release(&job->sweep->grid->desc.allocator, job->memory);
    job->memory = (module_layout){0};
    job->capacity = 0;
}

bool wm_grid_job_reserve(sweep_job *job, uint32_t count) {
    if (job->memory.base && count <= job->capacity) return true;
    sweep *s = job->sweep;
    wm_grid_job_flush(job);
    wm_grid_job_release(job);
    if (s->out_of_memory) return false;
    uint32_t capacity = count < LEAST_CAPACITY ? LEAST_CAPACITY : 1U << grid_bits_for(count);
    module_layout needed = {0};
    lay_out(job, &needed, capacity);
    if (needed.size > PTRDIFF_MAX) needed.size = SIZE_MAX; // which both refuse
    const weft_allocator *allocator = &s->grid->desc.allocator;
    job->memory.base = s->pool ? weft_pool_scratch(s->pool, (size_t)needed.size, MODULE_ALIGN)
                               : module_allocate(allocator, needed.size);
    if (!job->memory.base) {
        s->out_of_memory = true;
        return false;
    }
    lay_out(job, &job->memory, capacity);
    job->capacity = capacity;
    return true;
}

static weft_grid_batch batch_of(const sweep *s, const sweep_lists *lists) {
    const float *wrap = s->grid->desc.wrap;
    return (weft_grid_batch){.count = lists->count,
                             .points = s->grid->at.points,
                             .centres = lists->centres,
                             .counts = lists->counts,
                             .starts = lists->starts,
                             .neighbours = lists->neighbours,
                             .radius = s->desc.radius,
                             .wrap = {wrap[0], wrap[1], wrap[2]}};
}

/// A vector of centres takes as long as its longest list, so those of like length go together.
static void prepare_for_vectors(const sweep_lists *from, sweep_lists *to) {
    uint32_t longest = 0, count = from->count;
    for (uint32_t i = 0; i < count; i++)
        longest = from->counts[i] > longest ? from->counts[i] : longest;
    uint32_t shift = grid_bits_for(longest / LENGTH_CLASSES + 1), cursors[LENGTH_CLASSES] = {0};
    for (uint32_t i = 0; i < count; i++) cursors[from->counts[i] >> shift]++;
    for (uint32_t c = (longest >> shift) + 1, start = 0; c-- > 0;) {
        uint32_t members = cursors[c];
        cursors[c] = start;
        start += members;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = cursors[from->counts[i] >> shift]++;
        to->centres[at] = from->centres[i];
        to->counts[at] = from->counts[i];
        to->starts[at] = from->starts[i];
    }
    _Static_assert(SWEEP_POINTS % WEFT_WIDE_LANES_MAX == 0, "the padding fits");
    for (uint32_t i = count; i % WEFT_WIDE_LANES_MAX != 0; i++) {
        to->centres[i] = from->centres[0];
        to->counts[i] = to->starts[i] = 0;
    }
    to->count = count;
    to->neighbours = from->neighbours;
    memset(to->neighbours + from->used, 0, longest * sizeof *to->neighbours);
}

void wm_grid_job_flush(sweep_job *job) {
    const sweep *s = job->sweep;
    if (job->lists.count == 0) return;
    sweep_lists sorted;
    if (s->for_vectors) prepare_for_vectors(&job->lists, &sorted);
    weft_grid_batch batch = batch_of(s, s->for_vectors ? &sorted : &job->lists);
    s->visit(&batch, s->user);
    job->lists.count = job->lists.used = 0;
}

static void copy_hits(const sweep_job *job, uint32_t count, uint32_t *list) {
    for (uint32_t k = 0; k < count; k++)
        list[k] = (uint32_t)(job->hits[k].point - job->sweep->grid->at.points);
}

/// Gives list `i` the order that `keys` or `nearest` asks for, and cuts it to `nearest`.
static void put_in_order(sweep_job *job, uint32_t i) {
    const sweep *s = job->sweep;
    sweep_lists *lists = &job->lists;
    uint32_t *list = lists->neighbours + lists->starts[i], count = lists->counts[i];
    uint32_t nearest = s->desc.nearest, kept = nearest > 0 && nearest < count ? nearest : count;
    const weft_grid_point *centre = nearest ? &s->grid->at.points[lists->centres[i]] : NULL;
    lists->counts[i] = kept;
    if (count <= SWEEP_RANKED && s->short_keys && s->rank_short(s->short_keys, list, count)) return;
    if (count <= SWEEP_RANKED && s->rank(s->grid, centre, s->desc.keys, list, count)) return;
    weft_grid_batch batch = batch_of(s, lists);
    grid_ranking ranking = {s->grid, s->desc.keys, nearest > 0, job->hits, .capacity = kept};
    for (uint32_t k = 0; k < count; k++) {
        weft_grid_hit hit = weft_grid_batch_hit(&batch, i, k);
        wm_grid_ranking_offer(&ranking, &hit);
    }
    wm_grid_ranking_sort(&ranking);
    copy_hits(job, kept, list);
}

uint32_t wm_grid_job_match(sweep_job *job, const sweep_cluster *cluster, grid_run centres,
                           float radius) {
    const sweep *s = job->sweep;
    sweep_lists *lists = &job->lists;
    uint32_t nearest = s->desc.nearest;
    for (uint32_t done = 0; done < centres.count;) {
        if (lists->used > FULL_BATCH) wm_grid_job_flush(job);
        uint32_t first = lists->count;
        grid_run next = {centres.first + done, nearest ? 1 : centres.count - done};
        uint32_t added = s->match(s->grid, cluster, &job->candidates, next, FULL_BATCH, lists);
        if (lists->counts[first] < nearest && radius < s->desc.radius) {
            lists->used = lists->starts[--lists->count];
            return done;
        }
        for (uint32_t i = first; (nearest || s->desc.keys) && i < lists->count; i++)
            put_in_order(job, i);
        if (nearest) lists->used = lists->starts[first] + lists->counts[first];
        done += added;
    }
    return centres.count;
}

typedef struct collector {
    const weft_grid_point *points, *centre;
    uint32_t *list, count, capacity; ///< It counts on past the capacity.
} collector;

static bool is_another(const weft_grid_hit *hit, void *user) {
    return hit->point != ((const collector *)user)->centre;
}

static bool collect(const weft_grid_hit *hit, void *user) {
    collector *c = user;
    if (!is_another(hit, c)) return true;
    if (c->count < c->capacity) c->list[c->count] = (uint32_t)(hit->point - c->points);
    c->count++;
    return true;
}

void wm_grid_job_search(sweep_job *job, uint32_t centre, uint32_t layer) {
    const weft_grid *grid = job->sweep->grid;
    const weft_grid_neighbours_desc *desc = &job->sweep->desc;
    sweep_lists *lists = &job->lists;
    const float *at = grid->at.points[centre].position;
    collector c = {grid->at.points, &grid->at.points[centre], .count = desc->nearest};
    do {
        if (!wm_grid_job_reserve(job, c.count)) return;
        if (lists->used > FULL_BATCH) wm_grid_job_flush(job);
        c.list = lists->neighbours + lists->used;
        c.count = 0;
        c.capacity = job->capacity;
        if (desc->nearest) {
            weft_grid_nearest_desc around = {
                {at[0], at[1], at[2]}, desc->radius, layer, is_another, &c, desc->keys};
            c.count = weft_grid_nearest(grid, &around, job->hits, desc->nearest);
            copy_hits(job, c.count, c.list);
        } else {
            weft_grid_query(grid, &(weft_grid_query_desc){
                                      {at[0], at[1], at[2]}, desc->radius, layer, collect, &c});
        }
    } while (c.count > c.capacity);
    uint32_t i = lists->count++;
    lists->centres[i] = centre;
    lists->counts[i] = c.count;
    lists->starts[i] = lists->used;
    lists->used += c.count;
    if (desc->keys && !desc->nearest) put_in_order(job, i);
}
