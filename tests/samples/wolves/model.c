// The wolves sample against its rules, followed to the letter: one animal at a time, in random
// order.
#include "wolves/wolves.h"

#include "support/stress.h"
#include "workloads.h"

#include <criterion/criterion.h>
#include <math.h>
#include <weft/lattice.h>

TestSuite(wolves, .timeout = 120);

enum { SEEDS = 100, COUNT = 1500, SIDE = 100, CELLS = SIDE * SIDE, ROOM = 4 * CELLS };
enum { SHEEP, WOLVES, GRASS, CURVES };
enum { STEPS = 100, EVERY = 10, POINTS = STEPS / EVERY };

typedef struct animal {
    int x, y;
    double energy;
    bool dead;
    uint32_t next; // one more than the index of another sheep in its cell
} animal;

typedef struct meadow {
    uint64_t random;
    bool spares_lambs; // a change to the rules: wolves miss those born in this step
    animal herds[2][ROOM];
    uint32_t counts[2], countdowns[CELLS], first_sheep[CELLS];
} meadow;

static uint32_t below(meadow *m, uint32_t bound) {
    return stress_below(&m->random, bound);
}

static void start(meadow *m) {
    for (int kind = SHEEP; kind <= WOLVES; kind++) {
        m->counts[kind] = kind == SHEEP ? 1000 : 500;
        for (animal *it = m->herds[kind]; it < m->herds[kind] + m->counts[kind]; it++) {
            *it = (animal){.energy = 1 + below(m, kind == SHEEP ? 10 : 26)};
            it->x = (int)below(m, SIDE);
            it->y = (int)below(m, SIDE);
        }
    }
    for (int cell = 0; cell < CELLS; cell++)
        m->countdowns[cell] = below(m, 2) ? 0 : 1 + below(m, 10);
}

static void bury(meadow *m, int kind) {
    uint32_t alive = 0;
    for (uint32_t i = 0; i < m->counts[kind]; i++)
        if (!m->herds[kind][i].dead) m->herds[kind][alive++] = m->herds[kind][i];
    m->counts[kind] = alive;
}

static bool eat_a_sheep(meadow *m, int cell) {
    animal *flock = m->herds[SHEEP], *chosen = NULL;
    for (uint32_t at = m->first_sheep[cell], met = 0; at; at = flock[at - 1].next)
        if (!flock[at - 1].dead && below(m, ++met) == 0) chosen = &flock[at - 1];
    if (chosen) chosen->dead = true;
    return chosen != NULL;
}

static void act(meadow *m, int kind, animal *it) {
    int way = (int)below(m, 8);
    way += way >= 4; // of the nine cells, any but its own
    int x = it->x + way % 3 - 1, y = it->y + way / 3 - 1;
    if (x >= 0 && x < SIDE) it->x = x;
    if (y >= 0 && y < SIDE) it->y = y;
    int cell = it->y * SIDE + it->x;
    it->energy -= 1;
    if (kind == WOLVES && eat_a_sheep(m, cell)) it->energy += 13;
    if (kind == SHEEP && m->countdowns[cell] == 0) {
        m->countdowns[cell] = 10;
        it->energy += 5;
    }
    it->dead = it->energy < (kind == SHEEP ? 1 : 0);
    if (it->dead || below(m, 10) >= (kind == SHEEP ? 4 : 2)) return;
    it->energy /= 2;
    if (m->counts[kind] == ROOM) cr_assert_fail("no room");
    m->herds[kind][m->counts[kind]++] = *it;
}

// Returns how many acted, who come before their young.
static uint32_t take_turns(meadow *m, int kind) {
    animal *herd = m->herds[kind];
    uint32_t count = m->counts[kind];
    for (uint32_t i = 0; i < count; i++) {
        animal *drawn = &herd[i + below(m, count - i)], next = *drawn;
        *drawn = herd[i];
        herd[i] = next;
        act(m, kind, &herd[i]);
    }
    return count;
}

static void step(meadow *m) {
    uint32_t adults = take_turns(m, SHEEP);
    memset(m->first_sheep, 0, sizeof m->first_sheep);
    for (uint32_t i = 0; i < (m->spares_lambs ? adults : m->counts[SHEEP]); i++) {
        animal *it = &m->herds[SHEEP][i];
        it->next = m->first_sheep[it->y * SIDE + it->x];
        m->first_sheep[it->y * SIDE + it->x] = i + 1;
    }
    take_turns(m, WOLVES);
    bury(m, SHEEP);
    bury(m, WOLVES);
    for (int cell = 0; cell < CELLS; cell++) m->countdowns[cell] -= m->countdowns[cell] > 0;
}

/// Over the seeds, for each curve at each tenth step.
typedef struct moments {
    double sums[POINTS][CURVES], squares[POINTS][CURVES];
} moments;

static void note(moments *all, int point, const double values[CURVES]) {
    for (int curve = 0; curve < CURVES; curve++) {
        all->sums[point][curve] += values[curve];
        all->squares[point][curve] += values[curve] * values[curve];
    }
}

static moments run_one_at_a_time(int points, bool spares_lambs) {
    static meadow m;
    moments all = {0};
    m.spares_lambs = spares_lambs;
    for (int seed = 0; seed < SEEDS; seed++) {
        start(&m);
        for (int point = 0; point < points; point++) {
            for (int i = 0; i < EVERY; i++) step(&m);
            double values[CURVES] = {m.counts[SHEEP], m.counts[WOLVES]};
            for (int cell = 0; cell < CELLS; cell++) values[GRASS] += m.countdowns[cell] == 0;
            note(&all, point, values);
        }
    }
    return all;
}

static uint32_t count_of(const workload_run *run, weft_component kind) {
    weft_query_desc desc = {.terms = {WEFT_WITH(kind)}};
    return weft_query_count(run->world, weft_query_create(run->world, &desc));
}

static weft_cells grass_of(const workload_run *run) {
    weft_cells grass;
    cr_assert_eq(weft_lattice_open(run->world, ((wolves *)run->sim)->grass, 1, false, &grass),
                 WEFT_OK);
    return grass;
}

static moments run_sample(int points) {
    moments all = {0};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        workload_run run = workload_start(
            &(workload_desc){"wolves", {.threads = 1}, .count = COUNT, .seed = seed});
        const wolves *sim = run.sim;
        for (int point = 0; point < points; point++) {
            cr_assert(run.world && workload_step(&run, EVERY));
            double values[CURVES] = {count_of(&run, sim->sheep), count_of(&run, sim->wolf)};
            const WolvesGrass *grass = grass_of(&run).values;
            for (int cell = 0; cell < CELLS; cell++) values[GRASS] += grass[cell].countdown == 0;
            note(&all, point, values);
        }
        workload_stop(&run);
    }
    return all;
}

// The greatest difference between two means, in standard errors.
static double greatest_gap(const moments *a, const moments *b, int points) {
    double greatest = 0;
    for (int point = 0; point < points; point++)
        for (int curve = 0; curve < CURVES; curve++) {
            double x = a->sums[point][curve] / SEEDS, y = b->sums[point][curve] / SEEDS;
            double variance =
                (a->squares[point][curve] + b->squares[point][curve]) / SEEDS - x * x - y * y;
            greatest = fmax(greatest, fabs(x - y) / sqrt(variance / (SEEDS - 1)));
        }
    return greatest;
}

// One of thirty normal draws is beyond this once in seventy trials.
static const double STANDARD_ERRORS = 3.5;

Test(wolves, mean_populations_agree_with_the_rules_followed_one_at_a_time) {
    moments sample = run_sample(POINTS), rules = run_one_at_a_time(POINTS, false);
    double gap = greatest_gap(&sample, &rules, POINTS);
    cr_log_info("the greatest gap is %.2f standard errors", gap);
    cr_assert_lt(gap, STANDARD_ERRORS);
}

Test(wolves, that_comparison_notices_if_lambs_cannot_be_eaten) {
    moments sample = run_sample(3), changed = run_one_at_a_time(3, true);
    double gap = greatest_gap(&sample, &changed, 3);
    cr_log_info("the greatest gap is %.2f standard errors", gap);
    cr_assert_gt(gap, STANDARD_ERRORS);
}

Test(wolves, the_default_count_gives_a_thousand_cells_a_side_and_two_sheep_to_a_wolf) {
    workload_run run = workload_start(&(workload_desc){"wolves", {.threads = 1}});
    cr_assert(run.world);
    const wolves *sim = run.sim;
    cr_assert(grass_of(&run).shape.size[0] == 1000 && grass_of(&run).count == 1000000);
    cr_assert(count_of(&run, sim->sheep) == 100000 && count_of(&run, sim->wolf) == 50000);
    workload_stop(&run);
}
