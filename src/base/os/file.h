// Reading files, and writing files that replace an older one in one go.
//
// No caller sees a descriptor, errno or the syntax of a path, so each system has one file.c.
// Paths are UTF-8, and bytes are never translated. No call ends the process by a signal.
#ifndef WF_BASE_OS_FILE_H
#define WF_BASE_OS_FILE_H

#include <weft/base.h>

enum { WF_PATH_SIZE = 4096 };

/// The system's own code for a failure. Zero is success.
typedef int32_t wf_file_error;

/// The words for a failure, which may be in `room`.
const char *wf_file_error_text(wf_file_error error, char *room, size_t size);

/// Zeroed is closed.
typedef struct wf_file {
    intptr_t handle;
    bool open;
} wf_file;

wf_file_error wf_file_open(wf_file *file, const char *path);

/// Reads from 1 to `capacity` bytes, or none at the end of the file.
wf_file_error wf_file_read(const wf_file *file, char *data, size_t capacity, size_t *size);

/// A closed one is ignored.
wf_file_error wf_file_close(wf_file *file);

/// A file being written. Its bytes go to a temporary beside the old file, which takes that one's
/// name, owner and permissions. A symbolic link stays, and its target is replaced or created.
typedef struct wf_new_file {
    wf_file file;
    bool regular;    // a pipe or a device is written in place, and cannot be cut
    bool may_signal; // a failed write would raise a signal
    char path[WF_PATH_SIZE];
    char temporary[WF_PATH_SIZE]; // empty once it has been published
} wf_new_file;

/// It sets `path` whatever happens. On failure nothing is left to close.
wf_file_error wf_new_file_create(wf_new_file *file, const char *path);

/// Writes all the bytes.
wf_file_error wf_new_file_write(const wf_new_file *file, const char *data, size_t size);

/// Puts what has been written on the disk, and then under its name. Writing may go on.
wf_file_error wf_new_file_publish(wf_new_file *file);

/// Drops all but the first `size` bytes of a regular file. Writing goes on from there.
wf_file_error wf_new_file_cut(const wf_new_file *file, uint64_t size);

/// Removes the file unless it has been published.
wf_file_error wf_new_file_close(wf_new_file *file);

#endif
