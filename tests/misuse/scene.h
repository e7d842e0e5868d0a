// The fixture's world with something of every kind in it, and a bad handle of every kind.
#ifndef TESTS_MISUSE_SCENE_H
#define TESTS_MISUSE_SCENE_H

#include "schedule/modes.h"

#include <weft/console.h>
#include <weft/journal.h>
#include <weft/link.h>
#include <weft/profile.h>
#include <weft/snapshot.h>

typedef struct handles {
    weft_entity entity;
    weft_component component;
    weft_query query;
    weft_system system;
    weft_phase phase;
    weft_channel channel;
    weft_listener listener;
    weft_observer observer;
    weft_snapshot snapshot;
    weft_link link;
    weft_index index; ///< Of Team.side.
} handles;

/// `good.entity` has every component but `frozen`, and one child; `good.query` matches it alone.
/// `good.channel` carries a Health. Components, phases and channels never go stale, so those of
/// `stale` are ones that the world has yet to give out. `foreign` are of `other_world`.
extern handles good, stale, foreign;
extern weft_entity loner, provisional;
extern weft_world *other_world;
extern weft_commands *own_commands;
extern weft_console *console;
extern weft_blob blob; ///< Empty at first, and freed with the scene.
extern const weft_writer nowhere;

void scene_open(void);
/// Checks the world's invariants, then closes the fixture.
void scene_close(void);

#define SCENE_TEST(suite, name)                                                                    \
    static void name(void);                                                                        \
    Test(suite, name, .timeout = 60) {                                                             \
        scene_open();                                                                              \
        name();                                                                                    \
        scene_close();                                                                             \
    }                                                                                              \
    static void name(void)

/// The hash of a world that must be valid.
uint64_t sound_hash(void);

/// The condition holds, one such message is logged, and the world stays as it was.
#define HARMLESS(condition, status, text)                                                          \
    do {                                                                                           \
        uint64_t hash_before = sound_hash();                                                       \
        CHECK(condition);                                                                          \
        LOGGED(status, text);                                                                      \
        CHECK(sound_hash() == hash_before);                                                        \
    } while (0)
#define REFUSED(call, status, text) HARMLESS((call) == (status), status, text)

/// Between these two, what the default logger writes goes to `messages` as WEFT_ERROR_ARGUMENT.
void catch_stderr(void);
void release_stderr(void);

#define ON_STDERR(condition, text)                                                                 \
    do {                                                                                           \
        catch_stderr();                                                                            \
        bool held = (condition);                                                                   \
        release_stderr();                                                                          \
        CHECK(held);                                                                               \
        LOGGED(WEFT_ERROR_ARGUMENT, text);                                                         \
    } while (0)

void do_nothing(weft_batch *batch);
void observe_nothing(weft_world *in, weft_entity entity, const void *value, void *user);
void hear_nothing(weft_world *in, const weft_message *message, void *user);

#endif
