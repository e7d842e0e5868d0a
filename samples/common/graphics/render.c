// The passes of a picture: shadows, background, solids or cells and shapes, then the overlay.
#include "render.h"

#include "mesh.h"

enum { SHADOW_SIZE = 4096 };

// Solids are smoothed by drawing them at twice the size, since Mesa's software driver does not
// average multisampled buffers. Pictures with a side longer than this are fine enough as they are.
enum { LONGEST_DOUBLED = 2560 };

/// Describes `floats` floats of the bound buffer, or with zero a colour.
static void attribute(GLuint location, int floats, size_t stride, size_t offset,
                      bool per_instance) {
    glEnableVertexAttribArray(location);
    glVertexAttribDivisor(location, per_instance);
    if (floats)
        glVertexAttribPointer(location, floats, GL_FLOAT, GL_FALSE, stride, (void *)offset);
    else
        glVertexAttribIPointer(location, 1, GL_UNSIGNED_INT, stride, (void *)offset);
}

static GLuint bind_new_buffer(GLenum kind, const void *data, size_t size) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(kind, buffer);
    glBufferData(kind, size, data, GL_STATIC_DRAW);
    return buffer;
}

static stream bind_new_stream(void) {
    stream s = {0};
    glGenVertexArrays(1, &s.array);
    glBindVertexArray(s.array);
    s.instances = bind_new_buffer(GL_ARRAY_BUFFER, NULL, 0);
    return s;
}

static stream solid_stream(view_mesh which) {
    stream s = bind_new_stream();
    attribute(0, 3, sizeof(view_solid), offsetof(view_solid, position), true);
    attribute(1, 3, sizeof(view_solid), offsetof(view_solid, heading), true);
    attribute(2, 1, sizeof(view_solid), offsetof(view_solid, scale), true);
    attribute(3, 0, sizeof(view_solid), offsetof(view_solid, colour), true);

    mesh m;
    mesh_build(&m, which);
    bind_new_buffer(GL_ARRAY_BUFFER, m.vertices, m.vertex_count * sizeof *m.vertices);
    attribute(4, 3, sizeof(mesh_vertex), offsetof(mesh_vertex, position), false);
    attribute(5, 3, sizeof(mesh_vertex), offsetof(mesh_vertex, normal), false);
    bind_new_buffer(GL_ELEMENT_ARRAY_BUFFER, m.indices, m.index_count * sizeof *m.indices);
    s.index_count = m.index_count;
    return s;
}

static stream shape_stream(void) {
    stream s = bind_new_stream();
    attribute(0, 4, sizeof(shape), offsetof(shape, centre), true);
    attribute(1, 4, sizeof(shape), offsetof(shape, half), true);
    attribute(2, 0, sizeof(shape), offsetof(shape, colour), true);
    return s;
}

static GLuint bind_new_texture(GLint shrink, GLint enlarge, GLint wrap) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, shrink);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, enlarge);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wrap);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, wrap);
    return texture;
}

static void add_shadow_map(renderer *r) {
    r->shadow_map = bind_new_texture(GL_LINEAR, GL_LINEAR, GL_CLAMP_TO_BORDER);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, (float[]){1, 1, 1, 1});
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT16, SHADOW_SIZE, SHADOW_SIZE, 0,
                 GL_DEPTH_COMPONENT, GL_FLOAT, NULL);
    glGenFramebuffers(1, &r->shadow_target);
    glBindFramebuffer(GL_FRAMEBUFFER, r->shadow_target);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_TEXTURE_2D, r->shadow_map, 0);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
}

bool renderer_init(renderer *r, bool fine, char *error, size_t error_size) {
    *r = (renderer){.fine = fine};
    for (shader which = 0; which < SHADER_COUNT; which++) {
        r->programs[which] = shader_build(which, error, error_size);
        if (!r->programs[which]) return false;
    }
    for (view_mesh which = 0; which < VIEW_MESHES; which++) r->solids[which] = solid_stream(which);
    r->shapes = shape_stream();
    glGenVertexArrays(1, &r->no_vertices);
    r->cells = bind_new_texture(GL_LINEAR_MIPMAP_LINEAR, GL_NEAREST, GL_CLAMP_TO_EDGE);
    if (fine) add_shadow_map(r);
    glGenFramebuffers(1, &r->target);
    glGenRenderbuffers(1, &r->colour);
    glGenRenderbuffers(1, &r->depth);
    // The picture stays opaque, whatever is blended into it.
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    return true;
}

static void attach(const renderer *r, GLuint buffer, GLenum format, GLenum attachment) {
    glBindRenderbuffer(GL_RENDERBUFFER, buffer);
    glRenderbufferStorage(GL_RENDERBUFFER, format, r->width, r->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, buffer);
}

static void bind_target(renderer *r, const lens *l) {
    glBindFramebuffer(GL_FRAMEBUFFER, r->target);
    int factor = r->fine && l->width <= LONGEST_DOUBLED && l->height <= LONGEST_DOUBLED ? 2 : 1;
    int width = factor * l->width, height = factor * l->height;
    glViewport(0, 0, width, height);
    if (r->width == width && r->height == height) return;
    r->width = width;
    r->height = height;
    attach(r, r->colour, GL_RGBA8, GL_COLOR_ATTACHMENT0);
    attach(r, r->depth, GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
}

static void bind_picture(const lens *l) {
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glViewport(0, 0, l->width, l->height);
}

/// Makes the program current, with the uniforms that all of them have.
static GLuint use(const renderer *r, shader which, const view *scene, const float *to_clip) {
    GLuint program = r->programs[which];
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "to_clip"), 1, GL_FALSE, to_clip);
    glUniform2ui(glGetUniformLocation(program, "backdrop"), scene->camera.sky,
                 scene->camera.ground);
    return program;
}

static void upload(const stream *s, const list *items, size_t size) {
    glBindBuffer(GL_ARRAY_BUFFER, s->instances);
    glBufferData(GL_ARRAY_BUFFER, items->count * size, items->data, GL_STREAM_DRAW);
}

static void draw_quad(const renderer *r) {
    glBindVertexArray(r->no_vertices);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

static void draw_meshes(const renderer *r, const view *scene, GLuint program) {
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_CULL_FACE);
    glClear(GL_DEPTH_BUFFER_BIT);
    glUniform1f(glGetUniformLocation(program, "time"), scene->time);
    for (view_mesh which = 0; which < VIEW_MESHES; which++) {
        glUniform1f(glGetUniformLocation(program, "swims"),
                    which == VIEW_FISH || which == VIEW_SHARK);
        glBindVertexArray(r->solids[which].array);
        glDrawElementsInstanced(GL_TRIANGLES, r->solids[which].index_count, GL_UNSIGNED_SHORT, NULL,
                                scene->solids[which].count);
    }
    glDisable(GL_CULL_FACE);
    glDisable(GL_DEPTH_TEST);
}

static void draw_solids(renderer *r, const view *scene, const lens *l) {
    for (view_mesh which = 0; which < VIEW_MESHES; which++)
        upload(&r->solids[which], &scene->solids[which], sizeof(view_solid));
    if (r->fine) {
        glBindFramebuffer(GL_FRAMEBUFFER, r->shadow_target);
        glViewport(0, 0, SHADOW_SIZE, SHADOW_SIZE);
        draw_meshes(r, scene, use(r, SHADER_SHADOW, scene, l->to_light[0]));
        bind_target(r, l);
    }
    GLuint program = use(r, SHADER_SOLID, scene, l->to_clip[0]);
    float radius = scene->camera.radius;
    glUniformMatrix4fv(glGetUniformLocation(program, "to_light"), 1, GL_FALSE, l->to_light[0]);
    glUniform3fv(glGetUniformLocation(program, "eye"), 1, l->eye);
    glUniform3fv(glGetUniformLocation(program, "light"), 1, l->light);
    glUniform2f(glGetUniformLocation(program, "haze"), l->distance - radius / 2, 3 * radius);
    glUniform1i(glGetUniformLocation(program, "shadows"), r->fine);
    glBindTexture(GL_TEXTURE_2D, r->shadow_map);
    draw_meshes(r, scene, program);
}

static void draw_cells(const renderer *r, const view *scene, const lens *l) {
    const scene_cells *cells = &scene->cells;
    if (cells->colours.count == 0) return;
    GLuint program = use(r, SHADER_CELLS, scene, l->to_clip[0]);
    glUniform4f(glGetUniformLocation(program, "area"), cells->x, cells->y,
                cells->edge * cells->columns, cells->edge * cells->rows);
    glBindTexture(GL_TEXTURE_2D, r->cells);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, cells->columns, cells->rows, 0, GL_RGBA,
                 GL_UNSIGNED_INT_8_8_8_8, cells->colours.data);
    glGenerateMipmap(GL_TEXTURE_2D);
    draw_quad(r);
}

static void draw_shapes(const renderer *r, const view *scene, const list *shapes,
                        const float *to_clip, float pixel) {
    glUniform1f(glGetUniformLocation(use(r, SHADER_SHAPE, scene, to_clip), "pixel"), pixel);
    upload(&r->shapes, shapes, sizeof(shape));
    glBindVertexArray(r->shapes.array);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, shapes->count);
}

bool renderer_draw(renderer *r, const view *scene, const lens *l, const list *overlay) {
    // Flat shapes smooth their own edges and need no depth, so they go straight to the picture.
    if (scene->camera.flat)
        bind_picture(l);
    else
        bind_target(r, l);
    glDisable(GL_BLEND);
    use(r, SHADER_BACKGROUND, scene, l->to_clip[0]);
    draw_quad(r);

    if (scene->camera.flat) {
        glEnable(GL_BLEND);
        draw_cells(r, scene, l);
        draw_shapes(r, scene, &scene->shapes, l->to_clip[0], l->pixel);
    } else {
        draw_solids(r, scene, l);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
        glBlitFramebuffer(0, 0, r->width, r->height, 0, 0, l->width, l->height, GL_COLOR_BUFFER_BIT,
                          GL_LINEAR);
        bind_picture(l);
        glEnable(GL_BLEND);
    }

    mat4 pixels;
    glm_ortho(0, l->width, l->height, 0, -1, 1, pixels);
    draw_shapes(r, scene, overlay, pixels[0], 1);
    return glGetError() == GL_NO_ERROR;
}
