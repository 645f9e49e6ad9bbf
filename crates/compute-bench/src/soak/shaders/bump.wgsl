@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < zero_n() {
        dst_set(id.x, src_get(id.x) + 1u);
    }
}
