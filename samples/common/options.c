// One table of options serves both the parser and --help.
#include "options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { COMMON_OPTIONS = 29 };

/// The sample's own options, then the common ones. Ends at the first with no name.
typedef struct table {
    sample_option rows[SAMPLE_MAX_OPTIONS + 1 + COMMON_OPTIONS];
    uint32_t isa;
} table;

static void fill_table(table *t, const sample_desc *desc, options *o) {
    *o = (options){
        .frames = OPTIONS_UNSET, .count = desc->count, .seed = 1, .width = 1280, .height = 720};
    o->inspect = OPTIONS_UNSET;
    uint64_t max_count = desc->max_count ? desc->max_count : WEFT_MAX_ENTITIES;
    // clang-format off
    const sample_option common[COMMON_OPTIONS] = {
        {"--help", NULL, "print this and exit", .flag = &o->help},
        {"--headless", NULL, "open no window", .flag = &o->headless},
        {"--frames", "N", "stop after N steps of 1/60 s", .whole = &o->frames, .max = UINT32_MAX},
        {"--count", "N", "how many to simulate", .whole = &o->count, .max = max_count},
        {"--threads", "N", "threads, the main one included (default: every core)",
         .whole = &o->threads, .min = 1, .max = OPTIONS_MAX_THREADS},
        {"--seed", "N", "seed of the random numbers", .whole = &o->seed, .max = UINT64_MAX},
        {"--isa", "baseline|avx2|avx512", "instruction set (default: the widest)",
         .choice = &t->isa},
        {"--json", NULL, "print the report as one JSON object, alone on stdout", .flag = &o->json},
        {"--dump", "FILE", "write the final state as CSV", .text = &o->dump},
        {"--png", "FILE", "draw the last frame, with no window", .text = &o->png},
        {"--width", "N", "pixels across the window or picture",
         .whole = &o->width, .min = 16, .max = 8192},
        {"--height", "N", "pixels down the window or picture",
         .whole = &o->height, .min = 16, .max = 8192},
        {"--save", "FILE", "save the world after the last frame", .text = &o->save},
        {"--load", "FILE", "start from a saved world", .text = &o->load},
        {"--scene", "FILE", "start from a scene; with --count, add it to the usual start",
         .text = &o->scene},
        {"--write-scene", "FILE", "write the world as a scene after the last frame",
         .text = &o->write_scene},
        {"--record", "FILE", "write a journal of the run", .text = &o->record},
        {"--replay", "FILE", "run a journal again, and check its hashes", .text = &o->replay},
        {"--stats", NULL, "print where time and memory went", .flag = &o->stats},
        {"--trace", "FILE", "write a Chrome trace, for Perfetto", .text = &o->trace},
        {"--schedule", NULL, "print the order of the systems, and why", .flag = &o->schedule},
        {"--dot", "FILE", "write the schedule for Graphviz", .text = &o->dot},
        {"--inspect", "PORT", "serve the inspector, and print its address; 0 picks a port",
         .whole = &o->inspect, .max = UINT16_MAX},
        {"--console", NULL, "take commands from stdin; try \"help\"", .flag = &o->console},
        {"--script", "FILE", "take commands from a file", .text = &o->script},
    };
    // clang-format on
    *t = (table){.isa = UINT32_MAX};
    size_t own = 0;
    for (; own < SAMPLE_MAX_OPTIONS && desc->options[own].name; own++)
        t->rows[own] = desc->options[own];
    if (desc->measure)
        t->rows[own++] = (sample_option){"--series", "FILE", "write each step's curves as CSV",
                                         .text = &o->series};
    memcpy(t->rows + own, common, sizeof common);
}

typedef struct complaint {
    char *text;
    size_t size;
} complaint;

SAMPLE_PRINTF(2, 3) static bool complain(complaint c, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c.text, c.size, format, arguments);
    va_end(arguments);
    return false;
}

/// The C library's readers alone would also take blanks, signs, hexadecimal and "nan".
static bool made_of(const char *text, const char *allowed) {
    return *text && text[strspn(text, allowed)] == '\0';
}

static bool store_whole(const sample_option *option, const char *text) {
    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (!made_of(text, "0123456789") || errno || value < option->min || value > option->max)
        return false;
    *option->whole = value;
    return true;
}

static bool store_real(const sample_option *option, const char *text) {
    char *end;
    double value = strtod(text, &end);
    if (!made_of(text, "0123456789.eE+-") || *end || value < (double)option->min ||
        value > (double)option->max)
        return false;
    *option->real = value;
    return true;
}

static bool store_choice(const sample_option *option, const char *text) {
    const char *word = option->value;
    for (uint32_t position = 0; *word; position++) {
        size_t length = strcspn(word, "|");
        if (strlen(text) == length && memcmp(text, word, length) == 0) {
            *option->choice = position;
            return true;
        }
        word += length + (word[length] == '|');
    }
    return false;
}

static bool store(const sample_option *option, const char *text, complaint c) {
    if (option->text) {
        *option->text = text;
        return true;
    }
    if (option->choice)
        return store_choice(option, text) ||
               complain(c, "%s takes %s, not \"%s\"", option->name, option->value, text);
    return (option->whole ? store_whole(option, text) : store_real(option, text)) ||
           complain(c, "%s takes a %snumber from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                    option->name, option->whole ? "whole " : "", option->min, option->max, text);
}

static const sample_option *find(const sample_option *rows, const char *name, size_t length) {
    for (const sample_option *option = rows; option->name; option++)
        if (strlen(option->name) == length && memcmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

const char *options_isa_name(weft_isa isa) {
    return isa == WEFT_ISA_AVX512 ? "avx512" : isa == WEFT_ISA_AVX2 ? "avx2" : "baseline";
}

static bool check_together(const options *o, complaint c) {
    weft_isa granted = weft_isa_resolve(o->isa);
    if (o->isa != WEFT_ISA_AUTO && granted != o->isa)
        return complain(c, "this processor has no %s; use --isa %s",
                        o->isa == WEFT_ISA_AVX2 ? "AVX2" : "AVX-512", options_isa_name(granted));
    const char *other = o->load      ? "--load"
                        : o->scene   ? "--scene"
                        : o->record  ? "--record"
                        : o->script  ? "--script"
                        : o->console ? "--console"
                                     : NULL;
    if (o->replay && other)
        return complain(c, "--replay takes the whole run from its journal; leave out %s", other);
#ifndef WEFT_HAVE_SCENE
    if (o->scene || o->write_scene)
        return complain(c, "built without weft-scene: install libjansson-dev, and build again");
#endif
    return true;
}

/// It stops at --help.
static bool parse_rows(const sample_option *rows, int argc, char **argv, bool *count_given,
                       complaint c) {
    for (int i = 1; i < argc; i++) {
        const char *word = strcmp(argv[i], "-h") ? argv[i] : "--help";
        size_t length = strcspn(word, "=");
        const char *value = word[length] ? word + length + 1 : NULL;
        const sample_option *option = find(rows, word, length);
        if (!option) return complain(c, "unknown option \"%s\"; --help lists them", word);
        if (option->flag) {
            if (value) return complain(c, "%s takes no value", option->name);
            *option->flag = true;
            if (strcmp(word, "--help") == 0) break;
            continue;
        }
        // Otherwise "--dump --json" would write a file called --json.
        if (!value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0) value = argv[++i];
        if (!value || !*value)
            return complain(c, "%s needs a value: %s %s", option->name, option->name,
                            option->value);
        if (!store(option, value, c)) return false;
        *count_given |= strcmp(option->name, "--count") == 0;
    }
    return true;
}

bool options_parse_rows(const sample_option *rows, int argc, char **argv, char *error,
                        size_t error_size) {
    return parse_rows(rows, argc, argv, &(bool){false}, (complaint){error, error_size});
}

bool options_parse(const sample_desc *desc, int argc, char **argv, options *out, char *error,
                   size_t error_size) {
    complaint c = {error, error_size};
    table t;
    fill_table(&t, desc, out);
    if (!parse_rows(t.rows, argc, argv, &out->count_given, c)) return false;
    if (t.isa != UINT32_MAX) out->isa = (weft_isa)(WEFT_ISA_BASELINE + t.isa);
    return out->help || check_together(out, c);
}

void options_list_keys(const sample_desc *desc, sample_role role, sample_key keys[OPTIONS_KEYS]) {
    enum { TIME_KEYS = 3 }; // the first
    const sample_key viewer[] = {
        {"space", "pause, or go on"},
        {".", "take one step"},
        {"hold R", "rewind"},
        {"- +", "fewer or more threads"},
        desc->flat ? (sample_key){"right drag", "pan"} : (sample_key){"drag, arrows", "orbit"},
        {"wheel, PgUp PgDn", "zoom"},
        {"Home", "reset the camera"},
        {"H", "show or hide the keys"},
        {"Esc", "quit"},
        {0},
    };
    _Static_assert(SAMPLE_MAX_KEYS + sizeof viewer / sizeof *viewer <= OPTIONS_KEYS, "keys fit");
    size_t own = 0;
    for (; own < SAMPLE_MAX_KEYS && desc->keys[own].keys; own++) keys[own] = desc->keys[own];
    size_t first = role == SAMPLE_ALONE ? 0 : TIME_KEYS;
    memcpy(keys + own, viewer + first, sizeof viewer - first * sizeof *viewer);
}

void options_print_row(const sample_option *option, FILE *out) {
    char usage[64];
    snprintf(usage, sizeof usage, "%s %s", option->name, option->flag ? "" : option->value);
    fprintf(out, "  %-23s %s", usage, option->help);
    bool stated = strstr(option->help, "default") != NULL;
    if (option->whole && *option->whole && *option->whole != OPTIONS_UNSET && !stated)
        fprintf(out, " (default: %" PRIu64 ")", *option->whole);
}

void options_print_help(const sample_desc *desc, FILE *out) {
    options defaults;
    table t;
    fill_table(&t, desc, &defaults);
    fprintf(out, "usage: weft-%s [OPTION...]\n\n%s\n\nOptions:\n", desc->name, desc->summary);
    for (const sample_option *option = t.rows; option->name; option++) {
        options_print_row(option, out);
        if (option->whole == &defaults.frames)
            fprintf(out, " (default without a window: %" PRIu32 ")",
                    desc->frames ? desc->frames : SAMPLE_FRAMES);
        fputc('\n', out);
    }

    sample_key keys[OPTIONS_KEYS];
    options_list_keys(desc, SAMPLE_ALONE, keys);
    fputs("\nKeys:\n", out);
    for (const sample_key *key = keys; key->keys; key++)
        fprintf(out, "  %-23s %s\n", key->keys, key->help);
}
