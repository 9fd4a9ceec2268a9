#version 330 core

uniform mat4 u_view_projection;
uniform mat4 u_model;

in vec3 a_position;
in vec3 a_normal;
out vec3 v_position;
out vec3 v_normal;

void main() {
    vec4 position = u_model * vec4(a_position, 1.0);
    v_position = position.xyz;
    v_normal = transpose(inverse(mat3(u_model))) * a_normal;
    gl_Position = u_view_projection * position;
}
