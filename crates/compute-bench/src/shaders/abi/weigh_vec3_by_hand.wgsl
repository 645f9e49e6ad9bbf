@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&weights) {
        let at = id.x * 3u;
        let weighed = vec3(src[at], src[at + 1u], src[at + 2u]) * weights[id.x];
        dst[at] = weighed.x;
        dst[at + 1u] = weighed.y;
        dst[at + 2u] = weighed.z;
    }
}
