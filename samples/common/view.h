// How a sample's view.c turns columns into shapes. It needs no graphics package.
//
// A view only reads the world. A solid scene has y up and an orbiting camera. A flat scene is seen
// from above, x to the right, and each shape covers those drawn before it.
#ifndef SAMPLES_COMMON_VIEW_H
#define SAMPLES_COMMON_VIEW_H

#include "printf.h"

#include <weft/weft.h>

typedef struct view view;

/// 0xRRGGBBAA, in sRGB. Solids ignore the alpha.
typedef uint32_t view_colour;

/// From `a` at 0 to `b` at 1. `t` is clamped.
view_colour view_mix(view_colour a, view_colour b, float t);

typedef struct view_camera {
    bool flat;
    bool y_down;             ///< In a flat scene, y grows down the screen, as the rows of a map do.
    float centre[3];         ///< What it looks at.
    float radius;            ///< How much around the centre is in sight before the user zooms.
    float yaw, pitch;        ///< Radians around and above a solid scene, before the user orbits.
    view_colour sky, ground; ///< The background at the top and at the bottom. Zero: dark blues.
} view_camera;

/// May be called again for any picture, to follow something. The user's orbit and zoom stay.
void view_set_camera(view *v, const view_camera *camera);

// Solid scenes.

/// Each fits a cube of edge 1 around its position, and points along +z. A shark is a finer fish.
typedef enum view_mesh { VIEW_CUBE, VIEW_FISH, VIEW_SHARK, VIEW_SPHERE, VIEW_MESHES } view_mesh;

typedef struct view_solid {
    float position[3];
    float heading[3]; ///< Any length. Zero: +z.
    float scale;
    view_colour colour;
} view_solid;

/// Room for `count` more solids, which the caller must fill before its next call on the view.
/// NULL if memory ran out; the viewer reports that. For many, add a system with `solids`.
view_solid *view_solids(view *v, view_mesh mesh, uint32_t count);

// Flat scenes. Lengths are in world units, and nothing gets thinner than about a pixel.

void view_rect(view *v, float x, float y, float width, float height,
               view_colour colour); ///< Centred.
void view_disc(view *v, float x, float y, float radius, view_colour colour);
void view_ring(view *v, float x, float y, float radius, float thickness, view_colour colour);
void view_line(view *v, float x0, float y0, float x1, float y1, float thickness,
               view_colour colour);
/// An arrowhead that fits a disc of `radius` and points along (dx, dy).
void view_arrow(view *v, float x, float y, float dx, float dy, float radius, view_colour colour);
/// The part of a disc within `half_angle` radians of (dx, dy).
void view_sector(view *v, float x, float y, float dx, float dy, float radius, float half_angle,
                 view_colour colour);

/// One grid of cells under all other shapes: cell (i, j) covers `edge` units from
/// (x + i * edge, y + j * edge). The caller fills `columns * rows` colours, row by row.
/// NULL if memory ran out.
view_colour *view_cells(view *v, float x, float y, float edge, uint32_t columns, uint32_t rows);

// Text, in ASCII.

/// Centred on a point of a flat scene, at a fixed size on screen.
void view_label(view *v, float x, float y, view_colour colour, const char *format, ...)
    SAMPLE_PRINTF(5, 6);
/// One more line in the corner of the picture.
void view_caption(view *v, const char *format, ...) SAMPLE_PRINTF(2, 3);

// The systems that draw. They are views, in the sense of weft/view.h, and run for each picture.

/// Gets the batches in parallel, and fills in a solid for each row.
typedef void view_solids_fn(weft_batch *batch, view_solid *solids, void *user);
/// Gets the batches one at a time, in order, so it may add shapes without locking.
typedef void view_batch_fn(weft_batch *batch, view *v, void *user);
/// Runs alone, so it may read the world directly: singletons, buffers, its own queries.
typedef void view_world_fn(weft_world *world, view *v, void *user);

/// Give one of `solids`, `each` and `once`. Its shapes cover those of systems added before it.
typedef struct view_system_desc {
    const char *name;
    weft_term terms[WEFT_INLINE]; ///< For `solids` and `each`: all that it reads.
    view_batch_fn *each;
    view_world_fn *once;
    view_solids_fn *solids;
    view_mesh mesh; ///< Of those solids.
    void *user;
} view_system_desc;

bool view_add_system(view *v, const view_system_desc *desc);

/// The phase of those systems, for any that a sample adds itself. One that draws must run once, and
/// declare WEFT_WRITE_MEMORY(v).
weft_phase view_phase(view *v);

#endif
