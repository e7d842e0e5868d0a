// Seeded changes of every kind to a server's game.
#include "churn.h"

#include "support/stress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t below(churn *c, uint32_t bound) {
    return stress_below(&c->random, bound);
}

// Small as often as large.
static uint64_t any_bits(churn *c) {
    uint64_t bits = stress_random(&c->random);
    bits >>= below(c, 64);
    return below(c, 2) ? bits : 0 - bits;
}

weft_entity churn_pick(churn *c) {
    return c->entities[below(c, CHURN_ENTITIES)];
}

float churn_coordinate(churn *c) {
    return (float)below(c, 1000 * CHURN_SIDE) / 1000;
}

static void set_beacon(churn *c, weft_entity e) {
    uint64_t words[sizeof(Beacon) / sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = any_bits(c);
    Beacon beacon;
    memcpy(&beacon, words, sizeof beacon);
    beacon.flag = below(c, 2);
    WEFT_SET(c->game->world, e, c->game->beacon, &beacon);
}

static void set_items(churn *c, weft_entity e) {
    weft_add(c->game->world, e, c->game->items);
    weft_buffer buffer = weft_buffer_edit(c->game->world, e, c->game->items, sizeof(Item));
    uint32_t kept = buffer.count, count = below(c, below(c, 6) ? 5 : c->most_items + 1);
    weft_buffer_resize(&buffer, count);
    for (uint32_t i = 0; i < count; i++) {
        if (i < kept && below(c, 4)) continue;
        ((Item *)buffer.data)[i].maker = churn_pick(c);
        ((Item *)buffer.data)[i].count = (int64_t)any_bits(c);
    }
}

static void set_parent(churn *c, weft_entity e, weft_entity parent) {
    for (weft_entity above = parent; above.id;) {
        if (above.id == e.id) return;
        const weft_parent *next = weft_peek(c->game->world, above, WEFT_PARENT);
        above = next ? next->entity : WEFT_NO_ENTITY;
    }
    weft_set_parent(c->game->world, e, parent);
}

static void post_note(churn *c, weft_entity e) {
    game *g = c->game;
    if (c->serial + 1 == GAME_HEARD) return;
    Note *note = &c->notes[++c->serial];
    note->serial = c->serial;
    for (int axis = 0; axis < 2; axis++) note->at[axis] = churn_coordinate(c);
    uint32_t kind = below(c, 3);
    weft_send(g->world, &(weft_message){(weft_channel[]){g->news, g->bangs, g->whispers}[kind],
                                        note, .target = kind == 2 ? e : WEFT_NO_ENTITY});
}

static void change(churn *c, weft_entity e, weft_entity other) {
    game *g = c->game;
    weft_world *w = g->world;
    const weft_component removable[] = {g->position, g->glide,  g->spin,   g->team,
                                        g->shield,   g->aim,    g->items,  g->secret,
                                        g->rumour,   g->beacon, g->frozen, WEFT_DISABLED};
    const weft_link links[] = {g->knows, g->married, g->holds};
    const float odd[] = {NAN, INFINITY, -0.0f, 1e-40f, 3.25f, -1e30f};
    float real = churn_coordinate(c) - 50;
    uint32_t whole = (uint32_t)any_bits(c), pick = below(c, 60);
    // clang-format off
    switch (below(c, 28)) {
    case 0: weft_destroy(w, e); break;
    case 1: WEFT_SET(w, e, g->position, &(Position){real + 50, (float)pick}); break;
    case 2: WEFT_SET(w, e, g->glide, &(Glide){real, (float)pick * 6, whole}); break;
    case 3: WEFT_SET(w, e, g->spin, &(Spin){real * 1e9, {real, odd[pick % 6]}}); break;
    case 4: WEFT_SET(w, e, g->team, &(Team){pick % 3}); break;
    case 5: WEFT_SET(w, e, g->shield, &(Shield){real, whole}); break;
    case 6: WEFT_SET(w, e, g->aim, &(Aim){other}); break;
    case 7: set_items(c, e); break;
    case 8: WEFT_SET(w, e, g->secret, &(Secret){whole}); break;
    case 9: WEFT_SET(w, e, g->rumour, &(Rumour){(int32_t)whole}); break;
    case 10: if (pick % 2) set_beacon(c, e); break;
    case 11: weft_add(w, e, pick % 4 ? g->frozen : WEFT_DISABLED); break;
    case 12: if (weft_has(w, e, g->frozen)) weft_enable(w, e, g->frozen, pick % 2); break;
    case 13: if (weft_has(w, e, g->shield)) weft_enable(w, e, g->shield, pick % 2); break;
    case 14: weft_singleton_set(w, g->weather, &(Weather){other, whole}, 0); break;
    case 15: case 16: weft_set_link(w, e, g->knows, other, &real, 0); break;
    case 17: weft_set_link(w, e, pick % 3 ? g->married : g->holds, other, NULL, 0); break;
    case 18: weft_remove_link(w, e, links[pick % 3], WEFT_NO_ENTITY); break;
    case 19: set_parent(c, e, other); break;
    case 20: set_parent(c, e, pick % 2 && weft_alive(w, c->entities[0]) ? c->entities[0] : WEFT_NO_ENTITY); break;
    case 21: g->choices[pick % GAME_CLIENTS][whole % GAME_CHOICES] = e; break;
    case 22: case 23: case 24: post_note(c, e); break;
    default: weft_remove(w, e, removable[pick % 12]);
    }
    // clang-format on
}

void churn_world(churn *c, uint32_t count) {
    game *g = c->game;
    for (uint32_t i = 0; i < CHURN_ENTITIES; i++) {
        if (!weft_alive(g->world, c->entities[i])) {
            float x = churn_coordinate(c), y = churn_coordinate(c);
            c->entities[i] = WEFT_CREATE(g->world, {g->position, &(Position){x, y}});
        }
        Position *position = below(c, 3) ? NULL : weft_edit(g->world, c->entities[i], g->position);
        Glide *glide = weft_edit(g->world, c->entities[i], g->glide);
        if (glide) glide->lap += 1000;
        if (position) position->y += (float)below(c, 2000) / 1000 - 1;
    }
    while (count-- > 0) {
        weft_entity e = churn_pick(c), other = churn_pick(c);
        if (weft_alive(g->world, e) && weft_alive(g->world, other)) change(c, e, other);
    }
}
