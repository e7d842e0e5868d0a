// Messages, scatters and claims among agents that jump, breed and die, against plain loops over one
// array in the order of keys.
#include "team.h"

#include <math.h>

enum { START = 150, MOST = 400, SIDE = 12, CELLS = SIDE * SIDE, STEPS = 5 };
enum { SPOT_X, SPOT_Y, FRIEND, CELL, PRIORITY, FATE };
enum { MESSAGES, GIFTS, LEAST, DIGS, BEDS, PRIZES, ROUTES };

typedef struct Person {
    uint64_t friend_key; ///< A reference, which must survive the moves of both.
    uint64_t heard;      ///< A mixture of all its messages, in order.
    float gifts;
    int16_t least;
    uint32_t bed[2], prize;
} Person;

typedef struct town {
    site site;
    weft_component person, inbox, ground;
    weft_route *routes[ROUTES];
} town;

static float gift_of(uint64_t key) {
    return ldexpf(1 + (float)(key % 1000) / 7, (int)(key % 20)); // so that the order of a sum shows
}

static int16_t bid_of(uint64_t key, uint64_t step) {
    return (int16_t)(pick(key, step, PRIORITY, 2000) - 1000);
}

static uint64_t cell_of(uint64_t key, uint64_t step) {
    return key % 5 ? pick(key, step, CELL, 20) * 7 : WEFT_NO_GLOBAL_CELL;
}

static Person first_person(uint64_t key) {
    return (Person){.friend_key = pick(key, 0, FRIEND, START / 4)}; // zero is nobody
}

static void send(weft_batch *b) {
    const town *t = b->user;
    const uint64_t *keys = WEFT_CONST_COLUMN(b, uint64_t, 0);
    Spot *spots = WEFT_COLUMN(b, Spot, 1);
    const Person *people = WEFT_CONST_COLUMN(b, Person, 2);
    uint64_t friends[MOST], cells[MOST], second[MOST];
    uint32_t priorities[MOST], n = b->count;
    float gifts[MOST];
    int16_t bids[MOST];
    for (uint32_t i = 0; i < n; i++) {
        spots[i] = (Spot){(float)pick(keys[i], b->step, SPOT_X, SIDE),
                          (float)pick(keys[i], b->step, SPOT_Y, SIDE)};
        friends[i] = people[i].friend_key;
        cells[i] = cell_of(keys[i], b->step);
        second[i] = keys[i] / 2;
        priorities[i] = pick(keys[i], b->step, PRIORITY, 3);
        gifts[i] = gift_of(keys[i]);
        bids[i] = bid_of(keys[i], b->step);
    }
    weft_route_send(t->routes[MESSAGES], b, &(weft_route_items){n, keys, friends, keys, 8});
    weft_route_send(t->routes[MESSAGES], b, &(weft_route_items){n, keys, friends, second, 8});
    weft_route_send(t->routes[GIFTS], b, &(weft_route_items){n, keys, friends, gifts});
    weft_route_send(t->routes[LEAST], b, &(weft_route_items){n, keys, friends, bids});
    weft_route_send(t->routes[DIGS], b, &(weft_route_items){n, keys, cells, gifts});
    weft_route_send(t->routes[BEDS], b, &(weft_route_items){n, keys, cells, priorities});
    weft_route_send(t->routes[PRIZES], b, &(weft_route_items){n, keys, friends});
}

static void deliver(weft_batch *b) {
    weft_cluster *cluster = ((town *)b->user)->site.cluster;
    weft_cluster_begin(cluster, WEFT_EXCHANGE_AGENTS);
    weft_cluster_end(cluster);
}

static void live(weft_batch *b) {
    const uint64_t *keys = WEFT_CONST_COLUMN(b, uint64_t, 0);
    Person *people = WEFT_COLUMN(b, Person, 1);
    bool dies[MOST], breeds[MOST];
    for (uint32_t i = 0; i < b->count; i++) {
        weft_buffer inbox = weft_batch_buffer(b, 2, i, 8);
        for (uint32_t k = 0; k < inbox.count; k++)
            people[i].heard = people[i].heard * 31 + ((uint64_t *)inbox.data)[k];
        weft_buffer_resize(&inbox, 0);
        dies[i] = pick(keys[i], b->step, FATE, 10) == 0;
        breeds[i] = people[i].bed[0] == 0;
    }
    weft_batch_deaths(b, 3, dies);
    uint32_t count = weft_batch_births(b, 4, &(weft_births_desc){.breeds = breeds});
    uint64_t *young = count ? WEFT_NEWBORN(b, uint64_t, 0) : NULL;
    Person *persons = count ? WEFT_NEWBORN(b, Person, 1) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        persons[i].friend_key = young[i];
        young[i] = weft_child_key(young[i], b->step, 0);
    }
}

static void open_town(town *t, const team *on) {
    site *s = &t->site;
    site_open(s, on, WEFT_KIND_PLAIN);
    weft_world *w = s->world;
    t->person = WEFT_COMPONENT(
        w, Person, .kind = WEFT_KIND_PLAIN,
        .fields = {WEFT_FIELD(Person, friend_key, WEFT_U64), WEFT_FIELD(Person, heard, WEFT_U64),
                   WEFT_FIELD(Person, gifts, WEFT_F32), WEFT_FIELD(Person, least, WEFT_I16),
                   WEFT_FIELD(Person, bed, WEFT_U32), WEFT_FIELD(Person, prize, WEFT_U32)});
    t->inbox = weft_component_add(w, &(weft_component_desc){"Inbox", 8, .kind = WEFT_KIND_BUFFER});
    t->ground =
        weft_component_add(w, &(weft_component_desc){"Ground", 4, .fields = {{"dug", WEFT_F32}}});
    CHECK(site_join(s, (weft_cluster_desc){.domain = {{SIDE, SIDE}},
                                           .lattices = {{t->ground}},
                                           .balance_every = 2,
                                           .check_keys_every = 2}));
    const weft_route_desc routes[ROUTES] = {
        [MESSAGES] = {WEFT_ROUTE_MESSAGE, t->inbox},
        [GIFTS] = {WEFT_ROUTE_SCATTER, t->person, "gifts"},
        [LEAST] = {WEFT_ROUTE_SCATTER, t->person, "least", WEFT_COMBINE_MIN},
        [DIGS] = {WEFT_ROUTE_SCATTER, t->ground, "dug", .to_cells = true},
        [BEDS] = {WEFT_ROUTE_CLAIM, t->person, "bed", .to_cells = true},
        [PRIZES] = {WEFT_ROUTE_CLAIM, t->person, "prize"}};
    weft_system_desc systems[] = {
        {"send",
         {WEFT_READ(s->key), WEFT_WRITE(s->position), WEFT_READ(t->person)},
         .each = send,
         .batch_rows = 8},
        {"deliver", .exclusive = deliver},
        {"live",
         {WEFT_READ(s->key), WEFT_WRITE(t->person), WEFT_WRITE(t->inbox), WEFT_DEATHS, WEFT_BIRTHS},
         .each = live}};
    for (int r = 0; r < ROUTES; r++) {
        t->routes[r] = weft_route_add(s->cluster, &routes[r]);
        CHECK(t->routes[r]);
        systems[0].terms[3 + r] = WEFT_WRITE_MEMORY(t->routes[r]);
    }
    for (int i = 0; i < 3; i++) {
        systems[i].user = t;
        CHECK(weft_system_add(w, &systems[i]).id);
    }
}

typedef struct plain_town {
    struct resident {
        uint64_t key;
        Person is;
    } all[MOST];
    uint32_t count;
    float ground[CELLS];
    int64_t dropped;
} plain_town;

static int by_key(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void claim_plainly(plain_town *p, struct resident *r, uint64_t step) {
    uint64_t cell = cell_of(r->key, step);
    uint32_t priority = pick(r->key, step, PRIORITY, 3);
    r->is.bed[0] = cell == WEFT_NO_GLOBAL_CELL ? WEFT_NO_RANK : 0;
    r->is.bed[1] = 0;
    r->is.prize = r->is.friend_key ? 0 : WEFT_NO_RANK;
    for (const struct resident *o = p->all; o < p->all + p->count; o++) {
        uint32_t other = pick(o->key, step, PRIORITY, 3);
        r->is.prize += r->is.friend_key && o->is.friend_key == r->is.friend_key && o < r;
        if (cell == WEFT_NO_GLOBAL_CELL || cell_of(o->key, step) != cell) continue;
        r->is.bed[0] += other < priority || (other == priority && o < r);
        r->is.bed[1]++;
    }
}

static void step_plainly(plain_town *p, uint64_t step) {
    for (struct resident *r = p->all; r < p->all + p->count; r++) {
        struct resident *to = bsearch(&r->is.friend_key, p->all, p->count, sizeof *r, by_key);
        if (to) {
            to->is.heard = (to->is.heard * 31 + r->key) * 31 + r->key / 2;
            to->is.gifts += gift_of(r->key);
            if (bid_of(r->key, step) < to->is.least) to->is.least = bid_of(r->key, step);
        }
        if (!to && r->is.friend_key) p->dropped += 4;
        if (cell_of(r->key, step) < CELLS) p->ground[cell_of(r->key, step)] += gift_of(r->key);
        claim_plainly(p, r, step);
    }
    plain_town before = *p;
    p->count = 0;
    for (const struct resident *r = before.all; r < before.all + before.count; r++) {
        if (pick(r->key, step, FATE, 10) != 0) p->all[p->count++] = *r;
        if (r->is.bed[0] != 0) continue;
        p->all[p->count] = (struct resident){weft_child_key(r->key, step, 0), r->is};
        p->all[p->count++].is.friend_key = r->key;
    }
    qsort(p->all, p->count, sizeof *p->all, by_key);
}

static void check_town(town *t, const plain_town *p) {
    site *s = &t->site;
    weft_cluster_info info = weft_cluster_inspect(s->cluster);
    int64_t totals[] = {0, (int64_t)info.totals.dropped};
    for (const struct resident *r = p->all; r < p->all + p->count; r++) {
        const Person *is = weft_peek(s->world, site_find(s, r->key), t->person);
        if (!is) continue;
        totals[0]++;
        CHECK(is->heard == r->is.heard && is->gifts == r->is.gifts && is->least == r->is.least);
        CHECK(is->bed[0] == r->is.bed[0] && is->bed[1] == r->is.bed[1] && is->prize == r->is.prize);
    }
    weft_cells ground;
    CHECK_OK(weft_lattice_open(s->world, t->ground, 4, false, &ground));
    for (int i = 0; i < CELLS; i++) {
        uint32_t cell = weft_held_cell(&info, i % SIDE, i / SIDE, 0);
        CHECK(cell == WEFT_NO_CELL || ((const float *)ground.values)[cell] == p->ground[i]);
    }
    CHECK_OK(weft_cluster_add_up(s->cluster, totals, 2));
    CHECK(totals[0] == p->count && site_count(s) == p->count);
    CHECK(totals[1] == p->dropped && p->dropped > 0);
}

static void routes_give_what_plain_loops_in_the_order_of_keys_give(const team *on) {
    town t;
    plain_town plain = {.count = START};
    open_town(&t, on);
    for (uint64_t key = 1; key <= START; key++) {
        Person person = first_person(key);
        plain.all[key - 1] = (struct resident){key, person};
        if (key % on->ranks == on->rank)
            WEFT_CREATE(t.site.world, {t.site.key, &key}, {t.site.position}, {t.person, &person},
                        {t.inbox});
    }
    for (uint64_t step = 1; step <= STEPS; step++) {
        CHECK_OK(weft_cluster_step(t.site.cluster, 1));
        step_plainly(&plain, step);
    }
    check_town(&t, &plain);
    site_close(&t.site);
}

const test route_tests[] = {
    TEST(routes_give_what_plain_loops_in_the_order_of_keys_give, 1, 2, 5),
    {0},
};
