// Writing a world, and reading it again.
#include "fixture.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

TestSuite(round_trip, ON_STAGES, .timeout = 120);

static const weft_query all;

static void copy_to_two(weft_query query) {
    cr_assert(stage_write(&one, query), "%s", one.log.message);
    cr_assert_eq(stage_load(&two, one.text), WEFT_OK, "%s", two.log.message);
}

Test(round_trip, the_text_has_a_line_for_each_component) {
    weft_entity a = WEFT_CREATE(one.world, {one.position, &(Position){0.1f, -0.0f}}, {one.frozen});
    weft_entity b = WEFT_CREATE(one.world, {one.orders, &(Order){a, SHEEP}, sizeof(Order)});
    weft_name_set(one.world, a, "a/1");
    weft_set_parent(one.world, b, a);
    weft_enable(one.world, a, one.frozen, false);
    weft_set_link(one.world, a, one.follows, b, NULL, 0);
    uint64_t hash = weft_world_hash(one.world);
    cr_assert_str_eq(stage_write(&one, all),
                     "{\n"
                     "  \"version\": 1,\n"
                     "  \"entities\": [\n"
                     "    {\n"
                     "      \"name\": \"a/1\",\n"
                     "      \"components\": {\n"
                     "        \"Position\": {\"x\": 0.1, \"y\": -0.0},\n"
                     "        \"Frozen\": {}\n"
                     "      },\n"
                     "      \"enabled\": {\n"
                     "        \"Frozen\": false\n"
                     "      },\n"
                     "      \"links\": {\n"
                     "        \"Follows\": \"#1\"\n"
                     "      },\n"
                     "      \"children\": [\n"
                     "        {\n"
                     "          \"id\": \"1\",\n"
                     "          \"components\": {\n"
                     "            \"Order\": [\n"
                     "              {\"by\": \"/a\\\\/1\", \"kind\": \"sheep\"}\n"
                     "            ]\n"
                     "          }\n"
                     "        }\n"
                     "      ]\n"
                     "    }\n"
                     "  ]\n"
                     "}\n");
    cr_assert_eq(weft_world_hash(one.world), hash);
}

Test(round_trip, every_feature_gives_the_same_world_and_the_same_text) {
    cr_assert_eq(weft_scene_load(one.world, &(weft_scene_load_desc){TOUR}, NULL), WEFT_OK);
    copy_to_two(all);
    weft_difference difference;
    weft_world_diff(one.world, two.world, &difference);
    cr_assert_eq(difference.part, WEFT_PART_NONE, "%s", difference.text);
    cr_assert_str_eq(stage_write(&two, all), one.text);
}

static uint64_t next_bits(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

Test(round_trip, any_bits_of_any_scalar_come_back) {
    enum { COUNT = 3000 };
    static Every values[COUNT] = {
        {UINT64_MAX,
         INT64_MIN,
         DBL_MAX,
         FLT_MAX,
         {FLT_TRUE_MIN, -INFINITY, NAN},
         .text = "12345678"},
        {1ULL << 53, INT64_MAX, DBL_TRUE_MIN, -0.0f, {7.038531e-26f, -NAN, 1e10f}, .text = "a\0b"},
        {(1ULL << 53) - 1, -1, -0.0, 16777216, .text = "é\"\\"},
        {.f64 = 12345678901234568.0},
    };
    uint64_t state = 1;
    for (size_t i = 4; i < COUNT; i++) {
        for (size_t k = 0; k < sizeof(Every); k++)
            ((uint8_t *)&values[i])[k] = (uint8_t)next_bits(&state);
        memset(&values[i].flag, (int)(i % 2), 1);
    }
    static weft_entity entities[COUNT];
    weft_spawn(one.world,
               &(weft_spawn_desc){COUNT, .with = {{one.every, values, sizeof(Every), true}}},
               entities);
    copy_to_two(all);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_arr_eq(weft_peek(two.world, entities[i], two.every), &values[i],
                         offsetof(Every, text) + sizeof values->text, "value %zu", i);
}

Test(round_trip, a_host_with_decimal_commas_gets_points) {
    char folder[] = "/tmp/weft-scene-XXXXXX", command[128];
    cr_assert(mkdtemp(folder) && setenv("LOCPATH", folder, 1) == 0);
    snprintf(command, sizeof command, "localedef -i de_DE -f ISO-8859-1 %s/de_DE", folder);
    bool german = system(command) == 0 && setlocale(LC_ALL, "de_DE");
    snprintf(command, sizeof command, "rm -r %s", folder);
    cr_assert_eq(system(command), 0);
    if (!german) cr_skip_test("the sources of locales are not installed");
    LOAD({"entities" : [ {"name" : "a", "components" : {"Position" : {"x" : 1.5}}} ]});
    cr_assert(strstr(stage_write(&one, all), "\"x\": 1.5,"));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
}

Test(round_trip, references_survive_names_that_no_path_can_hold) {
    static const char *const names[] = {"twin", "twin", "\xFF", "#1",  "..",
                                        "3:1",  "a\\",  "",     "x\ny"};
    enum { COUNT = sizeof names / sizeof *names };
    weft_entity entities[COUNT];
    weft_spawn(one.world, &(weft_spawn_desc){COUNT}, entities);
    for (size_t i = 0; i < COUNT; i++) {
        weft_name_set(one.world, entities[i], names[i]);
        WEFT_SET(one.world, entities[i], one.aim, &(Aim){entities[(i + 1) % COUNT]});
    }
    copy_to_two(all);
    for (size_t i = 0; i < COUNT; i++)
        SAME(((const Aim *)weft_peek(two.world, entities[i], two.aim))->at,
             entities[(i + 1) % COUNT]);
    cr_assert_str_eq(stage_write(&two, all), one.text);
}

Test(round_trip, the_text_does_not_depend_on_ids) {
    weft_entity e[4];
    weft_spawn(one.world, &(weft_spawn_desc){4}, e);
    weft_set_parent(one.world, e[2], e[3]);
    weft_set_parent(one.world, e[1], e[3]);
    for (int i = 1; i < 3; i++)
        weft_set_link(one.world, e[3], one.knows, e[i], &(Knows){e[0], (float)i}, 0);
    weft_set_link(one.world, e[1], one.married, e[2], NULL, 0);
    weft_add(one.world, e[3], WEFT_PREFAB);
    weft_destroy(one.world, e[0]);
    copy_to_two(all);
    cr_assert(strstr(one.text, "\"witness\": null") && strstr(one.text, "\"weft.Prefab\": null"));
    cr_assert_str_eq(stage_write(&two, all), one.text);
}

Test(round_trip, a_part_keeps_its_references_to_the_rest_of_the_world) {
    LOAD({
        "entities" : [
            {"name" : "home", "children" : [ {"id" : "x"} ]}, {
                "name" : "a",
                "components" :
                    {"Frozen" : {}, "Order" : [ {"by" : "home"}, {"by" : "#x"}, {"by" : "b"} ]},
                "children" : [ {"name" : "b", "components" : {"Frozen" : {}}} ]
            }
        ],
        "singletons" : {"Health" : {}}
    });
    weft_query frozen =
        weft_query_create(one.world, &(weft_query_desc){.terms = {WEFT_WITH(one.frozen)}});
    cr_assert(!strstr(stage_write(&one, frozen), "Health"));
    uint32_t count;
    cr_assert_eq(weft_scene_load(one.world,
                                 &(weft_scene_load_desc){.text = one.text, .parent = at("home")},
                                 &count),
                 WEFT_OK);
    const Order *old = weft_buffer_peek(one.world, at("a"), one.orders, 0).data;
    const Order *copy = weft_buffer_peek(one.world, at("home/a"), one.orders, 0).data;
    cr_assert(count == 2 && copy[0].by.id == at("home").id && copy[1].by.id == old[1].by.id);
    SAME(copy[2].by, at("home/a/b"));
}

Test(round_trip, a_failed_write_leaves_the_old_file_whole) {
    char path[] = "/tmp/weft-scene-XXXXXX";
    close(mkstemp(path));
    weft_scene_save_desc desc = {path};
    LOAD({
        "entities" : [ {"name" : "a", "components" : {"Note" : {"saved" : "61", "author" : "a"}}} ]
    });
    cr_assert_eq(weft_scene_save(one.world, &desc), WEFT_OK);
    weft_create(one.world, NULL, 0);
    for (uint64_t call = 1;; call++) {
        one.heap.fail_call = one.heap.calls + call;
        weft_status status = weft_scene_save(one.world, &desc);
        one.heap.fail_call = 0;
        uint32_t count;
        cr_assert_eq(weft_scene_load(two.world, &(weft_scene_load_desc){path}, &count), WEFT_OK);
        cr_assert_eq(count, status == WEFT_OK ? 2 : 1);
        if (status == WEFT_OK) break;
        cr_assert(test_log_take(&one.log, WEFT_ERROR_MEMORY, "memory"));
    }
    remove(path);
}

Test(round_trip, one_value_is_shown_and_patched) {
    LOAD({"entities" : [ {"name" : "a"} ]});
    weft_component_desc type;
    weft_component_inspect(one.world, one.orders, &type);
    weft_scene_value_desc desc = {type.name, type.size, type.field_list, type.field_count};
    Order order = {{3ULL << 32 | 12}, GHOST};
    weft_writer out = {stage_keep_text, &one.text};
    cr_assert_eq(weft_scene_value_write(one.world, &desc, &order, &out), WEFT_OK);
    cr_assert_str_eq(one.text, "{\"by\": \"12:3\", \"kind\": \"ghost\"}");
    order = (Order){0};
    cr_assert_eq(weft_scene_value_read(one.world, &desc, one.text, 0, &order), WEFT_OK);
    cr_assert(order.by.id == (3ULL << 32 | 12) && order.kind == GHOST);
    cr_assert_eq(weft_scene_value_read(one.world, &desc, JSON({"by" : "/a"}), 0, &order), WEFT_OK);
    cr_assert(order.by.id == at("a").id && order.kind == GHOST);

    desc.logger = test_log_logger(&two.log);
    weft_scene_value_read(one.world, &desc, JSON({"by" : null, "kind" : "wolv"}), 0, &order);
    cr_assert(test_log_take(&two.log, WEFT_ERROR_MISSING, "did you mean \"wolf\"?"));
    SAME(order.by, at("a"));
}
