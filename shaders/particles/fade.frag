#version 330 core
// Blends the previous frame towards the backdrop of deep space.

#include "common/noise.glsl"

uniform float u_fade;

in vec2 v_uv;
out vec4 o_color;

void main() {
    float mist = 0.65 * value_noise(v_uv * vec2(5.0, 3.0)) + 0.35 * value_noise(v_uv * 11.0);
    vec3 tint = mix(vec3(0.016, 0.005, 0.026), vec3(0.002, 0.013, 0.030), v_uv.x);
    float star = pow(hash(gl_FragCoord.xy + 4096.0), 1100.0);
    vec3 space = tint * (0.25 + mist * mist) + 0.6 * star * star * vec3(0.8, 0.85, 1.0);
    o_color = vec4(space, 1.0) * u_fade;
}
