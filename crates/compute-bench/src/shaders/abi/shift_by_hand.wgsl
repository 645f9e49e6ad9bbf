@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&weights) {
        let at = id.x * 3u;
        let shifted = vec3(points[at], points[at + 1u], points[at + 2u]) + weights[id.x];
        points[at] = shifted.x;
        points[at + 1u] = shifted.y;
        points[at + 2u] = shifted.z;
    }
}
