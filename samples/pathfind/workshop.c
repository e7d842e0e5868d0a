// Starts, keeps and drops the background jobs.
#include "workshop.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_PER_BATCH = 64 };

static bool task_is_for(const task *t, weft_span order, size_t size) {
    return t->pool && t->count == order.count &&
           (order.count == 0 || memcmp(t->order, order.data, order.count * size) == 0);
}

static bool task_running(const task *t) {
    return t->pool && !weft_job_done(t->pool, t->job);
}

static void task_wait(const task *t) {
    if (t->pool) weft_job_wait(t->pool, t->job);
}

static void task_stop(task *t) {
    if (t->pool) weft_job_cancel(t->pool, t->job);
    task_wait(t);
    free(t->order);
    *t = (task){0};
}

static bool task_copy(task *t, weft_span order, size_t size) {
    t->order = calloc(order.count + 1, size); // Never empty, so that its address can name it.
    if (!t->order) return false;
    if (order.count) memcpy(t->order, order.data, order.count * size);
    t->count = order.count;
    return true;
}

static bool task_submit(task *t, weft_pool *pool, const weft_job_desc *desc) {
    t->job = weft_job_submit(pool, desc);
    t->pool = t->job.id ? pool : NULL;
    return t->pool;
}

static int32_t clamp(int64_t value, uint32_t min, uint32_t max) {
    return (int32_t)(value < min ? min : value > max ? max : value);
}

static void fill_rows(uint32_t begin, uint32_t end, void *user) {
    survey *s = user;
    terrain *t = &s->terrain;
    const Box *boxes = s->task.order;
    for (uint32_t y = begin; y < end; y++) terrain_fill(t, (int32_t)y, 0, t->width, true);
    for (const Box *box = boxes; box < boxes + s->task.count; box++) {
        int32_t right = clamp((int64_t)box->x + box->width, 0, (uint32_t)t->width);
        int32_t bottom = clamp((int64_t)box->y + box->height, begin, end);
        for (int32_t y = clamp(box->y, begin, end); y < bottom; y++)
            terrain_fill(t, y, box->x, right, false);
    }
}

static void fill_columns(uint32_t begin, uint32_t end, void *user) {
    terrain_transpose(user, (int32_t)begin, (int32_t)end);
}

static bool survey_is_for(const survey *s, int32_t side, weft_span boxes) {
    return s->terrain.width == side && task_is_for(&s->task, boxes, sizeof(Box));
}

/// Two loops. Neither names the other: the order follows from the buffers that they declare.
static bool survey_start(survey *s, weft_pool *pool, int32_t side, weft_span boxes) {
    terrain *t = &s->terrain;
    task_stop(&s->task);
    if (t->width != side) {
        terrain_release(t);
        if (!terrain_init(t, side, side)) return false;
    }
    if (!task_copy(&s->task, boxes, sizeof(Box))) return false;
    weft_job rows = weft_job_submit(pool, &(weft_job_desc){.place = WEFT_JOB_BACKGROUND,
                                                           .range = fill_rows,
                                                           .user = s,
                                                           .count = (uint32_t)side,
                                                           .batch = LINES_PER_BATCH,
                                                           .reads = {s->task.order},
                                                           .writes = {t->rows.words}});
    weft_job_desc columns = {.place = WEFT_JOB_BACKGROUND,
                             .range = fill_columns,
                             .user = t,
                             .count = (uint32_t)side,
                             .batch = LINES_PER_BATCH,
                             .reads = {t->rows.words},
                             .writes = {t->columns.words}};
    if (rows.id && task_submit(&s->task, pool, &columns)) return true;
    weft_job_wait(pool, rows);
    return false;
}

static void search_range(uint32_t begin, uint32_t end, void *user) {
    workshop *w = user;
    const Search *searches = w->searches.order;
    for (uint32_t i = begin; i < end; i++)
        if (!astar_search(workshop_terrain(w), searches[i].start, searches[i].goal, &w->routes[i]))
            w->search_failed = true;
}

static void searches_stop(workshop *w) {
    uint32_t count = w->routes ? w->searches.count : 0;
    task_stop(&w->searches);
    for (uint32_t i = 0; i < count; i++) free(w->routes[i].corners);
    free(w->routes);
    w->routes = NULL;
    w->search_failed = false;
}

static bool searches_start(workshop *w, weft_pool *pool, weft_span searches) {
    const terrain *t = workshop_terrain(w);
    if (!task_copy(&w->searches, searches, sizeof(Search))) return false;
    w->routes = calloc(searches.count, sizeof *w->routes);
    return w->routes && task_submit(&w->searches, pool,
                                    &(weft_job_desc){.place = WEFT_JOB_BACKGROUND,
                                                     .range = search_range,
                                                     .user = w,
                                                     .count = searches.count,
                                                     .batch = 1,
                                                     .reads = {t->rows.words, t->columns.words},
                                                     .writes = {w->routes}});
}

/// Normally the wanted grid is the next one, and long finished. After a rewind or a load it is
/// built here and now.
static bool switch_grid(workshop *w, weft_pool *pool, const orders *wanted) {
    searches_stop(w);
    w->in_use = !w->in_use;
    survey *s = &w->surveys[w->in_use];
    if (!survey_is_for(s, wanted->side, wanted->boxes) &&
        !survey_start(s, pool, wanted->side, wanted->boxes))
        return false;
    task_wait(&s->task);
    return true;
}

bool workshop_follow(workshop *w, weft_pool *pool, const orders *wanted) {
    if (!survey_is_for(&w->surveys[w->in_use], wanted->side, wanted->boxes) &&
        !switch_grid(w, pool, wanted))
        return false;

    survey *next = &w->surveys[!w->in_use];
    if (wanted->rebuilding && !survey_is_for(next, wanted->side, wanted->next_boxes) &&
        !survey_start(next, pool, wanted->side, wanted->next_boxes))
        return false;

    if (task_is_for(&w->searches, wanted->searches, sizeof(Search))) return true;
    searches_stop(w);
    return wanted->searches.count == 0 || searches_start(w, pool, wanted->searches);
}

const terrain *workshop_terrain(const workshop *w) {
    return &w->surveys[w->in_use].terrain;
}

const route *workshop_routes(workshop *w, weft_span searches) {
    if (!task_is_for(&w->searches, searches, sizeof(Search))) return NULL;
    task_wait(&w->searches);
    return w->search_failed ? NULL : w->routes;
}

bool workshop_rebuilding(const workshop *w) {
    return task_running(&w->surveys[!w->in_use].task);
}

bool workshop_searching(const workshop *w) {
    return task_running(&w->searches);
}

void workshop_release(workshop *w) {
    searches_stop(w);
    for (int i = 0; i < 2; i++) {
        task_stop(&w->surveys[i].task);
        terrain_release(&w->surveys[i].terrain);
    }
}
