// Reads a batch of neighbours a vector at a time, for kernels.
//
// Each lane has a centre of its own, and meets that centre's neighbours in order. So a sum in a
// lane is the scalar loop's sum, at any width.
//
//     for (uint32_t i = 0; i < batch->count; i += WEFT_WIDE_LANES) {
//         weft_fw mass = weft_fw_splat(0);
//         for (weft_grid_walk w = weft_grid_walk_begin(batch, i); weft_grid_walk_next(&w);)
//             mass += w.values[0];
//         ...
//     }
#ifndef WEFT_NEIGHBOURS_WIDE_H
#define WEFT_NEIGHBOURS_WIDE_H

#include <weft/neighbours.h>
#include <weft/wide.h>

WFV_BEGIN_EXACT

/// Keep it to a local variable, so that the compiler drops the work for fields that are not read.
typedef struct weft_grid_walk {
    // The centres.
    weft_vw centre;
    weft_fw centre_values[WEFT_GRID_VALUES];
    weft_iw count; ///< Of neighbours.
    // Each centre's present neighbour. A lane that has run out is false in `active`, and has zeroes
    // for the offset, the distance and the values, which change no sum.
    weft_mw active;
    weft_vw offset; ///< From the centre, the shorter way on axes that wrap.
    weft_fw distance_squared, values[WEFT_GRID_VALUES];
    uint32_t at[WEFT_WIDE_LANES]; ///< Positions in the batch's `points`. Valid in every lane.
    // Private.
    const weft_grid_point *points_;
    const uint32_t *starts_, *neighbours_;
    weft_iw left_;
    float wrap_[3]; ///< Zero unless a centre's radius crosses the end of that axis.
} weft_grid_walk;

WFV_INLINE float wfv_wrap_if_near_end(weft_fw at, float radius, float wrap) {
    float reach = radius + (radius + wrap) * 1e-5f + 1e-18f;
    return weft_mw_bits((at < reach) | (at > wrap - reach)) ? wrap : 0;
}

WFV_INLINE weft_fw wfv_short_way(weft_fw offset, float wrap) {
    if (!(wrap > 0)) return offset;
    weft_iw signed_wrap = ((weft_iw)offset & INT32_MIN) | (weft_iw)weft_fw_splat(wrap);
    return weft_fw_select(weft_fw_abs(offset) > wrap / 2, offset - (weft_fw)signed_wrap, offset);
}

WFV_INLINE weft_fw wfv_zero_unless(weft_mw mask, weft_fw x) {
    return (weft_fw)((weft_iw)x & mask);
}

/// Starts on the centres from `first`, which is a multiple of WEFT_WIDE_LANES below the count.
WFV_INLINE weft_grid_walk weft_grid_walk_begin(const weft_grid_batch *batch, uint32_t first) {
    weft_grid_walk walk;
    weft_fw at[4];
    const weft_grid_point *points = batch->points;
    __builtin_memset(&walk, 0, sizeof walk);
    weft_fw_gather_records(points->position, sizeof *points, batch->centres + first, at);
    weft_fw_gather_records(points->values, sizeof *points, batch->centres + first,
                           walk.centre_values);
    walk.centre.x = at[0], walk.centre.y = at[1], walk.centre.z = at[2];
    walk.wrap_[0] = wfv_wrap_if_near_end(at[0], batch->radius, batch->wrap[0]);
    walk.wrap_[1] = wfv_wrap_if_near_end(at[1], batch->radius, batch->wrap[1]);
    walk.wrap_[2] = wfv_wrap_if_near_end(at[2], batch->radius, batch->wrap[2]);
    walk.count = walk.left_ = (weft_iw)weft_fw_load((const float *)(batch->counts + first));
    walk.points_ = points;
    walk.starts_ = batch->starts + first;
    walk.neighbours_ = batch->neighbours;
    return walk;
}

/// Moves each lane to its next neighbour. False when all have run out.
WFV_INLINE bool weft_grid_walk_next(weft_grid_walk *walk) {
    weft_mw active = walk->active = walk->left_ > 0;
    if (!weft_mw_bits(active)) return false;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < WEFT_WIDE_LANES; lane++)
        walk->at[lane] = walk->neighbours_[walk->starts_[lane]];
    walk->neighbours_++;
    walk->left_ -= 1;
    weft_fw at[4], values[WEFT_GRID_VALUES];
    weft_fw_gather_records(walk->points_->position, sizeof *walk->points_, walk->at, at);
    weft_fw_gather_records(walk->points_->values, sizeof *walk->points_, walk->at, values);
    walk->offset.x = wfv_zero_unless(active, wfv_short_way(at[0] - walk->centre.x, walk->wrap_[0]));
    walk->offset.y = wfv_zero_unless(active, wfv_short_way(at[1] - walk->centre.y, walk->wrap_[1]));
    walk->offset.z = wfv_zero_unless(active, wfv_short_way(at[2] - walk->centre.z, walk->wrap_[2]));
    walk->distance_squared = weft_vw_dot(walk->offset, walk->offset);
#pragma GCC unroll 4
    for (size_t v = 0; v < WEFT_GRID_VALUES; v++)
        walk->values[v] = wfv_zero_unless(active, values[v]);
    return true;
}

WFV_END_EXACT

#endif
