// A mistake gets its line number, its cause and the nearest name, and changes nothing.
#include "console/fixture.h"

#include <stdio.h>

TestSuite(typos, .init = open_console, .fini = close_console, .timeout = 120);

typedef struct typo {
    const char *line, *message;
} typo;

static void expect(weft_status status, const typo *typos) {
    uint64_t hash = weft_world_hash(world);
    for (uint32_t i = 0; typos[i].line; i++) {
        char message[256];
        snprintf(message, sizeof message, "line %u: %s", i + 1, typos[i].message);
        cr_assert_eq(weft_console_run(console, typos[i].line), status, "%s", typos[i].line);
        cr_assert(test_log_take(&logged, status, message), "%s", typos[i].line);
        cr_assert_eq(weft_world_hash(world), hash, "%s", typos[i].line);
    }
    cr_assert(output.size == 0 && weft_console_inspect(console).waiting == 0);
    ask("watch");
    ANSWERS("step", "");
}

Test(typos, an_unknown_name_gets_the_nearest) {
    expect(
        WEFT_ERROR_MISSING,
        (typo[]){
            {"setp 3", "no command \"setp\"; did you mean \"step\"?"},
            {"arch", "no command \"arch\"; did you mean \"archetypes\"?"},
            {"post Hti", "no channel \"Hti\"; did you mean \"Hit\"?"},
            {"post Hit damage=1 form=0", "Hit has no field \"form\"; did you mean \"from\"?"},
            {"post Ping x=1", "Ping has no field \"x\"; there are none"},
            {"watch Hit Pong", "no channel \"Pong\"; did you mean \"Ping\"?"},
            {"@5 disable hrut", "no system \"hrut\"; did you mean \"hurt\"?"},
            {"set 0 Postion x=5", "no component \"Postion\"; did you mean \"Position\"?"},
            {"entities !Frozn", "no component \"Frozn\"; did you mean \"Frozen\"?"},
            {"vaporize 5", "no command \"vaporize\"; \"help\" lists them"},
            {"entities kind", "no component \"kind\"; \"components\" lists them"},
            {"post Hit q=1", "Hit has no field \"q\"; \"components\" or \"channels\" lists them"},
            {"set 1 Team side=1", "entity 1:1 has no Team; \"show 1\" lists what it has"},
            {"show 1 Team", "entity 1:1 has no Team; \"show 1\" lists what it has"},
            {"set 0 Path[2] at=1", "Path of entity 0:1 has no element 2; its length is 2"},
            {"set Position x=1", "there is no singleton Position: put an entity first"},
            {0},
        });
}

Test(typos, a_bad_value_gets_what_would_do) {
    expect(WEFT_ERROR_FORMAT,
           (typo[]){
               {"set 0 Position x=5 y=fast", "y takes a number such as -1.5, not \"fast\""},
               {"set 0 Position x=1,5", "x takes one value, not 2: write numbers without commas"},
               {"set 0 Position x=1e39", "1e39 is too large for x"},
               {"set 0 Position x= y=1", "x has no value after its ="},
               {"set 0 Position x=1 000", "unexpected \"000\"; the form is: set [ENTITY]"},
               {"set 0 Position", "FIELD=VALUE is missing"},
               {"set 0 Velocity v=1", "v takes 2 values with commas between, not 1"},
               {"set 0 Velocity v[2]=1", "v has no element 2; its last is 1"},
               {"set 0 Path at=1", "Path is a buffer: name an element, as Path[0]"},
               {"set 0 Team[0] side=1", "Team is no buffer"},
               {"set 1 Every u8=256", "u8 takes a whole number from 0 to 255, not \"256\""},
               {"set 1 Every u32=-1", "u32 takes a whole number from 0 to 4294967295"},
               {"set 1 Every i8=128", "i8 takes a whole number from -128 to 127"},
               {"set 1 Every u64=18446744073709551616", "u64 takes a whole number"},
               {"post Hit damage=1.5", "damage takes a whole number"},
               {"set 1 Every flag=2", "flag takes true or false"},
               {"set 1 Every name=abcdefg", "name holds 6 bytes"},
               {"set 1 Every name=\"ab", "a quote is not closed"},
               {"set 1 Every name=\"\\q\"", "a backslash in quotes"},
               {"post Hit to hero", "\"hero\" is not an entity"},
               {"post", "a channel is missing; the form is: post CHANNEL"},
               {"step -1", "expected a number of steps"},
               {"step 1 2", "unexpected \"2\""},
               {"@soon step", "@ takes the number of a step"},
               {"save my game", "unexpected \"game\": quote a file name"},
               {"= 1", "expected a command, not \"=\""},
               {0},
           });
}

Test(typos, an_entity_must_be_alive) {
    OK(weft_destroy(world, rock));
    cr_assert(WEFT_CREATE(world, {position}).id);
    expect(WEFT_ERROR_HANDLE, (typo[]){
                                  {"set 1:1 Position x=1", "entity 1:1 is not alive"},
                                  {"show 4294967295", "entity 4294967295 is not alive"},
                                  {"post Hit to 2", "entity 2 is not alive"},
                                  {"post Hit from=2", "entity 2 is not alive"},
                                  {0},
                              });
}

Test(typos, tags_and_links_are_not_for_setting) {
    OK(weft_set_parent(world, rock, hero));
    expect(WEFT_ERROR_TYPE, (typo[]){
                                {"set 1 Frozen x=1", "Frozen is a tag"},
                                {"set 1 weft.Parent entity=1", "weft.Parent is the library's"},
                                {0},
                            });
}

Test(typos, names_that_differ_in_case_alone_must_be_exact) {
    weft_channel_add(world, &(weft_channel_desc){"PING"});
    REFUSED(weft_console_run(console, "post ping"), WEFT_ERROR_MISSING, "did you mean \"Ping\"?");
    ask("watch");
    ask("post PING");
    ANSWERS("step", "step 1: PING\n");
}
