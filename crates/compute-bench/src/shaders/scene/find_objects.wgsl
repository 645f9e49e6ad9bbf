// Looks down on the first 64 places of the grid, at a spot that the knot covers however it is turned.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let middle = vec2(f32(id.x % 32u), f32(id.x / 32u)) * 10.0;
    let hit = zeroTraceClosest(vec3(middle + vec2(1.2, 0.0), 50.0), vec3(0.0, 0.0, -1.0), 0.0, 100.0);
    data[id.x] = select(1e6, f32(hit.instance), hit.hit);
}
