// Drawing the borders by the load. All the cuts of one depth are found together.
//
// Each cut is narrowed down by histograms of a fixed size, which the ranks add up. So a rank scans
// only its own agents, and sends an amount that follows the number of ranks alone. Every rank works
// out the same cuts from the same integers.
#include "cluster.h"

#include <math.h>

enum { BINS = 64 };

static const double TOLERANCE = 1.05;
/// A cut keeps its axis until another is this much longer, since a change moves many agents.
static const double STEADINESS = 1.5;

/// Some ranks and their box, which are to be halved.
typedef struct node {
    weft_box box;
    uint32_t first, count;
    uint32_t axis;
    uint32_t low, high; ///< The cut lies from one to the other.
    uint32_t shift;     ///< A bin is 2^shift cells wide.
    double cell_weight;
    double wanted;  ///< The load above `low` that the lower half still lacks. NaN until known.
    uint32_t child; ///< Where its halves are among the next nodes.
} node;

typedef struct point {
    uint32_t cell[3], node;
} point;

typedef struct balancer {
    weft_cluster *cluster;
    wc_bytes points, nodes, next, sums;
} balancer;

bool wc_is_uneven(weft_cluster *c) {
    double agents = weft_query_count(c->world, c->agents);
    double load = agents + c->desc.cell_weight * (double)wc_volume(c->info.owned);
    int64_t total = (int64_t)agents, most;
    memcpy(&most, &load, sizeof most); // doubles that are not negative are ordered as their bits
    if (!wc_greatest(c, &most) || !wc_reduce(c, &total, 1, MPI_SUM)) return false;
    memcpy(&load, &most, sizeof load);
    double cells = (double)wc_volume(wc_whole(&c->info.domain));
    return load * c->info.ranks > TOLERANCE * ((double)total + c->desc.cell_weight * cells);
}

/// `bounds` has the greatest of each axis's cells, plus one, and then of their complements.
static void choose_axis(const weft_cluster *c, node *n, const int64_t bounds[6]) {
    const weft_domain *domain = &c->info.domain;
    bool empty = bounds[0] == 0;
    uint32_t usual = WC_ITEMS(wc_cut, c->cuts)[n->first + n->count / 2].axis;
    double most = -1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        double cells = (double)(bounds[axis] - (WC_MAX_CELLS - bounds[3 + axis]));
        if (empty) cells = n->box.size[axis];
        double length = (cells - 1) * domain->size[axis] / domain->cells[axis];
        if (axis == usual) length *= STEADINESS;
        if (length > most) most = length, n->axis = axis;
    }
    n->low = n->box.first[n->axis];
    n->high = n->low + (n->count > 1 ? n->box.size[n->axis] : 0);
    n->cell_weight = empty ? 1 : c->desc.cell_weight;
    n->wanted = NAN;
}

static bool choose_axes(balancer *b) {
    weft_cluster *c = b->cluster;
    size_t count = WC_COUNT(node, b->nodes);
    int64_t *bounds = wc_zeroes(c, &b->sums, 6 * count * sizeof *bounds);
    const point *points = WC_ITEMS(point, b->points);
    for (size_t i = 0; bounds && i < WC_COUNT(point, b->points); i++)
        for (int axis = 0; axis < 3; axis++) {
            int64_t *most = &bounds[6 * (size_t)points[i].node + axis], at = points[i].cell[axis];
            if (at + 1 > most[0]) most[0] = at + 1;
            if (WC_MAX_CELLS - at > most[3]) most[3] = WC_MAX_CELLS - at;
        }
    if (!wc_reduce(c, bounds, 6 * count, MPI_MAX) || !bounds) return false;
    for (size_t i = 0; i < count; i++) choose_axis(c, WC_ITEMS(node, b->nodes) + i, bounds + 6 * i);
    return true;
}

/// Narrows a cut to the bin in which the lower half gets its share, or settles it.
static void narrow(node *n, const int64_t counts[BINS]) {
    double layer = n->cell_weight * (double)wc_volume(n->box) / n->box.size[n->axis];
    if (isnan(n->wanted)) {
        double total = layer * (n->high - n->low);
        for (int bin = 0; bin < BINS; bin++) total += (double)counts[bin];
        uint32_t lower = n->count / 2;
        n->wanted = total * lower / n->count;
    }
    for (uint32_t bin = 0, width = 1U << n->shift; n->low < n->high; bin++) {
        uint32_t cells = n->high - n->low < width ? n->high - n->low : width;
        double load = (double)counts[bin] + layer * cells;
        if (load > n->wanted) {
            if (cells == 1) n->low += n->wanted > load / 2;
            n->high = n->low + (cells == 1 ? 0 : cells);
            return;
        }
        n->wanted -= load;
        n->low += cells;
    }
}

static bool find_cuts(balancer *b) {
    weft_cluster *c = b->cluster;
    node *nodes = WC_ITEMS(node, b->nodes);
    size_t count = WC_COUNT(node, b->nodes);
    for (;;) {
        bool open = false;
        for (node *n = nodes; n < nodes + count; n++) {
            for (n->shift = 0; (uint64_t)BINS << n->shift < n->high - n->low;) n->shift++;
            open |= n->low < n->high;
        }
        if (!open) return true;
        int64_t *counts = wc_zeroes(c, &b->sums, count * BINS * sizeof *counts);
        const point *points = WC_ITEMS(point, b->points);
        for (size_t i = 0; counts && i < WC_COUNT(point, b->points); i++) {
            const node *n = &nodes[points[i].node];
            uint32_t above = points[i].cell[n->axis] - n->low;
            if (above < n->high - n->low)
                counts[(size_t)points[i].node * BINS + (above >> n->shift)]++;
        }
        if (!wc_reduce(c, counts, count * BINS, MPI_SUM) || !counts) return false;
        for (size_t i = 0; i < count; i++)
            if (nodes[i].low < nodes[i].high) narrow(&nodes[i], counts + i * BINS);
    }
}

/// Replaces each node by its halves. One of a single rank stays as it is.
static void descend(balancer *b) {
    weft_cluster *c = b->cluster;
    node *nodes = WC_ITEMS(node, b->nodes), *next = WC_ITEMS(node, b->next);
    uint32_t made = 0;
    for (node *n = nodes; n < nodes + WC_COUNT(node, b->nodes); n++) {
        wc_cut cut = {n->axis, n->low};
        uint32_t lower = n->count / 2;
        n->child = made;
        if (lower > 0) {
            WC_ITEMS(wc_cut, c->cuts)[n->first + lower] = cut;
            next[made++] = (node){wc_half(n->box, cut, false), n->first, lower};
        }
        next[made++] = (node){wc_half(n->box, cut, true), n->first + lower, n->count - lower};
    }
    point *points = WC_ITEMS(point, b->points);
    for (size_t i = 0; i < WC_COUNT(point, b->points); i++) {
        const node *n = &nodes[points[i].node];
        points[i].node = n->child + (n->count > 1 && points[i].cell[n->axis] >= n->low);
    }
    wc_bytes old = b->nodes;
    b->nodes = b->next;
    b->next = old;
    b->nodes.size = made * sizeof(node);
}

bool wc_borders_balance(weft_cluster *c) {
    balancer b = {c};
    uint32_t ranks = c->info.ranks;
    wc_agents_locate(c, &b.points);
    wc_grow(c, &b.next, ranks * sizeof(node));
    node *root = wc_grow(c, &b.nodes, ranks * sizeof(node));
    if (wc_agree(c) && root) {
        *root = (node){wc_whole(&c->info.domain), 0, ranks};
        b.nodes.size = sizeof *root;
        while (WC_COUNT(node, b.nodes) < ranks && choose_axes(&b) && find_cuts(&b)) descend(&b);
    }
    wc_free(c, &b.points);
    wc_free(c, &b.nodes);
    wc_free(c, &b.next);
    wc_free(c, &b.sums);
    c->balanced = true;
    c->info.totals.balances += wc_ok(c);
    return wc_ok(c);
}
