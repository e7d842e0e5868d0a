// The viewer's ring of snapshots.
#include <common/rewind.h>

#include <criterion/criterion.h>

TestSuite(rewind, .timeout = 120);

typedef struct {
    uint64_t value;
} Age;

enum { MOST_STEPS = 1000 };

static rewind_ring ring;
static uint64_t hashes[MOST_STEPS + 1]; // by step

static void grow_older(weft_batch *b) {
    Age *age = WEFT_COLUMN(b, Age, 0);
    for (uint32_t i = 0; i < b->count; i++) age[i].value++;
}

static void start(uint32_t entities, size_t budget) {
    weft_world *world = weft_world_create(&(weft_world_desc){.threads = 1});
    weft_component age = WEFT_COMPONENT(world, Age);
    weft_spawn(world, &(weft_spawn_desc){.count = entities, .with = {{age}}}, NULL);
    weft_system_add(world, &(weft_system_desc){.terms = {WEFT_WRITE(age)}, .each = grow_older});
    ring = (rewind_ring){.world = world, .budget = budget};
}

static uint64_t now(void) {
    return weft_world_inspect(ring.world).step;
}

static void go_on(uint32_t steps) {
    for (uint32_t i = 0; i < steps; i++) {
        hashes[now()] = weft_world_hash(ring.world);
        cr_assert(rewind_keep(&ring));
        cr_assert_leq(ring.bytes, ring.budget);
        cr_assert_eq(weft_step(ring.world, 1.0f / 60), WEFT_OK);
    }
}

static uint64_t back(uint64_t steps) {
    cr_assert(rewind_back(&ring, steps));
    cr_assert_eq(weft_world_hash(ring.world), hashes[now()]);
    return now();
}

Test(rewind, a_small_world_goes_back_exactly_as_far_as_asked) {
    start(10, 1 << 28);
    go_on(20);
    cr_assert_eq(back(1), 19);
    cr_assert_eq(back(5), 14);
    go_on(3);
    cr_assert_eq(back(2), 15);
    cr_assert_eq(back(100), 0);
    cr_assert_eq(back(1), 0);
    weft_world_destroy(ring.world);
}

Test(rewind, a_full_ring_forgets_its_oldest_steps) {
    start(10, 1 << 28);
    go_on(REWIND_SLOTS + 50);
    cr_assert_eq(back(10), REWIND_SLOTS + 40);
    go_on(20);
    cr_assert_eq(back(MOST_STEPS), 60);
    weft_world_destroy(ring.world);
}

Test(rewind, a_large_world_stays_within_the_budget) {
    enum { ENTITIES = 4096, BUDGET = 1 << 20 };
    start(ENTITIES, BUDGET);
    go_on(200);
    cr_assert_leq(ring.made, BUDGET / (ENTITIES * (sizeof(Age) + sizeof(weft_entity))));
    uint64_t oldest = back(MOST_STEPS);
    cr_assert(oldest > 100 && oldest < 190, "went back to step %d", (int)oldest);
    weft_world_destroy(ring.world);
}

Test(rewind, a_world_larger_than_the_budget_is_not_kept) {
    start(4096, 1000);
    go_on(5);
    cr_assert(rewind_back(&ring, 3));
    cr_assert_eq(ring.made, 0);
    cr_assert_eq(now(), 5);
    weft_world_destroy(ring.world);
}
