#version 330 core
// Adds a glow from the image's own mipmaps and maps the result to the display.

#include "common/display.glsl"
#include "common/noise.glsl"

uniform sampler2D u_image;

in vec2 v_uv;
out vec4 o_color;

vec3 glow(int level) {
    vec2 d = 0.6 * exp2(float(level)) / vec2(textureSize(u_image, 0));
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; ++i) {
        sum += textureLod(u_image, v_uv + d * (vec2(i & 1, i >> 1) * 2.0 - 1.0), float(level)).rgb;
    }
    return 0.25 * sum;
}

void main() {
    vec3 sharp = texelFetch(u_image, ivec2(gl_FragCoord.xy), 0).rgb;
    vec3 radiance = 0.85 * sharp + 0.14 * glow(1) + 0.18 * glow(3);
    o_color = vec4(to_display(radiance, v_uv) + (hash(gl_FragCoord.xy) - 0.5) / 255.0, 1.0);
}
