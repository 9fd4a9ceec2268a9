#version 330 core
// Adds the bloom and maps to the display, with dither against banding.

#include "common/display.glsl"
#include "common/noise.glsl"

uniform sampler2D u_image;
uniform sampler2D u_bloom;
uniform float u_glow;

in vec2 v_uv;
out vec4 o_color;

void main() {
    vec3 radiance = texelFetch(u_image, ivec2(gl_FragCoord.xy), 0).rgb;
    radiance += u_glow * texture(u_bloom, v_uv).rgb;
    o_color = vec4(to_display(radiance, v_uv) + (hash(gl_FragCoord.xy) - 0.5) / 255.0, 1.0);
}
