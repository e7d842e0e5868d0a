// A step of the flat-array flock. Compiled once for each instruction set.
#include "reynolds.h"

#include <string.h>
#include <weft/wide.h>

enum { MARGIN = FLOCK_BINS_PER_RADIUS, SUMS = 10 };

static inline uint32_t cut(float at, float per_unit, uint32_t count) {
    uint32_t index = (uint32_t)(int32_t)(at * per_unit);
    return index < count ? index : count - 1;
}

static inline void place(const flat_flock *f, uint32_t boid, size_t bin, float shift) {
    uint32_t to = f->starts[bin + 1]++;
    f->sorted[0][to] = f->boids[0][boid] + shift;
#pragma GCC unroll 5
    for (int field = 1; field < FLOCK_FIELDS; field++) f->sorted[field][to] = f->boids[field][boid];
}

/// A counting sort, after which bin b runs from starts[b] to starts[b + 1].
static void sort(const flat_flock *f) {
    const uint32_t rows = f->rows, bins = f->bins;
    const size_t row_bins = flock_row_bins(f), total = row_bins * rows * rows;
    const float box = f->settings.box, per_row = (float)rows / box, per_bin = (float)bins / box;
    uint32_t *counts = f->starts + 2;
    memset(f->starts, 0, (total + 2) * sizeof *f->starts);
    for (uint32_t i = 0; i < f->count; i++) {
        uint32_t x = cut(f->boids[0][i], per_bin, bins);
        uint32_t row =
            cut(f->boids[2][i], per_row, rows) * rows + cut(f->boids[1][i], per_row, rows);
        size_t bin = f->bin_of[i] = (uint32_t)(row * row_bins) + MARGIN + x;
        counts[bin]++;
        if (x < MARGIN) counts[bin + bins]++;
        if (x >= bins - MARGIN) counts[bin - bins]++;
    }
    for (size_t bin = 0, sum = 0; bin < total; bin++) counts[bin] = (uint32_t)(sum += counts[bin]);
    for (uint32_t i = 0; i < f->count; i++) {
        uint32_t x = cut(f->boids[0][i], per_bin, bins);
        place(f, i, f->bin_of[i], 0);
        if (x < MARGIN) place(f, i, f->bin_of[i] + bins, box);
        if (x >= bins - MARGIN) place(f, i, f->bin_of[i] - bins, -box);
    }
}

/// One of the nine rows round a boid's.
typedef struct near_row {
    const uint32_t *starts;
    float shift_y, shift_z; ///< Where it lies across an end of the box.
} near_row;

static inline weft_fw only(weft_mw mask, weft_fw x) {
    return (weft_fw)(mask & (weft_mw)x);
}

static inline float add_lanes(weft_fw x) {
    typedef float four __attribute__((vector_size(16)));
    four parts[WEFT_WIDE_LANES / 4];
    memcpy(parts, &x, sizeof x);
#pragma GCC unroll 3
    for (size_t i = 1; i < WEFT_WIDE_LANES / 4; i++) parts[0] += parts[i];
    four halves = parts[0] + __builtin_shufflevector(parts[0], parts[0], 2, 3, 2, 3);
    return halves[0] + halves[1];
}

/// The sums take in the boid itself, which adds only its heading and one to the count.
static inline void sense(const flat_flock *f, const near_row rows[9], uint32_t boid, size_t out) {
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const weft_iw lane = __builtin_convertvector(weft_fw_load(lanes), weft_iw);
    float *const *s = f->sorted, limit = f->settings.radius * f->settings.radius;
    const uint32_t bin = cut(s[0][boid], (float)f->bins / f->settings.box, f->bins);
    weft_fw sums[SUMS] = {0};
    for (const near_row *row = rows; row < rows + 9; row++) {
        weft_vw centre =
            weft_vw_splat(s[0][boid], s[1][boid] - row->shift_y, s[2][boid] - row->shift_z);
        size_t i = row->starts[bin], end = row->starts[bin + 2 * MARGIN + 1];
        do {
            weft_vw d = weft_vw_sub(weft_vw_load(s[0] + i, s[1] + i, s[2] + i), centre);
            weft_fw squared = weft_vw_dot(d, d);
            weft_mw seen = (squared <= limit) & (lane < (int32_t)(end - i));
            weft_fw push = -1 / (squared + 0.01f);
            const weft_fw offset[3] = {only(seen, d.x), only(seen, d.y), only(seen, d.z)};
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                sums[axis] += weft_fw_load_masked(s[3 + axis] + i, seen);
                sums[3 + axis] += offset[axis];
                sums[6 + axis] += push * offset[axis];
            }
            sums[9] += only(seen, weft_fw_splat(1));
            i += WEFT_WIDE_LANES;
        } while (i < end);
    }
#pragma GCC unroll 10
    for (size_t k = 0; k < SUMS; k++)
        f->sums[(out / WEFT_WIDE_LANES * SUMS + k) * WEFT_WIDE_LANES + out % WEFT_WIDE_LANES] =
            add_lanes(sums[k]);
#pragma GCC unroll 6
    for (int field = 0; field < FLOCK_FIELDS; field++) f->boids[field][out] = s[field][boid];
}

static void sense_all(const flat_flock *f) {
    const int rows = (int)f->rows;
    size_t out = 0;
    for (int row = 0; row < rows * rows; row++) {
        near_row around[9];
        for (int k = 0; k < 9; k++) {
            int y = row % rows + k % 3 - 1, z = row / rows + k / 3 - 1;
            int over_y = (y >= rows) - (y < 0), over_z = (z >= rows) - (z < 0);
            int index = (z - over_z * rows) * rows + y - over_y * rows;
            around[k] =
                (near_row){f->starts + (size_t)index * flock_row_bins(f),
                           (float)over_y * f->settings.box, (float)over_z * f->settings.box};
        }
        const uint32_t *own = around[4].starts + MARGIN;
        for (uint32_t boid = own[0]; boid < own[f->bins]; boid++) sense(f, around, boid, out++);
    }
}

static inline weft_vw along(weft_vw from, float distance, weft_vw direction) {
    return weft_vw_add(from, weft_vw_scale(direction, weft_fw_splat(distance)));
}

void WEFT_KERNEL(flock_step)(flat_flock *f, float dt) {
    const flat_flock copy = *f;
    const Flock *set = &copy.settings;
    float *const *b = copy.boids;
    sort(&copy);
    sense_all(&copy);
    for (size_t i = 0; i < copy.count; i += WEFT_WIDE_LANES) {
        weft_fw sums[SUMS];
        memcpy(sums, copy.sums + i * SUMS, sizeof sums);
        weft_vw heading = weft_vw_load(b[3] + i, b[4] + i, b[5] + i);
        weft_vw others = weft_vw_sub((weft_vw){sums[0], sums[1], sums[2]}, heading);
        weft_vw g = weft_vw_scale(weft_vw_normalise(others), weft_fw_splat(set->alignment));
        g = along(g, set->cohesion, weft_vw_normalise((weft_vw){sums[3], sums[4], sums[5]}));
        g = weft_vw_normalise(along(g, set->separation, (weft_vw){sums[6], sums[7], sums[8]}));
        g = weft_vw_select(sums[9] > 1, g, heading);
        heading = weft_vw_normalise(along(heading, set->agility * dt, weft_vw_sub(g, heading)));
        weft_vw_store(b[3] + i, b[4] + i, b[5] + i, heading);
        for (int axis = 0; axis < 3; axis++) {
            weft_fw at =
                weft_fw_load(b[axis] + i) + set->speed * dt * weft_fw_load(b[3 + axis] + i);
            weft_fw box = weft_fw_splat(set->box);
            weft_fw_store(b[axis] + i, at + only(at < 0, box) - only(at >= box, box));
        }
    }
}
