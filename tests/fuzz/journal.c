// Fuzzes the journal reader: each input is replayed by the same and by an altered program. The
// second checks no hash, so it plays on where the first stops at a divergence.
#include "fuzz/state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int altered = 0; altered < 2; altered++) {
        fuzz_scene scene;
        fuzz_scene_open(&scene, data, size, altered);
        weft_world *world = scene.program.world;
        weft_replay_info info;
        weft_status status = weft_replay_start(world, &scene.from, &info);
        if (status != WEFT_OK) fuzz_scene_check_refusal(&scene, status);
        for (uint64_t calls = 0; status == WEFT_OK && !info.finished; calls++) {
            FUZZ_CHECK(calls <= info.steps);
            status = weft_replay_step(world, 1, &info);
            FUZZ_CHECK(status != WEFT_ERROR_MEMORY);
            FUZZ_CHECK(info.diverged == (status == WEFT_ERROR_DIVERGED));
        }
        FUZZ_CHECK(info.finished && (status != WEFT_OK || info.played == info.steps));
        fuzz_scene_close(&scene);
    }
    return 0;
}
