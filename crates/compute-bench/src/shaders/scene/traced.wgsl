// The distance, and the triangle or -1.
fn nearest(origin: vec3<f32>, dir: vec3<f32>) -> vec2<f32> {
    let hit = zeroTraceClosest(origin, dir, 0.0, 1e30);
    return vec2(hit.t, select(-1.0, f32(hit.primitive), hit.hit));
}
