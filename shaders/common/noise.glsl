// A repeatable value in [0, 1) for each cell of the integer grid.
float hash(vec2 cell) {
    uvec2 bits = uvec2(ivec2(floor(cell)));
    uint h = bits.x * 0x9E3779B1u + bits.y * 0x7FEB352Du;
    h = (h ^ (h >> 15u)) * 0x846CA68Bu;
    return float(int(h >> 8u)) / 16777216.0;
}

float value_noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 t = smoothstep(0.0, 1.0, p - cell);
    return mix(mix(hash(cell), hash(cell + vec2(1.0, 0.0)), t.x),
               mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), t.x), t.y);
}
