// One step of Gray-Scott reaction and diffusion, on a grid that wraps around.
@group(0) @binding(0) var before: texture_2d<f32>;
@group(0) @binding(1) var after: texture_storage_2d<rg32float, write>;

const FEED = 0.0545;
const KILL = 0.062;

fn cell(at: vec2i) -> vec2f {
    let size = vec2i(textureDimensions(before));
    return textureLoad(before, (at + size) % size, 0).xy;
}

@compute @workgroup_size(8, 8)
fn grow(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2i(id.xy);
    let here = cell(at);
    let around = cell(at + vec2(1, 0)) + cell(at - vec2(1, 0)) + cell(at + vec2(0, 1)) + cell(at - vec2(0, 1));
    let reacted = here.x * here.y * here.y;
    let reaction = vec2(FEED * (1 - here.x) - reacted, reacted - (FEED + KILL) * here.y);
    textureStore(after, at, vec4(here + vec2(0.2, 0.1) * (around - 4 * here) + reaction, 0, 0));
}
