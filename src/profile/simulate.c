// List scheduling of a graph of tasks, and its critical path.
#include "profile/simulate.h"

uint32_t wf_graph_add(const weft_allocator *allocator, wf_graph *graph, wf_task task) {
    task.waits = 0;
    task.first_link = WF_NO_TASK;
    return WF_VEC_ADD(allocator, &graph->tasks, task) ? graph->tasks.count - 1 : WF_NO_TASK;
}

bool wf_graph_link(const weft_allocator *allocator, wf_graph *graph, uint32_t from, uint32_t to) {
    wf_task *tasks = graph->tasks.items;
    if (!WF_VEC_ADD(allocator, &graph->links, (wf_task_link){to, tasks[from].first_link}))
        return false;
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
typedef struct agenda {
    moment *items;
    size_t count;
} agenda;

static bool earlier(moment a, moment b) {
    return a.ns < b.ns || (a.ns == b.ns && a.what < b.what);
}

static void push(agenda *heap, moment item) {
    size_t at = heap->count++;
    for (; at > 0 && earlier(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static moment pop(agenda *heap) {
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
static uint64_t span_of(const wf_task *task) {
    return task->units > 1 ? task->longest_ns : task->ns;
}

/// Returns when the work ends.
static double occupy(agenda *cores, double ready_ns, double ns) {
    moment core = pop(cores);
    core.ns = WF_MAX(core.ns, ready_ns) + ns;
    push(cores, core);
    return core.ns;
}

/// The longest unit goes first. The rest go in ranges that shrink to one unit, as the pool's do.
static double place(agenda *cores, const wf_task *task, double ready_ns) {
    if (task->ns == 0) return ready_ns;
    double end = occupy(cores, ready_ns, (double)span_of(task));
    if (task->units <= 1) return end;
    double unit_ns = (double)(task->ns - task->longest_ns) / (double)(task->units - 1);
    for (uint64_t left = task->units - 1, range; left > 0; left -= range) {
        range = WF_MAX(left / (4 * cores->count), 1);
        double range_end = occupy(cores, ready_ns, (double)range * unit_ns);
        end = WF_MAX(end, range_end);
    }
    return end;
}

static double run_on(agenda *cores, const wf_graph *graph, progress *tasks, agenda *ready) {
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        tasks[i] = (progress){0, graph->tasks.items[i].waits};
        if (tasks[i].waits == 0) push(ready, (moment){0, i});
    }
    double step_ns = 0;
    while (ready->count > 0) {
        moment next = pop(ready);
        const wf_task *task = &graph->tasks.items[next.what];
        double end = place(cores, task, next.ns);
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
        double end = tasks[i].ready_ns + (double)span_of(task);
        for (uint32_t k = task->first_link; k != WF_NO_TASK; k = graph->links.items[k].next) {
            progress *to = &tasks[graph->links.items[k].to];
            if (end > to->ready_ns) *to = (progress){end, 0, i};
        }
        if (end > length) last = i;
        length = WF_MAX(length, end);
    }
    for (; last != WF_NO_TASK; last = tasks[last].held_by)
        critical(&graph->tasks.items[last], span_of(&graph->tasks.items[last]));
    return length;
}

static double time_alone(const wf_graph *graph, const progress *tasks, agenda *changes) {
    for (uint32_t i = 0; i < graph->tasks.count; i++) {
        const wf_task *task = &graph->tasks.items[i];
        int64_t width = task->units > 1 ? 2 : 1; // Only one and more than one need telling apart.
        push(changes, (moment){tasks[i].ready_ns, width});
        push(changes, (moment){tasks[i].ready_ns + (double)span_of(task), -width});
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
                 wf_critical_fn *critical, wf_forecast *out) {
    size_t count = graph->tasks.count, moments = cores + 2 * count;
    size_t size = moments * sizeof(moment) + count * sizeof(progress);
    moment *block = wf_alloc(allocator, size);
    if (!block) return false;
    agenda free_at = {block, cores}, events = {block + cores, 0};
    progress *tasks = (progress *)(block + moments);
    *out = (wf_forecast){.step_ns = run_on(&free_at, graph, tasks, &events)};
    out->critical_path_ns = find_critical_path(graph, tasks, critical);
    out->serial_ns = time_alone(graph, tasks, &events);
    for (size_t i = 0; i < count; i++) out->work_ns += (double)graph->tasks.items[i].ns;
    wf_free(allocator, block, size);
    return true;
}
