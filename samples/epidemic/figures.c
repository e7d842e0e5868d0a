// Reading people, the daily table and the curves.
#include "figures.h"

#include <string.h>
#include <weft/lattice.h>

#define KEY WEFT_CONST_COLUMN(batch, Key, 0)[row]
#define PLACES WEFT_CONST_COLUMN(batch, Places, 1)[row]
#define STATUS WEFT_CONST_COLUMN(batch, Status, 2)[row]
#define DATES WEFT_CONST_COLUMN(batch, Dates, 3)[row]
#define INFECTION WEFT_CONST_COLUMN(batch, Infection, 4)[row]

Person epidemic_person(weft_batch *batch, uint32_t row) {
    return (Person){KEY.bits,        PLACES.home,    PLACES.work,
                    STATUS.district, DATES.birthday, STATUS.age};
}

Health epidemic_health(weft_batch *batch, uint32_t row) {
    return (Health){INFECTION.infector, INFECTION.day, DATES.until, STATUS.stage,
                    INFECTION.setting};
}

static bool fits(uint32_t first, uint32_t in_each_district, uint32_t places) {
    return in_each_district > 0 &&
           first + (uint64_t)in_each_district * EPIDEMIC_DISTRICTS <= places;
}

bool epidemic_is_sound(const epidemic *sim, weft_world *world) {
    Rules r;
    weft_cells shedders, sources;
    if (weft_singleton_get(world, sim->rules, &r, sizeof r) ||
        weft_lattice_open(world, sim->shedders, 0, false, &shedders) ||
        weft_lattice_open(world, sim->source, 0, false, &sources))
        return false;
    bool sound = shedders.count == r.places && sources.count == r.places &&
                 fits(r.first_class, r.classes, r.places) &&
                 fits(r.first_firm, r.firms, r.places) && fits(r.first_venue, r.venues, r.places);
    for (int setting = 0; setting < EPIDEMIC_SETTINGS; setting++)
        sound &= r.hazards[setting] >= 0 && r.hazards[setting] < 100;
    for (weft_iter it = weft_query_iter(world, sim->people); weft_iter_next(&it);) {
        weft_batch *batch = &it.batch;
        for (uint32_t row = 0; row < batch->count; row++)
            sound &= PLACES.home < r.places && PLACES.work < r.places &&
                     STATUS.district < EPIDEMIC_DISTRICTS &&
                     STATUS.stage < (DATES.until ? RECOVERED : EPIDEMIC_STAGES);
    }
    return sound;
}

void epidemic_census(const epidemic *sim, weft_world *world, Census *out) {
    memset(out, 0, sizeof *out);
    if (weft_world_inspect(world).step > 0) {
        weft_singleton_get(world, sim->census, out, sizeof *out);
        return;
    }
    for (weft_iter it = weft_query_iter(world, sim->people); weft_iter_next(&it);) {
        weft_batch *batch = &it.batch;
        for (uint32_t row = 0; row < batch->count; row++) {
            uint32_t band = STATUS.age / 10;
            if (STATUS.district >= EPIDEMIC_DISTRICTS || STATUS.stage >= EPIDEMIC_STAGES) continue;
            out->people[STATUS.district][band < EPIDEMIC_BANDS ? band : EPIDEMIC_BANDS - 1]
                       [STATUS.stage]++;
        }
    }
}

uint64_t epidemic_curves(const epidemic *sim, weft_world *world, const Census *census,
                         double values[EPIDEMIC_CURVES]) {
    uint32_t stages[EPIDEMIC_STAGES] = {0};
    for (int district = 0; district < EPIDEMIC_DISTRICTS; district++)
        for (int band = 0; band < EPIDEMIC_BANDS; band++)
            for (int stage = 0; stage < EPIDEMIC_STAGES; stage++)
                stages[stage] += census->people[district][band][stage];
    for (int stage = 0; stage < EPIDEMIC_STAGES; stage++) values[stage] = stages[stage];
    Totals totals = {0};
    weft_singleton_get(world, sim->totals, &totals, sizeof totals);
    values[CURVE_INFECTIONS] = (double)totals.infections;
    values[CURVE_BIRTHS] = (double)totals.births;
    values[CURVE_DEATHS] = (double)totals.deaths;
    return weft_world_inspect(world).entities;
}

double epidemic_final_size(const double values[EPIDEMIC_CURVES]) {
    double living = 0;
    for (int stage = 0; stage < EPIDEMIC_STAGES; stage++) living += values[stage];
    return living > 0 ? 1 - values[SUSCEPTIBLE] / living : 0;
}
