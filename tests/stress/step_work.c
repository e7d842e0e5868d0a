// A step runs all of its own work, and whatever its systems wait for, and nothing else.
#include "support/stress.h"

#include <pthread.h>
#include <weft/jobs.h>
#include <weft/weft.h>

enum { POLL_US = 50, SYSTEMS = 3, FRAMES = 12 };

static weft_pool *pool;
static _Thread_local bool in_step;
static _Atomic uint32_t unrelated_runs, arrived;

static weft_world *open_world(uint32_t threads) {
    pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .cores = threads});
    unrelated_runs = arrived = 0;
    return weft_world_create(&(weft_world_desc){.pool = pool, .mode = WEFT_MODE_EAGER});
}

static void close_world(weft_world *world) {
    weft_world_destroy(world);
    weft_pool_destroy(pool);
}

static void add_systems(weft_world *world, weft_batch_fn *once, int count) {
    for (int i = 0; i < count; i++)
        STRESS_CHECK(weft_system_add(world, &(weft_system_desc){.once = once}).id);
}

static void step(weft_world *world) {
    in_step = true;
    STRESS_CHECK(weft_step(world, 0) == WEFT_OK);
    in_step = false;
}

static void unrelated(void *unused) {
    (void)unused;
    STRESS_CHECK(!in_step);
    unrelated_runs++;
}

static void rest(void *unused) {
    (void)unused;
    test_sleep_us(300);
}

static void rest_in_loop(uint32_t begin, uint32_t end, void *unused) {
    (void)begin, (void)end;
    rest(unused);
}

static void wait_for_background_job(void) {
    weft_job_desc desc = {.run = rest, .place = WEFT_JOB_BACKGROUND};
    STRESS_CHECK(weft_job_wait(pool, weft_job_submit(pool, &desc)) == WEFT_OK);
}

static void wait_in_every_way(weft_batch *batch) {
    weft_parallel_for(batch->pool, 2, 1, rest_in_loop, NULL);
    wait_for_background_job();
}

static bool wait_in_condition(weft_batch *batch) {
    (void)batch;
    wait_for_background_job();
    return true;
}

static void wait_in_observer(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world, (void)entity, (void)value, (void)user;
    wait_for_background_job();
    arrived++;
}

static void unrelated_jobs(uint64_t seed) {
    weft_world *world = open_world(1 + stress_below(&seed, 4));
    weft_component observed = weft_component_add(
        world, &(weft_component_desc){.name = "Observed", .on_add = wait_in_observer});
    add_systems(world, wait_in_every_way, SYSTEMS);
    weft_system_add(world,
                    &(weft_system_desc){.once = wait_in_every_way, .condition = wait_in_condition});
    for (int frame = 0; frame < FRAMES; frame++) {
        weft_defer_add(weft_world_commands(world), weft_create(world, NULL, 0), observed);
        weft_job_submit(pool, &(weft_job_desc){.run = unrelated, .place = WEFT_JOB_MAIN});
        for (int i = 0; i < 4; i++) weft_job_start(pool, unrelated, NULL);
        step(world);
        weft_pool_drain(pool);
    }
    STRESS_CHECK(unrelated_runs == 5 * FRAMES && arrived == FRAMES);
    close_world(world);
}

static void arrive_on_main(void *unused) {
    (void)unused;
    STRESS_CHECK(weft_pool_worker(pool) == 0);
    arrived++;
}

static void wait_for_main_job(void *unused) {
    weft_job_desc desc = {.run = arrive_on_main, .user = unused, .place = WEFT_JOB_MAIN};
    STRESS_CHECK(weft_job_wait(pool, weft_job_submit(pool, &desc)) == WEFT_OK);
}

static void wait_for_main_job_in_loop(uint32_t begin, uint32_t end, void *unused) {
    (void)begin, (void)end;
    wait_for_main_job(unused);
}

static void need_main_thread(weft_batch *batch) {
    wait_for_main_job(NULL);
    weft_parallel_for(batch->pool, 2, 1, wait_for_main_job_in_loop, NULL);
    weft_job_desc loader = {.run = wait_for_main_job, .place = WEFT_JOB_BACKGROUND};
    STRESS_CHECK(weft_job_wait(pool, weft_job_submit(pool, &loader)) == WEFT_OK);
}

static void awaited_main_jobs(uint64_t seed) {
    weft_world *world = open_world(1 + stress_below(&seed, 4));
    add_systems(world, need_main_thread, SYSTEMS);
    for (int frame = 0; frame < FRAMES; frame++) step(world);
    STRESS_CHECK(arrived == 4 * SYSTEMS * FRAMES);
    close_world(world);
}

static void meet_the_others(weft_batch *batch) {
    uint32_t all_here = (arrived++ / SYSTEMS + 1) * SYSTEMS;
    (void)batch;
    while (arrived < all_here) test_sleep_us(POLL_US);
}

// There are as many systems as threads, so the stepping thread must run one, whichever it awaits.
static void own_stages(uint64_t seed) {
    (void)seed;
    weft_world *world = open_world(SYSTEMS);
    add_systems(world, meet_the_others, SYSTEMS);
    for (int frame = 0; frame < FRAMES; frame++) step(world);
    STRESS_CHECK(arrived == SYSTEMS * FRAMES);
    close_world(world);
}

static _Atomic bool stop, other_is_in_background;

static void play(weft_batch *batch) {
    rest(batch);
}

static void look_ahead(weft_batch *batch) {
    uint32_t first_background = weft_pool_slots(pool) - 2;
    STRESS_CHECK(!in_step);
    STRESS_CHECK(other_is_in_background == (weft_pool_worker(pool) >= first_background));
    rest(batch);
    arrived++;
}

static void step_until_stopped(void *world) {
    while (!stop) STRESS_CHECK(weft_step(world, 0) == WEFT_OK);
}

static void *step_on_thread(void *world) {
    step_until_stopped(world);
    return NULL;
}

// The other world is stepped by a background job, by a frame job, and by a thread of the host's.
static void other_worlds(uint64_t seed) {
    (void)seed;
    for (int way = 0; way < 3; way++) {
        weft_world *game = open_world(3);
        weft_world *other =
            weft_world_create(&(weft_world_desc){.pool = pool, .mode = WEFT_MODE_EAGER});
        add_systems(game, play, SYSTEMS);
        add_systems(other, look_ahead, SYSTEMS);
        stop = false;
        other_is_in_background = way == 0;
        pthread_t thread;
        weft_job_place place = way == 0 ? WEFT_JOB_BACKGROUND : WEFT_JOB_FRAME;
        if (way < 2)
            weft_job_submit(pool,
                            &(weft_job_desc){step_until_stopped, .user = other, .place = place});
        else
            STRESS_CHECK(pthread_create(&thread, NULL, step_on_thread, other) == 0);
        while (arrived < SYSTEMS * FRAMES * 2) step(game);
        stop = true;
        if (way == 2) pthread_join(thread, NULL);
        weft_pool_drain(pool);
        weft_world_destroy(other);
        close_world(game);
    }
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {
        {"unrelated-jobs", unrelated_jobs, 4},
        {"awaited-main-jobs", awaited_main_jobs, 6},
        {"own-stages", own_stages, 2},
        {"other-worlds", other_worlds, 1},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
