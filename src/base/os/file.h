// Files that replace an older one in one go. Each call that fails leaves the cause in errno.
#ifndef WF_BASE_OS_FILE_H
#define WF_BASE_OS_FILE_H

#include <limits.h>
#include <weft/base.h>

typedef struct wf_file {
    int descriptor; // -1 once closed
    bool regular;   // a pipe or a device is written in place, and cannot be cut
    char path[PATH_MAX];
    char temporary[PATH_MAX]; // where the bytes go until they are published; empty after that
} wf_file;

/// On failure nothing is left to close.
bool wf_file_create(wf_file *file, const char *path);
bool wf_file_write(const wf_file *file, const char *data, size_t size);

/// Puts what has been written on the disk, and then under its name. Writing may go on.
bool wf_file_publish(wf_file *file);

/// Drops all but the first `size` bytes of a regular file.
bool wf_file_cut(const wf_file *file, uint64_t size);

/// Removes the file unless it has been published.
bool wf_file_close(wf_file *file);

/// The words for an errno value, which may be in `room`.
const char *wf_error_text(int error, char *room, size_t size);

#endif
