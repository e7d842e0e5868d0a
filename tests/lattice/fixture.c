// The lattice that most of these tests start from.
#include "lattice/fixture.h"

weft_component soil;

weft_component register_soil(weft_world *in) {
    return WEFT_COMPONENT(
        in, Soil, .defaults = &(Soil){1, FIRST_WATER},
        .fields = {WEFT_FIELD(Soil, kind, WEFT_U8), WEFT_FIELD(Soil, water, WEFT_U32)});
}

void soil_lattice(const weft_lattice_desc *shape) {
    soil = register_soil(world);
    OK(weft_lattice_set(world, soil, shape));
}

weft_cells open_soil(bool write) {
    weft_cells cells;
    OK(weft_lattice_open(world, soil, sizeof(Soil), write, &cells));
    return cells;
}

uint32_t water_at(uint32_t cell) {
    weft_cells cells = open_soil(false);
    CHECK(cell < cells.count);
    return ((const Soil *)cells.values)[cell].water;
}

void set_water(uint32_t cell, uint32_t water) {
    weft_cells cells = open_soil(true);
    WEFT_CELL(&cells, Soil, cell)->water = water;
}
