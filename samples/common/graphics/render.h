// Draws a scene with OpenGL 3.3: one instanced call for each mesh, and one for all flat shapes.
#ifndef SAMPLES_COMMON_GRAPHICS_RENDER_H
#define SAMPLES_COMMON_GRAPHICS_RENDER_H

#include "../scene.h"
#include "camera.h"
#include "shaders.h"

/// Vertex state, and the buffer of instances that it reads.
typedef struct stream {
    GLuint array, instances;
    GLsizei index_count;
} stream;

/// Its OpenGL objects go with the context.
typedef struct renderer {
    GLuint programs[SHADER_COUNT];
    stream solids[VIEW_MESHES], shapes;
    GLuint no_vertices;
    GLuint cells;
    GLuint shadow_map, shadow_target; ///< Zero unless `fine`.
    GLuint target, colour, depth;     ///< Where solids are drawn...
    int width, height;                ///< ...and its size.
    bool fine;
} renderer;

/// Needs a current context. `fine` turns on shadows and smooth edges.
bool renderer_init(renderer *r, bool fine, char *error, size_t error_size);

/// Draws the scene into the context's own framebuffer, which has the lens's size, and over it
/// `overlay`: shapes in pixels. False if the driver reported an error, such as a lack of memory.
bool renderer_draw(renderer *r, const view *scene, const lens *l, const list *overlay);

#endif
