// Draws the boids: fish along their headings, a colour for each school, targets and the predator.
#include "view.h"

#include "model.h"

static const view_colour blue = 0x5fd0ffff, amber = 0xffa23aff;

static void draw(weft_batch *batch, view_solid *solids, float scale, view_colour colour) {
    const_lanes p = read_lanes(batch, TERM_POSITION), f = read_lanes(batch, TERM_HEADING);
    for (uint32_t i = 0; i < batch->count; i++)
        solids[i] = (view_solid){{p.x[i], p.y[i], p.z[i]}, {f.x[i], f.y[i], f.z[i]}, scale, colour};
}

static void draw_school(weft_batch *batch, view_solid *fish, void *user) {
    (void)user;
    bool second = WEFT_SHARED(batch, School, TERM_SCHOOL)->number % 2;
    draw(batch, fish, 1.3f, second ? amber : blue);
}

/// Coloured by heading, so that flocks stand out as they form.
static void draw_flocks(weft_batch *batch, view_solid *fish, void *user) {
    (void)user;
    draw(batch, fish, 1.8f, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        view_colour level = view_mix(blue, amber, 0.5f + fish[i].heading[0]);
        fish[i].colour = view_mix(level, 0xff5fa8ff, fish[i].heading[1]);
    }
}

static void draw_targets(weft_batch *batch, view_solid *spheres, void *user) {
    (void)user;
    draw(batch, spheres, 4, 0x8cff6bff);
}

static void draw_predator(weft_batch *batch, view_solid *sharks, void *user) {
    (void)user;
    draw(batch, sharks, 20, 0xe0384aff);
}

/// `which` picks the entities, and may be left zeroed.
static bool add(view *v, const boids *sim, const char *name, weft_term which, view_mesh mesh,
                view_solids_fn *solids) {
    return view_add_system(
        v, &(view_system_desc){.name = name,
                               .terms = {WEFT_READ(sim->position), WEFT_READ(sim->heading), which},
                               .solids = solids,
                               .mesh = mesh});
}

bool boids_view(sample *s, view *v) {
    boids *sim = s->user;
    if (sim->model == BOIDS_REYNOLDS) {
        Flock flock;
        if (weft_singleton_get(s->world, sim->flock, &flock, sizeof flock) != WEFT_OK) return false;
        float half = flock.box / 2;
        view_set_camera(v, &(view_camera){.centre = {half, half, half},
                                          .radius = 1.7f * half,
                                          .yaw = 0.5f,
                                          .pitch = 0.35f});
        return add(v, sim, "draw fish", (weft_term){0}, VIEW_FISH, draw_flocks);
    }
    view_set_camera(v, &(view_camera){.radius = 70, .pitch = 0.5f});
    return add(v, sim, "draw fish", WEFT_READ(sim->school), VIEW_FISH, draw_school) &&
           add(v, sim, "draw targets", WEFT_WITH(sim->target), VIEW_SPHERE, draw_targets) &&
           add(v, sim, "draw predator", WEFT_WITH(sim->obstacle), VIEW_SHARK, draw_predator);
}
