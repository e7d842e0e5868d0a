// A *sweep* finds the neighbours of all points, and shares work among points that lie together.
//
// A job takes a range of the grid's points, and collects their cells into *strips*: up to eight
// cells in a row. It looks up the cells round a strip once, into a table. A strip is cut into
// *clusters* of one well-filled cell or a few thin ones. For each cluster, `sift` keeps the table's
// points that are within the radius of the cluster's bounding box, as packed arrays, and `match`
// tests each of the cluster's points against those, a vector at a time.
//
//        ┌───┬───┬───┬───┬───┬───┐
//        │   │ ╭─┼───┼─╮ │   │   │    the table: every cell shown
//        ├───┼─┼─╆━━━╈━┿━╈━━━╅───┤
//        │   │ │ ┃ ▒ ┃ │ ┃   ┃   │    the strip, and the box ▒ of one cluster
//        ├───┼─┼─╄━━━╇━┿━╇━━━╃───┤
//        │   │ ╰─┼───┼─╯ │   │   │    what is left of the table's points after `sift`
//        └───┴───┴───┴───┴───┴───┘
//
// Both steps keep the table's order, which is a query's: by z, y, x and number. A query leaves that
// order if it covers a whole wrapping axis, or more cells than are occupied. Where one might, and
// where the table would be too large, each point makes a query of its own instead.
#ifndef WEFT_MODULES_GRID_SWEEP_H
#define WEFT_MODULES_GRID_SWEEP_H

#include "search.h"

enum {
    SWEEP_POINTS = 256, ///< In a job, and so at most in a batch.
    SWEEP_RANKED = 64,  ///< The longest list that `rank` takes: a bit for each in one word.
};

/// The points that a cluster may find, as arrays with GRID_PADDING to spare.
typedef struct sweep_candidates {
    float *at[3];
    uint32_t *points;   ///< Positions in the grid's `points`.
    uint32_t *unsifted; ///< The same for all the points of the cluster's cells.
    uint32_t count;
} sweep_candidates;

typedef struct sweep_cluster {
    float middle[4], half[4]; ///< Its box, widened by more than rounding can move a distance.
    float radius_squared;
    bool crosses; ///< The radius reaches round the end of an axis that wraps.
    /// Its part of the table: the first cell, how many on each axis, and the steps along y and z.
    const grid_run *cells;
    uint32_t size[3], row_step, plane_step;
} sweep_cluster;

/// The lists of a batch in the making.
typedef struct sweep_lists {
    uint32_t count, used; ///< Of centres, and of `neighbours`.
    uint32_t *neighbours;
    uint32_t centres[SWEEP_POINTS], counts[SWEEP_POINTS], starts[SWEEP_POINTS];
} sweep_lists;

WEFT_KERNEL_DECLARE(void, wm_grid_sift,
                    (const weft_grid *grid, const sweep_cluster *cluster, sweep_candidates *out));

/// Appends a list for each of `centres`, and stops once `used` is past `limit`. Returns how many it
/// appended. It writes up to GRID_PADDING past the end.
WEFT_KERNEL_DECLARE(uint32_t, wm_grid_match,
                    (const weft_grid *grid, const sweep_cluster *cluster,
                     const sweep_candidates *candidates, grid_run centres, uint32_t limit,
                     sweep_lists *out));

/// Sorts a list of up to SWEEP_RANKED by distance from `centre`, or by key if that is NULL. False,
/// with the list as it was, if two are equal. It reads up to GRID_PADDING past the end.
WEFT_KERNEL_DECLARE(bool, wm_grid_rank,
                    (const weft_grid *grid, const weft_grid_point *centre, const uint64_t *keys,
                     uint32_t *list, uint32_t count));

/// The same by a sweep's `short_keys`.
WEFT_KERNEL_DECLARE(bool, wm_grid_rank_short,
                    (const uint32_t *short_keys, uint32_t *list, uint32_t count));

/// What all the jobs of a sweep share.
typedef struct sweep {
    const weft_grid *grid;
    weft_pool *pool;
    weft_grid_neighbours_desc desc;
    weft_grid_batch_fn *visit;
    void *user;
    bool for_vectors; ///< Batches are sorted and padded for weft_grid_walk.
    __typeof__(wm_grid_sift_baseline) *sift;
    __typeof__(wm_grid_match_baseline) *match;
    __typeof__(wm_grid_rank_baseline) *rank;
    __typeof__(wm_grid_rank_short_baseline) *rank_short;
    /// NULL, or 31 bits that never fall as the key rises, for each of the grid's `points`. A
    /// point's neighbours lie near it there, while by number each of their keys is a cache miss.
    uint32_t *short_keys;
    uint64_t least_key;
    int key_shift;
    atomic_bool out_of_memory;
} sweep;

typedef struct sweep_job {
    sweep *sweep;
    module_layout memory;
    uint32_t capacity; ///< Of the candidates, of `hits`, and of one list.
    weft_grid_hit *hits;
    sweep_candidates candidates;
    sweep_lists lists;
} sweep_job;

weft_status wm_grid_check_sweep(const weft_grid *grid, const weft_grid_neighbours_desc *desc,
                                const char *call);
/// Runs a sweep whose fields are set up to `for_vectors`, and reports a lack of memory.
weft_status wm_grid_sweep(sweep *s, const char *call);

// sweep_batch.c

/// Raises the job's capacity to `count`, which may hand over its batch. False if memory ran out.
bool wm_grid_job_reserve(sweep_job *job, uint32_t count);
void wm_grid_job_release(sweep_job *job);
/// Hands the lists so far to the visitor.
void wm_grid_job_flush(sweep_job *job);
/// Adds the lists of `centres`, from the job's candidates, which were sifted within `radius`.
/// Returns how many of the first it has added: all, unless the next has too few for `nearest`.
uint32_t wm_grid_job_match(sweep_job *job, const sweep_cluster *cluster, grid_run centres,
                           float radius);
/// Adds one point's list by a search of its own. It keeps the candidates if `nearest` is set and
/// within the job's capacity.
void wm_grid_job_search(sweep_job *job, uint32_t centre, uint32_t layer);

#endif
