// What the add-on needs to know of a component's type, and the numbers in its values.
#ifndef WEFT_MPI_TYPES_H
#define WEFT_MPI_TYPES_H

#include "bytes.h"

#include <weft/mpi.h>

typedef struct wc_type {
    weft_component component;
    const char *name;
    size_t size, align;
    weft_kind kind; ///< WEFT_KIND_TAG for any type with no bytes.
    const weft_field *fields;
    uint32_t field_count;
    uint32_t layout; ///< A hash of the size, the kind and the fields.
    bool enableable, transient;
    bool hooked; ///< Its bytes are not its value: they travel as its `save` hook writes them.
    weft_hooks hooks;
    void *user;
} wc_type;

/// One described number of a type.
typedef struct wc_number {
    weft_scalar scalar;
    uint32_t offset;
    uint32_t count; ///< Itself and the elements of its array that follow it.
} wc_number;

// clang-format off
#define WC_NUMBERS(X)                                                                              \
    X(WEFT_I8, int8_t) X(WEFT_I16, int16_t) X(WEFT_I32, int32_t) X(WEFT_I64, int64_t)              \
    X(WEFT_U8, uint8_t) X(WEFT_U16, uint16_t) X(WEFT_U32, uint32_t) X(WEFT_U64, uint64_t)          \
    X(WEFT_F32, float) X(WEFT_F64, double)
// clang-format on

bool wc_type_of(weft_cluster *c, weft_component component, wc_type *out);
/// Fails if a value of the type can name an entity, which means nothing on another rank.
bool wc_type_travels(weft_cluster *c, const wc_type *type);
/// Writes a type's name and layout, and finds this world's type from those.
bool wc_type_put(weft_cluster *c, wc_bytes *out, const wc_type *type);
bool wc_type_take(weft_cluster *c, wc_reader *reader, wc_type *out);
/// Reports bytes that are not what their writer makes.
bool wc_malformed(weft_cluster *c);

/// Finds "field" or "field[2]" in a plain or split type with no hooks.
bool wc_number_find(weft_cluster *c, const wc_type *type, const char *name, wc_number *out);

static inline bool wc_is_float(weft_scalar scalar) {
    return scalar == WEFT_F32 || scalar == WEFT_F64;
}

static inline bool wc_is_signed(weft_scalar scalar) {
    return scalar >= WEFT_I8 && scalar <= WEFT_I64;
}

/// Reads any scalar; bools and characters count as bytes.
static inline double wc_number_read(weft_scalar scalar, const void *at) {
    switch (scalar) {
#define WC_READ(name, type)                                                                        \
    case name: {                                                                                   \
        type value;                                                                                \
        memcpy(&value, at, sizeof value);                                                          \
        return (double)value;                                                                      \
    }
        WC_NUMBERS(WC_READ)
#undef WC_READ
    default: return *(const uint8_t *)at;
    }
}

/// An integer's bits, extended to 64 by its sign if it has one.
static inline uint64_t wc_integer_read(weft_scalar scalar, const void *at) {
    uint64_t bits = 0, sign = UINT64_C(1) << ((8 * WEFT_SCALAR_SIZE(scalar) - 1) & 63);
    memcpy(&bits, at, WEFT_SCALAR_SIZE(scalar));
    return wc_is_signed(scalar) ? (bits ^ sign) - sign : bits;
}

/// Makes equal values have equal bytes: padding and what follows a text are zero, and NaNs are one.
void wc_canonicalise(const wc_type *type, char *values, size_t count);

uint64_t wc_hash_bytes(const void *data, size_t size, uint64_t seed);

/// One to one. It is the end of SplitMix64.
static inline uint64_t wc_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

#endif
