// What the files of weft-epidemic share.
#ifndef SAMPLES_EPIDEMIC_PROGRAM_H
#define SAMPLES_EPIDEMIC_PROGRAM_H

#include "common/sample.h"
#include "figures.h"

/// A CSV file that gains lines after each step.
typedef struct daily_file {
    const char *path;
    FILE *out;
} daily_file;

typedef struct program {
    epidemic sim;
    epidemic_desc desc;
    uint64_t infected, replicates;
    uint32_t mixing;
    bool replicating;
    daily_file table, infections;
    uint64_t next_day; ///< The first that those files lack.
    Census census;     ///< Of the last step that was measured or drawn.
} program;

bool epidemic_view(sample *s, view *v);

/// --replicates: runs the worlds, and writes --series and --dump for all of them.
int replicates_run(sample *s);

/// Opens the file, unless it has no path, and writes its first line. False, with a message, if not.
bool daily_open(sample *s, daily_file *file, const char *header);
/// False, with a message, if anything could not be written.
bool daily_close(sample *s, daily_file *file);

#endif
