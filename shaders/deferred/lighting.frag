#version 330 core
// Shades the G-buffer with the sun, the sky and the lamps, and draws the sky behind it.

#include "deferred/sky.glsl"

const int LAMPS = 8;
const int SHADOW_TAPS = 5;
const vec3 SUN_COLOR = vec3(3.6, 1.85, 0.80);

uniform sampler2D u_albedo;
uniform sampler2D u_normal;
uniform sampler2D u_depth;
uniform sampler2D u_occlusion;
uniform sampler2DShadow u_shadow_map;
uniform mat4 u_unproject;
uniform mat4 u_sun_matrix;
uniform vec3 u_eye;
uniform vec3 u_sun;
uniform vec3 u_lamp_positions[LAMPS];
uniform vec3 u_lamp_colors[LAMPS];

in vec2 v_uv;
out vec4 o_color;

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 mirror;  // The view ray after reflection.
    vec3 albedo;
    float gloss;
};

float sun_visibility(Surface surface) {
    float texel = 1.0 / float(textureSize(u_shadow_map, 0).x);
    vec3 lifted = surface.position + surface.normal * (0.04 + 50.0 * texel);
    vec3 p = (u_sun_matrix * vec4(lifted, 1.0)).xyz * 0.5 + 0.5;
    float sum = 0.0;
    for (int i = 0; i < SHADOW_TAPS; ++i) {
        float angle = 6.283185 * float(i) / float(SHADOW_TAPS);
        vec2 offset = vec2(cos(angle), sin(angle)) * 0.0012;
        sum += textureLod(u_shadow_map, vec3(p.xy + offset, p.z - 0.0006), 0.0);
    }
    vec3 from_center = abs(p - 0.5);
    float border = max(from_center.x, max(from_center.y, from_center.z));
    return mix(sum / float(SHADOW_TAPS), 1.0, smoothstep(0.46, 0.5, border));
}

// The share of the light from `direction` that leaves towards the eye.
vec3 reflectance(Surface surface, vec3 direction) {
    float miss = 1.0 - dot(surface.mirror, direction);
    float lobe = 1.0 / (1.0 + 20.0 * surface.gloss * miss);
    float highlight = 6.0 * surface.gloss * surface.gloss * lobe * lobe;
    return surface.albedo * (1.0 + 3.0 * highlight) * max(dot(surface.normal, direction), 0.0);
}

vec3 shade(Surface surface, float visibility) {
    float skyward = 0.5 + 0.5 * surface.normal.y;
    vec3 ambient = mix(vec3(0.20, 0.11, 0.11), vec3(0.11, 0.14, 0.36), skyward);
    vec3 color = surface.albedo * ambient * visibility;
    color += SUN_COLOR * reflectance(surface, u_sun) * sun_visibility(surface);
    for (int i = 0; i < LAMPS; ++i) {
        vec3 to_lamp = u_lamp_positions[i] - surface.position;
        float square = dot(to_lamp, to_lamp) + 1e-3;
        float falloff = 1.0 / (1.0 + square + 0.02 * square * square);
        color += u_lamp_colors[i] * falloff * reflectance(surface, to_lamp * inversesqrt(square));
    }
    return color * (0.6 + 0.4 * visibility);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float depth = texelFetch(u_depth, pixel, 0).r;
    vec4 world = u_unproject * vec4(vec3(v_uv, depth) * 2.0 - 1.0, 1.0);
    vec3 position = world.xyz / world.w;
    float range = distance(position, u_eye);
    vec3 ray = (position - u_eye) / range;
    vec3 air = atmosphere(ray, u_sun);
    if (depth == 1.0) {
        o_color = vec4(sky(ray, u_sun, air), 1.0);
        return;
    }

    vec4 albedo = texelFetch(u_albedo, pixel, 0);
    vec4 normal = texelFetch(u_normal, pixel, 0);
    Surface surface = Surface(position, normal.xyz, reflect(ray, normal.xyz),
                              albedo.rgb * albedo.rgb, 1.0 - albedo.a);
    vec3 color = shade(surface, textureLod(u_occlusion, v_uv, 0.0).r) + surface.albedo * normal.w;
    float haze = 1.0 - exp(-0.005 * max(range - 24.0, 0.0));
    o_color = vec4(mix(color, air, haze), 1.0);
}
