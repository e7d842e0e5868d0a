// A small simulation that uses every feature of a world, for the tests of hashes, snapshots, saves
// and replays. What it does next follows from its state and a seed alone.
#ifndef TESTS_FULL_WORLD_H
#define TESTS_FULL_WORLD_H

#include <stdatomic.h>
#include <weft/link.h>
#include <weft/weft.h>

// clang-format off
typedef struct { float x, y, z; } FullPosition;                        // plain
typedef struct { float v[2]; uint8_t gear; } FullVelocity;             // split, padded
typedef struct { uint8_t rank; double score; weft_entity rival; } FullStats; // padded, refers; a lattice too
typedef struct { _Alignas(128) uint32_t words[32]; } FullBlock;        // aligned, no fields
typedef struct { int32_t points; } FullHealth;                         // enableable
typedef struct { uint16_t side; float pace; } FullTeam;                // shared, padded
typedef struct { weft_entity met; uint32_t step; } FullTrail;          // buffer, padded
typedef struct { char *text; } FullLabel;                              // owns memory; a singleton too
typedef struct { uint64_t *owner; } FullHandle;                        // transient, owns memory
typedef struct { uint64_t changed, fixed, news; } FullCensus;          // singleton
typedef struct { weft_entity from; int32_t damage; } FullHit;          // message to an entity
typedef struct { uint32_t item; } FullNews;                            // message to a slow reader
// clang-format on

/// It must stay where it is while its world lives.
typedef struct full_world {
    weft_world *world;
    weft_component position, velocity, stats, block, health, team, trail, label, handle, census;
    weft_component marked, ember;      ///< Tags; the first is enableable.
    weft_channel hits, news, sounds;   ///< The last is transient.
    weft_link knows, owned_by, hit_by; ///< Many, symmetric and a FullTrail; destroying; history.
    weft_system move, fight, suffer, watch, read_news;
    weft_query everyone, embers, home_team;

    struct {
        weft_entity prefab;
        uint64_t total;
    } ledger; ///< Plain outside state.
    struct {
        uint32_t count, items[16];
    } history; ///< Outside state with callbacks, whose size varies.

    _Atomic int64_t labels, handles; ///< Values that are alive, in snapshots too.
    _Atomic int64_t copies_left;     ///< Above zero, counts down to a label copy that fails.
    uint64_t observed;               ///< Calls of on-add and on-remove.
} full_world;

/// Creates the world and registers everything, with no entities. `desc` may be NULL. `backwards`
/// registers the components and channels in the opposite order. False on failure.
bool full_world_create(full_world *scene, const weft_world_desc *desc, bool backwards);

/// False if a label or a handle was leaked, or destroyed twice.
bool full_world_destroy(full_world *scene);

/// Adds a prefab and about `count` entities.
weft_status full_world_populate(full_world *scene, uint64_t seed, uint32_t count);

/// Makes a few direct changes of every kind. It leaves nothing in the inbox or the commands.
weft_status full_world_meddle(full_world *scene, uint64_t seed);

/// Meddles and then steps, by choices that follow from `seed` and the step's number.
weft_status full_world_step(full_world *scene, uint64_t seed);

/// A checksum of the entities in order, the singletons and the outside state. It reads them through
/// the public API, and shares nothing with weft_world_hash.
uint64_t full_world_checksum(full_world *scene);

#endif
