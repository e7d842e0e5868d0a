// A step, and the exchanges that it and its systems make.
#include "records.h"

#include <math.h>

void wc_land(weft_cluster *c) {
    if (!c->in_flight) return;
    wc_mail_wait(c);
    wc_receive(c, c->in_flight == WEFT_EXCHANGE_COPIES);
    c->in_flight = 0;
}

static void begin(weft_cluster *c, weft_exchange exchange) {
    if (!wc_routes_deliver(c) || exchange == WEFT_EXCHANGE_ROUTES) return;
    wc_copies_destroy(c);
    if (exchange == WEFT_EXCHANGE_AGENTS) {
        wc_agents_post(c);
    } else {
        if (!wc_agents_move(c)) return;
        wc_copies_post(c);
        wc_halos_post(c);
    }
    if (wc_mail_start(c)) c->in_flight = exchange;
}

weft_status weft_cluster_begin(weft_cluster *c, weft_exchange exchange) {
    if (!wc_enter(c, __func__, WC_WHOLE)) return wc_refusal(c);
    wc_sign(c, &exchange, sizeof exchange);
    if (exchange < WEFT_EXCHANGE_ROUTES || exchange > WEFT_EXCHANGE_COPIES)
        wc_fail(c, WEFT_ERROR_ARGUMENT, "%d is not a weft_exchange", (int)exchange);
    if (wc_agree(c)) {
        c->changing = true;
        begin(c, exchange);
    }
    return wc_leave(c);
}

weft_status weft_cluster_end(weft_cluster *c) {
    if (!wc_enter(c, __func__, 0)) return wc_refusal(c);
    if (!c->stepping) return wc_leave(c);
    // To agree here would make every rank wait for the slowest once more in each step.
    wc_count_time(c);
    return c->failure.status;
}

static void balance(weft_cluster *c) {
    wc_copies_destroy(c);
    weft_box owned = c->info.owned, held = c->info.held;
    if (c->info.ranks == 1 || !wc_routes_deliver(c) || !wc_borders_balance(c)) return;
    wc_borders_apply(c);
    wc_lattices_post(c, owned, held);
    wc_lattices_reset(c);
    wc_agents_move(c);
}

weft_status weft_cluster_balance(weft_cluster *c) {
    if (!wc_enter(c, __func__, WC_BETWEEN_STEPS | WC_WHOLE)) return wc_refusal(c);
    if (wc_agree(c)) {
        c->changing = true;
        balance(c);
    }
    return wc_leave(c);
}

static bool is_due(uint32_t every, uint64_t step) {
    return every > 0 && step % every == 0;
}

/// A checkpoint has the time toward the next tick only as a float. So every step rounds it to that,
/// and a run that is resumed ticks when one that went straight on does.
static void round_clock(weft_cluster *c) {
    weft_world_info now = weft_world_inspect(c->world);
    weft_clock_desc clock = {now.step, now.tick, now.time, fminf(now.alpha, 1 - 0x1p-24f)};
    if (wc_ok(c)) wc_check(c, weft_clock_set(c->world, &clock), "setting the clock");
}

static void run_systems(weft_cluster *c, float dt) {
    weft_cluster_totals *totals = &c->info.totals;
    wc_count_time(c);
    double start = MPI_Wtime(), others = totals->exchanging + totals->waiting;
    c->stepping = true;
    weft_status status = weft_step(c->world, dt);
    c->stepping = false;
    totals->computing += MPI_Wtime() - start - (totals->exchanging + totals->waiting - others);
    wc_enter(c, "weft_cluster_step", 0);
    wc_check(c, status, "the step");
    round_clock(c);
}

weft_status weft_cluster_step(weft_cluster *c, float dt) {
    if (!wc_enter(c, __func__, WC_BETWEEN_STEPS | WC_WHOLE)) return wc_refusal(c);
    uint64_t done = weft_world_inspect(c->world).step;
    wc_sign(c, &dt, sizeof dt);
    wc_sign(c, &done, sizeof done);
    if (!(dt >= 0 && dt <= __FLT_MAX__))
        wc_fail(c, WEFT_ERROR_ARGUMENT, "dt is %g: give zero or more", dt);
    if (!wc_agree(c)) return wc_leave(c);
    c->changing = true;
    uint32_t every = c->desc.balance_every;
    if (every && (!c->balanced || (is_due(every, done) && wc_is_uneven(c)))) balance(c);
    if (!c->desc.manual_copies) begin(c, WEFT_EXCHANGE_COPIES);
    wc_land(c);
    // A rank that alone has failed must still make the calls that its systems make.
    if (!c->agreed) run_systems(c, dt);
    wc_routes_deliver(c);
    wc_copies_destroy(c);
    if (is_due(c->desc.check_keys_every, done + 1)) wc_check_keys(c);
    return wc_leave(c);
}
