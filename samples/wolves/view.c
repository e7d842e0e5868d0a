// Draws the field as cells. In a small one the animals are discs, and in a large one, cells too.
#include "view.h"

#include <weft/lattice.h>

enum {
    DISCS_UP_TO = 250, // cells along a side
    MOST_SHOWN = 2048, // likewise: of a larger field, only a corner is drawn
};

static const view_colour EARTH = 0x2b2118ff;

static void draw_field(weft_world *world, view *v, void *user) {
    const wolves_run *run = user;
    weft_cells grass;
    if (weft_lattice_open(world, run->sim.grass, sizeof(WolvesGrass), false, &grass)) return;
    uint32_t side = grass.shape.size[0], shown = side < MOST_SHOWN ? side : MOST_SHOWN;
    float half = (float)shown / 2;
    // To the left, clear of the plot.
    view_set_camera(
        v, &(view_camera){.flat = true, .centre = {half * 1.25f, half}, .radius = half * 1.04f});
    view_colour *colours = view_cells(v, 0, 0, 1, shown, shown), shades[UINT8_MAX + 1];
    if (!colours) return;
    for (int left = 0; left <= UINT8_MAX; left++)
        shades[left] =
            view_mix(GRASS_COLOUR, EARTH, left ? 0.6f + 0.4f * (float)left / WOLVES_REGROWTH : 0);
    for (size_t y = 0; y < shown; y++)
        for (size_t x = 0; x < shown; x++)
            colours[y * shown + x] =
                shades[((const WolvesGrass *)grass.values)[y * side + x].countdown];
    for (int kind = 0; kind < 2; kind++)
        for (weft_iter it = weft_query_iter(world, run->herds[kind]); weft_iter_next(&it);) {
            const WolvesPlace *at = WEFT_CONST_COLUMN(&it.batch, WolvesPlace, 0);
            view_colour colour = kind ? WOLF_COLOUR : SHEEP_COLOUR;
            for (uint32_t i = 0; i < it.batch.count; i++) {
                uint32_t x = at[i].x, y = at[i].y;
                if (side <= DISCS_UP_TO)
                    view_disc(v, (float)x + 0.5f, (float)y + 0.5f, 0.42f, colour);
                else if (x < shown && y < shown)
                    colours[(size_t)y * shown + x] = colour;
            }
        }
}

bool wolves_view(sample *s, view *v) {
    return view_add_system(
        v, &(view_system_desc){.name = "draw the field", .once = draw_field, .user = s->user});
}
