// Competing requests to the view are settled in one place, and never add up.
#include "arena/director.h"
#include "field.h"

TestSuite(director, .timeout = 120);

static float shake_at(director *d, uint64_t step) {
    return director_settle(d, CONTROL_SHAKE, step).strength;
}

Test(director, the_stronger_of_two_shakes_wins_and_the_longer_takes_over) {
    const request brief = {100, 10, .strength = 1}, lasting = {100, 40, .strength = 0.4f};
    for (int order = 0; order < 2; order++) {
        director d = {0};
        director_ask(&d, CONTROL_SHAKE, order ? brief : lasting);
        director_ask(&d, CONTROL_SHAKE, order ? lasting : brief);
        EXPECT_NEAR(shake_at(&d, 100), 1);
        EXPECT_NEAR(shake_at(&d, 105), 0.5);
        EXPECT_NEAR(shake_at(&d, 110), 0.3);
        cr_assert_eq(director_settle(&d, CONTROL_SHAKE, 140).steps, 0);
        cr_assert_eq(director_settle(&d, CONTROL_TINT, 100).steps, 0);
    }
}

Test(director, priority_beats_strength_and_a_crowd_of_requests) {
    director d = {0};
    director_ask(&d, CONTROL_SHAKE, (request){1, 10, .priority = 1, .strength = 0.1f});
    for (int i = 1; i <= 100; i++)
        director_ask(&d, CONTROL_SHAKE, (request){1, 20, .strength = (float)i});
    EXPECT_NEAR(shake_at(&d, 1), 0.1);
    EXPECT_NEAR(shake_at(&d, 11), 50);
}

Test(director, the_newest_of_equals_wins_until_it_is_rewound) {
    director d = {0};
    director_ask(&d, CONTROL_BANNER, (request){1, 90, .cause.which = 1});
    director_ask(&d, CONTROL_BANNER, (request){5, 90, .cause.which = 2});
    cr_assert_eq(director_settle(&d, CONTROL_BANNER, 6).cause.which, 2);
    cr_assert_eq(director_settle(&d, CONTROL_BANNER, 4).cause.which, 1);
    cr_assert_eq(director_settle(&d, CONTROL_BANNER, 6).cause.which, 1);
}
