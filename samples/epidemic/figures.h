// What the epidemic's program, view and tests read from its world between steps.
#ifndef SAMPLES_EPIDEMIC_FIGURES_H
#define SAMPLES_EPIDEMIC_FIGURES_H

#include "epidemic.h"

/// The curves: the people in each stage, and then these.
enum { CURVE_INFECTIONS = EPIDEMIC_STAGES, CURVE_BIRTHS, CURVE_DEATHS, EPIDEMIC_CURVES };

/// Who somebody is, and how they are, gathered from their components.
typedef struct Person {
    uint64_t key;
    uint32_t home, work;
    uint16_t district, birthday;
    uint8_t age;
} Person;

typedef struct Health {
    uint64_t infector;
    uint32_t infected_on;
    uint16_t until;
    uint8_t stage, setting;
} Health;

/// One row of a batch of `sim->people`.
Person epidemic_person(weft_batch *batch, uint32_t row);
Health epidemic_health(weft_batch *batch, uint32_t row);

/// False if a number by which the model finds a place or a line of its table is out of range.
bool epidemic_is_sound(const epidemic *sim, weft_world *world);

/// Today's table. Before the first step, which makes one, it counts the people itself.
void epidemic_census(const epidemic *sim, weft_world *world, Census *out);

/// Fills in the curves, and returns how many people are alive.
uint64_t epidemic_curves(const epidemic *sim, weft_world *world, const Census *census,
                         double values[EPIDEMIC_CURVES]);

/// The share of the living who are not susceptible.
double epidemic_final_size(const double values[EPIDEMIC_CURVES]);

#endif
