// Alignment, large components, and reserving, shrinking and inspecting memory.
#include "store/fixture.h"

#include <stdlib.h>

static size_t alignment;
static int aligned_values;

static void expect_aligned(const void *value) {
    CHECK(value && (uintptr_t)value % alignment == 0);
    aligned_values++;
}

static bool copy_aligned(void *to, const void *from, void *user) {
    (void)user;
    expect_aligned(to);
    expect_aligned(from);
    memcpy(to, from, alignment);
    return true;
}

static void observe_aligned(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity, (void)user;
    expect_aligned(value);
}

static void visit_aligned(weft_batch *batch) {
    expect_aligned(weft_batch_column(batch, 0, alignment, false));
    expect_aligned(weft_batch_value(batch, 1, alignment, false));
    expect_aligned(weft_batch_span(batch, 2, batch->count - 1, alignment).data);
    expect_aligned(weft_batch_value(batch, 3, alignment, false));
    expect_aligned(weft_batch_value(batch, 4, alignment, true));
}

static void fold_aligned(void *total, const void *partial, void *user) {
    (void)user;
    expect_aligned(total);
    expect_aligned(partial);
}

static void check_alignment(void) {
    static _Alignas(WEFT_MAX_ALIGN) char bytes[3 * WEFT_MAX_ALIGN];
    weft_component_desc descs[] = {
        {"Plain", .hooks.copy = copy_aligned},
        {"Shared", .kind = WEFT_KIND_SHARED},
        {"Buffer", .kind = WEFT_KIND_BUFFER, .inline_count = 1},
        {"Split", .kind = WEFT_KIND_SPLIT, .on_add = observe_aligned,
         .fields = {{"words", WEFT_U64, 0, (uint32_t)alignment / 8}}},
        {"Total"},
    };
    weft_component c[COUNT_OF(descs)];
    for (uint32_t i = 0; i < COUNT_OF(descs); i++) {
        descs[i].size = descs[i].align = alignment;
        c[i] = weft_component_add(world, &descs[i]);
    }
    weft_system_add(world, &(weft_system_desc){.terms = {WEFT_READ(c[0]), WEFT_READ(c[1]),
                                                         WEFT_READ(c[2]), WEFT_READ_SINGLETON(c[0]),
                                                         WEFT_REDUCE(c[4], fold_aligned)},
                                               .each = visit_aligned});
    weft_commands *commands = weft_world_commands(world);
    // Chunks of every size, and buffers both inline and on the heap.
    for (uint32_t count = 1; count <= 1024; count *= 4) {
        weft_entity entity = WEFT_DEFER_CREATE(commands, {position}, {c[0], bytes}, {c[3]});
        OK(weft_defer_set(commands, entity, c[0], bytes, 0));
        SPAWN(NULL, .count = count,
              .with = {{position}, {c[0]}, {c[1]}, {c[2], bytes, alignment * (1 + count % 5 / 2)}});
        OK(weft_bulk_set(world, QUERY(WEFT_WITH(c[1])), c[0], bytes, 0));
        OK(weft_step(world, 1));
        OK(weft_world_shrink(world));
        OK(weft_step(world, 1));
    }
}

Test(memory, values_are_aligned_in_columns_commands_shared_values_and_buffers, .timeout = 60) {
    const size_t alignments[] = {32, 64, 256, WEFT_MAX_ALIGN};
    for (uint32_t i = 0; i < COUNT_OF(alignments); i++) {
        alignment = alignments[i];
        aligned_values = 0;
        fixture_open();
        check_alignment();
        fixture_close();
        CHECK(aligned_values > 1024);
    }
}

WORLD_TEST(memory, columns_and_lanes_are_aligned_and_padded_for_vectors) {
    typedef struct {
        uint8_t r, g, b;
    } Colour;
    weft_component colour =
        WEFT_COMPONENT(world, Colour, .kind = WEFT_KIND_SPLIT,
                       .fields = {{"r", WEFT_U8, 0}, {"g", WEFT_U8, 1}, {"b", WEFT_U8, 2}});
    weft_query query = QUERY(WEFT_WRITE(position), WEFT_WRITE(colour));
    alignment = 64;
    for (uint32_t total = 1; total < 1100; total += total / 3 + 1) {
        OK(weft_bulk_destroy(world, query));
        SPAWN(NULL, .count = total, .with = {{position}, {colour, &(Colour){1, 2, 3}}});
        for (weft_iter it = weft_query_iter(world, query); weft_iter_next(&it);) {
            uint32_t padded = (it.batch.count + 15) / 16 * 16;
            Position *places = WEFT_COLUMN(&it.batch, Position, 0);
            uint8_t *green = WEFT_LANE(&it.batch, Colour, g, 1);
            expect_aligned(places);
            expect_aligned(green);
            memset(places, 0xFF, padded * sizeof *places);
            memset(green, 9, padded);
            Colour got;
            OK(weft_get(world, it.batch.entities[0], colour, &got, sizeof got));
            CHECK(got.r == 1 && got.g == 9 && got.b == 3);
        }
    }
}

WORLD_TEST(memory, a_component_larger_than_a_usual_chunk_pays_only_for_its_rows) {
    enum { SIZE = 1 << 20, COUNT = 5 };
    weft_component big = weft_component_add(world, &(weft_component_desc){"Big", SIZE});
    char *bytes = malloc(SIZE);
    weft_entity entities[COUNT];
    int64_t before = heap.live_bytes;
    for (int i = 0; i < COUNT; i++) {
        entities[i] = WEFT_CREATE(world, {big, memset(bytes, i, SIZE), SIZE});
        if (i == 0) CHECK(heap.live_bytes - before < SIZE + SIZE / 4);
    }
    OK(weft_destroy(world, entities[0]));
    OK(weft_add(world, entities[1], position));
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(big)), frozen));
    for (int i = 1; i < COUNT; i++)
        CHECK(memcmp(weft_peek(world, entities[i], big), memset(bytes, i, SIZE), SIZE) == 0);
    free(bytes);
}

WORLD_TEST(memory, large_rows_go_on_into_a_second_chunk) {
    enum { WORDS = 1024, COUNT = 1030 };
    static uint32_t page[WORDS];
    weft_component big = weft_component_add(world, &(weft_component_desc){"Big", sizeof page});
    weft_entity entities[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        page[WORDS - 1] = i;
        entities[i] = WEFT_CREATE(world, {big, page});
    }
    OK(weft_bulk_add(world, QUERY(WEFT_WITH(big)), frozen));
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK(((const uint32_t *)weft_peek(world, entities[i], big))[WORDS - 1] == i);
}

WORLD_TEST(memory, spawning_into_reserved_room_allocates_nothing) {
    enum { COUNT = 20000 };
    const weft_value first[] = {{position}, {velocity}}, second[] = {{team, &(Team){3}}, {health}};
    alignment = 4;
    observe(position, observe_aligned, NULL);
    uint64_t hash = weft_world_hash(world);
    OK(weft_world_reserve(world, first, 2, COUNT));
    OK(weft_world_reserve(world, second, 2, COUNT));
    CHECK(weft_world_hash(world) == hash && weft_shared_values(world, team, NULL, 0) == 0);
    uint64_t calls = heap.calls;
    SPAWN(NULL, .count = COUNT, .with_list = first, .with_count = 2);
    for (int i = 0; i < COUNT; i++) CHECK(weft_create(world, second, 2).id);
    CHECK(heap.calls == calls);
}

WORLD_TEST(memory, churn_allocates_nothing_once_warm) {
    weft_query all = QUERY(WEFT_WITH(position));
    uint64_t calls = 0;
    for (int round = 0; round < 10; round++) {
        if (round == 3) calls = heap.calls;
        SPAWN(NULL, .count = 5000, .with = {{position}, {team, &(Team){(uint8_t)round}}});
        OK(weft_bulk_add(world, all, health));
        OK(weft_bulk_destroy(world, all));
    }
    CHECK(heap.calls == calls);
}

WORLD_TEST(memory, shrinking_gives_memory_back_and_changes_nothing) {
    enum { COUNT = 50000, KEPT = 10 };
    static weft_entity entities[COUNT];
    weft_query all = QUERY(WEFT_READ(position));
    int64_t empty = heap.live_bytes;
    spawn_numbered(entities, COUNT, (weft_value){velocity});
    for (int i = KEPT; i < COUNT; i++) OK(weft_destroy(world, entities[i]));
    OK(weft_world_reserve(world, &(weft_value){team}, 1, COUNT));
    uint64_t hash = weft_world_hash(world);
    CHECK(weft_query_count(world, all) == KEPT);
    OK(weft_world_shrink(world));
    // The 8 bytes of each id's generation have to stay, in slabs that double.
    CHECK(heap.live_bytes - empty < COUNT * 12);
    CHECK(weft_world_hash(world) == hash && weft_query_count(world, all) == KEPT);
    SPAWN(NULL, .count = 2000, .with = {{position}, {velocity}});
    for (int i = 0; i < KEPT; i++) CHECK(x_of(entities[i]) == (float)i);
}

WORLD_TEST(memory, an_archetype_reports_all_its_shared_values_together) {
    SPAWN(NULL, .count = 1536, .with = {{team, &(Team){1}}, {position}});
    SPAWN(NULL, .count = 1024, .with = {{position}, {team, &(Team){2}}});
    weft_archetype_info info;
    CHECK(weft_world_inspect(world).archetypes == 1);
    OK(weft_archetype_inspect(world, 0, &info));
    CHECK(info.entities == 2560 && info.chunks == 3 && info.fill == 2560.0F / 3072);
    size_t columns = 3072 * (sizeof(Position) + sizeof(weft_entity));
    CHECK(info.bytes > columns && info.bytes < columns + 2048 && info.component_count == 2);
    CHECK(info.components[0].id == position.id && info.components[1].id == team.id);
}
