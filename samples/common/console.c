// --console and --script, on the library's console.
#include "lines.h"
#include "run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { READ_BLOCK = 1 << 16, LONGEST_SCRIPT = 64 << 20 };

static bool take_step(weft_world *world, void *user) {
    (void)world;
    return run_step(user);
}

/// Zero, or an errno.
static int read_file(const char *path, list *text) {
    FILE *in = fopen(path, "rb");
    if (!in) return errno;
    int error = 0;
    while (!error && !feof(in)) {
        char *block = list_grow(text, READ_BLOCK, 1);
        if (block) text->count -= READ_BLOCK - fread(block, 1, READ_BLOCK, in);
        error = !block ? ENOMEM : ferror(in) ? errno : text->count > LONGEST_SCRIPT ? EFBIG : 0;
    }
    fclose(in);
    return error;
}

static bool load_script(run *r, const char *path) {
    list text = {0};
    int error = read_file(path, &text);
    bool loaded = error ? sample_fail(&r->sample, "cannot read %s: %s", path, strerror(error))
                        : weft_console_script(r->console, path, text.data, text.count) == WEFT_OK;
    free(text.data);
    if (!loaded) return false;

    // Unless told otherwise, run until the last line has had its step.
    uint64_t last = weft_console_inspect(r->console).last_step;
    uint64_t now = weft_world_inspect(r->sample.world).step;
    if (r->options.frames == OPTIONS_UNSET && last > now && last - now > r->frame_limit)
        r->frame_limit = last - now;
    return console_poll(r);
}

bool console_start(run *r) {
    if (!r->options.console && !r->options.script) return true;
    weft_console_desc desc = {.out = files_writer(report_stream(r)), .step = take_step, .user = r};
    r->console = weft_console_create(r->sample.world, &desc);
    return r->console && (!r->options.script || load_script(r, r->options.script));
}

bool console_poll(run *r) {
    if (!r->console) return true;
    weft_status polled = weft_console_poll(r->console);
    r->ended |= weft_console_inspect(r->console).quit;
    return polled == WEFT_OK;
}

static bool keep_window_alive(void *user) {
    run *r = user;
    return run_goes_on(r) && interactive_turn(r);
}

static bool keep_server_alive(void *user) {
    run *r = user;
    r->failed |= !run_headless_turn(r);
    return run_goes_on(r);
}

/// With no window, the world moves only when the console or the inspector asks it to.
static bool keep_inspector_alive(void *user) {
    run *r = user;
    if (inspect_serve(r, &r->interaction.controls.paused)) run_step(r);
    return !r->ended && !r->failed;
}

bool console_converse(run *r) {
    if (!r->options.console) return true;
    lines input = {.idle = r->sample.windowed ? keep_window_alive : NULL, .user = r};
    bool serves = r->sample.role == SAMPLE_SERVER;
    bool held = r->inspector && !r->sample.windowed && !serves;
    if (serves) input.idle = keep_server_alive;
    if (held) input.idle = keep_inspector_alive;
    r->interaction.controls.paused |= held;
    while (!r->ended && !r->failed) {
        fflush(stdout);
        const char *line = lines_read(&input);
        if (!line || r->ended || r->failed) break;
        // A mistake has been explained, and has changed nothing.
        weft_console_run(r->console, line);
        r->ended |= weft_console_inspect(r->console).quit;
    }
    lines_release(&input);
    r->interaction.controls.paused &= !held;
    // With nothing to look at and no length asked for, the commands were the whole run.
    r->ended |= !r->sample.windowed && !serves && r->options.frames == OPTIONS_UNSET;
    return !r->failed;
}

void console_finish(const run *r) {
    weft_console_info left = weft_console_inspect(r->console);
    if (left.waiting && !left.quit)
        sample_fail(&r->sample,
                    "the run ended before step %" PRIu64 "; timed lines not run: %" PRIu32,
                    left.last_step, left.waiting);
}
