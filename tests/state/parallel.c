// Large takes, restores and hashes really run on several threads at once.
#include "state/twins.h"

#include <sched.h>
#include <time.h>

TestSuite(parallel, .timeout = 120);

enum { PATIENCE_SECONDS = 10 };

typedef struct {
    uint64_t words[8];
} Bulky;

static atomic_uint arrived;
static atomic_bool met;

// The first caller waits for a second, which only another thread can be.
static void meet(void) {
    if (atomic_fetch_add(&arrived, 1) > 0) return;
    for (time_t start = time(NULL); arrived < 2 && time(NULL) - start < PATIENCE_SECONDS;)
        sched_yield();
    met = arrived >= 2;
}

static bool have_met(void) {
    arrived = 0;
    return atomic_exchange(&met, false);
}

static bool copy(void *to, const void *from, void *user) {
    (void)user;
    meet();
    *(Bulky *)to = *(const Bulky *)from;
    return true;
}

static uint64_t hash(const void *value, void *user) {
    (void)user;
    meet();
    return ((const Bulky *)value)->words[0];
}

Test(parallel, a_take_a_restore_and_a_hash_use_a_second_thread_in_the_default_mode) {
    weft_world *world = weft_world_create(&(weft_world_desc){.threads = 2});
    weft_component bulky = WEFT_COMPONENT(world, Bulky, .hooks = {.copy = copy, .hash = hash});
    OK(weft_spawn(world, &(weft_spawn_desc){50000, .with = {{bulky}}}, NULL));
    weft_snapshot snapshot = snapshot_of(world);
    cr_assert(have_met(), "take");
    uint64_t before = weft_world_hash(world);
    cr_assert(have_met(), "hash");
    OK(weft_bulk_destroy(world, weft_query_create(world, &(weft_query_desc){{WEFT_WITH(bulky)}})));
    OK(weft_snapshot_restore(world, snapshot));
    cr_assert(have_met(), "restore");
    cr_assert_eq(weft_world_hash(world), before);
    weft_world_destroy(world);
}
