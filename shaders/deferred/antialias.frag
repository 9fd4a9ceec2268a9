#version 330 core
// Softens jagged edges by blurring along them.

uniform sampler2D u_image;

in vec2 v_uv;
out vec4 o_color;

float luma(vec2 uv) {
    return dot(texture(u_image, uv).rgb, vec3(0.3, 0.6, 0.1));
}

void main() {
    vec2 texel = 1.0 / vec2(textureSize(u_image, 0));
    vec2 d = 0.5 * texel;
    float rising = luma(v_uv + d) - luma(v_uv - d);
    float falling = luma(v_uv + vec2(d.x, -d.y)) - luma(v_uv + vec2(-d.x, d.y));
    vec2 edge = vec2(falling - rising, falling + rising);
    vec2 along = edge / (length(edge) + 0.04) * 0.8 * texel;
    o_color = 0.5 * (texture(u_image, v_uv + along) + texture(u_image, v_uv - along));
}
