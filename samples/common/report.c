// What a run prints: errors, progress, and the report at its end.
#include "os.h"
#include "run.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool sample_fail(const sample *s, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    // A file name may hold a newline.
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ') *c = '?';
    const run *r = (const run *)s;
    bool mid_line = r->report.progress_ms > 0 && os_is_terminal(stderr);
    fprintf(stderr, "%sweft-%s: %s\n", mid_line ? "\r\033[K" : "", r->desc->name, line);
    return false;
}

double sample_now_ms(void) {
    return os_now_ms();
}

void sample_progress(sample *s, const char *what, uint64_t done, uint64_t total) {
    if (s->json) return;
    report *r = &((run *)s)->report;
    double now = sample_now_ms();
    bool last = done >= total;
    if (!last && now - r->progress_ms < 100) return;
    // A terminal has the line rewritten. A log gets a new one, and so less often.
    bool terminal = os_is_terminal(stderr);
    if (!terminal && !last && r->progress_ms == 0) r->progress_ms = now;
    if (!terminal && !last && now - r->progress_ms < 2000) return;
    r->progress_ms = last ? 0 : now;
    fprintf(stderr, "%s%s %" PRIu64 "/%" PRIu64 "%s", terminal ? "\r\033[K" : "", what, done, total,
            last || !terminal ? "\n" : "");
}

void sample_count_frame(sample *s, double ms) {
    report *r = &((run *)s)->report;
    r->frames++;
    double *slot = list_grow(&r->frame_ms, 1, sizeof ms);
    if (slot) *slot = ms;
}

static void add_figure(sample *s, figure added) {
    report *r = &((run *)s)->report;
    if (r->figure_count < RUN_FIGURES)
        r->figures[r->figure_count++] = added;
    else
        sample_fail(s, "the report has no room for \"%s\": raise RUN_FIGURES", added.key);
}

void sample_report_whole(sample *s, const char *key, uint64_t value) {
    figure added = {key};
    snprintf(added.value, sizeof added.value, "%" PRIu64, value);
    add_figure(s, added);
}

void sample_report_real(sample *s, const char *key, double value) {
    figure added = {key, "null"};
    if (isfinite(value)) snprintf(added.value, sizeof added.value, "%.6g", value);
    add_figure(s, added);
}

void sample_report_flag(sample *s, const char *key, bool value) {
    add_figure(s, value ? (figure){key, "true"} : (figure){key, "false"});
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double report_percentile(const report *r, size_t count, double fraction) {
    if (count > r->frame_ms.count) count = r->frame_ms.count;
    double *sorted = count ? malloc(count * sizeof *sorted) : NULL;
    if (!sorted) return 0;
    memcpy(sorted, (double *)r->frame_ms.data + r->frame_ms.count - count, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    double value = sorted[(size_t)ceil(fraction * (double)count) - 1];
    free(sorted);
    return value;
}

FILE *report_stream(const run *r) {
    return r->options.json ? stderr : stdout;
}

void report_print(const run *r) {
    const sample *s = &r->sample;
    const report *figures = &r->report;
    const char *isa = options_isa_name(s->isa);
    double median = report_percentile(figures, SIZE_MAX, 0.5);
    double p99 = report_percentile(figures, SIZE_MAX, 0.99);
    if (s->json) {
        printf("{\"sample\": \"%s\", \"count\": %" PRIu32 ", \"frames\": %" PRIu64
               ", \"threads\": %" PRIu32 ", \"isa\": \"%s\", \"frame_ms_median\": %.6f"
               ", \"frame_ms_p99\": %.6f, \"hash\": \"%016" PRIx64 "\"",
               r->desc->name, s->count, figures->frames, r->threads, isa, median, p99, s->hash);
        for (uint32_t i = 0; i < figures->figure_count; i++)
            printf(", \"%s\": %s", figures->figures[i].key, figures->figures[i].value);
        puts("}");
        return;
    }
    printf("%s: count %" PRIu32 ", frames %" PRIu64 ", threads %" PRIu32 ", isa %s\n",
           r->desc->name, s->count, figures->frames, r->threads, isa);
    if (figures->frames)
        printf("frame time: median %.3f ms, 99th percentile %.3f ms\n", median, p99);
    for (uint32_t i = 0; i < figures->figure_count; i++)
        printf("%s: %s\n", figures->figures[i].key, figures->figures[i].value);
    printf("hash: %016" PRIx64 "\n", s->hash);
}
