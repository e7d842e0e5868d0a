// A world with every kind of component and link, for the tests and the fuzzing of scenes.
#ifndef TESTS_SCENE_STAGE_H
#define TESTS_SCENE_STAGE_H

#include "support/hooks.h"

#include <weft/lattice.h>
#include <weft/link.h>
#include <weft/scene.h>
#include <weft/weft.h>

enum { WOLF, SHEEP = 7, GHOST = -2 };

// clang-format off
typedef struct { float x, y; } Position;         // split
typedef struct { int32_t now, most; } Health;    // enableable; 100 of 100
typedef struct { weft_entity leader; } Team;     // shared
typedef struct { weft_entity at; } Aim;
typedef struct { weft_entity by; int8_t kind; } Order; // a buffer
typedef struct { char *text; weft_entity author; } Note; // owns its text
typedef struct { float pixel; } Sprite;          // transient
typedef struct { uint8_t height; } Grass;
typedef struct { weft_entity witness; float trust; } Knows;
typedef struct {
    uint64_t u64;
    int64_t i64;
    double f64;
    float f32, list[3];
    uint32_t u32;
    int16_t i16;
    int8_t kind;
    bool flag;
    char text[8];
} Every;
// clang-format on

typedef struct stage {
    test_heap heap;
    test_log log;
    weft_world *world;
    weft_component position, health, team, aim, orders, note, sprite, grass, every, raw, frozen;
    weft_link follows, knows, married;
    char *text; // of the last write
} stage;

void stage_open(stage *s);
/// False if memory was lost.
bool stage_close(stage *s);

weft_status stage_load(stage *s, const char *text);
/// NULL on failure. It lasts until the next write.
const char *stage_write(stage *s, weft_query query);

/// A writer's callback that replaces the string at `*(char **)user`.
bool stage_keep_text(const void *data, size_t size, void *user);

#endif
