@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&data) / 23u {
        let at = id.x * 23u;
        let normal = vec3(data[at + 3u], data[at + 4u], data[at + 5u]);
        let moved = vec3(data[at], data[at + 1u], data[at + 2u]) + normal * data[at + 10u];
        data[at] = moved.x;
        data[at + 1u] = moved.y;
        data[at + 2u] = moved.z;
        data[at + 3u] = normal.y;
        data[at + 4u] = normal.z;
        data[at + 5u] = normal.x;
    }
}
