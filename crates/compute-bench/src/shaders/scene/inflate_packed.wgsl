@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&data) / 8u {
        let at = id.x * 8u;
        let normal = unpack4x8snorm(data[at + 3u]).xyz;
        let position = bitcast<vec3<f32>>(vec3(data[at], data[at + 1u], data[at + 2u]));
        let moved = bitcast<vec3<u32>>(position + normal * unpack2x16unorm(data[at + 5u]).x);
        data[at] = moved.x;
        data[at + 1u] = moved.y;
        data[at + 2u] = moved.z;
        data[at + 3u] = pack4x8snorm(vec4(normal.yzx, 0.0));
    }
}
