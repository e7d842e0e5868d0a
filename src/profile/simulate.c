// List scheduling of a graph of tasks, and its critical path.
//
// A core that has been idle for WEFT_SPIN_NS_ is parked. A loop then starts and ends like this:
//
//   owner       signal ████████████████████ join
//   spinning    ─▶ ████████████████████████
//   parked      ─ wake ─▶ █████████████████     the first 4, which each wake 4 more
//   parked      ─ wake ─▶ ─ wake ─▶ ███████     the next 16
#include "profile/simulate.h"

#include "jobs/bridge.h"

#include <math.h>
#include <stdlib.h>

uint32_t wf_graph_add(const weft_allocator *allocator, wf_graph *graph, wf_task task) {
    task.waits = 0;
    task.first_link = WF_NO_TASK;
    return WF_VEC_ADD(allocator, &graph->tasks, task) ? graph->tasks.count - 1 : WF_NO_TASK;
}

bool wf_graph_link(const weft_allocator *allocator, wf_graph *graph, uint32_t from, uint32_t to) {
    wf_task *tasks = graph->tasks.items;
    if (!WF_VEC_ADD(allocator, &graph->links, (wf_task_link){to, tasks[from].first_link}))
        return false;
    assert(from < to && to < graph->tasks.count);
    tasks[from].first_link = graph->links.count - 1;
    tasks[to].waits++;
    return true;
}

void wf_graph_free(const weft_allocator *allocator, wf_graph *graph) {
    WF_VEC_FREE(allocator, &graph->tasks);
    WF_VEC_FREE(allocator, &graph->links);
}

typedef struct moment {
    double ns;
    int64_t what; // breaks ties
} moment;

/// A binary heap, earliest first, with room enough.
typedef struct time_heap {
    moment *items;
    size_t count;
} time_heap;

static bool earlier(moment a, moment b) {
    return a.ns < b.ns || (a.ns == b.ns && a.what < b.what);
}

static void push(time_heap *heap, moment item) {
    size_t at = heap->count++;
    for (; at > 0 && earlier(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static moment pop(time_heap *heap) {
    assert(heap->count > 0);
    moment first = heap->items[0], last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && earlier(heap->items[child + 1], heap->items[child]);
        if (!earlier(heap->items[child], last)) break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

typedef struct progress {
    double ready_ns;
    uint32_t waits;
    uint32_t held_by; // the last to finish of the tasks that lead to it
} progress;

/// How long a task takes with a core for each unit.
static uint64_t timer_of(const wf_task *task) {
    return task->units > 1 ? task->longest_ns : task->ns;
}

typedef struct machine {
    double *free_ns; // when each core ends its last work; rising
    uint32_t cores;
    time_heap team; // of the loop being placed: when each of its cores can take a range
    wf_overheads costs;
} machine;

/// The core that has been idle for the shortest time, or if none is idle, the first to be.
static uint32_t nearest_core(const machine *m, double ready_ns) {
    uint32_t low = 0;
    for (uint32_t high = m->cores; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (m->free_ns[middle] <= ready_ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool is_parked(const machine *m, uint32_t core, double now_ns) {
    return now_ns - m->free_ns[core] > WEFT_SPIN_NS_;
}

/// When a core starts work that becomes ready. One that ends just then is the one that readied it.
static double start_on(const machine *m, uint32_t core, double ready_ns) {
    if (m->free_ns[core] >= ready_ns) return m->free_ns[core];
    return ready_ns + (is_parked(m, core, ready_ns) ? m->costs.wake_ns : m->costs.hand_over_ns);
}

static double place_serial(machine *m, uint64_t ns, double ready_ns) {
    uint32_t core = nearest_core(m, ready_ns);
    double end = start_on(m, core, ready_ns) + (double)ns;
    for (; core + 1 < m->cores && m->free_ns[core + 1] < end; core++)
        m->free_ns[core] = m->free_ns[core + 1];
    return m->free_ns[core] = end;
}

/// The time until the parked core of this rank works: it waits for each level of the tree above it,
/// and there for the signals to its earlier siblings.
static double wake_delay(const wf_overheads *costs, uint32_t rank) {
    double ns = 0;
    for (uint32_t node = rank + 1; node > 0; node = (node - 1) / WEFT_WAKE_FAN_OUT_)
        ns += costs->wake_ns + costs->signal_ns * ((node - 1) % WEFT_WAKE_FAN_OUT_);
    return ns;
}

/// Threads leave a loop through a tree, with up to 8 taking turns at each of its words.
static double join_delay(const wf_overheads *costs, uint32_t threads) {
    enum { THREADS_PER_WORD = 8 };
    uint32_t turns = 0;
    for (; threads > 1; threads = (threads + THREADS_PER_WORD - 1) / THREADS_PER_WORD)
        turns += WF_MIN(threads, THREADS_PER_WORD);
    return costs->join_ns * turns / 2;
}

/// Chooses a loop's cores, idle ones first, and returns the lowest of them.
static uint32_t form_team(machine *m, uint32_t size, double ready_ns) {
    uint32_t owner = nearest_core(m, ready_ns), first = owner + 1 - WF_MIN(size, owner + 1);
    uint32_t parked = 0, spinning = 0;
    double opened = start_on(m, owner, ready_ns);
    m->team.count = 0;
    for (uint32_t core = first + size; core-- > first;) {
        if (core == owner) continue;
        double start = WF_MAX(m->free_ns[core], opened) + m->costs.hand_over_ns;
        if (is_parked(m, core, opened))
            start = opened + wake_delay(&m->costs, parked++);
        else
            spinning += m->free_ns[core] <= opened;
        push(&m->team, (moment){start, core});
    }
    // If a core is spinning, it wakes the rest.
    double signals = spinning > 0 ? 0 : WF_MIN(parked, WEFT_WAKE_FAN_OUT_);
    push(&m->team, (moment){opened + signals * m->costs.signal_ns, owner});
    return first;
}

/// Returns the core that takes the work, and when that ends.
static moment occupy(time_heap *team, double ns) {
    moment core = pop(team);
    core.ns += ns;
    push(team, core);
    return core;
}

static int by_time(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/// The longest unit goes first. The rest go in ranges that shrink to one unit, as the pool's do.
static double place(machine *m, const wf_task *task, double ready_ns) {
    if (task->ns == 0) return ready_ns;
    uint32_t size = (uint32_t)WF_MIN(task->units, m->cores);
    if (task->threads > 0) size = WF_MIN(size, task->threads);
    if (size <= 1) return place_serial(m, task->ns, ready_ns);
    uint32_t first = form_team(m, size, ready_ns);
    uint64_t longest_ns = WF_MIN(task->longest_ns, task->ns);
    moment last = occupy(&m->team, (double)longest_ns);
    double unit_ns = (double)(task->ns - longest_ns) / (double)(task->units - 1);
    for (uint64_t left = task->units - 1, range; left > 0; left -= range) {
        range = WF_MAX(left / (4 * (uint64_t)size), 1);
        moment ended = occupy(&m->team, (double)range * unit_ns);
        if (ended.ns > last.ns) last = ended;
    }
    for (uint32_t i = 0; i < size; i++) m->free_ns[m->team.items[i].what] = m->team.items[i].ns;
    last.ns += join_delay(&m->costs, size);
    m->free_ns[last.what] = last.ns;
    qsort(m->free_ns + first, m->cores - first, sizeof(double), by_time);
    return last.ns;
}

/// Runs a step that starts `since_ns` after the one before did.
static double run_on(machine *m, double since_ns, const wf_graph *graph, progress *tasks,
                     time_heap *ready) {
    for (uint32_t i = 0; i < m->cores; i++) m->free_ns[i] = WF_MIN(m->free_ns[i] - since_ns, -1);
    m->free_ns[m->cores - 1] = 0;
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        tasks[i] = (progress){0, graph->tasks.items[i].waits};
        if (tasks[i].waits == 0) push(ready, (moment){0, i});
    }
    double step_ns = 0;
    while (ready->count > 0) {
        moment next = pop(ready);
        const wf_task *task = &graph->tasks.items[next.what];
        double end = place(m, task, next.ns);
        step_ns = WF_MAX(step_ns, end);
        for (uint32_t k = task->first_link; k != WF_NO_TASK; k = graph->links.items[k].next) {
            uint32_t to = graph->links.items[k].to;
            tasks[to].ready_ns = WF_MAX(tasks[to].ready_ns, end);
            if (--tasks[to].waits == 0) push(ready, (moment){tasks[to].ready_ns, to});
        }
    }
    return step_ns;
}

/// Leaves in `tasks` when each would start if cores were no limit.
static double find_critical_path(const wf_graph *graph, progress *tasks, wf_critical_fn *critical) {
    double length = 0;
    uint32_t last = WF_NO_TASK;
    for (uint32_t i = 0; i < graph->tasks.count; i++) tasks[i] = (progress){0, 0, WF_NO_TASK};
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        const wf_task *task = &graph->tasks.items[i];
        double end = tasks[i].ready_ns + (double)timer_of(task);
        for (uint32_t k = task->first_link; k != WF_NO_TASK; k = graph->links.items[k].next) {
            progress *to = &tasks[graph->links.items[k].to];
            if (end > to->ready_ns) *to = (progress){end, 0, i};
        }
        if (end > length) last = i;
        length = WF_MAX(length, end);
    }
    for (; last != WF_NO_TASK; last = tasks[last].held_by)
        critical(&graph->tasks.items[last], timer_of(&graph->tasks.items[last]));
    return length;
}

static double time_alone(const wf_graph *graph, const progress *tasks, time_heap *changes) {
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        const wf_task *task = &graph->tasks.items[i];
        int64_t width = task->units > 1 ? 2 : 1; // Only one and more than one need telling apart.
        push(changes, (moment){tasks[i].ready_ns, width});
        push(changes, (moment){tasks[i].ready_ns + (double)timer_of(task), -width});
    }
    double alone = 0, since = 0;
    for (int64_t running = 0; changes->count > 0;) {
        moment change = pop(changes);
        if (running == 1) alone += change.ns - since;
        since = change.ns;
        running += change.what;
    }
    return alone;
}

bool wf_simulate(const weft_allocator *allocator, const wf_graph *graph, uint32_t cores,
                 const wf_overheads *overheads, wf_critical_fn *critical, wf_forecast *out) {
    assert(cores > 0);
    size_t count = graph->tasks.count, moments = cores + 2 * count;
    uint64_t size = (uint64_t)moments * sizeof(moment) + (uint64_t)count * sizeof(progress) +
                    cores * sizeof(double);
    moment *block = wf_alloc(allocator, size);
    if (!block) return false;
    time_heap events = {block + cores, 0};
    progress *tasks = (progress *)(block + moments);
    machine m = {(double *)(tasks + count), cores, {block, 0}};
    // The step with no overheads stands for the one before, and leaves cores spinning as it would.
    double ideal_ns = run_on(&m, HUGE_VAL, graph, tasks, &events);
    m.costs = *overheads;
    *out = (wf_forecast){.step_ns =
                             run_on(&m, ideal_ns + (double)graph->pause_ns, graph, tasks, &events)};
    out->overhead_ns = WF_MAX(out->step_ns - ideal_ns, 0);
    out->critical_path_ns = find_critical_path(graph, tasks, critical);
    out->serial_ns = time_alone(graph, tasks, &events);
    for (size_t i = 0; i < count; i++) out->work_ns += (double)graph->tasks.items[i].ns;
    wf_free(allocator, block, size);
    return true;
}
