// The source of each program. Light is summed in linear units, and pictures are stored as sRGB.
#include "shaders.h"

#include <string.h>

// Lets GLSL be written as code. It can hold no preprocessor lines.
#define GLSL(...) #__VA_ARGS__

// clang-format off
static const char shared[] = "#version 330 core\n" GLSL(
    uniform mat4 to_clip;
    uniform uvec2 backdrop; // the colours at the top and at the bottom

    vec4 unpack(uint colour) { return vec4(uvec4(colour) >> uvec4(24, 16, 8, 0) & 255u) / 255.0; }

    // `at` runs from -1 to 1 across the picture.
    vec3 background(vec2 at) {
        float glow = 1.0 - length((at - vec2(-0.25, 1.1)) * vec2(0.26, 0.44));
        return mix(unpack(backdrop.y).rgb, unpack(backdrop.x).rgb, smoothstep(0.0, 1.0, glow));
    }
);

// A strip of four vertices, from -1 to 1.
#define CORNER "vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }"

static const char background_vertex[] = CORNER GLSL(
    out vec2 at;
    void main() {
        at = corner();
        gl_Position = vec4(at, 0.0, 1.0);
    }
);

static const char background_fragment[] = GLSL(
    in vec2 at;
    out vec4 result;
    void main() { result = vec4(background(at), 1.0); }
);

static const char solid_vertex[] = GLSL(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 heading;
    layout(location = 2) in float scale;
    layout(location = 3) in uint colour;
    layout(location = 4) in vec3 vertex;
    layout(location = 5) in vec3 vertex_normal;
    uniform mat4 to_light;
    uniform float time;
    uniform float swims;
    out vec3 place;
    out vec3 normal;
    out vec3 albedo;
    out vec3 in_light;
    out vec4 clip;

    void main() {
        vec3 ahead = dot(heading, heading) > 0.0 ? normalize(heading) : vec3(0.0, 0.0, 1.0);
        vec3 side = abs(ahead.y) < 0.9999 ? normalize(vec3(ahead.z, 0.0, -ahead.x))
                                          : vec3(1.0, 0.0, 0.0);
        mat3 turn = mat3(side, cross(ahead, side), ahead);

        // A wave runs down a fish and grows toward its tail, and its belly is paler than its back.
        float aft = 0.5 - vertex.z;
        float beat = sin(time * 12.0 + float(gl_InstanceID & 255) * 2.4 - aft * 4.0);
        vec3 bent = vertex + vec3(swims * 0.09 * aft * aft * beat, 0.0, 0.0);
        float belly = swims * 0.45 * smoothstep(0.0, 0.9, -vertex_normal.y);
        albedo = pow(mix(unpack(colour).rgb, vec3(1.0), belly), vec3(2.2));

        place = position + turn * bent * scale;
        normal = turn * vertex_normal;
        // Lifted off the surface, so that it does not shade itself.
        in_light = (to_light * vec4(place + normal * scale * 0.08, 1.0)).xyz * 0.5 + 0.5;
        clip = to_clip * vec4(place, 1.0);
        gl_Position = clip;
    }
);

static const char shadow_fragment[] = GLSL(void main() {});

static const char solid_fragment[] = GLSL(
    in vec3 place;
    in vec3 normal;
    in vec3 albedo;
    in vec3 in_light;
    in vec4 clip;
    uniform vec3 eye;
    uniform vec3 light;
    uniform vec2 haze; // the distance at which it starts, and over which it thickens
    uniform bool shadows;
    uniform sampler2DShadow shadow_map;
    out vec4 result;

    float sunlit() {
        if (!shadows || in_light.z > 1.0) return 1.0;
        vec3 at = in_light - vec3(0.0, 0.0, 0.0003);
        return (textureOffset(shadow_map, at, ivec2(-1, 0)) +
                textureOffset(shadow_map, at, ivec2(1, 0)) +
                textureOffset(shadow_map, at, ivec2(0, -1)) +
                textureOffset(shadow_map, at, ivec2(0, 1))) / 4.0;
    }

    void main() {
        vec3 n = normalize(normal);
        vec3 to_eye = normalize(eye - place);
        vec3 sun = vec3(1.0, 0.93, 0.82) * sunlit();
        vec3 ambient = mix(vec3(0.10, 0.11, 0.17), vec3(0.34, 0.40, 0.52), n.y * 0.5 + 0.5);
        float facing = max(dot(n, light) * 0.85 + 0.15, 0.0);
        float gloss = pow(max(dot(n, normalize(light + to_eye)), 0.0), 40.0);
        float rim = pow(1.0 - clamp(dot(n, to_eye), 0.0, 1.0), 3.0);
        vec3 lit = albedo * (ambient + 1.5 * sun * facing + 0.25 * rim) + 0.3 * sun * gloss;
        vec3 shown = pow(1.0 - exp(-1.25 * lit), vec3(1.0 / 2.2));

        float far = max(distance(eye, place) - haze.x, 0.0) / haze.y;
        result = vec4(mix(shown, background(clip.xy / clip.w), 0.9 - 0.9 * exp(-far * far)), 1.0);
    }
);

static const char cells_vertex[] = CORNER GLSL(
    uniform vec4 area; // a corner and the size
    out vec2 at;
    void main() {
        at = corner() * 0.5 + 0.5;
        gl_Position = to_clip * vec4(area.xy + at * area.zw, 0.0, 1.0);
    }
);

static const char cells_fragment[] = GLSL(
    in vec2 at;
    uniform sampler2D cells;
    out vec4 result;
    void main() { result = texture(cells, at); }
);

// A shape is a quad, cut out by the distance in pixels from its outline.
static const char shape_vertex[] = CORNER GLSL(
    layout(location = 0) in vec4 placing; // the centre and the axis
    layout(location = 1) in vec4 form;    // half the extent, the detail and the kind
    layout(location = 2) in uint colour;
    uniform float pixel;
    out vec2 at;
    flat out vec2 extent;
    flat out float detail;
    flat out int kind;
    flat out vec4 tint;

    void main() {
        kind = int(form.w);
        extent = max(form.xy / pixel, 0.6);
        detail = kind == 3 ? form.z : form.z / pixel;
        tint = unpack(colour);
        at = corner() * (extent + 1.0);
        vec2 offset = at.x * placing.zw + at.y * vec2(-placing.w, placing.z);
        gl_Position = to_clip * vec4(placing.xy + offset * pixel, 0.0, 1.0);
    }
);

static const char shape_fragment[] = GLSL(
    in vec2 at;
    flat in vec2 extent;
    flat in float detail;
    flat in int kind;
    flat in vec4 tint;
    out vec4 result;

    float outside() {
        vec2 folded = vec2(at.x, abs(at.y));
        float radius = extent.x;
        if (kind == 1) {
            float reach = max(detail, 1.0) / 2.0;
            return abs(length(at) - radius + reach) - reach;
        }
        if (kind == 2) {
            float flank = dot(folded - vec2(radius, 0.0), normalize(vec2(0.68, 1.72)));
            float notch = dot(folded + vec2(0.35 * radius, 0.0), normalize(vec2(-0.68, -0.37)));
            return max(flank, notch);
        }
        if (kind == 3) {
            float edge = detail < 3.14 ? dot(folded, vec2(-sin(detail), cos(detail))) : -1.0;
            return max(length(at) - radius, edge);
        }
        vec2 beyond = abs(at) - extent + detail;
        return length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - detail;
    }

    void main() { result = vec4(tint.rgb, tint.a * clamp(0.5 - outside(), 0.0, 1.0)); }
);
// clang-format on

static const char *const sources[SHADER_COUNT][2] = {
    [SHADER_BACKGROUND] = {background_vertex, background_fragment},
    [SHADER_SHADOW] = {solid_vertex, shadow_fragment},
    [SHADER_SOLID] = {solid_vertex, solid_fragment},
    [SHADER_CELLS] = {cells_vertex, cells_fragment},
    [SHADER_SHAPE] = {shape_vertex, shape_fragment},
};

GLuint shader_build(shader which, char *error, size_t error_size) {
    GLuint program = glCreateProgram();
    GLint ok = true;
    for (int stage = 0; stage < 2 && ok; stage++) {
        GLuint part = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(part, 2, (const char *[]){shared, sources[which][stage]}, NULL);
        glCompileShader(part);
        glGetShaderiv(part, GL_COMPILE_STATUS, &ok);
        if (!ok) glGetShaderInfoLog(part, error_size, NULL, error);
        glAttachShader(program, part);
        glDeleteShader(part);
    }
    if (ok) {
        glLinkProgram(program);
        glGetProgramiv(program, GL_LINK_STATUS, &ok);
        if (ok) return program;
        glGetProgramInfoLog(program, error_size, NULL, error);
    }
    error[strcspn(error, "\n")] = '\0';
    glDeleteProgram(program);
    return 0;
}
