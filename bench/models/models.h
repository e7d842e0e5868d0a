// The agent models of weft-bench-models. Each is run on Weft, and as a twin on flat arrays.
#ifndef BENCH_MODELS_H
#define BENCH_MODELS_H

#include "harness/harness.h"
#include "twin.h"

enum { MODEL_SUBJECTS = 4 };

typedef struct model {
    const bench_case *cases;
    size_t case_count;
    bench_subject subjects[MODEL_SUBJECTS]; ///< Up to the first with no name.
} model;

#define LIST(array) (array), sizeof(array) / sizeof *(array)

// clang-format off
#define MODELS(MODEL) \
    MODEL(epidemic) \
    MODEL(neighbours) \
    MODEL(reynolds) \
    MODEL(schelling) \
    MODEL(wolves)
// clang-format on

#define DECLARE_MODEL(name) extern const model name##_model;
MODELS(DECLARE_MODEL)

#endif
