// Random loads on the job system. What the jobs touch is plain memory, so that a missing edge or
// a missing barrier is a data race for ThreadSanitizer as well as a wrong answer.
#include "jobs/deque.h"
#include "support/hooks.h"
#include "support/stress.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <weft/jobs.h>

enum { MAX_HOSTS = 8, MAX_SLOTS = 512, CELLS = 6, CELL_LENGTH = 24, MAX_NODES = 150 };

typedef struct rig {
    weft_pool *pool;
    test_heap heap;
    pthread_t hosts[MAX_HOSTS];
    uint32_t host_count;
    uint64_t by_worker[MAX_SLOTS];
} rig;

static void fail_on_error(weft_status status, const char *message, void *user) {
    (void)status, (void)user;
    stress_fail(__FILE__, __LINE__, message);
}

static pthread_t spawn(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t roomy; // musl's default stack is too small for `depths`.
    STRESS_CHECK(pthread_attr_init(&roomy) == 0 && pthread_attr_setstacksize(&roomy, 8 << 20) == 0);
    STRESS_CHECK(pthread_create(&thread, &roomy, run, argument) == 0);
    pthread_attr_destroy(&roomy);
    return thread;
}

static void *host_main(void *pool) {
    STRESS_CHECK(weft_pool_join(pool) == WEFT_OK);
    return NULL;
}

static void open_rig(rig *r, uint64_t *random, uint32_t threads) {
    bool hosted = threads <= MAX_HOSTS && stress_below(random, 5) == 0;
    weft_pool_desc desc = {.threads = threads,
                           .hosted = hosted,
                           .allocator = test_heap_allocator(&r->heap),
                           .logger = {fail_on_error}};
    desc.background_threads = 1 + stress_below(random, 3);
    desc.guest_threads = 1 + stress_below(random, 3);
    desc.cores = 1 + stress_below(random, threads + 1);
    r->pool = weft_pool_create(&desc);
    weft_pool_set_timing(r->pool, stress_below(random, 2));
    while (hosted && r->host_count + 1 < threads)
        r->hosts[r->host_count++] = spawn(host_main, r->pool);
}

static void close_rig(rig *r) {
    weft_pool_dismiss(r->pool);
    for (uint32_t i = 0; i < r->host_count; i++) pthread_join(r->hosts[i], NULL);
    weft_pool_destroy(r->pool);
    STRESS_CHECK(r->heap.live_blocks == 0);
}

static void count_on_worker(rig *r) {
    STRESS_CHECK(weft_pool_worker(r->pool) < weft_pool_slots(r->pool));
    r->by_worker[weft_pool_worker(r->pool)]++;
}

// A random graph. Each node mixes the results of earlier nodes and a shared cell into its own
// result, or into a cell; doing the same one node after another must give the same numbers.

typedef struct node {
    struct graph *graph;
    uint64_t seed, results[CELL_LENGTH];
    struct node *after[6], *awaited;
    uint32_t after_count, read, written; // CELLS for none.
    weft_job job;
    bool cancelled;
} node;

typedef struct graph {
    rig *rig; // NULL in the serial run.
    uint64_t seed, cells[CELLS][CELL_LENGTH];
    node nodes[MAX_NODES];
    uint32_t count;
} graph;

static void run_node_range(uint32_t begin, uint32_t end, void *user) {
    node *n = user;
    graph *g = n->graph;
    uint64_t random = n->seed + begin;
    if (g->rig) {
        count_on_worker(g->rig);
        stress_jitter(&random);
        if (n->awaited) weft_job_wait(g->rig->pool, n->awaited->job);
    }
    for (uint32_t i = begin; i < end; i++) {
        uint64_t value = n->seed + i + (n->awaited ? n->awaited->results[i] : 0);
        for (uint32_t k = 0; k < n->after_count; k++) value = value * 31 + n->after[k]->results[i];
        if (n->read < CELLS) value = value * 31 + g->cells[n->read][i];
        if (n->written < CELLS) g->cells[n->written][i] = g->cells[n->written][i] * 31 + value;
        n->results[i] = value;
    }
}

static void run_node(void *user) {
    run_node_range(0, CELL_LENGTH, user);
}

static void submit_node(graph *g, node *n, uint64_t *random) {
    weft_job after[6];
    for (uint32_t k = 0; k < n->after_count; k++) after[k] = n->after[k]->job;
    weft_job_desc desc = {.user = n, .after_list = after, .after_count = n->after_count};
    desc.reads[0] = n->read < CELLS ? g->cells[n->read] : NULL;
    desc.writes[0] = n->written < CELLS ? g->cells[n->written] : NULL;
    desc.place = stress_below(random, 2) ? WEFT_JOB_FRAME : (weft_job_place)stress_below(random, 3);
    if (desc.place != WEFT_JOB_MAIN && stress_below(random, 4) == 0) {
        desc.range = run_node_range;
        desc.count = CELL_LENGTH;
        desc.batch = stress_below(random, 8);
    } else {
        desc.run = run_node;
    }
    n->job = weft_job_submit(g->rig->pool, &desc);
}

static void *build_graph(void *user) {
    graph *g = user;
    weft_pool *pool = g->rig->pool;
    uint64_t *random = &g->seed;
    g->count = 1 + stress_below(random, MAX_NODES);
    for (uint32_t i = 0; i < g->count; i++) {
        node *n = &g->nodes[i];
        *n = (node){.graph = g, .seed = stress_random(random)};
        n->read = stress_below(random, 3 * CELLS);
        n->written = stress_below(random, 4 * CELLS);
        n->after_count = i ? stress_below(random, 1 + stress_below(random, 7)) : 0;
        for (uint32_t k = 0; k < n->after_count; k++)
            n->after[k] = &g->nodes[stress_below(random, i)];
        if (i && stress_below(random, 5) == 0) n->awaited = &g->nodes[stress_below(random, i)];
        submit_node(g, n, random);

        node *other = &g->nodes[i - stress_below(random, 1 + stress_below(random, i + 1))];
        switch (stress_below(random, 24)) {
        case 0:
        case 1: other->cancelled |= weft_job_cancel(pool, other->job); break;
        case 2:
            weft_job_wait(pool, other->job);
            STRESS_CHECK(weft_job_done(pool, other->job));
            STRESS_CHECK(other->cancelled == !other->results[0]);
            break;
        case 3: weft_pool_help(pool); break;
        case 4: weft_worker_inspect(pool, 0, &(weft_worker_info){0}); break;
        default: stress_jitter(random);
        }
    }
    return NULL;
}

static void check_graph(graph *g) {
    uint64_t cells[CELLS][CELL_LENGTH], results[CELL_LENGTH];
    memcpy(cells, g->cells, sizeof cells);
    memset(g->cells, 0, sizeof cells);
    g->rig = NULL;
    for (node *n = g->nodes; n < g->nodes + g->count; n++) {
        memcpy(results, n->results, sizeof results);
        memset(n->results, 0, sizeof results);
        if (!n->cancelled) run_node(n);
        STRESS_CHECK(memcmp(results, n->results, sizeof results) == 0);
    }
    STRESS_CHECK(memcmp(cells, g->cells, sizeof cells) == 0);
}

typedef struct outsider {
    graph graph;
    pthread_t thread;
    _Atomic bool finished;
} outsider;

static void *outsider_main(void *user) {
    outsider *self = user;
    build_graph(&self->graph);
    self->finished = true;
    return NULL;
}

// The main thread and some outsiders each build a graph, and the pool is destroyed with whatever
// is still pending.
static void run_graphs(uint64_t random, uint32_t threads) {
    rig r = {0};
    open_rig(&r, &random, threads);
    uint32_t count = 1 + stress_below(&random, 4);
    outsider *all = calloc(count, sizeof *all);
    for (uint32_t i = 0; i < count; i++) {
        all[i].graph.rig = &r;
        all[i].graph.seed = stress_random(&random);
        if (i) all[i].thread = spawn(outsider_main, &all[i]);
    }
    build_graph(&all[0].graph);
    for (uint32_t i = 1; i < count; i++) {
        while (!all[i].finished) // It may be waiting for a main-thread job.
            if (!weft_pool_help(r.pool)) test_sleep_us(50);
        pthread_join(all[i].thread, NULL);
    }
    if (r.host_count) weft_pool_drain(r.pool); // So may a host, which close_rig joins.
    close_rig(&r);
    for (uint32_t i = 0; i < count; i++) check_graph(&all[i].graph);
    free(all);
}

static void graphs(uint64_t random) {
    uint32_t threads = 1 + stress_below(&random, 8);
    run_graphs(random, threads);
}

// A random tree of nested waits, loops and reductions, with every child's data on its parent's
// stack or scratch. A branch of weight N must count N leaves.

typedef struct branch {
    rig *rig;
    uint64_t seed;
    uint32_t weight, leaves;
} branch;

static void grow(void *user);

static void grow_range(uint32_t begin, uint32_t end, void *children) {
    for (uint32_t i = begin; i < end; i++) grow((branch *)children + i);
}

static void grow_and_sum(uint32_t begin, uint32_t end, void *sum, void *children) {
    grow_range(begin, end, children);
    for (uint32_t i = begin; i < end; i++) *(uint32_t *)sum += ((branch *)children)[i].leaves;
}

static void add_sums(void *total, const void *sum, void *user) {
    (void)user;
    *(uint32_t *)total += *(const uint32_t *)sum;
}

static void grow_as_jobs(weft_pool *pool, branch *children, uint32_t count, uint64_t *random) {
    weft_job jobs[8];
    for (uint32_t i = 0; i < count; i++) {
        weft_job_desc desc = {.run = grow, .user = &children[i]};
        if (i && stress_below(random, 4) == 0) desc.after[0] = jobs[i - 1];
        if (stress_below(random, 16) == 0) desc.place = (weft_job_place)stress_below(random, 3);
        jobs[i] = stress_below(random, 2) ? weft_job_submit(pool, &desc)
                                          : weft_job_start(pool, grow, &children[i]);
    }
    if (stress_below(random, 2)) {
        weft_job_wait(pool, weft_job_combine(pool, jobs, count));
        return;
    }
    for (uint32_t i = 0, first = stress_below(random, count); i < count; i++)
        weft_job_wait(pool, jobs[(first + i) % count]);
}

static void grow(void *user) {
    branch *b = user;
    weft_pool *pool = b->rig->pool;
    uint64_t random = b->seed;
    count_on_worker(b->rig);
    stress_jitter(&random);
    b->leaves = b->weight == 1;
    if (b->weight < 2) return;

    uint32_t count = 2 + stress_below(&random, 1 + stress_below(&random, 7)), rest = b->weight;
    branch *children = weft_pool_scratch(pool, count * sizeof *children, 0);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t weight = i + 1 == count ? rest : stress_below(&random, rest + 1);
        children[i] = (branch){b->rig, stress_random(&random), weight, 0};
        rest -= weight;
    }
    uint32_t way = stress_below(&random, 4), batch = stress_below(&random, 3), sum = b->weight;
    weft_reduce_desc reduce = {count, batch, sizeof sum, NULL, grow_and_sum, add_sums, children};
    if (way == 0) weft_parallel_for(pool, count, batch, grow_range, children);
    if (way == 1) weft_parallel_reduce(pool, &reduce, &sum);
    if (way > 1) grow_as_jobs(pool, children, count, &random);
    for (uint32_t i = 0; i < count; i++) b->leaves += children[i].leaves;
    STRESS_CHECK(b->leaves == b->weight && sum == b->weight);
}

static void run_tree(uint64_t random, uint32_t threads) {
    rig r = {0};
    open_rig(&r, &random, threads);
    branch root = {&r, stress_random(&random), 400, 0};
    weft_job_wait(r.pool, weft_job_start(r.pool, grow, &root));
    STRESS_CHECK(root.leaves == 400);
    close_rig(&r);
}

static void trees(uint64_t random) {
    uint32_t threads = 1 + stress_below(&random, 8);
    run_tree(random, threads);
}

static void crowds(uint64_t random) {
    run_graphs(random, 64);
    run_tree(random, 64);
}

static void throng(uint64_t random) {
    run_tree(random, 256);
}

static void bump(void *counter) {
    ++*(uint32_t *)counter;
}

static void nest_deeper(void *user) {
    branch *b = user, child = {b->rig, b->seed + 1, b->weight - 1, 0};
    if (!b->weight) return;
    weft_job job = weft_job_start(b->rig->pool, nest_deeper, &child);
    stress_jitter(&b->seed);
    weft_job_wait(b->rig->pool, job);
    b->leaves = child.leaves + 1;
}

static void depths(uint64_t random) {
    rig r = {0};
    open_rig(&r, &random, 4);
    branch root = {&r, random, 1000, 0};
    nest_deeper(&root);
    STRESS_CHECK(root.leaves == 1000);
    close_rig(&r);
}

// Far more ready jobs at once than a queue holds, half the time with no memory to grow it.
static void floods(uint64_t random) {
    enum { JOBS = 4000 };
    rig r = {0};
    open_rig(&r, &random, 3);
    uint32_t *runs = calloc(JOBS + 1, sizeof *runs);
    weft_job_desc desc = {.run = bump, .user = &runs[JOBS], .place = WEFT_JOB_MAIN};
    weft_job *jobs = malloc(JOBS * sizeof *jobs), dam = weft_job_submit(r.pool, &desc);
    desc.after[0] = dam;
    for (uint32_t i = 0; i < JOBS; i++) {
        desc.user = &runs[i];
        desc.place = (weft_job_place)stress_below(&random, 3);
        jobs[i] = weft_job_submit(r.pool, &desc);
    }
    weft_job all = weft_job_combine(r.pool, jobs, JOBS);
    r.heap.fail_all = stress_below(&random, 2);
    weft_job_wait(r.pool, all);
    for (uint32_t i = 0; i < JOBS; i++) STRESS_CHECK(runs[i] == 1);
    close_rig(&r);
    free(jobs);
    free(runs);
}

// Work arrives around the time that workers park, and the submitter only watches, so a lost
// wake-up hangs.
static void wakes(uint64_t random) {
    rig r = {0};
    uint32_t threads = 2 + stress_below(&random, 4), runs = 0;
    open_rig(&r, &random, threads);
    for (uint32_t i = 0; i < 50; i++) {
        weft_job_desc desc = {.run = bump, .user = &runs, .place = stress_below(&random, 2)};
        weft_job job = weft_job_submit(r.pool, &desc);
        while (!weft_job_done(r.pool, job)) test_sleep_us(stress_below(&random, 100));
        STRESS_CHECK(runs == i + 1);
    }
    close_rig(&r);
}

typedef struct raid {
    wj_deque deque;
    _Atomic bool over;
    uint32_t taken[20000];
} raid;

static void *thief_main(void *user) {
    raid *r = user;
    while (!r->over) {
        uint64_t id = wj_deque_steal(&r->deque);
        if (id) r->taken[id]++;
        if (!id) sched_yield();
    }
    return NULL;
}

static void deques(uint64_t random) {
    raid r = {0};
    weft_allocator allocator = weft_allocator_default();
    wj_deque_grow(&r.deque, &allocator);
    pthread_t thieves[] = {spawn(thief_main, &r), spawn(thief_main, &r)};
    const uint32_t count = sizeof r.taken / sizeof *r.taken, pops = stress_below(&random, 6);
    for (uint64_t id = 1; id < count; id++) {
        while (!wj_deque_push(&r.deque, id)) wj_deque_grow(&r.deque, &allocator);
        for (uint32_t i = stress_below(&random, pops + 1); i; i--)
            r.taken[wj_deque_pop(&r.deque)]++;
    }
    while (!wj_deque_empty(&r.deque)) r.taken[wj_deque_pop(&r.deque)]++;
    r.over = true;
    for (int i = 0; i < 2; i++) pthread_join(thieves[i], NULL);
    for (uint32_t id = 1; id < count; id++) STRESS_CHECK(r.taken[id] == 1);
    wj_deque_free(&r.deque, &allocator);
}

int main(int argc, char **argv) {
    const stress_scenario scenarios[] = {
        {"graphs", graphs, 150}, {"trees", trees, 50},  {"depths", depths, 2},
        {"floods", floods, 4},   {"wakes", wakes, 10},  {"deques", deques, 6},
        {"crowds", crowds, 2},   {"throng", throng, 1},
    };
    return stress_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
