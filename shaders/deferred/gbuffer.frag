#version 330 core
// Writes the surface: colour (square root encoded), roughness, world normal and emission.

#include "common/noise.glsl"

uniform vec3 u_color;
uniform float u_roughness;
uniform float u_emission;
uniform vec2 u_patterns;  // The weights of sand ripples and of stone strata.

in vec3 v_position;
in vec3 v_normal;
layout(location = 0) out vec4 o_albedo;
layout(location = 1) out vec4 o_normal;

void main() {
    vec3 p = v_position;
    float grain = value_noise(p.xz * 0.7 + vec2(0.0, p.y * 4.0 * u_patterns.y));

    // Ripples fade out before they become finer than a pixel.
    float phase = 14.0 * p.x + 6.0 * p.z + 7.0 * grain;
    float ripple = sin(phase) * u_patterns.x * (1.0 - smoothstep(0.3, 1.5, fwidth(phase)));
    vec3 normal = normalize(normalize(v_normal) + ripple * vec3(0.07, 0.0, 0.03));

    vec3 color = u_color * (1.0 - 0.25 * u_patterns.y * grain);
    o_albedo = vec4(sqrt(color), u_roughness);
    o_normal = vec4(normal, u_emission);
}
