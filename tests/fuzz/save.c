// Fuzzes the save loader: each input is loaded and imported, into the same and an altered program,
// and loaded with the types that it describes itself.
#include "fuzz/state.h"

static void load_with_no_program(const uint8_t *data, size_t size) {
    fuzz_scene scene;
    fuzz_scene_open(&scene, data, size, true);
    scene.from.allow_loss = true;
    // A description may be one that cannot be registered, such as two fields of one name.
    if (weft_load_types(scene.program.world, &scene.from) == WEFT_OK) {
        weft_status status = weft_load(scene.program.world, &scene.from);
        if (status != WEFT_OK) fuzz_scene_check_refusal(&scene, status);
    }
    fuzz_scene_close(&scene);
}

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
    load_with_no_program(data, size);
    return 0;
}
