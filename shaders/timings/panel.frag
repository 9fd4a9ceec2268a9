#version 330 core
// A picture whose first row is its top, over the viewport.

uniform sampler2D u_panel;

in vec2 v_uv;
out vec4 o_color;

void main() {
    o_color = texture(u_panel, vec2(v_uv.x, 1.0 - v_uv.y));
}
