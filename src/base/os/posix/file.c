// Files, on POSIX.
#include "base/os/file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#if defined(__linux__)
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <sys/acl.h>
#endif

enum {
    NAMES_TO_TRY = 10000,       // other threads take names, and a killed process may have left some
    MOST_LINKS = 40,            // as in Linux
    LARGEST_TRANSFER = 1 << 30, // macOS refuses a read or a write of 2 GiB
};

_Static_assert(sizeof(off_t) == 8, "files may pass 2 GiB: compile with -D_FILE_OFFSET_BITS=64");
_Static_assert(PATH_MAX <= WF_PATH_SIZE, "realpath needs this much room");

const char *wf_file_error_text(wf_file_error error, char *room, size_t size) {
#ifdef __GLIBC__
    return strerror_r(error, room, size);
#else
    return strerror_r(error, room, size) == 0 ? room : "unknown error";
#endif
}

static int descriptor_of(const wf_file *file) {
    assert(file->open);
    return (int)file->handle;
}

static wf_file_error open_as(wf_file *file, const char *path, int flags, mode_t mode) {
    int descriptor;
    do descriptor = open(path, flags | O_CLOEXEC, mode);
    while (descriptor < 0 && errno == EINTR);
    *file = (wf_file){descriptor, descriptor >= 0};
    if (!file->open) return errno;
#ifdef F_SETNOSIGPIPE
    // macOS sends that signal to the process, so the writing thread cannot block it.
    (void)fcntl(descriptor, F_SETNOSIGPIPE, 1);
#endif
    return 0;
}

wf_file_error wf_file_open(wf_file *file, const char *path) {
    return open_as(file, path, O_RDONLY, 0);
}

static size_t one_transfer(size_t size) {
    return size < LARGEST_TRANSFER ? size : LARGEST_TRANSFER;
}

wf_file_error wf_file_read(const wf_file *file, char *data, size_t capacity, size_t *size) {
    assert(capacity > 0);
    ssize_t got;
    do got = read(descriptor_of(file), data, one_transfer(capacity));
    while (got < 0 && errno == EINTR);
    *size = got < 0 ? 0 : (size_t)got;
    return got < 0 ? errno : 0;
}

wf_file_error wf_file_close(wf_file *file) {
    if (!file->open) return 0;
    int result = close(descriptor_of(file));
    file->open = false;
    return result == 0 || errno == EINTR ? 0 : errno;
}

// The length of the part of a path that names its folder, with the slash.
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

// Follows links that lead to no file, as far as the name that is to be created.
static wf_file_error follow_dangling_links(char path[WF_PATH_SIZE]) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[WF_PATH_SIZE];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0) return 0;
        size_t start = target[0] == '/' ? 0 : (size_t)folder_length(path);
        if (start + (size_t)length >= WF_PATH_SIZE) return ENAMETOOLONG;
        memcpy(path + start, target, (size_t)length);
        path[start + (size_t)length] = 0;
    }
    return ELOOP;
}

static wf_file_error open_temporary(wf_new_file *file, mode_t mode) {
    wf_file_error error = EEXIST;
    for (int attempt = 0; error == EEXIST && attempt < NAMES_TO_TRY; attempt++) {
        int length = snprintf(file->temporary, WF_PATH_SIZE, "%.*s.weft-%ld-%d.tmp",
                              folder_length(file->path), file->path, (long)getpid(), attempt);
        error = length >= WF_PATH_SIZE
                    ? ENAMETOOLONG
                    : open_as(&file->file, file->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
    }
    if (error) file->temporary[0] = 0;
    return error;
}

// The access control list, the security label and the user's own attributes. The others describe
// the old content, or give it privileges.
static void copy_attributes(const char *from, int to) {
#ifdef __linux__
    static const char acl[] = "system.posix_acl_access";
    char names[4096], value[4096];
    (void)fremovexattr(to, acl); // it may have inherited one from its folder
    ssize_t length = listxattr(from, names, sizeof names);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        if (strncmp(name, "user.", 5) != 0 && strcmp(name, acl) != 0 &&
            strcmp(name, "security.selinux") != 0)
            continue;
        ssize_t size = getxattr(from, name, value, sizeof value);
        if (size >= 0) (void)fsetxattr(to, name, value, (size_t)size, 0);
    }
#elif defined(__APPLE__)
    acl_t list = acl_get_file(from, ACL_TYPE_EXTENDED);
    if (!list) return;
    (void)acl_set_fd(to, list);
    acl_free(list);
#else
    (void)from, (void)to;
#endif
}

// Each call may be refused: not every disk has owners or modes, and only a privileged process may
// give a file away. Any may still choose one of its own groups.
static void copy_identity(const wf_new_file *file, const struct stat *old) {
    int descriptor = descriptor_of(&file->file);
    bool same_group = fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    copy_attributes(file->path, descriptor);
    mode_t mode = old->st_mode & 0777;
    // Another group gets no more than everybody had.
    if (!same_group) mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    (void)fchmod(descriptor, mode);
    (void)!fchown(descriptor, old->st_uid, (gid_t)-1);
}

static bool may_signal(const wf_new_file *file) {
#ifdef __EMSCRIPTEN__
    return (void)file, false;
#else
    struct rlimit limit;
    return !file->regular || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
           limit.rlim_cur != RLIM_INFINITY;
#endif
}

wf_file_error wf_new_file_create(wf_new_file *file, const char *path) {
    file->file = (wf_file){0};
    file->temporary[0] = 0;
    if (snprintf(file->path, WF_PATH_SIZE, "%s", path) >= WF_PATH_SIZE) return ENAMETOOLONG;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path)) return errno;
    file->regular = !exists || S_ISREG(old.st_mode);
    file->may_signal = may_signal(file);
    if (!file->regular) return open_as(&file->file, path, O_WRONLY, 0);
    // A rename would replace a symbolic link instead of its target, and a read-only file too.
    if (!exists) {
        wf_file_error error = follow_dangling_links(file->path);
        return error ? error : open_temporary(file, 0666);
    }
    if (access(path, W_OK) != 0 || !realpath(path, file->path)) return errno;
    wf_file_error error = open_temporary(file, 0600);
    if (!error) copy_identity(file, &old);
    return error;
}

static wf_file_error write_all(int descriptor, const char *data, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, data, one_transfer(size));
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return written == 0 ? ENOSPC : errno;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

// A closed pipe raises SIGPIPE in the writing thread, and a limit on file sizes SIGXFSZ. Their
// handlers are the host's, so this blocks them, and then takes whichever the write has raised.
static wf_file_error write_without_signals(int descriptor, const char *data, size_t size) {
    static const int signals[] = {SIGPIPE, SIGXFSZ};
    sigset_t blocked, outer, before, after;
    sigemptyset(&blocked);
    for (int i = 0; i < 2; i++) sigaddset(&blocked, signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &outer);
    sigpending(&before);
    wf_file_error error = write_all(descriptor, data, size);
    for (int i = 0; error && i < 2; i++) {
        sigpending(&after);
        if (!sigismember(&after, signals[i]) || sigismember(&before, signals[i])) continue;
        int taken;
        sigemptyset(&blocked);
        sigaddset(&blocked, signals[i]);
        sigwait(&blocked, &taken);
    }
    pthread_sigmask(SIG_SETMASK, &outer, NULL);
    return error;
}

wf_file_error wf_new_file_write(const wf_new_file *file, const char *data, size_t size) {
    return (file->may_signal ? write_without_signals : write_all)(descriptor_of(&file->file), data,
                                                                  size);
}

static bool reaches_disk(const wf_file *file) {
#ifdef F_FULLFSYNC
    // On macOS, fsync leaves the bytes in the drive's cache. Not every file system has this.
    if (fcntl(descriptor_of(file), F_FULLFSYNC) == 0) return true;
#endif
    return fsync(descriptor_of(file)) == 0;
}

wf_file_error wf_new_file_publish(wf_new_file *file) {
    if (!file->regular) return 0;
    if (!reaches_disk(&file->file)) return errno;
    if (!file->temporary[0]) return 0;
    if (rename(file->temporary, file->path) != 0) return errno;
    // If the folder cannot be synced, a power cut brings back the old file, which is whole too.
    int length = folder_length(file->temporary);
    file->temporary[length] = 0;
    wf_file folder;
    if (!open_as(&folder, length > 0 ? file->temporary : ".", O_RDONLY | O_DIRECTORY, 0))
        (void)reaches_disk(&folder);
    (void)wf_file_close(&folder);
    file->temporary[0] = 0;
    return 0;
}

wf_file_error wf_new_file_cut(const wf_new_file *file, uint64_t size) {
    assert(file->regular);
#ifdef __EMSCRIPTEN__
    if (size > INT32_MAX) return EFBIG; // its ftruncate would end the program
#endif
    int descriptor = descriptor_of(&file->file);
    bool cut =
        ftruncate(descriptor, (off_t)size) == 0 && lseek(descriptor, (off_t)size, SEEK_SET) >= 0;
    return cut ? 0 : errno;
}

wf_file_error wf_new_file_close(wf_new_file *file) {
    bool unpublished = file->file.open && file->temporary[0];
    wf_file_error error = wf_file_close(&file->file);
    if (unpublished) (void)unlink(file->temporary);
    return error;
}
