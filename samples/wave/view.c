// Draws the wave: cubes coloured by height.
#include "view.h"

#include "wave.h"

static void draw_cubes(weft_batch *batch, view_solid *solids, void *user) {
    const wave *sim = user;
    const weft_matrix *matrices = sim->local ? WEFT_CONST_COLUMN(batch, weft_matrix, 0) : NULL;
    for (uint32_t i = 0; i < batch->count; i++) {
        WavePosition p = wave_locate(sim, batch, i);
        solids[i] = (view_solid){.position = {p.x, p.y, p.z},
                                 .scale = 0.6f,
                                 .colour = view_mix(0x1c4fa8ff, 0xffc86bff, (p.y + 1) / 2)};
        for (int axis = 0; matrices && axis < 3; axis++)
            solids[i].heading[axis] = matrices[i].m[8 + axis];
    }
}

bool wave_view(sample *s, view *v) {
    wave *sim = s->user;
    // Nearly along the crests, or they would hide the troughs.
    view_set_camera(
        v, &(view_camera){.centre = {0, -12, 0}, .radius = 48, .yaw = -0.62f, .pitch = 0.5f});
    return view_add_system(v, &(view_system_desc){.name = "draw cubes",
                                                  .terms = {wave_place(sim), WEFT_WITH(sim->cube)},
                                                  .solids = draw_cubes,
                                                  .mesh = VIEW_CUBE,
                                                  .user = sim});
}
