#version 330 core

uniform mat4 u_view_projection;
uniform float u_pixel_scale;
uniform float u_gain;

in vec4 a_position;  // xyz and brightness.
in vec4 a_light;     // Colour and size.
flat out vec3 v_color;

void main() {
    gl_Position = u_view_projection * vec4(a_position.xyz, 1.0);
    gl_PointSize = max(a_light.w * u_pixel_scale, 2.0);

    // A larger point spreads the same light over more pixels.
    float spread = gl_PointSize / u_pixel_scale;
    v_color = a_light.rgb * a_position.w * u_gain * 1.7 / (spread * spread);
}
