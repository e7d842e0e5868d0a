// What a fuzz target defines, and how it fails.
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/// Tries one input and returns 0. It keeps nothing from one call to the next.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/// Aborts. libFuzzer then keeps the input, and the plain driver says how to repeat it.
#define FUZZ_CHECK(condition)                                                                      \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

#endif
