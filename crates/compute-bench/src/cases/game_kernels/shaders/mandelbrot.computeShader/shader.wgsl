@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.width || id.y >= params.height { return; }
    let uv = vec2f(id.xy) / vec2f(f32(params.width), f32(params.height));
    let c = uv * 3.0 - vec2f(2.0, 1.5);
    var z = vec2f(0.0);
    var i = 0u;
    for (; i < params.limit; i++) {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        if dot(z, z) > 4.0 { break; }
    }
    counts[id.y * params.width + id.x] = i;
}
