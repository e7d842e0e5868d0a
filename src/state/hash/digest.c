// Hashing structs and columns.
//
// Values with no padding and no NaN are hashed as they lie. Any others go field by field, which
// gives another number; that is sound because equal states always take the same way.
#include "state/hash/digest.h"

enum { TILE = 4096, SCAN_BLOCK = 32 };

#define F32_INFINITY 0x7F800000U
#define F64_INFINITY 0x7FF0000000000000ULL

// The top bit is set for a NaN. Integer sums vectorise on every target, and raise no exception.
WF_INLINE uint32_t nan_flag32(const char *at) {
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    return (bits & INT32_MAX) + (INT32_MAX - F32_INFINITY);
}

WF_INLINE uint64_t nan_flag64(const char *at) {
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return (bits & INT64_MAX) + (INT64_MAX - F64_INFINITY);
}

WF_INLINE bool scan(weft_scalar scalar, const char *data, size_t count, size_t stride) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    for (size_t i = 0; scalar == WEFT_F32 && i < count; i++)
        narrow |= nan_flag32(data + i * stride);
    for (size_t i = 0; scalar == WEFT_F64 && i < count; i++) wide |= nan_flag64(data + i * stride);
    return narrow >> 31 | wide >> 63;
}

static bool run_has_nan(weft_scalar scalar, const char *data, size_t count) {
    if (scalar == WEFT_F32) return scan(WEFT_F32, data, count, sizeof(float));
    return scalar == WEFT_F64 && scan(WEFT_F64, data, count, sizeof(double));
}

static bool field_has_nan(const weft_field *field, const char *data, size_t count, size_t stride) {
    if (field->scalar != WEFT_F32 && field->scalar != WEFT_F64) return false;
    bool found = false;
    for (size_t i = 0; field->count >= SCAN_BLOCK && i < count; i++)
        found |= run_has_nan(field->scalar, data + i * stride, field->count);
    for (size_t k = 0; field->count < SCAN_BLOCK && k < field->count; k++)
        found |= field->scalar == WEFT_F32
                     ? scan(WEFT_F32, data + k * sizeof(float), count, stride)
                     : scan(WEFT_F64, data + k * sizeof(double), count, stride);
    return found;
}

// For a type with no padding.
static bool structs_have_nan(const wf_type *type, const char *data, size_t count) {
    const weft_field *fields = type->fields.items;
    bool uniform = type->fields.count > 0, found = false;
    for (uint32_t i = 1; i < type->fields.count; i++) uniform &= fields[i].scalar == fields->scalar;
    if (uniform)
        return run_has_nan(fields->scalar, data,
                           count * type->size / WEFT_SCALAR_SIZE(fields->scalar));
    for (uint32_t i = 0; i < type->fields.count; i++)
        found |= field_has_nan(&fields[i], data + fields[i].offset, count, type->size);
    return found;
}

static uint64_t digest_tile(weft_scalar scalar, char *tile, size_t bytes, uint64_t hash) {
    size_t size = WEFT_SCALAR_SIZE(scalar);
    if (run_has_nan(scalar, tile, bytes / size))
        for (char *at = tile; at < tile + bytes; at += size)
            if (run_has_nan(scalar, at, 1)) memset(at, 0xFF, size);
    return wf_digest_add(hash, wf_hash_bytes(tile, bytes, 0));
}

// Packs `count` runs of `length` bytes, which are `stride` apart, into tiles and hashes those.
static uint64_t digest_field(weft_scalar scalar, const char *data, size_t length, size_t count,
                             size_t stride, uint64_t hash) {
    char tile[TILE];
    if (length > TILE) {
        for (size_t i = 0; i < count; i++)
            for (size_t at = 0; at < length; at += TILE) {
                size_t bytes = WF_MIN(length - at, TILE);
                hash =
                    digest_tile(scalar, memcpy(tile, data + i * stride + at, bytes), bytes, hash);
            }
        return hash;
    }
    for (size_t done = 0, rows; done < count; done += rows) {
        rows = WF_MIN(count - done, TILE / length);
        const char *from = data + done * stride;
        for (size_t i = 0; length == 1 && i < rows; i++) tile[i] = from[i * stride];
        for (size_t i = 0; length > 1 && i < rows; i++)
            wf_copy(tile + i * length, from + i * stride, length);
        hash = digest_tile(scalar, tile, rows * length, hash);
    }
    return hash;
}

uint64_t wf_digest_structs(const wf_type *type, const void *data, size_t count) {
    if (count == 0 || type->size == 0) return 0;
    if (!type->padded && !structs_have_nan(type, data, count))
        return wf_hash_bytes(data, count * type->size, 0);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        hash = digest_field(field->scalar, (const char *)data + field->offset,
                            (size_t)WEFT_SCALAR_SIZE(field->scalar) * field->count, count,
                            type->size, hash);
    }
    return hash;
}

uint64_t wf_digest_values(const wf_component *component, const void *data, size_t count) {
    uint64_t hash = wf_is_opaque(component) ? 0 : wf_digest_structs(&component->type, data, count);
    for (size_t i = 0; component->hooks.hash && i < count; i++)
        hash =
            wf_digest_add(hash, component->hooks.hash((const char *)data + i * component->type.size,
                                                      component->user));
    return hash;
}

static uint64_t digest_lanes(const wf_chunk *chunk, uint32_t slot, const wf_type *type) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const weft_field *field = &type->fields.items[i];
        uint32_t size = WEFT_SCALAR_SIZE(field->scalar);
        size_t bytes = (size_t)size * chunk->count;
        for (uint32_t k = 0; k < field->count; k++) {
            const char *lane =
                wf_lane_at(chunk, slot, (wf_lane){field->offset + k * size, size}, 0);
            hash = run_has_nan(field->scalar, lane, chunk->count)
                       ? digest_field(field->scalar, lane, bytes, 1, 0, hash)
                       : wf_digest_add(hash, wf_hash_bytes(lane, bytes, 0));
        }
    }
    return hash;
}

static uint64_t digest_buffers(const wf_chunk *chunk, uint32_t slot,
                               const wf_component *component) {
    uint64_t rows[WEFT_CHUNK_ROWS];
    for (uint32_t row = 0; row < chunk->count; row++) {
        weft_span span = wf_buffer_span(component, wf_cell(chunk, slot, row));
        rows[row] = wf_digest_structs(&component->type, span.data, span.count);
    }
    return wf_hash_bytes(rows, chunk->count * sizeof rows[0], 0);
}

static uint64_t digest_cells(const wf_chunk *chunk, uint32_t slot) {
    const wf_component *component = chunk->archetype->slots[slot].component;
    const char *data = chunk->columns[slot].data;
    if (component->transient) return 0;
    switch (component->kind) {
    case WEFT_KIND_PLAIN: return wf_digest_values(component, data, chunk->count);
    case WEFT_KIND_SPLIT: return digest_lanes(chunk, slot, &component->type);
    case WEFT_KIND_SHARED: return wf_digest_structs(&component->type, data, 1);
    case WEFT_KIND_BUFFER: return digest_buffers(chunk, slot, component);
    default: return 0;
    }
}

uint64_t wf_digest_column(const wf_chunk *chunk, uint32_t slot) {
    uint64_t hash = digest_cells(chunk, slot), any = 0;
    const uint64_t *off = chunk->columns[slot].off;
    for (uint32_t word = 0; off && word < WF_MASK_WORDS; word++) any |= off[word];
    return any ? wf_hash_bytes(off, WF_MASK_WORDS * sizeof *off, hash) : hash;
}
