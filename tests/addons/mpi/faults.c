// A failure on one rank must reach all, and none may hang.
#include "team.h"

static void fail_on_rank_1(weft_batch *b) {
    if (((site *)b->user)->team->rank == 1 && b->step == 2)
        weft_batch_fail(b, WEFT_ERROR_LIMIT, "no");
}

static void a_failed_system_stops_all_ranks_until_a_load(const team *t) {
    char path[PATH_SIZE];
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    weft_system failing =
        weft_system_add(s->world, &(weft_system_desc){.once = fail_on_rank_1, .user = s});
    village_run(&v, 1);
    CHECK_OK(weft_cluster_save(s->cluster, team_path(path, "good")));
    CHECK_FAILS(s, WEFT_ERROR_LIMIT, "on rank 1, the step gave", weft_cluster_step(s->cluster, 1));
    CHECK_FAILS(s, WEFT_ERROR_STATE, "load a checkpoint", weft_cluster_step(s->cluster, 1));
    CHECK_FAILS(s, WEFT_ERROR_STATE, "load a checkpoint", weft_cluster_save(s->cluster, path));
    CHECK_OK(weft_cluster_load(s->cluster, path));
    weft_system_remove(s->world, failing);
    village_run(&v, 1);
    CHECK_FAILS(s, WEFT_ERROR_SYSTEM, "on rank 1, no input",
                weft_cluster_agree(s->cluster, t->rank ? WEFT_ERROR_SYSTEM : WEFT_OK, "no input"));
    village_run(&v, 1);
    site_close(s);
}

static void exchange(weft_batch *b) {
    site_exchange(b->user, WEFT_EXCHANGE_COPIES);
}

static void ranks_that_make_different_calls_are_told(const team *t) {
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    weft_cluster *c = s->cluster;
    const char *text = "another rank made another call";
    CHECK_FAILS(s, WEFT_ERROR_STATE, text,
                t->rank ? weft_cluster_hash(c, &(uint64_t){0}) : weft_cluster_step(c, 1));
    CHECK_FAILS(s, WEFT_ERROR_STATE, text, weft_cluster_add_up(c, (int64_t[3]){0}, t->rank));
    CHECK_FAILS(s, WEFT_ERROR_STATE, text, weft_cluster_step(c, (float)t->rank));
    village_run(&v, 1);
    if (t->rank == 1)
        weft_system_add(s->world, &(weft_system_desc){.exclusive = exchange, .user = s});
    CHECK_FAILS(s, WEFT_ERROR_STATE, text, weft_cluster_step(c, 1));
    site_close(s);

    site_open(s, t, WEFT_KIND_PLAIN);
    CHECK(!site_join(s, (weft_cluster_desc){.domain = {{9, 9 + t->rank}}}) && site_said(s, text));
    site_close(s);
}

static void a_component_that_one_rank_lacks_is_named(const team *t) {
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    CHECK(site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}}));
    if (t->rank == 1)
        WEFT_CREATE(s.world, {s.key, &(uint64_t){1}}, {s.position},
                    {weft_component_find(s.world, "OnOddRanks")});
    CHECK_FAILS(&s, WEFT_ERROR_SCHEMA, "on rank 0, this world has no component \"OnOddRanks\"",
                weft_cluster_step(s.cluster, 1));
    site_close(&s);
}

/// Checks that all ranks got this status, and that it is WEFT_OK or for want of memory.
static bool went_well(const team *t, weft_status status) {
    uint32_t statuses = 1U << status;
    team_merge(t, &statuses, sizeof statuses);
    CHECK(statuses == 1U << WEFT_OK || statuses == 1U << WEFT_ERROR_MEMORY);
    return status == WEFT_OK;
}

static void any_allocation_may_fail_on_one_rank(const team *t) {
    char start[PATH_SIZE], next[PATH_SIZE];
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 1));
    village_populate(&v);
    CHECK_OK(weft_cluster_save(s->cluster, team_path(start, "start")));
    village_run(&v, 1);
    uint64_t right = site_hash(s), hash;
    site_close(s);
    // Rank 0 has one thread, so its allocations come in one order.
    int failures = 0;
    for (long nth = 1, left = 0; left <= 0; nth += 1 + nth / 64) {
        CHECK(village_open(&v, t, 1));
        s->fuse = t->rank == 0 ? nth : 0;
        bool well = went_well(t, weft_cluster_load(s->cluster, start)) &&
                    went_well(t, weft_cluster_step(s->cluster, 0.01f)) &&
                    went_well(t, weft_cluster_hash(s->cluster, &hash)) &&
                    went_well(t, weft_cluster_save(s->cluster, team_path(next, "next")));
        CHECK(!well || hash == right);
        failures += !well;
        left = t->rank == 0 ? s->fuse : 0;
        team_merge(t, &left, sizeof left);
        site_close(s);
    }
    CHECK(failures > 40);
}

static void making_a_cluster_may_run_out_of_memory(const team *t) {
    for (long nth = 1, made = 0; !made; nth++) {
        site s;
        site_open(&s, t, WEFT_KIND_PLAIN);
        s.fuse = t->rank == 0 ? nth : 0;
        made = site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}, .lattices = {{s.position}}}) !=
               NULL;
        CHECK(made ? nth > 6 : site_said(&s, "on rank 0"));
        site_close(&s);
    }
}

const test fault_tests[] = {
    TEST(a_failed_system_stops_all_ranks_until_a_load, 3),
    TEST(ranks_that_make_different_calls_are_told, 2, 3),
    TEST(a_component_that_one_rank_lacks_is_named, 2),
    TEST(any_allocation_may_fail_on_one_rank, 2),
    TEST(making_a_cluster_may_run_out_of_memory, 2),
    {0},
};
