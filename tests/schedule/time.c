// Fixed ticks, systems that skip steps, and the floating-point environment of a step.
#include "schedule/modes.h"

#include <fenv.h>
#include <math.h>

// The fixture's world, with ticks of a quarter of a second and at most three to a step.
static void use_quarter_ticks(void) {
    weft_world_desc desc = fixture_desc();
    desc.fixed_dt = 0.25F;
    desc.max_ticks = 3;
    weft_world_destroy(world);
    world = weft_world_create(&desc);
}

static void note_clock(weft_batch *batch) {
    note("%s%d/%d+%g=%g ", (const char *)batch->user, (int)batch->step, (int)batch->tick,
         (double)batch->dt, batch->time);
}

WORLD_TEST(time, fixed_phases_run_once_for_each_tick_that_is_due_and_alpha_is_the_rest) {
    use_quarter_ticks();
    SYSTEM(.once = note_clock, .user = "f", .phase = WEFT_PHASE_FIXED);
    SYSTEM(.once = note_clock, .user = "u");
    OK(weft_step(world, 0.125F));
    TRACED("u1/0+0.125=0.125 ");
    CHECK(weft_world_inspect(world).alpha == 0.5F);
    OK(weft_step(world, 0.6875F));
    TRACED("f2/1+0.25=0.25 f2/2+0.25=0.5 f2/3+0.25=0.75 u2/3+0.6875=0.8125 ");
    CHECK(weft_world_inspect(world).alpha == 0.25F && !weft_world_inspect(world).dropped_ticks);
}

WORLD_TEST(time, ticks_beyond_the_cap_are_dropped_and_counted) {
    use_quarter_ticks();
    OK(weft_step(world, 2.625F));
    weft_world_info info = weft_world_inspect(world);
    CHECK(info.tick == 3 && info.dropped_ticks == 7 && info.alpha == 0.5F);
    OK(weft_step(world, 0));
    CHECK(weft_world_inspect(world).tick == 3);
    OK(weft_step(world, 3e38F));
    info = weft_world_inspect(world);
    CHECK(info.tick == 6 && info.alpha >= 0 && info.alpha <= 1);
}

WORLD_TEST(time, the_first_drop_that_a_system_misses_is_logged_and_fails_nothing) {
    use_quarter_ticks();
    OK(weft_step(world, 2));
    SYSTEM(.once = note_user, .user = "f", .phase = WEFT_PHASE_FIXED);
    OK(weft_step(world, 0.75F));
    CHECK(messages.count == 0);
    OK(weft_step(world, 2.5F));
    OK(weft_step(world, 2));
    LOGGED(WEFT_ERROR_LIMIT, "had 10 ticks due and ran max_ticks, 3");
}

WORLD_TEST(time, a_dt_that_is_a_multiple_of_the_tick_never_slips) {
    for (uint64_t i = 1; i <= 20000; i++) {
        OK(weft_step(world, 1.0F / 60));
        OK(weft_step(world, 1.0F / 20));
        CHECK(weft_world_inspect(world).tick == 4 * i);
    }
}

WORLD_TEST(time, a_negative_or_non_finite_dt_is_refused_and_nothing_runs) {
    SYSTEM(.once = note_user, .user = "ran");
    const float bad[] = {-1, NAN, INFINITY};
    for (uint32_t i = 0; i < COUNT_OF(bad); i++)
        FAILS(weft_step(world, bad[i]), WEFT_ERROR_ARGUMENT, "finite and not negative");
    CHECK(weft_world_inspect(world).step == 0);
    TRACED("");
}

WORLD_TEST(time, weft_tick_runs_exactly_the_chosen_phases_and_leaves_saved_time_alone) {
    use_quarter_ticks();
    OK(weft_step(world, 0.125F));
    SYSTEM(.once = note_user, .user = "e ", .phase = WEFT_PHASE_EARLY);
    SYSTEM(.once = note_clock, .user = "f", .phase = WEFT_PHASE_FIXED);
    SYSTEM(.once = note_clock, .user = "u");
    OK(weft_tick(world, &(weft_tick_desc){0}));
    OK(weft_tick(world, &(weft_tick_desc){4})); // the cap does not apply
    TRACED("f2/1+0.25=0.25 f3/2+0.25=0.5 f4/3+0.25=0.75 f5/4+0.25=1 ");
    OK(weft_tick(world, &(weft_tick_desc){1, {WEFT_PHASE_UPDATE, WEFT_PHASE_EARLY}}));
    TRACED("e u6/5+0.25=1.375 ");
    CHECK(weft_world_inspect(world).alpha == 0.5F);
}

WORLD_TEST(time, weft_tick_stops_after_a_step_that_fails) {
    WEFT_CREATE(world, {position});
    SYSTEM(.terms = {WEFT_READ(position)}, .each = add_one_to_x, .phase = WEFT_PHASE_FIXED,
           .every = 3);
    FAILS(weft_tick(world, &(weft_tick_desc){10}), WEFT_ERROR_ACCESS, "Position");
    CHECK(weft_world_inspect(world).step == 3);
}

static void spawn_one(weft_batch *batch) {
    note("%u", batch->total_rows);
    WEFT_DEFER_CREATE(batch->commands, {position});
}

MODE_TEST(time, each_tick_sees_the_commands_of_the_last) {
    SYSTEM(.terms = {WEFT_WITH(position)}, .once = spawn_one, .phase = WEFT_PHASE_FIXED);
    OK(weft_step(world, 3.0F / 60));
    TRACED("012");
}

static void note_step_or_tick(weft_batch *batch) {
    note(batch->user ? "t%d " : "s%d ", (int)(batch->user ? batch->tick : batch->step));
}

MODE_TEST(time, every_counts_steps_or_in_a_fixed_phase_ticks) {
    SYSTEM(.once = note_step_or_tick, .every = 2);
    SYSTEM(.once = note_step_or_tick, .user = world, .every = 3, .phase = WEFT_PHASE_FIXED);
    for (int i = 0; i < 5; i++) OK(weft_step(world, 2.0F / 60));
    TRACED("t3 s2 t6 s4 t9 ");
}

static void lose_a_point(weft_batch *batch) {
    WEFT_SINGLETON(batch, Health, 0)->points--;
}

static bool points_are_odd(weft_batch *batch) {
    return WEFT_CONST_SINGLETON(batch, Health, 1)->points % 2 != 0;
}

MODE_TEST(time, a_condition_is_asked_at_its_systems_turn) {
    weft_entity entity = WEFT_CREATE(world, {position});
    SYSTEM(.terms = {WEFT_WRITE(position)}, .each = add_one_to_x);
    SYSTEM(.terms = {WEFT_WRITE_SINGLETON(health)}, .once = lose_a_point);
    SYSTEM(.terms = {WEFT_WRITE(position), WEFT_READ_SINGLETON(health)}, .each = add_one_to_x,
           .condition = points_are_odd);
    const float expected[] = {2, 3, 5, 6};
    for (uint32_t i = 0; i < COUNT_OF(expected); i++) {
        STEP();
        CHECK(x_of(entity) == expected[i]);
    }
}

static _Atomic uint32_t in_default;

static void count_if_default(void) {
    volatile float one = 1, tiny = 1e-20F;
    in_default += one + tiny == 1 && fegetround() == FE_TONEAREST;
}

static void check_in_batch(weft_batch *batch) {
    count_if_default();
    WEFT_PARTIAL(batch, Health, 1)->points = 0;
    OK(weft_defer_add(batch->commands, batch->entities[0], frozen));
}

static void check_in_fold(void *total, const void *partial, void *user) {
    (void)total, (void)partial, (void)user;
    count_if_default();
}

static void check_in_observer(weft_world *in, weft_entity entity, const void *value, void *user) {
    (void)in, (void)entity, (void)value, (void)user;
    count_if_default();
}

MODE_TEST(time, a_step_runs_in_the_default_environment_and_the_host_keeps_its_own) {
    spawn_numbered(NULL, 20, (weft_value){0});
    observe(frozen, check_in_observer, NULL);
    SYSTEM(.terms = {WEFT_READ(position), WEFT_REDUCE(health, check_in_fold)},
           .each = check_in_batch, .batch_rows = 1);
    in_default = 0;
    fesetround(FE_UPWARD);
    STEP();
    CHECK(fegetround() == FE_UPWARD && in_default == 60);
    fesetround(FE_TONEAREST);
}
