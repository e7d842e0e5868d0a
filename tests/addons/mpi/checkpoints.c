// Checkpoints: going on from one, and what is left after a failure.
#include "team.h"

#include "addons/mpi/checkpoint.h"

#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/// Each team takes two more steps from the last one's checkpoint. Then one rank takes them all.
static void a_run_goes_on_through_any_numbers_of_ranks(const team *t) {
    char path[PATH_SIZE];
    team_path(path, "relay");
    village v;
    CHECK(village_open(&v, t, t->ranks % 2));
    village_populate(&v); // a load replaces them
    if (t->ranks != 3) CHECK_OK(weft_cluster_load(v.site.cluster, path));
    village_run(&v, 2);
    CHECK_OK(weft_cluster_save(v.site.cluster, path));
    if (t->ranks == 1) {
        village straight;
        CHECK(village_open(&straight, t, 0));
        village_populate(&straight);
        village_run(&straight, 8);
        CHECK(site_hash(&straight.site) == site_hash(&v.site));
        site_close(&straight.site);
        glob_t files;
        CHECK(glob(team_path(path, "relay/*"), 0, NULL, &files) == 0 && files.gl_pathc == 2);
        globfree(&files);
    }
    site_close(&v.site);
}

/// Otherwise a resumed run could tick in another step. The world's own hash has all of the clock.
static void a_load_brings_back_the_time_toward_the_next_tick(const team *t) {
    const float steps[] = {1.0f / 120, 0x1p-32f, 1.0f / 120 - 2e-8f};
    char path[PATH_SIZE];
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    CHECK(site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}}));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(weft_cluster_step(s.cluster, steps[i]));
        uint64_t hash = weft_world_hash(s.world);
        CHECK_OK(weft_cluster_save(s.cluster, team_path(path, "clock")));
        CHECK_OK(weft_cluster_load(s.cluster, path));
        CHECK(weft_world_hash(s.world) == hash);
    }
    site_close(&s);
}

static void one_ranks_checkpoint_is_read_by_all_in_shares(const team *t) {
    enum { SIZE = 2048, COUNT = 4 * WEFT_CHUNK_ROWS };
    char path[PATH_SIZE];
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_component load = weft_component_add(s.world, &(weft_component_desc){"Load", SIZE});
    CHECK(site_join(&s, (weft_cluster_desc){.domain = {{t->ranks, 1}}}));
    for (uint64_t key = 1; t->ranks == 1 && key <= COUNT; key++)
        WEFT_CREATE(s.world, {s.key, &key}, {s.position}, {load});
    CHECK_OK(
        (t->ranks == 1 ? weft_cluster_save : weft_cluster_load)(s.cluster, team_path(path, "big")));
    // The checkpoint's domain has one cell, so what the other rank read it has sent on.
    weft_cluster_info info = weft_cluster_inspect(s.cluster);
    CHECK(info.domain.cells[0] == 1 && site_count(&s) == COUNT);
    CHECK(info.agents == COUNT || info.totals.moved == COUNT / 2);
    site_close(&s);
}

/// Rank 0 changes a file for all: `change` gets its bytes, and returns their new size.
static void rewrite(const team *t, const char *name, size_t (*change)(char *bytes, size_t size)) {
    static char bytes[1 << 16];
    char path[PATH_SIZE];
    team_wait(t);
    if (t->rank == 0) {
        FILE *file = fopen(team_path(path, name), "r+b");
        CHECK(file);
        size_t size = change(bytes, fread(bytes, 1, sizeof bytes, file));
        rewind(file);
        CHECK(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
        CHECK(truncate(path, (off_t)size) == 0);
    }
    team_wait(t);
}

static size_t flip(char *bytes, size_t size) {
    bytes[size / 2] ^= 1;
    return size;
}

static size_t halve(char *bytes, size_t size) {
    (void)bytes;
    return size / 2;
}

static size_t flip_version(char *bytes, size_t size) {
    bytes[offsetof(wc_manifest_head, version)] ^= 2;
    return size;
}

static void move_file(const team *t, const char *from, const char *to) {
    char paths[2][PATH_SIZE];
    team_wait(t);
    CHECK(t->rank > 0 || rename(team_path(paths[0], from), team_path(paths[1], to)) == 0);
    team_wait(t);
}

static void a_missing_foreign_or_damaged_part_is_named_and_nothing_changes(const team *t) {
    char path[PATH_SIZE], other[PATH_SIZE];
    village v;
    site *s = &v.site;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    weft_cluster *c = s->cluster;
    CHECK_OK(weft_cluster_save(c, team_path(path, "a")));
    CHECK_OK(weft_cluster_save(c, team_path(other, "b")));
    village_run(&v, 1);
    uint64_t hash = site_hash(s);

    move_file(t, "a/weft-part-1-2", "aside");
    CHECK_FAILS(s, WEFT_ERROR_MISSING, "a/weft-part-1-2: it is missing",
                weft_cluster_load(c, path));
    move_file(t, "b/weft-part-1-2", "a/weft-part-1-2");
    CHECK_FAILS(s, WEFT_ERROR_FORMAT, "a/weft-part-1-2: it is foreign", weft_cluster_load(c, path));
    move_file(t, "aside", "a/weft-part-1-2");
    rewrite(t, "a/weft-part-1-1", flip);
    CHECK_FAILS(s, WEFT_ERROR_FORMAT, "a/weft-part-1-1: it is damaged", weft_cluster_load(c, path));
    rewrite(t, "a/weft-part-1-1", flip);
    rewrite(t, "a/weft-manifest", flip);
    CHECK_FAILS(s, WEFT_ERROR_FORMAT, "a/weft-manifest: it is damaged", weft_cluster_load(c, path));
    rewrite(t, "a/weft-manifest", flip);
    rewrite(t, "b/weft-part-1-0", halve);
    CHECK_FAILS(s, WEFT_ERROR_FORMAT, "b/weft-part-1-0: it is damaged",
                weft_cluster_load(c, other));
    rewrite(t, "b/weft-manifest", flip_version);
    CHECK_FAILS(s, WEFT_ERROR_VERSION, "newer", weft_cluster_load(c, other));
    CHECK_FAILS(s, WEFT_ERROR_MISSING, "none/weft-manifest",
                weft_cluster_load(c, team_path(other, "none")));
    CHECK_FAILS(s, WEFT_ERROR_SYSTEM, "none/deeper",
                weft_cluster_save(c, team_path(other, "none/deeper")));
    CHECK(site_hash(s) == hash);
    CHECK_OK(weft_cluster_load(c, path));
    site_close(s);

    site_open(s, t, WEFT_KIND_PLAIN);
    CHECK(site_join(s, (weft_cluster_desc){.domain = {{9, 9}}}));
    CHECK_FAILS(s, WEFT_ERROR_SCHEMA, "no component \"Tax\"", weft_cluster_load(s->cluster, path));
    weft_component_add(s->world, &(weft_component_desc){"Tax", 8});
    CHECK_FAILS(s, WEFT_ERROR_SCHEMA, "Tax has another layout",
                weft_cluster_load(s->cluster, path));
    site_close(s);
}

/// Bytes that pass the checksums are still not trusted. The sanitizers check the reading.
static void a_block_with_any_byte_changed_or_cut_short_is_read_within_its_bounds(const team *t) {
    village v;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    village_run(&v, 1);
    weft_cluster *c = v.site.cluster;
    wc_bytes good = {0};
    weft_entity agents[] = {site_find(&v.site, 1), site_find(&v.site, 2), site_find(&v.site, 3)};
    CHECK(wc_block_put(c, &good, agents, 3, WC_TO_KEEP));
    size_t spawned = 0;
    for (size_t trial = 0; trial < 2 * good.size; trial++) {
        size_t size = trial < good.size ? good.size : trial - good.size;
        char *bytes = malloc(size + 1);
        CHECK(bytes);
        memcpy(bytes, good.data, size);
        if (trial < good.size) bytes[trial] ^= (char)(1 << trial % 7);
        wc_block block;
        bool taken = wc_block_take(c, &(wc_reader){bytes, size}, &block);
        CHECK(taken == wc_ok(c) && (!taken || size == good.size));
        spawned += taken && wc_block_spawn(c, &block, false);
        c->failure.status = WEFT_OK;
        free(bytes);
    }
    CHECK(spawned > 0 && spawned < good.size);
    wc_free(c, &good);
    site_close(&v.site);
}

/// Saves twice. The second time the last rank may write only so much, and then fails or is killed.
static void save_past_a_limit(const team *t, const char *name, bool killed) {
    char path[PATH_SIZE];
    village v;
    CHECK(village_open(&v, t, 1));
    village_populate(&v);
    village_run(&v, 1);
    uint64_t hash = site_hash(&v.site);
    CHECK_OK(weft_cluster_save(v.site.cluster, team_path(path, name)));
    village_run(&v, 1);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
    if (t->rank == t->ranks - 1) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    weft_status status = weft_cluster_save(v.site.cluster, path);
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(!killed && status == WEFT_ERROR_SYSTEM && site_said(&v.site, "full/weft-part-2-2"));
    village_run(&v, 1);
    glob_t files;
    char pattern[PATH_SIZE];
    CHECK(glob(team_path(pattern, "full/*"), 0, NULL, &files) == 0 && files.gl_pathc == 4);
    globfree(&files);
    CHECK_OK(weft_cluster_load(v.site.cluster, path));
    CHECK(site_hash(&v.site) == hash);
    site_close(&v.site);
}

static void a_full_disk_on_one_rank_leaves_the_last_checkpoint(const team *t) {
    save_past_a_limit(t, "full", false);
}

// killed.sh runs these two, one job after the other.

static void alone_a_rank_is_killed_in_a_save(const team *t) {
    save_past_a_limit(t, "killed", true);
}

static void alone_the_checkpoint_before_the_kill_is_whole(const team *t) {
    char path[PATH_SIZE];
    village v;
    CHECK(village_open(&v, t, 0));
    village_populate(&v);
    village_run(&v, 1);
    uint64_t hash = site_hash(&v.site);
    village_run(&v, 1);
    CHECK_OK(weft_cluster_load(v.site.cluster, team_path(path, "killed")));
    CHECK(site_hash(&v.site) == hash);
    CHECK_OK(weft_cluster_save(v.site.cluster, path));
    site_close(&v.site);
}

const test checkpoint_tests[] = {
    TEST(a_run_goes_on_through_any_numbers_of_ranks, 3, 8, 2, 1),
    TEST(a_load_brings_back_the_time_toward_the_next_tick, 1),
    TEST(one_ranks_checkpoint_is_read_by_all_in_shares, 1, 2),
    TEST(a_missing_foreign_or_damaged_part_is_named_and_nothing_changes, 3),
    TEST(a_block_with_any_byte_changed_or_cut_short_is_read_within_its_bounds, 1),
    TEST(a_full_disk_on_one_rank_leaves_the_last_checkpoint, 3),
    TEST(alone_a_rank_is_killed_in_a_save, 2),
    TEST(alone_the_checkpoint_before_the_kill_is_whole, 1),
    {0},
};
