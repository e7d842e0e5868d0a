// The rules of Reynolds's model, a vector of boids at a time, compiled once for each instruction
// set.
#include "model.h"

#include <weft/neighbours_wide.h>

/// `to + weight * more`.
static inline weft_vw add(weft_vw to, float weight, weft_vw more) {
    return weft_vw_add(to, weft_vw_scale(more, weft_fw_splat(weight)));
}

/// `v` at a length of one, or zero.
static inline weft_vw unit(weft_vw v) {
    weft_fw length = weft_fw_sqrt(weft_vw_dot(v, v));
    return weft_vw_select(length > 0, (weft_vw){v.x / length, v.y / length, v.z / length},
                          weft_vw_splat(0, 0, 0));
}

static inline weft_vw first_three(const weft_fw values[4]) {
    return (weft_vw){values[0], values[1], values[2]};
}

void WEFT_KERNEL(reynolds_choose_goals)(const weft_grid_batch *batch, void *user) {
    const survey *s = user;
    const weft_vw zero = weft_vw_splat(0, 0, 0);
    for (uint32_t first = 0; first < batch->count; first += WEFT_WIDE_LANES) {
        weft_vw along = zero, together = zero, apart = zero;
        weft_grid_walk w = weft_grid_walk_begin(batch, first);
        while (weft_grid_walk_next(&w)) {
            along = weft_vw_add(along, first_three(w.values));
            together = weft_vw_add(together, w.offset);
            apart = weft_vw_add(apart, weft_vw_scale(w.offset, -1 / (w.distance_squared + 0.01f)));
        }
        weft_vw g = add(zero, s->flock.alignment, unit(along));
        g = add(g, s->flock.cohesion, unit(together));
        g = unit(add(g, s->flock.separation, apart));
        g = weft_vw_select(w.count > 0, g, first_three(w.centre_values));
        for (uint32_t i = 0; i < WEFT_WIDE_LANES && first + i < batch->count; i++)
            s->goals[batch->points[batch->centres[first + i]].number].heading =
                (Heading){g.x[i], g.y[i], g.z[i]};
    }
}

static inline weft_fw wrap(weft_fw at, float box) {
    at = weft_fw_select(at < 0, at + box, at);
    return weft_fw_select(at >= box, at - box, at);
}

void WEFT_KERNEL(reynolds_move)(weft_batch *b) {
    const survey *s = b->user;
    const Flock flock = s->flock;
    lanes p = write_lanes(b, TERM_POSITION), f = write_lanes(b, TERM_HEADING);
    for (uint32_t row = 0; row < b->count; row += WEFT_WIDE_LANES) {
        uint32_t rows[WEFT_WIDE_LANES];
        for (uint32_t i = 0; i < WEFT_WIDE_LANES; i++) rows[i] = row + i < b->count ? row + i : row;
        weft_fw g[4];
        weft_fw_gather_records(&s->goals[b->first].heading.x, sizeof *s->goals, rows, g);
        weft_vw heading = weft_vw_load(f.x + row, f.y + row, f.z + row);
        heading = unit(add(heading, flock.agility * b->dt, weft_vw_sub(first_three(g), heading)));
        weft_vw at =
            add(weft_vw_load(p.x + row, p.y + row, p.z + row), flock.speed * b->dt, heading);
        weft_vw_store(f.x + row, f.y + row, f.z + row, heading);
        weft_vw_store(
            p.x + row, p.y + row, p.z + row,
            (weft_vw){wrap(at.x, flock.box), wrap(at.y, flock.box), wrap(at.z, flock.box)});
    }
}
