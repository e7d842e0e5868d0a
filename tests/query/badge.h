// A component with a field of every sort, for the tests of indexes.
#ifndef TESTS_QUERY_BADGE_H
#define TESTS_QUERY_BADGE_H

#include "schedule/modes.h"

typedef struct {
    int32_t id;
    float score;
    int16_t cell[2];
    char code[4], title[16];
} Badge;

static inline weft_component add_badge(weft_kind kind) {
    return WEFT_COMPONENT(
        world, Badge, .kind = kind,
        .fields = {WEFT_FIELD(Badge, id, WEFT_I32), WEFT_FIELD(Badge, score, WEFT_F32),
                   WEFT_FIELD(Badge, cell, WEFT_I16), WEFT_FIELD(Badge, code, WEFT_CHAR),
                   WEFT_FIELD(Badge, title, WEFT_CHAR)});
}

/// Entity i gets the id i.
static inline void spawn_badges(weft_component badge, weft_entity *out, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) out[i] = WEFT_CREATE(world, {badge, &(Badge){(int32_t)i}});
}

#define INDEX(...) weft_index_add(world, &(weft_index_desc){__VA_ARGS__})
#define WITH_ID(index, number) WEFT_INDEX_FIND(world, index, &(int32_t){(int32_t)(number)}).id

#endif
