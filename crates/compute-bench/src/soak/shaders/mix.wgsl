// No two dispatches of this commute, so any change of order changes the result.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i < min(zero_n(), dst_len()) {
        let read = select(0u, src_get(i % max(src_len(), 1u)), src_len() > 0u);
        dst_set(i, dst_get(i) * FACTOR + read + bitcast<u32>(params.salt) + u32(STEP));
    }
}
