// Two stages for each test of scenes, and shorthands.
#ifndef TESTS_SCENE_FIXTURE_H
#define TESTS_SCENE_FIXTURE_H

#include "stage.h"

#include <criterion/criterion.h>
#include <string.h>

#define ON_STAGES .init = open_stages, .fini = close_stages
#define JSON(...) #__VA_ARGS__
#define LOAD(...) cr_assert_eq(stage_load(&one, #__VA_ARGS__), WEFT_OK, "%s", one.log.message)
#define SAME(a, b) cr_assert_eq((a).id, (b).id)
/// A copy of a component of the entity at a path.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define GET(type, component, path) (*(type *)get(path, one.component, &(type){0}, sizeof(type)))

/// Has every feature of the format. The fuzzer starts from it too.
#define TOUR WEFT_SOURCE_DIR "/tests/fuzz/seeds/scene/tour.json"

extern stage one, two;

void open_stages(void);
void close_stages(void);

/// In the first stage. It must exist.
weft_entity at(const char *path);
void *get(const char *path, weft_component component, void *out, size_t size);

#endif
