// Interpolation, inputs, prediction, and the server's look at the past.
#include "pair.h"

TestSuite(timing, WITH_PAIR, .timeout = 120);

static weft_entity hero, runner;
static uint32_t given; // inputs
static uint64_t steering_ends = UINT64_MAX;
static Glide shown[1000]; // of the runner, by the tick of the input

static void run(uint64_t tick) {
    WEFT_SET(host->world, runner, host->glide,
             &(Glide){(float)tick, (float)(tick * 50 % 360), (uint32_t)tick});
}

static void steer(weft_net_client *to, uint64_t tick, void *user) {
    (void)user;
    if (SEEN(Glide, glide, runner)) shown[tick] = *SEEN(Glide, glide, runner);
    if (!weft_has(guest->world, local(hero), guest->mine) || tick >= steering_ends) return;
    given++;
    Steer replaced = {.dx = 99}, steer = {local(runner), 1.0f / 64 + 1e-4f, (uint32_t)tick};
    OK(weft_net_client_set_input(to,
                                 &(weft_message){guest->steers, &replaced, .target = local(hero)}));
    OK(weft_net_client_set_input(
        to, &(weft_message){guest->steers, &steer, sizeof steer, local(hero)}));
}

static void start(wire_quality quality, bool predicts) {
    client_desc = game_client(guest, predicts);
    client_desc.give_inputs = steer;
    pair_connect();
    down.quality = up.quality = quality;
    down.random = 1;
    hero = spawn_at(0, 0);
    runner = spawn_at(1, 1);
    OK(weft_net_server_set_owned(server, 0, hero, true));
}

static float true_x(void) {
    return ((const Position *)weft_peek(host->world, hero, host->position))->x;
}

Test(timing, others_move_evenly_behind_the_newest_packet_over_a_bad_link) {
    start((wire_quality){20, 10, 3, 3}, false);
    pair_change = run;
    pair_run(60);
    for (int frame = 0; frame < 200; frame++) {
        float before = SEEN(Glide, glide, runner)->at;
        pair_run(1);
        weft_net_info info = client_info();
        Glide now = *SEEN(Glide, glide, runner);
        cr_assert(fabs(now.at - info.view_tick) < 0.01 && now.lap == info.tick, "%g %g", now.at,
                  info.view_tick);
        cr_assert(fabsf(now.at - before - 1) < 0.3f, "%g", now.at - before);
    }
}

Test(timing, an_angle_goes_the_short_way_and_what_stood_still_starts_on_time) {
    start((wire_quality){0}, false);
    WEFT_SET(host->world, runner, host->glide, &(Glide){0, 350});
    pair_run(300);
    WEFT_SET(host->world, runner, host->glide, &(Glide){8, 30});
    pair_run(6);
    cr_assert(fabs(client_info().view_tick - 300) < 0.001 && SEEN(Glide, glide, runner)->at == 0);
    OK(weft_net_client_update(client, 0.5f / 60));
    float t = SEEN(Glide, glide, runner)->at / 8;
    cr_assert(t > 0.45f && t <= 0.5f && SEEN(Glide, glide, runner)->angle == 40 * t - 10);
}

Test(timing, each_input_arrives_once_and_nearly_all_at_their_ticks) {
    start((wire_quality){25, 20, 4, 3}, false);
    steering_ends = 300;
    pair_run(360);
    cr_assert(given > 250 && host->heard_count == given && true_x() == (float)given / 64);
    uint32_t late = 0;
    for (const heard *h = host->heard; h < host->heard + given; h++) {
        cr_assert(h->target.id == hero.id &&
                  h->serial == 300 - given + (uint32_t)(h - host->heard));
        late += h->tick > h->serial;
    }
    cr_assert(late == server_info().inputs_late && late < given / 10, "%u", late);
    cr_assert(server_info().inputs_dropped == 0 && server_info().round_trip >= 8 &&
              client_info().round_trip >= 7);
}

Test(timing, a_prediction_is_right_at_once_and_is_corrected_by_rollback) {
    start((wire_quality){.delay = 5}, true);
    pair_run(80);
    static float predicted[200];
    for (int i = 0; i < 40; i++) {
        pair_run(1);
        cr_assert_eq(weft_world_inspect(guest->world).tick, client_info().input_tick);
        predicted[client_info().input_tick] = SEEN(Position, position, hero)->x;
        if (i >= 10) cr_assert_eq(predicted[server_info().tick], true_x());
    }
    cr_assert(client_info().input_tick >= server_info().tick + 5 && guest->resimulated > 400);
    ((Position *)weft_edit(host->world, hero, host->position))->x += 5;
    weft_send(host->world, &(weft_message){host->news, &(Note){1}});
    guest->heard_count = 0;
    pair_run(5);
    cr_assert_lt(SEEN(Position, position, hero)->x, 5);
    pair_run(1);
    cr_assert_eq(SEEN(Position, position, hero)->x,
                 true_x() + (float)(client_info().input_tick - server_info().tick) / 64);
    pair_run(20);
    uint32_t news = 0;
    for (uint32_t i = 0; i < guest->heard_count; i++)
        news += guest->heard[i].channel.id == guest->news.id;
    cr_assert(news == 1 && client_info().rollbacks > 100);
}

Test(timing, each_frame_of_a_tick_runs_one_though_its_dt_is_measured) {
    start((wire_quality){.delay = 3}, true);
    pair_run(100);
    int uneven = 0; // once, as it settles
    for (int frame = 0; frame < 200; frame++) {
        uint64_t before = client_info().input_tick;
        pair_dt = (frame % 2 ? 0.9f : 1.1f) / 60;
        pair_run(1);
        uneven += client_info().input_tick != before + 1;
    }
    cr_assert_leq(uneven, 1);
}

Test(timing, a_client_follows_a_server_whose_clock_is_set_back) {
    start((wire_quality){.delay = 2}, true);
    pair_run(200);
    OK(weft_clock_set(host->world, &(weft_clock_desc){.step = 20, .tick = 20}));
    pair_run(40);
    cr_assert(client_info().input_tick > 60 && client_info().input_tick < 70 &&
              client_info().view_tick < 60);
    float before = true_x();
    pair_run(10);
    cr_assert_eq(true_x(), before + 10.0f / 64);
}

static bool admit_even(uint32_t number, weft_channel channel, weft_entity target, void *data,
                       void *user) {
    Steer *input = data;
    cr_assert(number == 0 && channel.id == host->steers.id && target.id == hero.id && user == host);
    cr_assert_eq(input->toward.id, runner.id);
    input->dx = 1;
    return input->serial % 2 == 0;
}

Test(timing, the_server_may_edit_or_drop_inputs) {
    server_desc.admit = admit_even;
    start((wire_quality){0}, false);
    steering_ends = 21;
    pair_run(30);
    cr_assert(given >= 16 && true_x() == (float)host->heard_count);
    cr_assert(host->heard_count == (given + 1) / 2 && server_info().inputs_dropped == given / 2);
}

Test(timing, inputs_for_what_a_client_does_not_own_are_dropped) {
    start((wire_quality){0}, false);
    pair_run(10);
    REFUSED(
        guest,
        weft_net_client_set_input(client, &(weft_message){guest->steers, .target = local(runner)}),
        ACCESS, "does not own");
    // The client does not hear that another has it now.
    down.quality.loss = 100;
    OK(weft_net_server_join(server, 1));
    OK(weft_net_server_set_owned(server, 1, hero, true));
    pair_run(3);
    float before = true_x();
    pair_run(20);
    cr_assert(true_x() == before && server_info().inputs_dropped >= 20);
}

Test(timing, an_input_that_is_not_finite_is_dropped) {
    start((wire_quality){0}, false);
    steering_ends = 0;
    pair_run(5);
    OK(weft_net_client_set_input(
        client, &(weft_message){guest->steers, &(Steer){.dx = NAN}, .target = local(hero)}));
    pair_run(5);
    cr_assert(true_x() == 0 && server_info().inputs_dropped == 1);
}

static Glide looked_up[1000];

static void look_back(weft_batch *b) {
    weft_net_server_past(server, 0, runner, host->glide, &looked_up[b->tick], sizeof(Glide));
}

static void start_looking(uint32_t past_ticks) {
    server_desc.past_ticks = past_ticks;
    start((wire_quality){.delay = 4, .jitter = 2}, false);
    weft_system_add(host->world,
                    &(weft_system_desc){"hit", .once = look_back, .phase = WEFT_PHASE_FIXED});
    pair_change = run;
    pair_run(200);
}

Test(timing, the_server_sees_the_past_as_the_client_showed_it) {
    start_looking(40);
    for (int tick = 80; tick <= 200; tick++) {
        cr_assert(looked_up[tick].at == shown[tick].at && looked_up[tick].lap == shown[tick].lap,
                  "%d: %g %g", tick, looked_up[tick].at, shown[tick].at);
        cr_assert(fabsf(looked_up[tick].angle - shown[tick].angle) < 1e-3f &&
                  shown[tick].at < (float)tick - 14);
    }
    Glide glide;
    cr_assert_eq(weft_net_server_past(server, 0, hero, host->glide, &glide, 0), WEFT_ERROR_MISSING);
    cr_assert_eq(weft_net_server_past(server, 0, spawn_at(99, 0), host->position, &glide, 0),
                 WEFT_ERROR_MISSING);
}

Test(timing, the_past_reaches_no_further_than_the_server_allows) {
    start_looking(5);
    for (int tick = 80; tick <= 200; tick++) cr_assert_eq(looked_up[tick].at, (float)(tick - 5));
}
