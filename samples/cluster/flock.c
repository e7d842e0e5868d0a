// Reynolds's model on a cluster, with the kernels of the boids sample. Neighbours come in the order
// of their keys, so a boid's sums are the same whichever rank it is on.
//
// While the copies are on their way, a rank puts its own boids in the grid, and leaves numbers free
// for about as many copies as last time.
#include "simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TERM_KEY = TERM_HEADING + 1, TERM_FLOCK };
enum { CELLS = 1 << 14 }; ///< Along an axis. They only say how finely borders can be drawn.
enum { SORT_EVERY = 32 }; ///< Steps, in which a boid flies a little over its radius.

/// What the systems of one step hand on to each other. It holds no simulation state.
typedef struct flock {
    survey survey; ///< First, since it is all that the boids sample's callbacks know of.
    simulation *simulation;
    weft_query boids, copies;
    /// By the grid's numbers, as the goals are: the rank's own boids, and then the copies.
    uint64_t *keys;
    bool *looks;
    uint32_t own, room, capacity; ///< `room` is for copies.
    enum { EMPTY, OWN_PUT, GOALS_CHOSEN } progress;
} flock;

/// It keeps no values.
static bool reserve(flock *f, uint32_t count) {
    if (f->keys && count <= f->capacity) return true;
    size_t capacity = (size_t)count + count / 8 + 1;
    free(f->keys);
    f->keys = malloc(capacity * (sizeof *f->keys + sizeof(goal) + sizeof *f->looks));
    if (!f->keys) return false;
    f->capacity = (uint32_t)capacity;
    f->survey.goals = (goal *)(f->keys + capacity);
    f->looks = (bool *)(f->survey.goals + capacity);
    return true;
}

/// The bits of a boid's three coordinates, in turns, so that near boids tend to have near codes.
static uint64_t morton_code(Position at, float box) {
    const float axes[] = {at.x, at.y, at.z};
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t bits = (uint32_t)fminf(fmaxf(axes[axis] / box * 256, 0), 255);
        bits = (bits | bits << 8) & 0x00f00f;
        bits = (bits | bits << 4) & 0x0c30c3;
        code |= ((bits | bits << 2) & 0x249249) << axis;
    }
    return code;
}

/// The order of rows never shows, so they may as well be in one that suits the cache.
static void sort_rows(flock *f, weft_world *world) {
    uint32_t count = weft_query_count(world, f->boids);
    if (count == 0 || !reserve(f, count)) return;
    float box = (float)weft_cluster_inspect(f->simulation->cluster).domain.size[0];
    for (weft_iter it = weft_query_iter(world, f->boids); weft_iter_next(&it);) {
        const_lanes p = read_lanes(&it.batch, TERM_POSITION);
        for (uint32_t i = 0; i < it.batch.count; i++)
            f->keys[it.batch.first + i] = morton_code(lanes_at(p, i), box);
    }
    weft_query_sort(world, f->boids, &(weft_sort_desc){.keys = f->keys, .key_count = count});
}

static void send_copies(weft_batch *b) {
    flock *f = b->user;
    weft_cluster_begin(f->simulation->cluster, WEFT_EXCHANGE_COPIES);
    if (b->step % SORT_EVERY == 1) sort_rows(f, b->world);
    f->progress = EMPTY;
}

static void note_keys(flock *f, weft_batch *b, uint32_t first, bool looks) {
    memcpy(f->keys + first, WEFT_CONST_COLUMN(b, uint64_t, TERM_KEY), b->count * sizeof *f->keys);
    memset(f->looks + first, looks, b->count);
}

static void put_own_batch(weft_batch *b) {
    reynolds_put(b);
    note_keys(b->user, b, b->first, true);
}

static void put_own(weft_batch *b) {
    flock *f = b->user;
    survey *s = &f->survey;
    if (f->progress != EMPTY) return;
    f->own = b->total_rows;
    s->flock = *WEFT_CONST_SINGLETON(b, Flock, TERM_FLOCK);
    s->grid = reynolds_grid(&f->simulation->boids, b->world, s->flock);
    weft_status status = s->grid && reserve(f, f->own + f->room)
                             ? weft_grid_begin(s->grid, f->own + f->room)
                             : WEFT_ERROR_MEMORY;
    if (status == WEFT_OK) status = weft_batch_each(b, &(weft_each_desc){put_own_batch});
    if (weft_batch_fail(b, status, "the boids cannot be put in a grid") == WEFT_OK)
        f->progress = OWN_PUT;
}

static void receive_copies(weft_batch *b) {
    flock *f = b->user;
    weft_cluster_end(f->simulation->cluster);
    uint32_t count = weft_query_count(b->world, f->copies);
    if (count > f->room) f->progress = EMPTY; // the grid must be begun again
    f->room = count + count / 8;
}

static void put_copies(weft_batch *b) {
    flock *f = b->user;
    const_lanes p = read_lanes(b, TERM_POSITION), h = read_lanes(b, TERM_HEADING);
    uint32_t first = f->own + b->first;
    weft_grid_put(f->survey.grid,
                  &(weft_grid_input){first, b->count, p.x, p.y, p.z, .values = {h.x, h.y, h.z}});
    note_keys(f, b, first, false);
}

static void choose_goals(weft_batch *b) {
    flock *f = b->user;
    survey *s = &f->survey;
    if (f->progress != OWN_PUT || weft_batch_each(b, &(weft_each_desc){put_copies}) != WEFT_OK)
        return;
    weft_grid_neighbours_desc near = {s->flock.radius, .keys = f->keys,
                                      .looks = b->total_rows ? f->looks : NULL};
    weft_grid_batch_fn *choose = WEFT_KERNEL_PICK_WIDE(reynolds_choose_goals, WEFT_ISA_AUTO);
    weft_grid_build(s->grid, b->pool);
    weft_status status = weft_grid_visit_neighbours(s->grid, b->pool, &near, choose, s);
    if (weft_batch_fail(b, status, "the boids cannot find their neighbours") == WEFT_OK)
        f->progress = GOALS_CHOSEN;
}

static bool has_goals(weft_batch *b) {
    return ((const flock *)b->user)->progress == GOALS_CHOSEN;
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
    if (!f) return false;
    f->simulation = s;
    f->boids = weft_query_create(s->world, &(weft_query_desc){.terms = {at}});
    f->copies = weft_query_create(s->world, &(weft_query_desc){.terms = {WEFT_COPIES(info.copy)}});
    // clang-format off
    weft_system_desc systems[] = {
        {"send copies", .exclusive = send_copies},
        {"put own", {at, heading, key, settings, hands_on}, .once = put_own},
        {"receive copies", .exclusive = receive_copies},
        {"put own again", {at, heading, key, settings, hands_on}, .once = put_own},
        {"choose goals", {at, heading, key, hands_on, WEFT_COPIES(info.copy)}, .once = choose_goals},
        {"move", {WEFT_WRITE(sim->position), WEFT_WRITE(sim->heading), WEFT_READ_MEMORY(f)},
         .each = WEFT_KERNEL_PICK_WIDE(reynolds_move, WEFT_ISA_AUTO), .condition = has_goals,
         .vectorised = true}};
    // clang-format on
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = f;
        if (!weft_system_add(s->world, &systems[i]).id) return false;
    }
    return f->boids.id && f->copies.id;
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
    boids_release(&s->boids);
    if (s->flock) free(s->flock->keys);
    free(s->flock);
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
