// The course of a run, from the command line to the report.
#include "os.h"
#include "run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

/// Opens a window if one is wanted and possible, or else what will draw a picture at the end.
static bool open_display(run *r) {
    const options *o = &r->options;
    display_desc desc = {!o->headless && !o->png && r->sample.role != SAMPLE_SERVER, (int)o->width,
                         (int)o->height};
    char reason[DISPLAY_REASON];
    r->picture = o->png;
    if (!desc.window && !o->png) return true;
    r->display = display_open(&desc, reason);
    r->sample.windowed = desc.window && r->display;
    if (r->display) return true;
    if (o->png) return sample_fail(&r->sample, "--png cannot draw: %s", reason);
    if (o->json || o->console) return true;

    // The user expected to see something.
    sample_fail(&r->sample, "running headless, since %s", reason);
    desc.window = false;
    char second_reason[DISPLAY_REASON];
    r->display = display_open(&desc, second_reason);
    snprintf(r->default_picture, sizeof r->default_picture, "weft-%s.png", r->desc->name);
    if (r->display)
        r->picture = r->default_picture;
    else if (strcmp(reason, second_reason) != 0)
        sample_fail(&r->sample, "drawing no picture, since %s", second_reason);
    return true;
}

static void log_error(weft_status code, const char *message, void *user) {
    (void)code;
    sample_fail(user, "%s", message);
}

static bool start_world(run *r) {
    sample *s = &r->sample;
    if (!r->desc->setup(s) || !state_start(r)) return false;
    if (r->desc->start && !r->desc->start(s)) return false;
    view_init(&r->view, s->world);
    if (!series_measure(r)) return false;
    return !r->display || !r->desc->view || r->desc->view(s, &r->view);
}

static bool run_frames(run *r) {
    sample *s = &r->sample;
    if (!profile_start(r) || !console_start(r) || !inspect_start(r)) return false;
    if ((s->windowed && !interactive_start(r)) || !console_converse(r)) return false;
    while (run_goes_on(r)) {
        if (!(s->windowed ? interactive_turn(r) : run_headless_turn(r))) return false;
    }
    console_finish(r);
    return !r->failed;
}

static bool write_dump(run *r, FILE *out) {
    return r->desc->dump(&r->sample, out);
}

static bool write_picture(run *r, FILE *out) {
    status text = run_status(r);
    if (!view_gather(&r->view)) return false;
    if (display_write_png(r->display, &r->view, &text, out)) return true;
    return !ferror(out) &&
           sample_fail(&r->sample, "cannot draw %s; try a smaller --count, --width or --height",
                       r->picture);
}

/// One output that fails does not cost the user the others.
static bool finish_world(run *r) {
    sample *s = &r->sample;
    inspect_stop(r);
    bool ok = state_stop(r);
    ok &= !r->desc->finish || r->desc->finish(s);
    ok &= series_finish(r);
    s->hash = weft_world_hash(s->world);
    ok &= s->hash != 0;
    ok &= state_save(r);
    ok &= files_write(r, r->options.dump, write_dump);
    ok &= profile_finish(r);
    report_print(r);
    fflush(stdout);

    bool drawn = files_write(r, r->picture, write_picture);
    if (drawn && r->picture && !s->json) printf("picture: %s\n", r->picture);
    return ok && (drawn || !r->options.png);
}

static bool run_world(run *r) {
    sample *s = &r->sample;
    const options *o = &r->options;
    if (s->role == SAMPLE_SERVER) os_hold_interrupts();
    if (!open_display(r)) return false;
    bool open_ended = o->frames == OPTIONS_UNSET && (s->windowed || s->role == SAMPLE_SERVER ||
                                                     o->replay || o->inspect != OPTIONS_UNSET);
    r->frame_limit = open_ended ? UINT64_MAX : s->frames;
    s->world = weft_world_create(&(weft_world_desc){.pool = s->pool, .logger = {log_error, s}});
    if (!s->world) return false;

    bool ok = start_world(r) && run_frames(r) && finish_world(r);
    inspect_stop(r);
    weft_console_destroy(r->console);
    if (r->desc->stop) r->desc->stop(s);
    weft_world_destroy(s->world);
    s->world = NULL;
    if (r->desc->release) r->desc->release(s);
    return ok;
}

static int run_bypass(run *r) {
    int exit_status = r->desc->run(&r->sample);
    if (exit_status == SAMPLE_EXIT_OK || r->report.figure_count) report_print(r);
    return exit_status;
}

static bool bypassed(const run *r) {
    return r->desc->bypass && *r->desc->bypass;
}

/// NULL, or why the options do not suit this sample.
static const char *check_options(run *r) {
    const options *o = &r->options;
    const char *objection = r->desc->check ? r->desc->check(&r->sample) : NULL;
    if (!objection && o->inspect != OPTIONS_UNSET) objection = inspect_objection();
    if (objection) return objection;
    sample_role role = r->sample.role;
    if (role == SAMPLE_SERVER && o->replay) return "a server cannot --replay";
    if (role == SAMPLE_CLIENT && (o->count_given || o->load || o->scene || o->record || o->replay ||
                                  o->console || o->script || o->inspect != OPTIONS_UNSET))
        return "a client's world comes from its server; leave out --count, --load, --scene, "
               "--record, "
               "--replay, --console, --script and --inspect";
    if (!bypassed(r)) return o->dump && !r->desc->dump ? "this sample has no --dump" : NULL;
    if (o->png || o->save || o->load || o->record || o->replay || o->stats || o->trace ||
        o->inspect != OPTIONS_UNSET || o->schedule || o->dot || o->scene || o->write_scene ||
        o->console || o->script)
        return "this mode runs no world to draw, save, record, profile or command";
    return NULL;
}

static int run_program(run *r, int argc, char **argv) {
    const options *o = &r->options;
    sample *s = &r->sample;
    char error[512];
    if (!options_parse(r->desc, argc, argv, &r->options, error, sizeof error)) {
        sample_fail(s, "%s", error);
        return SAMPLE_EXIT_USAGE;
    }
    if (o->help) {
        options_print_help(r->desc, stdout);
        return SAMPLE_EXIT_OK;
    }
    uint32_t frames = r->desc->frames ? r->desc->frames : SAMPLE_FRAMES;
    *s = (sample){
        .count = o->count,
        .count_given = o->count_given,
        .seed = o->seed,
        .frames = o->frames == OPTIONS_UNSET ? frames : o->frames,
        .isa = weft_isa_resolve_wide(o->isa),
        .json = o->json,
        .edited = o->inspect != OPTIONS_UNSET || o->load || o->scene || o->console || o->script,
        .dump_path = o->dump,
        .series_path = o->series,
        .scene_path = o->scene,
        .user = r->desc->user,
    };
    const char *objection = check_options(r);
    if (objection) {
        sample_fail(s, "%s", objection);
        return SAMPLE_EXIT_USAGE;
    }

    uint32_t threads = o->threads ? o->threads : weft_pool_default_threads();
    if (threads > OPTIONS_MAX_THREADS) threads = OPTIONS_MAX_THREADS;
    if (!files_check(r) || !run_set_threads(r, threads)) return SAMPLE_EXIT_FAILED;
    s->pool = r->pools[threads];
    if (bypassed(r)) return run_bypass(r);
    return run_world(r) ? SAMPLE_EXIT_OK : SAMPLE_EXIT_FAILED;
}

int sample_main(int argc, char **argv, const sample_desc *desc) {
    run r = {.desc = desc};
    int exit_status = run_program(&r, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        sample_fail(&r.sample, "cannot write to stdout: %s", strerror(errno));
        exit_status = SAMPLE_EXIT_FAILED;
    }
    view_release(&r.view);
    display_close(r.display);
    for (size_t i = 0; i <= OPTIONS_MAX_THREADS; i++) weft_pool_destroy(r.pools[i]);
    free(r.report.frame_ms.data);
    return exit_status;
}
