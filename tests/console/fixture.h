// A small world and its console. Criterion gives each test a process, and so its own copy of these.
#ifndef TESTS_CONSOLE_FIXTURE_H
#define TESTS_CONSOLE_FIXTURE_H

#include "support/hooks.h"
#include "support/text.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/console.h>
#include <weft/journal.h>
#include <weft/snapshot.h>
#include <weft/weft.h>

// clang-format off
typedef struct { float x, y; } Position;
typedef struct { float v[2]; } Velocity;                   // split
typedef struct { uint32_t side; } Team;                    // shared
typedef struct { int32_t at; } Path;                       // buffer
typedef struct { float pull; } Gravity;                    // singleton
typedef struct { int32_t damage; weft_entity from; } Hit;  // message
typedef struct {
    bool flag; char name[6]; int8_t i8; int16_t i16; int32_t i32; int64_t i64;
    uint8_t u8; uint16_t u16; uint32_t u32; uint64_t u64; float f32; double f64; weft_entity friend;
} Every;
// clang-format on

extern weft_world *world;
extern weft_console *console;
extern weft_component position, velocity, team, path, gravity, every;
/// 0:1 has Position 1,2, Velocity 60,0, Team 7 and a Path of 4,5. 1:1 has Position, Every and the
/// tag Frozen. The system "move" adds Velocity to Position, and "hurt" takes each Hit from Gravity.
extern weft_entity hero, rock;
extern test_heap heap;
extern test_log logged;
extern test_text output;

/// Also moves to a new, empty folder.
void open_console(void);
/// Checks that nothing leaked and that no error went unexpected.
void close_console(void);

/// Runs a line that must work, and returns its answer.
const char *ask(const char *line);
weft_status script(const char *text);
/// Polls and steps, as a host does.
void run_frames(uint32_t count);

float hero_x(void);
float pull(void);

#define OK(call) cr_assert_eq(call, WEFT_OK, "%s: %s", #call, logged.message)
#define REFUSED(call, status, words)                                                               \
    do {                                                                                           \
        cr_assert_eq(call, status, "%s: %s", #call, logged.message);                               \
        cr_assert(test_log_take(&logged, status, words));                                          \
    } while (0)
#define ANSWERS(line, expected) cr_assert_str_eq(ask(line), expected)
#define MENTIONS(line, part) cr_assert(strstr(ask(line), part), "%s", output.data)

#endif
