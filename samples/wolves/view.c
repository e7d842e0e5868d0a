// Draws the field as cells. In a small one the animals are discs, and in a large one, cells too.
#include "view.h"

#include <weft/lattice.h>

enum {
    DISCS_UP_TO = 250, // cells along a side
    MOST_SHOWN = 2048, // likewise: of a larger field, only a corner is drawn
};

static const view_colour EARTH = 0x2b2118ff;

static void draw_field(weft_world *world, view *v, void *user) {
    wolves_run *run = user;
    weft_cells grass;
    run->cells = NULL;
    if (weft_lattice_open(world, run->sim.grass, sizeof(WolvesGrass), false, &grass)) return;
    uint32_t side = grass.shape.size[0], shown = side < MOST_SHOWN ? side : MOST_SHOWN;
    float half = (float)shown / 2;
    // To the left, clear of the plot.
    view_set_camera(
        v, &(view_camera){.flat = true, .centre = {half * 1.25f, half}, .radius = half * 1.04f});
    view_colour *colours = view_cells(v, 0, 0, 1, shown, shown), shades[UINT8_MAX + 1];
    if (!colours) return;
    run->cells = colours;
    run->shown = shown;
    for (int left = 0; left <= UINT8_MAX; left++)
        shades[left] =
            view_mix(GRASS_COLOUR, EARTH, left ? 0.6f + 0.4f * (float)left / WOLVES_REGROWTH : 0);
    for (size_t y = 0; y < shown; y++)
        for (size_t x = 0; x < shown; x++)
            colours[y * shown + x] =
                shades[((const WolvesGrass *)grass.values)[y * side + x].countdown];
}

static void draw_herd(weft_batch *batch, view *v, const wolves_run *run, view_colour colour) {
    const WolvesPlace *at = WEFT_CONST_COLUMN(batch, WolvesPlace, 0);
    for (uint32_t i = 0; run->cells && i < batch->count; i++) {
        uint32_t x = at[i].x, y = at[i].y;
        if (run->shown <= DISCS_UP_TO)
            view_disc(v, (float)x + 0.5f, (float)y + 0.5f, 0.42f, colour);
        else if (x < run->shown && y < run->shown)
            run->cells[(size_t)y * run->shown + x] = colour;
    }
}

static void draw_sheep(weft_batch *batch, view *v, void *user) {
    draw_herd(batch, v, user, SHEEP_COLOUR);
}

static void draw_wolves(weft_batch *batch, view *v, void *user) {
    draw_herd(batch, v, user, WOLF_COLOUR);
}

bool wolves_view(sample *s, view *v) {
    wolves_run *run = s->user;
    const wolves *sim = &run->sim;
    view_system_desc field = {.name = "draw the field", .once = draw_field, .user = run};
    view_system_desc sheep = {.name = "draw sheep",
                              .terms = {WEFT_READ(sim->place), WEFT_WITH(sim->sheep)},
                              .each = draw_sheep,
                              .user = run};
    view_system_desc pack = {.name = "draw wolves",
                             .terms = {WEFT_READ(sim->place), WEFT_WITH(sim->wolf)},
                             .each = draw_wolves,
                             .user = run};
    return view_add_system(v, &field) && view_add_system(v, &sheep) && view_add_system(v, &pack);
}
