// Saves, scenes and journals. The library's messages name the file and the fault.
#include "run.h"

#include <inttypes.h>
#include <weft/scene.h>

// In a build without scenes, the options that lead to these two are refused.

bool sample_load_scene(sample *s) {
#ifdef WEFT_HAVE_SCENE
    return weft_scene_load(s->world, &(weft_scene_load_desc){.path = s->scene_path}, NULL) ==
           WEFT_OK;
#else
    return sample_fail(s, "built without weft-scene");
#endif
}

static bool write_scene(run *r) {
#ifdef WEFT_HAVE_SCENE
    weft_scene_save_desc desc = {.path = r->options.write_scene};
    return weft_scene_save(r->sample.world, &desc) == WEFT_OK;
#else
    return sample_fail(&r->sample, "built without weft-scene");
#endif
}

static bool fill_world(run *r) {
    const options *o = &r->options;
    sample *s = &r->sample;
    bool filled = true;
    if (o->load)
        filled = weft_load(s->world, &(weft_load_desc){.path = o->load}) == WEFT_OK;
    else if (o->scene && r->desc->populate_scene)
        return r->desc->populate_scene(s);
    else if (!o->scene || o->count_given)
        filled = r->desc->populate(s);
    return filled && (!o->scene || sample_load_scene(s));
}

static bool start_replay(run *r) {
    weft_load_desc from = {.path = r->options.replay};
    if (weft_replay_start(r->sample.world, &from, &r->replay) != WEFT_OK) return false;
    if (r->replay.steps < r->frame_limit) r->frame_limit = r->replay.steps;
    if (r->replay.cut_off)
        sample_fail(&r->sample, "%s was cut off; replaying its %" PRIu64 " whole steps", from.path,
                    r->replay.steps);
    return true;
}

bool state_start(run *r) {
    const options *o = &r->options;
    weft_world *world = r->sample.world;
    if (o->replay) return start_replay(r);
    bool filled = fill_world(r);
    if (!filled || !o->record) return filled;
    return weft_record_start(world, &(weft_record_desc){.to.path = o->record}) == WEFT_OK;
}

weft_status state_step(run *r) {
    sample *s = &r->sample;
    if (r->options.replay) return weft_replay_step(s->world, 1, &r->replay);
    return r->desc->step ? r->desc->step(s) : weft_step(s->world, SAMPLE_DT);
}

static bool finish_replay(run *r) {
    // Changes made after the last step, and the final hash, may still be to come.
    bool rest = r->replay.played == r->replay.steps && !r->replay.finished;
    bool agreed = !rest || weft_replay_step(r->sample.world, UINT64_MAX, &r->replay) == WEFT_OK;
    sample_report_whole(&r->sample, "hashes_checked", r->replay.checked);
    return weft_replay_stop(r->sample.world) == WEFT_OK && agreed;
}

bool state_stop(run *r) {
    if (r->options.replay) return finish_replay(r);
    return !r->options.record || weft_record_stop(r->sample.world) == WEFT_OK;
}

bool state_save(run *r) {
    const char *path = r->options.save;
    bool saved = !path || weft_save(r->sample.world, &(weft_save_desc){.path = path}) == WEFT_OK;
    return (!r->options.write_scene || write_scene(r)) && saved;
}
