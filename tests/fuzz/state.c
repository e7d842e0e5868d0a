// The worlds that fuzzed saves and journals are read into, and the checks after.
#include "fuzz/state.h"

#include "fixtures/links.h"
#include "support/blocks.h"

#include <string.h>

// No input of the sizes that are tried has any use for more.
enum { MOST_BYTES = 32 << 20 };

// Reads every byte that it is offered, for AddressSanitizer to check.
static bool sum_bytes(void *value, const weft_saved *saved, void *user) {
    (void)user;
    uint8_t sum = weft_saved_number(saved, "gear", 0, 0) > 1;
    for (size_t i = 0; i < saved->size; i++) sum += ((const uint8_t *)saved->data)[i];
    *(uint8_t *)value = sum;
    return sum != UINT8_MAX;
}

static void add_altered_types(weft_world *world) {
    const weft_component_desc components[] = {
        {"Scalars", 32, .kind = WEFT_KIND_SPLIT,
         .fields = {{"entity", WEFT_ENTITY},
                    {"i32", WEFT_F64, 8},
                    {"u8", WEFT_I32, 16},
                    {"text", WEFT_CHAR, 20, 11},
                    {"flag", WEFT_BOOL, 31}}},
        {"Place", 16, .kind = WEFT_KIND_SHARED, .fields = {{"y", WEFT_F64}, {"east", WEFT_F64, 8}}},
        {"Velocity", 12, .fields = {{"v", WEFT_F32, 0, 3}}},
        {"Team", 4, .kind = WEFT_KIND_BUFFER, .inline_count = 1, .fields = {{"side", WEFT_U32}}},
        {"Path", 8, .kind = WEFT_KIND_SHARED, .fields = {{"stop", WEFT_ENTITY}}},
        {"Health", 4, .kind = WEFT_KIND_SPLIT, .enableable = true,
         .fields = {{"points", WEFT_U32}}},
        {"Name", 2, .kind = WEFT_KIND_SPLIT, .fields = {{"sum", WEFT_U8, 0, 2}}},
        {"Raw", 3, .kind = WEFT_KIND_SPLIT, .fields = {{"bits", WEFT_BOOL, 0, 3}}},
        {"Cache", 64, .align = 64},
        {"Score", 16},
        {"Frozen"},
    };
    for (size_t i = 0; i < sizeof components / sizeof components[0]; i++)
        FUZZ_CHECK(weft_component_add(world, &components[i]).id);
    weft_channel_desc hit = {"Hit", 8, .fields = {{"damage", WEFT_U64}}, .capacity = 1};
    FUZZ_CHECK(weft_channel_add(world, &hit).id);
    FUZZ_CHECK(weft_channel_add(world, &(weft_channel_desc){"Ping", 4}).id);
    const weft_link_desc links[] = {
        {"OwnedBy", true, true},
        {"Knows", .size = 8, .fields = {{"level", WEFT_F64}}},
        {"CaughtFrom", true, .on_target_death = WEFT_LINK_DESTROY_SOURCE, .size = 4},
        {"Wed", .symmetric = true, .on_target_death = WEFT_LINK_KEEP},
    };
    for (size_t i = 0; i < sizeof links / sizeof links[0]; i++)
        FUZZ_CHECK(weft_link_add(world, &links[i]).id);
}

void fuzz_scene_open(fuzz_scene *scene, const uint8_t *data, size_t size, bool altered) {
    void *copy = malloc(size + !size);
    FUZZ_CHECK(copy);
    test_blocks_seal(memcpy(copy, data, size), size);
    *scene = (fuzz_scene){.from = {.data = copy, .size = size}};
    weft_world_desc desc = {.threads = 1,
                            .fixed_dt = 0.25F,
                            .max_ticks = 4,
                            .allocator = test_heap_allocator(&scene->heap),
                            .logger = test_log_logger(&scene->log)};
    if (altered) {
        add_altered_types(scene->program.world = weft_world_create(&desc));
        scene->from =
            (weft_load_desc){.data = copy,
                             .size = size,
                             .allow_loss = true,
                             .aliases = {{"Position", "Place"}, {"x", "east", "Place"}},
                             .migrations = {{"Velocity", sum_bytes}, {"Name", sum_bytes}}};
    } else {
        FUZZ_CHECK(fixture_program_create(&scene->program, desc));
        FUZZ_CHECK(fixture_links_add(scene->program.world).unused.id);
    }
    weft_world *world = scene->program.world;
    weft_spawn_desc children = {
        3, .parent = weft_create(world, NULL, 0),
        .with = {{weft_component_find(world, "Name")}, {weft_component_find(world, "Team")}}};
    weft_entity entities[3];
    FUZZ_CHECK(weft_spawn(world, &children, entities) == WEFT_OK);
    FUZZ_CHECK(weft_destroy(world, entities[1]) == WEFT_OK);
    scene->hash = weft_world_hash(world);
}

void fuzz_scene_check_refusal(fuzz_scene *scene, weft_status status) {
    FUZZ_CHECK(status == WEFT_ERROR_FORMAT || status == WEFT_ERROR_VERSION ||
               status == WEFT_ERROR_SCHEMA || status == WEFT_ERROR_CALLBACK);
    FUZZ_CHECK(scene->log.count == 1 && scene->log.status == status);
    FUZZ_CHECK(scene->heap.live_bytes < MOST_BYTES);
    FUZZ_CHECK(weft_world_shrink(scene->program.world) == WEFT_OK); // to hash it afresh
    FUZZ_CHECK(weft_world_hash(scene->program.world) == scene->hash);
}

static void destroy_one_by_one(weft_world *world) {
    weft_query all =
        weft_query_create(world, &(weft_query_desc){{WEFT_OPTIONAL(WEFT_WITH(WEFT_PREFAB)),
                                                     WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}});
    uint32_t count = weft_world_inspect(world).entities;
    weft_entity *entities = calloc(count + 1, sizeof *entities);
    FUZZ_CHECK(entities && weft_query_count(world, all) == count);
    for (weft_iter it = weft_query_iter(world, all); weft_iter_next(&it);)
        memcpy(entities + it.batch.first, it.batch.entities, it.batch.count * sizeof *entities);
    for (uint32_t i = 0; i < count; i++)
        if (weft_alive(world, entities[i])) FUZZ_CHECK(weft_destroy(world, entities[i]) == WEFT_OK);
    FUZZ_CHECK(weft_world_inspect(world).entities == 0);
    free(entities);
}

void fuzz_scene_close(fuzz_scene *scene) {
    weft_world *world = scene->program.world;
    uint64_t hash = weft_world_hash(world);
    if (hash != scene->hash) {
        weft_blob blob = {0};
        FUZZ_CHECK(weft_save(world, &(weft_save_desc){.blob = &blob}) == WEFT_OK);
        FUZZ_CHECK(weft_step(world, 0.25F) == WEFT_OK);
        FUZZ_CHECK(weft_spawn(world, &(weft_spawn_desc){5}, NULL) == WEFT_OK);
        destroy_one_by_one(world);
        FUZZ_CHECK(weft_load(world, &(weft_load_desc){.data = blob.data, blob.size}) == WEFT_OK);
        FUZZ_CHECK(weft_world_hash(world) == hash);
        weft_blob_free(&blob);
    }
    weft_world_destroy(world);
    FUZZ_CHECK(scene->heap.live_blocks == 0);
    free((void *)scene->from.data);
}
