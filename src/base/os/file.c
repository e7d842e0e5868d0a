// Writing a file beside the one that it replaces, and renaming it into place.
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Names are taken by other threads of this process, or were left by a killed one with the same id.
enum { NAMES_TO_TRY = 10000 };

const char *wf_error_text(int error, char *room, size_t size) {
#ifdef __GLIBC__
    return strerror_r(error, room, size);
#else
    return strerror_r(error, room, size) == 0 ? room : "unknown error";
#endif
}

// The length of the part of a path that names its folder, with the slash.
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool open_temporary(wf_file *file) {
    for (int attempt = 0; attempt < NAMES_TO_TRY; attempt++) {
        int length = snprintf(file->temporary, PATH_MAX, "%.*s.weft-%ld-%d.tmp",
                              folder_length(file->path), file->path, (long)getpid(), attempt);
        if (length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0) return true;
        if (errno != EEXIST) break;
    }
    file->temporary[0] = 0;
    return false;
}

bool wf_file_create(wf_file *file, const char *path) {
    file->descriptor = -1;
    file->temporary[0] = 0;
    if (snprintf(file->path, PATH_MAX, "%s", path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path)) return false;
    file->regular = !exists || S_ISREG(old.st_mode);
    if (!file->regular) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file->descriptor >= 0;
    }
    // A rename would replace a symbolic link instead of its target, and a read-only file too.
    if (exists && (access(path, W_OK) != 0 || !realpath(path, file->path))) return false;
    if (!open_temporary(file)) return false;
    if (exists) (void)fchmod(file->descriptor, old.st_mode & 0777); // not every disk has modes
    return true;
}

bool wf_file_write(const wf_file *file, const char *data, size_t size) {
    while (size > 0) {
        ssize_t written = write(file->descriptor, data, size);
        if (written < 0 && errno == EINTR) continue;
        if (written == 0) errno = ENOSPC;
        if (written <= 0) return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

bool wf_file_publish(wf_file *file) {
    if (!file->regular) return true;
    if (fsync(file->descriptor) != 0) return false;
    if (!file->temporary[0]) return true;
    if (rename(file->temporary, file->path) != 0) return false;
    // If the folder cannot be synced, a power cut brings back the old file, which is whole too.
    int length = folder_length(file->temporary);
    file->temporary[length] = 0;
    int folder = open(length > 0 ? file->temporary : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    file->temporary[0] = 0;
    if (folder >= 0) {
        (void)fsync(folder);
        (void)close(folder);
    }
    return true;
}

bool wf_file_cut(const wf_file *file, uint64_t size) {
    return ftruncate(file->descriptor, (off_t)size) == 0 &&
           lseek(file->descriptor, (off_t)size, SEEK_SET) >= 0;
}

bool wf_file_close(wf_file *file) {
    if (file->descriptor < 0) return true;
    if (file->temporary[0]) (void)unlink(file->temporary);
    int result = close(file->descriptor);
    file->descriptor = -1;
    return result == 0 || errno == EINTR;
}
