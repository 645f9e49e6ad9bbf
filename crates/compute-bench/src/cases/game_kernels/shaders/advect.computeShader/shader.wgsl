// Each texel holds a velocity and a density, which the velocity carries along.
@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(src);
    if any(id >= size) { return; }
    let velocity = textureLoad(src, id, 0).xyz;
    let origin = vec3f(id) + 0.5 - velocity * params.dt;
    textureStore(dst, id, textureSampleLevel(src, smooth_clamp, origin / vec3f(size), 0.0));
}
