// A field of cubes that ride a sine wave.
#ifndef SAMPLES_WAVE_H
#define SAMPLES_WAVE_H

#include <weft/transform.h>
#include <weft/weft.h>

typedef struct WavePosition {
    float x, y, z;
} WavePosition;

/// Fills a square around the origin with copies of a prefab.
typedef struct WaveSpawner {
    weft_entity prefab;
    uint32_t count;
    float side;
} WaveSpawner;

/// Set the options, then call wave_setup, which fills in the rest.
typedef struct wave {
    weft_isa isa;
    /// The cubes are children of a turning spawner, and have transforms in place of positions.
    bool local;

    weft_component cube, spawner, position;
    weft_transform_module transforms;
} wave;

/// Registers the components and systems. On failure the world's log has said why.
bool wave_setup(wave *sim, weft_world *world);

/// Creates the spawner and its cubes.
bool wave_populate(const wave *sim, weft_world *world, uint32_t count, uint64_t seed);

/// The term through which wave_locate reads. It must be the first of a query for cubes.
weft_term wave_place(const wave *sim);

/// Where one cube of a batch is in the world.
WavePosition wave_locate(const wave *sim, weft_batch *batch, uint32_t row);

#endif
