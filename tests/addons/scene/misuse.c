// Wrong calls of the scene functions.
#include "fixture.h"

TestSuite(misuse, ON_STAGES, .timeout = 120);

#define REFUSED(call, status, text)                                                                \
    cr_assert((call) == WEFT_ERROR_##status && test_log_take(&one.log, WEFT_ERROR_##status, text))

static bool fail_to_write(const void *data, size_t size, void *user) {
    (void)data, (void)size, (void)user;
    return false;
}

Test(misuse, bad_arguments_are_named) {
    weft_world *w = one.world;
    weft_writer failing = {fail_to_write};
    cr_assert_eq(weft_scene_load(NULL, &(weft_scene_load_desc){TOUR}, NULL), WEFT_ERROR_ARGUMENT);
    REFUSED(weft_scene_load(w, NULL, NULL), ARGUMENT, "weft_scene_load: give");
    REFUSED(weft_scene_load(w, &(weft_scene_load_desc){0}, NULL), ARGUMENT, "a path or a text");
    REFUSED(weft_scene_load(w, &(weft_scene_load_desc){TOUR, .parent = {5}}, NULL), HANDLE,
            "parent");
    REFUSED(weft_scene_load(w, &(weft_scene_load_desc){TOUR "x"}, NULL), SYSTEM,
            "jsonx: cannot open");
    REFUSED(weft_scene_load(w, &(weft_scene_load_desc){WEFT_SOURCE_DIR}, NULL), SYSTEM,
            "cannot read");
    REFUSED(weft_scene_save(w, NULL), ARGUMENT, "either");
    REFUSED(weft_scene_save(w, &(weft_scene_save_desc){"a", failing}), ARGUMENT, "either");
    REFUSED(weft_scene_save(w, &(weft_scene_save_desc){TOUR "/a"}), SYSTEM, "cannot create");
    REFUSED(weft_scene_save(w, &(weft_scene_save_desc){.writer = failing}), CALLBACK, "writer");
    REFUSED(weft_scene_save(w, &(weft_scene_save_desc){NULL, failing, {77}}), HANDLE, "query");

    weft_field field = {"x", WEFT_F32, 2};
    weft_scene_value_desc good = {"Raw", 4}, bad = {"Short", 4, &field, 1};
    char value[4] = {0};
    REFUSED(weft_scene_value_write(w, NULL, value, &failing), ARGUMENT, "NULL");
    REFUSED(weft_scene_value_write(w, &good, NULL, &failing), ARGUMENT, "NULL");
    REFUSED(weft_scene_value_write(w, &bad, value, &failing), ARGUMENT, "runs past");
    REFUSED(weft_scene_value_write(w, &good, value, &failing), CALLBACK, "writer");
    REFUSED(weft_scene_value_read(w, &good, NULL, 0, value), ARGUMENT, "NULL");
    REFUSED(weft_scene_value_read(w, &bad, "{}", 0, value), ARGUMENT, "runs past");
}

static void use_scenes(weft_batch *batch) {
    (void)batch;
    cr_assert_eq(stage_load(&one, JSON({"entities" : [ {} ]})), WEFT_ERROR_ACCESS);
    cr_assert(!stage_write(&one, (weft_query){0}));
    char byte = 0;
    weft_scene_value_read(one.world, &(weft_scene_value_desc){.size = 1}, JSON({"bytes" : 7}), 0,
                          &byte);
    cr_assert_eq(byte, 7);
}

Test(misuse, a_system_that_is_not_exclusive_may_only_convert_values) {
    weft_create(one.world, NULL, 0);
    weft_system_add(one.world, &(weft_system_desc){"eager", .once = use_scenes});
    cr_assert_eq(weft_step(one.world, 0.1f), WEFT_ERROR_ACCESS);
    cr_assert_eq(weft_world_inspect(one.world).entities, 1);
    one.log.count = 0;
}

static bool copy_number(void *to, const void *from, void *user) {
    (void)user;
    *(int *)to = *(const int *)from;
    return true;
}

Test(misuse, a_value_with_a_copy_hook_alone_loads_as_its_default_and_is_not_written) {
    weft_component handle = weft_component_add(
        one.world, &(weft_component_desc){"Handle", sizeof(int), .defaults = &(int){-1},
                                          .hooks.copy = copy_number});
    LOAD({"entities" : [ {"name" : "a", "components" : {"Handle" : {}}} ]});
    cr_assert_eq(*(const int *)weft_peek(one.world, at("a"), handle), -1);
    cr_assert(!stage_write(&one, (weft_query){0}));
    cr_assert(test_log_take(&one.log, WEFT_ERROR_SCHEMA, "Handle has a copy hook"));
}
