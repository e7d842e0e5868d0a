// Lines from stdin: edited with libedit on a terminal, and taken as they come from a pipe.
#ifndef SAMPLES_COMMON_LINES_H
#define SAMPLES_COMMON_LINES_H

#include "scene.h"

/// Zero it, then set `idle` and `user` if there is work to do while nobody types.
typedef struct lines {
    /// Called for as long as stdin has nothing to read. False ends the input.
    bool (*idle)(void *user);
    void *user;
    list text;
    bool after_return; ///< The last line ended in CR, so an LF may still belong to it.
    struct editline *editor;
    struct history *history;
} lines;

/// The next line, which lasts until the next call. NULL at the end of the input.
const char *lines_read(lines *l);

void lines_release(lines *l);

#endif
