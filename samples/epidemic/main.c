// weft-epidemic: its options, its curves and its files.
#include "program.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { MOST_PEOPLE = 1000000000, MOST_REPLICATES = 1000000 };

static const char *const settings[] = {"home", "work", "venue", "abroad"};

bool daily_open(sample *s, daily_file *file, const char *header) {
    if (!file->path) return true;
    file->out = fopen(file->path, "wb");
    if (!file->out) return sample_fail(s, "cannot write %s: %s", file->path, strerror(errno));
    fputs(header, file->out);
    return true;
}

bool daily_close(sample *s, daily_file *file) {
    if (!file->out) return true;
    bool broken = ferror(file->out);
    broken |= fclose(file->out) != 0;
    file->out = NULL;
    return !broken || sample_fail(s, "cannot write %s: %s", file->path, strerror(errno));
}

static const char *check(sample *s) {
    program *p = s->user;
    p->desc.seed = s->seed;
    p->desc.people = s->count;
    p->desc.infected = (uint32_t)p->infected;
    if (p->mixing) p->desc = epidemic_well_mixed(p->desc);
    p->sim.isa = s->isa;
    p->replicating = p->replicates > 0;
    if (p->replicating && (p->table.path || p->infections.path))
        return "--table and --infections are for one world; leave out --replicates";
    return NULL;
}

static bool setup(sample *s) {
    program *p = s->user;
    return epidemic_setup(&p->sim, s->world) &&
           daily_open(s, &p->table,
                      "day,district,age,susceptible,latent,infectious,ill,recovered\n") &&
           daily_open(s, &p->infections, "day,person,infector,setting,district,age\n");
}

static bool populate(sample *s) {
    program *p = s->user;
    return epidemic_populate(&p->sim, s->world, &p->desc);
}

static weft_status step(sample *s) {
    const program *p = s->user;
    if (!s->edited || epidemic_is_sound(&p->sim, s->world)) return weft_step(s->world, SAMPLE_DT);
    sample_fail(s, "a place, a district, a stage or one of the rules is out of range");
    return WEFT_ERROR_ARGUMENT;
}

static void write_table(const Census *census, uint64_t day, FILE *out) {
    for (int district = 0; district < EPIDEMIC_DISTRICTS; district++) {
        for (int band = 0; band < EPIDEMIC_BANDS; band++) {
            const uint32_t *n = census->people[district][band];
            fprintf(out, "%" PRIu64 ",%d,%d,%u,%u,%u,%u,%u\n", day, district, 10 * band,
                    n[SUSCEPTIBLE], n[LATENT], n[INFECTIOUS], n[ILL], n[RECOVERED]);
        }
    }
}

// The console can set a field to anything.
static const char *name_in(const char *const *names, size_t count, uint8_t value) {
    return value < count ? names[value] : "?";
}

static void write_source(Health health, FILE *out) {
    if (health.setting != FROM_ABROAD) fprintf(out, "%016" PRIx64, health.infector);
    fprintf(out, ",%s", name_in(settings, sizeof settings / sizeof *settings, health.setting));
}

// People die before they can be infected on a day, so this misses nobody.
static void write_infections(const sample *s, uint64_t day, FILE *out) {
    const program *p = s->user;
    for (weft_iter it = weft_query_iter(s->world, p->sim.people); weft_iter_next(&it);) {
        for (uint32_t row = 0; row < it.batch.count; row++) {
            Health health = epidemic_health(&it.batch, row);
            if (health.stage == SUSCEPTIBLE || health.infected_on != day) continue;
            Person person = epidemic_person(&it.batch, row);
            fprintf(out, "%" PRIu64 ",%016" PRIx64 ",", day, person.key);
            write_source(health, out);
            fprintf(out, ",%u,%u\n", person.district, person.age);
        }
    }
}

static uint64_t measure(sample *s, double *values) {
    program *p = s->user;
    uint64_t day = weft_world_inspect(s->world).step;
    epidemic_census(&p->sim, s->world, &p->census);
    // A day that is run again after a rewind is in the files already.
    if (day >= p->next_day) {
        if (p->table.out) write_table(&p->census, day, p->table.out);
        if (p->infections.out) write_infections(s, day, p->infections.out);
        p->next_day = day + 1;
    }
    return epidemic_curves(&p->sim, s->world, &p->census, values);
}

static bool finish(sample *s) {
    program *p = s->user;
    double values[EPIDEMIC_CURVES];
    uint64_t alive = measure(s, values);
    s->count = (uint32_t)((double)alive + values[CURVE_DEATHS] - values[CURVE_BIRTHS]);
    sample_report_whole(s, "infections", (uint64_t)values[CURVE_INFECTIONS]);
    sample_report_whole(s, "births", (uint64_t)values[CURVE_BIRTHS]);
    sample_report_whole(s, "deaths", (uint64_t)values[CURVE_DEATHS]);
    sample_report_real(s, "final_size", epidemic_final_size(values));
    bool written = daily_close(s, &p->table);
    return daily_close(s, &p->infections) && written;
}

static bool dump(sample *s, FILE *out) {
    const program *p = s->user;
    fputs("person,district,age,home,work,stage,infected_on,infector,setting\n", out);
    weft_iter it = weft_query_iter(s->world, p->sim.people);
    while (weft_iter_next(&it)) {
        for (uint32_t row = 0; row < it.batch.count; row++) {
            Person person = epidemic_person(&it.batch, row);
            Health health = epidemic_health(&it.batch, row);
            fprintf(out, "%016" PRIx64 ",%u,%u,%u,%u,%s,", person.key, person.district, person.age,
                    person.home, person.work,
                    name_in(epidemic_stage_names, EPIDEMIC_STAGES, health.stage));
            if (health.stage == SUSCEPTIBLE) {
                fputs(",,", out);
            } else {
                fprintf(out, "%u,", health.infected_on);
                write_source(health, out);
            }
            fputc('\n', out);
        }
    }
    return it.status == WEFT_OK;
}

static void release(sample *s) {
    program *p = s->user;
    daily_close(s, &p->table);
    daily_close(s, &p->infections);
}

int main(int argc, char **argv) {
    static program p;
    p.desc = EPIDEMIC_DEFAULTS;
    p.infected = p.desc.infected;
    // clang-format off
    return sample_main(argc, argv, &(sample_desc){
        .name = "epidemic",
        .summary = "An epidemic in households, workplaces, schools and venues. A frame is a day.",
        .count = p.desc.people,
        .max_count = MOST_PEOPLE,
        .frames = 180,
        .options = {
            {"--infected", "N", "cases at the start", .whole = &p.infected, .max = MOST_PEOPLE},
            {"--r0", "X", "people whom a case infects at venues (default: 1)",
             .real = &p.desc.r0, .max = 20},
            {"--household", "P", "daily chance to infect a housemate (default: 0.05)",
             .real = &p.desc.household, .max = 1},
            {"--work", "P", "the same for a colleague or classmate (default: 0.01)",
             .real = &p.desc.work, .max = 1},
            {"--travel", "P", "share of visits to any district's venue (default: 0.02)",
             .real = &p.desc.travel, .max = 1},
            {"--mixing", "all|random", "random: only venues, all far, and no births or deaths",
             .choice = &p.mixing},
            {"--table", "FILE", "write each day's table by district, age and stage as CSV",
             .text = &p.table.path},
            {"--infections", "FILE", "write who infected whom as CSV", .text = &p.infections.path},
            {"--replicates", "N", "run N worlds side by side, with seeds from --seed up",
             .whole = &p.replicates, .min = 1, .max = MOST_REPLICATES}},
        .flat = true,
        .user = &p,
        .check = check,
        .bypass = &p.replicating,
        .run = replicates_run,
        .setup = setup,
        .populate = populate,
        .view = epidemic_view,
        .step = step,
        .finish = finish,
        .dump = dump,
        .release = release,
        .curves = {{"susceptible", 0x5b9bf0ff}, {"latent", 0xffc857ff}, {"infectious", 0xff7a3dff},
                   {"ill", 0xe8476aff}, {"recovered", 0x52c794ff}, {"infections"}, {"births"},
                   {"deaths"}},
        .measure = measure});
    // clang-format on
}
