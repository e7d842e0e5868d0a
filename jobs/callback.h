// What is set up around the user's code, and put back after it.
#ifndef WJ_CALLBACK_H
#define WJ_CALLBACK_H

#include "fpenv.h"
#include "pool.h"

typedef struct wj_callback {
    uint64_t outer;
    wj_thread_state thread_state;
    wj_mark scratch;
    wj_fpenv fpenv;
    bool timed;
} wj_callback;

static inline wj_callback wj_callback_enter(wj_worker *worker, uint64_t id) {
    wj_callback saved = {worker->current, *worker->thread_state, worker->scratch, wj_fpenv_enter(),
                         false};
    *worker->thread_state = (wj_thread_state){NULL, worker};
    worker->current = id;
    worker->depth++;
    if (wj_running(&worker->pool->stopwatch) && !wj_running(&worker->busy)) {
        wj_set_busy(worker, true);
        saved.timed = true;
    }
    return saved;
}

static inline void wj_callback_leave(wj_worker *worker, const wj_callback *saved) {
    assert(worker->depth > 0);
    if (saved->timed) wj_set_busy(worker, false);
    worker->depth--;
    worker->current = saved->outer;
    *worker->thread_state = saved->thread_state;
    worker->scratch = saved->scratch;
    wj_fpenv_leave(saved->fpenv);
}

#endif
