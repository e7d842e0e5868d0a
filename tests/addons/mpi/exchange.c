// Agents that move, their copies, and lattices, against what their keys say they should be.
#include "team.h"

#include "addons/mpi/cluster.h"

#include <math.h>
#include <weft/link.h>

enum { AGENTS = 600 };

/// A value that owns memory.
typedef struct Title {
    char *text;
} Title;

static bool copy_title(void *to, const void *from, void *user) {
    (void)user;
    const char *text = ((const Title *)from)->text;
    ((Title *)to)->text = text ? strdup(text) : NULL;
    return true;
}

static void destroy_title(void *value, void *user) {
    (void)user;
    free(((Title *)value)->text);
}

static bool save_title(const void *value, const weft_writer *out, void *user) {
    (void)user;
    const char *text = ((const Title *)value)->text;
    return out->write(text, strlen(text), out->user);
}

static bool load_title(void *value, const void *data, size_t size, void *user) {
    (void)user;
    ((Title *)value)->text = strndup(data, size);
    return true;
}

typedef struct kinds {
    weft_component team, list, mark, title, note, wide;
} kinds;

static kinds add_kinds(weft_world *w) {
    weft_component_desc title = {
        "Title", sizeof(Title),
        .hooks = {
            .copy = copy_title, .destroy = destroy_title, .save = save_title, .load = load_title}};
    return (kinds){
        weft_component_add(w, &(weft_component_desc){"Team", 8, .kind = WEFT_KIND_SHARED}),
        weft_component_add(w, &(weft_component_desc){"List", 1, .kind = WEFT_KIND_BUFFER}),
        WEFT_TAG(w, Mark, .enableable = true),
        weft_component_add(w, &title),
        weft_component_add(w, &(weft_component_desc){"Note", 8, .transient = true}),
        weft_component_add(w, &(weft_component_desc){"Wide", 64, 64})};
}

static void create_with_kinds(site *s, const kinds *k, uint64_t key) {
    char text[64] = "";
    snprintf(text, sizeof text, "agent %.*d", (int)(key % 40), (int)key);
    weft_entity e = WEFT_CREATE(s->world, {s->key, &key}, {s->position}, {k->note, &key},
                                {k->team, &(uint64_t){key % 3}}, {k->title, &(Title){text}});
    if (key % 2) CHECK_OK(weft_set(s->world, e, k->list, text, strlen(text)));
    if (key % 5) CHECK_OK(weft_set(s->world, e, k->wide, text, 64));
    if (key % 7 == 0) CHECK_OK(weft_add(s->world, e, WEFT_DISABLED));
    CHECK_OK(weft_add(s->world, e, k->mark));
    CHECK_OK(weft_enable(s->world, e, k->mark, key % 4 == 0));
}

static void check_kinds(site *s, const kinds *k, weft_entity e, uint64_t key) {
    char text[64] = "";
    snprintf(text, sizeof text, "agent %.*d", (int)(key % 40), (int)key);
    const weft_world *w = s->world;
    weft_span list = weft_buffer_peek(w, e, k->list, 1);
    CHECK(*(const uint64_t *)weft_peek(w, e, k->team) == key % 3);
    CHECK(*(const uint64_t *)weft_peek(w, e, k->note) == key);
    CHECK(strcmp(((const Title *)weft_peek(w, e, k->title))->text, text) == 0);
    CHECK(key % 2 ? list.count == strlen(text) && memcmp(list.data, text, list.count) == 0
                  : !weft_has(w, e, k->list));
    CHECK(key % 5 ? memcmp(weft_peek(w, e, k->wide), text, 64) == 0 : !weft_has(w, e, k->wide));
    CHECK(weft_has(w, e, WEFT_DISABLED) == (key % 7 == 0));
    CHECK(weft_has(w, e, k->mark) && weft_enabled(w, e, k->mark) == (key % 4 == 0));
}

/// Anywhere, in the domain of 40 x 30 x 20 or up to a whole size outside it, on a grid of eighths.
static Spot anywhere(uint64_t key, uint64_t step) {
    return (Spot){(float)pick(key, step, 0, 960) / 8 - 40, (float)pick(key, step, 1, 720) / 8 - 30,
                  (float)pick(key, step, 2, 480) / 8 - 20};
}

static bool is_in(weft_box box, int axis, double cell) {
    return cell >= box.first[axis] && cell < box.first[axis] + box.size[axis];
}

static void agents_jump_anywhere_with_components_of_every_kind(const team *t) {
    static uint64_t hash_on_one;
    site s;
    site_open(&s, t, WEFT_KIND_SPLIT);
    kinds k = add_kinds(s.world);
    CHECK(site_join(
        &s, (weft_cluster_desc){.domain = {{40, 30, 20}, .wraps = {true}}, .max_message = 1000}));
    weft_query all = weft_query_create(
        s.world,
        &(weft_query_desc){.terms = {WEFT_READ(s.key), WEFT_OPTIONAL(WEFT_WITH(WEFT_DISABLED))}});
    for (uint64_t key = 1; t->rank == t->ranks - 1 && key <= AGENTS; key++)
        create_with_kinds(&s, &k, key);
    for (uint64_t step = 0; step < 3; step++) {
        for (weft_iter it = weft_query_iter(s.world, all); weft_iter_next(&it);)
            for (uint32_t i = 0; i < it.batch.count; i++) {
                Spot to = anywhere(WEFT_CONST_COLUMN(&it.batch, uint64_t, 0)[i], step);
                CHECK_OK(WEFT_SET(s.world, it.batch.entities[i], s.position, &to));
            }
        CHECK_OK(step == 1 ? weft_cluster_balance(s.cluster)
                           : site_exchange(&s, WEFT_EXCHANGE_AGENTS));
        weft_cluster_info info = weft_cluster_inspect(s.cluster);
        int64_t seen[AGENTS + 1] = {0};
        for (weft_iter it = weft_query_iter(s.world, all); weft_iter_next(&it);)
            for (uint32_t i = 0; i < it.batch.count; i++) {
                uint64_t key = WEFT_CONST_COLUMN(&it.batch, uint64_t, 0)[i];
                Spot at = anywhere(key, step);
                seen[key]++;
                check_kinds(&s, &k, it.batch.entities[i], key);
                CHECK(is_in(info.owned, 0, floor(fmod(at.x + 40.0, 40))));
                CHECK(is_in(info.owned, 1, fmin(fmax(floorf(at.y), 0), 29)));
                CHECK(is_in(info.owned, 2, fmin(fmax(floorf(at.z), 0), 19)));
            }
        CHECK_OK(weft_cluster_add_up(s.cluster, seen, AGENTS + 1));
        for (int key = 1; key <= AGENTS; key++) CHECK(seen[key] == 1);
    }
    char path[PATH_SIZE];
    CHECK_OK(weft_cluster_save(s.cluster, team_path(path, "kinds")));
    CHECK_OK(weft_cluster_load(s.cluster, path));
    uint64_t hash = site_hash(&s);
    if (t->ranks == 1) hash_on_one = hash;
    CHECK(t->rank > 0 || hash == hash_on_one);
    site_close(&s);
}

static Spot somewhere(uint64_t key, const weft_domain *d) {
    return (Spot){(float)pick(key, 0, 0, 4 * (uint32_t)d->size[0]) / 4,
                  (float)pick(key, 0, 1, 4 * (uint32_t)d->size[1]) / 4,
                  (float)pick(key, 0, 2, 4 * (uint32_t)d->size[2]) / 4};
}

static bool are_near(Spot a, Spot b, const weft_domain *d, double reach) {
    double apart[] = {fabsf(a.x - b.x), fabsf(a.y - b.y), fabsf(a.z - b.z)};
    for (int axis = 0; axis < 3; axis++)
        if (apart[axis] > reach && !(d->wraps[axis] && d->size[axis] - apart[axis] <= reach))
            return false;
    return true;
}

static bool is_interior(const weft_cluster_info *info, Spot spot) {
    double at[] = {spot.x, spot.y, spot.z};
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < info->interior_low[axis] || at[axis] >= info->interior_high[axis])
            return false;
    return true;
}

static void check_copies(const team *t, weft_domain domain, double reach) {
    enum { NOWHERE, OWN, COPY };
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_component secret = weft_component_add(s.world, &(weft_component_desc){"Secret", 8});
    CHECK(site_join(&s,
                    (weft_cluster_desc){.domain = domain, .reach = reach, .copied = {s.position}}));
    Spot spots[AGENTS + 1];
    for (uint64_t key = 1; key <= AGENTS; key++) {
        spots[key] = somewhere(key, &domain);
        if (key % t->ranks == t->rank)
            WEFT_CREATE(s.world, {s.key, &key}, {s.position, &spots[key]}, {secret, &key});
    }
    CHECK_OK(site_exchange(&s, WEFT_EXCHANGE_COPIES));
    CHECK_OK(site_exchange(&s, WEFT_EXCHANGE_COPIES)); // which replaces the first ones
    weft_cluster_info info = weft_cluster_inspect(s.cluster);
    weft_query_desc queries[] = {[OWN] = {.terms = {WEFT_READ(s.key)}},
                                 [COPY] = {.terms = {WEFT_READ(s.key), WEFT_COPIES(info.copy)}}};
    uint8_t have[AGENTS + 1] = {0};
    for (int as = OWN; as <= COPY; as++)
        for (weft_iter it = weft_query_iter(s.world, weft_query_create(s.world, &queries[as]));
             weft_iter_next(&it);)
            for (uint32_t i = 0; i < it.batch.count; i++) {
                uint64_t key = WEFT_CONST_COLUMN(&it.batch, uint64_t, 0)[i];
                const Spot *at = weft_peek(s.world, it.batch.entities[i], s.position);
                CHECK(have[key] == NOWHERE && at->x == spots[key].x && at->y == spots[key].y);
                CHECK(weft_has(s.world, it.batch.entities[i], secret) == (as == OWN));
                have[key] = (uint8_t)as;
            }
    uint32_t unseen = 0;
    for (int a = 1; a <= AGENTS; a++) {
        unseen += have[a] == NOWHERE;
        for (int b = 1; have[a] == OWN && b <= AGENTS; b++)
            if (are_near(spots[a], spots[b], &domain, reach))
                CHECK(is_interior(&info, spots[a]) ? have[b] == OWN : have[b] != NOWHERE);
    }
    CHECK(reach > 5 || unseen > AGENTS / 5);
    CHECK(site_count(&s) == AGENTS);
    site_close(&s);
}

static void every_agent_within_reach_is_copied_once_with_what_was_asked_for(const team *t) {
    check_copies(t, (weft_domain){{50, 40}, .wraps = {true, true}}, 2);
    check_copies(t, (weft_domain){{30, 25, 20}, {7, 100, 33}, {false, true, true}}, 2.25);
    check_copies(t, (weft_domain){{12, 12, 12}, .wraps = {true, false, true}}, 7);
}

typedef struct heat {
    site site;
    weft_component now, next;
} heat;

static uint32_t mixed(uint32_t sum, uint32_t neighbour) {
    return sum * 31 + neighbour;
}

/// Gives each owned cell a mixture of the 27 around it.
static void conduct(weft_batch *b) {
    heat *h = b->user;
    weft_cluster_info info = weft_cluster_inspect(h->site.cluster);
    weft_cells now = WEFT_CELLS(b, uint32_t, 0), next = WEFT_CELLS(b, uint32_t, 1);
    weft_box box = info.owned;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < box.size[0] * box.size[1] * box.size[2]; i++) {
            int64_t x = box.first[0] + i % box.size[0];
            int64_t y = box.first[1] + i / box.size[0] % box.size[1];
            int64_t z = box.first[2] + i / box.size[0] / box.size[1];
            uint32_t own = weft_held_cell(&info, x, y, z), sum = 0;
            for (int n = 0; pass == 0 && n < 27; n++) {
                uint32_t cell =
                    weft_held_cell(&info, x + n % 3 - 1, y + n / 3 % 3 - 1, z + n / 9 - 1);
                if (cell != WEFT_NO_CELL) sum = mixed(sum, ((const uint32_t *)now.values)[cell]);
            }
            if (pass == 0) *WEFT_CELL(&next, uint32_t, own) = sum;
            if (pass == 1) *WEFT_CELL(&now, uint32_t, own) = ((const uint32_t *)next.values)[own];
        }
}

/// All agents huddle in a few cells, somewhere else in each step, and drag the borders along.
static void huddle(weft_batch *b) {
    Spot *spots = WEFT_COLUMN(b, Spot, 0);
    for (uint32_t i = 0; i < b->count; i++)
        spots[i] = (Spot){(float)(b->step * 5 + i % 2), (float)(b->step * 3 % 7), (float)(i % 2)};
}

static void a_lattice_follows_moving_borders_and_empty_ranks(const team *t) {
    enum { X = 11, Y = 7, Z = 3, CELLS = X * Y * Z, STEPS = 5 };
    uint32_t plain[STEPS + 1][CELLS] = {{0}};
    for (uint32_t i = 0; i < CELLS; i++) plain[0][i] = i * i;
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CELLS * 27; i++) { // x and z wrap, and y does not
            int cell = i / 27, n = i % 27, y = cell / X % Y + n / 3 % 3 - 1;
            int x = (cell % X + n % 3 - 1 + X) % X, z = (cell / X / Y + n / 9 - 1 + Z) % Z;
            uint32_t *sum = &plain[step + 1][cell];
            if (y >= 0 && y < Y) *sum = mixed(*sum, plain[step][(z * Y + y) * X + x]);
        }

    heat h;
    site *s = &h.site;
    site_open(s, t, WEFT_KIND_PLAIN);
    h.now = weft_component_add(s->world, &(weft_component_desc){"Now", 4});
    h.next = weft_component_add(s->world, &(weft_component_desc){"Next", 4});
    CHECK(site_join(s, (weft_cluster_desc){.domain = {{X, Y, Z}, .wraps = {true, false, true}},
                                           .reach = 1,
                                           .lattices = {{h.now, true}, {h.next}},
                                           .balance_every = 1}));
    weft_system_add(s->world, &(weft_system_desc){
                                  .terms = {WEFT_WRITE_LATTICE(h.now), WEFT_WRITE_LATTICE(h.next)},
                                  .once = conduct,
                                  .user = &h});
    weft_system_add(s->world,
                    &(weft_system_desc){.terms = {WEFT_WRITE(s->position)}, .each = huddle});
    for (uint64_t key = 1; t->rank == 0 && key <= 50; key++)
        WEFT_CREATE(s->world, {s->key, &key}, {s->position});
    int64_t empty = 0;
    for (int step = 0; step <= STEPS; step++) {
        if (step > 0) CHECK_OK(weft_cluster_step(s->cluster, 1));
        weft_cluster_info info = weft_cluster_inspect(s->cluster);
        weft_cells cells;
        CHECK_OK(weft_lattice_open(s->world, h.now, 4, true, &cells));
        int64_t owned = 0;
        for (int i = 0; i < CELLS; i++) {
            int x = i % X, y = i / X % Y, z = i / X / Y;
            if (!is_in(info.owned, 0, x) || !is_in(info.owned, 1, y) || !is_in(info.owned, 2, z))
                continue;
            uint32_t *value = WEFT_CELL(&cells, uint32_t, weft_held_cell(&info, x, y, z));
            if (step == 0) *value = plain[0][i];
            CHECK(*value == plain[step][i]);
            owned++;
        }
        empty += info.agents == 0;
        CHECK_OK(weft_cluster_add_up(s->cluster, &owned, 1));
        CHECK(owned == CELLS);
    }
    CHECK_OK(weft_cluster_add_up(s->cluster, &empty, 1));
    CHECK(t->ranks == 1 || (empty > STEPS && weft_cluster_inspect(s->cluster).totals.balances > 2));
    site_close(s);
}

static void agents_on_a_line_are_shared_evenly_and_cells_can_weigh(const team *t) {
    for (int weighs = 0; weighs < 2; weighs++) {
        site s;
        site_open(&s, t, WEFT_KIND_PLAIN);
        CHECK(site_join(&s, (weft_cluster_desc){.domain = {{1e6, 1e5}}, .cell_weight = weighs}));
        for (uint64_t key = 1; t->rank == 0 && key <= 120; key++)
            WEFT_CREATE(s.world, {s.key, &key}, {s.position, &(Spot){7, (float)key}});
        CHECK_OK(weft_cluster_balance(s.cluster));
        weft_cluster_info info = weft_cluster_inspect(s.cluster);
        double share = (double)info.owned.size[0] * info.owned.size[1] * t->ranks / 1e11;
        CHECK(weighs ? fabs(share - 1) < 0.001 : info.agents == 120 / t->ranks);
        site_close(&s);
    }
}

static void what_cannot_cross_ranks_is_refused_on_one_rank_too(const team *t) {
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_world *w = s.world;
    weft_component aim = weft_component_add(
        w, &(weft_component_desc){"Aim", 8, .fields = {{"target", WEFT_ENTITY}}});
    weft_component owner = weft_component_add(
        w, &(weft_component_desc){"Owner", 8,
                                  .hooks = {.copy = copy_title, .destroy = destroy_title}});
    weft_link knows = weft_link_add(w, &(weft_link_desc){"knows"});
    CHECK(site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}}));
    const char *texts[] = {"Aim.target is an entity", "Owner has hooks", "link \"knows\"",
                           "parent"};
    for (int fault = 0; fault < 4; fault++) {
        weft_entity local = WEFT_CREATE(w, {s.position});
        weft_entity agent = WEFT_CREATE(w, {s.key, &(uint64_t){1 + t->rank}}, {s.position});
        if (fault < 2) weft_add(w, agent, fault ? owner : aim);
        if (fault == 2) weft_set_link(w, local, knows, agent, NULL, 0);
        if (fault == 3) weft_set_parent(w, agent, local);
        CHECK_FAILS(&s, WEFT_ERROR_SCHEMA, texts[fault],
                    weft_cluster_hash(s.cluster, &(uint64_t){0}));
        weft_destroy(w, agent);
    }
    WEFT_CREATE(w, {s.key, &(uint64_t){42}});
    CHECK_FAILS(&s, WEFT_ERROR_MISSING, "agent 42 has no Spot", weft_cluster_step(s.cluster, 1));
    site_close(&s);
}

/// This goes straight to the mail, since agents of that size would take four times the memory. The
/// sender's pages are nearly all untouched.
static void alone_an_exchange_beyond_2_gb_arrives_whole(const team *t) {
    const size_t size = ((size_t)1 << 31) + 4096, stride = (1 << 26) + 8;
    site s;
    site_open(&s, t, WEFT_KIND_PLAIN);
    weft_cluster *c = site_join(&s, (weft_cluster_desc){.domain = {{9, 9}}});
    CHECK(c && wc_enter(c, "a test", 0));
    char *sent = t->rank == 0 ? wc_grow(c, wc_outbox(c, 1), size) : NULL;
    for (size_t back = 8; sent && back <= size; back += stride)
        memcpy(sent + size - back, &back, sizeof back);
    CHECK(wc_mail(c) && c->inbox.size == t->rank * size);
    for (size_t back = 8; back <= c->inbox.size; back += stride)
        CHECK(memcmp(c->inbox.data + size - back, &back, 8) == 0);
    CHECK_OK(wc_leave(c));
    CHECK(t->rank == 1 || (c->info.totals.bytes == size && c->info.totals.messages == 3));
    site_close(&s);
}

const test exchange_tests[] = {
    TEST(agents_jump_anywhere_with_components_of_every_kind, 1, 2, 5),
    TEST(every_agent_within_reach_is_copied_once_with_what_was_asked_for, 2, 3, 8),
    TEST(a_lattice_follows_moving_borders_and_empty_ranks, 1, 3, 8),
    TEST(agents_on_a_line_are_shared_evenly_and_cells_can_weigh, 3, 5),
    TEST(what_cannot_cross_ranks_is_refused_on_one_rank_too, 1, 2),
    TEST(alone_an_exchange_beyond_2_gb_arrives_whole, 2),
    {0},
};
