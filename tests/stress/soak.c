// Endless churn in flat memory.
//
// The shape of the work repeats, but ids, shared values and messages never do. So once the world
// has warmed up, it may hold no more at the end of a period. The slack is for recycled blocks,
// which take many periods to all grow to their largest use.
#include "support/hooks.h"
#include "support/stress.h"
#include "support/validate.h"

#include <inttypes.h>
#include <stdio.h>
#include <weft/weft.h>

#define OK(call) STRESS_CHECK((call) == WEFT_OK)

enum { PERIOD = 250, WARM_PERIODS = 48, LONGEST_LIFE = 40, SWARM = 2 * WEFT_CHUNK_ROWS + 100 };
enum { SLACK = 8192 }; // bytes

// clang-format off
typedef struct { uint32_t steps_left; } Life;
typedef struct { uint64_t born; } Cohort;        // shared
typedef struct { weft_entity from; } Memory;     // buffer element, and message
// clang-format on

typedef struct soak {
    weft_world *world;
    uint64_t seed;
    weft_component life, cohort, memories, old, swarming;
    weft_channel greetings;
    weft_entity prefab;
    weft_query swarm;
    weft_snapshot snapshot;
    uint64_t born, died, greeted;
} soak;

static void count_birth(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value;
    ((soak *)user)->born++;
}

static void count_death(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value;
    ((soak *)user)->died++;
}

static void give_birth(weft_batch *batch) {
    const soak *s = batch->user;
    uint64_t random = s->seed + batch->step % PERIOD;
    for (uint32_t left = stress_below(&random, 4); left > 0; left--) {
        weft_entity born[4];
        weft_spawn_desc desc = {
            1 + stress_below(&random, 4), stress_below(&random, 4) ? WEFT_NO_ENTITY : s->prefab,
            .with = {{s->life, &(Life){1 + stress_below(&random, LONGEST_LIFE)}},
                     {s->cohort, &(Cohort){batch->step}},
                     {s->memories}}};
        OK(weft_defer_spawn(batch->commands, &desc, born));
        for (uint32_t i = stress_below(&random, 6); i > 0; i--) {
            weft_message hello = {.data = &(Memory){born[desc.count - 1]},
                                  .target = born[0],
                                  .step = batch->step + stress_below(&random, 4)};
            OK(weft_batch_post(batch, 0, &hello));
        }
    }
}

static void age(weft_batch *batch) {
    const soak *s = batch->user;
    Life *life = WEFT_COLUMN(batch, Life, 0);
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_entity entity = batch->entities[i];
        uint32_t left = --life[i].steps_left;
        if (left == 0) OK(weft_defer_destroy(batch->commands, entity));
        if (left == 9) OK(weft_defer_add(batch->commands, entity, s->old));
        if (left == 20)
            OK(WEFT_DEFER_SET(batch->commands, entity, s->cohort, &(Cohort){~batch->step}));
    }
}

static void remember(weft_batch *batch) {
    for (uint32_t i = 0; i < batch->count; i++) {
        weft_span inbox = weft_batch_span(batch, 1, i, sizeof(Memory));
        if (inbox.count == 0) continue;
        weft_buffer memories = weft_batch_buffer(batch, 0, i, sizeof(Memory));
        for (uint32_t k = 0; k < inbox.count; k++)
            OK(weft_buffer_push(&memories, (const Memory *)inbox.data + k));
        ((soak *)batch->user)->greeted += inbox.count;
    }
}

static void set_up(soak *s) {
    weft_world *world = s->world;
    s->life =
        WEFT_COMPONENT(world, Life, .on_add = count_birth, .on_remove = count_death, .user = s);
    s->cohort = WEFT_COMPONENT(world, Cohort, .kind = WEFT_KIND_SHARED);
    s->memories = WEFT_COMPONENT(world, Memory, .kind = WEFT_KIND_BUFFER, .inline_count = 1,
                                 .fields = {WEFT_FIELD(Memory, from, WEFT_ENTITY)});
    s->old = WEFT_TAG(world, Old);
    s->swarming = WEFT_TAG(world, Swarming);
    s->greetings = WEFT_CHANNEL(world, Memory, .fields = {WEFT_FIELD(Memory, from, WEFT_ENTITY)});
    s->swarm = weft_query_create(world, &(weft_query_desc){{WEFT_WITH(s->swarming)}});
    s->snapshot = weft_snapshot_create(world);
    s->prefab = WEFT_CREATE(world, {WEFT_PREFAB});
    weft_value memories = {s->memories, (Memory[3]){{s->prefab}}, sizeof(Memory[3])};
    OK(weft_spawn(world,
                  &(weft_spawn_desc){2, .parent = s->prefab, .with = {{WEFT_PREFAB}, memories}},
                  NULL));
    weft_system_desc systems[] = {
        {"give birth", {WEFT_POST(s->greetings)}, .once = give_birth},
        {"age", {WEFT_WRITE(s->life)}, .each = age},
        {"remember",
         {WEFT_WRITE(s->memories), WEFT_INBOX(s->greetings)},
         .each = remember,
         .every = 2,
         .on_stepping_thread = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        systems[i].user = s;
        STRESS_CHECK(weft_system_add(world, &systems[i]).id);
    }
}

// Whole chunks come and go too, and there is traffic from outside.
static void run_period(const soak *s) {
    weft_world *world = s->world;
    for (uint32_t i = 0; i < PERIOD; i++) {
        uint64_t step = weft_world_inspect(world).step + 1;
        if (i == 100)
            OK(weft_spawn(world, &(weft_spawn_desc){SWARM, .with = {{s->swarming}}}, NULL));
        if (i == 101) OK(weft_bulk_set(world, s->swarm, s->cohort, &(Cohort){step}, 0));
        if (i == 102) OK(weft_bulk_destroy(world, s->swarm));
        if (i == 200) OK(weft_snapshot_take(world, s->snapshot));
        OK(weft_post(world, &(weft_message){s->greetings}));
        OK(weft_input_set(world, &(weft_message){s->greetings, .step = step + 2}, step));
        OK(weft_input_forget(world, step));
        OK(weft_step(world, 1.0F / 60));
    }
}

static void run(uint64_t seed, uint32_t steps) {
    test_heap heap = {0};
    weft_world_desc desc = {.threads = 1, .allocator = test_heap_allocator(&heap)};
    soak s = {weft_world_create(&desc), seed};
    set_up(&s);
    int64_t warm = 0;
    for (uint32_t period = 1; period <= steps / PERIOD; period++) {
        run_period(&s);
        if (period <= WARM_PERIODS) warm = heap.live_bytes;
        bool flat = heap.live_bytes <= warm + SLACK;
        if (!flat)
            fprintf(stderr, "%" PRId64 " bytes became %" PRId64 " by step %u\n", warm,
                    (int64_t)heap.live_bytes, period * PERIOD);
        STRESS_CHECK(flat);
        const char *fault = validate_world(s.world);
        if (fault) stress_fail(__FILE__, __LINE__, fault);
    }
    weft_world_destroy(s.world);
    STRESS_CHECK(s.born > steps && s.born == s.died && s.greeted > steps && heap.live_blocks == 0);
    printf("%u steps and %" PRIu64 " lives in %" PRId64 " bytes\n", steps, s.born, warm);
}

static void short_soak(uint64_t seed) {
    run(seed, 20000);
}

static void long_soak(uint64_t seed) {
    run(seed, 1000000);
}

// Repeating a short soak would show nothing new, so any option asks for the long one.
int main(int argc, char **argv) {
    stress_scenario scenario = {"soak", argc > 1 ? long_soak : short_soak, 1};
    return stress_main(&scenario, 1, argc, argv);
}
