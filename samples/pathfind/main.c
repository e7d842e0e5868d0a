// weft-pathfind: the options, the frame's timing and the CSV.
#include "benchmark.h"
#include "view.h"

typedef struct program {
    pathfind sim;
    uint64_t side;
    const char *map, *scenarios;
    bool benchmark, paced;
    uint64_t rebuild_frames; ///< Frames that started, overlapped or adopted a rebuild.
    double worst_rebuild_frame_ms;
} program;

static const char *check(sample *s) {
    program *p = s->user;
    p->benchmark = p->map || p->scenarios;
    return !p->map == !p->scenarios ? NULL : "--map and --scen go together: give both";
}

static int run(sample *s) {
    const program *p = s->user;
    return benchmark_run(s, p->map, p->scenarios) ? SAMPLE_EXIT_OK : SAMPLE_EXIT_FAILED;
}

static bool setup(sample *s) {
    program *p = s->user;
    return pathfind_setup(&p->sim, s->world);
}

static bool populate(sample *s) {
    const program *p = s->user;
    return pathfind_populate(&p->sim, s->world,
                             &(pathfind_desc){s->count, (int32_t)p->side, s->seed});
}

static bool add_view(sample *s, view *v) {
    program *p = s->user;
    return pathfind_view(&p->sim, s->world, v);
}

static Rebuild read_rebuild(const sample *s) {
    const program *p = s->user;
    Rebuild rebuild = {0};
    weft_singleton_get(s->world, p->sim.rebuild, &rebuild, sizeof rebuild);
    return rebuild;
}

/// Polls the rebuild around each frame. That is for the report alone: the world never asks.
static weft_status step(sample *s) {
    program *p = s->user;
    bool running = workshop_rebuilding(&p->sim.workshop);
    uint64_t due = read_rebuild(s).due;
    double start = sample_now_ms();
    weft_status status = weft_step(s->world, SAMPLE_DT);
    double ms = sample_now_ms() - start;
    if (running || read_rebuild(s).due != due) {
        p->rebuild_frames++;
        if (ms > p->worst_rebuild_frame_ms) p->worst_rebuild_frame_ms = ms;
    }
    return status;
}

static weft_query query_agents(const sample *s) {
    const program *p = s->user;
    return weft_query_create(
        s->world, &(weft_query_desc){.terms = {WEFT_READ(p->sim.agent), WEFT_READ(p->sim.path)}});
}

static bool finish(sample *s) {
    const program *p = s->user;
    Land land;
    Journeys journeys;
    if (weft_singleton_get(s->world, p->sim.land, &land, sizeof land) != WEFT_OK ||
        weft_singleton_get(s->world, p->sim.journeys, &journeys, sizeof journeys) != WEFT_OK)
        return false;
    s->count = weft_query_count(s->world, query_agents(s));
    sample_report_whole(s, "size", (uint64_t)land.side);
    sample_report_whole(s, "arrivals", journeys.arrivals);
    sample_report_whole(s, "replans", journeys.replans);
    sample_report_whole(s, "rebuilds", read_rebuild(s).count);
    sample_report_whole(s, "rebuild_frames", p->rebuild_frames);
    sample_report_real(s, "rebuild_frame_ms_worst", p->worst_rebuild_frame_ms);
    bool paced = p->paced || s->windowed;
    sample_report_flag(s, "paced", paced);
    if (!paced && !s->json && p->rebuild_frames)
        puts("Frames ran back to back, so some waited for background jobs. "
             "--paced times them as in a game.");
    return true;
}

static bool dump(sample *s, FILE *out) {
    fputs("id,x,y,goal_x,goal_y,corners\n", out);
    weft_iter it = weft_query_iter(s->world, query_agents(s));
    while (weft_iter_next(&it)) {
        const Agent *agents = WEFT_CONST_COLUMN(&it.batch, Agent, 0);
        for (uint32_t i = 0; i < it.batch.count; i++)
            fprintf(out, "%u,%d,%d,%d,%d,%u\n", (uint32_t)it.batch.entities[i].id, agents[i].at.x,
                    agents[i].at.y, agents[i].goal.x, agents[i].goal.y,
                    weft_batch_span(&it.batch, 1, i, sizeof(Cell)).count);
    }
    return it.status == WEFT_OK;
}

int main(int argc, char **argv) {
    program p = {.side = PATHFIND_SIDE};
    sample_desc desc = {
        .name = "pathfind",
        .summary = "Agents that search in the background for paths among moving obstacles.",
        .count = 500,
        .max_count = PATHFIND_MAX_AGENTS,
        .options = {{"--size", "N", "cells along each side of the map", .whole = &p.side,
                     .min = PATHFIND_MIN_SIDE, .max = PATHFIND_MAX_SIDE},
                    {"--paced", NULL, "keep to 60 frames a second without a window too",
                     .flag = &p.paced},
                    {"--map", "FILE", "solve a Moving AI benchmark on this map", .text = &p.map},
                    {"--scen", "FILE", "the scenarios for --map", .text = &p.scenarios}},
        .flat = true,
        .user = &p,
        .check = check,
        .bypass = &p.benchmark,
        .run = run,
        .paced = &p.paced,
        .setup = setup,
        .populate = populate,
        .view = add_view,
        .step = step,
        .finish = finish,
        .dump = dump};
    return sample_main(argc, argv, &desc);
}
