#version 330 core
// The shadow map holds depth only.

void main() {}
