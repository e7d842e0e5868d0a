// Reynolds's model on a cluster, with the kernels of the boids sample. Neighbours come in the order
// of their keys, so a boid's sums are the same whichever rank it is on.
//
// The boids of the interior choose their goals while the copies are on their way. Those at the edge
// then choose theirs in a second, thin grid:
//
//       interior     ┆ behind ┆  edge  │ copies
//     ───────────── first grid ────────┤
//                    ├────── second grid ───────
#include "simulation.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

enum { TERM_KEY = TERM_HEADING + 1, TERM_FLOCK };
enum { CELLS = 1 << 14 }; ///< Along an axis. They only say how finely borders can be drawn.
enum { EDGE, BEHIND, ZONES };

/// A boid or a copy, for the second grid.
typedef struct rim_boid {
    Position at;
    Heading heading;
    uint32_t row;
    uint64_t key;
} rim_boid;

typedef struct array {
    void *items;
    size_t capacity;
} array;

/// What the systems of one step hand on to each other. It holds no simulation state.
typedef struct flock {
    survey inside, rim; ///< The first grid and the second. A kernel's user data is the first.
    boids rim_grid;
    float low[ZONES][3], high[ZONES][3]; ///< A boid within these is not in that zone.
    /// Batches add to these in any order. The keys keep that from showing.
    array zones[ZONES];
    _Atomic uint32_t counts[ZONES];
    array keys, goals, rim_goals;
    bool ready; ///< Every boid has a goal.
} flock;

/// Keeps the items, and leaves room for the count to grow.
static bool reserve(array *a, size_t count, size_t size) {
    if (a->items && count <= a->capacity) return true;
    void *items = realloc(a->items, (count + count / 8 + 1) * size);
    if (items) *a = (array){items, count + count / 8};
    return items != NULL;
}

static void send_copies(weft_batch *b) {
    simulation *s = b->user;
    weft_cluster_begin(s->cluster, WEFT_EXCHANGE_COPIES);
}

static void receive_copies(weft_batch *b) {
    weft_cluster_end(((simulation *)b->user)->cluster);
}

static void add_to_zone(flock *f, int zone, weft_batch *b, const uint16_t *rows, uint32_t count) {
    const_lanes p = read_lanes(b, TERM_POSITION), h = read_lanes(b, TERM_HEADING);
    const uint64_t *keys = WEFT_CONST_COLUMN(b, uint64_t, TERM_KEY);
    rim_boid *to = (rim_boid *)f->zones[zone].items + atomic_fetch_add(&f->counts[zone], count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows ? rows[i] : i;
        to[i] = (rim_boid){lanes_at(p, row), lanes_at(h, row), b->first + row, keys[row]};
    }
}

static void find_rim(flock *f, weft_batch *b) {
    const_lanes p = read_lanes(b, TERM_POSITION);
    const float *axes[] = {p.x, p.y, p.z};
    uint8_t outside[ZONES][WEFT_CHUNK_ROWS] = {{0}};
    for (int zone = 0; zone < ZONES; zone++)
        for (int axis = 0; axis < 3; axis++) {
            float low = f->low[zone][axis], high = f->high[zone][axis];
            for (size_t i = 0, n = isinf(low) ? 0 : b->count; i < n; i++)
                outside[zone][i] |= (axes[axis][i] <= low) | (axes[axis][i] >= high);
        }
    uint16_t rows[ZONES][WEFT_CHUNK_ROWS];
    uint32_t edge = 0, behind = 0;
    for (uint32_t i = 0; i < b->count; i++) {
        rows[EDGE][edge] = rows[BEHIND][behind] = (uint16_t)i;
        edge += outside[EDGE][i];
        behind += outside[BEHIND][i] & !outside[EDGE][i];
    }
    add_to_zone(f, EDGE, b, rows[EDGE], edge);
    add_to_zone(f, BEHIND, b, rows[BEHIND], behind);
}

static void put_own(weft_batch *b) {
    flock *f = b->user;
    reynolds_put(b);
    memcpy((uint64_t *)f->keys.items + b->first, WEFT_CONST_COLUMN(b, uint64_t, TERM_KEY),
           b->count * sizeof(uint64_t));
    if (!isinf(f->low[EDGE][0]) || !isinf(f->low[EDGE][1]) || !isinf(f->low[EDGE][2]))
        find_rim(f, b);
}

static weft_status choose_goals(flock *f, survey *s, weft_pool *pool, uint32_t lookers) {
    weft_grid_neighbours_desc near = {s->flock.radius, .keys = f->keys.items, .lookers = lookers};
    weft_grid_build(s->grid, pool);
    return weft_grid_visit_neighbours(
        s->grid, pool, &near, WEFT_KERNEL_PICK_WIDE(reynolds_choose_goals, WEFT_ISA_AUTO), s);
}

static weft_status prepare(boids *owner, survey *s, array *goals, weft_batch *b, uint32_t count) {
    s->flock = *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK);
    s->grid = reynolds_grid(owner, b->world, s->flock);
    if (!s->grid || !reserve(goals, count, sizeof(goal))) return WEFT_ERROR_MEMORY;
    s->goals = goals->items;
    return weft_grid_begin(s->grid, count);
}

static void look_inside(weft_batch *b) {
    simulation *s = b->user;
    flock *f = s->flock;
    uint32_t count = b->total_rows;
    weft_status status = prepare(&s->boids, &f->inside, &f->goals, b, count);
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    for (int zone = 0; zone < ZONES; zone++) {
        float further = (float)zone * (f->inside.flock.radius + f->inside.flock.box * 1e-5f);
        for (int axis = 0; axis < 3; axis++) {
            f->low[zone][axis] = (float)info.interior_low[axis] + further;
            f->high[zone][axis] = (float)info.interior_high[axis] - further;
        }
        f->counts[zone] = 0;
        if (!reserve(&f->zones[zone], count, sizeof(rim_boid))) status = WEFT_ERROR_MEMORY;
    }
    if (!reserve(&f->keys, count, sizeof(uint64_t))) status = WEFT_ERROR_MEMORY;
    if (status == WEFT_OK) status = weft_batch_each(b, &(weft_each_desc){put_own, f});
    if (status == WEFT_OK) status = choose_goals(f, &f->inside, b->pool, 0);
    f->ready = weft_batch_fail(b, status, "the boids cannot find their neighbours") == WEFT_OK;
}

static void add_copies(weft_batch *b) {
    add_to_zone(b->user, BEHIND, b, NULL, b->count);
}

/// The edge comes first in the second grid's numbers.
static void put_rim(uint32_t begin, uint32_t end, void *user) {
    flock *f = user;
    uint32_t edge = f->counts[EDGE];
    for (uint32_t count; begin < end; begin += count) {
        bool behind = begin >= edge;
        const rim_boid *from = (rim_boid *)f->zones[behind].items + (begin - behind * edge);
        count = (behind || end < edge ? end : edge) - begin;
        weft_grid_put(f->rim.grid,
                      &(weft_grid_input){begin,
                                         count,
                                         &from->at.x,
                                         &from->at.y,
                                         &from->at.z,
                                         sizeof *from,
                                         {&from->heading.x, &from->heading.y, &from->heading.z},
                                         sizeof *from});
        for (uint32_t i = 0; i < count; i++) ((uint64_t *)f->keys.items)[begin + i] = from[i].key;
    }
}

static void look_across(weft_batch *b) {
    flock *f = b->user;
    uint32_t edge = f->counts[EDGE], behind = f->counts[BEHIND] + b->total_rows;
    if (!f->ready || edge == 0) return;
    weft_status status = prepare(&f->rim_grid, &f->rim, &f->rim_goals, b, edge + behind);
    if (!reserve(&f->zones[BEHIND], behind, sizeof(rim_boid)) ||
        !reserve(&f->keys, edge + behind, sizeof(uint64_t)))
        status = WEFT_ERROR_MEMORY;
    if (status == WEFT_OK) status = weft_batch_each(b, &(weft_each_desc){add_copies});
    if (status == WEFT_OK) weft_parallel_for(b->pool, edge + behind, WEFT_CHUNK_ROWS, put_rim, f);
    if (status == WEFT_OK) status = choose_goals(f, &f->rim, b->pool, edge);
    f->ready = weft_batch_fail(b, status, "the boids cannot see across the border") == WEFT_OK;
    const rim_boid *boids_at_edge = f->zones[EDGE].items;
    for (uint32_t i = 0; f->ready && i < edge; i++)
        f->inside.goals[boids_at_edge[i].row] = f->rim.goals[i];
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
        {"send copies", .exclusive = send_copies, .user = s},
        {"look inside", {at, heading, key, settings, hands_on}, .once = look_inside, .user = s},
        {"receive copies", .exclusive = receive_copies, .user = s},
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

static void release(simulation *s) {
    flock *f = s->flock;
    boids_release(&s->boids);
    if (!f) return;
    boids_release(&f->rim_grid);
    array arrays[] = {f->zones[EDGE], f->zones[BEHIND], f->keys, f->goals, f->rim_goals};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i].items);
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
