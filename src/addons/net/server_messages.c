// Collects the messages of replicated channels, and puts each in the streams of its audience.
//
// Those that have a place go in a grid, so that a client's cost follows what is near it.
#include "server.h"

#include <stdlib.h>

enum {
    MAX_POSTED_BYTES = 64 << 20, // between two encodings
    RUN_BYTES = 1024,            // past which an item takes no more messages
};

void wn_hear(weft_world *world, const weft_message *message, void *user) {
    const wn_source *source = user;
    weft_net_server *server = source->server;
    if (server->connections.count == 0 || server->messages_lost) return;
    wn_bytes *data = &server->posted_data;
    wn_posted posted = {message->target, (uint32_t)(source - server->sources.items), data->count};
    const wn_rule *rule = &server->schema.rules.items[posted.rule];
    for (int axis = 0; axis < 3; axis++)
        if (rule->place[axis].type)
            posted.place[axis] = (float)wn_read_real(&rule->place[axis], message->data);
    if (!rule->placed) posted.place[0] = NAN; // which a grid leaves out
    size_t total = data->count + rule->size;
    bool piled = total + server->posted.count * sizeof posted > MAX_POSTED_BYTES;
    if (piled || !WN_RESERVE(&server->memory, *data, total) ||
        !WN_PUSH(&server->memory, server->posted, posted)) {
        server->messages_lost = true;
        wn_fail(world, piled ? WEFT_ERROR_LIMIT : WEFT_ERROR_MEMORY,
                "weft-net has no room for a message of %s, so its connections have failed",
                rule->name);
        return;
    }
    if (rule->size) memcpy(data->items + data->count, message->data, rule->size);
    data->count += rule->size;
}

static bool build_places(weft_net_server *server) {
    float radius = 0;
    for (uint32_t i = 0; i < server->connections.count; i++)
        radius = fmaxf(radius, server->connections.items[i]->interest.radius);
    float cell = radius > 0 ? fmaxf(fminf(2 * radius, 1e30f), 1e-30f) : 1;
    if (!server->places || cell > 2 * server->place_cell || 2 * cell < server->place_cell) {
        weft_world_info world = weft_world_inspect(server->world);
        weft_grid_destroy(server->places);
        server->place_cell = cell;
        server->places = weft_grid_create(
            &(weft_grid_desc){cell, .allocator = world.allocator, .logger = world.logger});
    }
    const float *first = server->posted.items[0].place;
    weft_grid_input points = {.count = server->posted.count,
                              .x = first,
                              .y = first + 1,
                              .z = first + 2,
                              .stride = sizeof(wn_posted)};
    return server->places && weft_grid_begin(server->places, points.count) == WEFT_OK &&
           weft_grid_put(server->places, &points) == WEFT_OK &&
           weft_grid_build(server->places, NULL) == WEFT_OK;
}

// Whether a message may reach a client by its target, or reaches all.
static bool goes_by_target(const weft_net_server *server, const wn_posted *posted) {
    const wn_rule *rule = &server->schema.rules.items[posted->rule];
    if (rule->to == WN_ANYONE) return true;
    uint32_t place = wn_map_get(&server->tracked_of, posted->target);
    if (place == WN_NONE) return false;
    // With a place, being near the target counts for its owner alone. A dead one may have had one.
    return !rule->placed || rule->to & WEFT_NET_CHOSEN || server->tracked.items[place].owner ||
           !weft_alive(server->world, posted->target);
}

bool wn_sort_messages(weft_net_server *server) {
    for (uint32_t i = 0; server->messages_lost && i < server->connections.count; i++) {
        weft_net_info *info = &server->connections.items[i]->info;
        if (info->state == WEFT_NET_JOINED) info->state = WEFT_NET_FAILED;
    }
    server->messages_lost = server->messages_sorted = server->any_placed = false;
    server->unplaced.count = 0;
    for (uint32_t m = 0; m < server->posted.count; m++) {
        const wn_posted *posted = &server->posted.items[m];
        server->any_placed |= server->schema.rules.items[posted->rule].placed;
        if (goes_by_target(server, posted) && !WN_PUSH(&server->memory, server->unplaced, m))
            return false;
    }
    return server->messages_sorted = !server->any_placed || build_places(server);
}

static bool is_for(const wn_connection *c, const wn_posted *posted) {
    const wn_rule *rule = &c->server->schema.rules.items[posted->rule];
    if (rule->to == WN_ANYONE) return true;
    uint32_t s = wn_map_get(&c->slot_of, posted->target);
    if (s == WN_NONE) return false;
    // One that has just died counts as it last did.
    const wn_slot *slot = &c->slots.items[s];
    uint32_t standing = weft_alive(c->server->world, posted->target) ? slot->found : slot->standing;
    if (rule->placed && !(standing & WEFT_NET_OWNER)) standing &= ~(uint32_t)WEFT_NET_NEAR;
    return rule->to & standing;
}

static bool pick_near(const weft_grid_hit *hit, void *user) {
    wn_connection *c = user;
    if (WN_PUSH(&c->server->memory, c->picks, hit->point->number)) return true;
    c->picks.count = WN_NONE;
    return false;
}

// Lists the client's messages in order. One may be there twice.
static bool pick(wn_connection *c) {
    weft_net_server *server = c->server;
    c->picks.count = 0;
    for (uint32_t i = 0; i < server->unplaced.count; i++) {
        uint32_t m = server->unplaced.items[i];
        if (is_for(c, &server->posted.items[m]) && !WN_PUSH(&server->memory, c->picks, m))
            return false;
    }
    if (!server->any_placed || c->interest.radius == 0) return true;
    weft_grid_query_desc near = {.radius = c->interest.radius, .visit = pick_near, .user = c};
    memcpy(near.centre, c->interest.centre, sizeof near.centre);
    uint32_t hits = weft_grid_query(server->places, &near);
    if (c->picks.count == WN_NONE) return false;
    if (hits > 0) qsort(c->picks.items, c->picks.count, sizeof *c->picks.items, wn_compare_words);
    return true;
}

// Makes one item of the picks from `*next` on, and moves that past them. Each message is coded
// against the one before, if that has the same rule.
static weft_status stream_run(wn_connection *c, uint32_t *next) {
    weft_net_server *server = c->server;
    size_t most = server->schema.message_words, taken = c->messages_taken;
    size_t room =
        2 * most * sizeof(uint32_t) + RUN_BYTES + (most + 2) * WN_NUMBER_BITS / 8 + WN_WRITE_SLACK;
    if (!WN_RESERVE(&server->memory, c->scratch, room)) return WEFT_ERROR_MEMORY;
    uint32_t *words = (void *)c->scratch.items, *last = words + most, last_rule = WN_NONE;
    uint8_t *start = (uint8_t *)(last + most);
    wn_writer w = {start};
    wn_put(&w, WN_ITEM_MESSAGES, WN_ITEM_KIND_BITS);
    for (; *next < c->picks.count && w.at < start + RUN_BYTES; ++*next) {
        uint32_t m = c->picks.items[*next];
        if (m < taken) continue;
        taken = m + 1;
        const wn_posted *posted = &server->posted.items[m];
        const wn_rule *rule = &server->schema.rules.items[posted->rule];
        memcpy(words, &posted->target, sizeof posted->target);
        if (rule->size) wn_pack(rule, server->posted_data.items + posted->offset, words + 2);
        wn_put(&w, 1, 1);
        wn_put_change(&w, last_rule, posted->rule);
        for (uint32_t i = 0; i < 2 + rule->words; i++) {
            wn_put_change(&w, posted->rule == last_rule ? last[i] : 0, words[i]);
            last[i] = words[i];
        }
        last_rule = posted->rule;
    }
    if (last_rule == WN_NONE) return WEFT_OK;
    wn_put(&w, 0, 1);
    WN_TRY(wn_sender_add(&server->memory, &c->stream, start, (size_t)(wn_finish(&w) - start)));
    c->messages_taken = (uint32_t)taken;
    return WEFT_OK;
}

void wn_stream_messages(wn_connection *c) {
    const weft_net_server *server = c->server;
    if (!server->messages_sorted || c->messages_taken == server->posted.count) return;
    weft_status status = pick(c) ? WEFT_OK : WEFT_ERROR_MEMORY;
    for (uint32_t next = 0; !status && next < c->picks.count;) status = stream_run(c, &next);
    if (status == WEFT_ERROR_LIMIT)
        c->info.state = WEFT_NET_FAILED;
    else if (status)
        wn_note_failure(c, status);
    else
        c->messages_taken = server->posted.count;
}

void wn_forget_messages(weft_net_server *server) {
    for (uint32_t i = 0; i < server->connections.count; i++) {
        const wn_connection *c = server->connections.items[i];
        if (c->info.state == WEFT_NET_JOINED && c->messages_taken < server->posted.count) return;
    }
    for (uint32_t i = 0; i < server->connections.count; i++)
        server->connections.items[i]->messages_taken = 0;
    server->posted.count = server->posted_data.count = 0;
}
