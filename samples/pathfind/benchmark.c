// The files, the progress and the report of a run over a benchmark set.
#include "benchmark.h"

#include "solve.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { LARGEST_FILE = INT32_MAX };   // bytes; the largest map takes half of this
enum { SCENARIOS_PER_THREAD = 128 }; // between two reports of progress
enum { LISTED_MISMATCHES = 10 };

/// Reads to the end without seeking, so that a pipe will do. Zero, or an errno.
static int read_all(FILE *file, char **data, size_t *size) {
    for (size_t capacity = 1 << 16; capacity / 2 <= LARGEST_FILE; capacity *= 2) {
        char *grown = realloc(*data, capacity);
        if (!grown) return ENOMEM;
        *data = grown;
        *size += fread(grown + *size, 1, capacity - *size, file);
        if (*size < capacity) return ferror(file) ? errno : 0;
    }
    return EFBIG;
}

/// Reads the map, or with `list` the scenarios for it.
static bool load(const sample *s, const char *path, terrain *map, scenario_list *list) {
    char *data = NULL;
    size_t size = 0;
    FILE *file = fopen(path, "rb");
    int error = file ? read_all(file, &data, &size) : errno;
    if (file) fclose(file);
    bool ok = !error || sample_fail(s, "cannot read %s: %s", path, strerror(error));
    if (ok) {
        text in = text_open(data, size);
        ok = (list ? movingai_read_scenarios(&in, map, list) : movingai_read_map(&in, map)) ||
             sample_fail(s, "%s: line %zu: %s", path, in.line, in.error);
    }
    free(data);
    return ok;
}

static bool solve(sample *s, const terrain *map, scenario_list list) {
    uint32_t most = SCENARIOS_PER_THREAD * weft_pool_threads(s->pool);
    for (uint32_t done = 0; done < list.count;) {
        uint32_t count = list.count - done < most ? list.count - done : most;
        if (!scenarios_solve(s->pool, map, list.items + done, count))
            return sample_fail(s, "out of memory for a search");
        done += count;
        sample_progress(s, "solved", done, list.count);
    }
    return true;
}

static void report(sample *s, scenario_list list, double ms) {
    uint32_t mismatched = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        const scenario *at = &list.items[i];
        double found = at->found;
        s->hash = XXH64(&found, sizeof found, s->hash);
        if (!scenario_matches(at) && mismatched++ < LISTED_MISMATCHES && !s->json)
            printf("scenario %u: found %.4f, published %.4f\n", i, at->found, at->published);
    }
    s->count = list.count;
    sample_report_whole(s, "scenarios", list.count);
    sample_report_whole(s, "matched", list.count - mismatched);
    sample_report_real(s, "solve_ms", ms);
}

static bool write_lengths(const sample *s, scenario_list list) {
    FILE *out = fopen(s->dump_path, "wb");
    if (out) {
        fputs("index,length\n", out);
        for (uint32_t i = 0; i < list.count; i++)
            fprintf(out, "%u,%.12g\n", i, list.items[i].found);
        bool broken = ferror(out);
        if (fclose(out) == 0 && !broken) return true;
    }
    return sample_fail(s, "cannot write %s: %s", s->dump_path, strerror(errno));
}

bool benchmark_run(sample *s, const char *map_path, const char *scenario_path) {
    terrain map = {0};
    scenario_list list = {0};
    bool ok = load(s, map_path, &map, NULL) && load(s, scenario_path, &map, &list);
    double start = sample_now_ms();
    ok = ok && solve(s, &map, list);
    if (ok) report(s, list, sample_now_ms() - start);
    ok = ok && (!s->dump_path || write_lengths(s, list));
    free(list.items);
    terrain_release(&map);
    return ok;
}
