// A client's frame: roll back, take the server's state, predict, and show the others.
//
//   confirmed_tick           input_tick
//   ──────●──────────────────────●───●───●──▶
//     the snapshot   run again       new ticks, with new inputs
//
// The client runs far enough ahead that an input reaches the server just before its tick.
#include "client.h"

enum {
    INPUT_MARGIN = 2,    // ticks by which an input should be early; 1 is just in time
    MOST_NEW_TICKS = 16, // in one update; any before those are passed over
};

static weft_status set_clock(const weft_net_client *client, uint64_t tick) {
    double time = (double)tick * weft_world_inspect(client->world).fixed_dt;
    return weft_clock_set(client->world, &(weft_clock_desc){tick, tick, time});
}

static weft_status predict(weft_net_client *client, bool resimulating) {
    client->predicted = true;
    weft_status status = client->desc.predict(client->world, resimulating, client->desc.user);
    client->has_news |= status != WEFT_OK; // so that the next update starts over
    return status;
}

static weft_status roll_back(weft_net_client *client) {
    weft_world *world = client->world;
    uint64_t last = client->info.input_tick;
    uint64_t first =
        WN_MAX(WN_MIN(client->confirmed_tick, last), last - WN_MIN(last, WEFT_NET_MAX_TICKS_APART));
    if (client->predicted) {
        WN_TRY(weft_snapshot_restore(world, client->snapshot));
        client->predicted = false;
        client->info.rollbacks++;
    }
    WN_TRY(wn_apply(client));
    WN_TRY(weft_flush(world));
    WN_TRY(set_clock(client, first));
    WN_TRY(weft_snapshot_take(world, client->snapshot));
    client->predicted = true;
    if (client->schema.has_inputs) wn_input_forget(&client->schema, world, first + 1);
    if (first < last) {
        // Steps count as resimulated up to the furthest that the clock has been.
        WN_TRY(set_clock(client, last));
        WN_TRY(weft_snapshot_restore(world, client->snapshot));
    }
    client->has_news = false;
    for (uint64_t tick = first; tick < last; tick++) WN_TRY(predict(client, true));
    return WEFT_OK;
}

// Returns the last tick that is due. It passes over ticks if the client is far from that.
static uint64_t plan_ticks(weft_net_client *client, double ticks) {
    uint64_t server = client->info.tick, *last = &client->info.input_tick;
    // It may be one tick further ahead than it must, so that an even frame runs an even number.
    double needed = ceil(client->clock + client->offset + INPUT_MARGIN - 0.5) - (double)server;
    double even = (double)(int64_t)(*last - server) + round(ticks);
    double ahead = client->has_offset ? fmin(fmax(even, needed), needed + 1) : 0;
    uint64_t due = server + (uint64_t)fmin(fmax(ahead, 0), WEFT_NET_MAX_TICKS_APART);
    bool set_back = *last > server + WEFT_NET_MAX_TICKS_APART;
    if (set_back) {
        if (client->desc.predict && client->schema.has_inputs)
            wn_input_forget(&client->schema, client->world, UINT64_MAX);
        for (uint32_t i = 0; i < WN_INPUT_TICKS; i++) client->inputs[i].tick = 0;
    }
    uint64_t least = WN_MAX(due - WN_MIN(due, MOST_NEW_TICKS), server);
    if (set_back || *last < least) {
        *last = least;
        client->has_news = true;
    }
    return due;
}

static weft_status update(weft_net_client *client, double ticks) {
    const weft_net_client_desc *desc = &client->desc;
    uint64_t due = plan_ticks(client, ticks);
    if (client->has_news) {
        WN_TRY(desc->predict ? roll_back(client) : wn_apply(client));
        client->has_news = false;
    }
    wn_advance_view(client, ticks);
    WN_TRY(wn_show_moment(client));
    bool has_ticks = client->info.input_tick < due;
    // A rollback would take back messages that no tick has read.
    if (has_ticks || !desc->predict) WN_TRY(wn_deliver_messages(client));
    while (client->info.input_tick < due) {
        uint64_t tick = client->info.input_tick + 1;
        if (desc->give_inputs) desc->give_inputs(client, tick, desc->user);
        WN_TRY(wn_commit_inputs(client, tick));
        client->info.input_tick = tick;
        if (desc->predict) WN_TRY(predict(client, false));
    }
    return has_ticks && desc->predict ? wn_show_moment(client) : WEFT_OK;
}

weft_status weft_net_client_update(weft_net_client *client, float dt) {
    WN_TRY(wn_enter_client(client, __func__));
    WN_TRY(wn_between_steps(client->world, __func__));
    if (!(dt >= 0 && isfinite(dt)))
        return wn_fail(client->world, WEFT_ERROR_ARGUMENT, "%s: dt must be finite, and not below 0",
                       __func__);
    // After a longer pause than a stamp can tell, the next echo sets the offset anew.
    double ticks =
        fmin((double)dt / weft_world_inspect(client->world).fixed_dt, 1 << (WN_STAMP_BITS - 2));
    client->clock += ticks;
    if (client->info.state != WEFT_NET_JOINED) return WEFT_OK;
    client->busy = true;
    weft_status status = update(client, ticks);
    client->busy = false;
    return status;
}
