// The console's calls: lines that run now, scripts, and lines that wait for their step.
#include "console/console.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/step.h>

enum { REPORTED_MISTAKES = 20 }; // of one script

weft_console *weft_console_create(weft_world *world, const weft_console_desc *desc) {
    if (wf_enter(world, WF_NEED_IDLE, __func__)) return NULL;
    for (uint32_t i = 0; desc && i < desc->command_count; i++) {
        if (desc->commands && desc->commands[i].name && desc->commands[i].run) continue;
        wf_fail(world, WEFT_ERROR_ARGUMENT, "%s: command %u needs a name and a `run`", __func__, i);
        return NULL;
    }
    weft_console *console = wf_alloc(&world->allocator, sizeof *console);
    if (!console) {
        wf_no_memory(world, "creating a console");
        return NULL;
    }
    console->world = world;
    if (desc) console->desc = *desc;
    if (!console->desc.out.write) console->desc.out.write = wf_write_stdout;
    console->out = (wf_guarded_writer){world, console->desc.out};
    console->desc.out = wf_guard_writer(&console->out);
    if (!console->desc.errors.write) console->desc.errors = world->logger;
    return console;
}

static weft_status enter(const weft_console *console, const char *call) {
    WF_TRY(wf_require(NULL, console, call, "the console"));
    WF_TRY(wf_enter(console->world, WF_NEED_IDLE, call));
    if (!console->busy) return WEFT_OK;
    return wf_fail(console->world, WEFT_ERROR_STATE, "%s is not for the console's own callbacks",
                   call);
}

/// The line and its script's name share a block.
static size_t kept_size(const wf_source_line *source) {
    return source->size + 1 + (source->script ? strlen(source->script) : 0);
}

static void free_kept(const weft_console *console, const wf_kept_line *kept) {
    wf_free(&console->world->allocator, (void *)kept->source.text, kept_size(&kept->source));
}

static void drop_kept(weft_console *console, uint32_t keep) {
    assert(keep <= console->kept.count);
    while (console->kept.count > keep)
        free_kept(console, &console->kept.items[--console->kept.count]);
}

void weft_console_destroy(weft_console *console) {
    if (!console || enter(console, __func__)) return;
    const weft_allocator *allocator = &console->world->allocator;
    if (console->listener.id) weft_listener_remove(console->world, console->listener);
    drop_kept(console, 0);
    WF_VEC_FREE(allocator, &console->kept);
    WF_VEC_FREE(allocator, &console->watched);
    wf_free(allocator, console, sizeof *console);
}

static uint64_t next_step(const weft_console *console) {
    return console->world->clock.step + 1;
}

/// Appends a copy of a line, leaving the kept lines to be sorted.
static weft_status keep(weft_console *console, const wf_source_line *source, uint64_t step) {
    const weft_allocator *allocator = &console->world->allocator;
    size_t size = kept_size(source);
    char *copy = WF_VEC_ROOM(allocator, &console->kept) ? wf_alloc(allocator, size) : NULL;
    if (!copy) {
        wf_line_report(console, source, WEFT_ERROR_MEMORY, "out of memory while keeping the line");
        return WEFT_ERROR_MEMORY;
    }
    wf_kept_line kept = {*source, step, console->next_serial++};
    kept.source.text = memcpy(copy, source->text, source->size);
    if (source->script)
        kept.source.script = memcpy(copy + source->size, source->script, size - source->size);
    WF_VEC_PUSH(&console->kept, kept);
    return WEFT_OK;
}

static int latest_first(const void *a, const void *b) {
    const wf_kept_line *x = a, *y = b;
    if (x->step != y->step) return x->step < y->step ? 1 : -1;
    return (x->serial < y->serial) - (x->serial > y->serial);
}

static void sort_kept(weft_console *console) {
    if (console->kept.count > 1)
        qsort(console->kept.items, console->kept.count, sizeof(wf_kept_line), latest_first);
}

/// Takes out the first kept line whose step is within the bounds. The lines must be sorted, and the
/// caller frees the one that it gets.
static bool take_due(weft_console *console, uint64_t from, uint64_t to, wf_kept_line *out) {
    uint32_t low = 0, high = console->kept.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (console->kept.items[middle].step >= from)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || console->kept.items[low - 1].step > to) return false;
    *out = console->kept.items[low - 1];
    WF_VEC_ERASE(&console->kept, low - 1);
    return true;
}

static weft_status check(weft_console *console, const wf_source_line *source, wf_line_kind *kind) {
    WF_TRY(wf_line_check(console, source, kind));
    // Step 0 is the time before the first.
    if (!kind->timed || WF_MAX(kind->step, 1) >= next_step(console)) return WEFT_OK;
    char message[96];
    (void)snprintf(message, sizeof message, "step %" PRIu64 " is past; the next is %" PRIu64,
                   kind->step, next_step(console));
    wf_line_report(console, source, WEFT_ERROR_STATE, message);
    return WEFT_ERROR_STATE;
}

static weft_status take_one_step(weft_console *console, const wf_source_line *source) {
    weft_world *world = console->world;
    char message[64];
    (void)snprintf(message, sizeof message, "step %" PRIu64 " failed", next_step(console));
    weft_status status = WEFT_OK;
    if (!console->desc.step)
        status = weft_step(world, world->schedule->fixed_dt);
    else if (!console->desc.step(world, console->desc.user))
        status = WEFT_ERROR_CALLBACK;
    if (status != WEFT_OK) wf_line_report(console, source, status, message);
    return status;
}

/// Runs a line and then the steps that it asks for. Kept lines for step `from` or later run as
/// their steps come; those for earlier ones stand after this line, and wait for it to finish.
static weft_status run(weft_console *console, const wf_source_line *source, uint64_t from) {
    assert(!console->busy && console->pending_steps == 0);
    console->busy = true;
    weft_status status = wf_line_run(console, source);
    while (status == WEFT_OK && console->pending_steps > 0 && !console->quit) {
        wf_kept_line due;
        if (take_due(console, from, next_step(console), &due)) {
            status = wf_line_run(console, &due.source);
            free_kept(console, &due);
        } else {
            console->pending_steps--;
            status = take_one_step(console, source);
        }
    }
    console->pending_steps = 0;
    console->busy = false;
    return status;
}

weft_status weft_console_run(weft_console *console, const char *line) {
    WF_TRY(enter(console, __func__));
    WF_TRY(wf_require(console->world, line, __func__, "the line"));
    wf_source_line source = {line, strcspn(line, "\r\n"), NULL, ++console->lines_run};
    const char *rest = line + source.size;
    if (rest[strspn(rest, "\r\n")]) {
        wf_line_report(console, &source, WEFT_ERROR_ARGUMENT,
                       "this is several lines: give them one by one, or as a script");
        return WEFT_ERROR_ARGUMENT;
    }
    wf_line_kind kind;
    console->quit = false;
    WF_TRY(check(console, &source, &kind));
    if (kind.empty) return WEFT_OK;
    if (!kind.timed) return run(console, &source, 0);
    WF_TRY(keep(console, &source, kind.step));
    sort_kept(console);
    return WEFT_OK;
}

weft_status weft_console_find(weft_console *console, const char *filter, weft_entity *out,
                              uint32_t capacity, uint32_t *total) {
    WF_TRY(enter(console, __func__));
    WF_TRY(wf_require(console->world, filter, __func__, "the filter"));
    WF_TRY(wf_require(console->world, total, __func__, "total"));
    if (capacity > 0) WF_TRY(wf_require(console->world, out, __func__, "out"));
    return wf_line_find(console, filter, out, capacity, total);
}

/// Moves to the script's next line, which ends in LF, CR or CRLF. False at the end.
static bool next_line(wf_source_line *source, const char **at, const char *end) {
    if (*at == end) return false;
    const char *stop = *at;
    while (stop < end && *stop != '\n' && *stop != '\r') stop++;
    *source = (wf_source_line){*at, (size_t)(stop - *at), source->script, source->number + 1};
    stop += stop < end && *stop == '\r';
    stop += stop < end && *stop == '\n';
    *at = stop;
    return true;
}

weft_status weft_console_script(weft_console *console, const char *name, const char *text,
                                size_t size) {
    WF_TRY(enter(console, __func__));
    if (size == 0) return WEFT_OK;
    WF_TRY(wf_require(console->world, text, __func__, "the text"));
    wf_source_line source = {.script = name};
    if (size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0)) {
        source.number = 1;
        wf_line_report(console, &source, WEFT_ERROR_FORMAT, "this is UTF-16: save it as UTF-8");
        return WEFT_ERROR_FORMAT;
    }
    weft_status first = WEFT_OK;
    uint32_t kept_before = console->kept.count, mistakes = 0;
    uint64_t step = 0;
    for (const char *at = text;
         mistakes < REPORTED_MISTAKES && next_line(&source, &at, text + size);) {
        wf_line_kind kind;
        weft_status status = check(console, &source, &kind);
        if (kind.timed) step = kind.step;
        if (status == WEFT_OK && first == WEFT_OK && !kind.empty)
            status = keep(console, &source, step);
        if (first == WEFT_OK) first = status;
        mistakes += status != WEFT_OK;
    }
    if (first != WEFT_OK) drop_kept(console, kept_before);
    sort_kept(console);
    return first;
}

weft_status weft_console_poll(weft_console *console) {
    // The host's step callback may well be its whole frame, with a poll in it.
    if (console && console->busy) return WEFT_OK;
    WF_TRY(enter(console, __func__));
    wf_kept_line due;
    // A `load` may turn the clock back, but the lines after it are due all the same.
    for (uint64_t now = next_step(console); !console->quit && take_due(console, 0, now, &due);
         now = WF_MAX(now, next_step(console))) {
        weft_status status = run(console, &due.source, due.step + 1);
        free_kept(console, &due);
        WF_TRY(status);
    }
    return WEFT_OK;
}

weft_console_info weft_console_inspect(const weft_console *console) {
    if (!console) return (weft_console_info){0};
    uint32_t waiting = console->kept.count;
    return (weft_console_info){console->quit, waiting, waiting ? console->kept.items[0].step : 0};
}
