// The transform module: turns each entity's local position, rotation and scale into a world matrix.
//
// An entity takes part if it has both components. Its matrix is its parent's times its own
// translation, rotation and scale; if it has no parent that takes part, it is a root.
#ifndef WEFT_TRANSFORM_H
#define WEFT_TRANSFORM_H

#include <weft/isa.h>
#include <weft/types.h>

WEFT_BEGIN_C

/// The split component "Transform", relative to the parent. Its default is the identity.
typedef struct weft_transform {
    float position[3];
    float rotation[4]; ///< A quaternion, as x, y, z, w. It need not be normalised. Zero: identity.
    float scale[3];
} weft_transform;

/// The plain component "WorldMatrix", which the module writes. Column-major, as OpenGL and cglm
/// take it: the world position is m[12], m[13], m[14]. Aligned to 64 bytes in the world.
typedef struct weft_matrix {
    float m[16];
} weft_matrix;

typedef struct weft_transform_desc {
    weft_phase phase; ///< Null: WEFT_PHASE_LATE.
    weft_isa isa;
} weft_transform_desc;

typedef struct weft_transform_module {
    weft_component transform, matrix;
    /// In running order: for entities outside any hierarchy, and for the rest. Systems that are
    /// added to the phase later see this step's matrices.
    weft_system flat, tree;
} weft_transform_module;

/// Registers the components and systems, and gives their handles. `desc` may be NULL. Calling it
/// again gives the same handles. On failure all are null, though the components may stay.
WEFT_API weft_transform_module weft_transform_install(weft_world *world,
                                                      const weft_transform_desc *desc);

WEFT_END_C

#endif
