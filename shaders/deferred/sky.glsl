#include "common/noise.glsl"

// The clear evening sky, which is also the colour of the haze.
vec3 atmosphere(vec3 ray, vec3 sun) {
    float sunward = 0.5 + 0.5 * dot(ray, sun);
    sunward *= sunward;
    sunward *= sunward;
    float low = exp2(-11.0 * max(ray.y, 0.0));
    vec3 horizon = mix(vec3(0.48, 0.17, 0.24), vec3(2.0, 0.72, 0.20), sunward);
    vec3 zenith = mix(vec3(0.012, 0.035, 0.13), vec3(0.06, 0.17, 0.30), sunward);
    return mix(zenith, horizon, low);
}

// What lies in and beyond the atmosphere: stars, a large moon and streaks of cloud.
vec3 sky(vec3 ray, vec3 sun, vec3 air) {
    vec2 plane = ray.xy / max(-ray.z, 0.1);
    float star = smoothstep(0.9985, 1.0, hash(plane * 700.0)) * smoothstep(0.12, 0.4, ray.y);

    vec2 layer = ray.xz / (abs(ray.y) + 0.10) * vec2(1.0, 2.4);
    vec2 disc = (plane - vec2(0.41, 0.215)) / 0.09;
    float inside = 1.0 - dot(disc, disc);
    float moon = smoothstep(0.0, 0.04, inside);
    float lit = max(dot(vec3(disc, sqrt(max(inside, 0.0))), vec3(-0.88, 0.40, 0.05)), 0.0);
    lit *= 0.7 + 0.3 * value_noise(vec2(disc.x * 2.0, disc.y * 9.0 - disc.x * 3.0));
    vec3 color = air + mix(vec3(star), lit * vec3(1.0, 0.66, 0.52), moon);

    float density = 0.7 * value_noise(layer + 3.0) + 0.3 * value_noise(layer * 3.3);
    float cloud = smoothstep(0.52, 0.9, density) * smoothstep(0.01, 0.1, ray.y);
    return mix(color, air * 1.1 + vec3(0.62, 0.17, 0.10) * (1.0 + dot(ray, sun)), 0.55 * cloud);
}
