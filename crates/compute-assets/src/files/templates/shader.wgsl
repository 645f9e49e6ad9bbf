// `data` and `params` come from bindings.yaml, which also decides their binding numbers.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i >= data_len() { return; } // Only for `dispatch`. Delete it if you use `launch`.
    data[i] *= params.scale;
}
