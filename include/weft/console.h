// A console for a world: a line in, text out. `help` lists the commands.
//
// All of these calls are for the time between steps. The changes that lines make go into the
// world's journal, if one is being recorded.
#ifndef WEFT_CONSOLE_H
#define WEFT_CONSOLE_H

#include <weft/types.h>

WEFT_BEGIN_C

typedef struct weft_console weft_console;

/// A command of the host's own. It replaces a built-in command of the same name.
typedef struct weft_console_command {
    const char *name;
    const char *usage, *summary; ///< For `help`, as "heal ENTITY" and "restore its health".
    /// Gets the words after the name, where each = and each comma is a word too, and writes its
    /// answer to `out`. It may do what a host may between steps, except call the console. It
    /// returns NULL for success. To refuse, it changes nothing and returns the reason. A script's
    /// words are not checked before their line runs.
    const char *(*run)(weft_world *world, const char *const *words, uint32_t count,
                       const weft_writer *out, void *user);
    void *user;
    /// Set this if it changes the world directly. A journal then gets the whole state after it. A
    /// replay does not need the command.
    bool changes;
} weft_console_command;

typedef struct weft_console_desc {
    /// Gets the answers, and watched messages as steps deliver them. Each ends with a newline, and
    /// a long one comes in pieces. It must not call Weft. Zeroed: stdout.
    weft_writer out;
    /// Told why a line failed, as in `moves.txt:3: no channel "Hti"; did you mean "Hit"?`.
    /// Zeroed: the world's logger.
    weft_logger errors;
    /// Takes one step for the `step` command, and returns false if it failed. It need not poll the
    /// console. NULL: weft_step with the fixed dt.
    bool (*step)(weft_world *world, void *user);
    void *user;
    bool no_files; ///< Refuse `save` and `load`, for a console whose users may not touch files.
    const weft_console_command *commands; ///< They and their texts must outlive the console.
    uint32_t command_count;
} weft_console_desc;

/// `desc` may be NULL. Returns NULL on failure. Destroy the console before its world.
WEFT_API weft_console *weft_console_create(weft_world *world, const weft_console_desc *desc);

/// Drops the lines that still wait. NULL is ignored.
WEFT_API void weft_console_destroy(weft_console *console);

/// Runs one line, with or without its line end, or keeps it for later if it starts with `@STEP`.
/// A line with a mistake changes nothing, and in its message the line number is the number of this
/// call.
WEFT_API weft_status weft_console_run(weft_console *console, const char *line);

/// Finds what `entities FILTER` would list, as in "Health.points<10 !Frozen skip=40". It counts all
/// the matches in `total`, and stores up to `capacity` of those after the skipped ones.
WEFT_API weft_status weft_console_find(weft_console *console, const char *filter, weft_entity *out,
                                       uint32_t capacity, uint32_t *total);

/// Checks a whole script and keeps its lines for weft_console_poll, or on any mistake reports each
/// and keeps none. A line that starts with `@STEP` waits until that step is the next to run, and
/// any other goes with the line above it. `name` is for messages, and may be NULL.
WEFT_API weft_status weft_console_script(weft_console *console, const char *name, const char *text,
                                         size_t size);

/// Runs the kept lines that are due; call it before each step. It stops at `quit`, or at a line
/// that fails, such as one that names a dead entity, and returns that line's error.
WEFT_API weft_status weft_console_poll(weft_console *console);

typedef struct weft_console_info {
    bool quit;          ///< `quit` has run, and no weft_console_run since. Kept lines wait.
    uint32_t waiting;   ///< Kept lines that have yet to run.
    uint64_t last_step; ///< The step that the last of those waits for.
} weft_console_info;

/// Zeroed for a NULL console.
WEFT_API weft_console_info weft_console_inspect(const weft_console *console);

WEFT_END_C

#endif
