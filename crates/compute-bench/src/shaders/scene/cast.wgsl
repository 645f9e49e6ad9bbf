@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&found) {
        found[id.x] = nearest(rays[2u * id.x].xyz, rays[2u * id.x + 1u].xyz);
    }
}
