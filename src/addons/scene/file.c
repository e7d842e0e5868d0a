// Reading a whole file, and replacing one.
#include "job.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16 };

static bool refused(ws_job *job, const char *what) {
    return ws_fail(job, WEFT_ERROR_SYSTEM, "cannot %s it: %s", what, strerror(errno));
}

bool ws_read_file(ws_job *job, const char *path, ws_bytes *out) {
    FILE *file = fopen(path, "rbe");
    if (!file) return refused(job, "open");
    struct stat about;
    bool too_long = fstat(fileno(file), &about) == 0 && about.st_size > WEFT_MAX_SCENE_TEXT;
    // A pipe has no size to ask for.
    for (char *room; !too_long && (room = ws_append(job, out, NULL, READ_SIZE));) {
        size_t got = fread(room, 1, READ_SIZE, file);
        out->size -= READ_SIZE - got;
        too_long = out->size > WEFT_MAX_SCENE_TEXT;
        if (got < READ_SIZE) break;
    }
    if (ferror(file)) refused(job, "read");
    fclose(file);
    if (too_long)
        ws_fail(job, WEFT_ERROR_LIMIT, "it is longer than the limit of %d bytes: split the scene",
                WEFT_MAX_SCENE_TEXT);
    return job->status == WEFT_OK;
}

static bool write_and_close(ws_job *job, FILE *file, const ws_bytes *text, bool sync) {
    if (fwrite(text->data, 1, text->size, file) != text->size || fflush(file) != 0 ||
        (sync && fsync(fileno(file)) != 0))
        refused(job, "write");
    if (fclose(file) != 0) refused(job, "write");
    return job->status == WEFT_OK;
}

bool ws_replace_file(ws_job *job, const char *path, const ws_bytes *text) {
    static _Atomic unsigned serial;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        FILE *device = fopen(path, "wbe");
        return device ? write_and_close(job, device, text, false) : refused(job, "open");
    }
    char target[PATH_MAX], beside[PATH_MAX + 32];
    if (exists && realpath(path, target)) path = target; // a symbolic link stays one
    (void)snprintf(beside, sizeof beside, "%s.%ld-%u.tmp", path, (long)getpid(), serial++);
    FILE *file = fopen(beside, "wbxe");
    if (!file) return refused(job, "create");
    if (exists) (void)fchmod(fileno(file), old.st_mode & 0777);
    if (write_and_close(job, file, text, true) && rename(beside, path) != 0)
        refused(job, "replace");
    if (job->status != WEFT_OK) (void)remove(beside);
    return job->status == WEFT_OK;
}
