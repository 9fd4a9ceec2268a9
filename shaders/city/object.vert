#version 330 core

uniform mat4 u_view_projection;
uniform mat4 u_model;
uniform float u_mirror;  // -1 draws the reflection in the water, 1 the object itself.

in vec3 a_position;
in vec3 a_normal;
out vec3 v_position;
flat out vec3 v_normal;

void main() {
    v_position = (u_model * vec4(a_position, 1.0)).xyz;
    v_normal = normalize(transpose(inverse(mat3(u_model))) * a_normal);
    gl_Position = u_view_projection * vec4(v_position * vec3(1.0, u_mirror, 1.0), 1.0);
}
