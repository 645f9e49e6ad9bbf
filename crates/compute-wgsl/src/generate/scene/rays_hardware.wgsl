
fn zero_trace(zero_origin: vec3<f32>, zero_dir: vec3<f32>, zero_near: f32, zero_far: f32, zero_is_any: bool) -> ZeroHit {
    var zero_query: ray_query;
    // An author may declare naga's names for these numbers. The flag stops at the first hit.
    let zero_flags = select(0u, 4u, zero_is_any);
    rayQueryInitialize(&zero_query, $name, RayDesc(zero_flags, 0xffu, zero_near, zero_far, zero_origin, zero_dir));
    while rayQueryProceed(&zero_query) {}
    let found = rayQueryGetCommittedIntersection(&zero_query);
    if found.kind == 0u {
        return ZeroHit();
    }
    return zero_hit(found.t, found.instance_custom_data, found.primitive_index, found.barycentrics);
}
