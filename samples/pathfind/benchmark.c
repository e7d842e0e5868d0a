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
enum { TELLING_MISMATCHES = 10 }; // fewer may be mistakes in a file that was written by hand

typedef struct benchmark {
    const char *map_path, *scenario_path;
    terrain ground, water;
    char *scenario_text; ///< The scenarios' names point into it.
    scenario_list list;
} benchmark;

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

/// The caller frees `*data`, on failure too.
static bool open_text(const sample *s, const char *path, char **data, text *out) {
    size_t size = 0;
    FILE *file = fopen(path, "rb");
    int error = file ? read_all(file, data, &size) : errno;
    if (file) fclose(file);
    *out = error ? (text){0} : text_open(*data, size);
    return !error || sample_fail(s, "cannot read %s: %s", path, strerror(error));
}

static bool fail_at(const sample *s, const char *path, const text *in) {
    return sample_fail(s, "%s: line %zu: %s", path, in->line, in->error);
}

static bool load_map(const sample *s, benchmark *b) {
    char *data = NULL;
    text in;
    bool ok = open_text(s, b->map_path, &data, &in);
    text again = in;
    ok = ok && (movingai_read_map(&in, &b->ground) || fail_at(s, b->map_path, &in)) &&
         (movingai_read_water(&again, &b->water) || fail_at(s, b->map_path, &again));
    free(data);
    return ok;
}

static bool load_scenarios(const sample *s, benchmark *b) {
    text in;
    return open_text(s, b->scenario_path, &b->scenario_text, &in) &&
           (movingai_read_scenarios(&in, &b->ground, &b->list) ||
            fail_at(s, b->scenario_path, &in));
}

/// Neither a name nor a length proves that a scenario is for another map: files get renamed, and
/// published lengths can be wrong. Both together do.
static bool check_name(const sample *s, const benchmark *b, const scenario *at) {
    if (scenario_matches(at) || movingai_names_map(at, b->map_path)) return true;
    text in = {.line = at->line};
    text_fail(&in,
              "the scenario is for \"%.*s\", and its length does not fit this map: give that one",
              SLICE_SHOWN(at->map_name));
    return fail_at(s, b->scenario_path, &in);
}

/// So does a set in which most lengths are wrong.
static bool check_lengths(const sample *s, const benchmark *b) {
    uint32_t mismatched = 0;
    for (uint32_t i = 0; i < b->list.count; i++) mismatched += !scenario_matches(&b->list.items[i]);
    return mismatched < TELLING_MISMATCHES || mismatched <= b->list.count / 2 ||
           sample_fail(s,
                       "%s: %u of %u lengths do not fit %s: give the map that they were made for",
                       b->scenario_path, mismatched, b->list.count, b->map_path);
}

static bool solve(sample *s, const benchmark *b) {
    uint32_t most = SCENARIOS_PER_THREAD * weft_pool_threads(s->pool), total = b->list.count;
    for (uint32_t done = 0; done < total;) {
        uint32_t count = total - done < most ? total - done : most;
        if (!scenarios_solve(s->pool, &b->ground, &b->water, b->list.items + done, count))
            return sample_fail(s, "out of memory for a search");
        for (; count > 0; count--)
            if (!check_name(s, b, &b->list.items[done++])) return false;
        if (done == total && !check_lengths(s, b)) return false;
        sample_progress(s, "solved", done, total);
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
    benchmark b = {map_path, scenario_path};
    bool ok = load_map(s, &b) && load_scenarios(s, &b);
    double start = sample_now_ms();
    ok = ok && solve(s, &b);
    if (ok) report(s, b.list, sample_now_ms() - start);
    ok = ok && (!s->dump_path || write_lengths(s, b.list));
    free(b.list.items);
    free(b.scenario_text);
    terrain_release(&b.ground);
    terrain_release(&b.water);
    return ok;
}
