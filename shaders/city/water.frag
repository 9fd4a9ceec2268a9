#version 330 core
// Smears the mirrored city with waves. Behind the shore, the plane is the glow of the streets.

#include "common/noise.glsl"

uniform sampler2D u_reflection;
uniform float u_time;

in vec3 v_position;
in vec4 v_clip;
out vec4 o_color;

void main() {
    vec2 uv = v_clip.xy / v_clip.w * 0.5 + 0.5;
    vec2 p = v_position.xz;
    float swell = value_noise(p * vec2(0.13, 0.45) + vec2(0.0, 0.6 * u_time)) - 0.5;
    float chop = value_noise(p * vec2(0.6, 1.4) - vec2(0.5, 0.9) * u_time) - 0.5;
    float offshore = smoothstep(-20.0, 110.0, p.y);
    uv += offshore * vec2(0.008 * swell + 0.004 * chop, 0.030 * chop + 0.025 * swell);

    vec3 sum = vec3(0.0);
    for (int i = -2; i <= 2; ++i) {
        sum += texture(u_reflection, uv + vec2(0.0, float(i) * (0.001 + 0.004 * offshore))).rgb;
    }
    vec3 water = sum / 5.0 * mix(0.8, 0.55, offshore) + vec3(0.002, 0.008, 0.02);
    o_color = vec4(p.y < 0.0 ? vec3(0.22, 0.09, 0.08) : water, 1.0);
}
