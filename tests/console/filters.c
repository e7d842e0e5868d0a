// Listing entities by value and by name, and as a tree.
#include "console/fixture.h"

#include <math.h>
#include <weft/name.h>

TestSuite(filters, .init = open_console, .fini = close_console, .timeout = 120);

static uint32_t count(const char *filter) {
    uint32_t total;
    OK(weft_console_find(console, filter, NULL, 0, &total));
    return total;
}

Test(filters, every_sign_works_with_and_without_spaces) {
    // The hero's x is 1, and the rock's 0.
    WEFT_CREATE(world, {position, &(Position){2.5F}});
    WEFT_CREATE(world, {position, &(Position){NAN}});
    static const struct {
        const char *filter;
        uint32_t passed;
    } cases[] = {
        {"Position.x=1", 1},    {"Position.x = 1", 1},  {"Position.x!=1", 3},
        {"Position.x != 1", 3}, {"Position.x<1", 1},    {"Position.x <= 1", 2},
        {"Position.x<=1", 2},   {"Position.x >0.5", 2}, {"position.X>= 2.5", 1},
        {"'Position.x'>-1", 3}, {"Position.x> 2.5", 0}, {"Position.x>0, Position.x<2 !Frozen", 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_assert_eq(count(cases[i].filter), cases[i].passed, "%s", cases[i].filter);
    ANSWERS("entities Position.x>2", "2:1  Position x=2.5 y=0\n1 entity\n");
}

Test(filters, each_kind_of_field_compares_as_its_type) {
    ask("set 1 Every name=basalt i8=-3 u64=18446744073709551615 friend=0 flag=true");
    cr_assert_eq(count("Every.name=basalt Every.i8<0 Every.friend=0:1 Every.flag=yes"), 1);
    cr_assert_eq(count("Every.name=basal") + count("Every.name=basalts"), 0);
    cr_assert_eq(count("Every.u64>18446744073709551614"), 1);
    cr_assert_eq(count("Velocity.v[0]=60 Velocity.v[1]=0 Team.side=7"), 1);
    cr_assert_eq(count("Team.side=8"), 0);
}

Test(filters, an_enum_is_read_shown_and_compared_by_name) {
    static const weft_choice moods[] = {{"calm", -2}, {"very cross", 7}, {0}};
    weft_component_add(
        world, &(weft_component_desc){"Mood", 2, .fields = {{"is", WEFT_I16, .choices = moods}}});
    ask("add 0 Mood is=CALM");
    ask("add 1 Mood is=3");
    cr_assert_eq(count("Mood.is=-2"), 1);
    REFUSED(weft_console_run(console, "entities Mood.is<'calm'"), WEFT_ERROR_FORMAT, "put a space");
    ANSWERS("entities Mood.is < 'very cross'", "0:1  Mood is=calm\n1:1  Mood is=3\n2 entities\n");
    MENTIONS("components", "Mood is=i16:calm|\"very cross\"");
    REFUSED(weft_console_run(console, "set 0 Mood is=clam"), WEFT_ERROR_MISSING, "mean \"calm\"");
}

Test(filters, pages_run_across_chunks) {
    for (int i = 0; i < 3000; i++)
        WEFT_CREATE(world, {velocity, &(Velocity){{(float)i, (float)(i % 2)}}});
    weft_entity page[3];
    uint32_t total;
    OK(weft_console_find(console, "Velocity.v[1]=1 skip=511", page, 3, &total));
    cr_assert_eq(total, 1500);
    for (uint32_t i = 0; i < 3; i++) cr_assert_eq((uint32_t)page[i].id, 2 + 1023 + 2 * i);
    ANSWERS("entities !Position skip=2999", "3001:1  Velocity\n3000 entities\n");
}

Test(filters, a_name_matches_in_part_and_in_any_case) {
    cr_assert_eq(count("name=o"), 0);
    OK(weft_name_set(world, hero, "Scout"));
    OK(weft_name_set(world, rock, "rock"));
    cr_assert_eq(count("name=o"), 2);
    cr_assert_eq(count("name=SC"), 1);
    cr_assert_eq(count("name=rocks"), 0);
}

Test(filters, mistakes_say_what_to_write) {
    REFUSED(weft_console_run(console, "entities Position.z>1"), WEFT_ERROR_MISSING, "no field");
    REFUSED(weft_console_run(console, "entities Velocity.v>1"), WEFT_ERROR_FORMAT, "as v[0]");
    REFUSED(weft_console_run(console, "entities Path.at=1"), WEFT_ERROR_TYPE, "no one value");
    REFUSED(weft_console_run(console, "entities Position=1"), WEFT_ERROR_FORMAT, "Position.FIELD");
    REFUSED(weft_console_run(console, "entities Position.x>"), WEFT_ERROR_FORMAT, "is missing");
}

Test(filters, a_tree_indents_children_and_keeps_to_its_limits) {
    ask("spawn 2 under 0");
    ask("spawn under 2");
    ask("name 0 hero");
    ANSWERS("tree 0", "0:1 /hero\n  2:1\n    4:1\n  3:1\n");
    ANSWERS("tree /hero depth=1", "0:1 /hero\n  2:1 (1 below)\n  3:1\n");
    ANSWERS("tree 2", "2:1\n  4:1\n");
    ANSWERS("tree limit=2", "1:1\n0:1 /hero\n...; limit=N lists more\n");
}
