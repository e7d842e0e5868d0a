// Registering a component's name a second time.
#include "store/fixture.h"

static void count(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity, (void)value;
    ++*(int *)user;
}

static void count_tens(weft_world *of, weft_entity entity, const void *value, void *user) {
    (void)of, (void)entity, (void)value;
    *(int *)user += 10;
}

static uint64_t hash_nothing(const void *value, void *user) {
    (void)value, (void)user;
    return 0;
}

static int32_t default_health(void) {
    return ((const Health *)weft_peek(world, WEFT_CREATE(world, {health}), health))->points;
}

WORLD_TEST(again, a_refusal_names_the_difference) {
    const struct {
        weft_component_desc desc;
        const char *text;
    } cases[] = {
        {{"Position", 16, 4}, "its size is 12, not 16"},
        {{"Position", 12, 2}, "its alignment is 4, not 2"},
        {{"Position", 12, 4, WEFT_KIND_SHARED}, "it is plain, not shared"},
        {{"Position", 12, 4, .transient = true, .replace = true}, "it is not transient"},
        {{"Position", 12, 4, .fields = {{"xyz", WEFT_F32, 0, 3}}}, "field \"xyz\" differs"},
        {{"Target", 8, 8}, "field \"entity\" differs"},
        {{"Health", 4, 4}, "it is enableable"},
        {{"Waypoint", 4, 4, WEFT_KIND_BUFFER}, "its inline_count is 4, not 0"},
        {{"Label", sizeof(Label)}, "it has a destroy hook"},
    };
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(weft_component_add(world, &cases[i].desc).id == 0);
        LOGGED(WEFT_ERROR_TYPE, cases[i].text);
    }
}

WORLD_TEST(again, other_defaults_are_reported_and_count_only_with_replace) {
    CHECK(WEFT_COMPONENT(world, Health, .enableable = true, .defaults = &(Health){5}).id ==
          health.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "\"Health\" is registered again with other defaults");
    CHECK(WEFT_COMPONENT(world, Health, .enableable = true).id == health.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "other defaults");
    CHECK(default_health() == FULL_HEALTH);
    WEFT_COMPONENT(world, Health, .enableable = true, .defaults = &(Health){5}, .replace = true);
    CHECK(default_health() == 5);
}

WORLD_TEST(again, defaults_are_compared_by_field_and_not_by_padding) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, team, &desc));
    Team value;
    memset(&value, 0xAB, sizeof value);
    value.side = 0;
    value.pace = 0;
    desc.defaults = &value;
    CHECK(weft_component_add(world, &desc).id == team.id && messages.count == 0);
    value.pace = 2;
    CHECK(weft_component_add(world, &desc).id == team.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "field \"pace\"");
}

WORLD_TEST(again, callbacks_are_replaced_and_each_lost_one_is_named) {
    int calls = 0, other = 0;
    WEFT_COMPONENT(world, Position, .on_add = count, .user = &calls);
    WEFT_COMPONENT(world, Position, .on_add = count, .hooks.hash = hash_nothing, .user = &calls);
    CHECK(messages.count == 0);
    CHECK(WEFT_COMPONENT(world, Position, .on_add = count_tens, .user = &calls).id == position.id);
    LOGGED(WEFT_ERROR_ARGUMENT, "replaces its on_add, hooks.hash:");
    WEFT_CREATE(world, {position});
    WEFT_COMPONENT(world, Position, .on_add = count_tens, .user = &other);
    LOGGED(WEFT_ERROR_ARGUMENT, "replaces its user:");
    WEFT_COMPONENT(world, Position, .on_add = count, .user = &calls, .replace = true);
    WEFT_CREATE(world, {position});
    WEFT_COMPONENT(world, Position);
    LOGGED(WEFT_ERROR_ARGUMENT, "replaces its on_add, user:");
    WEFT_CREATE(world, {position});
    CHECK(calls == 11 && other == 0);
}

WORLD_TEST(again, added_observers_stay) {
    int calls = 0;
    CHECK(weft_observer_add(world, &(weft_observer_desc){position, count, NULL, &calls}).id);
    WEFT_COMPONENT(world, Position);
    WEFT_COMPONENT(world, Position, .replace = true);
    WEFT_CREATE(world, {position});
    CHECK(calls == 1);
}

static void register_health(weft_batch *batch) {
    (void)batch;
    CHECK(WEFT_COMPONENT(world, Health, .enableable = true).id == health.id);
}

WORLD_TEST(again, the_message_fails_no_step) {
    weft_system_add(world, &(weft_system_desc){.exclusive = register_health});
    OK(weft_step(world, 0));
    LOGGED(WEFT_ERROR_ARGUMENT, "other defaults");
}

WORLD_TEST(again, the_hierarchy_cannot_be_replaced) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, WEFT_CHILDREN, &desc));
    desc.replace = true;
    CHECK(weft_component_add(world, &desc).id == 0);
    LOGGED(WEFT_ERROR_ARGUMENT, "cannot be replaced");
}

static weft_component add_mood(weft_scalar scalar, const weft_choice *choices, bool replace) {
    return weft_component_add(world,
                              &(weft_component_desc){"Mood", 1, .replace = replace,
                                                     .fields = {{"is", scalar, 0, 1, choices}}});
}

static const weft_choice *choices_of(weft_component component) {
    weft_component_desc desc;
    OK(weft_component_inspect(world, component, &desc));
    return desc.field_list->choices;
}

WORLD_TEST(again, choices_are_copied_and_only_a_replacement_changes_them) {
    char name[] = "calm";
    weft_component mood =
        add_mood(WEFT_I8, (weft_choice[]){{name, -128}, {"wild", 127}, {0}}, false);
    name[0] = 'p';
    const weft_choice newer[] = {{"tired", 1}, {0}};
    CHECK(add_mood(WEFT_I8, newer, false).id == mood.id);
    const weft_choice *kept = choices_of(mood);
    CHECK(strcmp(kept[0].name, "calm") == 0 && kept[1].value == 127 && !kept[2].name);
    CHECK(add_mood(WEFT_I8, newer, true).id == mood.id);
    CHECK(strcmp(choices_of(mood)->name, "tired") == 0);
}

WORLD_TEST(again, choices_that_do_not_suit_their_field_are_refused) {
    CHECK(!add_mood(WEFT_I8, (weft_choice[]){{"high", 128}, {0}}, false).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "cannot hold");
    CHECK(!add_mood(WEFT_U8, (weft_choice[]){{"low", -1}, {0}}, false).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "cannot hold");
    CHECK(!add_mood(WEFT_U8, (weft_choice[]){{"a", 0}, {"a", 1}, {0}}, false).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "two choices of one name");
    CHECK(!add_mood(WEFT_BOOL, (weft_choice[]){{"no", 0}, {0}}, false).id);
    LOGGED(WEFT_ERROR_ARGUMENT, "must be an integer");
}
