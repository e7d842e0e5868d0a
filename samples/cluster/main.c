// weft-cluster: the options, the frames and the report. Only rank 0 prints.
#include "common/options.h"
#include "launch.h"
#include "simulation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

typedef struct run {
    uint64_t ranks, count, frames, seed, threads;
    uint32_t model, balance; ///< Positions in their options' lists.
    bool help, headless, json, corner;
    const char *save, *load, *dump, *compare;

    uint32_t rank;
    simulation simulation;
} run;

static const model *const models[] = {&flock_model, &wolves_model};

static void say(weft_status status, const char *message, void *user) {
    (void)status;
    if (((const run *)user)->rank != 0) return;
    fputs("weft-cluster: ", stderr);
    for (; *message; message++) fputc((unsigned char)*message < ' ' ? '?' : *message, stderr);
    fputc('\n', stderr);
}

/// False if the options are bad, with one line in `error`.
static bool parse(run *r, int argc, char **argv, char *error, size_t error_size) {
    *r = (run){.count = 100000, .frames = 100, .seed = 1};
    // clang-format off
    const sample_option rows[] = {
        {"--help", NULL, "print this and exit", .flag = &r->help},
        {"--ranks", "N", "start N ranks on this machine (default: 1, or the launcher's)",
         .whole = &r->ranks, .min = 1, .max = INT32_MAX},
        {"--model", "flock|wolves", "what to simulate (default: flock)", .choice = &r->model},
        {"--count", "N", "agents at the start", .whole = &r->count, .max = UINT32_MAX},
        {"--frames", "N", "steps to take", .whole = &r->frames, .max = UINT32_MAX},
        {"--seed", "N", "seed of the random numbers", .whole = &r->seed, .max = UINT64_MAX},
        {"--threads", "N", "threads of each rank (default: its share of the machine's cores)",
         .whole = &r->threads, .min = 1, .max = OPTIONS_MAX_THREADS},
        {"--balance", "on|off", "move borders with the load (default: on)", .choice = &r->balance},
        {"--corner", NULL, "start all agents in one corner", .flag = &r->corner},
        {"--load", "FOLDER", "start from a checkpoint of the same model", .text = &r->load},
        {"--save", "FOLDER", "write a checkpoint after the last frame", .text = &r->save},
        {"--dump", "FILE", "write the final agents as CSV, by key", .text = &r->dump},
        {"--compare", "FOLDER", "name the first difference from a checkpoint, and fail if there is one",
         .text = &r->compare},
        {"--json", NULL, "print the report as one JSON object, alone on stdout", .flag = &r->json},
        {"--headless", NULL, "does nothing: there is no window", .flag = &r->headless},
        {0}};
    // clang-format on
    run defaults = *r;
    if (!options_parse_rows(rows, argc, argv, error, error_size)) return false;
    if (r->help) {
        *r = defaults;
        puts(
            "usage: weft-cluster [OPTION...]\n\nAn agent model on MPI, with the same result on any "
            "number of ranks.\n\nOptions:");
        for (const sample_option *row = rows; row->name; row++, putchar('\n'))
            options_print_row(row, stdout);
        exit(SAMPLE_EXIT_OK);
    }
    const model *m = models[r->model];
    if (r->count > m->most)
        snprintf(error, error_size, "--count takes up to %" PRIu64 " for %s", m->most, m->name);
    else if (r->ranks > LAUNCH_MOST_RANKS && !launch_is_rank())
        snprintf(error, error_size, "--ranks starts up to %d: for more, use mpiexec or srun",
                 LAUNCH_MOST_RANKS);
    return !*error;
}

static uint32_t share_of_cores(void) {
    MPI_Comm machine;
    int ranks;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &ranks);
    MPI_Comm_free(&machine);
    uint32_t share = weft_pool_default_threads() / (uint32_t)ranks;
    return share ? share : 1;
}

/// One rank's mean in one step of a total of weft_cluster_totals.
static double mean_of(const run *r, double own) {
    double sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return r->frames ? sum / (double)r->ranks / (double)r->frames : 0;
}

static bool report(run *r, weft_cluster_totals before) {
    simulation *s = &r->simulation;
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    const weft_cluster_totals *now = &info.totals;
    uint64_t hash;
    if (weft_cluster_hash(s->cluster, &hash) != WEFT_OK) return false;
    spread agents = simulation_spread(s, info.agents);
    double fullest = agents.sum ? (double)agents.most * info.ranks / (double)agents.sum : 1;
    double computing = 1e3 * mean_of(r, now->computing - before.computing);
    double exchanging = 1e3 * mean_of(r, now->exchanging - before.exchanging);
    double waiting = 1e3 * mean_of(r, now->waiting - before.waiting);
    double bytes = mean_of(r, (double)(now->bytes - before.bytes));
    double messages = mean_of(r, (double)(now->messages - before.messages));
    if (r->rank != 0) return true;
    printf(r->json
               ? "{\"sample\": \"cluster\", \"model\": \"%s\", \"count\": %" PRIu64
                 ", \"frames\": %" PRIu64 ", \"ranks\": %u, \"threads\": %u, \"step\": %" PRIu64
                 ", \"agents\": %" PRId64 ", \"fullest_over_mean\": %.4f, \"compute_ms\": %.6f"
                 ", \"exchange_ms\": %.6f, \"wait_ms\": %.6f, \"bytes\": %.0f, \"messages\": %.2f"
                 ", \"hash\": \"%016" PRIx64 "\"}\n"
               : "cluster: model %s, count %" PRIu64 ", frames %" PRIu64 ", ranks %u, threads %u\n"
                 "after step %" PRIu64 ": %" PRId64
                 " agents; the fullest rank has %.2f times the mean\n"
                 "for each rank and step: %.3f ms computing, %.3f ms exchanging, %.3f ms waiting\n"
                 "                        %.0f bytes sent, in %.2f messages\nhash: %016" PRIx64
                 "\n",
           s->desc.model->name, r->count, r->frames, info.ranks, s->desc.threads,
           weft_world_inspect(s->world).step, agents.sum, fullest, computing, exchanging, waiting,
           bytes, messages, hash);
    return fflush(stdout) == 0;
}

static bool is_like_checkpoint(run *r) {
    simulation other;
    weft_cluster_difference first;
    bool compared = simulation_start(&other, &r->simulation.desc) &&
                    weft_cluster_load(other.cluster, r->compare) == WEFT_OK &&
                    weft_cluster_diff(r->simulation.cluster, other.cluster, &first) == WEFT_OK;
    simulation_stop(&other);
    if (compared) say(WEFT_OK, first.text, r);
    return compared && first.part == WEFT_PART_NONE;
}

static bool simulate(run *r) {
    simulation *s = &r->simulation;
    if (r->load ? weft_cluster_load(s->cluster, r->load) != WEFT_OK : !simulation_populate(s))
        return false;
    weft_cluster_info start = weft_cluster_inspect(s->cluster);
    r->count = (uint64_t)simulation_spread(s, start.agents).sum;
    start = weft_cluster_inspect(s->cluster);
    for (uint64_t frame = 0; frame < r->frames; frame++)
        if (!simulation_step(s)) return false;
    // Each is tried, so that one failure does not lose the rest of a long run.
    bool good = report(r, start.totals);
    good &= !r->save || weft_cluster_save(s->cluster, r->save) == WEFT_OK;
    good &= !r->dump || simulation_dump(s, r->dump);
    good &= !r->compare || is_like_checkpoint(r);
    return good;
}

int main(int argc, char **argv) {
    run r;
    char error[512] = "";
    if (!parse(&r, argc, argv, error, sizeof error)) {
        say(WEFT_ERROR_ARGUMENT, error, &r);
        return SAMPLE_EXIT_USAGE;
    }
    if (r.ranks && !launch_is_rank()) {
        launch_ranks((uint32_t)r.ranks, argv + 1);
        return SAMPLE_EXIT_FAILED;
    }
    r.rank = launch_join();
    int ranks, status = SAMPLE_EXIT_USAGE;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (r.ranks && r.ranks != (uint64_t)ranks) {
        say(WEFT_ERROR_ARGUMENT, "the launcher has started another number of ranks than --ranks",
            &r);
    } else {
        r.ranks = (uint64_t)ranks;
        simulation_desc desc = {.model = models[r.model],
                                .comm = MPI_COMM_WORLD,
                                .count = r.load ? 1 : (uint32_t)r.count,
                                .threads = r.threads ? (uint32_t)r.threads : share_of_cores(),
                                .seed = r.seed,
                                .balance = r.balance == 0,
                                .corner = r.corner,
                                .logger = {say, &r}};
        bool done = simulation_start(&r.simulation, &desc) && simulate(&r);
        simulation_stop(&r.simulation);
        status = done ? SAMPLE_EXIT_OK : SAMPLE_EXIT_FAILED;
    }
    MPI_Finalize();
    return status;
}
