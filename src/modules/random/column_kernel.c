// A column of draws, compiled once for each instruction set. It hashes a block of keys, and then
// turns the block's bits into draws, so that each loop is short and its rows overlap.
#include "draws.h"

#include <string.h>
#include <weft/wide.h>

enum { BLOCK_ROWS = 256 };

_Static_assert(sizeof(weft_entity) == sizeof(uint64_t), "an entity is read as a key");

/// The hashes that are worked on at once. Only AVX-512 multiplies 64-bit lanes, and building that
/// from 32-bit products is no faster than the scalar instruction.
#if WEFT_WIDE_LANES == 16
#define HASHES 8
typedef uint64_t hashes __attribute__((vector_size(64)));
#define FIRST_ROWS ((hashes){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define HASHES 1
typedef uint64_t hashes;
#define FIRST_ROWS 0
#endif

/// Past `count`, up to a whole vector, `bits` is set but means nothing.
typedef struct block {
    uint32_t first, count;
    _Alignas(64) uint64_t bits[BLOCK_ROWS];
} block;

static const char *keys_of(const weft_random_column_desc *desc, uint32_t first) {
    return desc->entities ? (const char *)(desc->entities + first)
           : desc->keys   ? (const char *)(desc->keys + first)
                          : NULL;
}

MODULE_INLINE hashes load_hashes(const void *from) {
    hashes value;
    memcpy(&value, from, sizeof value);
    return value;
}

MODULE_INLINE void hash_into(uint64_t *to, uint64_t start, hashes entity, uint64_t stream) {
    hashes hash = (hashes){0} + start;
    WEFT_ABSORB_(hash, entity);
    WEFT_ABSORB_(hash, stream);
    WEFT_AVALANCHE_(hash);
    memcpy(to, &hash, sizeof hash);
}

static void hash_block(const weft_random_column_desc *desc, block *b) {
    const uint64_t start = weft_random_start_(desc->key), stream = desc->key.stream;
    const char *keys = keys_of(desc, b->first);
    size_t count = b->count, i = 0;
    memset(b->bits + (count - 1) / WEFT_WIDE_LANES * WEFT_WIDE_LANES, 0,
           WEFT_WIDE_LANES * sizeof *b->bits);
    if (!keys) {
        for (hashes entity = FIRST_ROWS + (desc->key.entity + b->first); i < count;
             i += HASHES, entity += HASHES)
            hash_into(b->bits + i, start, entity, stream);
        return;
    }
    for (; i + HASHES <= count; i += HASHES)
        hash_into(b->bits + i, start, load_hashes(keys + i * sizeof(uint64_t)), stream);
    if (i == count) return;
    hashes last = {0};
    memcpy(&last, keys + i * sizeof(uint64_t), (count - i) * sizeof(uint64_t));
    hash_into(b->bits + i, start, last, stream);
}

/// The two halves of a vector's worth of hashes.
typedef struct halves {
    weft_uw high, low;
} halves;

MODULE_INLINE halves load_halves(const uint64_t *bits) {
    weft_fw a = weft_fw_load((const float *)bits),
            b = weft_fw_load((const float *)bits + WEFT_WIDE_LANES);
#if WEFT_WIDE_LANES == 16
    weft_uw even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (halves){(weft_uw)_mm512_permutex2var_ps(a, (__m512i)(even + 1), b),
                    (weft_uw)_mm512_permutex2var_ps(a, (__m512i)even, b)};
#elif WEFT_WIDE_LANES == 8
    weft_fw first = simde_mm256_permute2f128_ps(a, b, 0x20),
            second = simde_mm256_permute2f128_ps(a, b, 0x31);
    return (halves){(weft_uw)simde_mm256_shuffle_ps(first, second, 0xdd),
                    (weft_uw)simde_mm256_shuffle_ps(first, second, 0x88)};
#else
    return (halves){(weft_uw)simde_mm_shuffle_ps(a, b, 0xdd),
                    (weft_uw)simde_mm_shuffle_ps(a, b, 0x88)};
#endif
}

/// For numbers up to 2^24, which convert exactly.
MODULE_INLINE weft_fw to_floats(weft_uw whole) {
    return __builtin_convertvector((weft_iw)whole, weft_fw);
}

MODULE_INLINE weft_fw uniform(halves bits) {
    return to_floats(bits.high >> 8) * 0x1p-24f;
}

/// The 40 bits are converted as two exact parts, whose sum rounds as the whole number would.
MODULE_INLINE weft_fw exponential(halves bits) {
    weft_fw upper = to_floats((bits.high & 0xff) << 16 | bits.low >> 16),
            lower = to_floats((bits.low & 0xffff) + 1);
    return weft_fw_abs(wfv_log_normal(upper * 0x1p-24f + lower * 0x1p-40f));
}

static void make_floats(weft_random_kind kind, const block *b, float *restrict out) {
    if (kind == WEFT_RANDOM_UNIFORM) {
        for (size_t i = 0; i < b->count; i += WEFT_WIDE_LANES)
            weft_fw_store(out + i, uniform(load_halves(b->bits + i)));
        return;
    }
    for (size_t i = 0; i < b->count; i += WEFT_WIDE_LANES)
        weft_fw_store(out + i, exponential(load_halves(b->bits + i)));
    if (kind != WEFT_RANDOM_NORMAL) return;
    for (size_t i = 0; i < b->count; i += WEFT_WIDE_LANES) {
        weft_fw cosine = wfv_cos_near(DRAW_TURN * uniform(load_halves(b->bits + i)));
        weft_fw_store(out + i, weft_fw_sqrt(2.0f * weft_fw_load(out + i)) * cosine);
    }
}

static void make_doubles(const block *b, double *restrict out) {
    for (size_t i = 0; i < b->count; i += HASHES) {
#if HASHES == 8
        _mm512_storeu_pd(out + i,
                         _mm512_cvtepi64_pd((__m512i)(load_hashes(b->bits + i) >> 11)) * 0x1p-53);
#else
        out[i] = weft_random_to_double_(b->bits[i]);
#endif
    }
}

static __attribute__((noinline)) uint32_t draw_below_again(const weft_random_column_desc *desc,
                                                           uint32_t row) {
    weft_random_key key = desc->key;
    const char *keys = keys_of(desc, row);
    key.entity += row;
    if (keys) memcpy(&key.entity, keys, sizeof key.entity);
    return weft_random_below(key, desc->bound);
}

static void make_below(const weft_random_column_desc *desc, const block *b,
                       uint32_t *restrict out) {
    uint32_t bound = desc->bound, unfair = (0u - bound) % bound;
    for (uint32_t i = 0; i < b->count; i++) {
        uint64_t scaled = (b->bits[i] >> 32) * bound;
        out[i] = (uint32_t)(scaled >> 32);
        if (__builtin_expect((uint32_t)scaled < unfair, 0))
            out[i] = draw_below_again(desc, b->first + i);
    }
}

/// Bit i is set if the draw at `bits + i` is a success, for one vector.
MODULE_INLINE uint64_t successes(const uint64_t *bits, uint64_t limit) {
    halves h = load_halves(bits);
    weft_uw high = h.high >> 1, low = h.high << 31 | h.low >> 1;
    uint32_t limit_high = (uint32_t)(limit >> 32);
    return weft_mw_bits((high < limit_high) | ((high == limit_high) & (low < (uint32_t)limit)));
}

static void make_mask(double probability, const block *b, uint64_t *restrict out) {
    uint64_t limit = weft_random_successes_(probability);
    for (size_t row = 0; row < b->count; row += 64) {
        size_t left = b->count - row < 64 ? b->count - row : 64;
        uint64_t word = 0;
        for (size_t i = 0; i < left; i += WEFT_WIDE_LANES)
            word |= successes(b->bits + row + i, limit) << i;
        out[row / 64] = word & UINT64_MAX >> (64 - left);
    }
}

static void make_bools(double probability, const block *b, bool *restrict out) {
    uint64_t mask[BLOCK_ROWS / 64];
    make_mask(probability, b, mask);
    for (size_t i = 0; i < b->count; i += 8) {
        // Copies eight bits to each byte, keeps bit k in byte k, and carries that to the top of it.
        uint64_t kept = (mask[i / 64] >> i % 64 & 0xff) * 0x0101010101010101 & 0x8040201008040201;
        uint64_t bytes = (kept + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
        memcpy(out + i, &bytes, sizeof bytes);
    }
}

/// The kinds whose work differs from row to row.
static void make_singly(const weft_random_column_desc *desc, const block *b, void *out) {
    weft_random_kind kind = desc->kind;
    double parameter = kind == WEFT_RANDOM_BINOMIAL  ? desc->probability
                       : kind == WEFT_RANDOM_POISSON ? desc->mean
                                                     : desc->shape;
    for (size_t i = 0; i < b->count; i++) {
        double value = weft_random_shape_(b->bits[i], kind, parameter, desc->trials);
        if (kind == WEFT_RANDOM_BINOMIAL)
            ((uint32_t *)out)[i] = (uint32_t)value;
        else if (kind == WEFT_RANDOM_POISSON)
            ((uint64_t *)out)[i] = (uint64_t)value;
        else
            ((double *)out)[i] = value;
    }
}

/// May write whole vectors, so `out` has room for BLOCK_ROWS elements.
static void make(const weft_random_column_desc *desc, const block *b, void *out) {
    switch (desc->kind) {
    case WEFT_RANDOM_UNIFORM:
    case WEFT_RANDOM_NORMAL:
    case WEFT_RANDOM_EXPONENTIAL: make_floats(desc->kind, b, out); break;
    case WEFT_RANDOM_BITS: memcpy(out, b->bits, b->count * sizeof *b->bits); break;
    case WEFT_RANDOM_BELOW: make_below(desc, b, out); break;
    case WEFT_RANDOM_BERNOULLI: make_bools(desc->probability, b, out); break;
    case WEFT_RANDOM_DOUBLE: make_doubles(b, out); break;
    default: make_singly(desc, b, out);
    }
}

void WEFT_KERNEL(wm_random_column)(const weft_random_column_desc *desc, void *out, size_t size) {
    block b;
    for (b.first = 0; b.first < desc->count; b.first += b.count) {
        b.count = desc->count - b.first < BLOCK_ROWS ? desc->count - b.first : BLOCK_ROWS;
        hash_block(desc, &b);
        if (desc->kind == WEFT_RANDOM_BERNOULLI_MASK) {
            make_mask(desc->probability, &b, (uint64_t *)out + b.first / 64);
        } else if (b.count == BLOCK_ROWS) {
            make(desc, &b, (char *)out + b.first * size);
        } else {
            union {
                float floats[BLOCK_ROWS];
                double doubles[BLOCK_ROWS];
                uint32_t words[BLOCK_ROWS];
                uint64_t wide_words[BLOCK_ROWS];
            } padded;
            make(desc, &b, &padded);
            memcpy((char *)out + b.first * size, &padded, b.count * size);
        }
    }
}
