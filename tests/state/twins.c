// Setting up and checking the two worlds.
#include "state/twins.h"

full_world one, two;
test_heap twin_heap;
test_log twin_log;

void open_twins(void) {
    weft_world_desc desc = {.threads = 1,
                            .mode = WEFT_MODE_SERIAL,
                            .allocator = test_heap_allocator(&twin_heap),
                            .logger = test_log_logger(&twin_log)};
    cr_assert(full_world_create(&one, &desc, false), "%s", twin_log.message);
    desc.threads = 3;
    desc.mode = WEFT_MODE_EAGER;
    cr_assert(full_world_create(&two, &desc, true), "%s", twin_log.message);
}

void play_twins(uint32_t count, uint32_t steps) {
    EACH_TWIN(s) {
        OK(full_world_populate(s, 1, count));
        for (uint32_t i = 0; i < steps; i++) OK(full_world_step(s, 1));
    }
}

void close_twins(void) {
    bool balanced = full_world_destroy(&one);
    balanced &= full_world_destroy(&two);
    cr_assert(balanced, "a value was leaked or destroyed twice");
    cr_assert_eq(twin_heap.live_blocks, 0);
    cr_assert_eq(twin_log.count, 0, "%s", twin_log.message);
}

weft_snapshot snapshot_of(weft_world *world) {
    weft_snapshot snapshot = weft_snapshot_create(world);
    OK(weft_snapshot_take(world, snapshot));
    return snapshot;
}
