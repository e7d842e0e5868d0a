// Fuzzes the loading of scenes. One that is refused must change nothing, and one that is accepted
// must come back the same from being written and read.
#include "addons/scene/stage.h"
#include "fuzz/fuzz.h"
#include "support/validate.h"

#include <string.h>

/// So that inputs can refer to entities, and copy prefabs, that are in the world already.
static const char earlier[] =
    "{\"prefabs\": [{\"name\": \"old\", \"components\": {\"Aim\": {\"at\": \"part\"}, \"Note\": "
    "{\"saved\": \"61\"}}, \"children\": [{\"name\": \"part\", \"links\": {\"Knows\": "
    "\"old\"}}]}]}";

static void check_round_trip(stage *first) {
    stage second;
    stage_open(&second);
    FUZZ_CHECK(stage_write(first, (weft_query){0}));
    FUZZ_CHECK(stage_load(&second, first->text) == WEFT_OK);
    FUZZ_CHECK(stage_write(&second, (weft_query){0}) && strcmp(first->text, second.text) == 0);
    FUZZ_CHECK(stage_close(&second));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stage s;
    stage_open(&s);
    FUZZ_CHECK(stage_load(&s, earlier) == WEFT_OK);
    uint64_t before = weft_world_hash(s.world);
    weft_scene_load_desc desc = {.text = size > 0 ? (const char *)data : "",
                                 .size = size,
                                 .max_entities = 500,
                                 .max_bytes = 1 << 15};
    weft_status status = weft_scene_load(s.world, &desc, NULL);
    FUZZ_CHECK(!validate_world(s.world));
    FUZZ_CHECK(s.log.count == (status != WEFT_OK));
    if (status == WEFT_OK) {
        check_round_trip(&s);
    } else {
        FUZZ_CHECK(s.log.status == status && weft_world_hash(s.world) == before);
        FUZZ_CHECK(strncmp(s.log.message, "scene:", 6) == 0 && !strchr(s.log.message, '\n'));
    }
    FUZZ_CHECK(stage_close(&s));
    return 0;
}
