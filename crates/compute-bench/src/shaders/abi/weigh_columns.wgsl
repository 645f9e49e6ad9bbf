@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < min(zero_n(), cols_len(0u)) {
        dst_set(id.x, cols_vec3(0u, id.x) * cols_f32(1u, id.x, 0u));
    }
}
