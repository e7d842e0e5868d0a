// Cuts a sweep into jobs, strips and clusters, and fills each strip's table. sweep.h has the
// design.
#include "sweep.h"

#include <weft/jobs.h>

enum {
    OPEN_STRIPS = 8, ///< The cells of a few cubes may lie interleaved in the grid's `points`.
    CLUSTER_POINTS =
        12,       ///< A cluster takes another cell while it stays within this. 20 was no faster.
    LOOKUPS = 48, ///< Under way at once.
    PREFETCHED_LINES = 4, ///< Of each cell's points.
    SAMPLED_KEYS = 256,
    SHORTENED_KEYS = 16384, ///< In a job.
    TABLE_CELLS = 1024,     ///< Fits a strip with three cells on every side.
};

typedef struct strip {
    simde__m128i key;          ///< Of its first cell.
    grid_run cells[GRID_CUBE]; ///< Those of their points that are the job's.
} strip;

/// Cells of a strip, from `begin` to before `end`.
typedef struct cluster_plan {
    uint32_t begin, end;
    simde__m128 low, high;
    grid_cover cover;
} cluster_plan;

static int64_t cover_size(const grid_cover *cover, int axis) {
    return cover->last[axis] - cover->first[axis] + 1;
}

static double cover_volume(const grid_cover *cover) {
    return (double)cover_size(cover, 0) * (double)cover_size(cover, 1) *
           (double)cover_size(cover, 2);
}

/// A radius that is likely to hold the `nearest` of points that lie `density` to a cell. Points for
/// which it does not search again, so it changes no result.
static float guess_radius(const sweep *s, float density) {
    static const float unit_ball[4] = {2, 2, 3.14f, 4.19f};
    const weft_grid *grid = s->grid;
    int dimensions = 0;
    for (int axis = 0; axis < 3; axis++) dimensions += grid->low[axis] != grid->high[axis];
    float wanted = 1.5f * (float)s->desc.nearest + 8;
    float cells = powf(wanted / (density * unit_ball[dimensions]), 1 / fmaxf((float)dimensions, 1));
    return fminf(cells * grid->desc.cell_size, s->desc.radius);
}

static cluster_plan plan_cluster(const weft_grid *grid, const strip *row, uint32_t begin,
                                 uint32_t limit, float radius) {
    const weft_grid_point *points = grid->at.points;
    simde__m128 low = grid_position_of(&points[row->cells[begin].first]), high = low;
    uint32_t end = begin, count = 0;
    do {
        grid_run cell = row->cells[end++];
        count += cell.count;
        for (size_t i = cell.first; i < (size_t)cell.first + cell.count; i++) {
            low = simde_mm_min_ps(low, grid_position_of(&points[i]));
            high = simde_mm_max_ps(high, grid_position_of(&points[i]));
        }
    } while (end < limit && count + row->cells[end].count <= CLUSTER_POINTS);
    cluster_plan plan = {begin, end, low, high, grid_cover_of(grid, low, high, radius)};
    // Once round an axis of one cell is enough.
    for (int axis = 0; axis < 3; axis++)
        if (grid->period[axis] == 1) plan.cover.first[axis] = plan.cover.last[axis] = 0;
    return plan;
}

/// True if a query from anywhere in the cluster meets the cells in the table's order.
static bool keeps_table_order(const weft_grid *grid, const cluster_plan *plan) {
    bool keeps = cover_volume(&plan->cover) <= grid->info.cell_count;
    for (int axis = 0; axis < 3; axis++)
        keeps &= grid->period[axis] <= 1 || cover_size(&plan->cover, axis) < grid->period[axis];
    simde__m128 size = simde_mm_sub_ps(plan->high, plan->low);
    return keeps &&
           !simde_mm_movemask_ps(simde_mm_cmpgt_ps(size, simde_mm_set1_ps(GRID_MOST_DISTANCE)));
}

static inline int32_t wrap_cell(int64_t at, int32_t period) {
    return (int32_t)(at < 0 ? at + period : at >= period ? at - period : at);
}

/// A cell that is being looked up.
typedef struct lookup {
    simde__m128i key;
    const weft_grid_cell *cells; ///< Its shard's.
    const uint32_t *slot;        ///< The first that it may be in.
} lookup;

static inline lookup begin_lookup(const weft_grid *grid, simde__m128i key) {
    static const uint32_t none = WEFT_GRID_NONE;
    const grid_shard *shard = &grid->at.shards[grid_shard_of(grid, key)];
    if (shard->cell_count == 0) return (lookup){key, grid->at.cells, &none};
    grid_table table = grid_table_of(grid, shard);
    const uint32_t *slot = &table.slots[grid_hash(key) >> (64 - table.bits)];
    __builtin_prefetch(slot);
    return (lookup){key, grid->at.cells + shard->first_cell, slot};
}

/// Each step of a lookup misses the cache, so all take one step before any takes the next.
static void finish_lookups(const weft_grid *grid, const lookup *begun, size_t count,
                           grid_run *out) {
    for (const lookup *l = begun; l < begun + count; l++) {
        const weft_grid_cell *cell = l->cells + (*l->slot == WEFT_GRID_NONE ? 0 : *l->slot);
        __builtin_prefetch(cell);
        __builtin_prefetch(&cell->points);
    }
    for (const lookup *l = begun; l < begun + count; l++, out++) {
        const weft_grid_cell *cell = *l->slot == WEFT_GRID_NONE ? NULL : l->cells + *l->slot;
        if (cell && !grid_same_key(grid_key_of(cell), l->key)) cell = grid_find_key(grid, l->key);
        *out = grid_points_of(grid, cell);
        const char *points = (const char *)(grid->at.points + out->first);
#pragma GCC unroll 4
        for (size_t line = 0; line < PREFETCHED_LINES; line++)
            __builtin_prefetch(points + line * MODULE_ALIGN);
    }
}

/// Returns how many points the cells have, counting those that it lists twice.
static uint64_t fill_table(const weft_grid *grid, const grid_cover *cover, uint32_t layer,
                           grid_run *table) {
    const int32_t *period = grid->period;
    lookup begun[LOOKUPS];
    size_t done = 0, count = 0;
    for (int64_t z = cover->first[2]; z <= cover->last[2]; z++)
        for (int64_t y = cover->first[1]; y <= cover->last[1]; y++)
            for (int64_t x = cover->first[0]; x <= cover->last[0]; x++) {
                begun[count++] = begin_lookup(
                    grid, simde_mm_setr_epi32(wrap_cell(x, period[0]), wrap_cell(y, period[1]),
                                              wrap_cell(z, period[2]), (int32_t)layer));
                if (count < LOOKUPS) continue;
                finish_lookups(grid, begun, count, table + done);
                done += count;
                count = 0;
            }
    if (count > 0) finish_lookups(grid, begun, count, table + done);
    uint64_t total = 0;
    for (size_t i = 0; i < done + count; i++) total += table[i].count;
    return total;
}

static sweep_cluster place_cluster(const weft_grid *grid, const cluster_plan *plan, float radius,
                                   const grid_run *table, const grid_cover *whole) {
    sweep_cluster cluster = {.radius_squared = radius * radius, .cells = table};
    float low[4], high[4];
    simde_mm_storeu_ps(low, plan->low);
    simde_mm_storeu_ps(high, plan->high);
    cluster.row_step = (uint32_t)cover_size(whole, 0);
    cluster.plane_step = cluster.row_step * (uint32_t)cover_size(whole, 1);
    const int64_t steps[3] = {1, cluster.row_step, cluster.plane_step};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        float middle = cluster.middle[axis] = low[axis] + (high[axis] - low[axis]) / 2;
        float above = high[axis] - middle, below = middle - low[axis];
        float half = above > below ? above : below;
        cluster.half[axis] = half + (half + radius) * GRID_SLACK +
                             grid->desc.wrap[axis] * GRID_SLACK + GRID_LEAST_DISTANCE;
        int64_t first = plan->cover.first[axis], period = grid->period[axis];
        cluster.crosses |=
            period > 0 && (period == 1 || first < 0 || plan->cover.last[axis] >= period);
        cluster.size[axis] = (uint32_t)cover_size(&plan->cover, axis);
        cluster.cells += (first - whole->first[axis]) * steps[axis];
    }
    return cluster;
}

static inline bool looks(const sweep *s, uint32_t point) {
    return !s->desc.looks || s->desc.looks[s->grid->at.points[point].number];
}

static void search_singly(sweep_job *job, const strip *row, uint32_t begin, uint32_t end,
                          uint32_t layer) {
    for (const grid_run *cell = row->cells + begin; cell < row->cells + end; cell++)
        for (uint32_t i = 0; i < cell->count; i++)
            if (looks(job->sweep, cell->first + i)) wm_grid_job_search(job, cell->first + i, layer);
}

static void match_run(sweep_job *job, const sweep_cluster *cluster, grid_run run, float radius,
                      uint32_t layer) {
    for (uint32_t at = run.first, end = at + run.count; at < end;) {
        at += wm_grid_job_match(job, cluster, (grid_run){at, end - at}, radius);
        if (at < end) wm_grid_job_search(job, at++, layer);
    }
}

static void match_cell(sweep_job *job, const sweep_cluster *cluster, grid_run cell, float radius,
                       uint32_t layer) {
    for (uint32_t at = cell.first, end = at + cell.count, stop; at < end; at = stop + 1) {
        stop = job->sweep->desc.looks ? at : end;
        while (stop < end && looks(job->sweep, stop)) stop++;
        match_run(job, cluster, (grid_run){at, stop - at}, radius, layer);
    }
}

/// The cells of a strip from `begin` to before `end`, none of them empty, share a table.
static void search_together(sweep_job *job, const strip *row, uint32_t begin, uint32_t end,
                            uint32_t layer) {
    const sweep *s = job->sweep;
    const weft_grid *grid = s->grid;
    float radius = s->desc.radius;
    if (s->desc.nearest) {
        uint32_t points = 0;
        for (uint32_t c = begin; c < end; c++) points += row->cells[c].count;
        radius = guess_radius(s, (float)points / (float)(end - begin));
    }
    cluster_plan plans[GRID_CUBE];
    uint32_t plan_count = 0;
    grid_cover whole = {{INT64_MAX, INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN, INT64_MIN}};
    bool usual = radius < GRID_MOST_DISTANCE;
    for (uint32_t at = begin; usual && at < end; at = plans[plan_count++].end) {
        const grid_cover *cover = &plans[plan_count].cover;
        plans[plan_count] = plan_cluster(grid, row, at, end, radius);
        usual = keeps_table_order(grid, &plans[plan_count]);
        for (int axis = 0; axis < 3; axis++) {
            if (cover->first[axis] < whole.first[axis]) whole.first[axis] = cover->first[axis];
            if (cover->last[axis] > whole.last[axis]) whole.last[axis] = cover->last[axis];
        }
    }
    if (!usual || cover_volume(&whole) > TABLE_CELLS) {
        search_singly(job, row, begin, end, layer);
        return;
    }
    grid_run table[TABLE_CELLS];
    uint64_t most = fill_table(grid, &whole, layer, table);
    if (most > grid->info.point_count) most = grid->info.point_count;
    if (!wm_grid_job_reserve(job, most > s->desc.nearest ? (uint32_t)most : s->desc.nearest))
        return;
    for (const cluster_plan *plan = plans; plan < plans + plan_count; plan++) {
        sweep_cluster cluster = place_cluster(grid, plan, radius, table, &whole);
        s->sift(grid, &cluster, &job->candidates);
        for (uint32_t c = plan->begin; c < plan->end; c++)
            match_cell(job, &cluster, row->cells[c], radius, layer);
    }
}

static void search_strip(sweep_job *job, const strip *row) {
    const weft_grid_neighbours_desc *desc = &job->sweep->desc;
    uint32_t key[4];
    simde_mm_storeu_si128((void *)key, row->key);
    for (uint32_t begin = 0, end; begin < GRID_CUBE; begin = end + 1) {
        for (end = begin; end < GRID_CUBE && row->cells[end].count > 0;) end++;
        if (end > begin)
            search_together(job, row, begin, end, desc->between_layers ? desc->to_layer : key[3]);
    }
}

static void search_range(sweep_job *job, uint32_t begin, uint32_t end) {
    const weft_grid *grid = job->sweep->grid;
    const weft_grid_neighbours_desc *desc = &job->sweep->desc;
    const grid_arrays *at = &grid->at;
    // Each cell leads to the next, so their cache misses would not overlap.
    for (uint32_t i = begin; i < end; i += 4)
        __builtin_prefetch(&at->cells[at->cell_of[at->points[i].number]]);
    strip strips[OPEN_STRIPS];
    uint32_t oldest = 0, next = 0; // count all strips, of which the last few are open
    for (uint32_t i = begin, stop; i < end; i = stop) {
        const weft_grid_cell *cell = &at->cells[at->cell_of[at->points[i].number]];
        stop = grid_points_of(grid, cell).first + cell->count;
        if (stop > end) stop = end;
        if (desc->between_layers && cell->layer != desc->from_layer) continue;
        while (i < stop && !looks(job->sweep, i)) i++;
        if (i == stop) continue;
        simde__m128i key =
            simde_mm_and_si128(grid_key_of(cell), simde_mm_setr_epi32(-GRID_CUBE, ~0, ~0, ~0));
        uint32_t found = next;
        while (found > oldest && !grid_same_key(strips[(found - 1) % OPEN_STRIPS].key, key))
            found--;
        if (found == oldest) {
            if (next - oldest == OPEN_STRIPS) search_strip(job, &strips[oldest++ % OPEN_STRIPS]);
            strips[next++ % OPEN_STRIPS] = (strip){key};
            found = next;
        }
        strips[(found - 1) % OPEN_STRIPS].cells[(uint32_t)cell->coordinates[0] % GRID_CUBE] =
            (grid_run){i, stop - i};
    }
    while (oldest < next) search_strip(job, &strips[oldest++ % OPEN_STRIPS]);
}

static void run_job(uint32_t begin, uint32_t end, void *user) {
    sweep_job job;
    job.sweep = user;
    job.memory = (module_layout){0};
    job.capacity = job.lists.count = job.lists.used = 0;
    for (; begin < end && !job.sweep->out_of_memory; begin += SWEEP_POINTS) {
        search_range(&job, begin, end - begin < SWEEP_POINTS ? end : begin + SWEEP_POINTS);
        wm_grid_job_flush(&job);
    }
    wm_grid_job_release(&job);
}

static void shorten_keys(uint32_t begin, uint32_t end, void *user) {
    const sweep *s = user;
    const weft_grid_point *points = s->grid->at.points;
    for (size_t i = begin; i < end; i++) {
        uint64_t key = s->desc.keys[points[i].number];
        uint64_t above = (key > s->least_key ? key - s->least_key : 0) >> s->key_shift;
        s->short_keys[i] = above < INT32_MAX ? (uint32_t)above : INT32_MAX;
    }
}

/// Scales the keys by the range of a sample. Keys that this makes equal are compared in full.
static void make_short_keys(sweep *s, uint32_t count) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i += count / SAMPLED_KEYS + 1) {
        uint64_t key = s->desc.keys[s->grid->at.points[i].number];
        least = key < least ? key : least;
        most = key > most ? key : most;
    }
    s->least_key = least;
    s->key_shift = 33 - __builtin_clzll((most - least) | UINT64_C(1) << 30);
    if (s->pool)
        weft_parallel_for(s->pool, count, SHORTENED_KEYS, shorten_keys, s);
    else
        shorten_keys(0, count, s);
}

weft_status wm_grid_check_sweep(const weft_grid *grid, const weft_grid_neighbours_desc *desc,
                                const char *call) {
    weft_status status = wm_grid_check_search(grid, desc, call);
    if (status != WEFT_OK) return status;
    assert(grid && desc);
    if (!(desc->radius >= 0))
        return module_fail(&grid->desc.logger, WEFT_ERROR_ARGUMENT,
                           "%s got a radius of %g: give zero or more", call, desc->radius);
    if (desc->nearest && desc->radius == 0)
        return module_fail(&grid->desc.logger, WEFT_ERROR_ARGUMENT,
                           "%s got `nearest` with no radius: give one, or INFINITY", call);
    if (!desc->between_layers && (desc->from_layer || desc->to_layer))
        return module_fail(&grid->desc.logger, WEFT_ERROR_ARGUMENT,
                           "%s got from_layer or to_layer: set between_layers too", call);
    return WEFT_OK;
}

weft_status wm_grid_sweep(sweep *s, const char *call) {
    const weft_grid *grid = s->grid;
    uint32_t count = grid->info.point_count;
    if (s->desc.nearest > count) s->desc.nearest = count;
    s->sift = WEFT_KERNEL_PICK_WIDE(wm_grid_sift, grid->desc.isa);
    s->match = WEFT_KERNEL_PICK_WIDE(wm_grid_match, grid->desc.isa);
    s->rank = WEFT_KERNEL_PICK_WIDE(wm_grid_rank, grid->desc.isa);
    s->rank_short = WEFT_KERNEL_PICK_WIDE(wm_grid_rank_short, grid->desc.isa);
    const weft_allocator *allocator = &grid->desc.allocator;
    module_layout keys = {.size = count * sizeof *s->short_keys};
    if (s->desc.keys && !s->desc.nearest && count > 0) // without the memory, it is only slower
        keys.base = module_allocate(allocator, keys.size);
    s->short_keys = (uint32_t *)keys.base;
    if (s->short_keys) make_short_keys(s, count);
    if (s->pool)
        weft_parallel_for(s->pool, count, SWEEP_POINTS, run_job, s);
    else
        run_job(0, count, s);
    module_layout_release(allocator, keys);
    if (!s->out_of_memory) return WEFT_OK;
    return module_fail(&grid->desc.logger, WEFT_ERROR_MEMORY,
                       "out of memory in %s, among %u points within a radius of %g", call, count,
                       s->desc.radius);
}

weft_status weft_grid_visit_neighbours(const weft_grid *grid, weft_pool *pool,
                                       const weft_grid_neighbours_desc *desc,
                                       weft_grid_batch_fn *visit, void *user) {
    weft_status status = wm_grid_check_sweep(grid, visit ? desc : NULL, __func__);
    if (status != WEFT_OK) return status;
    return wm_grid_sweep(&(sweep){grid, pool, *desc, visit, user, .for_vectors = true}, __func__);
}
