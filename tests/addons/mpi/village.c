// Villagers jump about, dig the soil, and write to each other. Their letters are read a step later,
// so a checkpoint has some that are unread.
#include "team.h"

enum { KEY, SPOT, PURSE, LETTERS, TAX };

typedef struct routes {
    weft_route *post, *dig;
    weft_domain domain;
} routes;

static void live(weft_batch *b) {
    const routes *r = b->user;
    const uint64_t *keys = WEFT_CONST_COLUMN(b, uint64_t, KEY);
    Spot *spots = WEFT_COLUMN(b, Spot, SPOT);
    Purse *purses = WEFT_COLUMN(b, Purse, PURSE);
    uint64_t friends[WEFT_CHUNK_ROWS], cells[WEFT_CHUNK_ROWS];
    float gifts[WEFT_CHUNK_ROWS];
    for (uint32_t i = 0; i < b->count; i++) {
        weft_buffer letters = weft_batch_buffer(b, LETTERS, i, sizeof(float));
        for (uint32_t k = 0; k < letters.count; k++)
            purses[i].savings[1] = purses[i].savings[1] / 2 + ((float *)letters.data)[k];
        weft_buffer_resize(&letters, 0);
        purses[i].coins += (uint8_t)*WEFT_CONST_SINGLETON(b, uint32_t, TAX);
        spots[i].x = (float)pick(keys[i], b->step, 0, VILLAGE_SIDE);
        friends[i] = 1 + pick(keys[i], b->step, 1, VILLAGERS);
        cells[i] = weft_domain_cell(&r->domain, (int64_t)spots[i].x + 1, (int64_t)spots[i].y, 0);
        gifts[i] = 1.0f / (float)keys[i];
    }
    weft_route_send(r->post, b, &(weft_route_items){b->count, keys, friends, gifts});
    weft_route_send(r->dig, b, &(weft_route_items){b->count, keys, cells, gifts});
}

bool village_open(village *v, const team *t, uint32_t balance_every) {
    site *s = &v->site;
    site_open(s, t, WEFT_KIND_PLAIN);
    weft_world *w = s->world;
    v->purse = WEFT_COMPONENT(
        w, Purse, .enableable = true,
        .fields = {WEFT_FIELD(Purse, coins, WEFT_U8), WEFT_FIELD(Purse, savings, WEFT_F64)});
    v->letters =
        weft_component_add(w, &(weft_component_desc){"Letters", 4, .kind = WEFT_KIND_BUFFER,
                                                     .fields = {{"gift", WEFT_F32}}});
    v->soil =
        weft_component_add(w, &(weft_component_desc){"Soil", 4, .fields = {{"dug", WEFT_F32}}});
    v->tax =
        weft_component_add(w, &(weft_component_desc){"Tax", 4, .fields = {{"rate", WEFT_U32}}});
    if (!site_join(s, (weft_cluster_desc){.domain = {{VILLAGE_SIDE, VILLAGE_SIDE}, .wraps = {true}},
                                          .reach = 1,
                                          .copied = {v->purse},
                                          .lattices = {{v->soil, true}},
                                          .singletons = {v->tax},
                                          .balance_every = balance_every}))
        return false;
    routes *r = malloc(sizeof *r);
    CHECK(r);
    *r = (routes){weft_route_add(s->cluster, &(weft_route_desc){WEFT_ROUTE_MESSAGE, v->letters}),
                  weft_route_add(s->cluster, &(weft_route_desc){WEFT_ROUTE_SCATTER, v->soil, "dug",
                                                                .to_cells = true}),
                  weft_cluster_inspect(s->cluster).domain};
    weft_system_desc living = {.terms = {WEFT_READ(s->key), WEFT_WRITE(s->position),
                                         WEFT_WRITE(v->purse), WEFT_WRITE(v->letters),
                                         WEFT_READ_SINGLETON(v->tax), WEFT_WRITE_MEMORY(r->post),
                                         WEFT_WRITE_MEMORY(r->dig)},
                               .each = live,
                               .user = r,
                               .batch_rows = 16,
                               .release = free};
    CHECK(weft_system_add(w, &living).id);
    return true;
}

void village_populate(village *v) {
    site *s = &v->site;
    CHECK_OK(weft_singleton_set(s->world, v->tax, &(uint32_t){3}, 0));
    for (uint64_t key = 1 + s->team->rank; key <= VILLAGERS; key += s->team->ranks) {
        Spot spot = {0, (float)pick(key, 0, 0, VILLAGE_SIDE / 2)};
        Purse purse;
        memset(&purse, (int)s->team->rank, sizeof purse); // the padding must not count
        purse.coins = 0;
        purse.savings[0] = purse.savings[1] = (double)key;
        CHECK(WEFT_CREATE(s->world, {s->key, &key}, {s->position, &spot}, {v->purse, &purse},
                          {v->letters})
                  .id);
    }
}

void village_run(village *v, int steps) {
    while (steps-- > 0) CHECK_OK(weft_cluster_step(v->site.cluster, 0.01f));
}
