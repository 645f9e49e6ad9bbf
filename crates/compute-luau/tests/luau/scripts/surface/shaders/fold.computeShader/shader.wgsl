@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= zero_n() { return; }
    let v = src_get(id.x);
    let folded = select(min(v, T(BODY)), v + T(BODY), FOLD == FOLD_add) * T(TIMES);
    dst_set(id.x, select(folded, -folded, NEGATE));
}
