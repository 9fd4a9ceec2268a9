#version 330 core

uniform mat4 u_transform;

in vec3 a_position;

void main() {
    gl_Position = u_transform * vec4(a_position, 1.0);
}
