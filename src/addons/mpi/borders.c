// Who owns which cells. The domain is cut in two, and each part again, until every rank has a box:
//
//     ┌─────────┬──────┬───┐    five ranks: cuts[2] parts 0-1 from 2-4, cuts[1] parts 0 from 1,
//     │    1    │  3   │ 4 │    cuts[3] parts 2 from 3-4, and cuts[4] parts 3 from 4
//     ├─────────┼──────┴───┤
//     │    0    │    2     │    Every rank knows every cut, so it can address any agent itself.
//     └─────────┴──────────┘
#include "cluster.h"

#include <math.h>

bool wc_domain_complete(weft_cluster *c, weft_domain *domain) {
    double volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        double size = domain->size[axis], cells = domain->cells[axis];
        bool flat = axis == 2 && size == 0 && cells <= 1;
        if (!flat && !(size >= 1e-100 && size <= 1e100))
            return wc_fail(c, WEFT_ERROR_ARGUMENT,
                           "the domain's size along %c is %g: give one above zero", "xyz"[axis],
                           size);
        if (cells == 0) cells = flat ? 1 : ceil(size);
        volume *= cells;
        if (cells > WC_MAX_CELLS || volume > 0x1p62)
            return wc_fail(
                c, WEFT_ERROR_LIMIT,
                "the domain has over 2^30 cells along an axis, or over 2^62 in all: give "
                "it fewer `cells`");
        domain->cells[axis] = (uint32_t)cells;
    }
    return true;
}

static void cut_evenly(weft_cluster *c, weft_box box, uint32_t first, uint32_t count) {
    if (count < 2) return;
    const weft_domain *domain = &c->info.domain;
    uint32_t lower = count / 2, longest = 0;
    double most = 0;
    for (uint32_t axis = 0; axis < 3; axis++) { // a tie keeps the lattices' rows whole
        double length = box.size[axis] * domain->size[axis] / domain->cells[axis];
        if (box.size[axis] > 1 && length >= most) most = length, longest = axis;
    }
    uint64_t cells = ((uint64_t)box.size[longest] * lower + count / 2) / count;
    wc_cut cut = {longest, box.first[longest] + (uint32_t)cells};
    WC_ITEMS(wc_cut, c->cuts)[first + lower] = cut;
    cut_evenly(c, wc_half(box, cut, false), first, lower);
    cut_evenly(c, wc_half(box, cut, true), first + lower, count - lower);
}

void wc_borders_even(weft_cluster *c) {
    cut_evenly(c, wc_whole(&c->info.domain), 0, c->info.ranks);
    c->balanced = false;
}

/// The reach, and more than the rounding of a distance between floats can add to it.
static double safe_reach(const weft_cluster *c, int axis) {
    double reach = c->desc.reach;
    bool rounds = reach > 0 && wc_is_float(c->axes[axis].scalar);
    return rounds ? reach + (reach + c->info.domain.size[axis]) * 0x1p-20 : reach;
}

static weft_box with_halo(const weft_cluster *c, weft_box box) {
    if (wc_volume(box) == 0) return (weft_box){0};
    for (int axis = 0; axis < 3; axis++) {
        int64_t cells = c->info.domain.cells[axis], halo = c->halo[axis];
        int64_t first = box.first[axis] - halo, end = box.first[axis] + halo + box.size[axis];
        if (!c->info.domain.wraps[axis]) {
            if (first < 0) first = 0;
            if (end > cells) end = cells;
        }
        if (end - first >= cells) first = 0, end = cells;
        box.first[axis] = (uint32_t)(first < 0 ? first + cells : first);
        box.size[axis] = (uint32_t)(end - first);
    }
    return box;
}

static void find_boxes(weft_cluster *c, weft_box box, uint32_t first, uint32_t count) {
    if (count < 2) {
        WC_ITEMS(weft_box, c->owned)[first] = box;
        WC_ITEMS(weft_box, c->held)[first] = with_halo(c, box);
        return;
    }
    uint32_t lower = count / 2;
    wc_cut cut = WC_ITEMS(wc_cut, c->cuts)[first + lower];
    find_boxes(c, wc_half(box, cut, false), first, lower);
    find_boxes(c, wc_half(box, cut, true), first + lower, count - lower);
}

void wc_borders_apply(weft_cluster *c) {
    weft_cluster_info *info = &c->info;
    const weft_domain *domain = &info->domain;
    for (int axis = 0; axis < 3; axis++) {
        double cells = domain->cells[axis];
        double halo = cells > 1 ? ceil(safe_reach(c, axis) * cells / domain->size[axis]) : 0;
        c->halo[axis] = (uint32_t)fmin(halo, cells);
    }
    find_boxes(c, wc_whole(domain), 0, info->ranks);
    info->owned = WC_ITEMS(weft_box, c->owned)[info->rank];
    info->held = WC_ITEMS(weft_box, c->held)[info->rank];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t cells = domain->cells[axis], first = info->owned.first[axis];
        uint32_t end = first + info->owned.size[axis];
        bool ring = domain->wraps[axis] && end - first < cells;
        double edge = domain->size[axis] / cells;
        double reach = safe_reach(c, axis) + domain->size[axis] * 0x1p-40;
        info->interior_low[axis] = first > 0 || ring ? first * edge + reach : -INFINITY;
        info->interior_high[axis] = end < cells || ring ? end * edge - reach : INFINITY;
    }
}

uint32_t wc_owner(const weft_cluster *c, const uint32_t cell[3]) {
    uint32_t first = 0;
    for (uint32_t count = c->info.ranks; count > 1;) {
        uint32_t lower = count / 2;
        wc_cut cut = WC_ITEMS(wc_cut, c->cuts)[first + lower];
        bool upper = cell[cut.axis] >= cut.at;
        first += upper ? lower : 0;
        count = upper ? count - lower : lower;
    }
    return first;
}

uint32_t wc_intersect(const weft_domain *domain, weft_box plain, weft_box box, weft_box out[8]) {
    uint32_t count = 1;
    out[0] = plain;
    for (int axis = 0; axis < 3 && count > 0; axis++) {
        uint32_t before = count;
        count = 0;
        // The box where it starts, and then once round the axis, for what runs past the end.
        for (int64_t turn = 0; turn < 2; turn++) {
            int64_t first = box.first[axis] - turn * domain->cells[axis];
            int64_t end = first + box.size[axis], last = plain.first[axis] + plain.size[axis];
            if (first < plain.first[axis]) first = plain.first[axis];
            if (end > last) end = last;
            for (uint32_t i = 0; first < end && i < before; i++, count++) {
                out[count] = out[i];
                out[count].first[axis] = (uint32_t)first;
                out[count].size[axis] = (uint32_t)(end - first);
            }
        }
    }
    return count;
}
