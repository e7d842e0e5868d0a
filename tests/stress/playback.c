// Plays the same random commands in the serial mode and in parallel, and compares the two worlds'
// saves, which hold every value, the free ids in their order, and each chunk's change numbers.
#include "support/hooks.h"
#include "support/stress.h"
#include "support/validate.h"

#include <stdlib.h>
#include <string.h>
#include <weft/weft.h>

#define OK(call) STRESS_CHECK((call) == WEFT_OK)

enum { TAG, ODD, WIDE, LANES, AIM, TEAM, ITEMS, WATCHED, PARTS };
enum { MOST_KNOWN = 1 << 14, RECORDERS = 24, STEPS = 6, LARGEST = 200 };

typedef struct script {
    uint64_t seed;
    uint32_t commands;     // of each batch
    uint32_t fence_one_in; // zero for none
    uint32_t births;       // in 8 births and deaths
    uint32_t known_count;
    weft_entity known[MOST_KNOWN]; // living, dead, and from before a restore
} script;

typedef struct twin {
    weft_world *world;
    const script *script;
    weft_component body, parts[PARTS];
    weft_query bodies;
    weft_snapshot snapshot;
    uint64_t observed; // a hash of what the observer saw, in order
    test_heap heap;
    test_log log;
    stamp_history stamps;
} twin;

static const size_t sizes[PARTS] = {0, 3, LARGEST, 12, 16, 4, 8, 4};

static void observe(weft_world *world, weft_entity entity, const void *value, void *user) {
    twin *self = user;
    (void)value;
    self->observed = self->observed * 31 + entity.id + weft_world_inspect(world).entities;
}

static void add_components(twin *self) {
    const weft_component_desc parts[PARTS] = {
        {"tag", .enableable = true},
        {"odd"},
        {"wide", .enableable = true},
        {"lanes", .kind = WEFT_KIND_SPLIT,
         .fields = {{"a", WEFT_U32, 0, 2}, {"b", WEFT_U16, 8, 2}}},
        {"aim", .fields = {{"at", WEFT_ENTITY, 0, 1}, {"since", WEFT_U64, 8, 1}}},
        {"team", .kind = WEFT_KIND_SHARED, .enableable = true},
        {"items", .kind = WEFT_KIND_BUFFER, .inline_count = 2},
        {"watched", .on_add = observe, .on_remove = observe, .user = self},
    };
    self->body = weft_component_add(self->world, &(weft_component_desc){"body", 8});
    for (int i = 0; i < PARTS; i++) {
        weft_component_desc desc = parts[i];
        desc.size = sizes[i];
        self->parts[i] = weft_component_add(self->world, &desc);
        STRESS_CHECK(self->parts[i].id);
    }
}

typedef struct recorder {
    const twin *twin;
    weft_commands *commands;
    uint64_t random;
    weft_entity spawned[8];
} recorder;

static weft_entity any_entity(recorder *self) {
    const script *plan = self->twin->script;
    weft_entity fresh = self->spawned[stress_below(&self->random, 8)];
    if (fresh.id && stress_below(&self->random, 4) == 0) return fresh;
    // Some draws keep to a few entities, which then get many commands each.
    uint32_t among = stress_below(&self->random, 8) ? plan->known_count : 16;
    return plan->known[stress_below(&self->random, among)];
}

static weft_value any_value(recorder *self, uint32_t part, uint64_t *bytes, bool fence) {
    for (size_t i = 0; i < LARGEST / sizeof *bytes; i++) bytes[i] = stress_random(&self->random);
    if (part == AIM) bytes[0] = any_entity(self).id;
    if (part == TEAM) bytes[0] %= 3;
    size_t count = part == ITEMS ? 1 + stress_below(&self->random, fence ? 6 : 2) : 1;
    if (part == TAG || stress_below(&self->random, 8) == 0)
        return (weft_value){self->twin->parts[part]};
    return (weft_value){self->twin->parts[part], bytes, sizes[part] * count};
}

static void record_spawn(recorder *self, bool fence) {
    uint64_t bytes[3][LARGEST / sizeof(uint64_t)], bodies[40];
    weft_spawn_desc desc = {fence ? 40 : stress_below(&self->random, 4) ? 1 : 3};
    for (uint32_t i = 0; i < desc.count; i++) bodies[i] = stress_random(&self->random);
    desc.with[0] = (weft_value){self->twin->body, bodies, .per_entity = true};
    for (uint32_t i = 0, count = stress_below(&self->random, 4); i < count; i++)
        desc.with[1 + i] = any_value(self, stress_below(&self->random, WATCHED), bytes[i], fence);
    weft_entity made[40];
    if (weft_defer_spawn(self->commands, &desc, made) == WEFT_OK)
        self->spawned[stress_below(&self->random, 8)] = made[desc.count - 1];
}

static void record_one(recorder *self) {
    const script *plan = self->twin->script;
    bool fence = plan->fence_one_in && stress_below(&self->random, plan->fence_one_in) == 0;
    uint32_t part = stress_below(&self->random, fence ? PARTS : WATCHED);
    uint32_t what = stress_below(&self->random, 8);
    uint64_t bytes[LARGEST / sizeof(uint64_t)];
    weft_entity entity = any_entity(self);
    weft_value value = any_value(self, part, bytes, fence);
    if (what < 2 && stress_below(&self->random, 8) < plan->births) {
        record_spawn(self, fence);
    } else if (what < 2) {
        (void)weft_defer_destroy(self->commands, entity);
    } else if (what < 4) {
        (void)weft_defer_remove(self->commands, entity, value.component);
    } else if (what == 4 && fence) {
        (void)weft_defer_set_parent(self->commands, entity, any_entity(self));
    } else if (what == 4 && (part == TAG || part == WIDE || part == TEAM)) {
        (void)weft_defer_add(self->commands, entity, value.component);
        (void)weft_defer_enable(self->commands, entity, value.component, bytes[1] % 2);
    } else if (what == 5 && part == ITEMS) {
        (void)weft_defer_append(self->commands, entity, value.component, value.data, value.size);
    } else {
        (void)weft_defer_set(self->commands, entity, value.component, value.data, value.size);
    }
}

static void record_batch(weft_batch *batch) {
    const twin *self = batch->user;
    recorder state = {self, batch->commands, self->script->seed + batch->ordinal};
    for (uint32_t i = 0; i < self->script->commands; i++) record_one(&state);
}

static void start(twin *self, script *plan, weft_world_desc desc, uint32_t count) {
    desc.allocator = test_heap_allocator(&self->heap);
    desc.logger = test_log_logger(&self->log);
    self->world = weft_world_create(&desc);
    self->script = plan;
    add_components(self);
    weft_component tag = weft_component_add(self->world, &(weft_component_desc){"recorder"});
    OK(weft_spawn(self->world, &(weft_spawn_desc){count, .with = {{self->body}}}, plan->known));
    OK(weft_spawn(self->world, &(weft_spawn_desc){RECORDERS, .with = {{tag}}}, NULL));
    plan->known_count = count;
    self->bodies = weft_query_create(self->world, &(weft_query_desc){{WEFT_WITH(self->body)}});
    self->snapshot = weft_snapshot_create(self->world);
    weft_system_desc system = {"record", {WEFT_WITH(tag)}, .each = record_batch, .user = self};
    system.batch_rows = 1;
    STRESS_CHECK(weft_system_add(self->world, &system).id);
}

static void finish(twin *self) {
    weft_world_destroy(self->world);
    stamp_history_free(&self->stamps);
    STRESS_CHECK(self->heap.live_blocks == 0);
}

static void check_valid(twin *self) {
    const char *broken = validate_world(self->world);
    if (!broken) broken = validate_stamps(self->world, &self->stamps);
    if (broken) stress_fail(__FILE__, __LINE__, broken);
}

static void check_alike(twin *serial, twin *parallel) {
    weft_blob saves[2] = {0};
    check_valid(parallel);
    OK(weft_save(serial->world, &(weft_save_desc){.blob = &saves[0]}));
    OK(weft_save(parallel->world, &(weft_save_desc){.blob = &saves[1]}));
    STRESS_CHECK(saves[0].size == saves[1].size);
    STRESS_CHECK(memcmp(saves[0].data, saves[1].data, saves[0].size) == 0);
    STRESS_CHECK(weft_world_hash(serial->world) == weft_world_hash(parallel->world));
    STRESS_CHECK(serial->observed == parallel->observed &&
                 serial->log.count == parallel->log.count);
    STRESS_CHECK(weft_world_inspect(serial->world).archetypes ==
                 weft_world_inspect(parallel->world).archetypes);
    weft_blob_free(&saves[0]);
    weft_blob_free(&saves[1]);
}

// Replaces some of the known entities with living ones.
static void learn(script *plan, twin *from, uint64_t *random) {
    for (weft_iter it = weft_query_iter(from->world, from->bodies); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++)
            plan->known[stress_below(random, plan->known_count)] = it.batch.entities[i];
}

static weft_status play(twin *self, bool from_system) {
    if (from_system) return weft_step(self->world, 1);
    recorder state = {self, weft_world_commands(self->world), self->script->seed};
    for (uint32_t i = 0; i < self->script->commands * RECORDERS; i++) record_one(&state);
    return weft_flush(self->world);
}

static void draw_step(script *plan, uint64_t *random) {
    plan->seed = stress_random(random);
    plan->commands = 1U << stress_below(random, 8);
    plan->fence_one_in = stress_below(random, 2) ? 0 : 16U << stress_below(random, 7);
    plan->births = stress_below(random, 9);
}

static void play_in_both(uint64_t seed) {
    static const uint32_t counts[] = {16, 100, 1030, 3000};
    script *plan = calloc(1, sizeof *plan);
    twin serial = {0}, parallel = {0};
    uint32_t count = counts[stress_below(&seed, 4)];
    weft_mode mode = stress_below(&seed, 4) ? WEFT_MODE_EAGER : WEFT_MODE_AUTO;
    start(&serial, plan, (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, count);
    start(&parallel, plan, (weft_world_desc){.threads = 2 + stress_below(&seed, 3), .mode = mode},
          count);
    for (uint32_t step = 0; step < STEPS; step++) {
        // After the restore, known handles name entities that spawns will make again.
        for (twin *each = &serial; each; each = each == &serial ? &parallel : NULL) {
            if (step == 1) OK(weft_snapshot_take(each->world, each->snapshot));
            if (step == STEPS - 2) OK(weft_snapshot_restore(each->world, each->snapshot));
        }
        draw_step(plan, &seed);
        bool from_system = stress_below(&seed, 4);
        STRESS_CHECK(play(&serial, from_system) == play(&parallel, from_system));
        check_alike(&serial, &parallel);
        learn(plan, &serial, &seed);
    }
    finish(&serial);
    finish(&parallel);
    free(plan);
}

// A failed allocation either goes unnoticed in the result, or is reported and leaves a valid world.
static void fail_while_playing(uint64_t seed) {
    script *plan = calloc(1, sizeof *plan);
    uint64_t first_seed = seed, absorbed = 0;
    for (uint64_t nth = 1, met = 1; met; nth += 1 + nth / 8, seed = first_seed) {
        twin serial = {0}, parallel = {0};
        start(&serial, plan, (weft_world_desc){.threads = 1, .mode = WEFT_MODE_SERIAL}, 100);
        start(&parallel, plan, (weft_world_desc){.threads = 2, .mode = WEFT_MODE_EAGER}, 100);
        draw_step(plan, &seed);
        plan->fence_one_in = 0;
        for (twin *each = &serial; each; each = each == &serial ? &parallel : NULL) {
            recorder state = {each, weft_world_commands(each->world), plan->seed};
            for (uint32_t i = 0; i < 400; i++) record_one(&state);
        }
        OK(weft_flush(serial.world));
        parallel.heap.fail_call = parallel.heap.calls + nth;
        weft_status status = weft_flush(parallel.world);
        parallel.heap.fail_call = 0;
        met = parallel.heap.failures;
        absorbed += met && status == WEFT_OK;
        STRESS_CHECK(status == WEFT_OK || (met && parallel.log.count > 0));
        if (status == WEFT_OK) check_alike(&serial, &parallel);
        check_valid(&parallel);
        finish(&serial);
        finish(&parallel);
    }
    STRESS_CHECK(absorbed > 0);
    free(plan);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"twins", play_in_both, 12},
                                                {"faults", fail_while_playing, 1}};
    return stress_main(scenarios, 2, argc, argv);
}
