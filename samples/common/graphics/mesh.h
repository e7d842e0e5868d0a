// The triangles of the solids.
#ifndef SAMPLES_COMMON_GRAPHICS_MESH_H
#define SAMPLES_COMMON_GRAPHICS_MESH_H

#include "../view.h"

enum { MESH_VERTICES = 512, MESH_INDICES = 2560 }; ///< Enough for the sphere, the largest.

typedef struct mesh_vertex {
    float position[3], normal[3];
} mesh_vertex;

/// Triangles wind anticlockwise, seen from outside.
typedef struct mesh {
    mesh_vertex vertices[MESH_VERTICES];
    uint16_t indices[MESH_INDICES];
    uint16_t vertex_count, index_count;
} mesh;

void mesh_build(mesh *m, view_mesh which);

#endif
