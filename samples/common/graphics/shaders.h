// The renderer's GLSL programs.
#ifndef SAMPLES_COMMON_GRAPHICS_SHADERS_H
#define SAMPLES_COMMON_GRAPHICS_SHADERS_H

#include <epoxy/gl.h>
#include <stddef.h>

typedef enum shader {
    SHADER_BACKGROUND,
    SHADER_SHADOW, ///< Solids, as the sun sees them.
    SHADER_SOLID,
    SHADER_CELLS,
    SHADER_SHAPE,
    SHADER_COUNT
} shader;

/// The linked program, or zero with the driver's reason in `error`.
GLuint shader_build(shader which, char *error, size_t error_size);

#endif
