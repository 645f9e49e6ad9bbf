
fn zero_trace(zero_origin: vec3<f32>, zero_dir: vec3<f32>, zero_near: f32, zero_far: f32, zero_is_any: bool) -> ZeroHit {
    var zero_query: ray_query;
    let zero_flags = select(RAY_FLAG_NONE, RAY_FLAG_TERMINATE_ON_FIRST_HIT, zero_is_any);
    rayQueryInitialize(&zero_query, $name, RayDesc(zero_flags, 0xffu, zero_near, zero_far, zero_origin, zero_dir));
    while rayQueryProceed(&zero_query) {}
    let found = rayQueryGetCommittedIntersection(&zero_query);
    if found.kind == RAY_QUERY_INTERSECTION_NONE {
        return ZeroHit();
    }
    return zero_hit(found.t, found.instance_custom_data, found.primitive_index, found.barycentrics);
}
