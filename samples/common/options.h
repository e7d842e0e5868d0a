// The command line that all samples share.
#ifndef SAMPLES_COMMON_OPTIONS_H
#define SAMPLES_COMMON_OPTIONS_H

#include "sample.h"

enum { OPTIONS_MAX_THREADS = 256 };

/// Marks a number that was not given.
#define OPTIONS_UNSET UINT64_MAX

typedef struct options {
    uint64_t frames, count, threads, seed;
    weft_isa isa;
    bool help, headless, json;
    const char *dump, *png, *series;
    uint64_t width, height;
    uint64_t inspect; ///< The port, or OPTIONS_UNSET.
    const char *save, *load, *record, *replay;
    const char *scene, *write_scene;
    bool count_given;
    bool stats, schedule, console;
    const char *trace, *dot, *script;
} options;

/// Fills `out` and the sample's own options. On a bad option it returns false, with one line in
/// `error`. A value may follow its option, or be joined to it by an equals sign.
bool options_parse(const sample_desc *desc, int argc, char **argv, options *out, char *error,
                   size_t error_size);

/// The same for a program with options of its own alone. They end at the first with no name.
bool options_parse_rows(const sample_option *rows, int argc, char **argv, char *error,
                        size_t error_size);

/// One option's line of --help, with its default, and no newline.
void options_print_row(const sample_option *option, FILE *out);

void options_print_help(const sample_desc *desc, FILE *out);

enum { OPTIONS_KEYS = SAMPLE_MAX_KEYS + 12 };

/// The sample's keys and then the viewer's, ended by one with no text.
void options_list_keys(const sample_desc *desc, sample_role role, sample_key keys[OPTIONS_KEYS]);

/// The word that --isa takes for it.
const char *options_isa_name(weft_isa isa);

#endif
