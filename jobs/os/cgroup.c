// The CPU quota of Linux's control groups.
//
// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says
// which part of a hierarchy is mounted where:
//
//   group         /box/1/game
//   mounted part  /box/1        at /mnt/cpu    so the quotas are in /mnt/cpu/game and /mnt/cpu
#include "cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

// Reads the group's folder, and each one above it up to the mount point.
static uint32_t limit_to_path(uint32_t cpus, const char *root, const char *mount,
                              const char *below) {
    char folder[PATH_BYTES];
    int length = snprintf(folder, sizeof folder, "%s%s%s", root, mount, below);
    if (length < 0 || length >= PATH_BYTES) return cpus;
    char *below_mount = folder + length - strlen(below);
    for (;;) {
        cpus = limit_to_folder(cpus, folder);
        char *slash = strrchr(below_mount, '/');
        if (!slash) return cpus;
        *slash = '\0';
    }
}

static FILE *open_under(const char *root, const char *name) {
    char path[PATH_BYTES];
    (void)snprintf(path, sizeof path, "%s%s", root, name);
    return fopen(path, "re");
}

// Reads a line without its end. A line that does not fit is returned empty.
static bool read_line(FILE *file, char line[PATH_BYTES]) {
    if (!fgets(line, PATH_BYTES, file)) return false;
    size_t length = strcspn(line, "\n");
    if (length == PATH_BYTES - 1) {
        for (int c = 0; c != '\n' && c != EOF;) c = getc(file);
        length = 0;
    }
    line[length] = '\0';
    return true;
}

// Ends the field that `*rest` starts with, and returns it. Past the last, fields are empty.
static char *next_field(char **rest, const char *separator) {
    char *field = *rest, *end = field + strcspn(field, separator);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return field;
}

// Whether "cpu" is one of the words between the commas.
static bool lists_cpu(const char *list) {
    for (const char *at = list; (at = strstr(at, "cpu")); at++)
        if ((at == list || at[-1] == ',') && (at[3] == ',' || !at[3])) return true;
    return false;
}

// The kernel writes a space, a tab, a newline or a backslash as a backslash and three octal digits.
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return path;
}

// The group's path within the mounted part of its hierarchy, or NULL if it is outside that part.
static const char *path_within(const char *group, const char *part) {
    size_t length = strcmp(part, "/") == 0 ? 0 : strlen(part);
    if (strncmp(group, part, length) != 0) return NULL;
    return group[length] == '/' || !group[length] ? group + length : NULL;
}

// False if no mount shows the group. A line is
// "id parent device part mount-point options [tags] - type source controllers".
static bool limit_to_mounts(uint32_t *cpus, const char *root, bool version_2, const char *group) {
    FILE *file = open_under(root, "/proc/self/mountinfo");
    if (!file) return false;
    bool found = false;
    for (char line[PATH_BYTES]; read_line(file, line);) {
        char *rest = line;
        for (int i = 0; i < 3; i++) next_field(&rest, " ");
        const char *part = unescape(next_field(&rest, " "));
        const char *mount = unescape(next_field(&rest, " "));
        while (*rest && strcmp(next_field(&rest, " "), "-") != 0) continue;
        if (strcmp(next_field(&rest, " "), version_2 ? "cgroup2" : "cgroup") != 0) continue;
        next_field(&rest, " ");
        const char *below = path_within(group, part);
        if (!below || !(version_2 || lists_cpu(rest))) continue;
        *cpus = limit_to_path(*cpus, root, mount, below);
        found = true;
    }
    (void)fclose(file);
    return found;
}

uint32_t wj_limit_to_quota(uint32_t cpus, const char *root) {
    FILE *file = open_under(root, "/proc/self/cgroup");
    if (!file) return cpus;
    // Each line is "id:controllers:group", and version 2 names no controllers.
    for (char line[PATH_BYTES]; read_line(file, line);) {
        char *group = line;
        next_field(&group, ":");
        const char *controllers = next_field(&group, ":");
        if (!*group || (*controllers && !lists_cpu(controllers))) continue;
        if (limit_to_mounts(&cpus, root, !*controllers, group)) continue;
        // Some sandboxes hide their mounts. The usual place is all that is left to try.
        char usual[PATH_BYTES];
        (void)snprintf(usual, sizeof usual, "/sys/fs/cgroup/%s", controllers);
        cpus = limit_to_path(cpus, root, usual, group);
    }
    (void)fclose(file);
    return cpus;
}
