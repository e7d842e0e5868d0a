// The wolves sample on a cluster. Its systems run as they are, with keys in place of ids.
//
// Animals meet only within a cell, and a cell has one rank. So nothing needs to be copied, and the
// world's own claims and scatters serve.
#include "simulation.h"

#include <inttypes.h>
#include <stdio.h>

/// Cells cost little time, but a rank must find memory for them.
static const double cell_weight = 0.01;

static void describe(simulation *s, weft_cluster_desc *desc) {
    wolves *sim = &s->wolves;
    wolves_add_components(sim, s->world);
    desc->domain.size[0] = desc->domain.size[1] = wolves_side(s->desc.count);
    desc->position = sim->place;
    desc->lattices[0].component = sim->grass;
    desc->lattices[1].component = sim->flock;
    desc->lattices[2].component = sim->pack;
    desc->singletons[0] = sim->luck;
    desc->cell_weight = cell_weight;
}

static void cross(weft_batch *b) {
    simulation *s = b->user;
    weft_cluster_begin(s->cluster, WEFT_EXCHANGE_AGENTS);
    weft_cluster_end(s->cluster);
}

/// Borders move between steps, and a load may bring another square.
static void find_part(weft_batch *b) {
    simulation *s = b->user;
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    s->wolves.part.side = (uint16_t)info.domain.cells[0];
    s->wolves.part.left = (uint16_t)info.held.first[0];
    s->wolves.part.top = (uint16_t)info.held.first[1];
}

static bool add_systems(simulation *s) {
    s->wolves.part = (wolves_part){weft_cluster_inspect(s->cluster).key, .exchange = cross};
    weft_system_desc finding = {"find the part", .exclusive = find_part, .user = s};
    return weft_system_add(s->world, &finding).id && wolves_add_systems(&s->wolves, s->world);
}

static bool populate(simulation *s, uint32_t first, uint32_t end) {
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    const wolves *sim = &s->wolves;
    uint64_t seed = s->desc.seed;
    uint32_t side = info.domain.cells[0], cell = 0;
    weft_cells grass;
    if (weft_singleton_set(s->world, sim->luck, &(WolvesLuck){seed}, sizeof(WolvesLuck)) ||
        weft_lattice_open(s->world, sim->grass, sizeof(WolvesGrass), true, &grass))
        return false;
    weft_box box = info.held;
    for (uint32_t y = box.first[1]; y < box.first[1] + box.size[1]; y++)
        for (uint32_t x = box.first[0]; x < box.first[0] + box.size[0]; x++)
            *WEFT_CELL(&grass, WolvesGrass, cell++) = wolves_sow(seed, y * side + x);
    if (s->desc.corner) side = (side + 1) / 2;
    for (uint32_t number = first; number < end; number++)
        if (!wolves_create(sim, s->world, number, s->desc.count, side, seed)) return false;
    return true;
}

static void read_row(const simulation *s, weft_entity agent, agent_row *row) {
    const WolvesPlace *place = weft_peek(s->world, agent, s->wolves.place);
    const WolvesBody *body = weft_peek(s->world, agent, s->wolves.body);
    *row = (agent_row){
        row->key,
        {weft_has(s->world, agent, s->wolves.wolf), place->x, place->y, body ? body->energy : 0}};
}

static int print_row(const agent_row *row, char *text, size_t size) {
    const double *v = row->values;
    return snprintf(text, size, "%" PRIu64 ",%s,%.0f,%.0f,%.17g\n", row->key,
                    v[0] ? "wolf" : "sheep", v[1], v[2], v[3]);
}

const model wolves_model = {
    .name = "wolves",
    .most = 600000000, // a place has 16 bits for each axis
    .describe = describe,
    .add_systems = add_systems,
    .populate = populate,
    .columns = "key,kind,x,y,energy\n",
    .read_row = read_row,
    .print_row = print_row,
};
