// A component for cells, on the fixture's world.
#ifndef TESTS_LATTICE_FIXTURE_H
#define TESTS_LATTICE_FIXTURE_H

#include "schedule/modes.h"
#include "support/validate.h"

#include <weft/lattice.h>

typedef struct Soil {
    uint8_t kind; // padding follows
    uint32_t water;
} Soil;

enum { FIRST_WATER = 7 }; ///< Soil's default.

extern weft_component soil;

weft_component register_soil(weft_world *in);
/// Registers `soil` in the fixture's world, and gives it a lattice.
#define SOIL_LATTICE(...) soil_lattice(&(weft_lattice_desc){__VA_ARGS__})
void soil_lattice(const weft_lattice_desc *shape);

weft_cells open_soil(bool write);
uint32_t water_at(uint32_t cell);
void set_water(uint32_t cell, uint32_t water);

#endif
