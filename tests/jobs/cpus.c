// The default thread count, against made-up cgroup trees and a real affinity mask.
#include "jobs/os/cgroup.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <weft/jobs.h>

static char root[] = "/tmp/weft-cgroup-XXXXXX";

static void make_root(void) {
    cr_assert_not_null(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *where) {
    (void)info, (void)kind, (void)where;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + sizeof root; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    cr_assert_not_null(file);
    fputs(text, file);
    fclose(file);
}

TestSuite(cpus, .timeout = 60, .init = make_root, .fini = remove_root);

Test(cpus, a_container_allowed_4_of_192_cores_gets_4) {
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/cpu.max", "400000 100000\n");
    cr_assert_eq(wj_limit_to_quota(192, root), 4);
    cr_assert_eq(wj_limit_to_quota(3, root), 3);
}

Test(cpus, the_tightest_ancestor_counts_and_a_fraction_rounds_up) {
    put("proc/self/cgroup", "0::/a/b/c\n");
    put("sys/fs/cgroup/a/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/a/b/c/cpu.max", "800000 100000\n");
    cr_assert_eq(wj_limit_to_quota(192, root), 3);
}

Test(cpus, version_1_is_read_at_the_mount_when_the_path_is_the_hosts) {
    put("proc/self/cgroup", "5:memory:/box/1\n4:cpu,cpuacct:/box/1\n3:cpuset:/box/1\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(wj_limit_to_quota(192, root), 1);
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    cr_assert_eq(wj_limit_to_quota(192, root), 192);
}

Test(cpus, version_1_is_read_wherever_it_is_mounted) {
    put("proc/self/cgroup", "4:cpuacct,cpu:/box/1/game\n3:cpuset:/box/1/game\n");
    put("proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 20 0:25 / /mnt/set rw - cgroup cgroup rw,cpuset\n"
        "31 20 0:26 /bo /mnt/other rw - cgroup cgroup rw,cpuacct,cpu\n"
        "32 20 0:26 /box/1 /mnt/my\\040cpu rw shared:9 master:2 - cgroup none rw,cpuacct,cpu\n");
    const char *folders[] = {"mnt/set", "mnt/other", "sys/fs/cgroup/cpuacct,cpu", "mnt/my cpu",
                             "mnt/my cpu/game"};
    const char *quotas[] = {"100", "100", "100", "600", "500"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char name[128];
        snprintf(name, sizeof name, "%s/cpu.cfs_quota_us", folders[i]);
        put(name, quotas[i]);
        snprintf(name, sizeof name, "%s/cpu.cfs_period_us", folders[i]);
        put(name, "100");
    }
    cr_assert_eq(wj_limit_to_quota(192, root), 5);
    put("mnt/my cpu/game/cpu.cfs_quota_us", "-1");
    cr_assert_eq(wj_limit_to_quota(192, root), 6);
}

Test(cpus, version_2_is_read_wherever_it_is_mounted_past_broken_lines) {
    char mounts[6000];
    snprintf(mounts, sizeof mounts, "\n1 2\n1 2 3 / /\\04 -\n%5000s\n%s", "too long",
             "40 20 0:27 / /unified rw - cgroup2 cgroup2 rw");
    put("proc/self/mountinfo", mounts);
    put("proc/self/cgroup", "0::/a:b\n");
    put("unified/a:b/cpu.max", "700000 100000\n");
    cr_assert_eq(wj_limit_to_quota(192, root), 7);
}

Test(cpus, missing_or_broken_files_limit_nothing) {
    cr_assert_eq(wj_limit_to_quota(192, root), 192);
    put("proc/self/cgroup", "nonsense\n1:\n0::/\n");
    const char *broken[] = {"", "max", "100000 0", "x y", "99999999999999999999999 1"};
    for (size_t i = 0; i < sizeof broken / sizeof *broken; i++) {
        put("sys/fs/cgroup/cpu.max", broken[i]);
        cr_assert_eq(wj_limit_to_quota(192, root), 192, "%s", broken[i]);
    }
}

Test(cpus, a_default_pool_follows_the_affinity_mask) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    weft_pool *pool = weft_pool_create(NULL);
    cr_assert_eq(weft_pool_threads(pool), 1);
    weft_pool_destroy(pool);
}
