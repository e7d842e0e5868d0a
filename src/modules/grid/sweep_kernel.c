// The inner loops of a sweep. Compiled once for each instruction set.
#include "bits.h"
#include "lanes.h"
#include "sweep.h"

MODULE_INLINE weft_uw lane_numbers(void) {
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return lanes_load(numbers);
}

/// A bit for each lane in which `x <= limit` and `point != other`.
MODULE_INLINE uint32_t within(weft_fw x, float limit, weft_uw point, uint32_t other) {
#if WEFT_WIDE_LANES == 16
    __mmask16 others = _mm512_cmpneq_epi32_mask((__m512i)point, _mm512_set1_epi32((int)other));
    return _mm512_mask_cmp_ps_mask(others, x, weft_fw_splat(limit), _CMP_LE_OQ);
#else
    return weft_mw_bits((x <= limit) & (point != other));
#endif
}

/// Stores the lanes whose bits are set, side by side, and may write a whole vector.
MODULE_INLINE void store_chosen(void *to, weft_uw lanes, uint32_t bits) {
#if WEFT_WIDE_LANES == 16
    // Merging into `lanes` avoids a false dependency of the zeroing form on Zen 4 and 5.
    lanes = (weft_uw)_mm512_mask_compress_epi32((__m512i)lanes, (__mmask16)bits, (__m512i)lanes);
    memcpy(to, &lanes, sizeof lanes);
#elif WEFT_WIDE_LANES == 8
    simde__m256i order =
        simde_mm256_cvtepu8_epi32(simde_mm_loadl_epi64((const void *)&bit_positions[bits]));
    lanes = (weft_uw)simde_mm256_permutevar8x32_epi32((simde__m256i)lanes, order);
    memcpy(to, &lanes, sizeof lanes);
#else
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < WEFT_WIDE_LANES; lane++) {
        uint32_t word = lanes[lane];
        memcpy((uint32_t *)to + bit_counts[bits & ((1U << lane) - 1)], &word, sizeof word);
    }
#endif
}

MODULE_INLINE size_t count_bits(uint32_t bits) {
    return WEFT_WIDE_LANES > 4 ? (size_t)__builtin_popcount(bits) : bit_counts[bits];
}

/// The length of each axis, or infinity if it does not wrap.
MODULE_INLINE weft_vw periods_of(const weft_grid *grid) {
    const float *wrap = grid->desc.wrap;
    return weft_vw_splat(wrap[0] > 0 ? wrap[0] : INFINITY, wrap[1] > 0 ? wrap[1] : INFINITY,
                         wrap[2] > 0 ? wrap[2] : INFINITY);
}

/// The size of an offset, the short way round. Where that is the other way, the difference is
/// exact.
MODULE_INLINE weft_fw short_size(weft_fw offset, weft_fw period) {
    weft_fw size = weft_fw_abs(offset);
    return weft_fw_min(period - size, size);
}

MODULE_INLINE weft_vw short_sizes(weft_vw offset, weft_vw periods) {
    return (weft_vw){short_size(offset.x, periods.x), short_size(offset.y, periods.y),
                     short_size(offset.z, periods.z)};
}

/// Lists the points of the cluster's cells, and pads the list with a valid position.
static size_t list_points(const sweep_cluster *cluster, uint32_t *list) {
    const size_t columns = cluster->size[0], rows = cluster->size[1], planes = cluster->size[2];
    const size_t row_step = cluster->row_step, plane_step = cluster->plane_step;
    uint32_t *to = list;
    for (size_t z = 0; z < planes; z++)
        for (size_t y = 0; y < rows; y++) {
            const grid_run *cell = cluster->cells + z * plane_step + y * row_step;
            for (const grid_run *end = cell + columns; cell < end; cell++) {
                // Writing more than the cell has costs less than a loop of unpredictable length.
                weft_uw points = lane_numbers() + cell->first;
                uint32_t *next = to + cell->count;
                do {
#pragma GCC unroll 4
                    for (size_t i = 0; i < GRID_PADDING; i += WEFT_WIDE_LANES) {
                        memcpy(to + i, &points, sizeof points);
                        points += WEFT_WIDE_LANES;
                    }
                    to += GRID_PADDING;
                } while (__builtin_expect(to < next, 0));
                to = next;
            }
        }
    memset(to, 0, WEFT_WIDE_LANES * sizeof *to);
    return (size_t)(to - list);
}

MODULE_INLINE void sift(const weft_grid *grid, const sweep_cluster *cluster, sweep_candidates *out,
                        bool crosses) {
    const sweep_candidates to = *out;
    const size_t count = list_points(cluster, to.unsifted);
    const float *positions = grid->at.points->position, limit = cluster->radius_squared;
    const weft_vw middle =
        weft_vw_splat(cluster->middle[0], cluster->middle[1], cluster->middle[2]);
    const weft_vw half = weft_vw_splat(cluster->half[0], cluster->half[1], cluster->half[2]);
    const weft_vw periods = periods_of(grid);
    size_t kept = 0;
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES) {
        weft_fw at[4];
        weft_fw_gather_records(positions, sizeof(weft_grid_point), to.unsifted + i, at);
        weft_vw gap = weft_vw_sub((weft_vw){at[0], at[1], at[2]}, middle);
        gap = crosses ? short_sizes(gap, periods)
                      : (weft_vw){weft_fw_abs(gap.x), weft_fw_abs(gap.y), weft_fw_abs(gap.z)};
        gap = weft_vw_sub((weft_vw){weft_fw_max(gap.x, half.x), weft_fw_max(gap.y, half.y),
                                    weft_fw_max(gap.z, half.z)},
                          half);
        uint32_t bits = weft_mw_bits(weft_vw_dot(gap, gap) <= limit);
        if (count - i < WEFT_WIDE_LANES) bits &= (1U << (count - i)) - 1;
        store_chosen(to.points + kept, lanes_load(to.unsifted + i), bits);
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++)
            store_chosen(to.at[axis] + kept, (weft_uw)at[axis], bits);
        kept += count_bits(bits);
    }
    // Padding is within no radius.
    weft_vw_store(to.at[0] + kept, to.at[1] + kept, to.at[2] + kept, weft_vw_splat(NAN, 0, 0));
    memset(to.points + kept, 0, WEFT_WIDE_LANES * sizeof *to.points);
    out->count = (uint32_t)kept;
}

void WEFT_KERNEL(wm_grid_sift)(const weft_grid *grid, const sweep_cluster *cluster,
                               sweep_candidates *out) {
    if (cluster->crosses)
        sift(grid, cluster, out, true);
    else
        sift(grid, cluster, out, false);
}

MODULE_INLINE uint32_t match(const weft_grid *grid, float radius_squared, sweep_candidates from,
                             grid_run centres, size_t limit, sweep_lists *out, bool crosses) {
    const weft_grid_point *points = grid->at.points;
    const weft_vw periods = periods_of(grid);
    uint32_t *neighbours = out->neighbours, done = 0;
    size_t used = out->used, list = out->count;
    assert(list + centres.count <= SWEEP_POINTS);
    for (; done < centres.count && used <= limit; done++, list++) {
        const uint32_t self = centres.first + done;
        const float *at = points[self].position;
        const weft_vw centre = weft_vw_splat(at[0], at[1], at[2]);
        size_t start = used;
        for (size_t i = 0; i < from.count; i += WEFT_WIDE_LANES) {
            weft_vw offset =
                weft_vw_sub(weft_vw_load(from.at[0] + i, from.at[1] + i, from.at[2] + i), centre);
            if (crosses) offset = short_sizes(offset, periods);
            weft_uw candidates = lanes_load(from.points + i);
            uint32_t bits = within(weft_vw_dot(offset, offset), radius_squared, candidates, self);
            store_chosen(neighbours + used, candidates, bits);
            used += count_bits(bits);
        }
        out->centres[list] = self;
        out->starts[list] = (uint32_t)start;
        out->counts[list] = (uint32_t)(used - start);
    }
    out->used = (uint32_t)used;
    out->count = (uint32_t)list;
    return done;
}

uint32_t WEFT_KERNEL(wm_grid_match)(const weft_grid *grid, const sweep_cluster *cluster,
                                    const sweep_candidates *candidates, grid_run centres,
                                    uint32_t limit, sweep_lists *out) {
    return cluster->crosses
               ? match(grid, cluster->radius_squared, *candidates, centres, limit, out, true)
               : match(grid, cluster->radius_squared, *candidates, centres, limit, out, false);
}

/// The bits of each squared distance, which rise with it.
MODULE_INLINE void measure_list(const weft_grid *grid, const float at[3], const uint32_t *list,
                                size_t count, uint32_t *bits) {
    const weft_vw centre = weft_vw_splat(at[0], at[1], at[2]), periods = periods_of(grid);
    for (size_t i = 0; i < count; i += WEFT_WIDE_LANES) {
        weft_fw p[4];
        weft_fw_gather_records(grid->at.points->position, sizeof(weft_grid_point), list + i, p);
        weft_vw offset = short_sizes(weft_vw_sub((weft_vw){p[0], p[1], p[2]}, centre), periods);
        weft_fw squared = weft_vw_dot(offset, offset);
        memcpy(bits + i, &squared, sizeof squared);
    }
}

/// The highest 31 of the bits in which the keys differ. Those may tie where the keys do not.
MODULE_INLINE void shorten_keys(const weft_grid *grid, const uint64_t *keys, const uint32_t *list,
                                size_t count, uint32_t *bits) {
    uint64_t own[SWEEP_RANKED], differing = UINT64_C(1) << 30;
    for (size_t i = 0; i < count; i++) {
        own[i] = keys[grid->at.points[list[i]].number];
        differing |= own[i] ^ own[0];
    }
    int shift = 33 - __builtin_clzll(differing);
    for (size_t i = 0; i < count; i++) bits[i] = (uint32_t)(own[i] >> shift) & INT32_MAX;
}

/// Copies a list, and pads it with a valid position. Lists have all lengths, so the loops here and
/// below go by blocks of GRID_PADDING, of which most lists have one.
MODULE_INLINE void copy_list(const uint32_t *list, uint32_t count, uint32_t *entries) {
    assert(count <= SWEEP_RANKED);
    for (size_t first = 0; first < count; first += GRID_PADDING) {
#pragma GCC unroll 4
        for (size_t i = first; i < first + GRID_PADDING; i += WEFT_WIDE_LANES) {
            weft_uw some = lanes_load(list + i) & (weft_uw)(lane_numbers() + (uint32_t)i < count);
            memcpy(entries + i, &some, sizeof some);
        }
    }
}

// An entry's place is the number of those that are less, which is counted without a branch.
MODULE_INLINE bool place_by_value(const uint32_t *entries, const uint32_t *values, uint32_t count,
                                  uint32_t *list) {
    uint32_t places[SWEEP_RANKED], sum = 0;
    weft_iw sums = {0};
    for (size_t first = 0; first < count; first += GRID_PADDING) {
        weft_iw less[GRID_PADDING / WEFT_WIDE_LANES] = {{0}};
        for (size_t k = 0; k < count; k++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < GRID_PADDING; i += WEFT_WIDE_LANES) {
                less[i / WEFT_WIDE_LANES] -=
                    (weft_iw)lanes_load(values + first + i) > (int32_t)values[k];
            }
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < GRID_PADDING; i += WEFT_WIDE_LANES) {
            weft_iw some = less[i / WEFT_WIDE_LANES];
            memcpy(places + first + i, &some, sizeof some);
            sums += some & (lane_numbers() + (uint32_t)(first + i) < count);
        }
    }
    for (size_t lane = 0; lane < WEFT_WIDE_LANES; lane++) sum += (uint32_t)sums[lane];
    if (2 * sum != count * (count - 1)) return false; // each pair counts once, unless it is equal
    for (size_t i = 0; i < count; i++) list[places[i]] = entries[i];
    return true;
}

bool WEFT_KERNEL(wm_grid_rank)(const weft_grid *grid, const weft_grid_point *centre,
                               const uint64_t *keys, uint32_t *list, uint32_t count) {
    uint32_t entries[SWEEP_RANKED], values[SWEEP_RANKED + GRID_PADDING];
    copy_list(list, count, entries);
    memset(values + count, 0, GRID_PADDING * sizeof *values);
    if (centre)
        measure_list(grid, centre->position, entries, count, values);
    else
        shorten_keys(grid, keys, entries, count, values);
    return place_by_value(entries, values, count, list);
}

bool WEFT_KERNEL(wm_grid_rank_short)(const uint32_t *short_keys, uint32_t *list, uint32_t count) {
    uint32_t entries[SWEEP_RANKED], values[SWEEP_RANKED];
    copy_list(list, count, entries);
    for (size_t first = 0; first < count; first += GRID_PADDING) {
#pragma GCC unroll 4
        for (size_t i = first; i < first + GRID_PADDING; i += WEFT_WIDE_LANES) {
            weft_uw some = {0};
#pragma GCC unroll 16
            for (size_t lane = 0; lane < WEFT_WIDE_LANES; lane++)
                some[lane] = short_keys[entries[i + lane]];
            memcpy(values + i, &some, sizeof some);
        }
    }
    return place_by_value(entries, values, count, list);
}
