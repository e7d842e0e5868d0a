// Profiled steps on many threads give the serial mode's bits and counts, and zones always nest.
#include "support/full_world.h"
#include "support/stress.h"
#include "support/text.h"

#include <pthread.h>
#include <weft/jobs.h>
#include <weft/profile.h>
#include <weft/snapshot.h>

enum { STEPS = 12 };

static _Thread_local int depth;

static void enter(const weft_zone *zone, void *open) {
    STRESS_CHECK(zone->name[0]);
    depth++;
    ++*(_Atomic int *)open;
}

static void leave(const weft_zone *zone, void *open) {
    STRESS_CHECK(zone->name[0] && --depth >= 0);
    --*(_Atomic int *)open;
}

static void idle(uint32_t begin, uint32_t end, void *pool) {
    if (pool && begin == 0) weft_parallel_for(pool, end, 1, idle, NULL);
}

static void visit(weft_batch *batch) {
    weft_parallel_for(batch->pool, 4, 1, idle, NULL);
}

static void job_with_a_loop(void *pool) {
    weft_parallel_for(pool, 8, 1, idle, pool);
}

static void loops_within_loops(weft_batch *batch) {
    weft_timer timer = weft_timer_begin(batch->world, "jobs");
    weft_job jobs[4];
    for (int i = 0; i < 4; i++) jobs[i] = weft_job_start(batch->pool, job_with_a_loop, batch->pool);
    STRESS_CHECK(weft_job_wait(batch->pool, weft_job_combine(batch->pool, jobs, 4)) == WEFT_OK);
    STRESS_CHECK(weft_timer_end(batch->world, timer) == WEFT_OK);
    weft_parallel_for(batch->pool, 64, 0, idle, batch->pool);
    weft_batch_each(batch, &(weft_each_desc){visit});
}

static void open_scene(full_world *scene, const weft_world_desc *desc, uint64_t seed) {
    STRESS_CHECK(full_world_create(scene, desc, false));
    STRESS_CHECK(full_world_populate(scene, seed, 2500) == WEFT_OK);
    for (int i = 0; i < 3; i++)
        STRESS_CHECK(
            weft_system_add(scene->world, &(weft_system_desc){.terms = {WEFT_READ(scene->position)},
                                                              .once = loops_within_loops})
                .id);
}

typedef struct run {
    full_world scene;
    uint64_t seed;
} run;

static void *play(void *user) {
    run *r = user;
    for (int i = 0; i < STEPS; i++) STRESS_CHECK(full_world_step(&r->scene, r->seed) == WEFT_OK);
    return NULL;
}

static void compare(weft_world *one, weft_world *other) {
    weft_profile_info a, b;
    STRESS_CHECK(weft_profile_inspect(one, &a) == WEFT_OK);
    STRESS_CHECK(weft_profile_inspect(other, &b) == WEFT_OK);
    STRESS_CHECK(a.steps == STEPS && b.steps == STEPS && a.system_count == b.system_count);
    for (uint32_t i = 0; i < a.system_count; i++)
        STRESS_CHECK(a.systems[i].runs == b.systems[i].runs &&
                     a.systems[i].batches == b.systems[i].batches &&
                     a.systems[i].entities == b.systems[i].entities);
    for (uint32_t i = 0; i < b.worker_count; i++) STRESS_CHECK(b.workers[i].busy_ns <= b.ns);
    STRESS_CHECK(b.timer_count == 1 && b.timers[0].count == 3 * STEPS);
    test_text text = {0};
    weft_writer out = test_text_writer(&text);
    for (weft_report kind = 0; kind <= WEFT_REPORT_DOT; kind++)
        STRESS_CHECK(weft_profile_write(other, kind, &out) == WEFT_OK);
    test_text_free(&text);
}

// Two profiled worlds share a pool, and one is stepped by a thread that is no worker.
static void shared_pool(uint64_t seed) {
    uint64_t random = seed;
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 2 + stress_below(&random, 6)});
    _Atomic int open = 0;
    enum { PLAIN, SERIAL, MAIN, GUEST, RUNS };
    run runs[RUNS];
    for (int i = 0; i < RUNS; i++) {
        weft_mode mode = i < MAIN ? WEFT_MODE_SERIAL : 2 * stress_below(&random, 2);
        runs[i].seed = seed;
        open_scene(&runs[i].scene, &(weft_world_desc){pool, .mode = mode}, seed);
        weft_profile_desc desc = {4096U << stress_below(&random, 8), enter, leave, &open};
        STRESS_CHECK(i == PLAIN || weft_profile_start(runs[i].scene.world, &desc) == WEFT_OK);
    }
    pthread_t guest;
    STRESS_CHECK(pthread_create(&guest, NULL, play, &runs[GUEST]) == 0);
    for (int i = MAIN; i >= 0; i--) play(&runs[i]);
    pthread_join(guest, NULL);
    STRESS_CHECK(open == 0);
    for (int i = MAIN; i < RUNS; i++) {
        STRESS_CHECK(weft_world_hash(runs[i].scene.world) ==
                     weft_world_hash(runs[PLAIN].scene.world));
        compare(runs[SERIAL].scene.world, runs[i].scene.world);
    }
    for (int i = 0; i < RUNS; i++) STRESS_CHECK(full_world_destroy(&runs[i].scene));
    weft_pool_destroy(pool);
}

int main(int argc, char **argv) {
    return stress_main(&(stress_scenario){"shared pool", shared_pool, 6}, 1, argc, argv);
}
