#version 330 core
// A large square at sea level, as a triangle strip.

uniform mat4 u_view_projection;

out vec3 v_position;
out vec4 v_clip;

void main() {
    v_position = vec3(gl_VertexID >> 1, 0.0, gl_VertexID & 1) * 2400.0 - vec3(1200.0, 0.0, 1200.0);
    v_clip = u_view_projection * vec4(v_position, 1.0);
    gl_Position = v_clip;
}
