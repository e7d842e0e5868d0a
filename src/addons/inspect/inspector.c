// The public calls, the table of routes, and what is done between two steps.
#include "inspector.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <weft/world.h>

enum { DEFAULT_HISTORY_BYTES = 256 << 20, DEFAULT_TIMEOUT_MS = 10000 };
enum { PAUSED_WAIT_MS = 4 };
enum { LOOKING_SHARE = 50 };   // one part in this many of a running world's time
enum { CALLS_PER_SERVE = 32 }; // so that a client that posts without end lets steps through

static const uint64_t attended_ns = 5000000000; // after the last call
static const uint64_t burst_ns = 250000000;     // of unused budget that is saved up
static const uint64_t longest_delay_ns = 5000000000;

// clang-format off
const wi_route wi_routes[] = {
    {"/api/world",      .run = wi_get_world,
     .arguments = {"hash"}},
    {"/api/types",      .run = wi_get_types},
    {"/api/entities",   .run = wi_get_entities,
     .arguments = {"filter", "roots", "parent", "skip", "limit"}},
    {"/api/entity",     .run = wi_get_entity,
     .arguments = {"id", "step", "skip"}},
    {"/api/map",        .run = wi_get_map,
     .arguments = {"x", "y", "colour", "limit", "with"}},
    {"/api/plots",      .run = wi_get_plots},
    {"/api/plots",      .run = wi_post_plots,   .posts = true,
     .arguments = {"field", "entity", "remove"}},
    {"/api/history",    .run = wi_get_history},
    {"/api/time",       .run = wi_post_time,    .posts = true,
     .arguments = {"paused", "steps", "rewind"}},
    {"/api/schedule",   .run = wi_get_schedule},
    {"/api/profile",    .run = wi_get_profile},
    {"/api/profile",    .run = wi_post_profile, .posts = true},
    {"/api/trace",      .run = wi_get_trace},
    {"/api/prediction", .run = wi_get_prediction},
    {"/api/threads",    .run = wi_post_threads, .posts = true,
     .arguments = {"threads"}},
    {"/api/channels",   .run = wi_get_channels},
    {"/api/memory",     .run = wi_get_memory},
    {"/api/console",    .run = wi_get_console},
    {"/api/console",    .run = wi_post_console, .posts = true, .changes = true,
     .arguments = {"line"}},
    {0},
};
// clang-format on

void wi_budget_charge(wi_budget *budget, uint64_t began_ns, uint32_t one_part_in) {
    uint64_t now = wi_now_ns();
    uint64_t from = WI_MAX(budget->ready_ns + burst_ns, began_ns) - burst_ns;
    budget->ready_ns = WI_MIN(from + (now - began_ns) * one_part_in, now + longest_delay_ns);
}

static weft_inspector *fail(const weft_world *world, weft_status status, const char *what,
                            const char *why) {
    char message[256];
    snprintf(message, sizeof message, "%s: %s", what, why);
    weft_logger logger = world ? weft_world_inspect(world).logger : weft_logger_default();
    logger.write(status, message, logger.user);
    return NULL;
}

static bool start_server(weft_inspector *inspector) {
    unsigned char random[WI_TOKEN_BYTES];
    if (getentropy(random, sizeof random) != 0)
        return fail(inspector->world, WEFT_ERROR_SYSTEM, "the inspector cannot draw a token",
                    strerror(errno));
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(inspector->token + 2 * i, 3, "%02x", random[i]);
    weft_inspector_desc *desc = &inspector->desc;
    inspector->server = wi_server_start(&desc->port, inspector->token, desc->timeout_ms);
    if (!inspector->server) {
        const char *why = strerror(errno);
        char what[96];
        snprintf(what, sizeof what, "the inspector cannot listen on port %u (0 picks a free one)",
                 desc->port);
        return fail(inspector->world, WEFT_ERROR_SYSTEM, what, why);
    }
    snprintf(inspector->url, sizeof inspector->url, "http://127.0.0.1:%u/?token=%s", desc->port,
             inspector->token);
    return true;
}

weft_inspector *weft_inspector_create(weft_world *world, const weft_inspector_desc *desc) {
    if (!world) return fail(NULL, WEFT_ERROR_ARGUMENT, __func__, "the world is NULL");
    weft_inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector) return fail(world, WEFT_ERROR_MEMORY, __func__, "out of memory");
    inspector->world = world;
    if (desc) inspector->desc = *desc;
    weft_inspector_desc *own = &inspector->desc;
    if (!own->history_bytes) own->history_bytes = DEFAULT_HISTORY_BYTES;
    if (!own->timeout_ms) own->timeout_ms = DEFAULT_TIMEOUT_MS;
    snprintf(inspector->title, sizeof inspector->title, "%s", own->title ? own->title : "");
    if (wi_console_open(inspector) && start_server(inspector)) return inspector;
    weft_console_destroy(inspector->console);
    free(inspector);
    return NULL;
}

/// The console refuses, and says why, unless the world is between steps.
static bool may_run(const weft_inspector *inspector, const char *call) {
    if (inspector->serving)
        return fail(inspector->world, WEFT_ERROR_STATE, call,
                    "not for the inspector's own callbacks");
    return weft_console_script(inspector->console, NULL, NULL, 0) == WEFT_OK;
}

void weft_inspector_destroy(weft_inspector *inspector) {
    if (!inspector || !may_run(inspector, __func__)) return;
    wi_server_stop(inspector->server);
    wi_profile_stop(inspector);
    wi_threads_restore(inspector);
    wi_history_free(inspector);
    wi_plots_free(inspector);
    weft_console_destroy(inspector->console);
    free(inspector->output.data);
    free(inspector);
}

static void sample(weft_inspector *inspector) {
    uint64_t step = weft_world_inspect(inspector->world).step;
    if (inspector->attended && step == inspector->seen_step) return;
    inspector->attended = true;
    inspector->seen_step = step;
    wi_profile_sample(inspector, step);
    wi_plots_sample(inspector, step);
    wi_history_sample(inspector, step);
}

static json_t *run_call(weft_inspector *inspector, wi_call *call) {
    if (call->route->changes && inspector->desc.read_only)
        return wi_refuse(call, WI_FORBIDDEN, "this inspector is read-only");
    return wi_args_are_known(call) ? call->route->run(inspector, call) : NULL;
}

static void answer_calls(weft_inspector *inspector) {
    for (int i = 0; i < CALLS_PER_SERVE && wi_server_has_calls(inspector->server); i++) {
        uint64_t began_ns = wi_now_ns();
        bool spent = !inspector->paused && began_ns < inspector->budget.ready_ns;
        wi_call *call = wi_server_take(inspector->server, spent);
        if (!call) return;
        bool looks = !call->route->posts && !inspector->paused;
        json_t *reply = run_call(inspector, call);
        if (reply) call->reply = reply;
        wi_server_answer(inspector->server, call);
        inspector->requests++;
        if (looks) wi_budget_charge(&inspector->budget, began_ns, LOOKING_SHARE);
    }
}

/// Ends whatever costs time and has no one left to look at it.
static void let_go(weft_inspector *inspector, uint64_t now) {
    if (now > inspector->profile.asked_ns + attended_ns) wi_profile_stop(inspector);
    if (now <= inspector->called_ns + attended_ns) return;
    if (weft_console_inspect(inspector->console).waiting > 0) return;
    inspector->attended = false;
    wi_console_open(inspector); // a new one watches no channel
}

bool weft_inspector_serve(weft_inspector *inspector) {
    if (!inspector) return true;
    if (inspector->paused && inspector->due_steps == 0)
        wi_server_await_call(inspector->server, PAUSED_WAIT_MS);
    bool called = wi_server_has_calls(inspector->server);
    if ((called || inspector->attended) && may_run(inspector, __func__)) {
        uint64_t now = wi_now_ns();
        if (called) inspector->called_ns = now;
        inspector->serving = true;
        sample(inspector);
        answer_calls(inspector);
        wi_console_poll(inspector);
        let_go(inspector, now);
        inspector->serving = false;
    }
    if (!inspector->paused) return true;
    bool due = inspector->due_steps > 0;
    inspector->due_steps -= due;
    return due;
}

void weft_inspector_pause(weft_inspector *inspector, bool paused) {
    if (!inspector) return;
    inspector->paused = paused;
    inspector->due_steps = 0;
}

weft_inspector_info weft_inspector_inspect(const weft_inspector *inspector) {
    if (!inspector) return (weft_inspector_info){0};
    return (weft_inspector_info){inspector->url,    inspector->token, inspector->desc.port,
                                 inspector->paused, inspector->quit,  inspector->requests};
}
