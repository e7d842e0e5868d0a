// Parallel reduce: batches are mapped in any order and folded in one.
//
//   batches   [0 1 2 3][4 5 6 7][8 9]     each window is mapped in parallel, and then folded
//
// Every window uses the same partial values, so memory follows the threads and not the batches.
#include "callback.h"
#include "loop.h"

#include <string.h>

enum {
    DEFAULT_BATCHES = 256, // Affects float results, so it must never change.
    // A window has this much for each thread, or one partial value if that is larger. Its size
    // never affects the result.
    BYTES_PER_THREAD = 32 * 1024,
    SIZE_DIVISOR = sizeof(size_t) > 4 ? 256 * 1024 : 4, // A size over SIZE_MAX / this is a mistake.
};

typedef struct window {
    const weft_reduce_desc *desc;
    unsigned char *partials;
    size_t stride;
    uint32_t batch, first;
} window;

static void set_identity(const weft_reduce_desc *desc, void *value) {
    if (desc->identity)
        memmove(value, desc->identity, desc->size);
    else
        memset(value, 0, desc->size);
}

static void map_batch(uint32_t number, uint32_t next, void *user) {
    (void)next;
    const window *w = user;
    void *partial = w->partials + number * w->stride;
    uint32_t begin = (w->first + number) * w->batch, rest = w->desc->count - begin;
    set_identity(w->desc, partial);
    w->desc->map(begin, begin + (rest < w->batch ? rest : w->batch), partial, w->desc->user);
}

static bool reduce(wj_worker *worker, const weft_reduce_desc *desc, void *result) {
    window w = {.desc = desc, .stride = (desc->size + WJ_LINE - 1) / WJ_LINE * WJ_LINE};
    w.batch = desc->batch ? desc->batch : (desc->count - 1) / DEFAULT_BATCHES + 1;
    uint32_t batches = desc->count ? (desc->count - 1) / w.batch + 1 : 0;
    size_t each = w.stride < BYTES_PER_THREAD ? BYTES_PER_THREAD / w.stride : 1;
    size_t width = each * worker->crew->threads;
    if (width > batches) width = batches;
    if (width >= SIZE_MAX / w.stride) return false;

    // The total is kept apart until the end, since `result` may be the identity too.
    unsigned char *total = wj_scratch_push(worker, (width + 1) * w.stride, WJ_LINE);
    if (!total) return false;
    w.partials = total + w.stride;
    set_identity(desc, total);
    while (w.first < batches) {
        uint32_t count = batches - w.first < width ? batches - w.first : (uint32_t)width;
        wj_loop_run(worker, count, 1, 0, map_batch, &w);
        wj_mark scratch = worker->scratch;
        for (uint32_t i = 0; i < count; i++) {
            desc->fold(total, w.partials + i * w.stride, desc->user);
            worker->scratch = scratch;
        }
        w.first += count;
    }
    memcpy(result, total, desc->size);
    return true;
}

weft_status weft_parallel_reduce(weft_pool *pool, const weft_reduce_desc *desc, void *result) {
    if (!pool || !desc) return wj_fail_null(pool, __func__, pool ? "desc" : "pool");
    if (!result) return wj_fail_null(pool, __func__, "result");
    if (!desc->map || !desc->fold) return wj_fail_null(pool, __func__, desc->map ? "fold" : "map");
    if (!desc->size || desc->size > SIZE_MAX / SIZE_DIVISOR)
        return wj_fail(pool, WEFT_ERROR_ARGUMENT,
                       "weft_parallel_reduce got a size of %zu: give the size of one value",
                       desc->size);
    wj_worker *self = wj_self(pool);
    wj_worker *worker = self ? self : wj_guest_enter(pool, 0);
    wj_callback saved = wj_callback_enter(worker, worker->current);
    bool reduced = reduce(worker, desc, result);
    wj_callback_leave(worker, &saved);
    if (!self) wj_guest_leave(worker);
    if (reduced) return WEFT_OK;
    return wj_fail(pool, WEFT_ERROR_MEMORY, "out of memory for partial values of %zu bytes",
                   desc->size);
}
