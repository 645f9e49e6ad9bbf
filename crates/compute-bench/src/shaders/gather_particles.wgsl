struct Particle {
    position: vec3f,
    depth: f32,
    velocity: vec3f,
    life: f32,
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    dst[id.x] = src[order[id.x]];
}
