
fn zero_extent() -> vec3<u32> {
    if zero_live_n < $params.zero_count {
        return vec3<u32>(zero_live_n, 1u, 1u);
    }
    return vec3<u32>($params.zero_count, 1u, 1u);
}
