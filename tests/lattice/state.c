// Lattices in hashes, differences, snapshots and saves.
#include "lattice/fixture.h"
#include "support/blocks.h"
#include "support/stress.h"
#include "support/text.h"

#include <weft/console.h>

static weft_status load(weft_world *into, const weft_blob *blob, bool allow_loss) {
    return weft_load(
        into, &(weft_load_desc){.data = blob->data, .size = blob->size, .allow_loss = allow_loss});
}

static weft_world *second_world(void) {
    weft_world_desc desc = fixture_desc();
    return weft_world_create(&desc);
}

WORLD_TEST(state, the_hash_follows_the_shape_and_each_value_but_not_padding) {
    uint64_t bare = weft_world_hash(world);
    SOIL_LATTICE({60, 50});
    uint64_t first = weft_world_hash(world);
    CHECK(first != bare);
    set_water(2999, 1);
    CHECK(weft_world_hash(world) != first);
    weft_cells cells = open_soil(true);
    Soil *last = WEFT_CELL(&cells, Soil, 2999);
    last->water = FIRST_WATER;
    ((char *)last)[1] ^= 1;
    CHECK(weft_world_hash(world) == first);
    SOIL_LATTICE({50, 60});
    CHECK(weft_world_hash(world) != first);
    SOIL_LATTICE({60, 50}, {true});
    CHECK(weft_world_hash(world) != first);
    OK(weft_lattice_set(world, soil, NULL));
    CHECK(weft_world_hash(world) == bare);
}

WORLD_TEST(state, a_difference_names_the_cell_and_the_field) {
    weft_world *other = second_world();
    weft_difference found;
    SOIL_LATTICE({60, 50});
    OK(weft_world_diff(other, world, &found));
    CHECK(found.part == WEFT_PART_LATTICE && strstr(found.text, "second world only"));
    OK(weft_lattice_set(other, register_soil(other), &(weft_lattice_desc){{50, 60}}));
    OK(weft_world_diff(world, other, &found));
    CHECK(found.part == WEFT_PART_LATTICE && strstr(found.text, "two shapes"));
    SOIL_LATTICE({50, 60});
    set_water(2003, 9);
    OK(weft_world_diff(world, other, &found));
    cr_assert_str_eq(found.text, "cell (3, 40, 0): Soil.water is 9 and 7");
    weft_world_destroy(other);
}

enum { MOST_CELLS = 5000, SNAPSHOTS = 4 };

typedef struct plain_copy {
    uint32_t count, water[MOST_CELLS];
    uint64_t hash;
} plain_copy;

static void check_against(const plain_copy *expected) {
    CHECK(!validate_world(world));
    if (expected->count == 0) {
        FAILS(weft_lattice_open(world, soil, 0, false, &(weft_cells){0}), WEFT_ERROR_MISSING,
              "Soil");
        return;
    }
    weft_cells cells = open_soil(false);
    CHECK(cells.count == expected->count);
    for (uint32_t i = 0; i < cells.count; i++)
        CHECK(((const Soil *)cells.values)[i].water == expected->water[i]);
}

static void reshape(plain_copy *now, uint32_t count) {
    if (weft_lattice_set(world, soil, count ? &(weft_lattice_desc){{count}} : NULL)) return;
    now->count = count;
    for (uint32_t i = 0; i < count; i++) now->water[i] = FIRST_WATER;
}

// One call in four runs out of memory, somewhere, and must then change nothing.
MODE_TEST(state, any_order_of_writes_takes_restores_and_loads_agrees_with_plain_copies) {
    static plain_copy now, kept[SNAPSHOTS + 1];
    weft_snapshot snapshots[SNAPSHOTS];
    weft_blob blob = {0};
    soil = register_soil(world);
    now = (plain_copy){.hash = weft_world_hash(world)};
    for (uint32_t i = 0; i <= SNAPSHOTS; i++) kept[i] = now;
    for (uint32_t i = 0; i < SNAPSHOTS; i++)
        OK(weft_snapshot_take(world, snapshots[i] = weft_snapshot_create(world)));
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    uint64_t random = 3;
    for (uint32_t turn = 0; turn < 1500; turn++) {
        uint32_t choice = stress_below(&random, 16), slot = stress_below(&random, SNAPSHOTS);
        const plain_copy *back = NULL;
        now.hash = weft_world_hash(world);
        if (choice != 1 && turn % 4 == 0)
            heap.fail_call = heap.calls + 1 + stress_below(&random, choice == 2 ? 16 : 4);
        if (choice == 0) {
            reshape(&now, slot ? stress_below(&random, MOST_CELLS) : 0);
        } else if (choice == 1) {
            OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
            kept[SNAPSHOTS] = now;
        } else if (choice == 2) {
            if (load(world, &blob, false) == WEFT_OK) back = &kept[SNAPSHOTS];
        } else if (choice < 7) {
            if (weft_snapshot_take(world, snapshots[slot]) == WEFT_OK) kept[slot] = now;
        } else if (choice < 9) {
            if (weft_snapshot_restore(world, snapshots[slot]) == WEFT_OK) back = &kept[slot];
        } else if (now.count > 0) {
            uint32_t cell = stress_below(&random, now.count);
            set_water(cell, now.water[cell] = turn);
        }
        heap.fail_call = 0;
        if (messages.count > 0) expect_last_logged(WEFT_ERROR_MEMORY, "memory");
        if (back) now = *back;
        CHECK(!back || weft_world_hash(world) == now.hash);
        check_against(&now);
    }
    weft_blob_free(&blob);
}

WORLD_TEST(state, a_second_snapshot_holds_only_the_pages_that_were_written) {
    SOIL_LATTICE({1000, 1000});
    weft_snapshot first = weft_snapshot_create(world), second = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, first));
    int64_t before = heap.live_bytes;
    set_water(5, 1);
    set_water(999999, 1);
    OK(weft_snapshot_take(world, second));
    CHECK(heap.live_bytes - before < 1000 * 1000 * (int64_t)sizeof(Soil) / 50);
    OK(weft_snapshot_restore(world, first));
    CHECK(water_at(5) == FIRST_WATER && water_at(999999) == FIRST_WATER);
}

WORLD_TEST(state, a_load_converts_cells_as_it_does_components_or_names_the_loss) {
    typedef struct wider {
        uint64_t water;
        uint8_t kind, shade;
    } wider;
    weft_blob blob = {0};
    SOIL_LATTICE({40, 30}, {false, true});
    set_water(1100, 12);
    OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
    weft_world *other = second_world();
    FAILS(load(other, &blob, false), WEFT_ERROR_SCHEMA, "Soil");
    OK(load(other, &blob, true));
    weft_component changed = weft_component_add(
        other, &(weft_component_desc){"Soil", sizeof(wider), .defaults = &(wider){.shade = 3},
                                      .fields = {WEFT_FIELD(wider, water, WEFT_U64),
                                                 WEFT_FIELD(wider, kind, WEFT_U8),
                                                 WEFT_FIELD(wider, shade, WEFT_U8)}});
    OK(load(other, &blob, false));
    weft_cells cells;
    OK(weft_lattice_open(other, changed, sizeof(wider), false, &cells));
    const wider *value = (const wider *)cells.values + 1100;
    CHECK(cells.shape.size[1] == 30 && cells.shape.wraps[1] && !cells.shape.wraps[0]);
    CHECK(value->water == 12 && value->kind == 1 && value->shade == 3);
    weft_world_destroy(other);
    weft_blob_free(&blob);
}

WORLD_TEST(state, a_file_whose_pages_do_not_fit_their_shape_is_refused) {
    enum { WIDTH = 1, WRAPS = 4, PAGE = 5 }; // words of a block
    static const struct {
        unsigned block, word;
        uint32_t value;
    } forged[] = {{0, WIDTH, 0}, {0, WIDTH, UINT32_MAX}, {0, WRAPS, 8}, {0, PAGE, 1},
                  {1, PAGE, 0},  {1, PAGE, 2},           {1, WRAPS, 1}, {2, WIDTH, 1 << 30}};
    weft_blob blob = {0};
    SOIL_LATTICE({2048});
    uint64_t hash = weft_world_hash(world);
    for (uint32_t i = 0; i < COUNT_OF(forged); i++) {
        OK(weft_save(world, &(weft_save_desc){.blob = &blob}));
        for (unsigned block = 0; block < 2; block++) {
            if (forged[i].block != block && forged[i].block != 2) continue; // 2 stands for both
            size_t at = test_block_find(blob.data, blob.size, "LATT", block) + TEST_BLOCK_HEADER;
            memcpy((char *)blob.data + at + forged[i].word * sizeof(uint32_t), &forged[i].value,
                   sizeof(uint32_t));
        }
        test_blocks_seal(blob.data, blob.size);
        FAILS(load(world, &blob, false), WEFT_ERROR_FORMAT, "corrupt");
        CHECK(weft_world_hash(world) == hash);
    }
    weft_blob_free(&blob);
}

WORLD_TEST(state, the_console_shows_and_sets_a_cell_and_a_journal_repeats_that) {
    test_text text = {0};
    weft_blob journal = {0};
    SOIL_LATTICE({40, 30}, {true});
    OK(weft_record_start(world, &(weft_record_desc){.to.blob = &journal}));
    weft_console *console =
        weft_console_create(world, &(weft_console_desc){.out = test_text_writer(&text)});
    OK(weft_console_run(console, "cell Soil 3 2 water=12"));
    OK(weft_console_run(console, "cell soil 3 2"));
    cr_assert_str_eq(test_text_take(&text), "Soil kind=1 water=12\n");
    OK(weft_console_run(console, "archetypes"));
    CHECK(strstr(test_text_take(&text), "lattice of Soil, 40 (wraps) by 30 by 1"));
    FAILS(weft_console_run(console, "cell Soil 40"), WEFT_ERROR_MISSING, "40 by 30 by 1 cells");
    FAILS(weft_console_run(console, "cell Target 0"), WEFT_ERROR_MISSING, "has no lattice");
    weft_console_destroy(console);
    OK(weft_record_stop(world));
    set_water(83, 0);
    weft_replay_info replay;
    OK(weft_replay_start(world, &(weft_load_desc){.data = journal.data, .size = journal.size},
                         &replay));
    OK(weft_replay_step(world, UINT64_MAX, &replay));
    OK(weft_replay_stop(world));
    CHECK(water_at(83) == 12);
    weft_blob_free(&journal);
    test_text_free(&text);
}
