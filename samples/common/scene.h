// What a view has gathered for one picture: plain arrays, which the renderer uploads as they are.
#ifndef SAMPLES_COMMON_SCENE_H
#define SAMPLES_COMMON_SCENE_H

#include "sample.h"

/// An array that grows, and keeps its memory from picture to picture.
typedef struct list {
    void *data;
    size_t count, capacity;
} list;

/// Appends `count` uninitialised items of `size` bytes. NULL if memory ran out.
void *list_grow(list *items, size_t count, size_t size);

/// The fragment shader knows these by number.
typedef enum shape_kind { SHAPE_BOX, SHAPE_RING, SHAPE_ARROW, SHAPE_SECTOR } shape_kind;

typedef struct shape {
    float centre[2];
    float axis[2]; ///< Where the shape's own x points. Of unit length.
    float half[2]; ///< Half its extent along its own axes.
    float detail;  ///< A box's corner radius, a ring's thickness or a sector's half angle.
    float kind;
    view_colour colour;
} shape;

/// A line with round ends.
shape shape_line(float x0, float y0, float x1, float y1, float thickness, view_colour colour);

enum { SCENE_TEXT = 96, SCENE_SYSTEMS = 32 };

typedef struct scene_text {
    float x, y;
    view_colour colour;
    char text[SCENE_TEXT];
} scene_text;

typedef struct scene_cells {
    float x, y, edge;
    uint32_t columns, rows;
    list colours;
} scene_cells;

/// The values of a model's curves after one step.
typedef struct scene_point {
    uint64_t step, agents;
    double values[SAMPLE_MAX_CURVES];
} scene_point;

typedef struct scene_plot {
    const sample_curve *curves;
    uint32_t curve_count;
    list points; ///< Of scene_point, by rising step.
} scene_plot;

typedef struct scene_system {
    view_system_desc desc;
    view *view;
    view_solid *solids; ///< By `weft_batch.first`, during a parallel pass.
    uint32_t rows, switched_on;
} scene_system;

struct view {
    weft_world *world;
    weft_phase phase; ///< Null until a system is added.
    scene_system systems[SCENE_SYSTEMS];
    uint32_t system_count;

    view_camera camera;
    float time; ///< The world's, wrapped to stay precise. It beats the tails of fish.
    list solids[VIEW_MESHES];
    list shapes;
    scene_cells cells;
    list labels, captions; ///< Of scene_text.
    scene_plot plot;       ///< Kept from picture to picture.
    bool out_of_memory;
};

/// A view of `world` with no systems yet.
void view_init(view *v, weft_world *world);

/// Frees the arrays. What the view added to the world goes with the world.
void view_release(view *v);

/// Empties the scene and runs the view's systems over the world as it stands.
bool view_gather(view *v);

#endif
