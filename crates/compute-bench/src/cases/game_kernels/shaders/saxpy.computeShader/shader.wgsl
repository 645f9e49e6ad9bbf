@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let i = id.x;
    if i >= arrayLength(&y) { return; }
    y[i] = params.a * x[i] + y[i];
}
