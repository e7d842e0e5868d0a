// Accessors that are refused, or used for what their component or term does not allow.
#include "misuse/scene.h"

#include <weft/accessor.h>

static bool reaches_nothing(weft_accessor accessor) {
    return !weft_accessor_peek(&accessor, good.entity) &&
           !weft_accessor_edit(&accessor, good.entity) &&
           !weft_accessor_enabled(&accessor, good.entity) &&
           weft_accessor_enable(&accessor, good.entity, false) == WEFT_ERROR_HANDLE &&
           weft_accessor_gather(&accessor, &good.entity, 1, &(Position){0}, NULL) == 0;
}

SCENE_TEST(accessors, one_that_is_refused_is_reported_once_and_reaches_nothing) {
    HARMLESS(reaches_nothing(weft_accessor_open(world, position, 3)), WEFT_ERROR_TYPE,
             "is 12 bytes");
    HARMLESS(reaches_nothing(weft_accessor_open(world, foreign.component, 0)), WEFT_ERROR_HANDLE,
             "not one of this world's");
    ON_STDERR(reaches_nothing(weft_accessor_open(NULL, position, 0)), "NULL");
    ON_STDERR(reaches_nothing(weft_lookup_accessor(NULL, 0, 0)), "the batch is NULL");
    ON_STDERR(weft_lookup_enable(NULL, 0, good.entity, true), "the batch is NULL");
    ON_STDERR(weft_accessor_gather(NULL, &good.entity, 1, &(Position){0}, NULL) == 0, "NULL");
}

SCENE_TEST(accessors, a_call_that_does_not_suit_the_component_fails_as_the_full_call_does) {
    weft_accessor speeds = weft_accessor_open(world, velocity, 0);
    weft_accessor teams = weft_accessor_open(world, team, 0);
    weft_accessor points = weft_accessor_open(world, health, 0);
    HARMLESS(!weft_accessor_peek(&speeds, good.entity), WEFT_ERROR_TYPE, "is split");
    HARMLESS(!weft_accessor_edit(&teams, good.entity), WEFT_ERROR_TYPE, "is shared");
    REFUSED(weft_accessor_enable(&speeds, good.entity, false), WEFT_ERROR_TYPE, "enableable");
    REFUSED(weft_accessor_enable(&points, stale.entity, false), WEFT_ERROR_HANDLE, "is dead");
    HARMLESS(!weft_accessor_gather(&points, NULL, 1, &(Health){0}, NULL), WEFT_ERROR_ARGUMENT,
             "entities");
}

static weft_accessor from_outside;

static void make_mistake(weft_batch *batch) {
    weft_accessor places = weft_lookup_accessor(batch, 0, 0);
    switch (*(const int *)batch->user) {
    case 0: CHECK(!weft_accessor_edit(&places, good.entity)); break;
    case 1: CHECK(weft_accessor_enable(&places, good.entity, false) == WEFT_ERROR_ACCESS); break;
    case 2: CHECK(reaches_nothing(weft_lookup_accessor(batch, 9, 0))); break;
    case 3: CHECK(reaches_nothing(weft_lookup_accessor(batch, 0, 3))); break;
    case 4: CHECK(weft_lookup_enable(batch, 1, stale.entity, true) == WEFT_ERROR_HANDLE); break;
    case 5: CHECK(weft_lookup_enable(batch, 2, good.entity, true) == WEFT_ERROR_TYPE); break;
    case 6: CHECK(!weft_accessor_peek(&from_outside, good.entity)); break;
    default: CHECK(reaches_nothing(weft_accessor_open(batch->world, position, 0)));
    }
}

SCENE_TEST(accessors, a_system_reaches_only_what_it_declared) {
    static const struct {
        weft_status status;
        const char *text;
    } expected[] = {
        {WEFT_ERROR_ACCESS, "writes Position"}, {WEFT_ERROR_ACCESS, "writes Position"},
        {WEFT_ERROR_ACCESS, "term 9"},          {WEFT_ERROR_TYPE, "12 bytes"},
        {WEFT_ERROR_HANDLE, "is dead"},         {WEFT_ERROR_TYPE, "enableable"},
        {WEFT_ERROR_ACCESS, "weft_peek"},       {WEFT_ERROR_STATE, "weft_accessor_open"}};
    int mistake;
    from_outside = weft_accessor_open(world, position, 0);
    SYSTEM(.terms = {WEFT_READ_LOOKUP(position), WEFT_WRITE_LOOKUP(health),
                     WEFT_WRITE_LOOKUP(target)},
           .once = make_mistake, .user = &mistake);
    for (mistake = 0; mistake < (int)COUNT_OF(expected); mistake++)
        FAILS(weft_step(world, 0), expected[mistake].status, expected[mistake].text);
}
