// Loading what an older program saved.
#include "state/saves.h"

#include <float.h>
#include <string.h>

// Each test registers and fills the old world, and loads it into the new.
static weft_world *old, *new;

static void open_both(void) {
    old = open_world();
    new = open_world();
}

static void close_both(void) {
    weft_world_destroy(old);
    weft_world_destroy(new);
    cr_assert_eq(twin_heap.live_blocks, 0);
    cr_assert_eq(twin_log.count, 0, "%s", twin_log.message);
}

TestSuite(migrate, .init = open_both, .timeout = 120);

static weft_status load_with(weft_load_desc desc) {
    weft_blob blob = {0};
    OK(weft_save(old, &(weft_save_desc){.blob = &blob, .version = 7}));
    desc.data = blob.data;
    desc.size = blob.size;
    uint64_t before = fresh_hash_of(new);
    weft_status status = weft_load(new, &desc);
    if (status != WEFT_OK) cr_assert_eq(fresh_hash_of(new), before);
    weft_blob_free(&blob);
    return status;
}

#define LOAD(...) load_with((weft_load_desc){__VA_ARGS__})

// Refused with a message that has `text`, and loaded once the loss is allowed.
static void load_with_loss(const char *text) {
    REFUSED(LOAD(0), WEFT_ERROR_SCHEMA, text);
    cr_assert(strstr(twin_log.message, "allow_loss"));
    OK(LOAD(.allow_loss = true));
}

#define ADD(world, ...) weft_component_add(world, &(weft_component_desc){__VA_ARGS__})

// clang-format off
typedef struct { float x; int16_t hp[2]; char tag[3]; bool on; } Before;
typedef struct { char tag[6]; uint8_t added; bool on; int64_t hp[3]; double x; } After;
typedef struct { uint32_t a, b; } Pair;

#define BEFORE .size = sizeof(Before), .fields = {WEFT_FIELD(Before, x, WEFT_F32),                 \
    WEFT_FIELD(Before, hp, WEFT_I16), WEFT_FIELD(Before, tag, WEFT_CHAR),                          \
    WEFT_FIELD(Before, on, WEFT_BOOL)}
#define AFTER .size = sizeof(After), .fields = {WEFT_FIELD(After, tag, WEFT_CHAR),                 \
    WEFT_FIELD(After, added, WEFT_U8), WEFT_FIELD(After, on, WEFT_BOOL),                           \
    WEFT_FIELD(After, hp, WEFT_I64), WEFT_FIELD(After, x, WEFT_F64)}
#define PAIR(first, second) .size = sizeof(Pair), .fields = {{first, WEFT_U32}, {second, WEFT_U32, 4}}
// clang-format on

static Pair pair_of(weft_entity entity, weft_component component) {
    Pair pair;
    OK(weft_get(new, entity, component, &pair, sizeof pair));
    return pair;
}

static void change_kind(weft_kind from, weft_kind to) {
    enum { COUNT = WEFT_CHUNK_ROWS + 30, DISTINCT = 5 };
    static weft_entity entities[COUNT];
    weft_component was = ADD(old, "Unit", BEFORE, .kind = from, .enableable = true);
    weft_component is = ADD(new, "Unit", AFTER, .kind = to, .enableable = true,
                            .defaults = &(After){"xxxxxx", 9, false, {1, 2, 3}, 4});
    for (int i = 0; i < COUNT; i++) {
        int16_t n = (int16_t)(i % DISTINCT);
        Before value = {n + 0.5F, {(int16_t)-n, INT16_MIN}, {'a', 'b', 'c'}, n % 2};
        entities[i] = WEFT_CREATE(old, WEFT_VALUE(was, &value));
        OK(weft_enable(old, entities[i], was, i % 7 != 0));
    }
    OK(LOAD(0));
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        After value = {0};
        if (to == WEFT_KIND_BUFFER) {
            weft_span span = weft_buffer_peek(new, entities[i], is, sizeof value);
            if (span.count == 1) value = *(const After *)span.data;
        } else {
            weft_get(new, entities[i], is, &value, sizeof value);
        }
        int n = i % DISTINCT;
        After wanted = {"abc", 9, n % 2, {-n, INT16_MIN, 3}, n + 0.5};
        wrong += memcmp(&value, &wanted, sizeof value) != 0 ||
                 weft_enabled(new, entities[i], is) != (i % 7 != 0);
    }
    cr_assert_eq(wrong, 0, "from kind %d to kind %d", from, to);
}

Test(migrate, reorders_adds_and_widens_fields_between_any_two_kinds) {
    for (int from = WEFT_KIND_PLAIN; from <= WEFT_KIND_BUFFER; from++)
        for (int to = WEFT_KIND_PLAIN; to <= WEFT_KIND_BUFFER; to++) {
            change_kind(from, to);
            close_both();
            open_both();
        }
    close_both();
}

typedef struct scalar_case {
    weft_scalar scalar;
    union {
        int64_t integer; // its low bytes are those of any narrower integer
        float f32;
        double f64;
    } value;
    long double number;
    const char *holders; // a mark for each case whose scalar holds all of this one's values
} scalar_case;

static const scalar_case scalars[] = {
    {WEFT_BOOL, {1}, 1, "x.xxxxxxxxxx."},
    {WEFT_CHAR, {'a'}, 'a', ".x..........."},
    {WEFT_I8, {INT8_MIN}, INT8_MIN, "..xxxx....xx."},
    {WEFT_I16, {INT16_MIN}, INT16_MIN, "...xxx....xx."},
    {WEFT_I32, {INT32_MIN + 1}, INT32_MIN + 1, "....xx.....x."},
    {WEFT_I64, {INT64_MIN + 1}, INT64_MIN + 1, ".....x......."},
    {WEFT_U8, {UINT8_MAX}, UINT8_MAX, "...xxxxxxxxx."},
    {WEFT_U16, {UINT16_MAX}, UINT16_MAX, "....xx.xxxxx."},
    {WEFT_U32, {UINT32_MAX}, UINT32_MAX, ".....x..xx.x."},
    {WEFT_U64, {INT64_MAX}, INT64_MAX, ".........x..."},
    {WEFT_F32, {.f32 = FLT_TRUE_MIN}, FLT_TRUE_MIN, "..........xx."},
    {WEFT_F64, {.f64 = DBL_MAX}, DBL_MAX, "...........x."},
    {WEFT_ENTITY, {5}, 5, "............x"},
};

Test(migrate, widens_a_scalar_exactly_when_every_value_fits) {
    enum { KINDS = sizeof scalars / sizeof scalars[0] };
    for (int i = 0; i < KINDS * KINDS; i++) {
        const scalar_case *from = &scalars[i / KINDS];
        weft_scalar to = scalars[i % KINDS].scalar;
        weft_component was =
            ADD(old, "N", WEFT_SCALAR_SIZE(from->scalar), .fields = {{"n", from->scalar}});
        weft_component is = ADD(new, "N", WEFT_SCALAR_SIZE(to), .fields = {{"n", to}});
        weft_entity entity = WEFT_CREATE(old, {was, &from->value});
        scalar_case wanted = {0};
        if (from->holders[i % KINDS] == '.') {
            load_with_loss("field n of N");
        } else {
            OK(LOAD(0));
            if (to == WEFT_F32)
                wanted.value.f32 = (float)from->number;
            else if (to == WEFT_F64)
                wanted.value.f64 = (double)from->number;
            else
                wanted.value.integer = (int64_t)from->number;
        }
        cr_assert_arr_eq(weft_peek(new, entity, is), &wanted.value, WEFT_SCALAR_SIZE(to),
                         "from %x to %x", from->scalar, to);
        close_both();
        open_both();
    }
    close_both();
}

#ifdef __SSE2__
Test(migrate, widens_alike_whatever_the_hosts_floating_point_settings) {
    enum { DENORMALS_ARE_ZERO = 0x40 };
    weft_entity entity =
        WEFT_CREATE(old, {ADD(old, "N", 4, .fields = {{"n", WEFT_F32}}), &(float){FLT_TRUE_MIN}});
    weft_component is = ADD(new, "N", 8, .fields = {{"n", WEFT_F64}});
    unsigned host = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(host | DENORMALS_ARE_ZERO);
    OK(LOAD(0));
    cr_assert(__builtin_ia32_stmxcsr() & DENORMALS_ARE_ZERO);
    __builtin_ia32_ldmxcsr(host);
    cr_assert(*(const double *)weft_peek(new, entity, is) == 0x1p-149);
    close_both();
}
#endif

Test(migrate, drops_a_removed_field_only_if_allowed) {
    weft_entity entity = WEFT_CREATE(old, {ADD(old, "P", PAIR("a", "b")), &(Pair){1, 2}});
    weft_component is = ADD(new, "P", PAIR("b", "c"), .defaults = &(Pair){8, 9});
    load_with_loss("field a of P");
    cr_assert(pair_of(entity, is).a == 2 && pair_of(entity, is).b == 9);
    close_both();
}

Test(migrate, drops_the_end_of_a_shortened_array_only_if_allowed) {
    weft_component was = ADD(old, "P", 8, .fields = {{"v", WEFT_U32, 0, 2}});
    weft_entity entity = WEFT_CREATE(old, {was, &(Pair){1, 2}});
    weft_component is = ADD(new, "P", PAIR("v", "w"));
    load_with_loss("shorter");
    cr_assert(pair_of(entity, is).a == 1 && pair_of(entity, is).b == 0);
    close_both();
}

Test(migrate, drops_a_removed_component_only_if_allowed_and_merges_its_entities) {
    weft_component was = ADD(old, "P", PAIR("a", "b")), is = ADD(new, "P", PAIR("a", "b"));
    weft_component gone = ADD(old, "Gone", 4);
    ADD(old, "Never used", 4);
    static weft_entity e[1400];
    OK(weft_spawn(old, &(weft_spawn_desc){700, .with = {{was, &(Pair){1}}}}, e));
    OK(LOAD(0));
    OK(weft_spawn(old, &(weft_spawn_desc){700, .with = {{was, &(Pair){2}}, {gone}}}, e + 700));
    load_with_loss("component Gone");
    weft_query all = weft_query_create(new, &(weft_query_desc){{WEFT_READ(is)}});
    uint32_t right = 0;
    for (weft_iter it = weft_query_iter(new, all); weft_iter_next(&it);)
        for (uint32_t i = 0, place = it.batch.first; i < it.batch.count; i++, place++)
            right += it.batch.entities[i].id == e[place].id &&
                     pair_of(e[place], is).a == 1 + place / 700;
    cr_assert_eq(right, 1400);
    close_both();
}

Test(migrate, names_each_other_way_in_which_a_component_loses_data) {
    const struct {
        weft_component_desc was, is;
        const char *text;
    } cases[] = {
        {{"C", 8}, {"C"}, "now has none"},
        {{"C", 8}, {"C", 8, .transient = true}, "now transient"},
        {{"C", 8}, {"C", 16}, "8 bytes, which are now 16"},
        {{"C", 8, .enableable = true}, {"C", 8}, "switched off"},
        {{"C", 4, .kind = WEFT_KIND_BUFFER}, {"C", 4}, "several C"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        weft_component was = weft_component_add(old, &cases[i].was);
        weft_component is = weft_component_add(new, &cases[i].is);
        weft_entity entity = WEFT_CREATE(old, WEFT_VALUE(was, &(Pair){1, 2}));
        if (cases[i].was.enableable) OK(weft_enable(old, entity, was, false));
        load_with_loss(cases[i].text);
        cr_assert(weft_enabled(new, entity, is));
        close_both();
        open_both();
    }
    close_both();
}

Test(migrate, takes_bytes_as_they_are_when_fields_come_or_go) {
    weft_entity entity =
        WEFT_CREATE(old, {ADD(old, "Gains", sizeof(Pair)), &(Pair){1, 2}},
                    {ADD(old, "Loses", PAIR("a", "b"), .kind = WEFT_KIND_SPLIT), &(Pair){3, 4}},
                    {ADD(old, "Was a tag")});
    WEFT_CREATE(old, {weft_component_find(old, "Gains")}, {weft_component_find(old, "Loses")},
                {weft_component_find(old, "Was a tag")});
    weft_component is[] = {ADD(new, "Gains", PAIR("a", "b"), .kind = WEFT_KIND_SPLIT),
                           ADD(new, "Loses", sizeof(Pair)),
                           ADD(new, "Was a tag", sizeof(Pair), .defaults = &(Pair){5, 6})};
    OK(LOAD(0));
    for (uint32_t i = 0; i < 3; i++)
        cr_assert(pair_of(entity, is[i]).a == 2 * i + 1 && pair_of(entity, is[i]).b == 2 * i + 2);
    close_both();
}

static void sum_pairs(weft_batch *batch) {
    weft_messages pairs = weft_batch_messages(batch, 0, sizeof(Pair));
    for (const Pair *pair = pairs.data; pairs.count-- > 0; pair++)
        *(uint32_t *)batch->user = *(uint32_t *)batch->user * 100 + pair->a * 10 + pair->b;
}

static weft_channel add_summed(weft_world *world, const weft_channel_desc *desc, const char *system,
                               uint32_t *sum) {
    weft_channel channel = weft_channel_add(world, desc);
    weft_system_add(world, &(weft_system_desc){
                               system, {WEFT_RECEIVE(channel)}, .once = sum_pairs, .user = sum});
    return channel;
}

Test(migrate, follows_aliases_of_components_fields_channels_systems_and_outside_state) {
    uint32_t sum = 0, seeds[] = {41, 0};
    weft_component was = ADD(old, "P", PAIR("a", "b")), is = ADD(new, "Q", PAIR("a", "b"));
    weft_entity entity = WEFT_CREATE(old, {was, &(Pair){1, 2}});
    OK(weft_singleton_set(old, was, &(Pair){3, 4}, 0));
    weft_channel hit = add_summed(old, &(weft_channel_desc){"Hit", PAIR("x", "y")}, "sum", &sum);
    add_summed(new, &(weft_channel_desc){"Blow", PAIR("y", "z")}, "total", &sum);
    OK(weft_post(old, &(weft_message){hit, &(Pair){7, 8}, .step = 2}));
    OK(weft_step(old, 0));
    OK(weft_send(old, &(weft_message){hit, &(Pair){5, 6}}));
    OK(weft_outside_add(old, &(weft_outside_desc){"seed", &seeds[0], 4}));
    OK(weft_outside_add(new, &(weft_outside_desc){"dice", &seeds[1], 4}));
    const weft_alias aliases[] = {{"P", "Q"},      {"a", "b", "Q"},    {"b", "a", "Q"},
                                  {"Hit", "Blow"}, {"x", "z", "Blow"}, {"sum", "total"},
                                  {"seed", "dice"}};
    OK(LOAD(.alias_list = aliases, .alias_count = 7));
    OK(weft_step(new, 0));
    Pair singleton;
    OK(weft_singleton_get(new, is, &singleton, 0));
    cr_assert(pair_of(entity, is).a == 2 && pair_of(entity, is).b == 1);
    cr_assert(singleton.a == 4 && singleton.b == 3);
    cr_assert_eq(sum, 6587);
    cr_assert_eq(seeds[1], 41);
    close_both();
}

Test(migrate, refuses_aliases_that_put_two_things_in_one_place) {
    WEFT_CREATE(old, {ADD(old, "P", PAIR("a", "b"))}, {ADD(old, "Q", PAIR("a", "b"))});
    ADD(new, "P", PAIR("a", "b"));
    ADD(new, "Q", PAIR("a", "b"));
    REFUSED(LOAD(.aliases = {{"P", "Q"}}), WEFT_ERROR_SCHEMA, "a second Q");
    REFUSED(LOAD(.aliases = {{"a", "b", "P"}}), WEFT_ERROR_SCHEMA, "field b of P");
    close_both();
}

Test(migrate, drops_messages_only_if_allowed) {
    const weft_channel_desc now[] = {{"Other", PAIR("a", "b")},
                                     {"Hit", PAIR("a", "b"), .transient = true},
                                     {"Hit", PAIR("a", "b"), .capacity = 1}};
    const char *texts[] = {"channel Hit", "now transient", "raise its capacity"};
    uint32_t sum = 0;
    weft_channel hit = add_summed(old, &(weft_channel_desc){"Hit", PAIR("a", "b")}, "sum", &sum);
    for (uint32_t i = 1; i < 3; i++) OK(weft_send(old, &(weft_message){hit, &(Pair){i, i}}));
    for (int i = 0; i < 3; i++) {
        weft_world_destroy(new);
        new = open_world();
        add_summed(new, &now[i], "sum", &sum);
        load_with_loss(texts[i]);
        OK(weft_step(new, 0));
        cr_assert_eq(sum, i == 2 ? 11 : 0);
    }
    close_both();
}

Test(migrate, drops_singletons_and_outside_state_only_if_allowed) {
    uint64_t seeds[] = {1, 2};
    OK(weft_outside_add(old, &(weft_outside_desc){"seed", &seeds[0], 4}));
    load_with_loss("outside state \"seed\", which this world lacks");
    OK(weft_outside_add(new, &(weft_outside_desc){"seed", &seeds[1], 8}));
    load_with_loss("4 bytes, which are now 8");
    cr_assert_eq(seeds[1], 2);
    OK(weft_outside_remove(old, "seed"));
    OK(weft_singleton_set(old, ADD(old, "Rules", 4), NULL, 0));
    load_with_loss("component Rules");
    ADD(new, "Rules", 4, .kind = WEFT_KIND_BUFFER);
    load_with_loss("a singleton Rules");
    close_both();
}

// `a` was a float in tens, and `b` is new. It refuses a negative one.
static bool rescale(void *value, const weft_saved *saved, void *user) {
    Pair *pair = value;
    double tens = weft_saved_number(saved, "x", 0, 0);
    *(uint32_t *)user += saved->version == 7 && strcmp(saved->name, "Unit") == 0 && pair->b == 9;
    if (tens < 0) return false;
    pair->a = (uint32_t)(tens * 10 + weft_saved_number(saved, "hp", 1, 0) +
                         weft_saved_number(saved, "hp", 2, 1000));
    return true;
}

Test(migrate, hands_each_value_to_a_migration_which_may_refuse_it) {
    for (int kinds = 0; kinds < 9; kinds++) {
        uint32_t calls = 0;
        weft_component was = ADD(old, "Unit", BEFORE, .kind = kinds / 3);
        weft_component is =
            ADD(new, "Unit", PAIR("a", "b"), .kind = kinds % 3, .defaults = &(Pair){8, 9});
        weft_entity first = WEFT_CREATE(old, {was, &(Before){1.5F, {0, 100}}});
        weft_entity second = WEFT_CREATE(old, {was, &(Before){2.5F, {0, -20}}});
        weft_migration migration = {"Unit", rescale, &calls};
        OK(LOAD(.migrations = {migration}));
        cr_assert_eq(calls, 2);
        cr_assert(pair_of(first, is).a == 1115 && pair_of(second, is).a == 1005);
        WEFT_CREATE(old, {was, &(Before){-1}});
        REFUSED(LOAD(.migrations = {migration}), WEFT_ERROR_CALLBACK, "migration of Unit");
        close_both();
        open_both();
    }
    close_both();
}

static bool count_letters(void *value, const weft_saved *saved, void *user) {
    (void)user;
    *(Pair *)value = (Pair){(uint32_t)saved->size, *(const uint8_t *)saved->data};
    return saved->field_count == 0;
}

Test(migrate, never_mixes_what_a_hook_wrote_with_plain_bytes) {
    open_twins();
    weft_component_desc hooked;
    OK(weft_component_inspect(one.world, one.label, &hooked));
    weft_entity entity = WEFT_CREATE(old, {weft_component_add(old, &hooked), &(FullLabel){"Ada"}});
    weft_component plain = ADD(new, "Label", sizeof(Pair));
    load_with_loss("saved by a save hook");
    OK(LOAD(.migrations = {{"Label", count_letters}}));
    cr_assert(pair_of(entity, plain).a == 3 && pair_of(entity, plain).b == 'A');

    weft_world *other = old;
    old = new;
    new = other;
    load_with_loss("saved without a save hook");
    cr_assert_str_eq(
        ((const FullLabel *)weft_peek(new, entity, weft_component_find(new, "Label")))->text,
        "nameless");
    weft_world_destroy(old);
    weft_world_destroy(new);
    close_twins();
}
