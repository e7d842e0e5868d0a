// The Transform that keeps an entity where it is in the world, under another parent.
//
// It multiplies the ancestors' Transforms in double precision, and reads no WorldMatrix, since
// those are a step old or, for new entities, not yet computed.
#include "tree.h"

#include <math.h>

typedef struct vector {
    double x, y, z;
} vector;

/// Where the three axes and the origin go.
typedef struct affine {
    vector axes[3], origin;
} affine;

static const affine unchanged = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static vector add(vector a, vector b) {
    return (vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static vector scale(vector v, double factor) {
    return (vector){v.x * factor, v.y * factor, v.z * factor};
}

static double dot(vector a, vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vector cross(vector a, vector b) {
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static vector map_direction(const affine *a, vector v) {
    return add(add(scale(a->axes[0], v.x), scale(a->axes[1], v.y)), scale(a->axes[2], v.z));
}

static affine multiply(const affine *outer, const affine *inner) {
    affine product = {.origin = add(map_direction(outer, inner->origin), outer->origin)};
    for (int i = 0; i < 3; i++) product.axes[i] = map_direction(outer, inner->axes[i]);
    return product;
}

static double determinant(const affine *a) {
    return dot(a->axes[0], cross(a->axes[1], a->axes[2]));
}

/// Not finite if there is no inverse.
static affine invert(const affine *a) {
    vector rows[3];
    for (int i = 0; i < 3; i++)
        rows[i] = scale(cross(a->axes[(i + 1) % 3], a->axes[(i + 2) % 3]), 1 / determinant(a));
    affine inverse = {{{rows[0].x, rows[1].x, rows[2].x},
                       {rows[0].y, rows[1].y, rows[2].y},
                       {rows[0].z, rows[1].z, rows[2].z}}};
    inverse.origin = scale(map_direction(&inverse, a->origin), -1);
    return inverse;
}

/// A Transform's rotation and position, without its scale.
static affine rigid_part(const weft_transform *t) {
    vector q = {t->rotation[0], t->rotation[1], t->rotation[2]};
    double w = t->rotation[3], norm = dot(q, q) + w * w, factor = norm == 0 ? 0 : 2 / norm;
    affine a = {.origin = {t->position[0], t->position[1], t->position[2]}};
    for (int i = 0; i < 3; i++) {
        vector across = cross(q, unchanged.axes[i]);
        a.axes[i] = add(unchanged.axes[i], scale(add(scale(across, w), cross(q, across)), factor));
    }
    return a;
}

static weft_entity parent_of(const weft_world *world, weft_entity entity) {
    const weft_parent *link = weft_peek(world, entity, WEFT_PARENT);
    return link ? link->entity : WEFT_NO_ENTITY;
}

/// From the space of `parent`'s children to the world's.
static affine to_world(const weft_world *world, weft_entity parent) {
    weft_component transform = weft_component_find(world, TRANSFORM_NAME);
    weft_component matrix = weft_component_find(world, MATRIX_NAME);
    affine total = unchanged;
    for (weft_entity at = parent;
         matrix.id && weft_has(world, at, transform) && weft_has(world, at, matrix);
         at = parent_of(world, at)) {
        weft_transform t;
        weft_get(world, at, transform, &t, sizeof t);
        affine local = rigid_part(&t);
        for (int i = 0; i < 3; i++) local.axes[i] = scale(local.axes[i], t.scale[i]);
        total = multiply(&local, &total);
    }
    return total;
}

/// The unit quaternion of three right-handed unit axes at right angles.
static void store_rotation(const vector axes[3], float rotation[4]) {
    vector x = axes[0], y = axes[1], z = axes[2];
    // Each row is the quaternion times four times one of its own parts. The largest is most exact.
    const double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        if (rows[i][i] > rows[best][best]) best = i;
    for (int i = 0; i < 4; i++) rotation[i] = (float)(rows[best][i] / (2 * sqrt(rows[best][best])));
}

static vector unit(vector v) {
    return scale(v, 1 / sqrt(dot(v, v)));
}

static bool all_finite(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i])) return false;
    return true;
}

bool wm_transform_reparent(const weft_world *world, weft_entity child, weft_entity parent,
                           void *value, void *user) {
    (void)user;
    weft_transform *t = value;
    affine from = to_world(world, parent_of(world, child)), to = to_world(world, parent);
    affine back = invert(&to), change = multiply(&back, &from), rigid = rigid_part(t);
    affine moved = multiply(&change, &rigid);
    t->position[0] = (float)moved.origin.x;
    t->position[1] = (float)moved.origin.y;
    t->position[2] = (float)moved.origin.z;
    // A rotation cannot mirror, so the x scale does.
    double volume = determinant(&moved), signs[3] = {volume < 0 ? -1 : 1, 1, 1};
    for (int i = 0; i < 3; i++)
        t->scale[i] = (float)(t->scale[i] * signs[i] * sqrt(dot(moved.axes[i], moved.axes[i])));
    // Under a parent with a zero scale there is no rotation to find. A shear is left out: x keeps
    // its direction, and y its plane with x.
    if (volume != 0) {
        vector x = unit(scale(moved.axes[0], signs[0])), z = unit(cross(x, moved.axes[1]));
        store_rotation((vector[]){x, cross(z, x), z}, t->rotation);
    }
    return all_finite(t->position, 3) && all_finite(t->rotation, 4) && all_finite(t->scale, 3);
}
