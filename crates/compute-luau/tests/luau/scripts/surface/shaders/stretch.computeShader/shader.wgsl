@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= zero_n() { return; }
    cols_set_vec3(0u, id.x, cols_vec3(0u, id.x) * f32(cols_i32(1u, id.x, 0u)));
}
