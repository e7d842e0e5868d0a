// The files that a run writes when it ends.
#include "run.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/// Zero, or an errno. It touches nothing, so a run that fails leaves an older file whole.
static int why_unwritable(const char *path) {
    struct stat found;
    if (stat(path, &found) == 0)
        return S_ISDIR(found.st_mode) ? EISDIR : access(path, W_OK) ? errno : 0;
    if (errno != ENOENT) return errno;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK) ? errno : 0;
}

static bool cannot_write(const run *r, const char *path, int error) {
    return sample_fail(&r->sample, "cannot write %s: %s", path, strerror(error));
}

bool files_check(const run *r) {
    const options *o = &r->options;
    const char *paths[] = {o->dump, o->series, o->png, o->save, o->trace, o->dot, o->write_scene};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        int error = paths[i] ? why_unwritable(paths[i]) : 0;
        if (error) return cannot_write(r, paths[i], error);
    }
    return true;
}

static bool write_bytes(const void *data, size_t size, void *user) {
    fwrite(data, 1, size, user);
    return true;
}

weft_writer files_writer(FILE *out) {
    return (weft_writer){write_bytes, out};
}

bool files_write(run *r, const char *path, bool (*write)(run *r, FILE *out)) {
    if (!path) return true;
    FILE *out = fopen(path, "wb");
    if (!out) return cannot_write(r, path, errno);
    bool written = write(r, out);
    bool broken = ferror(out);
    if (fclose(out) != 0 || broken) return cannot_write(r, path, errno);
    return written;
}
