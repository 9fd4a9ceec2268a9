#version 110
// Stands in for the fixed function's texturing and fog.
void main() {
    gl_FragColor = gl_Color;
}
