// Vector operations against the same arithmetic in plain C, on each instruction set.
#include "wide_kernel.h"

#include <criterion/criterion.h>
#include <math.h>
#include <weft/math.h>

TestSuite(simd, .timeout = 120);

enum { GROUPS = 4000 };

static bool same(float a, float b) {
    return float_bits(a) == float_bits(b) || (isnan(a) && isnan(b));
}

static float scalar(lane_op op, float a, float b) {
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_DIV: return a / b;
    case OP_MIN: return a < b ? a : b;
    case OP_MAX: return a > b ? a : b;
    case OP_ABS: return fabsf(a);
    case OP_SQRT: return sqrtf(a);
    case OP_FLOOR: return floorf(a);
    case OP_LT: return a < b;
    case OP_LE: return a <= b;
    case OP_EQ: return a == b;
    case OP_DIFFERS: return (float)islessgreater(a, b);
    case OP_UNORDERED: return (float)isunordered(a, b);
    case OP_SIN: return weft_sin(a);
    case OP_COS: return weft_cos(a);
    case OP_EXP: return weft_exp(a);
    case OP_LOG: return weft_log(a);
    case OP_POW: return weft_pow(a, b);
    default: return weft_atan2(a, b);
    }
}

static void expect_scalar_bits(weft_isa isa, lane_op op, const float *a, const float *b) {
    float out[LANES];
    lanes_for(isa)->apply(op, a, b, out);
    for (int i = 0; i < LANES; i++) {
        float want = scalar(op, a[i], b[i]);
        // The elementary functions fix even which NaN they give.
        if (op >= OP_SIN ? float_bits(out[i]) != float_bits(want) : !same(out[i], want))
            cr_assert_fail("isa %d, op %d of %a, %a: %a, not %a", isa, op, a[i], b[i], out[i],
                           want);
    }
}

Test(simd, each_lane_has_the_bits_of_the_scalar_operation) {
    for (uint32_t group = 0; group < GROUPS; group++) {
        float a[LANES], b[LANES];
        lane_pairs(group, a, b);
        for (lane_op op = 0; op < OP_COUNT; op++)
            FOR_EACH_ISA(isa) expect_scalar_bits(isa, op, a, b);
    }
}

Test(simd, conversion_to_integers_truncates_and_clamps) {
    const float from[] = {-1.9f, 2.9f, NAN, INFINITY, -INFINITY, 0x1p31f, 0x1.fffffep30f, -3e9f};
    const int32_t want[] = {-1, 2, 0, INT32_MAX, INT32_MIN, INT32_MAX, 2147483520, INT32_MIN};
    FOR_EACH_ISA(isa) {
        int32_t got[LANES];
        lanes_for(isa)->to_ints(from, got);
        cr_assert_arr_eq(got, want, sizeof want);
    }
}

Test(simd, gather_follows_its_indices) {
    const float table[] = {10, 11, 12, 13, 14}, want[] = {14, 10, 13, 11, 12, 12, 10, 14};
    FOR_EACH_ISA(isa) {
        float got[LANES];
        lanes_for(isa)->gather(table, (uint32_t[]){4, 0, 3, 1, 2, 2, 0, 4}, got);
        cr_assert_arr_eq(got, want, sizeof want);
    }
}

Test(simd, gathered_records_come_out_as_lanes) {
    const uint32_t index[] = {4, 0, 3, 1, 2, 2, 0, 8};
    float table[9 * 5];
    for (int i = 0; i < 9 * 5; i++) table[i] = (float)i;
    FOR_EACH_ISA(isa) {
        float got[4 * LANES];
        lanes_for(isa)->gather_records(table, 5 * sizeof(float), index, got);
        for (uint32_t i = 0; i < 4 * LANES; i++)
            cr_assert_eq((uint32_t)got[i], 5 * index[i % LANES] + i / LANES);
    }
}

Test(simd, lanes_fold_in_the_documented_order) {
    for (uint32_t group = 0; group < GROUPS; group++) {
        float x[LANES], unused[LANES], least = INFINITY, greatest = -INFINITY;
        lane_pairs(group, x, unused);
        float sum = ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
        for (int i = 0; i < LANES; i++) {
            if (x[i] < least) least = x[i];
            if (x[i] > greatest) greatest = x[i];
        }
        FOR_EACH_ISA(isa) {
            lane_folds got = lanes_for(isa)->fold(x);
            if (!same(got.sum, sum) || !same(got.least, least) || !same(got.greatest, greatest))
                cr_assert_fail("isa %d, group %u", isa, group);
        }
    }
}

static void expect_rows(weft_isa isa, const uint64_t *enabled, uint32_t count, uint32_t row) {
    float before[LANES] = {1, NAN, 3, -0.0f, INFINITY, 6, 7, 8}, values[LANES];
    memcpy(values, before, sizeof values);
    lane_rows got = lanes_for(isa)->mask_rows(enabled, count, row, values);
    for (uint32_t lane = 0, i = row; lane < LANES; lane++, i++) {
        bool live = i < count && (!enabled || enabled[i / 64] >> (i % 64) & 1);
        if ((got.bits >> lane & 1) != live ||
            float_bits(got.loaded[lane]) != float_bits(live ? before[lane] : 0) ||
            float_bits(values[lane]) != float_bits(live ? -1 : before[lane]))
            cr_assert_fail("isa %d, row %u of %u", isa, i, count);
    }
}

Test(simd, row_masks_shield_disabled_rows_and_padding) {
    // The rows past 128 have no word here, so ASan sees a read of one.
    const uint64_t enabled[] = {0xf00fa5c3817e01ff, 0x80ff00133c5a9601};
    for (uint32_t count = 0; count <= 128; count++) {
        for (uint32_t row = 0; row <= 136; row += LANES) {
            FOR_EACH_ISA(isa) {
                expect_rows(isa, enabled, count, row);
                expect_rows(isa, NULL, count, row);
            }
        }
    }
}

static void expect_vector(const lane_vectors *got, int lane, float x, float y, float z) {
    cr_expect_float_eq(got->axis[0][lane], x, 1e-7);
    cr_expect_float_eq(got->axis[1][lane], y, 1e-7);
    cr_expect_float_eq(got->axis[2][lane], z, 1e-7);
}

Test(simd, three_vectors_follow_their_geometry) {
    // Lane 6 holds (2, 3, 6) and (1, -4, 5), and the others zero.
    const lane_vectors a = {{{[6] = 2}, {[6] = 3}, {[6] = 6}}};
    const lane_vectors b = {{{[6] = 1}, {[6] = -4}, {[6] = 5}}};
    FOR_EACH_ISA(isa) {
        lane_geometry got = lanes_for(isa)->geometry(&a, &b);
        expect_vector(&got.sum, 6, 3, -1, 11);
        expect_vector(&got.difference, 6, 1, 7, 1);
        expect_vector(&got.cross, 6, 39, -4, -11);
        expect_vector(&got.unit, 6, 2.0f / 7, 3.0f / 7, 6.0f / 7);
        expect_vector(&got.facing, 6, 2, 3, 6);
        cr_expect_eq(got.dot[6], 20);
        expect_vector(&got.unit, 1, 0, 0, 0);
        expect_vector(&got.facing, 1, 1, 2, 3);
    }
}

static void expect_lanes(const float *wide, const float *eight, const char *what) {
    for (int i = 0; i < LANES; i++)
        if (!same(wide[i], eight[i])) cr_assert_fail("%s: %a, not %a", what, wide[i], eight[i]);
}

/// Compares the eight lanes from `at` on with weft_f8's, which the tests above have checked.
static void expect_half(const wide_case *in, const wide_results *got, uint32_t at) {
    const lane_kernels *eight = lanes_for(WEFT_ISA_BASELINE);
    float want[4][LANES];
    for (lane_op op = 0; op < OP_COUNT; op++) {
        eight->apply(op, in->a[0] + at, in->b[0] + at, want[0]);
        expect_lanes(got->applied[op] + at, want[0], "operation");
    }
    int32_t ints[LANES];
    eight->to_ints(in->a[0] + at, ints);
    if (memcmp(got->ints + at, ints, sizeof ints) != 0) cr_assert_fail("integers");
    eight->gather(in->table, in->index + at, want[0]);
    expect_lanes(got->gathered + at, want[0], "gather");
    eight->gather_records(in->table, 5 * sizeof(float), in->index + at, (float *)want);
    for (int k = 0; k < 4; k++) expect_lanes(got->records[k] + at, want[k], "records");

    lane_vectors a, b;
    for (int axis = 0; axis < 3; axis++) {
        memcpy(a.axis[axis], in->a[axis] + at, sizeof a.axis[axis]);
        memcpy(b.axis[axis], in->b[axis] + at, sizeof b.axis[axis]);
    }
    lane_geometry geometry = eight->geometry(&a, &b);
    for (int axis = 0; axis < 3; axis++) {
        expect_lanes(got->sum[axis] + at, geometry.sum.axis[axis], "sum");
        expect_lanes(got->difference[axis] + at, geometry.difference.axis[axis], "difference");
        expect_lanes(got->cross[axis] + at, geometry.cross.axis[axis], "cross");
        expect_lanes(got->unit[axis] + at, geometry.unit.axis[axis], "unit");
        expect_lanes(got->facing[axis] + at, geometry.facing.axis[axis], "facing");
    }
    lane_rows rows = eight->mask_rows(in->enabled, in->count, in->row + at, b.axis[0]);
    if ((got->row_bits >> at & 0xff) != rows.bits) cr_assert_fail("row bits");
    expect_lanes(got->loaded + at, rows.loaded, "masked load");
    expect_lanes(got->stored + at, b.axis[0], "masked store");
}

Test(simd, wide_vectors_have_the_bits_of_eight_lanes_at_every_width) {
    float table[32 * 5];
    for (int i = 0; i < 32 * 5; i++) table[i] = (float)i;
    const uint64_t enabled[] = {0xf00fa5c3817e01ff, 0x80ff00133c5a9601};
    for (uint32_t group = 0; group < GROUPS; group += 2) {
        wide_case in = {.table = table,
                        .enabled = group % 3 ? enabled : NULL,
                        .count = group % 129,
                        .row = group / 2 % 10 * WIDE};
        for (uint32_t axis = 0; axis < 3; axis++)
            for (size_t half = 0; half < 2; half++)
                lane_pairs(group + axis + (uint32_t)half, in.a[axis] + half * LANES,
                           in.b[axis] + half * LANES);
        for (uint32_t i = 0; i < WIDE; i++)
            in.index[i] = weft_random_below((weft_random_key){.step = group, .entity = i}, 32);
        FOR_EACH_ISA(isa) {
            wide_results got;
            WEFT_KERNEL_PICK_WIDE(wide_run, isa)(&in, &got);
            expect_half(&in, &got, 0);
            expect_half(&in, &got, LANES);
        }
    }
}
