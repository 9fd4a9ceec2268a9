#version 330 core
// Doubles an image smoothly.

#include "common/blur.glsl"

uniform sampler2D u_source;

in vec2 v_uv;
out vec4 o_color;

void main() {
    o_color = vec4(blur(u_source, v_uv, 0.75).rgb, 0.0);
}
