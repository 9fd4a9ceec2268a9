#version 430 core
// The reverse of read_samples.comp.
layout(location = 0) uniform ivec2 job;  // the image's width, and a stencil bit

#if defined(INT) || defined(UINT) || defined(FLOAT)
layout(std430, binding = 0) readonly buffer Plane { uvec4 texels[]; };
#else
layout(std430, binding = 0) readonly buffer Plane { uint texels[]; };
#endif

#if defined(INT)
out ivec4 colour;
#elif defined(UINT)
out uvec4 colour;
#else
out vec4 colour;
#endif

void main() {
    int i = int(gl_FragCoord.y) * job.x + int(gl_FragCoord.x);
#if defined(UNORM8)
    colour = unpackUnorm4x8(texels[i]);
#elif defined(DEPTH)
    gl_FragDepth = uintBitsToFloat(texels[i]);
#elif defined(STENCIL)
    if ((texels[i] >> job.y & 1u) == 0u)
        discard;
#elif defined(FLOAT)
    colour = uintBitsToFloat(texels[i]);
#elif defined(INT)
    colour = ivec4(texels[i]);
#else
    colour = texels[i];
#endif
}
