// Adds a sample's drawing to the world as a view phase, and runs it.
//
// So a paused or rewound world can be drawn without stepping it, and saves, journals and hashes are
// the same with any view. Each mesh's solids are memory of their own to the scheduler, so systems
// that draw different meshes may overlap.
#include "scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void view_init(view *v, weft_world *world) {
    *v = (view){.world = world};
    view_set_camera(v, &(view_camera){.radius = 50, .pitch = 0.5f});
}

void view_release(view *v) {
    for (view_mesh mesh = 0; mesh < VIEW_MESHES; mesh++) free(v->solids[mesh].data);
    free(v->shapes.data);
    free(v->cells.colours.data);
    free(v->labels.data);
    free(v->captions.data);
    free(v->plot.points.data);
}

static bool refuse(const view *v, weft_status status, const char *message) {
    weft_logger logger = weft_world_inspect(v->world).logger;
    logger.write(status, message, logger.user);
    return false;
}

weft_phase view_phase(view *v) {
    if (!v->phase.id) v->phase = weft_phase_add(v->world, &(weft_phase_desc){"draw", .view = true});
    return v->phase;
}

static void draw_alone(weft_batch *batch) {
    const scene_system *system = batch->user;
    system->desc.once(batch->world, system->view, system->desc.user);
}

static void draw_batch(weft_batch *batch) {
    const scene_system *system = batch->user;
    system->desc.each(batch, system->view, system->desc.user);
}

static void draw_in_order(weft_batch *batch) {
    weft_batch_each(batch, &(weft_each_desc){draw_batch, .serial = true});
}

static void count_rows(weft_batch *batch) {
    scene_system *system = batch->user;
    system->rows = batch->total_rows;
    system->switched_on += batch->count;
}

static void fill_solids(weft_batch *batch) {
    const scene_system *system = batch->user;
    system->desc.solids(batch, system->solids + batch->first, system->desc.user);
}

static void draw_in_parallel(weft_batch *batch) {
    scene_system *system = batch->user;
    system->rows = system->switched_on = 0;
    weft_batch_each(batch, &(weft_each_desc){count_rows, .serial = true});
    system->solids =
        list_grow(&system->view->solids[system->desc.mesh], system->rows, sizeof(view_solid));
    if (!system->solids) {
        weft_batch_fail(batch, WEFT_ERROR_MEMORY, "out of memory for the picture");
        return;
    }
    // A row that is switched off keeps its place, as a solid of no size.
    if (system->switched_on < system->rows)
        memset(system->solids, 0, system->rows * sizeof(view_solid));
    weft_batch_each(batch, &(weft_each_desc){fill_solids});
}

bool view_add_system(view *v, const view_system_desc *desc) {
    if (v->system_count == SCENE_SYSTEMS)
        return refuse(v, WEFT_ERROR_LIMIT, "the view has too many systems: raise SCENE_SYSTEMS");
    if (!!desc->solids + !!desc->each + !!desc->once != 1)
        return refuse(v, WEFT_ERROR_ARGUMENT,
                      "a view's system needs one of `solids`, `each` and `once`");
    scene_system *added = &v->systems[v->system_count++];
    *added = (scene_system){*desc, v};
    weft_term terms[WEFT_INLINE + VIEW_MESHES + 1];
    weft_system_desc system = {desc->name, .term_list = terms, .user = added,
                               .phase = view_phase(v)};
    if (desc->once) {
        system.exclusive = draw_alone;
    } else {
        system.once = desc->each ? draw_in_order : draw_in_parallel;
        for (size_t i = 0; i < WEFT_INLINE && desc->terms[i].kind != WEFT_TERM_END; i++)
            terms[system.term_count++] = desc->terms[i];
        if (desc->each) terms[system.term_count++] = WEFT_WRITE_MEMORY(v);
        for (view_mesh mesh = 0; mesh < VIEW_MESHES; mesh++) {
            const list *solids = &v->solids[mesh];
            if (desc->each || mesh == desc->mesh)
                terms[system.term_count++] = WEFT_WRITE_MEMORY(solids);
        }
    }
    return system.phase.id && weft_system_add(v->world, &system).id;
}

bool view_gather(view *v) {
    for (view_mesh mesh = 0; mesh < VIEW_MESHES; mesh++) v->solids[mesh].count = 0;
    v->shapes.count = v->cells.colours.count = v->labels.count = v->captions.count = 0;
    v->out_of_memory = false;
    v->time = (float)fmod(weft_world_inspect(v->world).time, 100 * M_PI);
    if (v->phase.id && weft_view_run(v->world, v->phase, SAMPLE_DT) != WEFT_OK) return false;
    return !v->out_of_memory || refuse(v, WEFT_ERROR_MEMORY, "out of memory for the picture");
}
