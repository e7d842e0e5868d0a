// What the tests of links share.
#ifndef TESTS_LINK_LINKS_H
#define TESTS_LINK_LINKS_H

#include "schedule/modes.h"
#include "support/validate.h"

#include <weft/link.h>

typedef struct {
    uint8_t strength;
    weft_entity through;
} Bond; // padded, and refers to an entity

#define BOND_TYPE                                                                                  \
    .size = sizeof(Bond),                                                                          \
    .fields = {WEFT_FIELD(Bond, strength, WEFT_U8), WEFT_FIELD(Bond, through, WEFT_ENTITY)}

#define KIND(...) weft_link_add(world, &(weft_link_desc){__VA_ARGS__})
#define LINK(source, link, target) OK(weft_set_link(world, source, link, target, NULL, 0))
#define UP(entity, link) weft_link_peek(world, entity, link, WEFT_TO_TARGETS)
#define DOWN(entity, link) weft_link_peek(world, entity, link, WEFT_TO_SOURCES)

/// The list is exactly these entities, in this order.
#define LISTS(links, ...)                                                                          \
    CHECK(is_list(links, (weft_entity[]){__VA_ARGS__}, COUNT_OF(((weft_entity[]){__VA_ARGS__}))))

static inline bool is_list(weft_links links, const weft_entity *expected, uint32_t count) {
    return links.count == count && memcmp(links.entities, expected, count * sizeof *expected) == 0;
}

static inline Bond bond_at(weft_links links, uint32_t at) {
    CHECK(at < links.count);
    return ((const Bond *)links.values)[at];
}

#endif
