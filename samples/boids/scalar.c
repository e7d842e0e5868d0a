// The schools' formulas, one boid at a time, sharing no arithmetic with the sample.
#include "scalar.h"

#include "model.h"

#include <stdlib.h>

typedef Position vector;

typedef struct scalar_cell {
    int32_t x, y, z;
    uint32_t school, slot, count;
    vector position_sum, heading_sum;
} scalar_cell;

scalar_flock scalar_flock_copy(const boids *sim, weft_world *world) {
    bool schools = sim->model == BOIDS_CELLS;
    weft_query query = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(sim->position), WEFT_READ(sim->heading),
                                            schools ? WEFT_READ(sim->school) : (weft_term){0}}});
    scalar_flock flock = {.count = weft_query_count(world, query), .slot_mask = 1};
    while (flock.slot_mask < 2 * flock.count) flock.slot_mask = 2 * flock.slot_mask + 1;
    flock.boids = calloc((size_t)flock.count + 1, sizeof *flock.boids);
    flock.cells = calloc((size_t)flock.count + 1, sizeof *flock.cells);
    flock.slots = calloc((size_t)flock.slot_mask + 1, sizeof *flock.slots);
    if (!flock.boids || !flock.cells || !flock.slots) scalar_flock_free(&flock);
    scalar_boid *to = flock.boids;
    for (weft_iter it = weft_query_iter(world, query); to && weft_iter_next(&it);) {
        const_lanes p = read_lanes(&it.batch, TERM_POSITION),
                    f = read_lanes(&it.batch, TERM_HEADING);
        uint32_t school = schools ? WEFT_SHARED(&it.batch, School, TERM_SCHOOL)->number : 0;
        for (uint32_t i = 0; i < it.batch.count; i++)
            *to++ = (scalar_boid){lanes_at(p, i), lanes_at(f, i), school};
    }
    weft_query_destroy(world, query);
    return flock;
}

void scalar_flock_free(scalar_flock *flock) {
    free(flock->boids);
    free(flock->cells);
    free(flock->slots);
    *flock = (scalar_flock){0};
}

static inline vector add(vector a, vector b) {
    return (vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vector sub(vector a, vector b) {
    return (vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vector scale(float factor, vector v) {
    return (vector){factor * v.x, factor * v.y, factor * v.z};
}

static inline float squared(vector v) {
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

static inline vector unit(vector v) {
    float length = sqrtf(squared(v));
    return length > 0 ? scale(1 / length, v) : v;
}

static inline vector nearest(const Spots *spots, vector p) {
    vector best = {spots->at[0][0], spots->at[0][1], spots->at[0][2]};
    for (uint32_t i = 1; i < spots->count; i++) {
        vector at = {spots->at[i][0], spots->at[i][1], spots->at[i][2]};
        if (squared(sub(at, p)) < squared(sub(best, p))) best = at;
    }
    return best;
}

/// Slots hold a cell's position plus one, and zero where they are free.
static uint32_t find_cell(scalar_flock *flock, const scalar_boid *boid, uint32_t *cell_count) {
    int32_t x = (int32_t)floorf(boid->position.x / 8), y = (int32_t)floorf(boid->position.y / 8);
    int32_t z = (int32_t)floorf(boid->position.z / 8);
    uint32_t slot = (uint32_t)x * 73856093U + (uint32_t)y * 19349663U + (uint32_t)z * 83492791U +
                    boid->school * 2654435761U;
    for (;; slot++) {
        uint32_t *entry = &flock->slots[slot & flock->slot_mask];
        if (*entry == 0) {
            flock->cells[*cell_count] =
                (scalar_cell){x, y, z, boid->school, slot & flock->slot_mask};
            *entry = ++*cell_count;
        }
        const scalar_cell *cell = &flock->cells[*entry - 1];
        if (cell->x == x && cell->y == y && cell->z == z && cell->school == boid->school)
            return *entry - 1;
    }
}

void scalar_flock_step(scalar_flock *flock, const Spots *targets, const Spots *obstacles,
                       float dt) {
    uint32_t cell_count = 0;
    for (scalar_boid *boid = flock->boids; boid < flock->boids + flock->count; boid++) {
        boid->cell = find_cell(flock, boid, &cell_count);
        scalar_cell *cell = &flock->cells[boid->cell];
        cell->count++;
        cell->position_sum = add(cell->position_sum, boid->position);
        cell->heading_sum = add(cell->heading_sum, boid->heading);
    }
    for (scalar_boid *boid = flock->boids; boid < flock->boids + flock->count; boid++) {
        const scalar_cell *cell = &flock->cells[boid->cell];
        vector p = boid->position, f = boid->heading, obstacle = nearest(obstacles, p), g;
        float n = (float)cell->count, aversion = boid->school == 0 ? 30 : 25;
        if (sqrtf(squared(sub(p, obstacle))) < aversion) {
            g = sub(add(obstacle, scale(aversion, unit(sub(p, obstacle)))), p);
        } else {
            vector alignment = unit(sub(scale(1 / n, cell->heading_sum), f));
            vector separation = unit(sub(scale(n, p), cell->position_sum));
            g = unit(add(add(alignment, separation), scale(2, unit(sub(nearest(targets, p), p)))));
        }
        boid->heading = unit(add(f, scale(dt, sub(g, f))));
        boid->position = add(p, scale(25 * dt, boid->heading));
    }
    for (uint32_t c = 0; c < cell_count; c++) flock->slots[flock->cells[c].slot] = 0;
}
