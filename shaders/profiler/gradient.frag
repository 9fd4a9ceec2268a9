#version 330 core
// Each pixel differs, so that a GPU has to run it for each.
out vec4 colour;

void main() {
    colour = gl_FragCoord / 65536.0;
}
