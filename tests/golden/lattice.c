// A saved lattice must load with the same cells and hash, and a shuffled pass must keep its order,
// in every release and on every processor.
#include <inttypes.h>
#include <stdio.h>
#include <weft/lattice.h>
#include <weft/weft.h>

typedef struct Soil {
    uint8_t kind;
    uint16_t water;
} Soil;

// The file has 35 by 10 by 3 cells, which wrap along x and z. Cell n has kind n % 7 and water 3 n.
static bool the_fixture_loads(weft_world *world) {
    weft_component soil = WEFT_COMPONENT(
        world, Soil,
        .fields = {WEFT_FIELD(Soil, kind, WEFT_U8), WEFT_FIELD(Soil, water, WEFT_U16)});
    weft_cells cells;
    if (weft_load(world,
                  &(weft_load_desc){.path = WEFT_SOURCE_DIR "/tests/fixtures/v2-lattice.weft"}) ||
        weft_lattice_open(world, soil, sizeof(Soil), false, &cells))
        return false;
    bool right = cells.count == 1050 && weft_cell_at(&cells, -1, 0, -1) == 734 &&
                 weft_cell_at(&cells, 0, -1, 0) == WEFT_NO_CELL;
    const Soil *values = cells.values;
    for (uint32_t n = 0; n < cells.count; n++)
        right &= values[n].kind == n % 7 && values[n].water == 3 * n;
    uint64_t hash = weft_world_hash(world);
    printf("save: %016" PRIx64 "\n", hash);
    return right && hash == 0x9fc544b39690a495;
}

static void note_turns(weft_batch *batch) {
    uint64_t *sum = batch->user;
    for (uint32_t i = 0; i < batch->count; i++) *sum = *sum * 0x100000001B3 + batch->entities[i].id;
}

static void shuffle(weft_batch *batch) {
    (void)weft_batch_each(batch, &(weft_each_desc){note_turns, .shuffle = true, .seed = 7});
}

static bool the_order_stays(weft_world *world) {
    uint64_t sum = 0;
    weft_system_add(world, &(weft_system_desc){.once = shuffle, .user = &sum});
    bool ran = !weft_spawn(world, &(weft_spawn_desc){40001}, NULL) && !weft_step(world, 0);
    printf("order: %016" PRIx64 "\n", sum);
    return ran && sum == 0x53b079b031655050;
}

int main(void) {
    weft_world *world = weft_world_create(&(weft_world_desc){.threads = 1});
    bool loads = the_fixture_loads(world), stays = the_order_stays(world);
    weft_world_destroy(world);
    return !loads || !stays;
}
