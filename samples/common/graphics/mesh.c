// Builds the cube face by face, and the other solids by turning an outline about the z axis.
#include "mesh.h"

#include <cglm/cglm.h>

/// A point of an outline, which runs from nose to tail and has no radius at either end.
typedef struct station {
    float z, radius;
} station;

static uint16_t add_vertex(mesh *m, vec3 position, vec3 normal) {
    mesh_vertex *vertex = &m->vertices[m->vertex_count];
    glm_vec3_copy(position, vertex->position);
    glm_vec3_normalize_to(normal, vertex->normal);
    return m->vertex_count++;
}

static void add_triangle(mesh *m, int a, int b, int c) {
    m->indices[m->index_count++] = a;
    m->indices[m->index_count++] = b;
    m->indices[m->index_count++] = c;
}

/// A flat triangle that shows from both sides.
static void add_fin(mesh *m, vec3 a, vec3 b, vec3 c) {
    vec3 ab, ac, normal;
    glm_vec3_sub(b, a, ab);
    glm_vec3_sub(c, a, ac);
    glm_vec3_cross(ab, ac, normal);
    for (int side = 0; side < 2; side++) {
        int first = add_vertex(m, a, normal);
        add_vertex(m, side ? c : b, normal);
        add_vertex(m, side ? b : c, normal);
        add_triangle(m, first, first + 1, first + 2);
        glm_vec3_negate(normal);
    }
}

/// `width` squeezes the body from the sides.
static void add_body(mesh *m, const station *outline, int stations, int sides, float width) {
    int nose = add_vertex(m, (vec3){0, 0, outline[0].z}, (vec3){0, 0, 1});
    int tail = add_vertex(m, (vec3){0, 0, outline[stations - 1].z}, (vec3){0, 0, -1});
    for (int i = 1; i < stations - 1; i++) {
        const station *before = &outline[i - 1], *at = &outline[i], *after = &outline[i + 1];
        float slope = (after->radius - before->radius) / (before->z - after->z);
        int ring = m->vertex_count;
        for (int side = 0; side < sides; side++) {
            float angle = 2 * GLM_PIf * side / sides, x = cosf(angle), y = sinf(angle);
            add_vertex(m, (vec3){x * at->radius * width, y * at->radius, at->z},
                       (vec3){x / width, y, slope});
            int here = ring + side, next = ring + (side + 1) % sides;
            add_triangle(m, i == 1 ? nose : here - sides, here, next);
            if (i > 1) add_triangle(m, here - sides, next, next - sides);
            if (i == stations - 2) add_triangle(m, here, tail, next);
        }
    }
}

static void build_cube(mesh *m) {
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, first = m->vertex_count;
        float sign = face % 2 ? -1 : 1;
        for (int corner = 0; corner < 4; corner++) {
            vec3 position, normal = {0};
            normal[axis] = sign;
            position[axis] = sign / 2;
            position[(axis + 1) % 3] = corner & 1 ? sign / 2 : -sign / 2;
            position[(axis + 2) % 3] = corner & 2 ? 0.5f : -0.5f;
            add_vertex(m, position, normal);
        }
        add_triangle(m, first, first + 1, first + 3);
        add_triangle(m, first, first + 3, first + 2);
    }
}

/// Ten triangles, since there may be a million fish.
static void build_fish(mesh *m) {
    static const station outline[] = {{0.5f, 0}, {0.2f, 0.15f}, {-0.36f, 0}};
    add_body(m, outline, 3, 4, 0.55f);
    add_fin(m, (vec3){0, 0, -0.24f}, (vec3){0, 0.14f, -0.5f}, (vec3){0, -0.14f, -0.5f});
}

static void build_shark(mesh *m) {
    static const station outline[] = {
        {0.5f, 0},        {0.47f, 0.025f}, {0.4f, 0.055f},   {0.28f, 0.085f}, {0.12f, 0.098f},
        {-0.04f, 0.085f}, {-0.2f, 0.052f}, {-0.34f, 0.022f}, {-0.41f, 0},
    };
    add_body(m, outline, sizeof outline / sizeof *outline, 12, 0.85f);
    add_fin(m, (vec3){0, 0.08f, 0.17f}, (vec3){0, 0.23f, -0.03f}, (vec3){0, 0.07f, 0});
    add_fin(m, (vec3){0, 0, -0.3f}, (vec3){0, 0.2f, -0.5f}, (vec3){0, 0, -0.42f});
    add_fin(m, (vec3){0, 0, -0.32f}, (vec3){0, 0, -0.42f}, (vec3){0, -0.12f, -0.47f});
    for (int side = -1; side <= 1; side += 2)
        add_fin(m, (vec3){side * 0.05f, -0.04f, 0.25f}, (vec3){side * 0.25f, -0.13f, 0.05f},
                (vec3){side * 0.05f, -0.04f, 0.12f});
}

static void build_sphere(mesh *m) {
    enum { STATIONS = 17, SIDES = 24 };
    station outline[STATIONS];
    for (int i = 0; i < STATIONS; i++) {
        float angle = GLM_PIf * i / (STATIONS - 1);
        outline[i] = (station){cosf(angle) / 2, sinf(angle) / 2};
    }
    add_body(m, outline, STATIONS, SIDES, 1);
}

void mesh_build(mesh *m, view_mesh which) {
    static void (*const builders[VIEW_MESHES])(mesh *) = {
        [VIEW_CUBE] = build_cube,
        [VIEW_FISH] = build_fish,
        [VIEW_SHARK] = build_shark,
        [VIEW_SPHERE] = build_sphere,
    };
    m->vertex_count = m->index_count = 0;
    builders[which](m);
}
