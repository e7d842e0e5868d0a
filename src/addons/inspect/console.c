// The console behind the page. Every edit is one of its lines, and so goes into the journal.
#include "inspector.h"

#include <stdio.h>
#include <string.h>

enum { MOST_OUTPUT_BYTES = 1 << 18 };

static void keep_error(weft_status status, const char *message, void *user) {
    (void)status;
    weft_inspector *inspector = user;
    // The number counts the lines of all clients, and would tell none of them anything.
    const char *colon =
        strncmp(message, "line ", strlen("line ")) == 0 ? strchr(message, ':') : NULL;
    snprintf(inspector->error, sizeof inspector->error, "%s", colon ? colon + 2 : message);
    weft_writer out = wi_text_writer(&inspector->output);
    if (inspector->polling && out.write(inspector->error, strlen(inspector->error), out.user))
        out.write("\n", 1, out.user);
}

/// Steps are the host's to take, so `step N` pauses and asks it for N.
static bool ask_for_step(weft_world *world, void *user) {
    (void)world;
    weft_inspector *inspector = user;
    inspector->paused = true;
    if (inspector->due_steps >= WI_MOST_STEPS) return false;
    inspector->due_steps++;
    return true;
}

bool wi_console_open(weft_inspector *inspector) {
    const weft_inspector_desc *desc = &inspector->desc;
    inspector->output.limit = MOST_OUTPUT_BYTES;
    weft_console *console =
        weft_console_create(inspector->world, &(weft_console_desc){
                                                  .out = wi_text_writer(&inspector->output),
                                                  .errors = {keep_error, inspector},
                                                  .step = ask_for_step,
                                                  .user = inspector,
                                                  .no_files = !desc->files,
                                                  .commands = desc->commands,
                                                  .command_count = desc->command_count,
                                              });
    if (!console) return false;
    weft_console_destroy(inspector->console);
    inspector->console = console;
    return true;
}

void wi_console_poll(weft_inspector *inspector) {
    inspector->polling = true;
    weft_console_poll(inspector->console); // an error is in the output
    inspector->polling = false;
    inspector->quit |= weft_console_inspect(inspector->console).quit;
}

json_t *wi_get_console(weft_inspector *inspector, wi_call *call) {
    (void)call;
    json_t *output = wi_json_text(inspector->output.data, inspector->output.size);
    inspector->output.size = 0;
    return json_pack("{so}", "output", output);
}

json_t *wi_post_console(weft_inspector *inspector, wi_call *call) {
    const char *line = wi_arg_text(call, "line");
    if (!line) return wi_refuse(call, WI_BAD_REQUEST, "give a line, as {\"line\": \"help\"}");
    // Watched messages stay for the next GET, and leave the answer all its room.
    wi_text *output = &inspector->output;
    size_t before = output->size;
    output->limit = before + MOST_OUTPUT_BYTES;
    snprintf(inspector->error, sizeof inspector->error, "the line failed; see the program's log");
    weft_status status = weft_console_run(inspector->console, line);
    inspector->quit |= weft_console_inspect(inspector->console).quit;
    inspector->history.edited |= status == WEFT_OK;
    json_t *reply = status == WEFT_OK
                        ? json_pack("{so}", "output",
                                    wi_json_text(output->data ? output->data + before : "",
                                                 output->size - before))
                        : wi_refuse(call, WI_BAD_REQUEST, "%s", inspector->error);
    output->size = before;
    output->limit = MOST_OUTPUT_BYTES;
    return reply;
}
