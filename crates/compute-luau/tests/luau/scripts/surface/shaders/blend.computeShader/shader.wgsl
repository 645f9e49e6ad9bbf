@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= zero_n() { return; }
    var sum = base_get(id.x);
    if EXTRA { sum += extra_get(id.x); }
    dst_set(id.x, sum);
}
