// Finding where two values differ, and saying so.
#ifndef WF_STATE_HASH_COMPARE_H
#define WF_STATE_HASH_COMPARE_H

#include "store/component.h"

/// Where two values of one type first differ.
typedef struct wf_mismatch {
    const char *field; // NULL if no described field does
    char text[512];    // follows the type's name, as in `.x is 1 and 2`
} wf_mismatch;

/// By the rules of the hash. Each returns true, and fills `out`, if the values differ.
bool wf_structs_differ(const wf_type *type, const void *a, const void *b, wf_mismatch *out);

/// The components belong to two worlds and have the same description.
bool wf_values_differ(const wf_component *of_a, const void *a, const wf_component *of_b,
                      const void *b, wf_mismatch *out);

bool wf_spans_differ(const wf_type *type, weft_span a, weft_span b, wf_mismatch *out);

#endif
