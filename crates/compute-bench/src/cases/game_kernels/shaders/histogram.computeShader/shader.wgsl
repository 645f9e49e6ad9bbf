@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.width || id.y >= params.height { return; }
    let luminance = pixels[id.y * params.width + id.x];
    atomicAdd(&bins[min(u32(luminance * 256.0), 255u)], 1u);
}
