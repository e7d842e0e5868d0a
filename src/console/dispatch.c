// The table of commands, and taking one line through its command.
#include "console/console.h"
#include "state/journal/journal.h"

#include <stdio.h>

typedef struct command {
    const char *name; // first, for wf_find_name
    weft_status (*run)(wf_line *line);
    const char *usage, *summary; // a command with no summary is another name for one that has
} command;

static weft_status do_help(wf_line *line);

static const command commands[] = {
    {"help", do_help, "help [COMMAND]", "list the commands"},
    {"status", wf_do_status, "status", "show the step, the time and the world's hash"},
    {"systems", wf_do_systems, "systems", "list the systems"},
    {"components", wf_do_components, "components", "list the components and their fields"},
    {"channels", wf_do_channels, "channels", "list the channels and their fields"},
    {"archetypes", wf_do_archetypes, "archetypes", "list the archetypes that have entities"},
    {"entities", wf_do_entities, "entities [COMPONENT | !COMPONENT]... [limit=N]",
     "list the entities that match"},
    {"query", wf_do_entities, "query [COMPONENT | !COMPONENT]... [limit=N]"},
    {"show", wf_do_show, "show [ENTITY] [COMPONENT]", "show an entity's fields, or a singleton's"},
    {"set", wf_do_set, "set [ENTITY] COMPONENT FIELD=VALUE...",
     "set an entity's fields, or a singleton's"},
    {"cell", wf_do_cell, "cell COMPONENT X [Y [Z]] [FIELD=VALUE]...",
     "show or set a cell of a lattice"},
    {"links", wf_do_links, "links [ENTITY LINK]", "list the kinds of link, or an entity's links"},
    {"link", wf_do_link, "link ENTITY LINK ENTITY [FIELD=VALUE]...",
     "make a link, or set its fields"},
    {"unlink", wf_do_unlink, "unlink ENTITY LINK [ENTITY]", "end a link, or all of a source's"},
    {"post", wf_do_post, "post CHANNEL [FIELD=VALUE]... [to ENTITY]",
     "post a message for the next step"},
    {"watch", wf_do_watch, "watch [CHANNEL]...", "print these channels' messages, or all"},
    {"unwatch", wf_do_unwatch, "unwatch [CHANNEL]...", "stop printing them"},
    {"enable", wf_do_enable, "enable SYSTEM", "switch a system on"},
    {"disable", wf_do_disable, "disable SYSTEM", "switch a system off"},
    {"step", wf_do_step, "step [N]", "take one step, or N"},
    {"save", wf_do_save, "save FILE", "save the world"},
    {"load", wf_do_load, "load FILE", "replace the world with a saved one"},
    {"schedule", wf_do_schedule, "schedule", "show the order of the systems, and why"},
    {"stats", wf_do_stats, "stats", "start the profiler, or show its figures"},
    {"quit", wf_do_quit, "quit", "leave"},
    {"exit", wf_do_quit, "exit"},
};

static weft_status take_command(wf_line *line, const command **out) {
    wf_names names = {"command", "\"help\"", commands, sizeof *commands, WF_COUNT(commands)};
    const char *word;
    WF_TRY(wf_take_word(line, "a command", &word));
    *out = wf_find_name(line, &names, NULL, word, NULL);
    return *out ? WEFT_OK : WEFT_ERROR_MISSING;
}

static weft_status do_help(wf_line *line) {
    const command *only = NULL;
    if (line->next->kind != WF_END) WF_TRY(take_command(line, &only));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    for (const command *c = commands; c < commands + WF_COUNT(commands); c++)
        if (c->summary && (!only || only->run == c->run))
            wf_print(&line->out, "%-47s %s\n", c->usage, c->summary);
    if (!only)
        wf_print_text(
            &line->out,
            "An ENTITY is INDEX or INDEX:GENERATION. Arrays are v=1,2,3 or v[0]=1. Quote "
            "names and text\nthat have spaces. \"@120 COMMAND\" runs just before step 120, "
            "and # starts a comment.\n");
    return WEFT_OK;
}

void wf_line_report(const weft_console *console, const wf_source_line *source, weft_status status,
                    const char *message) {
    char text[2 * WF_MESSAGE_SIZE];
    (void)snprintf(text, sizeof text, "%.512s%s%u: %s", source->script ? source->script : "line",
                   source->script ? ":" : " ", source->number, message);
    wf_one_line(text);
    console->desc.errors.write(status, text, console->desc.errors.user);
}

static void report(wf_scope *scope, weft_status status, const char *message) {
    const wf_line *line = (const wf_line *)scope;
    wf_line_report(line->console, &line->source, status, message);
}

/// Takes "@120", "@ 120" or "@120:", if the line starts so.
static weft_status take_step(wf_line *line, wf_line_kind *kind) {
    if (line->next->kind != WF_WORD || *line->next->text != '@') return WEFT_OK;
    const char *digits = line->next++->text + 1;
    if (!*digits && line->next->kind == WF_WORD) digits = line->next++->text;
    size_t size = strlen(digits);
    kind->timed = true;
    if (wf_read_whole(digits, size - (size > 0 && digits[size - 1] == ':'), &kind->step))
        return WEFT_OK;
    return WF_SYNTAX_ERROR(line, "@ takes the number of a step, as in @120, not \"%.255s\"",
                           digits);
}

static weft_status interpret(wf_line *line, wf_line_kind *kind) {
    const command *found;
    WF_TRY(wf_line_split(line));
    WF_TRY(take_step(line, kind));
    kind->empty = line->next->kind == WF_END;
    if (kind->empty) return WEFT_OK;
    WF_TRY(take_command(line, &found));
    if (line->console->replaying && found->run != wf_do_set && found->run != wf_do_link &&
        found->run != wf_do_unlink && found->run != wf_do_cell)
        return WF_SYNTAX_ERROR(line, "\"%s\" is never recorded, so the journal is corrupt",
                               found->name);
    line->usage = found->usage;
    WF_TRY(found->run(line));
    if (wf_print_flush(&line->out)) return WEFT_OK;
    return WF_LINE_FAIL(line, WEFT_ERROR_CALLBACK, "the answer could not be written");
}

static weft_status take_line(weft_console *console, const wf_source_line *source, bool checking,
                             wf_line_kind *kind) {
    weft_world *world = console->world;
    wf_line line = {
        .scope = {world, NULL, report},
        .console = console,
        .world = world,
        .source = *source,
        .checking = checking,
        .usage = "[@STEP] COMMAND ...",
        .out = {console->desc.out},
    };
    *kind = (wf_line_kind){0};
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &line.scope;
    weft_status status = interpret(&line, kind);
    *slot = outer;
    WF_VEC_FREE(&world->allocator, &line.tokens);
    wf_bytes_free(&world->allocator, &line.words);
    wf_bytes_free(&world->allocator, &line.value);
    return status;
}

weft_status wf_line_check(weft_console *console, const wf_source_line *source, wf_line_kind *kind) {
    return take_line(console, source, true, kind);
}

weft_status wf_line_run(weft_console *console, const wf_source_line *source) {
    wf_line_kind kind;
    return take_line(console, source, false, &kind);
}

weft_status wf_console_replay(weft_world *world, const char *line, size_t length) {
    weft_console console = {world, {.errors = world->logger}, .replaying = true};
    return wf_line_run(&console, &(wf_source_line){line, length, "a journal's console line", 1});
}
