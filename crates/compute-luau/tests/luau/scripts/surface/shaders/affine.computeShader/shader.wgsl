@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    data_set(id.x, data_get(id.x) * params.scale + f32(params.shift));
}
