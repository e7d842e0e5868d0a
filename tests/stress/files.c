// What every system's files must do: any name, a replacement in one go, and sizes past 4 GiB.
// It works in a new folder of the current one.
#include "base/os/file.h"
#include "support/full_world.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <weft/journal.h>

// Outside Windows's code pages, and outside 16 bits. The bytes are those of "żółw-亀-🐢".
#define FOREIGN_NAME "\xC5\xBC\xC3\xB3\xC5\x82w-\xE4\xBA\x80-\xF0\x9F\x90\xA2"

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

static test_log errors;
static full_world writer, reader;
static char folder[64], path[512];

static void set_up(uint64_t seed, const char *name) {
    weft_world_desc desc = {.threads = 1, .logger = test_log_logger(&errors)};
    STRESS_CHECK(full_world_create(&writer, &desc, false));
    STRESS_CHECK(full_world_create(&reader, &desc, true));
    STRESS_CHECK(full_world_populate(&writer, seed, 50) == WEFT_OK);
    uint64_t number = seed;
    do snprintf(folder, sizeof folder, "weft-files-%" PRIx64, number++);
    while (mkdir(folder, 0700) != 0 && number - seed < 1000);
    snprintf(path, sizeof path, "%s/%s", folder, name);
}

static void remove_file(void) {
#ifdef _WIN32
    // The name that Windows has for it, spelled without Weft's help.
    wchar_t wide[512];
    swprintf(wide, 512, L"%s/\u017C\u00F3\u0142w-\u4E80-\U0001F422", folder);
    if (strstr(path, FOREIGN_NAME)) STRESS_CHECK(_wremove(wide) == 0);
    if (strstr(path, FOREIGN_NAME)) return;
#endif
    STRESS_CHECK(remove(path) == 0);
}

// The folder must then be empty, so no temporary is left.
static void tear_down(void) {
    remove_file();
    STRESS_CHECK(rmdir(folder) == 0);
    STRESS_CHECK(full_world_destroy(&writer) && full_world_destroy(&reader) && errors.count == 0);
}

static weft_status save(const char *to) {
    return weft_save(writer.world, &(weft_save_desc){to});
}

static uint64_t hash_of_file(void) {
    STRESS_CHECK(weft_load(reader.world, &(weft_load_desc){path}) == WEFT_OK);
    return weft_world_hash(reader.world);
}

static void replacing(uint64_t seed) {
    set_up(seed, FOREIGN_NAME);
    for (int i = 0; i < 3; i++) {
        STRESS_CHECK(full_world_step(&writer, seed) == WEFT_OK && save(path) == WEFT_OK);
        STRESS_CHECK(hash_of_file() == weft_world_hash(writer.world));
    }
    // Until it is published, a new file leaves the old one whole.
    wf_new_file file;
    STRESS_CHECK(!wf_new_file_create(&file, path) && !wf_new_file_write(&file, "x", 1));
    STRESS_CHECK(hash_of_file() == weft_world_hash(writer.world) && !wf_new_file_close(&file));
    STRESS_CHECK(hash_of_file() == weft_world_hash(writer.world));
    tear_down();
}

static void refusals(uint64_t seed) {
    set_up(seed, "slot");
    static char other[2 * WF_PATH_SIZE];
    snprintf(other, sizeof other, "%s/absent/slot", folder);
    const char *const unusable[] = {other, folder, ""};
    for (int i = 0; i < 4; i++) {
        if (i == 3) memset(other, 'a', sizeof other - 1);
        STRESS_CHECK(save(unusable[i % 3]) == WEFT_ERROR_SYSTEM);
        STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_SYSTEM, "cannot write"));
        STRESS_CHECK(weft_load(reader.world, &(weft_load_desc){unusable[i % 3]}) != WEFT_OK);
        STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_SYSTEM, "cannot read"));
    }
    memset(other, 0, sizeof other);
    STRESS_CHECK(save(path) == WEFT_OK);
    tear_down();
}

// A journal is renamed while it is open, cut by a restore, and read while it is being written.
static void journal(uint64_t seed) {
    set_up(seed, "journal");
    weft_world *world = writer.world;
    STRESS_CHECK(save(path) == WEFT_OK);
    STRESS_CHECK(weft_record_start(world, &(weft_record_desc){{path}, 1}) == WEFT_OK);
    weft_snapshot moment = weft_snapshot_create(world);
    STRESS_CHECK(!weft_step(world, 0.02F) && !weft_snapshot_take(world, moment));
    for (int i = 0; i < 3; i++) STRESS_CHECK(!weft_step(world, 0.03F));
    STRESS_CHECK(!weft_snapshot_restore(world, moment) && !weft_step(world, 0.01F));

    weft_replay_info info;
    STRESS_CHECK(!weft_replay_start(reader.world, &(weft_load_desc){path}, &info));
    STRESS_CHECK(!weft_replay_step(reader.world, UINT64_MAX, &info) && info.played == 2);
    STRESS_CHECK(weft_world_hash(reader.world) == weft_world_hash(world));
    STRESS_CHECK(!weft_record_stop(world));
    tear_down();
}

// Past the 260 characters that Windows takes without a prefix.
static void long_path(uint64_t seed) {
    char name[251] = {0};
    set_up(seed, memset(name, 'n', sizeof name - 1));
    STRESS_CHECK(save(path) == WEFT_OK && save(path) == WEFT_OK);
    STRESS_CHECK(hash_of_file() == weft_world_hash(writer.world));
    STRESS_CHECK(chdir(folder) == 0 && rename(name, "short") == 0 && chdir("..") == 0);
    snprintf(path, sizeof path, "%s/short", folder);
    tear_down();
}

// Cutting a file beyond its end leaves a hole, which on most disks takes no room.
static void large_offsets(uint64_t seed) {
    uint64_t offset = UINT64_C(5) << 30;
    set_up(seed, "large");
    wf_new_file file;
    STRESS_CHECK(!wf_new_file_create(&file, path) && !wf_new_file_publish(&file));
#ifdef __EMSCRIPTEN__
    STRESS_CHECK(wf_new_file_cut(&file, offset) == EFBIG);
    offset = 1 << 20;
#endif
    STRESS_CHECK(!wf_new_file_cut(&file, offset) && !wf_new_file_write(&file, "\n\x1A", 2));
    STRESS_CHECK(!wf_new_file_close(&file));
    struct stat about;
    STRESS_CHECK(stat(path, &about) == 0 && (uint64_t)about.st_size == offset + 2);
    tear_down();
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {
        {"replacing", replacing, 1}, {"refusals", refusals, 1},           {"journal", journal, 1},
        {"long-path", long_path, 1}, {"large-offsets", large_offsets, 1},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
