// Lights the grid as a relief.
@group(0) @binding(0) var grid: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1) * 2, f32(index & 2));
    return Corner(vec4(uv * 2 - 1, 0, 1), uv);
}

fn height(at: vec2i) -> f32 {
    let size = vec2i(textureDimensions(grid));
    return textureLoad(grid, (at + size) % size, 0).y;
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let at = vec2i(corner.uv * vec2f(textureDimensions(grid)));
    let slope = vec2(height(at + vec2(1, 0)), height(at + vec2(0, 1))) - height(at);
    let light = max(dot(normalize(vec3(-8 * slope, 1)), normalize(vec3(-1, 1, 1.5))), 0);
    let colour = mix(vec3(0.01, 0.06, 0.12), vec3(1, 0.35, 0.25), smoothstep(0.1, 0.3, height(at)));
    return vec4(colour * (0.2 + light), 1);
}
