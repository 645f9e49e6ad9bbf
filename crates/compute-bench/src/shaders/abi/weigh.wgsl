@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < min(zero_n(), src_len()) {
        dst_set(id.x, src_get(id.x) * weights_get(id.x));
    }
}
