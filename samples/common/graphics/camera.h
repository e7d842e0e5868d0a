// Where a scene is seen from: the sample's camera, moved by the user.
#ifndef SAMPLES_COMMON_GRAPHICS_CAMERA_H
#define SAMPLES_COMMON_GRAPHICS_CAMERA_H

#include "../view.h"

#include <cglm/cglm.h>

/// What the user has done to the camera. Zeroed, it leaves the sample's as it is.
typedef struct orbit {
    float yaw, pitch; ///< Radians.
    float zoom;       ///< Doublings of size.
    float pan[2];     ///< World units, in a flat scene.
} orbit;

/// The camera of one picture.
typedef struct lens {
    int width, height;
    mat4 to_clip;  ///< From the world to the picture.
    mat4 to_light; ///< From the world to the shadow map. This and the next three are for solids.
    vec3 eye;
    vec3 light;     ///< Toward the sun.
    float distance; ///< From the eye to the centre.
    float pixel;    ///< World units in a pixel of a flat scene.
} lens;

lens lens_make(const view_camera *camera, const orbit *moved, int width, int height);

/// Between a flat scene and pixels, which count from the top left.
void lens_to_pixels(const lens *l, float x, float y, vec2 out);
void lens_from_pixels(const lens *l, float x, float y, vec2 out);

/// Turns a solid scene, or slides a flat one, as a drag of this many pixels should.
void orbit_drag(orbit *moved, const view_camera *camera, const lens *l, float dx, float dy);
void orbit_zoom(orbit *moved, float doublings);

#endif
