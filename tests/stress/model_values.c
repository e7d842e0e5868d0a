// The model test's components: their layouts, their bytes, their hooks and their observers.
#include "stress/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const layout layouts[KINDS] = {
    [TRAIL] = {"Trail", 16, 8, 4},
    [BAG] = {"Bag", 32, 32, 32},
    [TEAM] = {"Team", 8, 4, 5},
    [STYLE] = {"Style", 128, 128, 128},
    [POINT] = {"Point", 12, 4, 12},
    [WORD] = {"Word", 4, 4, 4},
    [ODD] = {"Odd", 3, 1, 3},
    [LINK] = {"Link", 16, 8, 6},
    [SPLIT] = {"Split", 24, 8, 10},
    [LANES] = {"Lanes", 12, 4, 12},
    [MARK] = {"Mark"},
    [SWITCH] = {"Switch"},
    [HEALTH] = {"Health", 8, 8, 8},
    [OWNED] = {"Owned", sizeof(void *), sizeof(void *)},
    [CACHE] = {"Cache", sizeof(void *), sizeof(void *)},
    [ALIGNED] = {"Aligned", 256, 256, 256},
    [LARGE] = {"Large", LARGEST, 4, LARGEST},
    [WATCHED] = {"Watched", 20, 4, 20},
    [ECHO] = {"Echo"},
    [SPROUT] = {"Sprout", 1, 1, 1},
    [DOOM] = {"Doom"},
};

static uint32_t payload_offset(kind of) {
    return among(REFERRING, of) ? sizeof(weft_entity) : 0;
}

// The first byte is the seed's lowest, which observers report.
static void write_payload(uint32_t seed, uint8_t *out, uint32_t size) {
    uint32_t word = seed, at = 0;
    for (; at + 4 <= size; at += 4, word += 0x01030507U + seed) memcpy(out + at, &word, 4);
    for (; at < size; at++, word >>= 8) out[at] = (uint8_t)word;
}

void encode(const model *m, kind of, const item *value, void *out) {
    if (among(HOOKED, of)) {
        *(const uint32_t **)out = &value->seed;
        return;
    }
    const layout *type = &layouts[of];
    uint32_t start = payload_offset(of), end = start + type->payload;
    if (start > 0) *(weft_entity *)out = handle_of(m, value->ref);
    write_payload(value->seed, (uint8_t *)out + start, type->payload);
    // Padding holds rubbish, which must not tell two shared values apart.
    memset((uint8_t *)out + end, (int)(m->visit & 255), type->size - end);
}

bool is_entity(const model *m, name expected, weft_entity found) {
    return handle_of(m, expected).id == found.id;
}

bool is_value(const model *m, kind of, item expected, const void *bytes) {
    if (!bytes || (uintptr_t)bytes % layouts[of].align != 0) return false;
    if (among(HOOKED, of)) return **(const uint32_t *const *)bytes == expected.seed;
    uint8_t payload[LARGEST];
    write_payload(expected.seed, payload, layouts[of].payload);
    return memcmp((const char *)bytes + payload_offset(of), payload, layouts[of].payload) == 0 &&
           (!among(REFERRING, of) || is_entity(m, expected.ref, *(const weft_entity *)bytes));
}

// A value that owns memory points at its seed, which this mark follows while it is alive.
static const uint32_t ALIVE = 0xA11FE;

static void own(void *value, uint32_t seed, const struct callback_user *user) {
    *(uint32_t **)value = list_copy((uint32_t[]){seed, ALIVE}, 2 * sizeof(uint32_t));
    user->model->owned++;
}

static void init_owned(void *value, void *user) {
    own(value, 0, user);
}

static bool copy_owned(void *to, const void *from, void *user) {
    model *m = ((struct callback_user *)user)->model;
    if (m->copies_left > 0 && --m->copies_left == 0) return false;
    own(to, **(const uint32_t *const *)from, user);
    return true;
}

static void destroy_owned(void *value, void *user) {
    volatile uint32_t *block = *(uint32_t **)value;
    CHECK(block[1] == ALIVE);
    block[1] = 0;
    free((void *)block);
    ((struct callback_user *)user)->model->owned--;
}

static uint64_t hash_owned(const void *value, void *user) {
    (void)user;
    return **(const uint32_t *const *)value;
}

static bool save_owned(const void *value, const weft_writer *out, void *user) {
    (void)user;
    return out->write(*(const uint32_t *const *)value, sizeof(uint32_t), out->user);
}

static bool load_owned(void *value, const void *data, size_t size, void *user) {
    uint32_t seed;
    CHECK(size == sizeof seed);
    memcpy(&seed, data, sizeof seed);
    own(value, seed, user);
    return true;
}

static void sprout(model *m, weft_entity entity) {
    weft_entity child;
    weft_component link = m->components[LINK];
    OK(weft_spawn(m->world,
                  &(weft_spawn_desc){1, .parent = entity, .with = {{m->components[POINT]}}},
                  &child));
    weft_entity value[2] = {child};
    write_payload(1, (uint8_t *)&value[1], layouts[LINK].payload);
    OK(weft_set(m->world, entity, link, value, sizeof value));
}

uint32_t observed_word(kind of, const void *value) {
    if (among(BUFFERS, of)) return ((const weft_span *)value)->count;
    if (among(HOOKED, of)) return **(const uint32_t *const *)value & 255;
    return value ? ((const uint8_t *)value)[payload_offset(of)] : 0;
}

static void observe(weft_entity entity, const void *value, const struct callback_user *user,
                    bool added) {
    model *m = user->model;
    kind of = user->kind;
    CHECK(weft_has(m->world, entity, m->components[of]) && !value == among(TAGS, of));
    check_turn(m, entity, of, added);
    check_teardown_order(m, entity);
    m->observed += observation(of, added, observed_word(of, value));
    if (m->state.watching != REACTING) return;
    if (of == WATCHED) OK((added ? weft_add : weft_remove)(m->world, entity, m->components[ECHO]));
    if (of == DOOM && added) OK(weft_destroy(m->world, entity));
    if (of == SPROUT && added) sprout(m, entity);
}

static void on_add(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world;
    observe(entity, value, user, true);
}

static void on_remove(weft_world *world, weft_entity entity, const void *value, void *user) {
    (void)world;
    observe(entity, value, user, false);
}

static void describe_fields(kind of, weft_field *field) {
    const layout *type = &layouts[of];
    uint32_t start = payload_offset(of), words = type->payload / 4, rest = type->payload % 4;
    if (among(HOOKED, of) || (type->payload == type->size && !among(SPLITS, of))) return;
    if (start > 0) *field++ = (weft_field){"ref", WEFT_ENTITY, 0, 1};
    *field++ = (weft_field){"words", WEFT_U32, start, words};
    if (rest > 0) *field = (weft_field){"bytes", WEFT_U8, start + 4 * words, rest};
}

static weft_component register_kind(model *m, kind of) {
    _Alignas(256) char defaults[LARGEST];
    m->users[of] = (struct callback_user){m, of};
    weft_component_desc desc = {
        .name = layouts[of].name,
        .size = layouts[of].size,
        .align = layouts[of].align,
        .kind = among(BUFFERS, of)  ? WEFT_KIND_BUFFER
                : among(SHARED, of) ? WEFT_KIND_SHARED
                : among(SPLITS, of) ? WEFT_KIND_SPLIT
                                    : WEFT_KIND_PLAIN,
        .inline_count = of == TRAIL ? 2 : 0,
        .enableable = among(ENABLEABLE, of),
        .transient = of == CACHE,
        .user = &m->users[of],
    };
    describe_fields(of, desc.fields);
    if (among(HOOKED, of)) {
        desc.hooks =
            (weft_hooks){init_owned, copy_owned, destroy_owned, hash_owned, save_owned, load_owned};
    } else if (!among(TAGS, of)) {
        encode(m, of, &(item){0}, defaults);
        desc.defaults = defaults;
    }
    if (m->state.watching != UNWATCHED && among(OBSERVED, of)) {
        desc.on_add = on_add;
        desc.on_remove = on_remove;
    }
    return weft_component_add(m->world, &desc);
}

void register_components(model *m) {
    m->components[PREFAB] = WEFT_PREFAB;
    m->components[DISABLED] = WEFT_DISABLED;
    m->users[DISABLED] = (struct callback_user){m, DISABLED};
    for (kind of = DISABLED + 1; of < KINDS; of++) {
        m->components[of] = register_kind(m, of);
        CHECK(m->components[of].id);
        if (m->state.watching != UNWATCHED && among(OBSERVED, of)) add_second_observer(m, of);
        // Unused ones spread the indices, so that some collide wherever few bits of them are used.
        for (uint32_t left = roll(m, 4); left > 0; left--) {
            char text[32];
            snprintf(text, sizeof text, "Unused%u_%u", of, left);
            CHECK(weft_component_add(m->world, &(weft_component_desc){text}).id);
        }
    }
}
