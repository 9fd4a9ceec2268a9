// Maps scene radiance to the display: vignette, a filmic shoulder and toe, then gamma.
vec3 to_display(vec3 radiance, vec2 uv) {
    vec2 offset = uv - 0.5;
    vec3 x = max(radiance, 0.0) * (1.0 - 0.8 * dot(offset, offset));
    x += 0.03 * max(x.r + x.g + x.b - 1.5, 0.0);  // Very bright colours burn out to white.
    x *= (x + 0.04) / (x + 0.16);
    return sqrt(1.0 - exp(-1.35 * x));
}
