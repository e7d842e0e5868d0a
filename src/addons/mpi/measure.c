// Counts, sums and histograms over all ranks. They are sums of integers, so no order shows.
//
// A sum of floats is kept as one fixed-point number that is wide enough for any double. Its digits
// are in base 2^32, each in 64 bits, so that carries can wait until the end.
#include "records.h"

#include <math.h>

enum {
    LEAST_EXPONENT = -1074, ///< Of the lowest digit's lowest bit.
    DIGITS = 69,            ///< For 2,098 bits, 64 more for the count, and the sign.
};

/// The words that the ranks add up. The digits follow.
enum { COUNT, NANS, ABOVE_ALL, BELOW_ALL, FIRST_DIGIT, WORDS = FIRST_DIGIT + DIGITS };

typedef struct tally {
    const weft_measure_desc *desc;
    wc_type type;
    wc_number number;
    int64_t words[WORDS];
    int64_t extremes[2]; ///< The greatest value, and the complement of the least, as `ordered`.
} tally;

/// A double's bits, changed so that they are ordered as the numbers are. It is its own inverse.
static int64_t ordered(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t bits_of(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of(int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/// Adds `magnitude` times 2 to the power of `exponent`.
static void add_scaled(int64_t *digits, uint64_t magnitude, int exponent, bool negative) {
    uint32_t bit = (uint32_t)(exponent - LEAST_EXPONENT), shift = bit % 32;
    uint64_t low = magnitude << shift, high = shift ? magnitude >> (64 - shift) : 0;
    int64_t sign = negative ? -1 : 1, *to = digits + bit / 32;
    to[0] += sign * (int64_t)(low & UINT32_MAX);
    to[1] += sign * (int64_t)(low >> 32);
    to[2] += sign * (int64_t)high;
}

static void add_double(tally *t, double value) {
    uint64_t bits = (uint64_t)bits_of(value), one = UINT64_C(1) << 52;
    int biased = (int)(bits >> 52 & 0x7ff);
    if (!isfinite(value))
        t->words[isnan(value) ? NANS : value > 0 ? ABOVE_ALL : BELOW_ALL]++;
    else
        add_scaled(t->words + FIRST_DIGIT, (bits & (one - 1)) | (biased ? one : 0),
                   LEAST_EXPONENT + (biased ? biased - 1 : 0), bits >> 63);
}

/// Leaves every digit but the last from 0 to 2^32 - 1. The last has the sign.
static void carry(int64_t *digits) {
    for (int i = 0; i + 1 < DIGITS; i++) {
        digits[i + 1] += digits[i] >> 32;
        digits[i] &= UINT32_MAX;
    }
}

static double rounded(int64_t *words) {
    if (words[NANS] || (words[ABOVE_ALL] && words[BELOW_ALL])) return NAN;
    if (words[ABOVE_ALL] || words[BELOW_ALL]) return words[ABOVE_ALL] ? INFINITY : -INFINITY;
    int64_t *digits = words + FIRST_DIGIT;
    carry(digits);
    bool negative = digits[DIGITS - 1] < 0;
    for (int i = 0; negative && i < DIGITS; i++) digits[i] = -digits[i];
    carry(digits);
    // The top 64 bits, with the lowest set if any below is, round as the whole number does.
    uint64_t top = 0;
    int exponent = 0;
    for (int bit = 32 * DIGITS - 1; bit >= 0; bit--) {
        uint64_t set = (uint64_t)digits[bit / 32] >> bit % 32 & 1;
        if (top >> 63 == 0) top <<= 1, exponent = bit;
        top |= set;
    }
    return ldexp(negative ? -(double)top : (double)top, exponent + LEAST_EXPONENT);
}

static void add_values(tally *t, const char *values, size_t count) {
    const weft_measure_desc *d = t->desc;
    weft_scalar scalar = t->number.scalar;
    t->words[COUNT] += (int64_t)count;
    for (size_t i = 0; d->field && i < count; i++) {
        const char *at = values + i * t->type.size + t->number.offset;
        double value = wc_number_read(scalar, at);
        if (wc_is_float(scalar)) {
            add_double(t, value);
        } else {
            uint64_t bits = wc_integer_read(scalar, at);
            add_scaled(t->words + FIRST_DIGIT, value < 0 ? 0 - bits : bits, 0, value < 0);
        }
        if (isnan(value)) continue;
        int64_t key = ordered(bits_of(value));
        if (key > t->extremes[0]) t->extremes[0] = key;
        if (~key > t->extremes[1]) t->extremes[1] = ~key;
        if (d->bin_count == 0 || value < d->low || value >= d->high) continue;
        uint32_t bin =
            (uint32_t)fmin((value - d->low) * d->bin_count / (d->high - d->low), d->bin_count - 1);
        d->bins[bin]++;
    }
}

static void tally_cells(weft_cluster *c, tally *t) {
    weft_box box = c->info.owned;
    wc_patch all;
    if (!wc_lattice_patch(c, t->type.component, &all) || wc_volume(box) == 0) return;
    for (uint32_t z = box.first[2]; z < box.first[2] + box.size[2]; z++)
        for (uint32_t y = box.first[1]; y < box.first[1] + box.size[1]; y++)
            add_values(t, wc_patch_at(&c->info.domain, &all, box.first[0], y, z), box.size[0]);
}

static void tally_agents(weft_cluster *c, tally *t) {
    const weft_measure_desc *d = t->desc;
    weft_query query = d->query;
    if (!query.id) {
        weft_query_desc agents = {.terms = {WEFT_WITH(c->info.key)}};
        if (d->component.id && d->component.id != c->info.key.id)
            agents.terms[1] = WEFT_WITH(d->component);
        query = weft_query_create(c->world, &agents);
    }
    wc_bytes room = {0};
    char *values = wc_grow(c, &room, d->field ? WEFT_CHUNK_ROWS * t->type.size : 0);
    weft_iter it = weft_query_iter(c->world, query);
    for (const weft_batch *b = &it.batch; values && weft_iter_next(&it);) {
        if (d->component.id && !weft_has(c->world, b->entities[0], d->component)) continue;
        if (d->field) weft_gather(c->world, b->entities, b->count, d->component, values, 0);
        add_values(t, values, b->count);
    }
    wc_check(c, it.status, "reading the query");
    wc_free(c, &room);
    if (query.id && !d->query.id) weft_query_destroy(c->world, query);
}

static bool prepare(weft_cluster *c, tally *t) {
    const weft_measure_desc *d = t->desc;
    if (d->bin_count && !(d->bins && d->field && d->low < d->high && isfinite(d->high - d->low)))
        return wc_fail(c, WEFT_ERROR_ARGUMENT,
                       "a histogram needs `bins`, a field, and a `low` that is below `high`");
    if ((d->component.id || d->field || d->cells) && !wc_type_of(c, d->component, &t->type))
        return false;
    if (d->field && !wc_number_find(c, &t->type, d->field, &t->number)) return false;
    double shape[] = {d->bin_count, d->low, d->high, d->cells, t->type.layout, t->number.offset};
    wc_sign(c, shape, sizeof shape);
    if (d->bin_count) memset(d->bins, 0, d->bin_count * sizeof *d->bins);
    return true;
}

weft_status weft_cluster_measure(weft_cluster *c, const weft_measure_desc *desc,
                                 weft_measure *out) {
    if (!wc_enter(c, __func__, 0)) return wc_refusal(c);
    tally t = {desc, .extremes = {ordered(bits_of(-INFINITY)), ~ordered(bits_of(INFINITY))}};
    if (!desc || !out) {
        wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs a descriptor, and a place for the result");
        return wc_leave(c);
    }
    if (prepare(c, &t)) (desc->cells ? tally_cells : tally_agents)(c, &t);
    carry(t.words + FIRST_DIGIT);
    *out = (weft_measure){0};
    if (wc_reduce(c, t.words, WORDS, MPI_SUM) && wc_reduce(c, t.extremes, 2, MPI_MAX) &&
        wc_reduce(c, desc->bins, desc->bin_count, MPI_SUM))
        *out =
            (weft_measure){(uint64_t)t.words[COUNT], rounded(t.words),
                           double_of(ordered(~t.extremes[1])), double_of(ordered(t.extremes[0]))};
    return wc_leave(c);
}

weft_status weft_cluster_add_up(weft_cluster *c, int64_t *values, uint32_t count) {
    if (!wc_enter(c, __func__, 0)) return wc_refusal(c);
    wc_sign(c, &count, sizeof count);
    if (!values && count) wc_fail(c, WEFT_ERROR_ARGUMENT, "the values are NULL");
    wc_reduce(c, values, count, MPI_SUM);
    return wc_leave(c);
}
