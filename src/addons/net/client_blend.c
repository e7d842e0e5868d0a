// Shows others as they were a few ticks ago, between two of their states.
#include "client.h"

// The frame, with a fraction, at which the server's tick was `tick`.
static double frame_at(const weft_net_client *client, double tick) {
    const wn_seen_frame *later = &client->frames[client->frame % WN_FRAMES];
    for (uint32_t back = 1; back < WN_MIN(client->frame, WN_FRAMES) && (double)later->tick > tick;
         back++) {
        const wn_seen_frame *seen = &client->frames[(client->frame - back) % WN_FRAMES];
        if (seen->frame != client->frame - back) continue;
        if (seen->tick > later->tick) break; // the server's clock was set back
        if ((double)seen->tick <= tick)
            return seen->frame + (later->frame - seen->frame) * (tick - (double)seen->tick) /
                                     (double)(later->tick - seen->tick);
        later = seen;
    }
    return later->frame;
}

void wn_advance_view(weft_net_client *client, double ticks) {
    // Of the error, for each tick. Packets that come unevenly then hardly change the view's speed.
    const double correction = 0.05;
    double newest = (double)client->info.tick, delay = client->desc.delay_ticks;
    double wanted = newest - delay, view = client->info.view_tick;
    if (client->moment.frame == 0 || view > newest ||
        view + ticks < wanted - WN_MAX(delay, WN_ACK_FRAMES))
        view = wanted;
    else
        view += fmax(ticks + (wanted - view - ticks) * fmin(correction * ticks, 1), 0);
    client->info.view_tick = view = fmax(fmin(view, newest), 0);
    double lag = client->schema.interpolates ? client->frame - frame_at(client, view) : 0;
    client->moment = (wn_moment){client->frame, (uint32_t)lrint(fmax(lag, 0) * WN_MOMENT_STEPS)};
}

static weft_status show(weft_net_client *client, const wn_replica *slot, uint32_t r, double frame) {
    const wn_schema *schema = &client->schema;
    const wn_rule *rule = &schema->rules.items[r];
    const wn_history *history = &slot->history;
    uint32_t back = 0;
    while (back + 1 < history->count && wn_history_at(history, back)->frame > frame &&
           wn_received_at(slot, back + 1)->remote == slot->remote.id &&
           wn_bit(wn_received_at(slot, back + 1)->record, r))
        back++;
    uint32_t next = back - (back > 0);
    const wn_received *from = wn_received_at(slot, back), *to = wn_received_at(slot, next);
    double start = WN_MAX(wn_history_at(history, back)->frame, to->base),
           end = wn_history_at(history, next)->frame;
    uint8_t *value = client->value.items, *old = value + rule->size;
    WN_TRY(weft_get(client->world, slot->local, rule->component, old, 0));
    memcpy(value, old, rule->size);
    wn_blend(rule, wn_record_find(schema, from->record, r), wn_record_find(schema, to->record, r),
             end > start ? (frame - start) / (end - start) : 0, value);
    return memcmp(value, old, rule->size)
               ? weft_set(client->world, slot->local, rule->component, value, 0)
               : WEFT_OK;
}

weft_status wn_show_moment(weft_net_client *client) {
    const wn_schema *schema = &client->schema;
    double frame = client->moment.frame - (double)client->moment.lag / WN_MOMENT_STEPS;
    for (uint32_t r = 0; r < schema->owned; r++) {
        const wn_rule *rule = &schema->rules.items[r];
        for (uint32_t s = 1; rule->interpolated && s < client->slots.count; s++) {
            const wn_replica *slot = &client->slots.items[s];
            bool predicted = client->desc.predict && wn_bit(slot->applied.words, schema->owned);
            if (!predicted && wn_bit(slot->applied.words, r) &&
                weft_has(client->world, slot->local, rule->component))
                WN_TRY(show(client, slot, r, frame));
        }
    }
    return WEFT_OK;
}
