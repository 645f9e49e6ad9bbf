@compute @workgroup_size(1)
fn main() {
    let deep = textureSampleLevel(volume, smp, vec3(0.5), 0.0).x;
    let flat = textureLoad(image, vec2(0), 0).x;
    textureStore(flat_out, vec2(0), vec4(deep, flat, offsets[0], params.gain));
    textureStore(deep_out, vec3(0), vec4((deep + flat) * params.gain));
}
