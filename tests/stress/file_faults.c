// Saves and journals in files, when the system's reads and writes are short, are interrupted or
// fail, and when the process is killed. The linker sends the library's calls here.
#include "support/full_world.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/journal.h>

enum { LONGEST_TRANSFER = 3000, STEPS = 6 };

static struct {
    bool on, kills;
    uint32_t calls, fail_call;
    uint64_t random;
} faults;

// True if this call is the one that fails.
static bool strikes(int error) {
    if (!faults.on || ++faults.calls != faults.fail_call) return false;
    if (faults.kills) raise(SIGKILL);
    errno = error;
    return true;
}

// Shortens a transfer, or says that it fails or is interrupted.
static bool disturbs(size_t *size, int error) {
    if (!faults.on) return false;
    if (stress_below(&faults.random, 4) == 0) {
        errno = EINTR;
        return true;
    }
    size_t most = 1 + stress_below(&faults.random, LONGEST_TRANSFER);
    if (*size > most) *size = most;
    return strikes(error);
}

ssize_t __real_read(int file, void *data, size_t size);
ssize_t __real_write(int file, const void *data, size_t size);
int __real_rename(const char *from, const char *to);

ssize_t __wrap_read(int file, void *data, size_t size) {
    return disturbs(&size, EIO) ? -1 : __real_read(file, data, size);
}

ssize_t __wrap_write(int file, const void *data, size_t size) {
    return disturbs(&size, ENOSPC) ? -1 : __real_write(file, data, size);
}

// No test here outlives the page cache, so none waits for the disk. A folder's sync may fail
// freely.
int __wrap_fsync(int file) {
    struct stat about;
    return fstat(file, &about) == 0 && S_ISREG(about.st_mode) && strikes(ENOSPC) ? -1 : 0;
}

int __wrap_rename(const char *from, const char *to) {
    return strikes(ENOSPC) ? -1 : __real_rename(from, to);
}

static test_heap heap;
static test_log errors;
static full_world writer, reader;
static char folder[32], path[64];

static void arm(uint32_t nth, bool kills, uint64_t seed) {
    faults.on = true;
    faults.kills = kills;
    faults.calls = 0;
    faults.fail_call = nth;
    faults.random = seed;
}

// True if the fault came to pass.
static bool disarm(void) {
    faults.on = false;
    return faults.calls >= faults.fail_call;
}

// Removes every file in the folder but the one at `path`, and returns how many.
static uint32_t remove_litter(void) {
    DIR *listing = opendir(folder);
    uint32_t count = 0;
    STRESS_CHECK(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_type != DT_DIR && strcmp(entry->d_name, "slot") != 0)
            count += unlinkat(dirfd(listing), entry->d_name, 0) == 0;
    closedir(listing);
    return count;
}

// Leaves a save at `path`, returns its hash, and moves the writer on.
static uint64_t set_up(uint64_t seed) {
    weft_world_desc desc = {
        .threads = 1, .allocator = test_heap_allocator(&heap), .logger = test_log_logger(&errors)};
    STRESS_CHECK(full_world_create(&writer, &desc, false) &&
                 full_world_create(&reader, &desc, true));
    STRESS_CHECK(full_world_populate(&writer, seed, 50) == WEFT_OK);
    STRESS_CHECK(weft_bulk_destroy(writer.world, writer.embers) == WEFT_OK);
    snprintf(folder, sizeof folder, "/tmp/weft-faults-XXXXXX");
    STRESS_CHECK(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/slot", folder);
    STRESS_CHECK(weft_save(writer.world, &(weft_save_desc){path}) == WEFT_OK);
    uint64_t hash = weft_world_hash(writer.world);
    STRESS_CHECK(weft_step(writer.world, 0.02F) == WEFT_OK);
    return hash;
}

static void tear_down(void) {
    STRESS_CHECK(unlink(path) == 0 && rmdir(folder) == 0);
    STRESS_CHECK(full_world_destroy(&writer) && full_world_destroy(&reader));
    STRESS_CHECK(heap.live_blocks == 0 && errors.count == 0);
}

static uint64_t hash_of_file(void) {
    STRESS_CHECK(weft_load(reader.world, &(weft_load_desc){path}) == WEFT_OK);
    return weft_world_hash(reader.world);
}

static weft_status save(void) {
    return weft_save(writer.world, &(weft_save_desc){path});
}

static weft_status export(void) {
    return weft_export(writer.world, writer.everyone, &(weft_save_desc){path});
}

static weft_status start_recording(void) {
    return weft_record_start(writer.world, &(weft_record_desc){{path}, 2});
}

static weft_status load(void) {
    return weft_load(reader.world, &(weft_load_desc){path});
}

static weft_status import(void) {
    return weft_import(reader.world, &(weft_import_desc){{path}}, NULL);
}

static weft_status start_replay(void) {
    return weft_replay_start(reader.world, &(weft_load_desc){path}, NULL);
}

// Fails each system call of writing one kind of file, and then each of reading it.
static void fail_each_call(uint64_t seed, weft_status (*put)(void), weft_status (*get)(void)) {
    uint64_t old = set_up(seed);
    uint32_t nth = 1;
    int first_free = dup(STDIN_FILENO);
    close(first_free);
    for (;; nth++) {
        arm(nth, false, seed);
        weft_status status = put();
        if (!disarm()) break;
        STRESS_CHECK(test_log_take(&errors, status, "slot: No space left"));
        STRESS_CHECK(status == WEFT_ERROR_SYSTEM && remove_litter() == 0 && hash_of_file() == old);
    }
    STRESS_CHECK(nth > 3);
    if (put == start_recording) STRESS_CHECK(weft_record_stop(writer.world) == WEFT_OK);
    uint32_t entities = weft_world_inspect(reader.world).entities;
    for (nth = 1;; nth++) {
        arm(nth, false, seed);
        weft_status status = get();
        if (!disarm()) break;
        char expected[64];
        snprintf(expected, sizeof expected, "slot: %s", strerror(EIO));
        STRESS_CHECK(test_log_take(&errors, status, expected));
        STRESS_CHECK(status == WEFT_ERROR_SYSTEM && weft_world_shrink(reader.world) == WEFT_OK);
        STRESS_CHECK(weft_world_hash(reader.world) == old);
    }
    STRESS_CHECK(nth > 2);
    if (get == import)
        STRESS_CHECK(weft_world_inspect(reader.world).entities ==
                     entities + weft_world_inspect(writer.world).entities);
    else
        STRESS_CHECK(full_world_checksum(&reader) == full_world_checksum(&writer));
    int next_free = dup(STDIN_FILENO);
    close(next_free);
    STRESS_CHECK(next_free == first_free);
    tear_down();
}

static void failed_calls(uint64_t seed) {
    fail_each_call(seed, save, load);
    fail_each_call(seed, export, import);
    fail_each_call(seed, start_recording, start_replay);
}

// Runs `work` in a child that is killed at its nth system call. False if it made fewer.
static bool is_killed_at(uint32_t nth, uint64_t seed, weft_status (*work)(void)) {
    pid_t child = fork();
    STRESS_CHECK(child >= 0);
    if (child == 0) {
        arm(nth, true, seed);
        _exit(work() != WEFT_OK);
    }
    int result;
    STRESS_CHECK(waitpid(child, &result, 0) == child);
    STRESS_CHECK(result == 0 || (WIFSIGNALED(result) && WTERMSIG(result) == SIGKILL));
    return result != 0;
}

static void killed_save(uint64_t seed) {
    uint64_t old = set_up(seed);
    uint32_t nth = 1;
    for (; is_killed_at(nth, seed, save); nth++)
        STRESS_CHECK(hash_of_file() == old && remove_litter() == 1);
    STRESS_CHECK(nth > 3 && hash_of_file() == weft_world_hash(writer.world));
    tear_down();
}

static weft_status record_steps(void) {
    weft_status status = start_recording();
    for (int i = 0; status == WEFT_OK && i < STEPS; i++) status = weft_step(writer.world, 0.02F);
    return status == WEFT_OK ? weft_record_stop(writer.world) : status;
}

// Until the journal takes the old save's place, that is whole. After, each step that ended is
// there.
static void killed_recording(uint64_t seed) {
    uint64_t old = set_up(seed), played = 0;
    for (uint32_t nth = 1; is_killed_at(nth, seed, record_steps); nth++) {
        if (remove_litter() == 1) {
            STRESS_CHECK(hash_of_file() == old);
            continue;
        }
        weft_replay_info info;
        STRESS_CHECK(start_replay() == WEFT_OK);
        STRESS_CHECK(weft_replay_step(reader.world, UINT64_MAX, &info) == WEFT_OK);
        STRESS_CHECK(info.played == played || info.played == played + 1);
        played = info.played;
    }
    STRESS_CHECK(played == STEPS);
    tear_down();
}

// Here the kernel itself takes a part of a write and refuses the rest.
static void full_quota(uint64_t seed) {
    uint64_t old = set_up(seed);
    struct rlimit before;
    STRESS_CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){stress_below(&seed, 2000), before.rlim_max});
    weft_status status = save();
    setrlimit(RLIMIT_FSIZE, &before);
    STRESS_CHECK(status == WEFT_ERROR_SYSTEM && test_log_take(&errors, status, "File too large"));
    STRESS_CHECK(remove_litter() == 0 && hash_of_file() == old);
    tear_down();
}

static void links_modes_and_missing_folders(uint64_t seed) {
    set_up(seed);
    char other[80];
    struct stat about;
    snprintf(other, sizeof other, "%s/link", folder);
    STRESS_CHECK(symlink("slot", other) == 0 && chmod(path, 0640) == 0);
    STRESS_CHECK(weft_save(writer.world, &(weft_save_desc){other}) == WEFT_OK);
    STRESS_CHECK(lstat(other, &about) == 0 && S_ISLNK(about.st_mode) && remove_litter() == 1);
    STRESS_CHECK(stat(path, &about) == 0 && (about.st_mode & 0777) == 0640);
    STRESS_CHECK(hash_of_file() == weft_world_hash(writer.world));
    snprintf(other, sizeof other, "%s/absent/slot", folder);
    STRESS_CHECK(weft_save(writer.world, &(weft_save_desc){other}) == WEFT_ERROR_SYSTEM);
    STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_SYSTEM, "absent/slot: No such file"));
    STRESS_CHECK(weft_save(writer.world, &(weft_save_desc){folder}) == WEFT_ERROR_SYSTEM);
    STRESS_CHECK(test_log_take(&errors, WEFT_ERROR_SYSTEM, "Is a directory"));
    tear_down();
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {
        {"failed-calls", failed_calls, 2},
        {"killed-save", killed_save, 1},
        {"killed-recording", killed_recording, 1},
        {"full-quota", full_quota, 2},
        {"paths", links_modes_and_missing_folders, 1},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof scenarios[0], argc, argv);
}
