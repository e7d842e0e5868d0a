// The sample's two models: one hash however they are run, and a step of each in plain scalar code.
#include "team.h"

#include "cluster/simulation.h"

#include <weft/random.h>

enum { COUNT = 900, ROOM = 2 * COUNT, STEPS = 24, SEED = 5 };

static const model *const models[] = {&flock_model, &wolves_model};

static void start(simulation *s, const team *t, const model *m, bool balance, bool corner) {
    uint32_t threads = 1 + (t->ranks + balance + t->rank) % 3;
    CHECK(
        simulation_start(s, &(simulation_desc){m, t->comm, COUNT, threads, SEED, balance, corner}));
    CHECK_OK(weft_world_set_mode(s->world, threads == 2 ? WEFT_MODE_EAGER : WEFT_MODE_AUTO));
}

static uint64_t hash_after(simulation *s, int steps) {
    uint64_t hash;
    while (steps-- > 0) CHECK(simulation_step(s));
    CHECK_OK(weft_cluster_hash(s->cluster, &hash));
    return hash;
}

/// Each team runs straight through with balancing, and resumes the last team's checkpoint without.
static void both_models_give_one_hash_at_any_ranks_threads_and_borders(const team *t) {
    static uint64_t on_one[2];
    for (int m = 0; m < 2; m++) {
        char path[PATH_SIZE];
        team_path(path, models[m]->name);
        simulation s;
        uint64_t resumed = 0;
        if (t->ranks > 1) {
            start(&s, t, models[m], false, false);
            CHECK_OK(weft_cluster_load(s.cluster, path));
            resumed = hash_after(&s, STEPS / 4);
            simulation_stop(&s);
        }
        start(&s, t, models[m], true, m == 1);
        CHECK(simulation_populate(&s));
        uint64_t before = hash_after(&s, STEPS - STEPS / 4);
        CHECK_OK(weft_cluster_save(s.cluster, path));
        uint64_t straight = hash_after(&s, STEPS / 4);
        simulation_stop(&s);
        if (t->ranks == 1) on_one[m] = resumed = straight;
        CHECK(before != straight && resumed == straight && (t->rank > 0 || straight == on_one[m]));
    }
}

static void a_start_in_one_corner_is_balanced(const team *t) {
    for (int balance = 0; balance < 2; balance++) {
        simulation s;
        start(&s, t, &flock_model, balance, true);
        CHECK(simulation_populate(&s));
        uint32_t agents = weft_cluster_inspect(s.cluster).agents;
        CHECK(balance ? agents <= 1.02 * COUNT / t->ranks : t->rank > 0 || agents == COUNT);
        simulation_stop(&s);
    }
}

/// Gives every rank all the agents, in the order of their keys. Returns how many.
static uint32_t gather(const team *t, const simulation *s, agent_row all[ROOM]) {
    int64_t counts[MOST_RANKS] = {0}, first = 0, total = 0;
    counts[t->rank] = weft_cluster_inspect(s->cluster).agents;
    CHECK_OK(weft_cluster_add_up(s->cluster, counts, MOST_RANKS));
    for (uint32_t r = 0; r < t->ranks; total += counts[r++])
        if (r == t->rank) first = total;
    agent_row *own = simulation_rows(s);
    CHECK(own && total <= ROOM);
    memset(all, 0, ROOM * sizeof *all);
    memcpy(all + first, own, (size_t)counts[t->rank] * sizeof *own);
    free(own);
    team_merge(t, all, ROOM * sizeof *all);
    qsort(all, (size_t)total, sizeof *all, agent_row_by_key);
    return (uint32_t)total;
}

static void check_rows(const agent_row *a, const agent_row *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        for (int v = 0; v < 6; v++) CHECK(a[i].key == b[i].key && a[i].values[v] == b[i].values[v]);
}

static void normalise(float v[3]) {
    float length = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    for (int a = 0; a < 3; a++) v[a] = length > 0 ? v[a] / length : 0;
}

static agent_row fly_plainly(const agent_row all[], uint32_t self, Flock f, float dt) {
    float along[3] = {0}, together[3] = {0}, apart[3] = {0}, aim[3], heading[3];
    const double *own = all[self].values;
    uint32_t seen = 0;
    for (uint32_t other = 0; other < COUNT; other++) {
        float d[3], squared = 0;
        for (int a = 0; a < 3; a++) {
            d[a] = (float)all[other].values[a] - (float)own[a];
            if (fabsf(d[a]) > f.box / 2) d[a] -= copysignf(f.box, d[a]);
            squared += d[a] * d[a];
        }
        if (other == self || squared > f.radius * f.radius) continue;
        seen++;
        for (int a = 0; a < 3; a++) {
            along[a] += (float)all[other].values[3 + a];
            together[a] += d[a];
            apart[a] += d[a] * (-1 / (squared + 0.01f));
        }
    }
    normalise(along);
    normalise(together);
    for (int a = 0; a < 3; a++)
        aim[a] = along[a] * f.alignment + together[a] * f.cohesion + apart[a] * f.separation;
    normalise(aim);
    for (int a = 0; a < 3; a++)
        heading[a] = (float)own[3 + a] + (seen ? aim[a] - (float)own[3 + a] : 0) * (f.agility * dt);
    normalise(heading);
    agent_row next = {all[self].key};
    for (int a = 0; a < 3; a++) {
        float at = (float)own[a] + heading[a] * (f.speed * dt);
        if (at < 0) at += f.box;
        next.values[a] = at >= f.box ? at - f.box : at;
        next.values[3 + a] = heading[a];
    }
    return next;
}

static void a_step_of_the_flock_has_the_bits_of_scalar_code(const team *t) {
    static agent_row before[ROOM], after[ROOM];
    simulation s;
    start(&s, t, &flock_model, true, false);
    CHECK(simulation_populate(&s) && simulation_step(&s) && gather(t, &s, before) == COUNT);
    CHECK(simulation_step(&s) && gather(t, &s, after) == COUNT);
    for (uint32_t i = t->rank; i < COUNT; i += t->ranks) {
        agent_row plain = fly_plainly(before, i, reynolds_flock(COUNT), 1.0f / 60);
        check_rows(&plain, &after[i], 1);
    }
    simulation_stop(&s);
}

enum { WOLF, X, Y, ENERGY };               // a row's values
enum { WALKING, BREEDING };                // the sample's random streams
enum { FOR_GRASS, FOR_SHEEP, FOR_WOLVES }; // and its lines
enum { SIDE = 77, CELLS = SIDE * SIDE };

typedef struct meadow {
    agent_row all[ROOM];
    uint32_t count;
    uint8_t grass[CELLS];
    uint64_t step;
} meadow;

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/// Where a shuffled claim puts an animal in a line. Each step of 1/60 s has one tick.
static uint64_t lot_of(const meadow *m, const agent_row *animal, int line) {
    const uint64_t golden = 0x9E3779B97F4A7C15;
    uint64_t salt = scramble(scramble(scramble(3 * SEED + line + golden) + m->step) + m->step);
    return scramble(animal->key * golden + salt);
}

/// Counts those of a kind in an animal's cell: all of them, or with a line those ahead of it.
static uint32_t count_in_cell(const meadow *m, const agent_row *animal, bool wolves_only,
                              int line) {
    uint32_t count = 0;
    for (const agent_row *o = m->all; o < m->all + m->count; o++)
        count += o->values[WOLF] == wolves_only && o->values[X] == animal->values[X] &&
                 o->values[Y] == animal->values[Y] &&
                 (line < 0 || lot_of(m, o, line) < lot_of(m, animal, line));
    return count;
}

static void live_plainly(meadow *next, agent_row animal, bool eats) {
    bool wolf = animal.values[WOLF] != 0;
    animal.values[ENERGY] += (eats ? wolf ? 13 : 5 : 0) - 1;
    if (animal.values[ENERGY] < (wolf ? 0 : 1)) return;
    uint64_t bits = weft_random_bits((weft_random_key){SEED, next->step, animal.key, BREEDING});
    if ((uint32_t)bits * 0x1p-32 < (wolf ? 0.2 : 0.4)) {
        animal.values[ENERGY] /= 2;
        next->all[next->count] = animal;
        next->all[next->count++].key = weft_child_key(animal.key, next->step, 0);
    }
    next->all[next->count++] = animal;
}

static void step_plainly(meadow *m) {
    static const int dx[] = {-1, 0, 1, -1, 1, -1, 0, 1}, dy[] = {-1, -1, -1, 0, 0, 1, 1, 1};
    static meadow was;
    for (agent_row *a = m->all; a < m->all + m->count; a++) {
        uint64_t way = weft_random_bits((weft_random_key){SEED, m->step, a->key, WALKING}) >> 61;
        a->values[X] = fmin(fmax(a->values[X] + dx[way], 0), SIDE - 1);
        a->values[Y] = fmin(fmax(a->values[Y] + dy[way], 0), SIDE - 1);
    }
    was = *m;
    m->count = 0;
    for (const agent_row *a = was.all; a < was.all + was.count; a++) {
        int cell = (int)(a->values[Y] * SIDE + a->values[X]);
        bool eats =
            !a->values[WOLF] && !was.grass[cell] && !count_in_cell(&was, a, false, FOR_GRASS);
        if (eats) m->grass[cell] = WOLVES_REGROWTH;
        if (a->values[WOLF])
            m->all[m->count++] = *a;
        else
            live_plainly(m, *a, eats);
    }
    for (int cell = 0; cell < CELLS; cell++) m->grass[cell] -= m->grass[cell] > 0;
    was = *m;
    m->count = 0;
    for (const agent_row *a = was.all; a < was.all + was.count; a++) {
        bool wolf = a->values[WOLF] != 0;
        bool paired = count_in_cell(&was, a, wolf, wolf ? FOR_SHEEP : FOR_WOLVES) <
                      count_in_cell(&was, a, !wolf, -1);
        if (wolf) live_plainly(m, *a, paired);
        if (!wolf && !paired) m->all[m->count++] = *a;
    }
    qsort(m->all, m->count, sizeof *m->all, agent_row_by_key);
}

static void steps_of_the_wolves_have_the_bits_of_scalar_code(const team *t) {
    static meadow plain;
    static agent_row after[ROOM];
    simulation s;
    start(&s, t, &wolves_model, true, true); // crowded, so that many meet
    CHECK(wolves_side(COUNT) == SIDE && simulation_populate(&s));
    plain.count = gather(t, &s, plain.all);
    for (uint32_t cell = 0; cell < CELLS; cell++)
        plain.grass[cell] = wolves_sow(SEED, cell).countdown;
    for (plain.step = 1; plain.step <= 3; plain.step++) {
        CHECK(simulation_step(&s));
        uint32_t count = gather(t, &s, after);
        step_plainly(&plain);
        CHECK(count == plain.count);
        check_rows(plain.all, after, count);
    }
    weft_cluster_info info = weft_cluster_inspect(s.cluster);
    weft_cells grass;
    CHECK_OK(weft_lattice_open(s.world, s.wolves.grass, 1, false, &grass));
    for (int cell = 0; cell < CELLS; cell++) {
        uint32_t held = weft_held_cell(&info, cell % SIDE, cell / SIDE, 0);
        CHECK(held == WEFT_NO_CELL || ((const uint8_t *)grass.values)[held] == plain.grass[cell]);
    }
    simulation_stop(&s);
}

const test model_tests[] = {
    TEST(both_models_give_one_hash_at_any_ranks_threads_and_borders, 1, 2, 3, 5, 8),
    TEST(a_start_in_one_corner_is_balanced, 8),
    TEST(a_step_of_the_flock_has_the_bits_of_scalar_code, 5),
    TEST(steps_of_the_wolves_have_the_bits_of_scalar_code, 3),
    {0},
};
