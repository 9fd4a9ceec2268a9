#version 330 core
// Halves an image and keeps what is brighter than the threshold.

#include "common/blur.glsl"

uniform sampler2D u_source;
uniform float u_threshold;

in vec2 v_uv;
out vec4 o_color;

void main() {
    vec3 color = blur(u_source, v_uv, 1.0).rgb;
    float peak = max(max(color.r, color.g), max(color.b, 1e-4));
    o_color = vec4(color * max(peak - u_threshold, 0.0) / peak, 1.0);
}
