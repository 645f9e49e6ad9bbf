// Texels stay small whole numbers, which a float holds exactly.
@compute @workgroup_size(4, 2)
fn main(@builtin(local_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
    let read = select(0u, src_get(i % max(src_len(), 1u)), src_len() > 0u);
    let texel = u32(textureLoad(before, id.xy, 0).x) * 3u + read % 251u;
    textureStore(after, id.xy, vec4f(f32(texel % 65521u)));
}
