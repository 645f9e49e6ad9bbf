@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < zero_n() && src_get(id.x) > params.floor { hits_append(src_get(id.x)); }
}
