// What a save keeps of the file that it replaces, and writes that would raise a signal.
#include "state/saves.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static char folder[] = "/tmp/weft-files-XXXXXX";

static void enter_folder(void) {
    open_twins();
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

// The folder must be empty once these are gone.
static void leave_folder(const char *const *names) {
    for (; *names; names++) cr_assert_eq(remove(*names), 0, "%s", *names);
    cr_assert_eq(rmdir(folder), 0);
    close_twins();
}

#define LEAVE_FOLDER(...) leave_folder((const char *[]){__VA_ARGS__, NULL})

TestSuite(files, .init = enter_folder, .timeout = 120);

typedef enum writer { SAVE, EXPORT, JOURNAL, WRITERS } writer;

static weft_status write_to(const char *path, writer by) {
    weft_save_desc to = {path};
    if (by == SAVE) return weft_save(one.world, &to);
    if (by == EXPORT) return weft_export(one.world, one.everyone, &to);
    weft_status status = weft_record_start(one.world, &(weft_record_desc){to});
    return status == WEFT_OK ? weft_record_stop(one.world) : status;
}

Test(files, a_replaced_file_keeps_its_owner_group_mode_and_attributes) {
    OK(write_to("slot", SAVE));
    // Whatever this process or this disk cannot set is compared as it is.
    (void)!chown("slot", 1234, 4321);
    bool has_attribute = setxattr("slot", "user.note", "kept", 4, 0) == 0;
    cr_assert_eq(chmod("slot", 0664), 0);
    for (writer by = SAVE; by < WRITERS; by++) {
        struct stat before, after;
        cr_assert_eq(stat("slot", &before), 0);
        OK(write_to("slot", by));
        cr_assert_eq(stat("slot", &after), 0);
        cr_assert_neq(after.st_ino, before.st_ino);
        cr_assert(after.st_uid == before.st_uid && after.st_gid == before.st_gid);
        cr_assert_eq(after.st_mode & 0777, 0664);
        cr_assert_eq(getxattr("slot", "user.note", NULL, 0), has_attribute ? 4 : -1);
    }
    LEAVE_FOLDER("slot");
}

Test(files, links_that_lead_to_no_file_stay_and_their_target_is_created) {
    char absolute[64];
    (void)snprintf(absolute, sizeof absolute, "%s/inner/second", folder);
    cr_assert(mkdir("inner", 0700) == 0 && symlink(absolute, "first") == 0 &&
              symlink("target", "inner/second") == 0);
    for (writer by = SAVE; by < WRITERS; by++) {
        struct stat about;
        OK(write_to("first", by));
        cr_assert(lstat("first", &about) == 0 && S_ISLNK(about.st_mode));
        cr_assert(lstat("inner/second", &about) == 0 && S_ISLNK(about.st_mode));
        cr_assert(lstat("inner/target", &about) == 0 && about.st_size > 0);
        cr_assert_eq(unlink("inner/target"), 0);
    }
    cr_assert(symlink("absent/target", "astray") == 0 && symlink("loop", "loop") == 0);
    REFUSED(write_to("astray", SAVE), WEFT_ERROR_SYSTEM, "absent/target");
    REFUSED(write_to("loop", SAVE), WEFT_ERROR_SYSTEM, "loop");
    LEAVE_FOLDER("first", "inner/second", "inner", "astray", "loop");
}

static bool has_signal(int signal, int (*get)(sigset_t *)) {
    sigset_t set;
    cr_assert_eq(get(&set), 0);
    return sigismember(&set, signal);
}

static int get_blocked(sigset_t *set) {
    return pthread_sigmask(SIG_BLOCK, NULL, set);
}

static void step_into_closed_pipe(void) {
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    OK(weft_record_start(one.world, &(weft_record_desc){{"pipe"}}));
    close(reader);
    REFUSED(weft_step(one.world, 0), WEFT_ERROR_SYSTEM, "Broken pipe");
    cr_assert_eq(weft_record_stop(one.world), WEFT_ERROR_SYSTEM);
}

Test(files, a_closed_pipe_is_an_error_and_leaves_the_hosts_signals_as_they_were) {
    cr_assert(mkfifo("pipe", 0600) == 0 && signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    step_into_closed_pipe();
    cr_assert_not(has_signal(SIGPIPE, get_blocked) || has_signal(SIGPIPE, sigpending));

    sigset_t set;
    int taken;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    cr_assert(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && raise(SIGPIPE) == 0);
    step_into_closed_pipe();
    cr_assert(has_signal(SIGPIPE, get_blocked) && has_signal(SIGPIPE, sigpending));
    sigwait(&set, &taken);
    LEAVE_FOLDER("pipe");
}

Test(files, a_limit_on_the_size_of_files_is_an_error) {
    struct rlimit before;
    OK(write_to("slot", SAVE));
    cr_assert(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_DFL) != SIG_ERR);
    for (writer by = SAVE; by < WRITERS; by++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, before.rlim_max});
        weft_status status = write_to("slot", by);
        setrlimit(RLIMIT_FSIZE, &before);
        REFUSED(status, WEFT_ERROR_SYSTEM, "too large");
    }
    OK(weft_load(two.world, &(weft_load_desc){"slot"}));
    LEAVE_FOLDER("slot");
}
