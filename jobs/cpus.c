// The default thread count, from the CPU affinity and the cgroup quota.
#include "cpus.h"

#include <weft/jobs.h>

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_BYTES = 4096 };

// Reads the two numbers that a file starts with. What is absent, or a word such as "max", is 0.
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[2 * PATH_BYTES], text[64];
    numbers[0] = numbers[1] = 0;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    if (fgets(text, sizeof text, file)) {
        char *rest = NULL;
        numbers[0] = strtoll(text, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static uint32_t limit_to_folder(uint32_t cpus, const char *folder) {
    long long quota[2], period[2];
    read_numbers(folder, "cpu.max", quota);
    period[0] = quota[1];
    if (quota[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
    }
    if (quota[0] <= 0 || period[0] <= 0) return cpus;
    long long allowed = (quota[0] - 1) / period[0] + 1;
    return allowed < cpus ? (uint32_t)allowed : cpus;
}

// Walks up to the mount point. That also serves a container, whose mount is its own group while
// the path it is told may be the host's.
static uint32_t limit_to_group(uint32_t cpus, const char *root, const char *controllers,
                               const char *group) {
    char folder[PATH_BYTES];
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
    if (length < 0 || length >= PATH_BYTES) return cpus;
    char *below_mount = folder + length - strlen(group);
    for (;;) {
        cpus = limit_to_folder(cpus, folder);
        char *slash = strrchr(below_mount, '/');
        if (!slash) return cpus;
        *slash = '\0';
    }
}

uint32_t wj_limit_to_quota(uint32_t cpus, const char *root) {
    char line[PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file) return cpus;
    // Each line is "id:controllers:group", and version 2 names no controllers.
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group) continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "cpu"))
            cpus = limit_to_group(cpus, root, controllers, group);
    }
    (void)fclose(file);
    return cpus;
}

uint32_t weft_pool_default_threads(void) {
    long cpus = 0;
#ifdef __linux__
    cpu_set_t allowed[8]; // The kernel refuses a mask shorter than its own.
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        cpus = CPU_COUNT_S(sizeof allowed, allowed);
#endif
    if (cpus < 1) cpus = sysconf(_SC_NPROCESSORS_ONLN);
    if (cpus < 1) cpus = 1;
    return wj_limit_to_quota(cpus < WEFT_MAX_THREADS ? (uint32_t)cpus : WEFT_MAX_THREADS, "");
}
