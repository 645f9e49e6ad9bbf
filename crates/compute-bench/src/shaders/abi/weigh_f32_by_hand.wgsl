@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&weights) {
        dst[id.x] = src[id.x] * weights[id.x];
    }
}
