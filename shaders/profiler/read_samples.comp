#version 430 core
// Copies one sample of every texel into a buffer. A define gives the kind of image.
layout(local_size_x = 16, local_size_y = 16) in;
layout(location = 0) uniform int which;

#if defined(INT)
layout(binding = 0) uniform isampler2DMS image;
#elif defined(UINT) || defined(STENCIL)
layout(binding = 0) uniform usampler2DMS image;
#else
layout(binding = 0) uniform sampler2DMS image;
#endif

#if defined(INT) || defined(UINT) || defined(FLOAT)
layout(std430, binding = 0) writeonly buffer Plane { uvec4 texels[]; };
#else
layout(std430, binding = 0) writeonly buffer Plane { uint texels[]; };
#endif

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy), size = textureSize(image);
    if (any(greaterThanEqual(at, size)))
        return;
    int i = at.y * size.x + at.x;
#if defined(UNORM8)
    texels[i] = packUnorm4x8(texelFetch(image, at, which));
#elif defined(DEPTH)
    texels[i] = floatBitsToUint(texelFetch(image, at, which).x);
#elif defined(STENCIL)
    texels[i] = texelFetch(image, at, which).x;
#elif defined(FLOAT)
    texels[i] = floatBitsToUint(texelFetch(image, at, which));
#else
    texels[i] = uvec4(texelFetch(image, at, which));
#endif
}
