// The table of commands, and taking one line through its command.
#include "console/filter.h"
#include "state/journal/journal.h"

#include <stdio.h>

typedef struct command {
    const char *name; // first, for wf_find_name
    weft_status (*run)(wf_line *line);
    const char *usage, *summary;      // a command with no summary is another name for one that has
    bool journalled;                  // as its text
    const weft_console_command *host; // in place of `run`
} command;

static weft_status do_help(wf_line *line);

static const command commands[] = {
    {"help", do_help, "help [COMMAND]", "list the commands"},
    {"status", wf_do_status, "status", "show the step, the time and the world's hash"},
    {"systems", wf_do_systems, "systems", "list the systems"},
    {"components", wf_do_components, "components", "list the components and their fields"},
    {"channels", wf_do_channels, "channels", "list the channels and their fields"},
    {"archetypes", wf_do_archetypes, "archetypes", "list the archetypes that have entities"},
    {"entities", wf_do_entities, "entities [FILTER]... [skip=N] [limit=N]",
     "list the entities that match"},
    {"query", wf_do_entities, "query [FILTER]... [skip=N] [limit=N]"},
    {"tree", wf_do_tree, "tree [ENTITY] [depth=N] [limit=N]", "show parents and their children"},
    {"show", wf_do_show, "show [ENTITY] [COMPONENT]", "show an entity's fields, or a singleton's"},
    {"set", wf_do_set, "set [ENTITY] COMPONENT FIELD=VALUE...",
     "set an entity's fields, or a singleton's", true},
    {"spawn", wf_do_spawn, "spawn [N] [from ENTITY] [under ENTITY] [COMPONENT [FIELD=VALUE]...]...",
     "make entities", true},
    {"destroy", wf_do_destroy, "destroy ENTITY", "destroy an entity and its descendants", true},
    {"add", wf_do_add, "add ENTITY COMPONENT [FIELD=VALUE]...",
     "add a component, or an element to a buffer", true},
    {"remove", wf_do_remove, "remove ENTITY COMPONENT",
     "remove a component, or an element: Path[2]", true},
    {"name", wf_do_name, "name ENTITY NAME", "name an entity", true},
    {"cell", wf_do_cell, "cell COMPONENT X [Y [Z]] [FIELD=VALUE]...",
     "show or set a cell of a lattice", true},
    {"links", wf_do_links, "links [ENTITY LINK]", "list the kinds of link, or an entity's links"},
    {"link", wf_do_link, "link ENTITY LINK ENTITY [FIELD=VALUE]...",
     "make a link, or set its fields", true},
    {"unlink", wf_do_unlink, "unlink ENTITY LINK [ENTITY]", "end a link, or all of a source's",
     true},
    {"post", wf_do_post, "post CHANNEL [FIELD=VALUE]... [to ENTITY]",
     "post a message for the next step"},
    {"watch", wf_do_watch, "watch [CHANNEL]...", "print these channels' messages, or all"},
    {"unwatch", wf_do_unwatch, "unwatch [CHANNEL]...", "stop printing them"},
    {"enable", wf_do_enable, "enable SYSTEM | ENTITY COMPONENT", "switch it on", true},
    {"disable", wf_do_disable, "disable SYSTEM | ENTITY COMPONENT", "switch it off", true},
    {"step", wf_do_step, "step [N]", "take one step, or N"},
    {"save", wf_do_save, "save FILE", "save the world"},
    {"load", wf_do_load, "load FILE", "replace the world with a saved one"},
    {"schedule", wf_do_schedule, "schedule", "show the order of the systems, and why"},
    {"stats", wf_do_stats, "stats", "start the profiler, or show its figures"},
    {"quit", wf_do_quit, "quit", "leave"},
    {"exit", wf_do_quit, "exit"},
};

/// Lists the host's commands and then the library's, in `line->value`.
static weft_status list_commands(wf_line *line, wf_names *out) {
    const weft_console_desc *desc = &line->console->desc;
    uint32_t count = desc->command_count + WF_COUNT(commands);
    if (!wf_bytes_reserve(&line->world->allocator, &line->value, count * sizeof(command),
                          _Alignof(command), 0))
        return wf_no_memory(line->world, "reading a line");
    command *all = (void *)line->value.data;
    for (uint32_t i = 0; i < desc->command_count; i++) {
        const weft_console_command *own = &desc->commands[i];
        all[i] = (command){own->name, NULL, own->usage ? own->usage : own->name,
                           own->summary ? own->summary : "", .host = own};
    }
    memcpy(all + desc->command_count, commands, sizeof commands);
    *out = (wf_names){"command", "\"help\"", all, sizeof *all, count};
    return WEFT_OK;
}

static weft_status take_command(wf_line *line, command *out) {
    wf_names names = {0};
    const char *word;
    WF_TRY(list_commands(line, &names));
    WF_TRY(wf_take_word(line, "a command", &word));
    const command *found = wf_find_name(line, &names, NULL, word, NULL);
    if (found) *out = *found;
    return found ? WEFT_OK : WEFT_ERROR_MISSING;
}

static void print_usage(wf_printer *out, const command *c) {
    enum { USAGE_WIDTH = 47 };
    uint32_t width = (uint32_t)strlen(c->usage);
    wf_print_text(out, c->usage);
    if (width > USAGE_WIDTH) wf_print_text(out, "\n");
    wf_print(out, "%*s ", USAGE_WIDTH - (width > USAGE_WIDTH ? 0 : (int)width), "");
    wf_print_text(out, c->summary);
    wf_print_text(out, "\n");
}

static weft_status do_help(wf_line *line) {
    command only = {0};
    wf_names names = {0};
    if (line->next->kind != WF_END) WF_TRY(take_command(line, &only));
    WF_TRY(wf_take_end(line));
    if (line->checking) return WEFT_OK;
    WF_TRY(list_commands(line, &names));
    for (uint32_t i = 0; i < names.count; i++) {
        const command *c = (const command *)names.items + i;
        if (c->summary && (!only.name || (only.run == c->run && only.host == c->host)))
            print_usage(&line->out, c);
    }
    if (!only.name)
        wf_print_text(
            &line->out,
            "An ENTITY is INDEX, INDEX:GENERATION or /PATH. A FILTER is COMPONENT, !COMPONENT,\n"
            "name=TEXT, or COMPONENT.FIELD with one of = != < <= > >= and a value. Arrays are\n"
            "v=1,2,3 or v[0]=1. Quote names and text that have spaces. \"@120 COMMAND\" runs just\n"
            "before step 120, and # starts a comment.\n");
    return WEFT_OK;
}

void wf_line_report(const weft_console *console, const wf_source_line *source, weft_status status,
                    const char *message) {
    char text[2 * WF_MESSAGE_SIZE];
    (void)snprintf(text, sizeof text, "%.512s%s%u: %s", source->script ? source->script : "line",
                   source->script ? ":" : " ", source->number, message);
    if (source->number == 0) (void)snprintf(text, sizeof text, "%s", message);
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

static weft_status interpret(wf_line *line, void *user) {
    wf_line_kind *kind = user;
    command found;
    WF_TRY(take_step(line, kind));
    kind->empty = line->next->kind == WF_END;
    if (kind->empty) return WEFT_OK;
    WF_TRY(take_command(line, &found));
    if (line->console->replaying && !found.journalled)
        return WF_SYNTAX_ERROR(line, "\"%s\" is never recorded, so the journal is corrupt",
                               found.name);
    line->usage = found.usage;
    WF_TRY(found.host ? wf_do_host(line, found.host) : found.run(line));
    if (wf_print_flush(&line->out)) return WEFT_OK;
    return WF_LINE_FAIL(line, WEFT_ERROR_CALLBACK, "the answer could not be written");
}

static weft_status take_line(weft_console *console, const wf_source_line *source, bool checking,
                             weft_status (*take)(wf_line *line, void *user), void *user) {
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
    wf_scope **slot = wf_scope_slot(), *outer = *slot;
    *slot = &line.scope;
    weft_status status = wf_line_split(&line);
    if (status == WEFT_OK) status = take(&line, user);
    *slot = outer;
    WF_VEC_FREE(&world->allocator, &line.tokens);
    wf_bytes_free(&world->allocator, &line.words);
    wf_bytes_free(&world->allocator, &line.value);
    return status;
}

weft_status wf_line_check(weft_console *console, const wf_source_line *source, wf_line_kind *kind) {
    *kind = (wf_line_kind){0};
    return take_line(console, source, true, interpret, kind);
}

weft_status wf_line_run(weft_console *console, const wf_source_line *source) {
    return take_line(console, source, false, interpret, &(wf_line_kind){0});
}

typedef struct search {
    weft_entity *out;
    uint32_t capacity, *total;
} search;

static weft_status find(wf_line *line, void *user) {
    const search *s = user;
    return wf_do_find(line, s->out, s->capacity, s->total);
}

weft_status wf_line_find(weft_console *console, const char *filter, weft_entity *out,
                         uint32_t capacity, uint32_t *total) {
    return take_line(console, &(wf_source_line){filter, strlen(filter)}, false, find,
                     &(search){out, capacity, total});
}

weft_status wf_console_replay(weft_world *world, const char *line, size_t length) {
    weft_console console = {world, {.errors = world->logger}, .replaying = true};
    return wf_line_run(&console, &(wf_source_line){line, length, "a journal's console line", 1});
}
