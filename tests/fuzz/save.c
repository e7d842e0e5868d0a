// Fuzzes the save loader: each input is loaded and imported, into the same and an altered program.
#include "fuzz/state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int way = 0; way < 4; way++) {
        bool altered = way % 2, importing = way / 2;
        fuzz_scene scene;
        fuzz_scene_open(&scene, data, size, altered);
        weft_world *world = scene.program.world;
        weft_import_desc import = {scene.from, .parent = {altered ? 1ULL << 32 | 1 : 0}};
        weft_status status =
            importing ? weft_import(world, &import, NULL) : weft_load(world, &scene.from);
        if (status != WEFT_OK) fuzz_scene_check_refusal(&scene, status);
        fuzz_scene_close(&scene);
    }
    return 0;
}
