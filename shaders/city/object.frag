#version 330 core
// A flat-shaded solid with a grid of lit windows, seen through fog.

#include "city/dusk.glsl"
#include "common/noise.glsl"

uniform vec3 u_eye;
uniform vec4 u_color;    // Colour, and in w how strongly it glows.
uniform vec4 u_windows;  // Colour, and in w the share that is lit.
uniform float u_seed;

in vec3 v_position;
flat in vec3 v_normal;
out vec4 o_color;

// How much of this pixel is covered by panes that fill the share `fill` of each unit cell.
vec2 pane_coverage(vec2 p, vec2 fill) {
    vec2 width = fwidth(p) + 1e-4;
    vec2 low = p - 0.5 * width - 0.5 * (1.0 - fill);
    vec2 high = low + width;
    vec2 whole_panes = (floor(high) - floor(low)) * fill;
    return (whole_panes + min(fract(high), fill) - min(fract(low), fill)) / width;
}

vec3 window_light() {
    float along = dot(v_position.xz, vec2(v_normal.z, -v_normal.x));
    vec2 grid = vec2(along / (0.85 + 0.5 * fract(u_seed * 0.37)), v_position.y / 1.35);
    vec2 pane = pane_coverage(grid, vec2(fract(u_seed * 0.61) < 0.3 ? 0.95 : 0.55, 0.42));
    float room = hash(grid + vec2(u_seed, 0.0));
    float storey = hash(vec2(u_seed, grid.y));
    float lit = float(room < u_windows.w * (0.15 + 2.2 * storey * storey));
    float is_wall = float(abs(v_normal.y) < 0.2);
    return u_windows.rgb * pane.x * pane.y * is_wall * (0.012 + lit * (0.3 + fract(room * 97.0)));
}

void main() {
    float height = v_position.y;
    vec3 light = vec3(0.07, 0.10, 0.24) * (0.8 + 0.6 * v_normal.y + 0.4 * v_normal.x);
    float sunset = max(dot(v_normal, vec3(-0.9, 0.1, -0.2)), 0.0);
    light += vec3(2.4, 0.7, 0.3) * sunset * smoothstep(-15.0, 50.0, height);
    light += vec3(0.9, 0.36, 0.12) * exp(-0.45 * height) * (1.0 - 0.8 * abs(v_normal.y));
    vec3 color = u_color.rgb * (light + u_color.w) + window_light();

    vec3 ray = v_position - u_eye;
    float range = length(ray);
    float density = 0.0009 + 0.0014 * exp(-0.04 * height);
    float fog = 1.0 - exp(-density * max(range - 210.0, 0.0));
    vec3 fog_color = 0.42 * dusk(ray / range) + vec3(0.0, 0.015, 0.07);
    o_color = vec4(mix(color, fog_color, fog), 1.0);
}
