// Every function of weft-mpi, called wrongly.
#include "team.h"

#include <math.h>
#include <unistd.h>

static void null_handles_are_refused(const team *t) {
    // These have no logger but the default one.
    FILE *log = tmpfile();
    int usual = dup(STDERR_FILENO);
    CHECK(log && dup2(fileno(log), STDERR_FILENO) >= 0);
    weft_status statuses[] = {weft_cluster_step(NULL, 1),
                              weft_cluster_begin(NULL, WEFT_EXCHANGE_AGENTS),
                              weft_cluster_end(NULL),
                              weft_cluster_balance(NULL),
                              weft_cluster_agree(NULL, WEFT_OK, NULL),
                              weft_cluster_add_up(NULL, NULL, 0),
                              weft_cluster_measure(NULL, NULL, NULL),
                              weft_cluster_hash(NULL, NULL),
                              weft_cluster_diff(NULL, NULL, NULL),
                              weft_cluster_save(NULL, "a"),
                              weft_cluster_load(NULL, "a"),
                              weft_route_send(NULL, NULL, NULL)};
    bool made =
        weft_route_add(NULL, NULL) ||
        weft_cluster_create(NULL, &(weft_cluster_desc){.communicator = &t->comm}) ||
        weft_cluster_create(NULL, &(weft_cluster_desc){.communicator = &(MPI_Comm){MPI_COMM_NULL}});
    weft_cluster_destroy(NULL);
    dup2(usual, STDERR_FILENO);
    close(usual);
    size_t count = sizeof statuses / sizeof *statuses, lines = 0;
    rewind(log);
    for (int c; (c = fgetc(log)) != EOF;) lines += c == '\n';
    fclose(log);
    for (size_t i = 0; i < count; i++) CHECK(statuses[i] == WEFT_ERROR_ARGUMENT);
    CHECK(!made && lines == count + 3 && weft_cluster_inspect(NULL).ranks == 0);
}

static void a_bad_descriptor_makes_no_cluster(const team *t) {
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_component tag = WEFT_TAG(s.world, Tag), at = s.position;
    const weft_domain good = {{9, 9}};
    const struct {
        weft_cluster_desc desc;
        const char *text;
    } cases[] = {
        {{.domain = {{9}}}, "size along y"},
        {{.domain = {{NAN, 9}}}, "size along x"},
        {{.domain = {{9, 9, -1}}}, "size along z"},
        {{.domain = {{2e9, 9}}}, "2^30"},
        {{.domain = {{1e9, 1e9, 1e9}}}, "2^62"},
        {{.domain = {{1e6, 1e6}}, .lattices = {{at}}}, "use more ranks"},
        {{.domain = good, .reach = -1}, "reach"},
        {{.domain = good, .cell_weight = NAN}, "cell_weight"},
        {{.domain = good, .position = tag}, "plain or split"},
        {{.domain = good, .axes = {"x", "w"}}, "no described number \"w\""},
        {{.domain = good, .axes = {"x[1]"}}, "no described number \"x[1]\""},
        {{.domain = good, .lattices = {{tag}}}, "plain data"},
        {{.domain = good, .singletons = {at, at}}, "twice"},
        {{.domain = good, .copied = {{12345}}}, "WEFT_ERROR_HANDLE"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(!site_join(&s, cases[i].desc) && site_said(&s, cases[i].text));
    site_close(&s);
}

static void bad_arguments_change_nothing(const team *t) {
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    weft_cluster *c = s->cluster;
    uint64_t hash = site_hash(s);
    weft_measure m;
    const weft_status bad = WEFT_ERROR_ARGUMENT;
    CHECK_FAILS(s, bad, "dt", weft_cluster_step(c, NAN));
    CHECK_FAILS(s, bad, "weft_exchange", weft_cluster_begin(c, 0));
    CHECK_FAILS(s, bad, "NULL", weft_cluster_add_up(c, NULL, 1));
    CHECK_FAILS(s, bad, "descriptor", weft_cluster_measure(c, NULL, &m));
    CHECK_FAILS(s, bad, "histogram",
                weft_cluster_measure(c, &(weft_measure_desc){.bin_count = 1}, &m));
    CHECK_FAILS(
        s, WEFT_ERROR_MISSING, "lattice",
        weft_cluster_measure(c, &(weft_measure_desc){.cells = true, .component = v.tax}, &m));
    CHECK_FAILS(s, WEFT_ERROR_HANDLE, "query",
                weft_cluster_measure(c, &(weft_measure_desc){{99}}, &m));
    CHECK_FAILS(s, bad, "place", weft_cluster_hash(c, NULL));
    CHECK_FAILS(s, bad, "two clusters", weft_cluster_diff(c, NULL, &(weft_cluster_difference){0}));
    CHECK_FAILS(s, bad, "folder", weft_cluster_save(c, NULL));
    CHECK_FAILS(s, bad, "folder", weft_cluster_load(c, NULL));
    const struct {
        weft_route_desc desc;
        const char *text;
    } routes[] = {
        {{0}, "kind"},
        {{WEFT_ROUTE_MESSAGE, v.purse}, "buffer"},
        {{WEFT_ROUTE_SCATTER, v.purse}, "needs a field"},
        {{WEFT_ROUTE_SCATTER, v.purse, "savings", WEFT_COMBINE_OR}, "cannot be combined"},
        {{WEFT_ROUTE_SCATTER, v.purse, "coins", .to_cells = true}, "lattice Purse"},
        {{WEFT_ROUTE_CLAIM, v.purse, "coins"}, "WEFT_U32"},
    };
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        CHECK(!weft_route_add(c, &routes[i].desc) && site_said(s, routes[i].text));
    CHECK(site_hash(s) == hash);
    village_run(&v, 1);
    site_close(s);
}

typedef struct sender {
    site *site;
    weft_route *route;
} sender;

static void misbehave(weft_batch *b) {
    const sender *s = b->user;
    const uint64_t key = 1, far = (uint64_t)VILLAGE_SIDE * VILLAGE_SIDE;
    const float value = 1;
    CHECK(weft_route_send(s->route, b, NULL) == WEFT_ERROR_ARGUMENT);
    CHECK(weft_route_send(s->route, b, &(weft_route_items){1, &key, &key}) == WEFT_ERROR_ARGUMENT);
    CHECK(weft_route_send(s->route, b, &(weft_route_items){1, &key, &far, &value}) ==
          WEFT_ERROR_ARGUMENT);
    CHECK(weft_route_send(s->route, b, &(weft_route_items){1, &key, &key, &value, 8}) ==
          WEFT_ERROR_TYPE);
    CHECK_FAILS(s->site, WEFT_ERROR_STATE, "not for systems",
                weft_cluster_balance(s->site->cluster));
}

static void a_systems_mistakes_fail_its_step(const team *t) {
    village v;
    CHECK(village_open(&v, t, 0));
    sender s = {&v.site,
                weft_route_add(v.site.cluster, &(weft_route_desc){WEFT_ROUTE_SCATTER, v.soil, "dug",
                                                                  .to_cells = true})};
    weft_system_add(v.site.world, &(weft_system_desc){.exclusive = misbehave, .user = &s});
    CHECK(weft_cluster_step(v.site.cluster, 1) == WEFT_ERROR_ARGUMENT);
    site_close(&v.site);
}

const test misuse_tests[] = {
    TEST(null_handles_are_refused, 1),
    TEST(a_bad_descriptor_makes_no_cluster, 2),
    TEST(bad_arguments_change_nothing, 2),
    TEST(a_systems_mistakes_fail_its_step, 2),
    {0},
};
