// Any text, as a script and then line by line: no crash, a line that fails changes nothing, and
// the journal of it all replays.
#include "fuzz/fuzz.h"
#include "support/full_world.h"
#include "support/hooks.h"

#include <string.h>
#include <weft/console.h>
#include <weft/journal.h>
#include <weft/snapshot.h>

enum { MOST_STEPS = 6 };

typedef struct {
    char text[5];
    bool flag;
    int16_t numbers[3];
} Note;

static bool check_answer(const void *data, size_t size, void *user) {
    (void)user;
    for (const unsigned char *c = data; size > 0; size--, c++) FUZZ_CHECK(*c >= ' ' || *c == '\n');
    return true;
}

static bool step(weft_world *world, void *tries) {
    return ++*(uint32_t *)tries <= MOST_STEPS && weft_step(world, 1.0F / 60) == WEFT_OK;
}

static void run_lines(weft_world *world, weft_console *console, char *text, const test_log *log,
                      const uint32_t *tries) {
    for (char *line; (line = strsep(&text, "\n"));) {
        uint64_t hash = weft_world_hash(world);
        uint32_t errors = log->count, tried = *tries;
        bool failed = weft_console_run(console, line) != WEFT_OK;
        FUZZ_CHECK(failed == (log->count > errors));
        // A `step` line may fail after some steps, or after kept lines have come due.
        if (failed && *tries == tried && !strcasestr(line, "step") && !strchr(line, '\\'))
            FUZZ_CHECK(weft_world_hash(world) == hash);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_log log = {0};
    full_world scene;
    FUZZ_CHECK(full_world_create(
        &scene, &(weft_world_desc){.threads = 1, .logger = test_log_logger(&log)}, false));
    weft_world *world = scene.world;
    weft_component note = WEFT_COMPONENT(world, Note,
                                         .fields = {WEFT_FIELD(Note, text, WEFT_CHAR),
                                                    WEFT_FIELD(Note, flag, WEFT_BOOL),
                                                    WEFT_FIELD(Note, numbers, WEFT_I16)});
    FUZZ_CHECK(weft_singleton_set(world, note, NULL, 0) == WEFT_OK);
    FUZZ_CHECK(full_world_populate(&scene, 1, 16) == WEFT_OK);
    FUZZ_CHECK(weft_set(world, (weft_entity){1ULL << 32 | 2}, scene.trail, (FullTrail[3]){0},
                        sizeof(FullTrail[3])) == WEFT_OK);
    weft_blob journal = {0};
    FUZZ_CHECK(weft_record_start(world, &(weft_record_desc){{.blob = &journal}}) == WEFT_OK);

    uint32_t tries = 0;
    weft_console *console = weft_console_create(
        world,
        &(weft_console_desc){{check_answer}, .step = step, .user = &tries, .no_files = true});
    if (weft_console_script(console, "fuzz", (const char *)data, size) != WEFT_OK)
        FUZZ_CHECK(weft_console_inspect(console).waiting == 0);
    while (weft_console_poll(console) != WEFT_OK) continue;
    char *text = strndup(size ? (const char *)data : "", size);
    run_lines(world, console, text, &log, &tries);
    free(text);
    weft_console_destroy(console);

    uint64_t hash = weft_world_hash(world);
    FUZZ_CHECK(weft_record_stop(world) == WEFT_OK);
    FUZZ_CHECK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, journal.size},
                                 NULL) == WEFT_OK);
    FUZZ_CHECK(weft_replay_step(world, UINT64_MAX, NULL) == WEFT_OK);
    FUZZ_CHECK(weft_world_hash(world) == hash);
    weft_blob_free(&journal);
    FUZZ_CHECK(full_world_destroy(&scene));
    return 0;
}
