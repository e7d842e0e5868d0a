// The matrices of the eye and of the sun.
#include "camera.h"

static const float field_of_view = 0.6f; // radians, across the shorter side of the picture
static const float steepest = 1.5f;      // just short of straight down, where "up" has no meaning

static void aim_flat(lens *l, const view_camera *camera, const orbit *moved) {
    l->pixel = 2 * camera->radius * exp2f(-moved->zoom) / glm_min(l->width, l->height);
    float x = camera->centre[0] + moved->pan[0], y = camera->centre[1] + moved->pan[1];
    float across = l->pixel * l->width / 2, up = l->pixel * l->height / (camera->y_down ? -2 : 2);
    glm_ortho(x - across, x + across, y - up, y + up, -1, 1, l->to_clip);
}

static void direction(float yaw, float pitch, vec3 out) {
    glm_vec3_copy((vec3){sinf(yaw) * cosf(pitch), sinf(pitch), cosf(yaw) * cosf(pitch)}, out);
}

static void aim_solid(lens *l, const view_camera *camera, const orbit *moved) {
    vec3 centre = {camera->centre[0], camera->centre[1], camera->centre[2]}, back;
    float radius = camera->radius, aspect = (float)l->width / l->height;
    l->distance = radius * exp2f(-moved->zoom) / tanf(field_of_view / 2);
    direction(camera->yaw + moved->yaw,
              glm_clamp(camera->pitch + moved->pitch, -steepest, steepest), back);
    glm_vec3_copy(centre, l->eye);
    glm_vec3_muladds(back, l->distance, l->eye);

    mat4 look, projection;
    float tall = 2 * atanf(tanf(field_of_view / 2) / glm_min(aspect, 1));
    glm_lookat(l->eye, centre, GLM_YUP, look);
    glm_perspective(tall, aspect, l->distance / 50, l->distance + 20 * radius, projection);
    glm_mat4_mul(projection, look, l->to_clip);

    // The sun stands over the left shoulder of the sample's camera, and stays as the user orbits.
    float reach = 2.5f * radius;
    direction(camera->yaw - 1.0f, 0.85f, l->light);
    glm_vec3_negate_to(l->light, back);
    glm_look(centre, back, GLM_YUP, look);
    glm_ortho(-reach, reach, -reach, reach, -2 * reach, 2 * reach, projection);
    glm_mat4_mul(projection, look, l->to_light);
}

lens lens_make(const view_camera *camera, const orbit *moved, int width, int height) {
    lens l = {.width = width, .height = height};
    (camera->flat ? aim_flat : aim_solid)(&l, camera, moved);
    return l;
}

void lens_to_pixels(const lens *l, float x, float y, vec2 out) {
    out[0] = (1 + (x * l->to_clip[0][0] + l->to_clip[3][0])) * l->width / 2;
    out[1] = (1 - (y * l->to_clip[1][1] + l->to_clip[3][1])) * l->height / 2;
}

void lens_from_pixels(const lens *l, float x, float y, vec2 out) {
    out[0] = (2 * x / l->width - 1 - l->to_clip[3][0]) / l->to_clip[0][0];
    out[1] = (1 - 2 * y / l->height - l->to_clip[3][1]) / l->to_clip[1][1];
}

void orbit_drag(orbit *moved, const view_camera *camera, const lens *l, float dx, float dy) {
    if (camera->flat) {
        moved->pan[0] -= dx * l->pixel;
        moved->pan[1] += (camera->y_down ? -dy : dy) * l->pixel;
        return;
    }
    float radians = GLM_PIf / l->height;
    moved->yaw -= dx * radians;
    moved->pitch =
        glm_clamp(moved->pitch + dy * radians, -steepest - camera->pitch, steepest - camera->pitch);
}

void orbit_zoom(orbit *moved, float doublings) {
    moved->zoom = glm_clamp(moved->zoom + doublings, -4, 7);
}
