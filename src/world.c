// Putting a world together from its parts, and taking it apart.
#include "console/console.h"
#include "jobs/os/clock.h"
#include "schedule/schedule.h"
#include "state/journal/journal.h"
#include "state/state.h"
#include "store/links/link.h"
#include "store/observer.h"

#include <math.h>

static const size_t WORLD_SIZE = sizeof(weft_world) + sizeof(wf_store); // see wf_store_of

// Tells this world's handles from others'. It is no part of the world's state.
static uint64_t make_tag(const weft_world *world) {
    uint64_t unique[] = {(uintptr_t)world, wj_now_ns()};
    return (wf_hash_bytes(unique, sizeof unique, 0) | 1) << 32;
}

static weft_status check_mode(const weft_world *world, weft_mode mode) {
    if ((uint32_t)mode <= WEFT_MODE_EAGER) return WEFT_OK;
    return wf_fail(world, WEFT_ERROR_ARGUMENT, "there is no mode %d", (int)mode);
}

static weft_status check_desc(const weft_world *world, const weft_world_desc *desc) {
    if (!desc->allocator.allocate != !desc->allocator.release)
        return wf_fail(world, WEFT_ERROR_ARGUMENT, "an allocator needs both allocate and release");
    if (!isfinite(desc->fixed_dt) || desc->fixed_dt < 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "fixed_dt is %g, but must be finite and not negative",
                       (double)desc->fixed_dt);
    if (!isfinite(desc->snap_seconds) || desc->snap_seconds < 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "snap_seconds is %g, but must be finite and not negative",
                       (double)desc->snap_seconds);
    if (desc->pool && desc->threads > 0)
        return wf_fail(world, WEFT_ERROR_ARGUMENT,
                       "a world takes a pool or a number of threads, not both");
    return check_mode(world, desc->mode);
}

static weft_status init(weft_world *world, const weft_world_desc *desc) {
    WF_TRY(wf_store_init(world));
    WF_TRY(wf_bus_init(world));
    WF_TRY(wf_commands_init(world));
    WF_TRY(wf_queries_init(world));
    WF_TRY(wf_schedule_init(world, desc));
    WF_TRY(wf_state_init(world, wf_console_replay));
    world->owns_pool = !desc->pool;
    world->pool = world->first_pool =
        desc->pool ? desc->pool
                   : weft_pool_create(&(weft_pool_desc){.threads = desc->threads,
                                                        .allocator = world->allocator,
                                                        .logger = world->logger});
    return world->pool ? WEFT_OK : WEFT_ERROR_SYSTEM;
}

static void free_parts(weft_world *world) {
    world->lock = WF_READ_ONLY;
    // The pool's last jobs may still post to the world.
    if (world->owns_pool && world->first_pool) weft_pool_destroy(world->first_pool);
    wf_state_free(world);
    wf_schedule_free(world);
    wf_queries_free(world);
    wf_commands_free(world);
    wf_bus_free(world);
    wf_links_free(world);
    wf_store_free(world);
    wf_mutex_destroy(&world->mutex);
    weft_allocator allocator = world->allocator;
    wf_free(&allocator, world, WORLD_SIZE);
}

weft_world *weft_world_create(const weft_world_desc *desc) {
    static const weft_world_desc defaults = {0};
    if (!desc) desc = &defaults;
    weft_world blank = {
        .allocator = desc->allocator.allocate ? desc->allocator : weft_allocator_default(),
        .logger = desc->logger.write ? desc->logger : weft_logger_default(),
        .mode = desc->mode,
    };
    if (check_desc(&blank, desc)) return NULL;
    weft_world *world = wf_alloc(&blank.allocator, WORLD_SIZE);
    if (!world) {
        wf_no_memory(&blank, "creating a world");
        return NULL;
    }
    *world = blank;
    world->tag = make_tag(world);
    wf_mutex_init(&world->mutex);
    if (init(world, desc) == WEFT_OK) return world;
    free_parts(world);
    return NULL;
}

void weft_world_destroy(weft_world *world) {
    if (!world || wf_enter(world, WF_NEED_IDLE, __func__)) return;
    if (world->owns_pool && weft_pool_inside_(world->first_pool)) {
        wf_fail(world, WEFT_ERROR_STATE,
                "%s is not for a job of the world's own pool: call it from outside them", __func__);
        return;
    }
    (void)wf_journal_stop(world);
    wf_schedule_stop(world);
    wf_links_tell_end(world);
    wf_store_clear(world, true);
    wf_callback callback;
    wf_callback_begin(world, &callback, WF_READ_ONLY);
    wf_schedule_release(world);
    wf_observers_release(world);
    wf_callback_end(world, &callback);
    free_parts(world);
}

weft_status weft_world_set_pool(weft_world *world, weft_pool *pool) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    world->pool = pool ? pool : world->first_pool;
    return WEFT_OK;
}

weft_status weft_world_set_mode(weft_world *world, weft_mode mode) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    WF_TRY(check_mode(world, mode));
    world->mode = mode;
    return WEFT_OK;
}

weft_status weft_world_shrink(weft_world *world) {
    WF_TRY(wf_enter(world, WF_NEED_IDLE, __func__));
    wf_state_shrink(world);
    wf_schedule_shrink(world);
    wf_queries_shrink(world);
    wf_commands_shrink(world);
    wf_bus_shrink(world);
    wf_links_shrink(world);
    wf_store_shrink(world);
    return WEFT_OK;
}

weft_world_info weft_world_inspect(const weft_world *world) {
    if (wf_enter(world, WF_NEED_NOTHING, __func__)) return (weft_world_info){0};
    const wf_store *store = wf_store_of(world);
    return (weft_world_info){
        .entities = store->table.alive,
        .archetypes = store->archetypes.count,
        .step = world->clock.step,
        .tick = world->clock.tick,
        .time = world->clock.time,
        .fixed_dt = world->schedule->fixed_dt,
        // A save from a world with longer ticks may bring more than one of these.
        .alpha = (float)WF_MIN(world->clock.banked / world->schedule->fixed_dt, 1),
        .dropped_ticks = world->clock.dropped_ticks,
        .skipped_commands = world->clock.skipped_commands,
        .resimulating = world->resimulating,
        .layout_version = world->layout_version,
        .mode = world->mode,
        .pool = world->pool,
        .allocator = world->allocator,
        .logger = world->logger,
        .restores = world->restores,
    };
}
