// Looks up a value as a client showed it, in the states that the server keeps for baselines.
#include "server.h"

// With no word from the client for this tick, it is taken to have gone on as it was.
static wn_moment moment_of(const wn_connection *c, uint64_t tick) {
    for (uint32_t back = 0; back <= WEFT_NET_MAX_TICKS_APART && back < tick; back++) {
        if (c->moments[(tick - back) % WN_FRAMES].tick != tick - back) continue;
        wn_moment moment = c->moments[(tick - back) % WN_FRAMES].moment;
        moment.frame = WN_MIN(moment.frame, c->server->frame) + back;
        return moment;
    }
    return (wn_moment){c->server->frame};
}

// The section in `frame`, or if it had none then, in the first later frame that has.
static const uint32_t *section_in(const wn_schema *schema, const wn_history *history,
                                  uint32_t frame, uint32_t rule) {
    uint32_t back = WN_MIN(wn_history_find(history, frame), history->count - 1U);
    while (!wn_bit(wn_history_at(history, back)->words, rule)) back--;
    return wn_record_find(schema, wn_history_at(history, back)->words, rule);
}

weft_status weft_net_server_past(const weft_net_server *server, uint32_t client, weft_entity entity,
                                 weft_component component, void *out, size_t size) {
    wn_connection *c;
    WN_TRY(wn_connection_of(server, client, __func__, &c));
    if (!out) return wn_null(server->world, __func__, "out");
    const wn_schema *schema = &server->schema;
    uint32_t r = 0;
    while (r < schema->owned && (schema->rules.items[r].component.id != component.id ||
                                 schema->rules.items[r].kind > WN_SPLIT))
        r++;
    const wn_rule *rule = &schema->rules.items[r];
    if (r == schema->owned)
        return wn_fail(server->world, WEFT_ERROR_TYPE,
                       "%s: give a plain, split or shared component that has a rule", __func__);
    if (size && size != rule->size)
        return wn_fail(server->world, WEFT_ERROR_TYPE, "%s: %s has %u bytes, not %zu", __func__,
                       rule->name, rule->size, size);

    uint32_t s = wn_map_get(&c->slot_of, entity);
    const wn_slot *slot = s == WN_NONE ? NULL : &c->slots.items[s];
    if (!slot || !(slot->shown & rule->to)) return WEFT_ERROR_MISSING;
    const wn_history *history = &server->tracked.items[slot->tracked].history;
    if (!wn_bit(wn_history_at(history, 0)->words, r)) return WEFT_ERROR_MISSING;

    wn_moment moment = moment_of(c, wn_tick_of(schema, server->world));
    uint32_t oldest = WN_MAX(server->past_frame, slot->entered);
    uint32_t frame = WN_MAX(WN_MIN(moment.frame, server->frame), oldest);
    wn_unpack(rule, section_in(schema, history, frame, r), out, (wn_translator){0});
    if (!rule->interpolated) return WEFT_OK;
    uint64_t steps = (uint64_t)frame * WN_MOMENT_STEPS;
    steps -= WN_MIN(moment.lag, steps - (uint64_t)oldest * WN_MOMENT_STEPS);
    frame = (uint32_t)(steps / WN_MOMENT_STEPS);
    wn_blend(rule, section_in(schema, history, frame, r), section_in(schema, history, frame + 1, r),
             (double)(steps % WN_MOMENT_STEPS) / WN_MOMENT_STEPS, out);
    return WEFT_OK;
}
