// The kernels of wide_kernel.h. This file is compiled once for each instruction set.
#include "wide_kernel.h"

#include <weft/wide.h>

static weft_fw truth(weft_mw mask) {
    return weft_fw_select(mask, weft_fw_splat(1), weft_fw_splat(0));
}

static void apply(weft_fw a, weft_fw b, wide_results *out, uint32_t i) {
    const weft_fw results[OP_COUNT] = {a + b,
                                       a - b,
                                       a * b,
                                       a / b,
                                       weft_fw_min(a, b),
                                       weft_fw_max(a, b),
                                       weft_fw_abs(a),
                                       weft_fw_sqrt(a),
                                       weft_fw_floor(a),
                                       truth(a < b),
                                       truth(a <= b),
                                       truth(a == b),
                                       truth((a < b) | (b < a)),
                                       truth(~(a <= b) & ~(b <= a)),
                                       weft_fw_sin(a),
                                       weft_fw_cos(a),
                                       weft_fw_exp(a),
                                       weft_fw_log(a),
                                       weft_fw_pow(a, b),
                                       weft_fw_atan2(a, b)};
    for (lane_op op = 0; op < OP_COUNT; op++) weft_fw_store(out->applied[op] + i, results[op]);
    weft_fw_store_ints(out->ints + i, a);
}

static void put(float to[3][WIDE], uint32_t i, weft_vw v) {
    weft_vw_store(to[0] + i, to[1] + i, to[2] + i, v);
}

uint32_t WEFT_KERNEL(wide_lanes)(void) {
    return WEFT_WIDE_LANES;
}

void WEFT_KERNEL(wide_run)(const wide_case *in, wide_results *out) {
    out->row_bits = 0;
    for (uint32_t i = 0; i < WIDE; i += WEFT_WIDE_LANES) {
        weft_vw a = weft_vw_load(in->a[0] + i, in->a[1] + i, in->a[2] + i);
        weft_vw b = weft_vw_load(in->b[0] + i, in->b[1] + i, in->b[2] + i);
        apply(a.x, b.x, out, i);

        weft_fw records[4];
        weft_fw_gather_records(in->table, 5 * sizeof(float), in->index + i, records);
        for (size_t k = 0; k < 4; k++) weft_fw_store(out->records[k] + i, records[k]);
        weft_fw_store(out->gathered + i, weft_fw_gather(in->table, in->index + i));

        put(out->sum, i, weft_vw_add(a, b));
        put(out->difference, i, weft_vw_sub(a, b));
        put(out->cross, i, weft_vw_cross(a, b));
        put(out->unit, i, weft_vw_normalise(a));
        put(out->facing, i, weft_vw_select(weft_vw_dot(a, b) > 0.0f, a, weft_vw_splat(1, 2, 3)));

        weft_mw rows = weft_mw_rows(in->enabled, in->count, in->row + i);
        out->row_bits |= weft_mw_bits(rows) << i;
        weft_fw_store(out->loaded + i, weft_fw_load_masked(in->b[0] + i, rows));
        weft_fw_store(out->stored + i, b.x);
        weft_fw_store_masked(out->stored + i, weft_fw_splat(-1), rows);
    }
}
