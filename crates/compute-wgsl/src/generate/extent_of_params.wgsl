
fn zero_extent() -> vec3<u32> {
    return vec3<u32>($params.zero_count, $params.zero_height, $params.zero_depth);
}
