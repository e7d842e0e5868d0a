// Reynolds's model on a cluster, with the kernels of the boids sample. Neighbours come in the order
// of their keys, so a boid's sums are the same whichever rank it is on.
//
// The boids of the interior choose their goals while the copies are on their way. Those at the edge
// then choose theirs in a second, thin grid:
//
//              interior         ┆  edge  │ copies
//     ──────────── first grid ───────────┤
//                      ├─── the rim: second grid ───
#include "simulation.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

enum { TERM_KEY = TERM_HEADING + 1, TERM_FLOCK };
enum { CELLS = 1 << 14 }; ///< Along an axis. They only say how finely borders can be drawn.

/// A boid or a copy, for the second grid.
typedef struct rim_boid {
    Position at;
    Heading heading;
    uint32_t row;
    bool at_edge;
    uint64_t key;
} rim_boid;

typedef struct array {
    void *items;
    size_t capacity;
} array;

/// A grid, and what goes with its points, by their numbers.
typedef struct search {
    survey survey;
    boids owner; ///< Of the grid.
    array goals, keys, looks;
} search;

typedef struct bounds {
    float low[3], high[3];
} bounds;

/// What the systems of one step hand on to each other. It holds no simulation state.
typedef struct flock {
    search first, second; ///< The first comes first, since reynolds_move wants its survey.
    bool has_borders;
    bounds interior, far_inside; ///< The edge lies outside one, and the rim outside the other.
    array rim;                   ///< Batches add to it in any order, which the keys hide.
    _Atomic uint32_t rim_count;
    bool ready; ///< Every boid has a goal.
} flock;

/// Keeps the items, and leaves room for the count to grow.
static bool reserve(array *a, size_t count, size_t size) {
    if (a->items && count <= a->capacity) return true;
    void *items = realloc(a->items, (count + count / 8 + 1) * size);
    if (items) *a = (array){items, count + count / 8};
    return items != NULL;
}

static weft_status begin_search(search *s, weft_batch *b, uint32_t count) {
    Flock settings = *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK);
    weft_grid *grid = reynolds_grid(&s->owner, b->world, settings);
    if (!grid || !reserve(&s->goals, count, sizeof(goal)) ||
        !reserve(&s->keys, count, sizeof(uint64_t)) || !reserve(&s->looks, count, sizeof(bool)))
        return WEFT_ERROR_MEMORY;
    s->survey = (survey){settings, grid, s->goals.items};
    return weft_grid_begin(grid, count);
}

static weft_status choose_goals(search *s, weft_pool *pool, bool all_look) {
    weft_grid_neighbours_desc near = {s->survey.flock.radius, .keys = s->keys.items,
                                      .looks = all_look ? NULL : s->looks.items};
    weft_grid_batch_fn *choose = WEFT_KERNEL_PICK_WIDE(reynolds_choose_goals, WEFT_ISA_AUTO);
    weft_grid_build(s->survey.grid, pool);
    return weft_grid_visit_neighbours(s->survey.grid, pool, &near, choose, &s->survey);
}

static void send_copies(weft_batch *b) {
    weft_cluster_begin(b->user, WEFT_EXCHANGE_COPIES);
}

static void receive_copies(weft_batch *b) {
    weft_cluster_end(b->user);
}

static void find_within(weft_batch *b, const bounds *box, bool *restrict within) {
    const_lanes p = read_lanes(b, TERM_POSITION);
    const float *axes[] = {p.x, p.y, p.z};
    memset(within, true, b->count);
    for (int axis = 0; axis < 3; axis++) {
        float low = box->low[axis], high = box->high[axis];
        for (size_t i = 0, n = isinf(low) ? 0 : b->count; i < n; i++)
            within[i] &= (axes[axis][i] > low) & (axes[axis][i] < high);
    }
}

/// Adds the batch's rows that are not `far`. Those that are not `interior` are at the edge.
static void add_to_rim(flock *f, weft_batch *b, const bool *far, const bool *interior) {
    const_lanes p = read_lanes(b, TERM_POSITION), h = read_lanes(b, TERM_HEADING);
    const uint64_t *keys = WEFT_CONST_COLUMN(b, uint64_t, TERM_KEY);
    uint32_t rows[WEFT_CHUNK_ROWS], count = 0;
    for (uint32_t row = 0; row < b->count; row++) {
        rows[count] = row;
        count += !(far && far[row]);
    }
    rim_boid *to = (rim_boid *)f->rim.items + atomic_fetch_add(&f->rim_count, count);
    for (const uint32_t *row = rows; row < rows + count; row++)
        *to++ = (rim_boid){lanes_at(p, *row), lanes_at(h, *row), b->first + *row,
                           interior && !interior[*row], keys[*row]};
}

static void put_own(weft_batch *b) {
    flock *f = b->user;
    reynolds_put(b);
    memcpy((uint64_t *)f->first.keys.items + b->first, WEFT_CONST_COLUMN(b, uint64_t, TERM_KEY),
           b->count * sizeof(uint64_t));
    if (!f->has_borders) return;
    bool far[WEFT_CHUNK_ROWS], *interior = (bool *)f->first.looks.items + b->first;
    find_within(b, &f->interior, interior);
    find_within(b, &f->far_inside, far);
    add_to_rim(f, b, far, interior);
}

static void find_bounds(flock *f, const weft_cluster_info *info, Flock settings) {
    float further = settings.radius + settings.box * 1e-5f; // and more than rounding
    f->has_borders = false;
    for (int axis = 0; axis < 3; axis++) {
        f->interior.low[axis] = (float)info->interior_low[axis];
        f->interior.high[axis] = (float)info->interior_high[axis];
        f->far_inside.low[axis] = f->interior.low[axis] + further;
        f->far_inside.high[axis] = f->interior.high[axis] - further;
        f->has_borders |= !isinf(f->interior.low[axis]);
    }
}

static void look_inside(weft_batch *b) {
    simulation *s = b->user;
    flock *f = s->flock;
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    find_bounds(f, &info, *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK));
    f->rim_count = 0;
    weft_status status = begin_search(&f->first, b, b->total_rows);
    if (!reserve(&f->rim, b->total_rows, sizeof(rim_boid))) status = WEFT_ERROR_MEMORY;
    if (status == WEFT_OK) status = weft_batch_each(b, &(weft_each_desc){put_own, f});
    if (status == WEFT_OK) status = choose_goals(&f->first, b->pool, !f->has_borders);
    f->ready = weft_batch_fail(b, status, "the boids cannot find their neighbours") == WEFT_OK;
}

static void add_copies(weft_batch *b) {
    add_to_rim(b->user, b, NULL, NULL);
}

static void put_rim(uint32_t begin, uint32_t end, void *user) {
    flock *f = user;
    const rim_boid *rim = f->rim.items, *from = &rim[begin];
    weft_grid_put(
        f->second.survey.grid,
        &(weft_grid_input){.first = begin,
                           .count = end - begin,
                           .x = &from->at.x,
                           .y = &from->at.y,
                           .z = &from->at.z,
                           .stride = sizeof *from,
                           .values = {&from->heading.x, &from->heading.y, &from->heading.z},
                           .value_stride = sizeof *from});
    for (uint32_t i = begin; i < end; i++) {
        ((uint64_t *)f->second.keys.items)[i] = rim[i].key;
        ((bool *)f->second.looks.items)[i] = rim[i].at_edge;
        f->second.survey.goals[i] = (goal){rim[i].heading};
    }
}

static void look_across(weft_batch *b) {
    flock *f = b->user;
    uint32_t own = f->rim_count, count = own + b->total_rows;
    if (!f->ready || own == 0) return;
    weft_status status = begin_search(&f->second, b, count);
    if (!reserve(&f->rim, count, sizeof(rim_boid))) status = WEFT_ERROR_MEMORY;
    if (status == WEFT_OK) status = weft_batch_each(b, &(weft_each_desc){add_copies});
    if (status == WEFT_OK) status = weft_parallel_for(b->pool, count, WEFT_CHUNK_ROWS, put_rim, f);
    if (status == WEFT_OK) status = choose_goals(&f->second, b->pool, false);
    f->ready = weft_batch_fail(b, status, "the boids cannot see across the border") == WEFT_OK;
    const rim_boid *rim = f->rim.items;
    for (uint32_t i = 0; f->ready && i < own; i++)
        if (rim[i].at_edge) f->first.survey.goals[rim[i].row] = f->second.survey.goals[i];
}

static bool has_goals(weft_batch *b) {
    return ((const flock *)b->user)->ready;
}

static void describe(simulation *s, weft_cluster_desc *desc) {
    boids_add_vectors(&s->boids, s->world);
    reynolds_add_flock(&s->boids, s->world);
    Flock settings = reynolds_flock(s->desc.count ? s->desc.count : 1);
    weft_singleton_set(s->world, s->boids.flock, &settings, sizeof settings);
    double box = settings.box;
    desc->domain = (weft_domain){{box, box, box}, {CELLS, CELLS, CELLS}, {true, true, true}};
    desc->position = desc->copied[0] = s->boids.position;
    desc->copied[1] = s->boids.heading;
    desc->reach = settings.radius;
    desc->singletons[0] = s->boids.flock;
}

static bool add_systems(simulation *s) {
    flock *f = s->flock = calloc(1, sizeof *f);
    const boids *sim = &s->boids;
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    weft_term at = WEFT_READ(sim->position), heading = WEFT_READ(sim->heading);
    weft_term key = WEFT_READ(info.key), settings = WEFT_READ_SINGLETON(sim->flock);
    weft_term hands_on = WEFT_WRITE_MEMORY(f);
    // clang-format off
    weft_system_desc systems[] = {
        {"send copies", .exclusive = send_copies, .user = s->cluster},
        {"look inside", {at, heading, key, settings, hands_on}, .once = look_inside, .user = s},
        {"receive copies", .exclusive = receive_copies, .user = s->cluster},
        {"look across", {at, heading, key, settings, hands_on, WEFT_COPIES(info.copy)},
         .once = look_across, .user = f},
        {"move", {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading), WEFT_READ_MEMORY(f)},
         .each = WEFT_KERNEL_PICK_WIDE(reynolds_move, WEFT_ISA_AUTO), .user = f,
         .condition = has_goals, .vectorised = true}};
    // clang-format on
    for (size_t i = 0; f && i < sizeof systems / sizeof *systems; i++)
        if (!weft_system_add(s->world, &systems[i]).id) return false;
    return f != NULL;
}

static bool populate(simulation *s, uint32_t first, uint32_t end) {
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    float half = (float)info.domain.size[0] / (s->desc.corner ? 4 : 2);
    Spawner cube = {.centre = {half, half, half}, .radius = half};
    for (uint32_t number = first; number < end; number++) {
        Position at = boids_in_cube(&cube, s->desc.seed, number, 0);
        Heading heading = boids_random_heading(s->desc.seed, number);
        uint64_t key = (uint64_t)number + 1;
        if (!WEFT_CREATE(s->world, {s->boids.position, &at}, {s->boids.heading, &heading},
                         {info.key, &key})
                 .id)
            return false;
    }
    return true;
}

static void release_search(search *s) {
    boids_release(&s->owner);
    free(s->goals.items);
    free(s->keys.items);
    free(s->looks.items);
}

static void release(simulation *s) {
    flock *f = s->flock;
    if (!f) return;
    release_search(&f->first);
    release_search(&f->second);
    free(f->rim.items);
    free(f);
}

static void read_row(const simulation *s, weft_entity agent, agent_row *row) {
    Position at = {0};
    Heading h = {0};
    weft_get(s->world, agent, s->boids.position, &at, sizeof at);
    weft_get(s->world, agent, s->boids.heading, &h, sizeof h);
    *row = (agent_row){row->key, {at.x, at.y, at.z, h.x, h.y, h.z}};
}

static int print_row(const agent_row *row, char *text, size_t size) {
    const double *v = row->values;
    return snprintf(text, size, "%" PRIu64 ",%.9g,%.9g,%.9g,%.9g,%.9g,%.9g\n", row->key, v[0], v[1],
                    v[2], v[3], v[4], v[5]);
}

const model flock_model = {
    .name = "flock",
    .most = UINT32_MAX,
    .describe = describe,
    .add_systems = add_systems,
    .populate = populate,
    .release = release,
    .columns = "key,x,y,z,hx,hy,hz\n",
    .read_row = read_row,
    .print_row = print_row,
};
