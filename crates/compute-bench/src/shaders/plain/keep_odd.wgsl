@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= min(zero_n(), src_len()) { return; }
    let v = src_get(id.x);
    if (v & 1u) == 1u { kept_append(v); }
}
