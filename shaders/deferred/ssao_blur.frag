#version 330 core
// Averages 4x4 texels, one period of the occlusion's sampling pattern.

#include "common/blur.glsl"

uniform sampler2D u_source;

in vec2 v_uv;
out float o_visibility;

void main() {
    o_visibility = blur(u_source, v_uv + 0.5 / vec2(textureSize(u_source, 0)), 1.0).r;
}
