// Draws the districts: each is the greener the more have recovered, with a disc for its cases.
#include "program.h"

#include <math.h>
#include <stdlib.h>

static void draw_district(view *v, const Census *census, int district) {
    float stages[EPIDEMIC_STAGES] = {0}, people = 0;
    for (int stage = 0; stage < EPIDEMIC_STAGES; stage++) {
        for (int band = 0; band < EPIDEMIC_BANDS; band++)
            stages[stage] += (float)census->people[district][band][stage];
        people += stages[stage];
    }
    div_t at = div(district, EPIDEMIC_SIDE);
    float x = (float)at.rem + 0.5f, y = (float)at.quot + 0.5f;
    view_rect(v, x, y, 0.94f, 0.94f,
              people > 0 ? view_mix(0x27497fff, 0x2f8a66ff, stages[RECOVERED] / people)
                         : 0x182238ff);
    // Areas are in proportion to cases, and a disc that fills its square is 60% of the people.
    float shedding = stages[INFECTIOUS] + stages[ILL], cases = stages[LATENT] + shedding;
    if (cases > 0) view_disc(v, x, y, 0.47f * sqrtf(fminf(cases / people / 0.6f, 1)), 0xffc857ff);
    if (shedding > 0)
        view_disc(v, x, y, 0.47f * sqrtf(fminf(shedding / people / 0.6f, 1)), 0xf4604fff);
}

static void draw_country(weft_world *world, view *v, void *user) {
    program *p = user;
    double values[EPIDEMIC_CURVES];
    epidemic_census(&p->sim, world, &p->census);
    epidemic_curves(&p->sim, world, &p->census, values);
    for (int district = 0; district < EPIDEMIC_DISTRICTS; district++)
        draw_district(v, &p->census, district);
    view_caption(v, "%.0f infections", values[CURVE_INFECTIONS]);
    view_caption(v, "%.0f births", values[CURVE_BIRTHS]);
    view_caption(v, "%.0f deaths", values[CURVE_DEATHS]);
}

bool epidemic_view(sample *s, view *v) {
    // Left of the middle, to leave room for the plot.
    view_set_camera(v, &(view_camera){.flat = true,
                                      .y_down = true,
                                      .centre = {EPIDEMIC_SIDE * 0.63f, EPIDEMIC_SIDE * 0.5f},
                                      .radius = EPIDEMIC_SIDE * 0.6f});
    return view_add_system(
        v, &(view_system_desc){.name = "draw districts", .once = draw_country, .user = s->user});
}
