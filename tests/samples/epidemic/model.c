// The epidemic against theory, against its twin on flat arrays, and against its own record.
#include "../../../bench/models/epidemic_arrays.h"
#include "epidemic/figures.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

TestSuite(epidemic, .timeout = 120);

static epidemic sim;

static weft_world *start(epidemic_desc desc, weft_world_desc how) {
    weft_world *world = weft_world_create(&how);
    cr_assert(world && epidemic_setup(&sim, world) && epidemic_populate(&sim, world, &desc));
    return world;
}

static void step(weft_world *world, int days) {
    weft_status status = WEFT_OK;
    while (days-- > 0 && status == WEFT_OK) status = weft_step(world, 1);
    cr_assert_eq(status, WEFT_OK);
}

static void read_curves(weft_world *world, double values[EPIDEMIC_CURVES]) {
    static Census census;
    epidemic_census(&sim, world, &census);
    epidemic_curves(&sim, world, &census, values);
}

static epidemic_desc town_of(uint32_t people, uint32_t infected) {
    epidemic_desc desc = EPIDEMIC_DEFAULTS;
    desc.people = people;
    desc.infected = infected;
    return desc;
}

static double final_size(epidemic_desc desc) {
    weft_world *world = start(desc, (weft_world_desc){.threads = 1});
    double values[EPIDEMIC_CURVES];
    do {
        step(world, 10);
        read_curves(world, values);
    } while (values[LATENT] + values[INFECTIOUS] > 0);
    weft_world_destroy(world);
    return epidemic_final_size(values);
}

// With a share `first` infected at the start, the equation is z = 1 - (1 - first) exp(-r0 z). The
// variance of a final size is that of Scalia-Tomba's limit, with the infectious days' 3/16 as the
// square of their coefficient of variation.
Test(epidemic, with_random_mixing_the_final_size_is_the_root_of_its_equation) {
    enum { PEOPLE = 50000, FIRST = 100 };
    static const double r0s[] = {1.5, 2, 3};
    for (size_t k = 0; k < sizeof r0s / sizeof *r0s; k++) {
        double r0 = r0s[k], z = 1;
        for (int i = 0; i < 200; i++) z = 1 - (1 - (double)FIRST / PEOPLE) * exp(-r0 * z);
        double error =
            sqrt(z * (1 - z) * (1 + 3.0 / 16 * (1 - z) * r0 * r0) / PEOPLE) / (1 - (1 - z) * r0);
        epidemic_desc desc = town_of(PEOPLE, FIRST);
        desc.r0 = r0;
        double found = final_size(epidemic_well_mixed(desc));
        cr_assert_lt(fabs(found - z), 3.5 * error, "R0 %g: %g, but the root is %g +- %g", r0, found,
                     z, error);
    }
}

Test(epidemic, below_the_threshold_each_first_case_leads_to_few_others) {
    epidemic_desc desc = town_of(50000, 300);
    desc.r0 = 0.5;
    // A branching process with a mean of one half has 2 members on average, and a variance of 4.4.
    double each = final_size(epidemic_well_mixed(desc)) * 50000 / 300;
    cr_assert_lt(fabs(each - 2), 3.5 * sqrt(4.4 / 300), "%g", each);
}

Test(epidemic, every_person_and_the_table_equal_the_twins_at_any_thread_count) {
    epidemic_desc desc = town_of(20011, 60);
    const weft_world_desc ways[] = {{.threads = 1, .mode = WEFT_MODE_SERIAL},
                                    {.threads = 3, .mode = WEFT_MODE_EAGER}};
    for (size_t way = 0; way < 2; way++) {
        weft_world *world = start(desc, ways[way]);
        epidemic_twin *twin = epidemic_twin_create(&desc);
        for (int day = 1; day <= (way ? 100 : 380); day++) {
            step(world, 1);
            cr_assert(epidemic_twin_step(twin));
            if (day % 20 == 0)
                cr_assert_eq(epidemic_world_checksum(&sim, world), epidemic_twin_checksum(twin),
                             "day %d", day);
        }
        cr_assert(twin->totals.births > 20 && twin->totals.deaths > 20);
        cr_assert_gt(twin->totals.infections, 10000);
        epidemic_twin_destroy(twin);
        weft_world_destroy(world);
    }
}

typedef struct known {
    Person person;
    Health health;
} known;

static int by_key(const void *a, const void *b) {
    uint64_t x = ((const known *)a)->person.key, y = ((const known *)b)->person.key;
    return (x > y) - (x < y);
}

static bool could_infect(const known *source, const known *target) {
    uint8_t stage = source->health.stage;
    if (target->health.setting == AT_HOME)
        return source->person.home == target->person.home && (stage == INFECTIOUS || stage == ILL);
    if (target->health.setting == AT_WORK && source->person.work != target->person.work)
        return false;
    return stage == INFECTIOUS;
}

Test(epidemic, each_infector_was_shedding_on_that_day_and_in_that_place) {
    enum { PEOPLE = 12000 };
    static known all[PEOPLE + 200];
    uint64_t by_setting[EPIDEMIC_SETTINGS] = {0}, impossible = 0;
    weft_world *world = start(town_of(PEOPLE, 100), (weft_world_desc){.threads = 2});
    size_t count = 0;
    for (uint32_t day = 1; day <= 30; day++) {
        step(world, 1);
        count = 0;
        for (weft_iter it = weft_query_iter(world, sim.people); weft_iter_next(&it);)
            for (uint32_t row = 0; row < it.batch.count; row++)
                all[count++] =
                    (known){epidemic_person(&it.batch, row), epidemic_health(&it.batch, row)};
        qsort(all, count, sizeof *all, by_key);
        for (const known *target = all; target < all + count; target++) {
            if (target->health.infected_on != day) continue;
            const known *source = bsearch(&(known){.person.key = target->health.infector}, all,
                                          count, sizeof *all, by_key);
            impossible += !source || !could_infect(source, target);
            by_setting[target->health.setting]++;
        }
    }
    double values[EPIDEMIC_CURVES], counted = 0;
    read_curves(world, values);
    for (int stage = 0; stage < EPIDEMIC_STAGES; stage++) counted += values[stage];
    cr_assert_eq(impossible, 0);
    cr_assert(by_setting[AT_HOME] > 100 && by_setting[AT_WORK] > 100 && by_setting[AT_VENUE] > 100);
    cr_assert_eq(by_setting[AT_HOME] + by_setting[AT_WORK] + by_setting[AT_VENUE],
                 values[CURVE_INFECTIONS]);
    cr_assert(counted == (double)count &&
              counted == PEOPLE + values[CURVE_BIRTHS] - values[CURVE_DEATHS]);
    weft_world_destroy(world);
}
