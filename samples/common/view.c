// Runs a view's systems over the world.
//
// They run between steps, on queries, and not in the world's schedule. So a paused or rewound world
// can be drawn without stepping it, and saves, journals and hashes are the same with any view.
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

bool view_add_system(view *v, const view_system_desc *desc) {
    if (v->system_count == SCENE_SYSTEMS)
        return refuse(v, WEFT_ERROR_LIMIT, "the view has too many systems: raise SCENE_SYSTEMS");
    if (!desc->each == !desc->once)
        return refuse(v, WEFT_ERROR_ARGUMENT, "a view's system needs either `each` or `once`");
    scene_system added = {*desc};
    if (desc->each) {
        weft_query_desc query = {0};
        for (size_t i = 0; i < WEFT_INLINE; i++) {
            if (desc->terms[i].flags & WEFT_TERM_WRITES)
                return refuse(v, WEFT_ERROR_ACCESS, "a view must not write: use WEFT_READ");
            query.terms[i] = desc->terms[i];
        }
        added.query = weft_query_create(v->world, &query);
        if (!added.query.id) return false;
    }
    v->systems[v->system_count++] = added;
    return true;
}

static bool run_system(view *v, const scene_system *system) {
    if (system->desc.once) {
        system->desc.once(v->world, v, system->desc.user);
        return true;
    }
    weft_iter it = weft_query_iter(v->world, system->query);
    while (weft_iter_next(&it)) system->desc.each(&it.batch, v, system->desc.user);
    return it.status == WEFT_OK;
}

bool view_gather(view *v) {
    for (view_mesh mesh = 0; mesh < VIEW_MESHES; mesh++) v->solids[mesh].count = 0;
    v->shapes.count = v->cells.colours.count = v->labels.count = v->captions.count = 0;
    v->out_of_memory = false;
    v->time = (float)fmod(weft_world_inspect(v->world).time, 100 * M_PI);
    for (uint32_t i = 0; i < v->system_count; i++)
        if (!run_system(v, &v->systems[i])) return false;
    return !v->out_of_memory || refuse(v, WEFT_ERROR_MEMORY, "out of memory for the picture");
}
