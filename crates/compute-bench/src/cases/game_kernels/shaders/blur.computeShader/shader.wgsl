@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(src);
    if id.x >= size.x || id.y >= size.y { return; }
    var sum = vec4f(0.0);
    for (var dy = -2; dy <= 2; dy++) {
        for (var dx = -2; dx <= 2; dx++) {
            let p = clamp(vec2i(id.xy) + vec2i(dx, dy), vec2i(0), vec2i(size) - 1);
            sum += textureLoad(src, p, 0);
        }
    }
    textureStore(dst, id.xy, sum / 25.0);
}
