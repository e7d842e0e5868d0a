// Failure injection for the ECS: the frame, and the making of worlds and grids.
#include "stress/faults.h"

#include "support/full_world.h"
#include "support/validate.h"

#include <inttypes.h>
#include <stdio.h>
#include <weft/jobs.h>
#include <weft/neighbours.h>

static const char *running_name;
static const trial *running;
static uint64_t faults;
static bool all_must_fail; // with the usual seed; another may leave a call with room to spare

void fault_fail(const char *file, int line, const char *what) {
    static const char *const ways[] = {"allocation", "every allocation from", "copy"};
    if (running)
        fprintf(stderr, "in \"%s\", failing %s number %u; the last message: %s\n", running_name,
                ways[running->way], running->nth, running->log.message);
    stress_fail(file, line, what);
}

static void *allocate(size_t size, size_t align, void *user) {
    trial *it = user;
    uint64_t from = it->fail_from;
    if (from > 0 && it->heap.calls + 1 >= from) it->heap.fail_all = true;
    return test_heap_allocator(&it->heap).allocate(size, align, &it->heap);
}

static void release(void *block, size_t size, size_t align, void *user) {
    trial *it = user;
    test_heap_allocator(&it->heap).release(block, size, align, &it->heap);
}

weft_allocator trial_allocator(trial *it) {
    return (weft_allocator){allocate, release, it};
}

weft_world_desc trial_world(trial *it, uint32_t threads, weft_mode mode) {
    return (weft_world_desc){.threads = threads,
                             .mode = mode,
                             .allocator = trial_allocator(it),
                             .logger = test_log_logger(&it->log)};
}

void trial_arm(trial *it, _Atomic int64_t *copies_left) {
    CHECK(it->log.count == 0);
    if (it->nth == 0) return;
    if (it->way == ONE_ALLOCATION) it->heap.fail_call = it->heap.calls + it->nth;
    if (it->way == ALL_ALLOCATIONS) it->fail_from = it->heap.calls + it->nth;
    if (it->way == ONE_COPY && copies_left) *(it->copies_left = copies_left) = it->nth;
}

bool trial_disarm(trial *it) {
    bool struck =
        it->copies_left ? atomic_exchange(it->copies_left, 0) == 0 : it->heap.failures > 0;
    it->heap.fail_call = it->fail_from = 0;
    it->heap.fail_all = false;
    faults += struck;
    return struck;
}

weft_status trial_status(const trial *it) {
    return it->way == ONE_COPY ? WEFT_ERROR_CALLBACK : WEFT_ERROR_MEMORY;
}

void try_every_fault(const char *name, bool (*attempt)(trial *it, void *user), void *user) {
    uint64_t before = faults;
    running_name = name;
    for (fault_way way = 0; way < FAULT_WAYS; way++)
        for (uint32_t nth = way > 0, more = true; more; nth++) {
            trial it = {way, nth};
            running = &it;
            more = attempt(&it, user) || nth == 0;
            CHECK(it.heap.live_blocks == 0);
            CHECK(more || way < FAULT_WAYS - 1 || faults > before || !all_must_fail);
            running = NULL;
        }
}

void check_valid(const weft_world *world) {
    const char *fault = validate_world(world);
    if (fault) fault_fail(__FILE__, __LINE__, fault);
}

uint64_t fresh_hash(weft_world *world) {
    OK(weft_world_shrink(world));
    uint64_t hash = weft_world_hash(world);
    CHECK(hash != 0);
    return hash;
}

// The world, and then everything that it registers, up to the first call that fails.
static bool create_world(trial *it, void *threads) {
    full_world scene;
    weft_world_desc desc = trial_world(it, *(uint32_t *)threads, WEFT_MODE_AUTO);
    trial_arm(it, NULL);
    bool made = full_world_create(&scene, &desc, false);
    bool struck = trial_disarm(it);
    CHECK(made || (struck && it->log.count > 0 && it->log.status == WEFT_ERROR_MEMORY));
    if (scene.world) check_valid(scene.world);
    CHECK(full_world_destroy(&scene));
    return struck;
}

// Puts points at x = 0, 1, 2...
static weft_status fill_grid(weft_grid *grid, uint32_t count) {
    weft_status status = weft_grid_begin(grid, count);
    for (uint32_t i = 0; status == WEFT_OK && i < count; i++)
        OK(weft_grid_put(grid, &(weft_grid_input){i, 1, &(float){(float)i}}));
    return status == WEFT_OK ? weft_grid_build(grid, NULL) : status;
}

static bool grow_grid(trial *it, void *unused) {
    (void)unused;
    trial_arm(it, NULL);
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){4, .allocator = trial_allocator(it),
                                                         .logger = test_log_logger(&it->log)});
    uint32_t held = 0;
    bool failed = !grid;
    for (uint32_t count = 10; !failed && count <= 1000; count *= 10) {
        weft_status status = fill_grid(grid, count);
        failed = status != WEFT_OK;
        CHECK(!failed || status == WEFT_ERROR_MEMORY);
        if (!failed) held = count;
    }
    bool struck = trial_disarm(it);
    CHECK(failed == struck && (!failed || test_log_take(&it->log, WEFT_ERROR_MEMORY, "memory")));
    if (held > 0) CHECK(weft_grid_query(grid, &(weft_grid_query_desc){.radius = 1e4F}) == held);
    weft_grid_destroy(grid);
    return struck;
}

// The first lists are made in blocks that the pool's threads allocate, and the next in one array.
static bool list_neighbours(trial *it, void *pool) {
    enum { COUNT = 1000 };
    weft_grid *grid = weft_grid_create(&(weft_grid_desc){4, .allocator = trial_allocator(it),
                                                         .logger = test_log_logger(&it->log)});
    OK(fill_grid(grid, COUNT));
    trial_arm(it, NULL);
    bool failed = false;
    for (int turn = 0; turn < 2; turn++) {
        const weft_grid_list *lists;
        if (weft_grid_list_neighbours(grid, pool, &(weft_grid_neighbours_desc){1}, &lists) !=
            WEFT_OK) {
            CHECK(!lists && test_log_take(&it->log, WEFT_ERROR_MEMORY, "memory"));
            failed = true;
            continue;
        }
        for (uint32_t i = 1; i + 1 < COUNT; i++)
            CHECK(lists[i].count == 2 && lists[i].numbers[0] == i - 1 &&
                  lists[i].numbers[1] == i + 1);
    }
    bool struck = trial_disarm(it);
    CHECK(struck || !failed);
    weft_grid_destroy(grid);
    return struck;
}

void fail_in_creation(uint64_t seed) {
    try_every_fault("creating a world", create_world, &(uint32_t){1 + (uint32_t)seed % 2});
    try_every_fault("growing a grid", grow_grid, NULL);
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 3});
    try_every_fault("listing neighbours", list_neighbours, pool);
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    static const stress_scenario scenarios[] = {{"creation", fail_in_creation, 1},
                                                {"calls", fail_in_calls, 1},
                                                {"acts", fail_in_acts, 1},
                                                {"steps", fail_in_steps, 1}};
    all_must_fail = argc == 1;
    int result = stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
    printf("%" PRIu64 " failures injected\n", faults);
    return result;
}
