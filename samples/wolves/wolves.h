// Wolves, sheep and grass on a square of cells.
#ifndef SAMPLES_WOLVES_H
#define SAMPLES_WOLVES_H

#include <weft/isa.h>
#include <weft/weft.h>

// clang-format off
typedef struct { uint16_t x, y; } WolvesPlace;
typedef struct { uint32_t rank, seen; } WolvesTurn;            ///< In line, and what it saw there.
typedef struct { double energy, fertility, gain; } WolvesBody; ///< `gain`: the energy of a meal.
typedef struct { uint64_t seed; } WolvesLuck;                  ///< A singleton.
typedef struct { uint8_t countdown; } WolvesGrass;             ///< A lattice. Zero is fully grown.
typedef struct { uint8_t count; } WolvesHeads;                 ///< Two more: `flock` and `pack`.
// clang-format on

enum { WOLVES_REGROWTH = 10, WOLVES_MOST = 100000000 }; ///< Steps, and animals at the start.

/// For a world that has only a part of the square, as in samples/cluster. Zeroed: it has all.
typedef struct wolves_part {
    weft_component key;       ///< Every animal has a uint64_t, which stands in for its id.
    uint16_t side, left, top; ///< The whole square's side, and where the lattices start in it.
    weft_batch_fn *exchange;  ///< An exclusive system that moves the animals to their parts.
} wolves_part;

/// Set `isa`, then call wolves_setup, which fills in the rest.
typedef struct wolves {
    weft_isa isa;
    wolves_part part;
    weft_component place, turn, body, sheep, wolf, luck, grass, flock, pack;
} wolves;

/// Registers the components and systems. On failure the world's log has said why.
bool wolves_setup(wolves *sim, weft_world *world);

/// Makes a square with 0.15 animals to a cell, and `count` of them: two thirds are sheep.
bool wolves_populate(const wolves *sim, weft_world *world, uint32_t count, uint64_t seed);

// The pieces of those two.

void wolves_add_components(wolves *sim, weft_world *world);
bool wolves_add_systems(wolves *sim, weft_world *world);
uint32_t wolves_side(uint32_t count);
WolvesGrass wolves_sow(uint64_t seed, uint32_t cell);
/// Creates animal `number` of `count`, somewhere in a square with this side.
bool wolves_create(const wolves *sim, weft_world *world, uint32_t number, uint32_t count,
                   uint32_t side, uint64_t seed);

#endif
