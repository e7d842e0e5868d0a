// The version 1 files of tests/fixtures must load, import and replay in every release and on every
// processor. The values here are what was put into them, and what the program's systems make of it.
#include "fixtures/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXTURE(name) WEFT_SOURCE_DIR "/tests/fixtures/v1-" name ".weft"
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define OK(call) CHECK((call) == WEFT_OK)
#define PEEK(type, entity, component) ((const type *)present(entity, component))

static fixture_program p;

static const weft_entity hero = {0x100000000}, scout = {0x100000001}, sword = {0x100000002},
                         shield = {0x100000003}, prefab = {0x100000004}, sleeper = {0x100000005};

_Noreturn static void fail(int line, const char *what) {
    fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, line, what);
    exit(1);
}

static const void *present(weft_entity entity, weft_component component) {
    const void *value = weft_peek(p.world, entity, component);
    CHECK(value);
    return value;
}

static void check_hash(const char *name, uint64_t wanted) {
    uint64_t hash = weft_world_hash(p.world);
    printf("%s: %016" PRIx64 "\n", name, hash);
    CHECK(hash == wanted);
}

static bool is_at(weft_entity entity, float x, float y) {
    return PEEK(Position, entity, p.position)->x == x && PEEK(Position, entity, p.position)->y == y;
}

static bool moves(weft_entity entity, float x, float y, uint8_t gear) {
    Velocity velocity;
    OK(weft_get(p.world, entity, p.velocity, &velocity, sizeof velocity));
    return velocity.v[0] == x && velocity.v[1] == y && velocity.gear == gear;
}

static bool score_is(uint64_t changed, uint64_t pings) {
    Score score;
    OK(weft_singleton_get(p.world, p.score, &score, sizeof score));
    return score.changed == changed && score.pings == pings;
}

// The hero and what it carries, which both the save and the export have. `mate` is the scout.
static void check_hero(weft_entity it, weft_entity mate) {
    const Scalars *s = PEEK(Scalars, it, p.scalars);
    CHECK(s->flag && strcmp(s->text, "weft") == 0 && s->entity.id == mate.id);
    CHECK(s->i8 == -8 && s->i16 == -1600 && s->i32 == -320000 && s->i64 == -6400000000);
    CHECK(s->u8 == 200 && s->u16[0] == 60000 && s->u16[1] == 1 && s->u32 == 4000000000);
    CHECK(s->u64 == 0xFEDCBA9876543210 && s->f32 == 0.15625F && s->f64 == -1e300);
    CHECK(is_at(it, 3.5F, -3) && moves(it, 4, -8, 5));
    CHECK(PEEK(Team, it, p.team)->side == 1 && PEEK(Team, it, p.team)->pace == 0.5F);
    CHECK(PEEK(Health, it, p.health)->points == 90 && weft_enabled(p.world, it, p.health));
    CHECK(strcmp(PEEK(Name, it, p.name)->text, "Ada") == 0);
    CHECK(memcmp(PEEK(Raw, it, p.raw), "\1\2\3", 3) == 0);
    CHECK(PEEK(Cache, it, p.cache)->slot == 7); // the default: it was 99

    weft_entity carried[2];
    CHECK(weft_list_children(p.world, it, carried, 2) == 2);
    CHECK(is_at(carried[0], 3, -3) && moves(carried[0], 30, 33, 3));
    CHECK(is_at(carried[1], 2, -2) && moves(carried[1], 20, 22, 2));
    CHECK(strcmp(PEEK(Name, carried[0], p.name)->text, "") == 0);
    CHECK(strcmp(PEEK(Name, carried[1], p.name)->text, "sword") == 0);
    CHECK(weft_enabled(p.world, carried[0], p.frozen));
    CHECK(weft_has(p.world, carried[1], p.frozen) && !weft_enabled(p.world, carried[1], p.frozen));

    weft_span span = weft_buffer_peek(p.world, it, p.path, sizeof(Path));
    const Path *path = span.data;
    CHECK(span.count == 3 && path[0].wait == 10 && path[1].wait == 20 && path[2].wait == 30);
    CHECK(path[0].stop.id == mate.id && path[1].stop.id == carried[1].id && !path[2].stop.id);
}

static void check_entities(void) {
    check_hero(hero, scout);
    CHECK(is_at(scout, 2.5F, 0) && PEEK(Team, scout, p.team)->side == 2);
    CHECK(PEEK(Health, scout, p.health)->points == 50 && !weft_enabled(p.world, scout, p.health));
    CHECK(weft_has(p.world, scout, p.path) && !weft_buffer_peek(p.world, scout, p.path, 0).count);
    CHECK(weft_has(p.world, prefab, WEFT_PREFAB) && is_at(prefab, 9, 9));
    CHECK(weft_has(p.world, sleeper, WEFT_DISABLED) && is_at(sleeper, 7, 7));

    weft_entity order[4];
    weft_query placed =
        weft_query_create(p.world, &(weft_query_desc){.terms = {WEFT_WITH(p.position)}});
    CHECK(weft_query_count(p.world, placed) == 4);
    for (weft_iter it = weft_query_iter(p.world, placed); weft_iter_next(&it);)
        memcpy(order + it.batch.first, it.batch.entities, it.batch.count * sizeof order[0]);
    // The order of the ROWS blocks, which is not that of the ids.
    CHECK(memcmp(order, (weft_entity[]){scout, hero, shield, sword}, sizeof order) == 0);
}

static void check_the_rest(void) {
    weft_world_info world = weft_world_inspect(p.world);
    CHECK(world.entities == 6 && world.step == 2 && world.tick == 5 && world.time == 1.875);
    CHECK(world.alpha == 0.5F && world.dropped_ticks == 2 && world.skipped_commands == 1);
    Name title;
    OK(weft_singleton_get(p.world, p.name, &title, sizeof title));
    CHECK(strcmp(title.text, "The Keep") == 0 && score_is(6, 0));
    CHECK(p.seed == 0x0123456789ABCDEF && strcmp(p.notes, "bring rope") == 0);
    weft_channel_info channel;
    OK(weft_channel_inspect(p.world, p.hit, &channel));
    CHECK(channel.delivered == 2 && channel.unread == 1 && channel.waiting == 1);
    OK(weft_channel_inspect(p.world, p.ping, &channel));
    CHECK(channel.delivered == 4 && channel.unread == 4 && channel.dropped == 1);
}

static bool note_version(void *value, const weft_saved *saved, void *user) {
    (void)value;
    *(uint32_t *)user = saved->version;
    return true;
}

static void load_save(void) {
    uint32_t version = 0;
    weft_migration migration = {.name = "Position", .migrate = note_version, .user = &version};
    OK(weft_load(p.world, &(weft_load_desc){.path = FIXTURE("save"), .migrations = {migration}}));
    CHECK(version == 42);
    check_entities();
    check_the_rest();
    check_hash("save", 0x7fce7ed65aaeecf5);

    // Only the two that move have changed. The unread hit lands first, and the waiting one next.
    OK(weft_step(p.world, 0.125F));
    CHECK(is_at(hero, 4, -4) && score_is(8, 0) && PEEK(Health, hero, p.health)->points == 87);
    OK(weft_step(p.world, 0));
    CHECK(score_is(8, 4) && PEEK(Health, hero, p.health)->points == 83);

    // Two ids are free, and the one after them is retired.
    weft_entity next[3];
    OK(weft_spawn(p.world, &(weft_spawn_desc){.count = 3}, next));
    CHECK(next[0].id == 0x300000007 && next[1].id == 0x300000006 && next[2].id == 0x100000009);
    check_hash("save, later", 0x7226a5a151c1f1a5);
}

// One group of entities in two blocks.
static void load_crowd(void) {
    OK(weft_load(p.world, &(weft_load_desc){.path = FIXTURE("crowd")}));
    CHECK(weft_world_inspect(p.world).entities == 1030);
    for (uint32_t i = 0; i < 1030; i++) {
        weft_entity entity = {0x100000000 + i};
        CHECK(memcmp(PEEK(Raw, entity, p.raw), (uint8_t[]){i % 256, i / 256, 7}, 3) == 0);
        CHECK(weft_enabled(p.world, entity, p.frozen) == (i % 3 != 0));
    }
    check_hash("crowd", 0xc723aa2638ff48ee);
}

// What the format allows but Weft does not write: blocks and columns in any order, any type
// numbers, optional blocks, longer payloads, a group that continues after another, and bytes after
// the end.
static void load_odd(void) {
    OK(weft_load(p.world, &(weft_load_desc){.path = FIXTURE("odd")}));
    CHECK(weft_world_inspect(p.world).entities == 4 && p.seed == 77);
    CHECK(weft_alive(p.world, (weft_entity){0xFFFFFFFF00000004})); // it has no component
    const weft_entity first = {0x100000002}, second = {0x100000000}, childless = {0x100000001};
    CHECK(is_at(first, 2, -2) && is_at(second, 1, -1));
    CHECK(PEEK(Position, first, p.position) + 1 == PEEK(Position, second, p.position));
    const Scalars *s = PEEK(Scalars, childless, p.scalars);
    CHECK(memcmp(&s->flag, "\1", 1) == 0 && memcmp(s->text, "spinel", 6) == 0);
    CHECK(s->entity.id == 0x500000063 && weft_list_children(p.world, childless, NULL, 0) == 0);
    Velocity wind;
    Team team;
    OK(weft_singleton_get(p.world, p.velocity, &wind, sizeof wind));
    OK(weft_singleton_get(p.world, p.team, &team, sizeof team));
    CHECK(wind.v[0] == 6 && wind.v[1] == 7 && wind.gear == 8);
    CHECK(team.side == 9 && team.pace == 1.5F);

    // A hit of 4 waited for budget, and the free list spans three blocks.
    OK(weft_step(p.world, 0));
    CHECK(PEEK(Health, first, p.health)->points == 20 &&
          PEEK(Health, second, p.health)->points == 6);
    weft_entity next[3];
    OK(weft_spawn(p.world, &(weft_spawn_desc){.count = 3}, next));
    CHECK(next[0].id == 0x300000006 && next[1].id == 0x500000003 && next[2].id == 0x100000007);
}

static weft_entity stand_in(weft_world *world, weft_entity saved, void *user) {
    (void)world;
    CHECK(saved.id == scout.id);
    return ((weft_entity *)user)[0];
}

static void note_hero(weft_world *world, weft_entity saved, weft_entity entity, void *user) {
    (void)world;
    if (saved.id == hero.id) ((weft_entity *)user)[1] = entity;
}

static void import_export(void) {
    weft_entity mate_and_hero[2] = {weft_create(p.world, NULL, 0)};
    uint32_t count;
    OK(weft_import(p.world,
                   &(weft_import_desc){.from = {.path = FIXTURE("export")},
                                       .resolve = stand_in,
                                       .imported = note_hero,
                                       .user = mate_and_hero},
                   &count));
    CHECK(count == 3);
    check_hero(mate_and_hero[1], mate_and_hero[0]);
    check_hash("export", 0xc57b0a8fafec47b6);
}

// An entity and its child, without the entity's own parent and siblings.
static void import_branch(void) {
    weft_entity tree = weft_create(p.world, NULL, 0), branch, leaf;
    weft_import_desc desc = {.from = {.path = FIXTURE("branch")}, .parent = tree};
    OK(weft_import(p.world, &desc, NULL));
    CHECK(weft_list_children(p.world, tree, &branch, 1) == 1 && is_at(branch, 1, 2));
    CHECK(weft_list_children(p.world, branch, &leaf, 1) == 1 && is_at(leaf, 3, 4));
}

// It starts from the save's state. A fourth step with a hit of 55 was recorded and rolled back.
static void replay_journal(void) {
    weft_replay_info info;
    OK(weft_replay_start(p.world, &(weft_load_desc){.path = FIXTURE("journal")}, &info));
    CHECK(info.steps == 3 && !info.cut_off);
    check_entities();
    check_the_rest();

    // A post of 20.
    OK(weft_replay_step(p.world, 1, &info));
    CHECK(is_at(hero, 4, -4) && PEEK(Health, hero, p.health)->points == 67);

    // A send of 1, the bonus switched on, x set to 100 at the console, an input of 2, and a tick.
    OK(weft_replay_step(p.world, 1, &info));
    CHECK(is_at(hero, 100.5F, -5) && PEEK(Health, hero, p.health)->points == 60);
    CHECK(score_is(10, 1004) && weft_alive(p.world, scout));

    // A whole state without the scout, then a step that fails, since there is one ping too many.
    OK(weft_replay_step(p.world, 1, &info));
    CHECK(is_at(hero, 101, -6) && score_is(11, 2004) && !weft_alive(p.world, scout));
    CHECK(info.finished && info.checked == 4 && info.unchecked == 0 && info.agreed_step == 5);
    check_hash("journal", 0xeb349a6c3dee9c18);
}

// A hash of an unknown version, a type that replaces another, the bonus switched off, a send of 1,
// a post of 2, and a tick of one phase. Then the bonus is switched on, and a step ends in zeroes.
static void replay_crash(void) {
    weft_replay_info info;
    OK(weft_replay_start(p.world, &(weft_load_desc){.path = FIXTURE("crash")}, &info));
    OK(weft_replay_step(p.world, UINT64_MAX, &info));
    CHECK(info.cut_off && info.played == 2 && info.checked == 0 && info.unchecked == 1);
    CHECK(weft_world_inspect(p.world).tick == 3 && PEEK(Health, hero, p.health)->points == 97);
    OK(weft_step(p.world, 0));
    CHECK(score_is(0, 0));
}

static void log_all_but_the_full_channel(weft_status status, const char *message, void *user) {
    (void)user;
    if (status != WEFT_ERROR_LIMIT) fprintf(stderr, "%s\n", message);
}

int main(void) {
    void (*const parts[])(void) = {load_save,     load_crowd,     load_odd,    import_export,
                                   import_branch, replay_journal, replay_crash};
    for (uint32_t threads = 1; threads <= 3; threads += 2)
        for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
            CHECK(fixture_program_create(
                &p, (weft_world_desc){.threads = threads,
                                      .mode = threads > 1 ? WEFT_MODE_EAGER : WEFT_MODE_SERIAL,
                                      .logger = {.write = log_all_but_the_full_channel}}));
            parts[i]();
            weft_world_destroy(p.world);
        }
    return 0;
}
