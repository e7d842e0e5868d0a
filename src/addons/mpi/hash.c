// The hash of the whole simulation: a sum with a term for each agent and each cell, so that it does
// not matter who has them, or in what order.
#include "records.h"

typedef struct summing {
    weft_cluster *cluster;
    uint64_t sum;
} summing;

static uint64_t seed_of(const wc_type *type) {
    return wc_hash_bytes(type->name, strlen(type->name), type->layout);
}

uint64_t wc_hash_domain(const weft_domain *domain) {
    uint64_t hash = wc_hash_bytes(domain->size, sizeof domain->size, 0);
    hash = wc_hash_bytes(domain->cells, sizeof domain->cells, hash);
    return wc_hash_bytes(domain->wraps, sizeof domain->wraps, hash);
}

void wc_block_hash(const wc_block *block, uint64_t *out) {
    uint32_t rows = block->rows;
    memset(out, 0, rows * sizeof *out);
    for (const wc_column *k = block->columns; k < block->columns + block->column_count; k++) {
        size_t count = k->offsets ? k->offsets[rows] : k->type.kind == WEFT_KIND_SHARED ? 1 : rows;
        if (k->values && !k->type.hooked) wc_canonicalise(&k->type, k->values, count);
        uint64_t seed = seed_of(&k->type);
        for (uint32_t row = 0; row < rows; row++) {
            wc_value value = wc_column_value(k, row);
            bool off = k->enabled && !k->enabled[row];
            out[row] += wc_mix(wc_hash_bytes(value.data, value.size, seed) + off);
        }
    }
    // The key is one of the columns. Without this, two agents could swap values unnoticed.
    for (uint32_t row = 0; row < rows; row++) out[row] = wc_mix(out[row]);
}

static void add_block(wc_reader record, void *user) {
    summing *s = user;
    wc_block block;
    uint64_t hashes[WEFT_CHUNK_ROWS];
    if (!wc_block_take(s->cluster, &record, &block)) return;
    wc_block_hash(&block, hashes);
    for (uint32_t row = 0; row < block.rows; row++) s->sum += hashes[row];
}

static void add_patch(wc_reader record, void *user) {
    summing *s = user;
    const weft_domain *domain = &s->cluster->info.domain;
    wc_patch patch;
    if (!wc_patch_take(s->cluster, &record, domain, &patch)) return;
    wc_canonicalise(&patch.type, patch.values, wc_volume(patch.box));
    const weft_box *box = &patch.box;
    const char *value = patch.values;
    uint64_t seed = seed_of(&patch.type);
    for (uint32_t z = box->first[2]; z < box->first[2] + box->size[2]; z++)
        for (uint32_t y = box->first[1]; y < box->first[1] + box->size[1]; y++) {
            uint64_t cell = weft_domain_cell(domain, box->first[0], y, z);
            for (uint32_t x = 0; x < box->size[0]; x++, value += patch.type.size)
                s->sum += wc_mix(wc_hash_bytes(value, patch.type.size, seed) + wc_mix(cell + x));
        }
}

char *wc_singleton_put(weft_cluster *c, wc_bytes *out, const wc_type *type) {
    char *value = wc_grow(c, out, type->size);
    if (!value || !wc_check(c, weft_singleton_get(c->world, type->component, value, 0),
                            "reading a listed singleton"))
        return NULL;
    wc_canonicalise(type, value, 1);
    return value;
}

bool wc_hash_common(weft_cluster *c, uint64_t *out) {
    enum { CLOCK = WEFT_INLINE, PARTS };
    int64_t hashes[2][PARTS] = {{0}}; // and their complements
    wc_type types[WEFT_INLINE];
    wc_bytes values = {0};
    weft_world_info clock = weft_world_inspect(c->world);
    uint64_t counts[] = {clock.step, clock.tick, wc_hash_bytes(&clock.time, sizeof clock.time, 0)};
    hashes[0][CLOCK] = (int64_t)wc_hash_bytes(counts, sizeof counts, 0);
    for (uint32_t i = 0; i < c->singleton_count; i++) {
        const char *value = wc_type_of(c, c->desc.singletons[i], &types[i])
                                ? wc_singleton_put(c, &values, &types[i])
                                : NULL;
        hashes[0][i] = (int64_t)wc_hash_bytes(value, types[i].size, seed_of(&types[i]));
    }
    wc_free(c, &values);
    for (uint32_t i = 0; i < PARTS; i++) hashes[1][i] = ~hashes[0][i];
    *out = wc_hash_domain(&c->info.domain);
    if (!wc_reduce(c, &hashes[0][0], sizeof hashes / sizeof(int64_t), MPI_MAX)) return false;
    for (uint32_t i = 0; i < PARTS; i++) {
        *out += (uint64_t)hashes[0][i];
        if (hashes[0][i] != ~hashes[1][i])
            wc_fail(c, WEFT_ERROR_STATE, "the ranks differ in %s%s",
                    i < c->singleton_count ? "the singleton " : "their clocks",
                    i < c->singleton_count ? types[i].name : "");
    }
    return wc_ok(c);
}

weft_status weft_cluster_hash(weft_cluster *c, uint64_t *out) {
    if (!wc_enter(c, __func__, 0)) return wc_refusal(c);
    if (!out) wc_fail(c, WEFT_ERROR_ARGUMENT, "it needs a place for the hash");
    summing s = {c};
    wc_agents_walk(c, add_block, &s);
    wc_cells_walk(c, add_patch, &s);
    int64_t halves[] = {(int64_t)(s.sum & UINT32_MAX), (int64_t)(s.sum >> 32)};
    uint64_t common = 0;
    bool summed = wc_reduce(c, halves, 2, MPI_SUM);
    wc_hash_common(c, &common);
    if (out) *out = summed ? wc_mix((uint64_t)halves[0] + ((uint64_t)halves[1] << 32) + common) : 0;
    wc_check_keys(c);
    return wc_leave(c);
}
