// Averages four bilinear taps, `reach` texels from `uv` along each diagonal.
vec4 blur(sampler2D image, vec2 uv, float reach) {
    vec2 d = reach / vec2(textureSize(image, 0));
    return 0.25 * (texture(image, uv - d) + texture(image, uv + vec2(d.x, -d.y)) +
                   texture(image, uv + d) + texture(image, uv + vec2(-d.x, d.y)));
}
