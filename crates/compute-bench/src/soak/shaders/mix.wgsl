// No two dispatches of this commute, so any change of order changes the result.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < min(zero_n(), dst_len()) {
        let added = src_get(i % src_len()) + bitcast<u32>(params.salt) + u32(STEP);
        dst_set(i, dst_get(i) * FACTOR + added);
    }
}
