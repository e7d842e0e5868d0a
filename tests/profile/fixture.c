// A world for the profiler's tests, and a clock that its systems move by made-up amounts.
#include "profile/fixture.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

weft_world *world;
weft_component position, velocity, grid;
test_heap heap;
test_log logged;
test_text text;

static _Thread_local uint64_t made_up_ns; // zero on a thread that sees real time

// Stands in for the C library's function throughout this program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *now) {
    if (!made_up_ns) return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){(time_t)(made_up_ns / 1000000000), (long)(made_up_ns % 1000000000)};
    return 0;
}

void spend(uint64_t ns) {
    if (made_up_ns) made_up_ns += ns;
}

void work(weft_batch *batch) {
    spend((uintptr_t)batch->user * US);
}

void open_world(uint32_t threads, weft_mode mode) {
    made_up_ns = threads == 1;
    world = weft_world_create(&(weft_world_desc){.threads = threads,
                                                 .mode = mode,
                                                 .allocator = test_heap_allocator(&heap),
                                                 .logger = test_log_logger(&logged)});
    position = weft_component_add(world, &(weft_component_desc){"Position", 4, .enableable = true});
    velocity = weft_component_add(world, &(weft_component_desc){"Velocity", 4});
    grid = weft_component_add(world, &(weft_component_desc){"Grid", 4});
    OK(weft_spawn(world, &(weft_spawn_desc){ROWS, .with = {{position}, {velocity}}}, NULL));
}

void open_alone(void) {
    open_world(1, WEFT_MODE_AUTO);
}

void close_world(void) {
    weft_world_destroy(world);
    test_text_free(&text);
    made_up_ns = 0;
    // Criterion ignores a failed assertion in a suite's last function.
    if (heap.live_blocks == 0 && logged.count == 0) return;
    cr_log_error("%ld blocks leaked; last error: %s", (long)heap.live_blocks, logged.message);
    abort();
}

weft_system add_system(const weft_system_desc *desc) {
    weft_system system = weft_system_add(world, desc);
    cr_assert(system.id, "%s", logged.message);
    return system;
}

void add_move_and_total(void) {
    SYSTEM("move", {WEFT_WRITE(position)}, .each = work, .user = MICROSECONDS(100));
    SYSTEM("total", {WEFT_READ_LOOKUP(position)}, .once = work, .user = MICROSECONDS(200));
}

void step(uint32_t count) {
    while (count-- > 0) OK(weft_step(world, 1.0F / 60));
}

void measure(uint32_t steps) {
    OK(weft_profile_start(world, NULL));
    step(steps);
}

weft_profile_info inspect(void) {
    weft_profile_info info;
    OK(weft_profile_inspect(world, &info));
    return info;
}

const char *report(weft_report kind) {
    weft_writer out = test_text_writer(&text);
    OK(weft_profile_write(world, kind, &out));
    return test_text_take(&text);
}
