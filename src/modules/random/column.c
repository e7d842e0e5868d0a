// Checks a request for a column of draws, and hands it to a kernel.
#include "draws.h"

#include <math.h>

static const uint8_t element_sizes[] = {
    [WEFT_RANDOM_UNIFORM] = sizeof(float),
    [WEFT_RANDOM_BITS] = sizeof(uint64_t),
    [WEFT_RANDOM_BELOW] = sizeof(uint32_t),
    [WEFT_RANDOM_NORMAL] = sizeof(float),
    [WEFT_RANDOM_EXPONENTIAL] = sizeof(float),
    [WEFT_RANDOM_BERNOULLI] = sizeof(bool),
    [WEFT_RANDOM_BERNOULLI_MASK] = sizeof(uint64_t),
    [WEFT_RANDOM_DOUBLE] = sizeof(double),
    [WEFT_RANDOM_NORMAL_DOUBLE] = sizeof(double),
    [WEFT_RANDOM_EXPONENTIAL_DOUBLE] = sizeof(double),
    [WEFT_RANDOM_BINOMIAL] = sizeof(uint32_t),
    [WEFT_RANDOM_POISSON] = sizeof(uint64_t),
    [WEFT_RANDOM_GAMMA] = sizeof(double),
};

/// What is wrong with the request, or NULL.
static const char *fault_of(const weft_random_column_desc *desc, const void *out) {
    if ((size_t)desc->kind >= sizeof element_sizes) return "a kind that is a weft_random_kind";
    if (desc->entities && desc->keys) return "entities or keys, not both";
    if (!out && desc->count > 0) return "an array to fill, not NULL";
    switch (desc->kind) {
    case WEFT_RANDOM_BELOW: return desc->bound > 0 ? NULL : "a bound above 0";
    case WEFT_RANDOM_BERNOULLI:
    case WEFT_RANDOM_BERNOULLI_MASK:
    case WEFT_RANDOM_BINOMIAL:
        return desc->probability >= 0 && desc->probability <= 1 ? NULL
                                                                : "a probability from 0 to 1";
    case WEFT_RANDOM_POISSON:
        return desc->mean >= 0 && desc->mean <= WEFT_RANDOM_MAX_MEAN
                   ? NULL
                   : "a mean from 0 to WEFT_RANDOM_MAX_MEAN";
    case WEFT_RANDOM_GAMMA:
        return desc->shape > 0 && desc->shape < INFINITY ? NULL
                                                         : "a shape that is positive and finite";
    default: return NULL;
    }
}

weft_status weft_random_column(const weft_random_column_desc *desc, void *out, size_t size) {
    const char *fault = desc ? fault_of(desc, out) : "a descriptor, not NULL";
    if (fault)
        return module_fail(desc ? &desc->logger : NULL, WEFT_ERROR_ARGUMENT,
                           "weft_random_column needs %s", fault);
    if (size != element_sizes[desc->kind])
        return module_fail(
            &desc->logger, WEFT_ERROR_TYPE,
            "weft_random_column was given elements of %zu bytes, but this kind's have %u: "
            "use the type that weft_random_kind names, and pass the size of one element",
            size, element_sizes[desc->kind]);
    WEFT_KERNEL_PICK_WIDE(wm_random_column, desc->isa)(desc, out, size);
    return WEFT_OK;
}
