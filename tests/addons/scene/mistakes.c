// What a load says of a scene that is wrong or too large, and that it then changes nothing.
#include "fixture.h"

#include <stdio.h>

TestSuite(mistakes, ON_STAGES, .timeout = 120);

static void refused(const char *text, weft_status status, const char *message) {
    uint64_t before = weft_world_hash(one.world);
    cr_assert_eq(stage_load(&one, text), status, "%.200s: %s", text, one.log.message);
    cr_assert(test_log_take(&one.log, status, message), "%.200s", text);
    cr_assert_eq(weft_world_hash(one.world), before);
}

// The mistake comes after an entity that is right.
#define ENTITY(status, message, ...)                                                               \
    refused("{\"entities\": [{\"name\": \"camp\"}, " #__VA_ARGS__ "]}", WEFT_ERROR_##status,       \
            message)
#define VALUE(status, message, ...)                                                                \
    refused("{\"entities\": [{\"name\": \"camp\"}, {\"components\": {" #__VA_ARGS__ "}}]}",        \
            WEFT_ERROR_##status, message)
#define SCENE(status, message, ...) refused(#__VA_ARGS__, WEFT_ERROR_##status, message)

// clang-format off
Test(mistakes, a_message_has_the_file_the_line_the_path_and_the_nearest_name) {
    refused("{\"comment\": \"[\\\"{\",\n"
            " \"entities\": [{\"components\": {\"Every\": {\"flag\": true, \"list\": [1, 2,\n"
            "   3]}}},\n"
            "  {\"components\": {\"Frozen\": true,\n"
            "                  \"Helath\": true}}]}",
            WEFT_ERROR_MISSING,
            "level.json:5: entities[1].components.Helath: "
            "the world has no component \"Helath\"; did you mean \"Health\"?");
    refused("{\"singletons\": {\"Every\": {\"list\": [1,\r\n2,\r\ntrue]}}}", WEFT_ERROR_FORMAT,
            "level.json:3: singletons.Every.list[2]: expected a number such as -1.5, not true");
}

Test(mistakes, each_kind_of_name_gets_its_nearest) {
    LOAD({"prefabs": [{"name": "Tank", "children": [{"name": "turret"}]}]});
    SCENE(MISSING, "did you mean \"entities\"?", {"Entites": []});
    ENTITY(MISSING, "did you mean \"children\"?", {"child": []});
    ENTITY(MISSING, "Health is a component: put it in", {"Health": {}});
    VALUE(MISSING, "Health has no field \"mots\"; did you mean \"most\"?", "Health": {"mots": 1});
    VALUE(MISSING, "the nearest is \"x\"", "Position": {"z": 1});
    VALUE(MISSING, "kind has no choice \"Sheep\"; did you mean \"sheep\"?", "Order": [{"kind": "Sheep"}]);
    VALUE(MISSING, "did you mean \"camp\"?", "Aim": {"at": "capm"});
    VALUE(MISSING, "did you mean \"turret\"?", "Aim": {"at": "Tank/turet"});
    ENTITY(MISSING, "\"a\" has no child \"gnu\"; did you mean \"gun\"?",
           {"name": "a", "children": [{"name": "gun"}], "links": {"Follows": "a/gnu"}});
    ENTITY(MISSING, "did you mean \"exit\"?", {"id": "exit", "links": {"Follows": "#exot"}});
    ENTITY(MISSING, "no prefab \"Tnak\"; did you mean \"Tank\"?", {"from": "Tnak"});
    ENTITY(MISSING, "did you mean \"Follows\"?", {"links": {"Follow": "camp"}});
}

Test(mistakes, a_right_name_in_the_wrong_place_is_told_where_it_goes) {
    ENTITY(MISSING, "Follows is a kind of link: put it in an entity's \"links\"", {"Follows": "camp"});
    VALUE(MISSING, "Follows is a kind of link", "Follows": "camp");
    ENTITY(MISSING, "Health is a component", {"links": {"Health": "camp"}});
    ENTITY(MISSING, "write \"#exit\"", {"id": "exit", "links": {"Follows": "exit"}});
    ENTITY(MISSING, "\"camp\" is a name, not an id", {"links": {"Follows": "#camp"}});
    ENTITY(FORMAT, "in place of its id", {"id": "a"}, {"from": "#a"});
    ENTITY(FORMAT, "put \"weft.Disabled\": {} in", {"enabled": false});
}

Test(mistakes, a_link_has_one_value) {
    weft_link_add(one.world, &(weft_link_desc){"Trades", .many = true, .symmetric = true, .size = 1});
    ENTITY(FORMAT, "a link by Knows is given twice",
           {"links": {"Knows": ["camp", {"to": "camp", "value": {"trust": 1}}]}});
    ENTITY(FORMAT, "entities[2]: a link by Trades is given twice, with different values",
           {"name": "a", "links": {"Trades": {"to": "b", "value": {"bytes": 1}}}},
           {"name": "b", "links": {"Trades": {"to": "a", "value": {"bytes": 2}}}});
    LOAD({"entities": [{"name": "a", "links": {"Trades": {"to": "b", "value": {"bytes": 1}}}},
                       {"name": "b", "links": {"Trades": {"to": "a", "value": {"bytes": 1}}}}]});
}

Test(mistakes, a_value_that_does_not_fit_is_never_cut_to_size) {
    VALUE(FORMAT, "from -32768 to 32767, not 32768", "Every": {"i16": 32768});
    VALUE(FORMAT, "from 0 to 4294967295, not -1", "Every": {"u32": -1});
    VALUE(FORMAT, "to 18446744073709551615", "Every": {"u64": 18446744073709551616});
    VALUE(FORMAT, "a whole number", "Every": {"i64": 1e17});
    VALUE(FORMAT, "not 1.5", "Every": {"i16": 1.5});
    VALUE(FORMAT, "a float holds", "Every": {"f32": 1e39});
    VALUE(FORMAT, "not \"1,5\"", "Every": {"f32": "1,5"});
    VALUE(FORMAT, "true or false, not 1", "Every": {"flag": 1});
    VALUE(FORMAT, "an array of 3, not an array of 2", "Every": {"list": [1, 2]});
    VALUE(MISSING, "no field \"list[3]\"", "Every": {"list[3]": 1});
    VALUE(FORMAT, "holds 8 bytes, and this has 9", "Every": {"text": "123456789"});
    VALUE(FORMAT, "name or path, or null, not 0", "Aim": {"at": 0});
    VALUE(FORMAT, "an array of the buffer's elements", "Order": {});
    VALUE(FORMAT, "write null to remove Frozen", "Frozen": false);
    VALUE(CALLBACK, "Note.saved: the load hook of Note refused", "Note": {"saved": "00"});
    VALUE(MISSING, "takes only \"saved\"", "Note": {"text": "hi"});
}

Test(mistakes, a_structure_that_cannot_be_is_refused) {
    SCENE(CYCLE, "would contain a copy of itself",
          {"prefabs": [{"name": "A", "from": "B"}, {"name": "B", "children": [{"from": "A"}]}]});
    ENTITY(FORMAT, "several entities are called \"camp\"", {"name": "camp", "links": {"Follows": "camp"}});
    ENTITY(FORMAT, "called \"camp\": rename one", {"name": "camp"}, {"from": "camp"});
    ENTITY(FORMAT, "has the id \"a\" too", {"id": "a"}, {"id": "a"});
    ENTITY(FORMAT, "one target", {"links": {"Follows": ["camp", "."]}});
    ENTITY(FORMAT, "a second partner", {"links": {"Married": "camp"}}, {"links": {"Married": "camp"}});
    ENTITY(MISSING, "no parent", {"links": {"Follows": "../.."}});
    ENTITY(MISSING, "9:1 is not alive", {"links": {"Follows": "9:1"}});
    ENTITY(TYPE, "not enableable", {"components": {"Aim": {}}, "enabled": {"Aim": false}});
    ENTITY(MISSING, "no Health to switch", {"enabled": {"Health": false}});
    VALUE(FORMAT, "use an entity's \"name\" or \"children\"", "weft.Parent": {});
    SCENE(FORMAT, "overridden twice", {"entities": [{"name": "A", "children": [{"name": "a"}]},
                                                    {"from": "A", "children": [{"name": "a"}, {"name": "a"}]}]});
    SCENE(TYPE, "cannot be a singleton", {"singletons": {"Order": []}});
    SCENE(FORMAT, "makes 2 cells, and this has 1", {"lattices": {"Grass": {"size": [2], "cells": [{}]}}});
    SCENE(VERSION, "version 2", {"version": 2, "novelties": []});
    SCENE(FORMAT, "expected a scene in braces, not an array", []);
}

Test(mistakes, text_that_is_not_json_gets_its_line_and_advice) {
    refused("{\n\"entities\": [{},\n]}", WEFT_ERROR_FORMAT, "level.json:3:1: not JSON");
    refused("{\"entities\": [{},]}", WEFT_ERROR_FORMAT, "remove the comma");
    refused("{\"entities\": [{} {}]}", WEFT_ERROR_FORMAT, "is a comma missing");
    refused("{\"version\": 1\n\"entities\": []}", WEFT_ERROR_FORMAT, "is a comma missing");
    refused("{\u201Cversion\u201D: 1}", WEFT_ERROR_FORMAT, "straight double quotes");
    refused("{// level one\n}", WEFT_ERROR_FORMAT, "JSON has no comments");
    refused("{\"comment\": \"caf\xE9\"}", WEFT_ERROR_FORMAT, "save the file as UTF-8");
    refused("\xFF\xFE{", WEFT_ERROR_FORMAT, "save the file as UTF-8");
    refused("", WEFT_ERROR_FORMAT, "the least that it can be is {}");
    VALUE(FORMAT, "\"-inf\", in quotes", "Position": {"x": NaN});
    VALUE(FORMAT, "duplicate object key", "Health": {}, "Health": {});
    VALUE(MISSING, "\"a?b?[0m\"", "a\nb\u001b[0m": {});
    cr_assert_eq(stage_load(&one, "\xEF\xBB\xBF{}"), WEFT_OK);
}
// clang-format on

static char long_text[1 << 16];

static const char *nest(int levels) {
    char *end = stpcpy(long_text, "{\"entities\": [");
    for (int i = 1; i < levels; i++) end = stpcpy(end, "{\"children\": [");
    end = stpcpy(end, JSON({"links" : {"Knows" : [ {"to" : ".", "value" : {"trust" : 1}} ]}}));
    for (int i = 0; i < levels; i++) end = stpcpy(end, "]}");
    return long_text;
}

Test(mistakes, depth_is_limited_alike_for_loads_and_writes) {
    refused(nest(WEFT_MAX_SCENE_DEPTH + 1), WEFT_ERROR_LIMIT, "limit of 128 levels");
    refused(nest(3000), WEFT_ERROR_LIMIT, "limit of 128 levels");
    weft_entity root = weft_create(one.world, NULL, 0);
    cr_assert_eq(stage_load(&two, nest(WEFT_MAX_SCENE_DEPTH)), WEFT_OK);
    cr_assert(stage_write(&two, (weft_query){0}));
    cr_assert_eq(
        weft_scene_load(one.world, &(weft_scene_load_desc){.text = two.text, .parent = root}, NULL),
        WEFT_OK);
    cr_assert(!stage_write(&one, (weft_query){0}));
    cr_assert(test_log_take(&one.log, WEFT_ERROR_LIMIT, "limit of 128 levels"));
}

Test(mistakes, a_long_chain_of_variants_is_refused_in_either_order) {
    for (int step = -1; step <= 1; step += 2) {
        char *end = stpcpy(long_text, "{\"prefabs\": [{\"name\": \"0\"}, {\"name\": \"1000\"}");
        for (int i = 1; i < 1000; i++)
            end += sprintf(end, ", {\"name\": \"%d\", \"from\": \"%d\"}", i, i + step);
        stpcpy(end, "]}");
        refused(long_text, WEFT_ERROR_LIMIT, "variants go deeper");
    }
}

Test(mistakes, a_short_text_cannot_ask_for_more_than_the_limits) {
    char *end =
        stpcpy(long_text, "{\"prefabs\": [{\"name\": \"0\", \"components\": {\"Every\": {}}}");
    for (int i = 0; i < 10; i++)
        end += sprintf(
            end, ", {\"name\": \"%d\", \"children\": [{\"from\": \"%d\"}, {\"from\": \"%d\"}]}",
            i + 1, i, i);
    stpcpy(end, "]}");
    weft_scene_load(one.world, &(weft_scene_load_desc){.text = long_text, .max_entities = 4000},
                    NULL);
    cr_assert(test_log_take(&one.log, WEFT_ERROR_LIMIT, "more entities than the limit of 4000"));
    weft_scene_load(one.world, &(weft_scene_load_desc){.text = long_text, .max_bytes = 50000},
                    NULL);
    cr_assert(test_log_take(&one.log, WEFT_ERROR_LIMIT, "limit of 50000 bytes"));
    cr_assert_eq(weft_world_inspect(one.world).entities, 0);
    SCENE(LIMIT, "limit of 536870912 bytes",
          {"lattices" : {"Every" : {"size" : [ 10000, 10000 ]}}});
    SCENE(LIMIT, "from 1 to", {"lattices" : {"Grass" : {"size" : [ 4294967295, 4294967295, 2 ]}}});
}

Test(mistakes, a_file_past_the_limit_is_not_read) {
    char path[] = "/tmp/weft-scene-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    cr_assert(file && fseek(file, WEFT_MAX_SCENE_TEXT, SEEK_SET) == 0 && fputc(' ', file) == ' ');
    fclose(file);
    weft_scene_load(one.world, &(weft_scene_load_desc){path}, NULL);
    remove(path);
    cr_assert(test_log_take(&one.log, WEFT_ERROR_LIMIT, "limit of 268435456 bytes"));
}
