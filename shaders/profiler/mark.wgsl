// A known number of compute threads, each with a store that keeps it from being left out.
@group(0) @binding(0) var<storage, read_write> marks: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) index: u32) {
    marks[index] = index;
}
