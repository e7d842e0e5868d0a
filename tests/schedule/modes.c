// The modes that tests of systems run in, and the callbacks that many of them use.
#include "schedule/modes.h"

#include <stdarg.h>
#include <stdio.h>

static char trace[4096];

void in_each_mode(void (*body)(void)) {
    static const weft_mode modes[] = {WEFT_MODE_SERIAL, WEFT_MODE_AUTO, WEFT_MODE_EAGER};
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4, .cores = 4});
    for (uint32_t i = 0; i < COUNT_OF(modes); i++) {
        fixture_open();
        OK(weft_world_set_mode(world, modes[i]));
        if (modes[i] == WEFT_MODE_EAGER) OK(weft_world_set_pool(world, pool));
        trace[0] = 0;
        body();
        fixture_close();
    }
    weft_pool_destroy(pool);
}

weft_system added(weft_system system) {
    CHECK(system.id);
    return system;
}

void expect_last_logged(weft_status status, const char *text) {
    CHECK(messages.count > 0);
    messages.count = 1;
    LOGGED(status, text);
}

void note(const char *format, ...) {
    size_t used = strlen(trace);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trace + used, sizeof trace - used, format, arguments);
    va_end(arguments);
}

void expect_trace(const char *expected, const char *file, int line) {
    cr_assert_str_eq(trace, expected, "%s:%d: traced \"%s\", not \"%s\"", file, line, trace,
                     expected);
    trace[0] = 0;
}

void forget_trace(void) {
    trace[0] = 0;
}

void note_user(weft_batch *batch) {
    note("%s", (const char *)batch->user);
}

void count_rows(weft_batch *batch) {
    *(_Atomic uint32_t *)batch->user += batch->count;
}

void add_one_to_x(weft_batch *batch) {
    Position *p = WEFT_COLUMN(batch, Position, 0);
    for (uint32_t i = 0; i < batch->count; i++) p[i].x += 1;
}
