#version 330 core
// Estimates how much sky a point sees from the depths on a spiral around it.

uniform sampler2D u_depth;
uniform sampler2D u_normal;
uniform mat4 u_view;
uniform mat4 u_projection;
uniform int u_samples;

in vec2 v_uv;
out float o_visibility;

const float RADIUS = 1.1;
const float GOLDEN_ANGLE = 2.399963;

vec2 focal_length() {
    return vec2(u_projection[0][0], u_projection[1][1]);
}

vec3 view_position(ivec2 pixel, ivec2 size) {
    pixel = clamp(pixel, ivec2(0), size - 1);
    vec3 ndc = vec3((vec2(pixel) + 0.5) / vec2(size), texelFetch(u_depth, pixel, 0).r) * 2.0 - 1.0;
    float range = u_projection[3][2] / (ndc.z + u_projection[2][2]);
    return vec3(ndc.xy / focal_length(), -1.0) * range;
}

void main() {
    ivec2 size = textureSize(u_depth, 0);
    ivec2 pixel = ivec2(v_uv * vec2(size) - 0.25);
    vec3 center = view_position(pixel, size);
    vec3 normal = mat3(u_view) * texelFetch(u_normal, pixel, 0).xyz;
    float reach = 0.5 * RADIUS * focal_length().y * float(size.y) / -center.z;

    // The spiral's start repeats every 4x4 pixels, which is the area that the blur averages.
    ivec2 tile = ivec2(gl_FragCoord.xy) & 3;
    float jitter = (float((tile.x * 5 + tile.y * 12) & 15) + 0.5) / 16.0;
    vec2 direction = vec2(cos(jitter * 43.98), sin(jitter * 43.98));
    mat2 turn = mat2(cos(GOLDEN_ANGLE), sin(GOLDEN_ANGLE), -sin(GOLDEN_ANGLE), cos(GOLDEN_ANGLE));

    float occlusion = 0.0;
    for (int i = 0; i < u_samples; ++i) {
        vec2 offset = direction * reach * (float(i) + jitter) / float(u_samples);
        vec3 to_sample = view_position(pixel + ivec2(offset), size) - center;
        float square = dot(to_sample, to_sample);
        float elevation = dot(to_sample, normal) * inversesqrt(square + 1e-3);
        occlusion += max(elevation - 0.1, 0.0) * max(1.0 - 0.4 * square / (RADIUS * RADIUS), 0.0);
        direction = turn * direction;
    }
    o_visibility = clamp(1.0 - 2.8 * occlusion / float(u_samples), 0.0, 1.0);
}
