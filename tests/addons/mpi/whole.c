// What is asked of the whole simulation: sums, histograms, the hash, and the first difference.
#include "team.h"

#include <float.h>
#include <math.h>

typedef struct Figures {
    double real;
    int64_t whole;
} Figures;

static weft_measure measure(site *s, weft_measure_desc desc) {
    weft_measure out;
    CHECK_OK(weft_cluster_measure(s->cluster, &desc, &out));
    return out;
}

static void sums_are_exact_and_rounded_once(const team *t) {
    const struct {
        double terms[4], sum;
    } cases[] = {{{1e300, 1, -1e300, 0x1p-52}, 1 + 0x1p-52},
                 {{DBL_MAX, DBL_MAX, -DBL_MAX, 0}, DBL_MAX},
                 {{DBL_MAX, DBL_MAX, 0, 0}, INFINITY},
                 {{1, 0x1p-53, 0, 0}, 1},                   // a tie goes to the even one
                 {{1, 0x1p-53, 0x1p-1074, 0}, 1 + 0x1p-52}, // but the least bit breaks it
                 {{-1, -0x1p-53, -0x1p-900, 0}, -1 - 0x1p-52},
                 {{0x1p-1074, 0x1p-1074, -0x1p-1022, 0x1p-1022}, 0x1p-1073},
                 {{5, -5, 0, 0}, 0},
                 {{-INFINITY, 1, 2, 3}, -INFINITY},
                 {{INFINITY, -INFINITY, 2, NAN}, NAN}};
    const int64_t wholes[] = {INT64_MAX, INT64_MAX - 2, INT64_MIN, INT64_MIN};
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_component figures = WEFT_COMPONENT(
        s.world, Figures,
        .fields = {WEFT_FIELD(Figures, real, WEFT_F64), WEFT_FIELD(Figures, whole, WEFT_I64)});
    CHECK(site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}}));
    weft_measure none = measure(&s, (weft_measure_desc){.component = figures, .field = "real"});
    CHECK(none.count == 0 && none.sum == 0 && none.min == INFINITY && none.max == -INFINITY);
    weft_entity agents[4] = {{0}};
    for (uint32_t i = t->rank; i < 4; i += t->ranks)
        agents[i] = WEFT_CREATE(s.world, {s.key, &(uint64_t){i + 1}}, {s.position});
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        const double *x = cases[c].terms;
        for (uint32_t i = t->rank; i < 4; i += t->ranks)
            WEFT_SET(s.world, agents[i], figures, &(Figures){x[i], wholes[i]});
        weft_measure m = measure(&s, (weft_measure_desc){.component = figures, .field = "real"});
        CHECK(m.count == 4 && (isnan(cases[c].sum) ? isnan(m.sum) : m.sum == cases[c].sum));
        CHECK(m.min == fmin(fmin(x[0], x[1]), fmin(x[2], x[3])));
        CHECK(m.max == fmax(fmax(x[0], x[1]), fmax(x[2], x[3])));
    }
    CHECK(measure(&s, (weft_measure_desc){.component = figures, .field = "whole"}).sum == -4);
    site_close(&s);
}

static void histograms_count_each_agent_and_cell_once(const team *t) {
    village v;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    CHECK_OK(site_exchange(&v.site, WEFT_EXCHANGE_COPIES));
    int64_t bins[4];
    weft_measure m = measure(&v.site, (weft_measure_desc){.component = v.purse,
                                                          .field = "savings[1]",
                                                          .bins = bins,
                                                          .bin_count = 4,
                                                          .low = -9,
                                                          .high = 191});
    CHECK(m.count == VILLAGERS && m.sum == VILLAGERS * (VILLAGERS + 1) / 2.0);
    CHECK(bins[0] == 40 && bins[1] == 50 && bins[2] == 50 && bins[3] == 50);
    village_run(&v, 1);
    CHECK_OK(site_exchange(&v.site, WEFT_EXCHANGE_COPIES));
    double dug = 0;
    for (int key = 1; key <= VILLAGERS; key++) dug += 1.0 / key;
    m = measure(&v.site, (weft_measure_desc){.cells = true, .component = v.soil, .field = "dug"});
    CHECK(m.count == (uint64_t)VILLAGE_SIDE * VILLAGE_SIDE && fabs(m.sum - dug) < 1e-5);
    site_close(&v.site);
}

enum { FIELD, ELEMENT, LENGTH, SWITCH, COMPONENT, DEATH, SINGLETON, CELL, CLOCK, CHANGES };

static void change_agent(village *v, int change, uint64_t key) {
    weft_world *w = v->site.world;
    weft_entity agent = site_find(&v->site, key);
    if (!agent.id) return;
    if (change == FIELD) ((Purse *)weft_edit(w, agent, v->purse))->savings[1] = 0.5;
    if (change == ELEMENT) weft_set(w, agent, v->letters, (float[]){1, 4}, 8);
    if (change == LENGTH) weft_set(w, agent, v->letters, (float[]){1}, 4);
    if (change == SWITCH) weft_enable(w, agent, v->purse, false);
    if (change == COMPONENT) weft_remove(w, agent, v->letters);
    if (change == DEATH) weft_destroy(w, agent);
}

static void make_change(village *v, int change) {
    weft_world *w = v->site.world;
    weft_cluster_info info = weft_cluster_inspect(v->site.cluster);
    change_agent(v, change, 200);
    change_agent(v, change, 77);
    if (change == SINGLETON) weft_singleton_set(w, v->tax, &(uint32_t){4}, 0);
    if (change == CLOCK) weft_clock_set(w, &(weft_clock_desc){.step = 9});
    weft_cells cells;
    CHECK_OK(weft_lattice_open(w, v->soil, 4, true, &cells));
    for (int y = 8; change == CELL && y < 20; y += 10) {
        uint32_t cell = weft_held_cell(&info, 21 - y, y, 0);
        if (cell != WEFT_NO_CELL) *WEFT_CELL(&cells, float, cell) = 2;
    }
}

static void any_change_shows_in_the_hash_and_the_first_is_named(const team *t) {
    static const struct {
        weft_part part;
        const char *name, *field, *text;
    } said[CHANGES] = {
        {WEFT_PART_VALUE, "Purse", "savings",
         "agent 77: Purse.savings[1] is 77 in the first and 0.5 in the second"},
        {WEFT_PART_VALUE, "Letters", "gift", "agent 77: Letters[1].gift is 2 in the first and 4"},
        {WEFT_PART_VALUE, "Letters", "", "Letters has a length of 2 in the first and 1"},
        {WEFT_PART_ENABLED, "Purse", "", "Purse is switched on in the first only"},
        {WEFT_PART_COMPONENT, "Letters", "", "only the first has Letters"},
        {WEFT_PART_ENTITY, "", "", "agent 77: only the first has it"},
        {WEFT_PART_SINGLETON, "Tax", "rate", "Tax.rate is 3 in the first and 4"},
        {WEFT_PART_LATTICE, "Soil", "dug", "cell (13, 8, 0): Soil.dug is 0 in the first and 2"},
        {WEFT_PART_CLOCK, "", "step", "the second at 9"}};
    village a, b;
    CHECK(village_open(&a, t, 0) && village_open(&b, t, 1));
    village_populate(&a);
    weft_entity reader = site_find(&a.site, 77);
    if (reader.id) weft_set(a.site.world, reader, a.letters, (float[]){1, 2}, 8);
    char path[PATH_SIZE];
    CHECK_OK(weft_cluster_save(a.site.cluster, team_path(path, "unchanged")));
    uint64_t hash = site_hash(&a.site);
    weft_cluster_difference d;
    for (int change = 0; change <= CHANGES; change++) {
        CHECK_OK(weft_cluster_load(b.site.cluster, path));
        make_change(&b, change);
        CHECK((site_hash(&b.site) == hash) == (change == CHANGES));
        CHECK_OK(weft_cluster_diff(a.site.cluster, b.site.cluster, &d));
        if (change == CHANGES) break;
        CHECK(d.part == said[change].part && strstr(d.text, said[change].text));
        CHECK(strcmp(d.name, said[change].name) == 0 && strcmp(d.field, said[change].field) == 0);
        CHECK(d.key == (change <= DEATH ? 77 : WEFT_NO_KEY));
        CHECK(d.cell == (change == CELL ? 8 * VILLAGE_SIDE + 13 : WEFT_NO_GLOBAL_CELL));
    }
    CHECK(d.part == WEFT_PART_NONE);
    site_close(&a.site);
    site_close(&b.site);
}

static void a_clash_of_keys_and_unequal_singletons_are_named(const team *t) {
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    uint64_t hash = site_hash(s), other;
    bool last = t->rank == t->ranks - 1;
    weft_entity twin = last ? WEFT_CREATE(s->world, {s->key}, {s->position}) : WEFT_NO_ENTITY;
    CHECK_FAILS(s, WEFT_ERROR_ARGUMENT, "key 0", weft_cluster_hash(s->cluster, &other));
    if (last) WEFT_SET(s->world, twin, s->key, &(uint64_t){1});
    CHECK_FAILS(s, WEFT_ERROR_STATE, "two agents have the key 1",
                weft_cluster_hash(s->cluster, &other));
    if (last) weft_destroy(s->world, twin);
    CHECK(site_hash(s) == hash);
    if (last) weft_singleton_set(s->world, v.tax, &(uint32_t){9}, 0);
    if (t->ranks > 1)
        CHECK_FAILS(s, WEFT_ERROR_STATE, "singleton Tax", weft_cluster_hash(s->cluster, &other));
    if (last) WEFT_CREATE(s->world, {s->key, &(uint64_t){5}}, {s->position});
    CHECK_FAILS(s, WEFT_ERROR_STATE, "two agents have the key 5", weft_cluster_step(s->cluster, 1));
    site_close(s);
}

const test whole_tests[] = {
    TEST(sums_are_exact_and_rounded_once, 1, 3),
    TEST(histograms_count_each_agent_and_cell_once, 1, 5),
    TEST(any_change_shows_in_the_hash_and_the_first_is_named, 1, 3),
    TEST(a_clash_of_keys_and_unequal_singletons_are_named, 1, 3),
    {0},
};
