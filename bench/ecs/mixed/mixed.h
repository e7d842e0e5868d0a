// The cases that mix kinds of entity and of change, and what their subjects share. Kinds, orders
// and targets are drawn from the seed.
//
//   create_mixed        four kinds of entity, of 2 to 7 components, in random order
//   deferred_mixed      each entity of 2 components gains one of three statuses, by command
//   deferred_wide       the same for entities of 7 components, in random order
//   deferred_scattered  random entities of the four kinds gain or lose a status, by command
//   churn               each unit reads its target; 12% spawn, die or set a status, which expires
//   systems_mixed       seven branching systems over the four kinds
#ifndef BENCH_ECS_MIXED_H
#define BENCH_ECS_MIXED_H

#include "work.h"

WEFT_BEGIN_C

// clang-format off
typedef struct mixed_position { float x, y, z; } mixed_position;
typedef struct mixed_velocity { float x, y, z; } mixed_velocity;
typedef struct mixed_health { int32_t points; } mixed_health;
typedef struct mixed_target { uint64_t entity; } mixed_target;
typedef struct mixed_brain { uint32_t key, age, mood, dice; } mixed_brain;
typedef struct mixed_sprite { uint32_t frame, layer; } mixed_sprite;
typedef struct mixed_gear { uint32_t items[8]; } mixed_gear;
typedef struct mixed_burning { int32_t left; } mixed_burning;
typedef struct mixed_slowed { float factor; int32_t left; } mixed_slowed;
typedef struct mixed_shield { float front, back; int32_t left; } mixed_shield;

// Lists of components, which call X with each one's name.
#define MIXED_SPARK(X) X(position) X(velocity)
#define MIXED_MOB(X) X(position) X(velocity) X(health) X(sprite)
#define MIXED_TOWER(X) X(position) X(health) X(brain) X(sprite)
#define MIXED_UNIT(X) X(position) X(velocity) X(health) X(target) X(brain) X(sprite) X(gear)
#define MIXED_STATUSES(X) X(burning) X(slowed) X(shield)
#define MIXED_PARTS(X) MIXED_UNIT(X) MIXED_STATUSES(X)

#define MIXED_KINDS(X) X(SPARK) X(MOB) X(TOWER) X(UNIT)

// Each system's name, what it writes and what it reads.
#define MIXED_SYSTEMS(X) \
    X(move, position, velocity) X(bounce, velocity, position) X(decide, brain, health) \
    X(wound, health, brain) X(heal, health, position) X(animate, sprite, health) X(loot, gear, brain)

#define MIXED_PART_NUMBER(part) PART_##part,
#define MIXED_KIND_NUMBER(kind) KIND_##kind,
enum { MIXED_PARTS(MIXED_PART_NUMBER) PART_COUNT };
enum { MIXED_KINDS(MIXED_KIND_NUMBER) KIND_COUNT };
// clang-format on

enum {
    MIXED_STATUS_COUNT = PART_COUNT - PART_burning,
    MIXED_SYSTEM_COUNT = 7,
    MIXED_FRAMES = 10,       ///< In one run of `churn` or `systems_mixed`.
    MIXED_STATUS_FRAMES = 5, ///< Until a status expires.
    MIXED_ARENA = 1024,
};

/// What the entity with a key starts with. The target is the subject's to set.
// clang-format off
static inline mixed_position mixed_new_position(uint32_t key) { mixed_position v = {(float)(key % MIXED_ARENA), 2, 3}; return v; }
static inline mixed_velocity mixed_new_velocity(uint32_t key) { mixed_velocity v = {(float)(key % 64) - 32, 1, 0}; return v; }
static inline mixed_health mixed_new_health(uint32_t key) { mixed_health v = {(int32_t)(key % 128)}; return v; }
static inline mixed_target mixed_new_target(uint32_t key) { mixed_target v = {0}; (void)key; return v; }
static inline mixed_brain mixed_new_brain(uint32_t key) { mixed_brain v = {key, 0, 0, key}; return v; }
static inline mixed_sprite mixed_new_sprite(uint32_t key) { mixed_sprite v = {key, 1}; return v; }
static inline mixed_gear mixed_new_gear(uint32_t key) { mixed_gear v = {{key, 1, 2, 3, 4, 5, 6, 7}}; return v; }
static inline mixed_burning mixed_new_burning(uint32_t key) { mixed_burning v = {(int32_t)key}; return v; }
static inline mixed_slowed mixed_new_slowed(uint32_t key) { mixed_slowed v = {0.5F, (int32_t)key}; return v; }
static inline mixed_shield mixed_new_shield(uint32_t key) { mixed_shield v = {2, 1, (int32_t)key}; return v; }
// clang-format on

/// One item of a case's work: an entity to create, or a change to one.
typedef struct mixed_draw {
    uint32_t key;    ///< For the entity that is created as this one.
    uint32_t entity; ///< That is changed, by the order of creation.
    uint8_t kind, status;
    bool removes;
} mixed_draw;

/// `spec->n` of them. Free them with free.
mixed_draw *mixed_draws(const bench_case *spec);

/// A component's share of a checksum, which does not depend on order or on entity ids.
static inline uint64_t mixed_sum(int part, const void *values, size_t bytes) {
    return part == PART_target ? bytes : work_sum(values, bytes) * (uint64_t)(2 * part + 1);
}

// The systems, for one row.

static inline void mixed_move(mixed_position *p, const mixed_velocity *v) {
    p->x += v->x * WORK_DT;
    p->y += v->y * WORK_DT;
    p->z += v->z * WORK_DT;
}

static inline void mixed_bounce(mixed_velocity *v, const mixed_position *p) {
    if ((p->x < 0 && v->x < 0) || (p->x > MIXED_ARENA && v->x > 0)) v->x = -v->x;
    if (p->y > 4) v->y -= 1;
    if (p->y < 0) v->y += 1;
}

static inline void mixed_decide(mixed_brain *brain, const mixed_health *health) {
    brain->dice = brain->dice * 1664525 + 1013904223;
    if (health->points < 20)
        brain->mood = 0;
    else if (brain->dice >> 29 == 0)
        brain->mood = (brain->mood + 1) % 3;
}

static inline void mixed_wound(mixed_health *health, const mixed_brain *brain) {
    if (brain->mood == 2) health->points -= (int32_t)(brain->dice >> 28);
}

static inline void mixed_heal(mixed_health *health, const mixed_position *p) {
    if (health->points <= 0)
        health->points = WORK_HEALTH;
    else if (health->points < WORK_HEALTH && p->x < 100)
        health->points++;
}

static inline void mixed_animate(mixed_sprite *sprite, const mixed_health *health) {
    if (health->points > 50)
        sprite->frame = (sprite->frame + 1) % 6;
    else if (health->points > 10)
        sprite->layer = 2;
    else
        sprite->frame = 0;
}

static inline void mixed_loot(mixed_gear *gear, const mixed_brain *brain) {
    if (brain->mood == 1) gear->items[brain->dice >> 29]++;
}

/// The same over arrays, in a file of their own so that no subject can inline them.
typedef struct mixed_system {
    int writes, reads;
    void (*run)(void *written, const void *read, uint32_t count);
} mixed_system;

extern const mixed_system mixed_systems[MIXED_SYSTEM_COUNT];

// A frame of `churn` moves the units, counts statuses down, and lets each unit act. Then its
// changes are made, in that order. No result depends on the order in which units are visited.

/// Where a unit whose target has died looks for another.
typedef struct mixed_post {
    uint64_t entity, rank;
} mixed_post;

typedef struct mixed_roster {
    mixed_post *posts;
    uint32_t count;
    uint64_t frame, seed;
} mixed_roster;

/// A unit takes a post in its first frame. Of two that want the same one, the greater key has it,
/// or neither.
static inline void mixed_enlist(mixed_roster *roster, mixed_brain *brain, uint64_t entity) {
    if (brain->age++ > 0) return;
    mixed_post post = {entity, roster->frame << 32 | brain->key};
    mixed_post *place = &roster->posts[work_below((uint64_t)brain->key << 32, roster->count)];
    if (post.rank == place->rank) place->entity = 0;
    if (post.rank > place->rank) *place = post;
}

typedef enum mixed_deed { MIXED_SPAWN, MIXED_DIE, MIXED_BURN, MIXED_NOTHING } mixed_deed;

typedef struct mixed_action {
    mixed_deed deed;
    uint32_t key;   ///< Of the unit that it spawns, whose target is this one's.
    bool on_target; ///< It sets its target on fire, not itself.
} mixed_action;

/// `aim` is the target's position, or NULL if it is dead.
static inline mixed_action mixed_act(const mixed_roster *roster, const mixed_brain *brain,
                                     const mixed_position *own, const mixed_position *aim,
                                     mixed_velocity *velocity, mixed_target *target) {
    uint64_t bits = work_random(roster->seed + roster->frame, brain->key);
    if (aim)
        velocity->x = aim->x - own->x;
    else
        target->entity = roster->posts[work_below(bits, roster->count)].entity;
    uint32_t deed = (uint32_t)(bits & 0xffff) * 25 >> 16; // 4% each
    mixed_action action = {deed < MIXED_NOTHING ? (mixed_deed)deed : MIXED_NOTHING,
                           (uint32_t)(bits >> 24), aim && bits >> 16 & 1};
    return action;
}

WEFT_END_C

#endif
