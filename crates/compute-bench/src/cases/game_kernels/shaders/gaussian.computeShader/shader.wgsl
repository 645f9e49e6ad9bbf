// One of the two passes of a separable blur.
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(src);
    if id.x >= size.x || id.y >= size.y { return; }
    let r = params.radius;
    var sum = vec4f(0.0);
    var total = 0.0;
    for (var d = -r; d <= r; d++) {
        let weight = exp(-f32(d * d) / (2.0 * params.sigma * params.sigma));
        let p = clamp(vec2i(id.xy) + params.direction * d, vec2i(0), vec2i(size) - 1);
        sum += textureLoad(src, p, 0) * weight;
        total += weight;
    }
    textureStore(dst, id.xy, sum / total);
}
