// The growth benchmark's families of operations, and the world that each is run on.
#ifndef BENCH_GROWTH_H
#define BENCH_GROWTH_H

#include <weft/save.h>
#include <weft/weft.h>

typedef struct growth_vec3 {
    float x, y, z;
} growth_vec3;

/// A new world on one thread, with these components and this channel. Any error that it logs
/// fails the benchmark, so the families check no status.
typedef struct growth_scene {
    uint32_t n;
    weft_world *world;
    weft_component position, tag;
    weft_component link, other; ///< For a family to register.
    weft_channel channel;       ///< Of uint32_t, with room for 2 * n and more.
    weft_query placed;          ///< Entities with a position.
    weft_entity *entities;      ///< Room for n.
    weft_entity chosen;
    weft_snapshot snapshot;
    weft_system system;
    weft_blob blob;
    uint64_t sum; ///< Of what was read, so that the reading is done.
} growth_scene;

/// By how much a cost should grow when n grows ten times.
typedef enum growth_order { GROWTH_CONSTANT = 1, GROWTH_LINEAR = 10 } growth_order;

typedef struct growth_family {
    const char *name;
    const char *counts; ///< What n is the number of.
    uint32_t n;
    void (*setup)(growth_scene *s); ///< Untimed. Optional.
    void (*run)(growth_scene *s);
    growth_order time;   ///< Of `run`.
    growth_order memory; ///< That the world holds after it.
} growth_family;

/// Each ends with a family that has no name.
extern const growth_family growth_store[], growth_steps[], growth_state[];

/// Operations in a run whose cost should not depend on n.
enum { GROWTH_REPEATS = 200 };

/// Spawns n entities with a position, into `entities`.
void growth_populate(growth_scene *s);
weft_component growth_add_tag(growth_scene *s, uint32_t number);
/// Makes n groups of one entity, each with a position and a shared value of its own.
void growth_fragment(growth_scene *s);

#endif
