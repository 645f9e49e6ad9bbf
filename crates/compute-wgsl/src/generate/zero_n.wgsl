
var<private> zero_size: u32;

fn zero_n() -> u32 {
    return zero_size;
}

fn zero_invocations(zero_groups: vec3<u32>, zero_group: vec3<u32>) -> u32 {
    let zero_each = zero_group.x * zero_group.y * zero_group.z;
    let zero_wrapped = zero_groups.x * zero_groups.y * zero_groups.z * zero_each;
    let zero_rough = f32(zero_groups.x) * f32(zero_groups.y) * f32(zero_groups.z) * f32(zero_each);
    // The two differ by a multiple of 2^32, give or take rounding.
    if zero_rough - f32(zero_wrapped) > 2147483648.0 {
        return 0xffffffffu;
    }
    return zero_wrapped;
}
