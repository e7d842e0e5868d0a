// The wave, against its formula in double precision.
#include "wave/wave.h"
#include "workloads.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(wave, .timeout = 120);

enum { CUBES = 2500 };

static void read_cubes(const workload_run *run, WavePosition out[CUBES]) {
    const wave *sim = run->sim;
    weft_query query = weft_query_create(
        run->world, &(weft_query_desc){.terms = {wave_place(sim), WEFT_WITH(sim->cube)}});
    cr_assert_eq(weft_query_count(run->world, query), CUBES);
    for (weft_iter it = weft_query_iter(run->world, query); weft_iter_next(&it);)
        for (uint32_t i = 0; i < it.batch.count; i++) *out++ = wave_locate(sim, &it.batch, i);
    weft_query_destroy(run->world, query);
}

static uint32_t count_off_the_wave(const workload_run *run, double time) {
    WavePosition cubes[CUBES];
    read_cubes(run, cubes);
    uint32_t wrong = 0;
    for (const WavePosition *p = cubes; p < cubes + CUBES; p++)
        wrong += !(fabs(p->y - sin(time + p->x + p->z)) <= 1e-4);
    return wrong;
}

Test(wave, cubes_fill_the_square_evenly_and_differently_for_each_seed) {
    WavePosition cubes[2][CUBES];
    for (uint64_t seed = 0; seed < 2; seed++) {
        workload_run run = workload_start(&(workload_desc){"wave", .count = CUBES, .seed = seed});
        read_cubes(&run, cubes[seed]);
        workload_stop(&run);
    }
    cr_assert_neq(cubes[0][0].x, cubes[1][0].x);
    uint32_t tiles[5][5] = {0};
    for (const WavePosition *p = cubes[0]; p < cubes[0] + CUBES; p++) {
        cr_assert(p->x >= -50 && p->x < 50 && p->z >= -50 && p->z < 50);
        tiles[(int)((p->x + 50.0) / 20)][(int)((p->z + 50.0) / 20)]++;
    }
    for (int i = 0; i < 25; i++) cr_assert(tiles[i / 5][i % 5] > 60 && tiles[i / 5][i % 5] < 140);
}

Test(wave, every_cube_follows_the_sine_for_600_steps) {
    workload_run run = workload_start(&(workload_desc){"wave", .count = CUBES});
    for (int k = 0; k <= 600; k++) {
        cr_assert_eq(count_off_the_wave(&run, k / 60.0), 0, "after step %d", k);
        cr_assert(workload_step(&run, 1));
    }
    workload_stop(&run);
}

Test(wave, the_motion_is_as_exact_after_a_hundred_hours) {
    workload_run run = workload_start(&(workload_desc){"wave", .count = CUBES});
    cr_assert_eq(weft_step(run.world, 360000), WEFT_OK);
    for (int k = 1; k <= 20; k++) {
        cr_assert(workload_step(&run, 1));
        cr_assert_eq(count_off_the_wave(&run, 360000 + k / 60.0), 0);
    }
    workload_stop(&run);
}

Test(wave, local_cubes_are_the_plain_ones_turned_with_their_spawner) {
    workload_run plain = workload_start(&(workload_desc){"wave", .count = CUBES});
    workload_run local = workload_start(&(workload_desc){"wave-local", .count = CUBES});
    cr_assert(workload_step(&plain, 90) && workload_step(&local, 90));
    WavePosition a[CUBES], b[CUBES];
    read_cubes(&plain, a);
    read_cubes(&local, b);
    double c = cos(0.2 * 1.5), s = sin(0.2 * 1.5);
    uint32_t wrong = 0;
    for (int i = 0; i < CUBES; i++)
        wrong += !(fabs(c * a[i].x + s * a[i].z - b[i].x) < 1e-4 &&
                   fabsf(a[i].y - b[i].y) < 1e-6f && fabs(c * a[i].z - s * a[i].x - b[i].z) < 1e-4);
    cr_assert_eq(wrong, 0);
    workload_stop(&plain);
    workload_stop(&local);
}
