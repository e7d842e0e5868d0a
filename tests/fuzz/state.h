// What the fuzz targets for saves and journals share: worlds to read into, and the checks after.
#ifndef TESTS_FUZZ_STATE_H
#define TESTS_FUZZ_STATE_H

#include "fixtures/program.h"
#include "fuzz/fuzz.h"
#include "support/hooks.h"

#include <weft/journal.h>

typedef struct fuzz_scene {
    fixture_program program; ///< If the scene is `altered`, only its world is set.
    test_heap heap;
    test_log log;
    weft_load_desc from; ///< The input, with its checksums repaired.
    uint64_t hash;       ///< Of the world before it is read.
} fuzz_scene;

/// Makes a world that holds a few entities. It is that of the seeds' program or, with `altered`, of
/// a later one in which every type has changed.
void fuzz_scene_open(fuzz_scene *scene, const uint8_t *data, size_t size, bool altered);

/// Checks that a refusal gave one message, for a cause that a file can have, and changed nothing.
void fuzz_scene_check_refusal(fuzz_scene *scene, weft_status status);

/// Checks that the world is sound, that it can be saved, loaded and run, and that nothing leaks.
void fuzz_scene_close(fuzz_scene *scene);

#endif
