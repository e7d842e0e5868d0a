// The inspector's calls with bad arguments, and from the wrong places.
#include "support/hooks.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/inspect.h>
#include <weft/weft.h>

TestSuite(inspector, .timeout = 60);

static test_log logged;

static weft_world *make_world(void) {
    return weft_world_create(&(weft_world_desc){.threads = 1, .logger = test_log_logger(&logged)});
}

Test(inspector, a_null_one_lets_the_host_step) {
    cr_assert_null(weft_inspector_create(NULL, NULL));
    weft_inspector_pause(NULL, true);
    cr_assert(weft_inspector_serve(NULL));
    cr_assert_null(weft_inspector_inspect(NULL).url);
    weft_inspector_destroy(NULL);
}

Test(inspector, a_taken_port_is_an_error_and_each_token_is_new) {
    weft_world *world = make_world();
    weft_inspector *first = weft_inspector_create(world, NULL);
    weft_inspector *second = weft_inspector_create(world, NULL);
    weft_inspector_info info = weft_inspector_inspect(first);
    cr_assert_eq(strspn(info.token, "0123456789abcdef"), 32);
    cr_assert_str_neq(info.token, weft_inspector_inspect(second).token);
    cr_assert_null(weft_inspector_create(world, &(weft_inspector_desc){info.port}));
    cr_assert(test_log_take(&logged, WEFT_ERROR_SYSTEM, "0 picks a free one"));
    weft_inspector_destroy(first);
    first = weft_inspector_create(world, &(weft_inspector_desc){info.port});
    cr_assert_not_null(first, "%s", logged.message);
    weft_inspector_destroy(first);
    weft_inspector_destroy(second);
    weft_world_destroy(world);
}

static void stop_it(weft_batch *batch) {
    weft_inspector_destroy(batch->user);
}

Test(inspector, a_system_may_not_stop_it) {
    weft_world *world = make_world();
    weft_inspector *inspector = weft_inspector_create(world, NULL);
    weft_system_add(world, &(weft_system_desc){"stop", .exclusive = stop_it, .user = inspector});
    cr_assert_eq(weft_step(world, 1), WEFT_ERROR_STATE);
    cr_assert(weft_inspector_serve(inspector));
    weft_inspector_pause(inspector, true);
    cr_assert_not(weft_inspector_serve(inspector));
    weft_inspector_destroy(inspector);
    weft_world_destroy(world);
}
