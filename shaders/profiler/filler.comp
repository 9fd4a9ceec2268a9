#version 430 core
// Keeps the GPU busy for a time in proportion to `turns`, touching no memory.
layout(local_size_x = 1) in;
layout(location = 0) uniform uint turns;
layout(location = 1) uniform uint never;  // zero, which the compiler cannot know
layout(std430, binding = 0) buffer Sink { uint sink; };

void main() {
    uint x = 1u;
    for (uint i = 0u; i < turns; i++)
        x = (x * 1664525u + 1013904223u) | 1u;
    if (x == never)
        sink = x;
}
