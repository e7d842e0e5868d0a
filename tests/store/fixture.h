// A world with one component of each kind, for the tests of the data model.
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include "support/hooks.h"

#include <criterion/criterion.h>
#include <string.h>
#include <weft/weft.h>

// clang-format off
typedef struct { float x, y, z; } Position;            // plain
typedef struct { float v[2]; uint8_t gear; } Velocity; // split, with padding
typedef struct { uint8_t side; float pace; } Team;     // shared, with padding
typedef struct { int32_t points; } Health;             // enableable; its default is FULL_HEALTH
typedef struct { int32_t node; } Waypoint;             // buffer; its default is NO_NODE
typedef struct { char *text; } Label;                  // owns memory; its default is "unnamed"
typedef struct { weft_entity entity; } Target;         // refers to an entity
// clang-format on

enum { FULL_HEALTH = 100, NO_NODE = -1, INLINE_WAYPOINTS = 4 };

extern weft_world *world;
extern test_heap heap;
extern test_log messages;
extern weft_component position, velocity, team, health, path, label, target, frozen;
extern int labels_alive;
extern int label_copies_left; ///< Above zero, counts down to a copy that fails.

/// A descriptor with the fixture's allocator and logger, and one thread.
weft_world_desc fixture_desc(void);
void fixture_open(void);
/// Destroys the world, unless it is NULL. Fails on a leak, or a message that no test took.
void fixture_close(void);

#define WORLD_TEST(suite, name)                                                                    \
    static void name(void);                                                                        \
    Test(suite, name, .timeout = 60) {                                                             \
        fixture_open();                                                                            \
        name();                                                                                    \
        fixture_close();                                                                           \
    }                                                                                              \
    static void name(void)

/// Unlike cr_assert, it costs nothing while it holds, so it may stand in a long loop.
#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
void check_failed(const char *file, int line, const char *what);

#define OK(call) CHECK((call) == WEFT_OK)
#define LOGGED(status, text) CHECK(test_log_take(&messages, status, text))
#define FAILS(call, status, text) (CHECK((call) == (status)), LOGGED(status, text))

#define QUERY(...) weft_query_create(world, &(weft_query_desc){.terms = {__VA_ARGS__}})
#define SPAWN(out, ...) OK(weft_spawn(world, &(weft_spawn_desc){__VA_ARGS__}, out))
#define COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

/// Gives entity i of `count` a Position whose x is i, and `with`, unless that is null.
void spawn_numbered(weft_entity *out, uint32_t count, weft_value with);
float x_of(weft_entity entity);
const char *text_of(weft_entity entity);
uint32_t entity_count(void);
/// Registers `count` components named "<prefix><i>", of `size` bytes.
void add_numbered(weft_component *out, uint32_t count, const char *prefix, size_t size);
/// Registers the component again, with these observers.
void observe(weft_component component, weft_observer_fn *on_add, weft_observer_fn *on_remove);

#endif
