// The console's state, and a line on its way through a command.
//
// Every line goes through its command twice: once with `checking` set, which finds its mistakes and
// changes nothing, and once to run. So a script with a mistake runs none of its lines, and one
// function both defines a command's form and carries it out.
//
//   text ─▶ tokens ─▶ command, checking ─┬─ no @STEP ───────────────────────▶ command, running
//          words.c    dispatch.c         └─ @STEP, or a script's ─▶ kept ─ its step is next ─┘
//
// A `step` line only adds to `pending_steps`. console.c takes them one by one after the line has
// returned, and runs the kept lines that fall due between them.
#ifndef WF_CONSOLE_CONSOLE_H
#define WF_CONSOLE_CONSOLE_H

#include "profile/report.h"

#include <weft/console.h>

/// A line as it was given, and where it came from.
typedef struct wf_source_line {
    const char *text;
    size_t size;
    const char *script; // NULL for a line on its own
    uint32_t number;    // zero for a filter, which has no place
} wf_source_line;

typedef struct wf_kept_line {
    wf_source_line source; // it owns both texts
    uint64_t step;         // runs when this one is next
    uint64_t serial;       // keeps the lines of one step in order
} wf_kept_line;

struct weft_console {
    weft_world *world;
    weft_console_desc desc;
    wf_guarded_writer out; // what `desc.out` calls
    uint32_t lines_run;
    bool quit, busy;
    bool replaying;         // it runs one line of a journal
    uint64_t pending_steps; // by `step` lines

    WF_VEC(wf_kept_line) kept; // the first to run comes last
    uint64_t next_serial;

    weft_listener listener; // from the first `watch` on
    WF_VEC(bool) watched;   // by channel index
    bool watch_new;         // for the channels past those
};

typedef enum wf_token_kind { WF_END, WF_WORD, WF_QUOTED, WF_EQUALS, WF_COMMA } wf_token_kind;

typedef struct wf_token {
    wf_token_kind kind;
    const char *text; // with its escapes undone; never NULL
} wf_token;

typedef struct wf_line {
    wf_scope scope; // first; puts the line's place in front of every error
    weft_console *console;
    weft_world *world;
    wf_source_line source;
    bool checking; // look for mistakes, but not at entities, and do nothing
    const char *usage;

    WF_VEC(wf_token) tokens; // ends with two WF_ENDs, so looking one ahead is safe
    const wf_token *next;
    wf_bytes words, value;
    wf_printer out;
} wf_line;

#define WF_LINE_FAIL(line, status, ...) (wf_scope_fail(&(line)->scope, status, __VA_ARGS__), status)
#define WF_SYNTAX_ERROR(line, ...) WF_LINE_FAIL(line, WEFT_ERROR_FORMAT, __VA_ARGS__)

// words.c

weft_status wf_line_split(wf_line *line);

WF_INLINE bool wf_is_word(const wf_token *token) {
    return token->kind == WF_WORD || token->kind == WF_QUOTED;
}

/// Takes the next word. `what` completes "expected ...".
weft_status wf_take_word(wf_line *line, const char *what, const char **out);
/// Takes the next word if it is this one in any case, unquoted and not the name of a field.
bool wf_take_keyword(wf_line *line, const char *keyword);
weft_status wf_take_end(wf_line *line);

/// Not tolower, which in a Turkish locale does not take I to i.
WF_INLINE char wf_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

bool wf_same_but_for_case(const char *a, const char *b);

/// An array of structs that start with their name or, if `indirect`, of pointers to such.
typedef struct wf_names {
    const char *what;
    const char *lister; // the command that lists them, in quotes
    const void *items;
    size_t stride;
    uint32_t count;
    bool indirect;
} wf_names;

/// The struct with this name, or the only one that has it in another case. Otherwise NULL, and the
/// error names one that is near. `owner` is the name of what the names belong to, or NULL.
/// With `index`, a name that ends in [N] finds the name before that, and other names give -1.
void *wf_find_name(wf_line *line, const wf_names *names, const char *owner, const char *word,
                   int64_t *index);

weft_status wf_find_component(wf_line *line, const char *word, int64_t *index, wf_component **out);
/// While the line is only being checked, the singleton need not have a value.
weft_status wf_take_singleton(wf_line *line, wf_component **out);
weft_status wf_take_channel(wf_line *line, wf_channel **out);
weft_status wf_take_system(wf_line *line, wf_system **out);

// value.c

typedef union wf_scalar {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    weft_entity entity;
} wf_scalar;

/// Reads a word as one scalar of a field that is not text. `out` starts zeroed.
weft_status wf_read_scalar(wf_line *line, const weft_field *field, const char *word,
                           wf_scalar *out);
/// Finds FIELD, or FIELD[N] as a field of one scalar.
weft_status wf_find_field(wf_line *line, const wf_type *type, const char *word, weft_field *out);
/// Digits alone, in decimal or after 0x. False if it is anything else or too large.
bool wf_read_whole(const char *text, size_t size, uint64_t *out);
/// Takes a count below 2^32. `what` is as for wf_take_word.
weft_status wf_take_whole(wf_line *line, const char *what, uint64_t *out);
/// True if the next word can only be meant as an entity.
bool wf_entity_is_next(const wf_line *line);
/// Takes a live entity. It is null while the line is only being checked.
weft_status wf_take_entity(wf_line *line, weft_entity *out);
/// Reports that the entity lacks the component.
weft_status wf_line_lacks(wf_line *line, weft_entity entity, const wf_component *component);
/// Reports that its buffer, of `count` elements, lacks this one.
weft_status wf_line_lacks_element(wf_line *line, weft_entity entity, const wf_component *component,
                                  int64_t index, uint32_t count);

/// Makes `line->value` a copy of a value to edit.
weft_status wf_value_start(wf_line *line, const wf_type *type, const void *from);
/// Takes FIELD=VALUE pairs into `line->value` for as long as there are any.
weft_status wf_take_fields(wf_line *line, const wf_type *type);

/// Prints " FIELD=VALUE" for each field, as wf_take_fields reads them.
void wf_print_fields(wf_printer *out, const wf_type *type, const void *value);
void wf_print_entity(wf_printer *out, weft_entity entity);
/// Prints " /PATH" for a live entity that has a name. It uses `line->value`.
weft_status wf_print_path(wf_line *line, weft_entity entity);

// The commands. Each takes the rest of its line. These are in look.c and watch.c.

weft_status wf_do_status(wf_line *line);
weft_status wf_do_systems(wf_line *line);
weft_status wf_do_components(wf_line *line);
weft_status wf_do_channels(wf_line *line);
weft_status wf_do_archetypes(wf_line *line);
weft_status wf_do_show(wf_line *line);
weft_status wf_do_schedule(wf_line *line);
weft_status wf_do_stats(wf_line *line);
weft_status wf_do_watch(wf_line *line);
weft_status wf_do_unwatch(wf_line *line);
/// Prints a type's size, or its fields.
void wf_print_layout(wf_printer *out, const wf_type *type);
/// Prints a component's name, and its value or its length. It uses `line->value`.
weft_status wf_print_component(wf_line *line, wf_row at, uint32_t slot);

// list.c

weft_status wf_do_entities(wf_line *line);
weft_status wf_do_tree(wf_line *line);

// shape.c

weft_status wf_do_spawn(wf_line *line);
weft_status wf_do_destroy(wf_line *line);
weft_status wf_do_add(wf_line *line);
weft_status wf_do_remove(wf_line *line);
weft_status wf_do_name(wf_line *line);
weft_status wf_switch_component(wf_line *line, bool enabled);

// links.c

weft_status wf_do_links(wf_line *line);
weft_status wf_do_link(wf_line *line);
weft_status wf_do_unlink(wf_line *line);
/// Prints up to `most` of each of a live entity's lists.
void wf_show_links(wf_line *line, weft_entity entity, uint32_t most);

// act.c

weft_status wf_do_post(wf_line *line);
weft_status wf_do_set(wf_line *line);
weft_status wf_do_cell(wf_line *line); // in cell.c
weft_status wf_do_enable(wf_line *line);
weft_status wf_do_disable(wf_line *line);
weft_status wf_do_step(wf_line *line);
weft_status wf_do_save(wf_line *line);
weft_status wf_do_load(wf_line *line);
weft_status wf_do_quit(wf_line *line);
weft_status wf_do_host(wf_line *line, const weft_console_command *command);

// dispatch.c

typedef struct wf_line_kind {
    bool empty; // it has no command
    bool timed; // it starts with @STEP
    uint64_t step;
} wf_line_kind;

/// Reports the line's first mistake, if any, and changes nothing.
weft_status wf_line_check(weft_console *console, const wf_source_line *source, wf_line_kind *kind);
/// Runs a line now, whatever step it names. Its steps are left pending.
weft_status wf_line_run(weft_console *console, const wf_source_line *source);
/// As weft_console_find, whose arguments have been checked.
weft_status wf_line_find(weft_console *console, const char *filter, weft_entity *out,
                         uint32_t capacity, uint32_t *total);
/// Reports an error of the line.
void wf_line_report(const weft_console *console, const wf_source_line *source, weft_status status,
                    const char *message);

/// Runs a line for a replay, as wf_line_fn describes.
weft_status wf_console_replay(weft_world *world, const char *line, size_t length);

#endif
