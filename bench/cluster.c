// What weft-mpi costs, what it sends, and how well it balances. It starts its own ranks.
//
// Speed is measured in one job of two ranks, which takes a step of each of four subjects in turn:
// the one-machine sample, the cluster's model on one rank, the same on two, and two unconnected
// *halves*. Those have half the agents each and send nothing, so they show what the two cores can
// give.
#include "cluster/launch.h"
#include "cluster/simulation.h"
#include "common/options.h"
#include "harness/harness.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SPEED, TRAFFIC, BOTH };
enum { PLAIN, ONE_RANK, TWO_RANKS, HALVES, SUBJECTS };
enum { WARMING_STEPS = 3, MOST_STEPS = 1000, COUNTED_STEPS = 4, MOST_RANKS = 16 };

static const model *const models[] = {&flock_model, &wolves_model};

typedef struct bench {
    uint64_t count, steps;
    uint32_t part, rank;
    bool help;
} bench;

static void must(bool done) {
    if (!done) MPI_Abort(MPI_COMM_WORLD, 1);
}

static const char *verdict(bool met) {
    return met ? "met" : "MISSED";
}

/// MPI_Barrier would spin, and take a core from the ranks that work.
static void wait_for_all(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        usleep(1000);
}

static void start(simulation *s, const bench *b, const model *m, MPI_Comm comm, bool corner) {
    simulation_desc desc = {m, comm, (uint32_t)b->count, 1, 1, .balance = true, .corner = corner};
    must(simulation_start(s, &desc) && simulation_populate(s));
}

static uint64_t hash_of(simulation *s) {
    uint64_t hash;
    must(weft_cluster_hash(s->cluster, &hash) == WEFT_OK);
    return hash;
}

/// The one-machine sample, in a simulation that has no cluster.
static void start_plain(simulation *s, const bench *b, const model *m) {
    *s = (simulation){.boids.model = BOIDS_REYNOLDS, .desc.model = &flock_model};
    weft_world *world = s->world = weft_world_create(&(weft_world_desc){.threads = 1});
    uint32_t count = (uint32_t)b->count;
    must(m == &flock_model
             ? boids_setup(&s->boids, world) && boids_populate(&s->boids, world, count, 1)
             : wolves_setup(&s->wolves, world) && wolves_populate(&s->wolves, world, count, 1));
}

/// With a `pair`, both ranks start together, and the slower counts.
static double time_step(simulation *s, weft_cluster *pair) {
    if (pair) weft_cluster_agree(pair, WEFT_OK, NULL);
    uint64_t before = bench_clock_ns();
    must(s->cluster ? simulation_step(s) : weft_step(s->world, 1.0f / 60) == WEFT_OK);
    if (pair) weft_cluster_agree(pair, WEFT_OK, NULL);
    return (double)(bench_clock_ns() - before) / 1e6;
}

static void print_speed(const model *m, double ms[SUBJECTS][MOST_STEPS], size_t steps) {
    double costs[MOST_STEPS], gains[MOST_STEPS], halves[MOST_STEPS];
    for (size_t i = 0; i < steps; i++) {
        costs[i] = ms[ONE_RANK][i] / ms[PLAIN][i];
        gains[i] = ms[ONE_RANK][i] / ms[TWO_RANKS][i];
        halves[i] = ms[ONE_RANK][i] / ms[HALVES][i];
    }
    double cost = bench_median(costs, steps), gain = bench_median(gains, steps);
    printf("%-7s %9.2f %9.2f %9.2f    %5.2f %-10s    %5.2f %-10s %5.2f\n", m->name,
           bench_median(ms[PLAIN], steps), bench_median(ms[ONE_RANK], steps),
           bench_median(ms[TWO_RANKS], steps), cost, verdict(cost <= 1.25), gain,
           verdict(gain >= 1.7), bench_median(halves, steps));
}

static void measure_speed(const bench *b, const model *m) {
    simulation runs[SUBJECTS];
    double ms[SUBJECTS][MOST_STEPS] = {{0}};
    int first = b->rank == 0 ? PLAIN : TWO_RANKS;
    if (b->rank == 0) {
        start_plain(&runs[PLAIN], b, m);
        start(&runs[ONE_RANK], b, m, MPI_COMM_SELF, false);
    }
    start(&runs[TWO_RANKS], b, m, MPI_COMM_WORLD, false);
    start(&runs[HALVES], &(bench){b->count / 2}, m, MPI_COMM_SELF, false);
    for (size_t step = 0; step < WARMING_STEPS + b->steps; step++)
        for (int subject = first; subject < SUBJECTS; subject++)
            ms[subject][step < WARMING_STEPS ? 0 : step - WARMING_STEPS] =
                time_step(&runs[subject], subject >= TWO_RANKS ? runs[TWO_RANKS].cluster : NULL);
    uint64_t hash = hash_of(&runs[TWO_RANKS]);
    if (b->rank == 0 && hash != hash_of(&runs[ONE_RANK])) {
        fprintf(stderr, "%s has another hash on two ranks than on one\n", m->name);
        must(false);
    }
    if (b->rank == 0) print_speed(m, ms, b->steps);
    for (int subject = first; subject < SUBJECTS; subject++) simulation_stop(&runs[subject]);
}

/// The area, or in two dimensions the length, of a rank's borders with others.
static double border_of(const weft_cluster_info *info) {
    const weft_domain *domain = &info->domain;
    double sides[3], area = 0;
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = domain->size[axis] > 0
                          ? info->owned.size[axis] * domain->size[axis] / domain->cells[axis]
                          : 1;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t first = info->owned.first[axis], size = info->owned.size[axis];
        int faces = (first > 0) + (first + size < domain->cells[axis]);
        if (faces > 0 && domain->wraps[axis]) faces = 2;
        area += faces * sides[(axis + 1) % 3] * sides[(axis + 2) % 3];
    }
    return area;
}

static void measure_traffic(const bench *b, const model *m, MPI_Comm comm) {
    simulation s;
    start(&s, b, m, comm, true);
    spread agents = simulation_spread(&s, weft_cluster_inspect(s.cluster).agents);
    simulation_stop(&s);

    start(&s, b, m, comm, false);
    must(simulation_step(&s)); // in the first, the flock has yet to cross a border
    weft_cluster_totals before = weft_cluster_inspect(s.cluster).totals;
    for (int step = 0; step < COUNTED_STEPS; step++) must(simulation_step(&s));
    weft_cluster_info info = weft_cluster_inspect(s.cluster);
    spread bytes = simulation_spread(&s, (int64_t)(info.totals.bytes - before.bytes));
    spread messages = simulation_spread(&s, (int64_t)(info.totals.messages - before.messages));
    spread border = simulation_spread(&s, llround(border_of(&info)));
    simulation_stop(&s);

    double each = (double)info.ranks * COUNTED_STEPS;
    double fullest = (double)agents.most * info.ranks / (double)agents.sum;
    if (b->rank == 0)
        printf("%-7s %5u %10.0f %10.0f %9.1f %12.1f %9.0f %10.2f   %6.3f %s\n", m->name, info.ranks,
               (double)bytes.sum / each, (double)bytes.most / COUNTED_STEPS,
               (double)messages.sum / each,
               (double)(info.totals.collectives - before.collectives) / COUNTED_STEPS,
               (double)border.sum / info.ranks,
               (double)bytes.sum / COUNTED_STEPS / (double)border.sum, fullest,
               verdict(fullest <= 1.15));
}

static void run_speed(const bench *b) {
    if (b->rank == 0)
        printf("%" PRIu64 " agents, one thread for each rank: medians of %" PRIu64 " steps, in ms\n"
               "model      sample  one rank two ranks    cost (to 1.25)      gain (from 1.7)  "
               "halves' gain\n",
               b->count, b->steps);
    for (size_t m = 0; m < 2; m++) measure_speed(b, models[m]);
}

static void run_traffic(const bench *b) {
    if (b->rank == 0)
        printf(
            "%" PRIu64 " agents: what a rank sends in a step; and from a corner, the fullest rank "
            "over the mean\nmodel   ranks      bytes most bytes  messages  collectives    border "
            "per border   fullest (to 1.15)\n",
            b->count);
    for (size_t m = 0; m < 2; m++)
        for (uint32_t ranks = 2; ranks <= MOST_RANKS; ranks *= 2) {
            MPI_Comm some;
            MPI_Comm_split(MPI_COMM_WORLD, b->rank < ranks ? 0 : MPI_UNDEFINED, 0, &some);
            if (some != MPI_COMM_NULL) {
                measure_traffic(b, models[m], some);
                MPI_Comm_free(&some);
            }
            wait_for_all();
        }
}

static bool start_part(const bench *b, uint32_t part) {
    char count[32], steps[32];
    snprintf(count, sizeof count, "--count=%" PRIu64, b->count);
    snprintf(steps, sizeof steps, "--steps=%" PRIu64, b->steps);
    char *arguments[] = {count, steps, part == SPEED ? "--case=speed" : "--case=traffic", NULL};
    pid_t child = fork();
    if (child == 0) {
        launch_ranks(part == SPEED ? 2 : MOST_RANKS, arguments);
        _exit(1);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    bench b = {.count = 1000000, .steps = 21, .part = BOTH};
    const sample_option rows[] = {
        {"--help", NULL, "print this and exit", .flag = &b.help},
        {"--case", "speed|traffic", "run only that (default: both)", .choice = &b.part},
        {"--count", "N", "agents", .whole = &b.count, .min = 1000, .max = WOLVES_MOST},
        {"--steps", "N", "timed steps", .whole = &b.steps, .min = 1, .max = MOST_STEPS},
        {0}};
    char error[256];
    if (!options_parse_rows(rows, argc, argv, error, sizeof error)) {
        fprintf(stderr, "weft-bench-cluster: %s\n", error);
        return 2;
    }
    if (b.help) {
        puts("usage: weft-bench-cluster [OPTION...]\n");
        for (const sample_option *row = rows; row->name; row++, putchar('\n'))
            options_print_row(row, stdout);
        return 0;
    }
    if (!launch_is_rank())
        return (b.part != TRAFFIC && !start_part(&b, SPEED)) ||
               (b.part != SPEED && !start_part(&b, TRAFFIC));
    b.rank = launch_join();
    (b.part == SPEED ? run_speed : run_traffic)(&b);
    MPI_Finalize();
    return 0;
}
