#version 330 core
// The sky with clouds and a crescent moon.

#include "city/dusk.glsl"
#include "common/noise.glsl"

uniform mat4 u_unproject;
uniform vec3 u_eye;
uniform float u_mirror;

in vec2 v_uv;
out vec4 o_color;

float disc(vec3 ray, vec3 center) {
    return 1.0 - smoothstep(0.0150, 0.0165, distance(ray, normalize(center)));
}

void main() {
    vec4 far = u_unproject * vec4(v_uv * 2.0 - 1.0, 1.0, 1.0);
    vec3 ray = normalize(far.xyz / far.w - u_eye) * vec3(1.0, u_mirror, 1.0);
    vec3 color = dusk(ray);
    float moon = disc(ray, vec3(0.40, 0.27, -1.0)) * (1.0 - disc(ray, vec3(0.408, 0.275, -1.0)));
    color += moon * vec3(2.4, 2.1, 1.7);

    vec2 layer = ray.xz / (abs(ray.y) + 0.06) * vec2(0.9, 1.6);
    float density = 0.7 * value_noise(layer + 11.0) + 0.3 * value_noise(layer * 3.7);
    float cloud = smoothstep(0.5, 0.95, density) * smoothstep(0.02, 0.1, ray.y);
    vec3 underside = 0.45 * dusk(normalize(vec3(ray.x, 0.03, ray.z)));
    o_color = vec4(mix(color, underside, 0.6 * cloud), 1.0);
}
